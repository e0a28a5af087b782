"""Seeded splits that keep each group of duplicates on one side."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from core.arrays import Bools

_PASSES = 10


def split_samples(
    labels: Sequence[str],
    groups: Sequence[Sequence[int]],
    rng: np.random.Generator,
    *,
    train_counts: Mapping[str, int],
) -> Bools:
    """Choose the training samples (True) at random, with each group of indices on one side.

    Each class gets as close to its `train_counts` as whole groups allow; a class left out of them
    gets none. Groups must not overlap, and may span classes.
    """
    grouped = {index for group in groups for index in group}
    units = [list(group) for group in groups if group]
    units += [[index] for index in range(len(labels)) if index not in grouped]
    own: dict[str, list[list[int]]] = {label: [] for label in labels}
    spanning: list[list[int]] = []
    for unit in (units[index] for index in rng.permutation(len(units))):
        mixed = len({labels[index] for index in unit}) > 1
        (spanning if mixed else own[labels[unit[0]]]).append(unit)
    wanted = Counter({label: train_counts.get(label, 0) for label in own})
    train = np.zeros(len(labels), dtype=bool)
    for unit in _choose_spanning(spanning, labels, own, wanted, rng):
        train[unit] = True
    wanted.subtract(labels[index] for index in np.flatnonzero(train).tolist())
    for label, class_units in own.items():
        train[_fill(class_units, wanted[label])] = True
    return train


def _totals(units: list[list[int]]) -> list[int]:
    """For each i, a bit set of the totals that some choice from `units[i:]` makes."""
    totals = [1]
    for unit in reversed(units):
        totals.append(totals[-1] | totals[-1] << len(unit))
    return totals[::-1]


def _nearest(totals: int, wanted: int) -> int:
    """The total in a bit set that is nearest to `wanted`; the larger of two, to train on some."""
    wanted = min(max(wanted, 0), totals.bit_length() - 1)
    above = totals >> wanted
    up = (above & -above).bit_length() - 1
    down = wanted + 1 - (totals & ((2 << wanted) - 1)).bit_length()
    return wanted + up if up <= down else wanted - down


def _fill(units: list[list[int]], wanted: int) -> list[int]:
    """Take units in order, passing over only those that would put the best total out of reach."""
    totals = _totals(units)
    left = _nearest(totals[0], wanted)
    taken = []
    for unit, later in zip(units, totals[1:], strict=True):
        if len(unit) <= left and later >> (left - len(unit)) & 1:
            taken += unit
            left -= len(unit)
    return taken


def _choose_spanning(
    spanning: list[list[int]],
    labels: Sequence[str],
    own: dict[str, list[list[int]]],
    wanted: Counter[str],
    rng: np.random.Generator,
) -> list[list[int]]:
    """Side the groups that span classes at random, then move those that spoil a class's count."""
    totals = {label: _totals(units)[0] for label, units in own.items()}
    sizes = np.array(
        [[sum(labels[i] == label for i in unit) for label in own] for unit in spanning]
    )
    sizes = sizes.reshape(len(spanning), len(own)).astype(int)

    def miss(chosen: Bools) -> int:
        left = [wanted[label] - int(n) for label, n in zip(own, chosen @ sizes, strict=True)]
        return sum(abs(_nearest(totals[label], n) - n) for label, n in zip(own, left, strict=True))

    share = wanted.total() / max(len(labels), 1)
    best = np.zeros(len(spanning), dtype=bool)
    for attempt in range(_PASSES if spanning else 0):
        chosen = rng.random(len(spanning)) < share
        current = miss(chosen)
        for index in rng.permutation(len(spanning)):
            if current == 0:
                break
            chosen[index] ^= True
            if (moved := miss(chosen)) < current:
                current = moved
            else:
                chosen[index] ^= True
        if attempt == 0 or current < miss(best):
            best = chosen
        if current == 0:
            break
    return [unit for unit, taken in zip(spanning, best, strict=True) if taken]
