import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.datasets import split_samples


def split(labels, groups, seed=0, **counts):
    return split_samples(labels, groups, np.random.default_rng(seed), train_counts=counts)


@settings(max_examples=100)
@given(
    st.lists(st.text("ab", min_size=1, max_size=4), min_size=1, max_size=7),
    st.integers(0, 8),
    st.integers(0, 8),
    st.integers(0, 99),
)
def test_groups_stay_whole_and_no_other_choice_comes_closer(units, a, b, seed):
    labels = "".join(units)
    indices = np.split(np.arange(len(labels)), np.cumsum([len(unit) for unit in units])[:-1])
    groups = [group.tolist() for group in indices if len(group) > 1]
    train = split(labels, groups, seed, a=a, b=b)

    def miss(chosen):
        text = "".join(chosen)
        return abs(text.count("a") - a) + abs(text.count("b") - b)

    choices = itertools.product([False, True], repeat=len(units))
    assert all(len(set(train[group])) == 1 for group in groups)
    assert miss(itertools.compress(labels, train)) == min(
        miss(itertools.compress(units, choice)) for choice in choices
    )


def test_the_seed_decides():
    first, again, other = (split("a" * 40, [[1, 2]], seed, a=20) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_grouped_and_lone_samples_are_trained_on_about_equally_often():
    splits = [split("ab" * 20, [[0, 2, 4], [1, 6]], seed, a=10, b=10) for seed in range(300)]
    assert np.abs(np.mean(splits, axis=0) - 0.5).max() < 0.12
