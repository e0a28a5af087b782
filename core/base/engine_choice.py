"""Whether a network runs as compiled code or in NumPy. Workers follow their caller's choice."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from core.base.errors import UsageError

VARIABLE = "HMAX_EXPLORER_ENGINE"
CHOICES = ("auto", "compiled", "numpy")
"""Whichever is ready; wait for the compiled code; never compile."""

_override: ContextVar[str | None] = ContextVar("engine", default=None)


def engine_choice() -> str:
    return _checked(_override.get() or os.environ.get(VARIABLE) or "auto")


def steady_choice() -> str:
    """For results that must not depend, even in their last bit, on what happens to be ready."""
    return "numpy" if engine_choice() == "numpy" else "compiled"


@contextmanager
def serving(chosen: str) -> Iterator[None]:
    """Choose the path for this thread's calls, and for the bulk work that it starts."""
    token = _override.set(_checked(chosen))
    try:
        yield
    finally:
        _override.reset(token)


def _checked(chosen: str) -> str:
    if chosen not in CHOICES:
        raise UsageError(f"{VARIABLE} is {chosen!r}; it must be one of {', '.join(CHOICES)}")
    return chosen
