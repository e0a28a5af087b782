"""The network's passes as machine code. NumPy serves until it is ready, and defines its meaning."""

from core.network.compiled.switch import engine_for, serving, steady_choice, warm_up

__all__ = ["engine_for", "serving", "steady_choice", "warm_up"]
