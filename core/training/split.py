"""Choosing the training pictures, so that no held-out picture has a copy among them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.base.arrays import Bools
from core.base.errors import DatasetError
from core.base.progress import OnProgress, ignore_progress
from core.data.datasets import Dataset, split_samples
from core.data.survey import Survey
from core.imaging.identity import found_in, identify_all, keyed
from core.model.model import Model
from core.training.classifier import LEAST_PER_CLASS
from core.training.options import TrainingOptions


def choose_training(
    dataset: Dataset, pictures: Survey, options: TrainingOptions, network: Model | None = None
) -> Bools:
    """True for each surveyed picture to train on, as any that `network` was imprinted from."""
    groups = joined_groups(pictures, options.together)
    rng = np.random.default_rng(options.seed)
    if dataset.has_given_split:
        train = _given_split(dataset, pictures, options, rng)
    else:
        counts = _training_counts(dataset, Counter(pictures.labels), options)
        train = split_samples(pictures.labels, groups, rng, train_counts=counts)
        _top_up(train, pictures.labels)
    if network:
        train |= np.array([network.imprinted_from(each) for each in pictures.identities])
    for group in groups:
        train[group] = train[group].any()
    return train


def check_counts(dataset: Dataset, available: Counter[str], needed: dict[str, int]) -> None:
    for label, count in needed.items():
        if available[label] < count:
            raise DatasetError(
                dataset.root,
                f"too few readable pictures of {label!r}: {available[label]}, "
                f"where at least {count} are needed",
            )


def _training_counts(
    dataset: Dataset, available: Counter[str], options: TrainingOptions
) -> dict[str, int]:
    counts = {label: options.training_count(available[label]) for label in dataset.classes}
    counted = options.per_class is None and options.held_out >= 1
    extra = int(options.held_out) if counted else 0
    check_counts(dataset, available, {label: count + extra for label, count in counts.items()})
    return counts


def _given_split(
    dataset: Dataset, pictures: Survey, options: TrainingOptions, rng: np.random.Generator
) -> Bools:
    train = np.array([sample.part == "train" for sample in pictures.samples], bool)
    labels = [label for label, chosen in zip(pictures.labels, train, strict=True) if chosen]
    counts = dict.fromkeys(dataset.classes, options.per_class or LEAST_PER_CLASS)
    check_counts(dataset, Counter(labels), counts)
    if options.per_class is not None:
        train[train] = split_samples(labels, [], rng, train_counts=counts)
    return train


def _top_up(train: Bools, labels: Sequence[str]) -> None:
    """Large groups of copies can leave a class with too little to train on."""
    for label in set(labels):
        members = np.flatnonzero([each == label for each in labels])
        lacking = max(LEAST_PER_CLASS - int(train[members].sum()), 0)
        train[members[~train[members]][:lacking]] = True


def joined_groups(pictures: Survey, together: Sequence[Sequence[str]]) -> list[list[int]]:
    index_of = {sample.name: index for index, sample in enumerate(pictures.samples)}
    groups = [set(group) for group in pictures.groups]
    for names in together:
        joined = {index_of[name] for name in names if name in index_of}
        joined = joined.union(*(group for group in groups if group & joined))
        groups = [group for group in groups if not group & joined] + [joined]
    return sorted(sorted(group) for group in groups if group)


def with_known_split(
    dataset: Dataset,
    model: Model,
    options: TrainingOptions | None = None,
    progress: OnProgress = ignore_progress,
) -> Dataset:
    """Put the pictures that an earlier task knows on the same side, and split the rest at random.

    `dataset` itself comes back if it has a split of its own, shares no picture with the model, or
    would be left with a class that cannot be trained or tested.
    """
    options = options or TrainingOptions()
    held_out = keyed((e, e.held_out) for task in model.tasks[::-1] for e in task.split)
    if dataset.has_given_split or not held_out:
        return dataset
    identities = identify_all([sample.path for sample in dataset.samples], progress)
    sides = [found_in(held_out, each) for each in identities]
    new = [s.label for s, side in zip(dataset.samples, sides, strict=True) if side is None]
    share = 1 - (options.held_out if options.held_out < 1 else TrainingOptions.held_out)
    counts = {label: round(count * share) for label, count in Counter(new).items()}
    drawn = iter(split_samples(new, [], np.random.default_rng(options.seed), train_counts=counts))
    sided = tuple(
        replace(sample, part="train" if (next(drawn) if side is None else not side) else "test")
        for sample, side in zip(dataset.samples, sides, strict=True)
    )
    sizes, least = Counter((s.label, s.part) for s in sided), options.per_class or LEAST_PER_CLASS
    workable = all(sizes[c, "train"] >= least and sizes[c, "test"] for c in dataset.classes)
    return replace(dataset, samples=sided) if workable and len(new) < len(sided) else dataset
