"""A further task on the same pictures holds out the same ones, so that the two can be compared."""

from collections import Counter
from dataclasses import replace

import numpy as np

from core.datasets import Dataset, Sample, split_samples
from core.files import content_hash
from core.model import Model
from core.progress import OnProgress, ignore_progress, tracked
from core.training.classifier import LEAST_PER_CLASS
from core.training.options import TrainingOptions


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
    held_out = {e.content_hash: e.held_out for task in model.tasks[::-1] for e in task.split}
    if dataset.has_given_split or not held_out:
        return dataset
    samples = tracked(dataset.samples, "Reading pictures", len(dataset.samples), progress)
    sides = [held_out.get(_hash(sample)) for sample in samples]
    new = [s.label for s, side in zip(dataset.samples, sides, strict=True) if side is None]
    counts = {
        label: round(count * _training_share(options)) for label, count in Counter(new).items()
    }
    drawn = iter(split_samples(new, [], np.random.default_rng(options.seed), train_counts=counts))
    sided = tuple(
        replace(sample, part="train" if (next(drawn) if side is None else not side) else "test")
        for sample, side in zip(dataset.samples, sides, strict=True)
    )
    sizes, least = Counter((s.label, s.part) for s in sided), options.per_class or LEAST_PER_CLASS
    workable = all(sizes[c, "train"] >= least and sizes[c, "test"] for c in dataset.classes)
    return replace(dataset, samples=sided) if workable and len(new) < len(sided) else dataset


def _training_share(options: TrainingOptions) -> float:
    return 1 - (options.held_out if options.held_out < 1 else TrainingOptions.held_out)


def _hash(sample: Sample) -> str:
    try:
        return content_hash(sample.path)
    except OSError:
        return ""  # Training reports it.
