"""How early swapped training labels come in the list of likely wrong ones.

python -m tests.benchmarks.label_figures 101_ObjectCategories [NETWORK.hmax]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import core
from core.base.progress import ignore_progress
from core.model.features import feature_matrix
from core.training.label_checks import check_labels
from tests.benchmarks.training_figures import first_sixty

SWAPPED, LOOKED_AT, DRAWS = 0.1, 0.15, 10


def shares_found(dataset, network):
    result = core.train(dataset, network=network)
    samples, classes = [each.sample for each in result.label_checks], dataset.classes
    samples.sort(key=lambda sample: sample.name)
    features = feature_matrix(result.model.network, [sample.path for sample in samples])
    for rng in map(np.random.default_rng, range(DRAWS)):
        rows, noisy = rng.permutation(len(samples))[: round(SWAPPED * len(samples))], samples[:]
        for row in rows:
            others = [label for label in classes if label != samples[row].label]
            noisy[row] = replace(samples[row], label=str(rng.choice(others)))
        first = check_labels(noisy, features, classes, ignore_progress)
        names = {each.sample.name for each in first[: int(LOOKED_AT * len(samples))]}
        yield np.mean([samples[row].name in names for row in rows])


if __name__ == "__main__":
    network = core.Model.load(sys.argv[2]) if sys.argv[2:] else None
    for classes in (None, ("chair", "dalmatian"), ("elephant", "kangaroo")):
        shares = list(shares_found(first_sixty(Path(sys.argv[1]), classes), network))
        print(f"{classes or 'all'}: {np.mean(shares):.0%}, at worst {min(shares):.0%}")
