"""Which path serves a call: NumPy or the compiled code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from core.errors import UsageError
from core.network.compiled.engine import Engine
from core.network.compiled.job import fits
from core.network.compiled.loader import Loader
from core.network.config import NetworkConfig

VARIABLE = "HMAX_EXPLORER_ENGINE"
CHOICES = ("auto", "compiled", "numpy")
"""Whichever is ready; wait for the compiled code; never compile."""

_override: ContextVar[str | None] = ContextVar("engine", default=None)
_loader = Loader()


def choice() -> str:
    return _checked(_override.get() or os.environ.get(VARIABLE) or "auto")


def steady_choice() -> str:
    """For results that must not depend, even in their last bit, on what happens to be ready."""
    return "numpy" if choice() == "numpy" else "compiled"


@contextmanager
def serving(chosen: str) -> Iterator[None]:
    """Choose the path for this thread's calls, and for the bulk work that it starts."""
    token = _override.set(_checked(chosen))
    try:
        yield
    finally:
        _override.reset(token)


def warm_up(wait: bool = False) -> bool:
    """Get the compiled code ready, in the background unless told to wait. True once it is."""
    if choice() == "numpy":
        return False
    _loader.start(wait, yielding=not wait)
    return _loader.engine is not None


def engine_for(config: NetworkConfig) -> Engine | None:
    """The compiled code if it is to serve now, or else None.

    A first call takes only what is on the disk, so that one picture never pays for compiling.
    """
    chosen = choice()
    if chosen == "numpy" or not fits(config):
        return None
    if _loader.engine is None:
        if chosen == "compiled" or _loader.asked:
            _loader.start(wait=chosen == "compiled")
        else:
            _loader.asked = True
            _loader.load_stored()
    return _loader.engine


def engine_in_use() -> Engine | None:
    return None if choice() == "numpy" else _loader.engine


def _checked(chosen: str) -> str:
    if chosen not in CHOICES:
        raise UsageError(f"{VARIABLE} is {chosen!r}; it must be one of {', '.join(CHOICES)}")
    return chosen
