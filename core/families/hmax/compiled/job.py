"""What Python and the machine code agree on: the sizes, the stages, and the fields of a job."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.families.hmax.config import NetworkConfig

# These sizes are compiled in. All else in a configuration is read at run time.
CONTRAST = 15
SCALES, ORIENTATIONS, CHANNELS = 4, 8, 32
S1_SIZE, C1_SIZE, S2_SIZE, STRIDE = 11, 5, 7, 2

LANES = 16
S1_NUMBERS = 128
"""An S1 patch, filled up to whole vectors."""
S2_ROW, S2_ROW_USED = 64, S2_SIZE * ORIENTATIONS
"""One row of an S2 patch, filled up to whole vectors, and the numbers in it that count."""
SPARE_COLUMNS = 48
"""What a row of pixels has beyond its own: the mirrored borders, and room for a vector's end."""

BAND = 4
"""Rows of a layer that make one ticket."""
STRIP = (BAND - 1) * STRIDE + S1_SIZE
"""Rows of pixels beneath a band of S1."""
BLOCK = 48
"""Patches that one ticket screens."""
PANEL = 64
"""Kernels whose winners one ticket finds."""
LEVELS = 250
"""A bound on a cosine is stored as a byte, in steps of 1/LEVELS."""
PLACE_BITS = 14
SCRATCH_BYTES = 1 << 17

# In the order in which a job does them. Each is a function of `source.up` or `source.down`.
STAGES = (
    "contrast",
    "s1",
    "c1",
    "describe",
    "group",
    "screen",
    "decide",
    "find_ties",
    "span",
    "runner_up",
    "s2_back",
    "c1_split",
    "s1_back",
    "fold",
)

WHOLE_NUMBERS = ("size", "whiten", "kernel_count", "pair_count", "sharp")
REAL_NUMBERS = ("s1_beta", "s2_beta", "norm_floor", "tolerance")
ARRAYS: dict[str, type[np.generic]] = {
    # The network; see engine.py.
    "taps": np.float32,
    "filters": np.float32,
    "kernels": np.float32,
    "coarse_kernels": np.int32,
    "kernel_steps": np.float32,
    "kernel_errors": np.float32,
    "kernel_offsets": np.int32,
    # The layers, channels last; see layouts.py.
    "image": np.float32,
    "contrast": np.float32,
    "s1_dots": np.float32,
    "c1_dots": np.float32,
    "planes": np.float32,
    "old_contrast": np.float32,
    "old_s1_dots": np.float32,
    "old_planes": np.float32,
    # The search for each kernel's maximum.
    "corners": np.int32,
    "hashes": np.int32,
    "gains": np.float32,
    "lengths": np.float32,
    "screened": np.uint8,
    "leader_of": np.int64,
    "leaders": np.int64,
    "unscreened": np.int32,
    "counts": np.int64,
    "bounds": np.uint8,
    "best": np.float32,
    "ties": np.int64,
    "has_ties": np.uint8,
    # The search for each kernel's runner-up.
    "spans": np.uint8,
    "winner_rows": np.uint8,
    "winner_columns": np.uint8,
    # The way back.
    "pair_kernels": np.int64,
    "pair_leaders": np.int64,
    "pair_amounts": np.float64,
    "links": np.int32,
    "c1_amounts": np.float32,
    "c1_each": np.float32,
    "s1_amounts": np.float32,
    "strips": np.float32,
    "pixels_amounts": np.float32,
}
Fields = dict[str, Any]
FIELDS = (*WHOLE_NUMBERS, *REAL_NUMBERS, *ARRAYS)
LEADER_COUNT, UNSCREENED_COUNT = range(2)
"""Indices into `counts`."""

_RECORD = struct.Struct(f"{len(WHOLE_NUMBERS)}q{len(REAL_NUMBERS)}d{len(ARRAYS)}Q")


@dataclass(frozen=True)
class Processor:
    """What the code is shaped to."""

    wide: bool
    """32 registers of 16 floats."""
    byte_products: bool
    """One instruction multiplies and adds groups of four bytes."""
    x86: bool

    @property
    def tile_kernels(self) -> int:
        """Kernels whose sums the screening keeps in registers."""
        return PANEL if self.wide else LANES


def fits(config: NetworkConfig) -> bool:
    """Whether the machine code can run this network."""
    sizes = (config.contrast_window, config.s1_size, config.c1_size, config.s2_size)
    return (
        sizes == (CONTRAST, S1_SIZE, C1_SIZE, S2_SIZE)
        and (config.scales, config.orientations) == (SCALES, ORIENTATIONS)
        and config.s1_stride == config.c1_stride == config.s2_stride == STRIDE
        and config.image_size % (BAND * STRIDE**3) == 0
        and config.places <= 1 << PLACE_BITS
    )


def record(fields: Fields) -> bytes:
    """A job as the machine code reads it. A field that is left out is zero."""
    numbers = [fields.get(name, 0) for name in (*WHOLE_NUMBERS, *REAL_NUMBERS)]
    return _RECORD.pack(*numbers, *(_address(name, fields.get(name)) for name in ARRAYS))


def _address(name: str, array: Any) -> int:
    if array is None:
        return 0
    if array.dtype != ARRAYS[name] or not array.flags.c_contiguous:
        raise TypeError(f"{name} must be a contiguous array of {ARRAYS[name].__name__}")
    return int(array.ctypes.data)
