"""The sequential test behind a picture's verdict: when to stop drawing donors, and what is clear.

A mean score is tested against zero by Student's t, two-sided. Testing after every donor would
call a true zero clear over 20% of the time, so there are four early looks, at a stricter level.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

AuditVerdict = Literal["background_driven", "misled", "fragile", "borderline", "wrong", "passes"]
"""A picture's verdict, in the order of the ranking."""

LEAST_DONORS, MOST_DONORS = 3, 40
"""On each side."""
LOOKS = (8, 16, 24, 32)
EARLY_LEVEL, FINAL_LEVEL = 0.005, 0.05


def reach(values: Sequence[float], level: float) -> float:
    """Half the width of their mean's interval, outside which p < `level`."""
    from scipy.special import stdtrit  # Slow to import.

    count = len(values)
    return float(np.std(values, ddof=1) / np.sqrt(count) * stdtrit(count - 1, 1 - level / 2))


def clear_sign(margins: Sequence[float], level: float = FINAL_LEVEL) -> int:
    """The sign of their mean if p < `level`, or else 0."""
    clear = len(margins) >= LEAST_DONORS and abs(np.mean(margins)) > reach(margins, level)
    return int(np.sign(np.mean(margins))) if clear else 0


def judge(correct: bool, own: Sequence[float], other: Sequence[float]) -> AuditVerdict | None:
    """From the margins for the true class, on its own class's backgrounds and on the other's."""
    if min(len(own), len(other)) < LEAST_DONORS:
        return None
    if not correct:
        return "misled" if clear_sign([*own, *other]) > 0 else "wrong"
    on_own, on_other = clear_sign(own), clear_sign(other)
    if on_own < 0:
        return "fragile"
    if on_own and on_other:
        return "passes" if on_other > 0 else "background_driven"
    return "borderline"


def donors_needed(
    correct: bool, own: Sequence[str], other: Sequence[str], margins: Mapping[str, float]
) -> list[str]:
    """The first donors of each side that the test reads, judging by the `margins` known so far.

    Once it has all of those, the test is over. Unless a right answer clearly holds on its own
    class's backgrounds, the other side cannot change its verdict, and stops at the first look.
    """
    if not correct:
        count = _next_look((own, other), margins)
        return [*own[:count], *other[:count]]
    first = own[: _next_look((own,), margins)]
    holds = set(first) <= margins.keys() and clear_sign([margins[name] for name in first]) > 0
    return [*first, *other[: _next_look((other,), margins) if holds else LOOKS[0]]]


def _next_look(sides: Sequence[Sequence[str]], margins: Mapping[str, float]) -> int:
    """The first look that lacks a margin, or at which the sides together are clear."""
    for look in LOOKS:
        names = [name for side in sides for name in side[:look]]
        if not set(names) <= margins.keys() or clear_sign([margins[n] for n in names], EARLY_LEVEL):
            return look
    return MOST_DONORS
