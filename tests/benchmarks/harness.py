"""What every benchmark topic shares: the floor, the rows of the table, and the test data."""

import operator
import os
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# OpenBLAS's idle threads spin for about a tenth of a second after a product.
_SPIN_SECONDS = 0.15


@dataclass(frozen=True)
class Row:
    """One line of the table. `measured` is None where the row was skipped."""

    work: str
    measured: float | None
    must: float | None = None
    goal: float | None = None
    unit: str = "floors"
    note: str = ""
    larger_is_better: bool = False

    @property
    def verdict(self):
        if self.measured is None:
            return "skipped"
        meets = operator.ge if self.larger_is_better else operator.le
        if self.goal is not None and meets(self.measured, self.goal):
            return "goal met"
        if self.must is None:
            return ""
        return "must met" if meets(self.measured, self.must) else "MISSED"


def at_least(work, measured, must, goal=None):
    return Row(work, measured, must, goal, "", larger_is_better=True)


def print_table(rows, floor_seconds=0):
    """Whether any must was missed."""
    print(f"\n| {'Work':<66} | {'Measured':>14} | {'Must':>6} | {'Goal':>6} | Result |")
    print(f"|{'-' * 68}|{'-' * 15}:|{'-' * 7}:|{'-' * 7}:|---|")
    for row in rows:
        measured = "" if row.measured is None else f"{_number(row.measured)} {row.unit}"
        timing = row.unit == "floors" and row.measured and floor_seconds
        time_taken = timing and f"{_number(row.measured * floor_seconds * 1000)} ms"
        result = "; ".join(filter(None, [row.verdict, time_taken, row.note]))
        limits = f"{_number(row.must):>6} | {_number(row.goal):>6}"
        print(f"| {row.work:<66} | {measured:>14} | {limits} | {result} |", flush=True)
    return any(row.verdict == "MISSED" for row in rows)


def _number(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Floor:
    """The bare float32 product that S2 needs, 1000×392 by 392×4096, on all cores."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self._kernels = rng.standard_normal((1000, 392), np.float32)
        self._patches = rng.standard_normal((392, 4096), np.float32)
        self._product = np.empty((1000, 4096), np.float32)
        self.history = []

    def seconds(self):
        """Time the floor now: the quickest of a few products, which is the strictest measure."""
        times = [timed(np.matmul, self._kernels, self._patches, self._product) for _ in range(7)]
        time.sleep(_SPIN_SECONDS)
        self.history.append(min(times))
        return min(times)

    def of_seconds(self, seconds):
        """A duration that was just measured, in floors."""
        return seconds / min(self.seconds() for _ in range(3))

    def of_calls(self, work, inputs, rounds=5):
        """`work(input)` in floors: its median over the inputs, in rounds between the floor's."""
        floors, medians = [], []
        for _ in range(rounds):
            floors.append(self.seconds())
            medians.append(statistics.median(timed(work, each) for each in inputs))
        return statistics.median(medians) / min(floors)


def timed(work, *arguments):
    """Seconds that one call takes."""
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def caltech_folder():
    """The Caltech101 categories of the test data, or None without it."""
    folder = os.environ.get("HMAX_EXPLORER_TEST_DATA")
    return Path(folder).resolve() / "caltech101" / "101_ObjectCategories" if folder else None


def skipped(work, must=None, goal=None, unit="floors", why="set HMAX_EXPLORER_TEST_DATA"):
    return Row(work, None, must, goal, unit, why)
