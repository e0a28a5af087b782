"""The network's passes as machine code. NumPy serves until it is ready, and defines its meaning."""
