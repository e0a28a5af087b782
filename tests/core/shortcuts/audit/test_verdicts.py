import math
from statistics import fmean, stdev

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t

from core.shortcuts.audit.verdicts import donors_needed, judge


def slow_sign(*sides):
    """The sequential test as it is defined: (the clear sign or 0, the donors used of a side)."""
    most = max(map(len, sides))
    for count in [*range(8, most, 8), most]:
        margins = [margin for side in sides for margin in side[:count]]
        statistic = fmean(margins) / stdev(margins) * math.sqrt(len(margins))
        if 2 * t.sf(abs(statistic), len(margins) - 1) < (0.05 if count == most else 0.005):
            return (1 if statistic > 0 else -1), count
    return 0, most


def run_test(correct, own, other):
    """(verdict, margins used of each side), revealing a margin only when it is asked for."""
    sides = [
        {f"{side}{n}": m for n, m in enumerate(each)} for side, each in (("a", own), ("b", other))
    ]
    every, known = sides[0] | sides[1], {}
    while not set(needed := donors_needed(correct, *map(list, sides), known)) <= known.keys():
        known |= {name: every[name] for name in needed}
    assert set(needed) == known.keys()
    used = [[side[name] for name in needed if name in side] for side in sides]
    return judge(correct, *used), used


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.booleans(), st.integers(3, 40), st.integers(3, 40))
def test_verdicts_and_stopping_follow_the_definition(seed, correct, own_count, other_count):
    rng = np.random.default_rng(seed)
    own, other = (rng.normal(rng.normal(0.3), 1, n).tolist() for n in (own_count, other_count))
    outcome, used = run_test(correct, own, other)
    if correct:
        (first, count), (second, _) = slow_sign(own), slow_sign(other)
        table = {(1, -1): "background_driven", (1, 1): "passes"}
        expected = "fragile" if first < 0 else table.get((first, second), "borderline")
    else:
        both, count = slow_sign(own, other)
        expected = "misled" if both > 0 else "wrong"
    assert (outcome, used[0]) == (expected, own[:count])
    assert len(used[1]) >= min(other_count, 8)


def test_a_true_zero_is_seldom_called_clear():
    rng, sure = np.random.default_rng(0), np.linspace(1, 2, 40)
    outcomes = [run_test(True, sure, rng.normal(size=40))[0] for _ in range(600)]
    assert 0.92 < outcomes.count("borderline") / len(outcomes) < 0.97
