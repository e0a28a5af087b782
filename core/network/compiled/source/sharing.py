"""The two rules of `core.network.rules`, on vectors."""

from core.network.compiled.source import maths
from core.network.compiled.source.values import Value
from core.network.rules import SHARP_ZERO

_LIFT = 2.0**40
"""Changes no share, and keeps the reciprocal of a tiny total finite."""


def prepared(patch: Value, sharp: bool) -> Value:
    """The part of a rule that is the same for every kernel."""
    return maths.where(abs(patch) > SHARP_ZERO, patch * _LIFT, 0) if sharp else patch


def weights(patch: Value, kernel: Value, beta: Value, sharp: bool) -> Value:
    """The children's shares before they are divided by their total, from a `prepared` patch."""
    if sharp:
        return maths.maximum(patch * kernel, 0)
    distance = patch - kernel
    return maths.exp2(distance * distance * (beta * -maths.LOG2_E))
