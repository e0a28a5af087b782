"""Accuracy on other classes, and how often the maps are right where the truth is known.

python -m tests.benchmarks.training_figures 101_ObjectCategories
"""

import itertools
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import core
from explorer.bundled import load_model
from tests.core.model.test_model import side_by_side

PAIRS = [("airplanes", "Motorbikes"), ("laptop", "elephant"), ("Leopards", "kangaroo")]


def first_sixty(folder, classes):
    dataset = core.scan_dataset(folder, classes)
    samples = (sample for label in dataset.classes for sample in dataset.of_class(label)[:60])
    return replace(dataset, samples=tuple(samples))


def under_two_names(folder, label, seed):
    dataset = core.scan_dataset(folder, [label], least_classes=1)
    order = np.random.default_rng(seed).permutation(60)
    samples = (replace(dataset.samples[i], label="ab"[n // 30]) for n, i in enumerate(order))
    return replace(dataset, classes=("a", "b"), samples=tuple(samples))


def worst_total(result):
    """The largest gap between a layer's total and the score, over every pair of classes."""
    image = core.load_image(result.outcomes[0].sample.path)
    pairs = itertools.combinations(result.task.classes, 2)
    whys = (result.model.explain(image, classes=pair) for pair in pairs)
    return max(abs(total - why.score) for why in whys for total in why.totals.values())


def figures(folder):
    for classes in (*PAIRS, None):
        result = core.train(first_sixty(folder, classes), None, core.TrainingOptions(per_class=30))
        yield (
            f"{result.task.name}: {result.accuracy:.1%} of {len(result.outcomes)} "
            f"(chance {result.chance:.1%}); totals within {worst_total(result):.0e}"
        )
    for seed in range(3):
        options = core.TrainingOptions(per_class=15, seed=seed)
        null = core.evaluate(under_two_names(folder, "chair", seed), None, options, splits=3)
        yield f"chairs under two names, seed {seed}: {null.accuracy_mean:.1%}"
    for rule in ("paper", "sharp"):
        yield f"side by side, {rule}: {side_by_side(load_model(), folder, rule, 60):.1%} of 60"
        yield f"shapes, {rule}: {core.shapes_found(load_model('shapes'), 40, rule=rule)} of 40"
    yield f"blank: score {load_model().score(np.full((256, 256), 0.5, np.float32)):.1e}"


if __name__ == "__main__":
    for line in figures(Path(sys.argv[1])):
        print(line, flush=True)
