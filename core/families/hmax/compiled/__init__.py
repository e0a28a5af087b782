"""The network's passes as machine code. NumPy serves until it is ready, and defines its meaning.

Why we generate it: NumPy is too slow for a drag, screening in bytes needs particular vector
instructions, and a C extension would need a wheel for each platform. With llvmlite alone, a child
process compiles in seconds and checks the code against NumPy. If either fails, NumPy serves on.
The two differ in their last bits, so workers wait for this code, and a seed gives one model.

It takes any constants, and any image size that is a multiple of 32. The windows, the strides and
the 4 scales of 8 orientations are compiled in; NumPy runs every other configuration.

Why it is fast, and still exact:

- Only each S2 kernel's maximum and its ties matter. Products of bytes give a strict upper bound
  for every node (see `source.up`), and only those that could win or tie are computed in float32.
- Identical patches are computed once. Sums run in a fixed order, so equal patches give equal
  products wherever they lie.
- S1 tiles and S2 bounds that are as in the latest pass are kept. They are found by comparing the
  numbers, and the maxima are decided afresh, so the result equals a fresh one bit for bit.
- The way back follows only the nodes that contribute.
- A pass is one call without Python's lock, cut into pieces (tickets) that any free thread takes.
  No two add to the same number, so the result does not depend on who did what.

Memory is reused once nothing refers to it, and channels come last, so an explanation's arrays are
views that need not be contiguous. The slowest input is noise so faint that all S2 nodes tie.

To change a layer, change the NumPy first, then its stage in `source`; `job` lists what a stage may
read. Machine code checks no index, so arrays are sized in `layouts` and `engine` alone.
"""
