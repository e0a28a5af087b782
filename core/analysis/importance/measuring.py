"""Measuring weighted evidence for one picture, and its mean over test pictures, cached on disk."""

import hashlib
import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from core.analysis.importance.evidence import (
    Estimate,
    Evidence,
    EvidenceSums,
    Importance,
    feature_evidence,
    joined,
    shared_evidence,
)
from core.analysis.importance.held_out import HeldOut
from core.base.arrays import Floats
from core.base.disk_cache import DiskCache
from core.base.errors import UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import call_in_worker, map_in_workers, worker_count
from core.imaging.pictures import ImageLike, as_image
from core.model.draws import Draws
from core.model.matching import listed
from core.model.model import Model
from core.model.network import Network, ParameterSet
from core.model.task import Task

VERSION = 1
"""Part of every key, so that versions never read each other's results."""
MOST_BYTES = 64_000_000

_Question = tuple[Task, str]
"""A task, and the class whose odds are in question."""
_Job = tuple[Path | Floats, list[_Question]]

_TIMED = 4


def _cache() -> DiskCache:
    return DiskCache("importance", MOST_BYTES, folders=1)


def _key(network: Network, test: HeldOut, layer: str, draws: Draws) -> str:
    task = test.task
    facts = (VERSION, network.fingerprint, layer, draws, task.temperature, test.hashes)
    arrays = (task.weights, task.biases, test.targets)
    return hashlib.sha256(repr(facts).encode() + b"".join(x.tobytes() for x in arrays)).hexdigest()


def picture_evidence(
    model: Model,
    image: ImageLike,
    task: str | None = None,
    label: str | None = None,
    *,
    layer: str | None = None,
    draws: Draws | None = None,
    progress: OnProgress = ignore_progress,
) -> Evidence:
    """Eq. A.6 for each pattern of a layer, by default the features' own.

    `label` is by default the predicted class.
    """
    network, image = model.network, as_image(image, model.network.input)
    chosen, draws = model.task(task), draws or Draws()
    label = model.predict(image, task).label if label is None else label
    if label not in chosen.classes:
        known = listed(chosen.classes, 20)
        raise UsageError(f"the model knows no class {label!r}; choose from {known}")
    job = (image, [(chosen, label)])
    if (parameters := network.parameter_set(layer)).name == network.parameter_set().name:
        return _weigh_features(job, network, draws)[0]
    ((evidence,),) = _weigh_all([job], network, parameters, draws, progress)
    return evidence


def measure_importance(
    model: Model,
    tests: Sequence[HeldOut],
    *,
    layer: str | None = None,
    draws: Draws | None = None,
    per_class: int | None = None,
    progress: OnProgress = ignore_progress,
) -> list[Importance]:
    """Eq. A.7 and A.8 for each task's test pictures, from the cache where possible.

    Tasks that share a picture share the work. `per_class` limits the pictures of each class.
    Raises `DatasetError` if a class has no correctly classified picture.
    """
    parameters, draws = model.network.parameter_set(layer), draws or Draws()
    usable = [each.usable(per_class) for each in tests]
    keys = [_key(model.network, each, parameters.name, draws) for each in usable]
    stored = {key: table for key in keys if (table := _cache().read(key))}
    missing = {key: each for key, each in zip(keys, usable, strict=True) if key not in stored}
    for key, sums in _measure(model.network, missing, parameters, draws, progress).items():
        stored[key] = sums.table().tobytes()
        _cache().write(key, stored[key])
    return [
        _importance(each, parameters.name, draws, stored[key])
        for key, each in zip(keys, usable, strict=True)
    ]


def _importance(test: HeldOut, layer: str, draws: Draws, table: bytes) -> Importance:
    counts = np.unique(test.targets, return_counts=True)[1].tolist()
    (bits, errors, picture_errors), *rest = np.frombuffer(table).reshape(1 + len(counts), 3, -1)
    by_class = zip(test.classes, counts, rest, strict=True)
    classes = tuple(Estimate(label, count, *rows) for label, count, rows in by_class)
    name = test.task.name
    return Importance(name, sum(counts), bits, errors, picture_errors, layer, draws, classes)


def pictures_to_do(
    model: Model, tests: Sequence[HeldOut], layer: str, draws: Draws, per_class: int | None = None
) -> int:
    """How many pictures `measure_importance` would have to weigh the layer on."""
    usable = [each.usable(per_class) for each in tests]
    missing = [x for x in usable if not _cache().read(_key(model.network, x, layer, draws))]
    return len({digest for each in missing for digest in each.hashes})


def shared_seconds(model: Model, picture: Path | Floats, layer: str, draws: Draws) -> float:
    """About how long a layer of shared patterns takes for each picture, by timing a few here."""
    seconds = call_in_worker(_time_shared, picture, model.network, layer, draws)
    return seconds * model.network.parameter_set(layer).count / worker_count()


def _time_shared(picture: Path | Floats, network: Network, layer: str, draws: Draws) -> float:
    few = Draws(min(draws.count, 100), draws.sigma, draws.seed)
    _weigh_shared(((picture, []), 0), network, Draws(2, 0.0))  # A first pass is slow.
    count, start = network.parameter_set(layer).count, time.perf_counter()
    for step in range(_TIMED):  # Evenly spread, since some kinds prune worse than others.
        _weigh_shared(((picture, []), int((step + 0.5) * count / _TIMED)), network, few)
    return (time.perf_counter() - start) / _TIMED * draws.count / few.count


def _measure(
    network: Network,
    tests: dict[str, HeldOut],
    parameters: ParameterSet,
    draws: Draws,
    progress: OnProgress,
) -> dict[str, EvidenceSums]:
    sums = {key: EvidenceSums(x.classes, parameters.count, draws) for key, x in tests.items()}
    jobs: dict[str, _Job] = {}
    askers: dict[str, list[EvidenceSums]] = {}
    for key, test in tests.items():
        for sample, digest in zip(test.samples, test.hashes, strict=True):
            jobs.setdefault(digest, (sample.path, []))[1].append((test.task, sample.label))
            askers.setdefault(digest, []).append(sums[key])
    answers = _weigh_all(list(jobs.values()), network, parameters, draws, progress) if jobs else ()
    for waiting, found in zip(askers.values(), answers, strict=True):
        for tally, evidence in zip(waiting, found, strict=True):
            tally.add(evidence)
    return sums


def _weigh_all(
    jobs: list[_Job], network: Network, parameters: ParameterSet, draws: Draws, progress: OnProgress
) -> Iterator[list[Evidence]]:
    """For each picture, the answer to each of its questions."""
    stage, count = f"Measuring the {parameters.plural}", parameters.count
    if parameters.name == network.parameter_set().name:
        results = map_in_workers(_weigh_features, jobs, network, draws)
        yield from tracked(results, stage, len(jobs), progress)
        return
    # One pattern at a time, so that even one picture uses every core, and cancels promptly.
    steps = itertools.product(jobs, range(count))
    results = map_in_workers(_weigh_shared, steps, network, draws, batch=1)
    found = tracked(results, stage, len(jobs) * count, progress)
    while by_pattern := list(itertools.islice(found, count)):
        yield [joined(parts) for parts in zip(*by_pattern, strict=True)]


def _weigh_features(job: _Job, network: Network, draws: Draws) -> list[Evidence]:
    features, changes = network.feature_changes(as_image(job[0], network.input), draws)
    return [feature_evidence(task, label, features, changes, draws) for task, label in job[1]]


def _weigh_shared(step: tuple[_Job, int], network: Network, draws: Draws) -> list[Evidence]:
    (picture, questions), index = step
    image = as_image(picture, network.input)
    features, changes = network.shared_changes(image, index, draws)
    return [shared_evidence(task, label, features, changes, draws) for task, label in questions]
