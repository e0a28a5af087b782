"""What mending learns from and is judged on: the features of a folder's pictures, and of twins."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Sample, Skipped
from core.data.survey import survey
from core.imaging.identity import Identity
from core.model.features import feature_rows
from core.model.model import Model
from core.shortcuts.findings import Shortcuts
from core.shortcuts.intervention import Intervention, Photo
from core.shortcuts.refitting import Example

_PICTURES, _PICTURES_FOR_A_REFIT, _LEAST_OF_A_CLASS = 400, 4000, 60
"""That are drawn from a large folder."""
_LEAST_TWINS = 40
"""For each finding."""


class ReadPicture(NamedTuple):
    sample: Sample
    identity: Identity
    example: Example
    mirror: tuple[Example, ...]
    """Its mirror image, if the task was trained on those."""
    seen: bool
    """Whether the model learned from it, or from a copy."""
    taught: bool
    """Whether it is a counterexample, or a copy of one."""
    own: bool
    """Whether it was drawn from the searched folder."""


def read_pictures(
    found: Shortcuts, counterexamples: Sequence[Sample], progress: OnProgress
) -> tuple[list[ReadPicture], list[Skipped]]:
    """A counterexample that the folder holds too counts once, under the class that it was given."""
    model, task = found.model, found.task
    count = _PICTURES_FOR_A_REFIT if counterexamples else _PICTURES
    most = count if len(found.samples) <= count else count // len(found.classes)
    given, drawn = set(counterexamples), set(found.draw(max(most, _LEAST_OF_A_CLASS)))
    read = survey([*(each for each in found.samples if each in drawn), *counterexamples], progress)
    pairs = list(zip(read.samples, read.identities, strict=True))
    seen = np.array([model.trained_on(identity, task.name, s.part) for s, identity in pairs], bool)
    rare, groups = np.array([s in given for s in read.samples], bool), np.arange(len(pairs))
    for group in read.groups:
        groups[list(group)] = group[0]
    seen, taught = np.isin(groups, groups[seen]), np.isin(groups, groups[rare])
    mirror = (seen | taught) & task.mirrored
    rows = feature_rows(model.network, read, progress, mirror)
    own = {identity.pixel_hash for sample, identity in pairs if sample in drawn}
    pictures: dict[object, ReadPicture] = {}
    exceptions = {read.identities[row].pixel_hash for row in np.flatnonzero(rare)}
    for row in np.flatnonzero(rows.kept):
        sample, identity = pairs[row]
        versions = rows.versions(np.array([row]))[0, : 1 + mirror[row]]
        first, *rest = (Example(v, sample.label, groups[row], bool(rare[row])) for v in versions)
        key = identity.pixel_hash if identity.pixel_hash in exceptions else row
        flags = bool(seen[row]), bool(taught[row]), identity.pixel_hash in own
        pictures[key] = ReadPicture(sample, identity, first, tuple(rest), *flags)
    failures = [Skipped(Path(each.path), each.cause) for each in (*read.failures, *rows.failures)]
    return list(pictures.values()), failures


def make_twins(
    found: Shortcuts, pictures: Sequence[ReadPicture], count: int, progress: OnProgress
) -> list[Example]:
    """About `count` of them: for each finding, by turns of its own class and of the others."""
    rng, chosen = np.random.default_rng(found.seed), []
    for finding in found:
        usual = [pictures[n] for n in rng.permutation(len(pictures)) if not pictures[n].taught]
        sides = ([p for p in usual if (p.sample.label == finding.label) == own] for own in (1, 0))
        turns = [(finding, each) for each in chain.from_iterable(zip_longest(*sides)) if each]
        chosen += turns[: max(count // len(found.findings), _LEAST_TWINS)]
    interventions = {finding.id: finding.intervention for finding in found}
    jobs = [(finding.id, each.sample, int(rng.integers(2**32))) for finding, each in chosen]
    results = map_in_workers(_twin, jobs, interventions, found.model, batch=2)
    made = zip(chosen, tracked(results, "Making twins", len(jobs), progress), strict=True)
    twins = []
    for (finding, each), twin in made:
        if twin:
            features, added = twin
            edited = replace(each.example, features=features, source=each.example)
            mark = None if finding.kind == "background" else added
            twins.append(replace(edited, edit=(finding.id, added), added=mark))
    return twins


def _twin(
    job: tuple[str, Sample, int], interventions: dict[str, Intervention], model: Model
) -> tuple[Floats, bool] | None:
    """Its features, and whether it gained the shortcut."""
    id, sample, seed = job
    photo = Photo.if_readable(sample, model.network.input)
    twins = photo and interventions[id].twins(photo, np.random.default_rng(seed))
    return (model.features(twins.twin), twins.added) if twins else None
