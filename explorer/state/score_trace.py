"""The score over the recent edits."""

from collections import deque
from itertools import pairwise

_MOST_EDITS = 10
_MOST_SCORES = 48
"""For each edit. A longer drag is thinned out."""
_NARROWEST, _WIDEST, _LEAST_SPAN = 10, 70, 160


class ScoreTrace:
    """Each edit holds the scores that were shown while it lasted."""

    def __init__(self) -> None:
        self._edits: deque[list[tuple[int, float]]] = deque(maxlen=_MOST_EDITS)
        self._step: int | None = None

    def clear(self) -> None:
        self._edits.clear()
        self._step = None

    def add(self, step: int, score: float) -> None:
        """Scores with the same `step` belong to one edit."""
        if step != self._step:
            self._step = step
            self._edits.append([])
        scores = self._edits[-1]
        scores.append((scores[-1][0] + 1 if scores else 1, score))
        if len(scores) > _MOST_SCORES:
            del scores[_least_telling(scores)]

    def curve(self) -> tuple[list[tuple[float, float]], list[float]]:
        """The points (x, score), with x from 0 to at most 1; and the x at which each edit ends."""
        points: list[tuple[float, float]] = []
        ends = [0.0]
        for scores in self._edits:
            count = scores[-1][0]
            width = min(_NARROWEST + count - 1, _WIDEST)
            points += [(ends[-1] + width * number / count, score) for number, score in scores]
            ends.append(ends[-1] + width)
        span = max(ends[-1], _LEAST_SPAN)
        start = [(0.0, points[0][1])] if points else []
        return [(x / span, score) for x, score in start + points], [x / span for x in ends[1:]]


def flips(points: list[tuple[float, float]]) -> list[float]:
    """Where the curve crosses zero."""
    signed = [point for point in points if point[1]]
    return [x0 + (x1 - x0) * a / (a - b) for (x0, a), (x1, b) in pairwise(signed) if a * b < 0]


def _least_telling(scores: list[tuple[int, float]]) -> int:
    """The inner point whose loss bends the curve least; last of all, one beside a flip."""

    def loss(index: int) -> tuple[bool, float]:
        (x0, a), (x1, b), (x2, c) = scores[index - 1 : index + 2]
        return a * b < 0 or b * c < 0, abs((x1 - x0) * (c - a) - (x2 - x0) * (b - a))

    return min(range(1, len(scores) - 1), key=loss)
