"""The sample of a folder in which shortcuts are found and tested."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.base.arrays import Bytes
from core.base.errors import FileError
from core.base.progress import OnProgress, tracked
from core.base.workers import call_in_worker, map_in_workers
from core.data.datasets import Sample, Skipped, interleaved
from core.data.duplicates import fingerprint, group_duplicates
from core.imaging.pictures import network_input
from core.shortcuts.experiment import Answer, Subject
from core.shortcuts.findings import Shortcuts
from core.shortcuts.frames import Bands
from core.shortcuts.intervention import Photo
from core.shortcuts.looks import Measures, measures
from core.shortcuts.marks.descriptors import Describer
from core.shortcuts.marks.mark import fit_describer

LEAST_PICTURES = 8
"""Of a class, to search it."""
_IN_ALL, _FEWEST, _MOST = 2400, 24, 60
"""Pictures to draw: the last two are of each class."""
_DESCRIBED = 24

_Result = TypeVar("_Result")


class Glance(NamedTuple):
    answer: Answer
    fingerprint: Bytes
    bands: Bands
    measures: Measures


class FolderSample:
    """A seeded draw from each class, without copies. The classes take turns."""

    def __init__(self, shortcuts: Shortcuts, progress: OnProgress) -> None:
        classes, self.progress = shortcuts.classes, progress
        self.subject = Subject(shortcuts.model, shortcuts.task_name, shortcuts.matches, classes)
        self.failures = dict.fromkeys(shortcuts.failures)
        order = np.random.default_rng(shortcuts.seed).permutation(len(shortcuts.samples))
        most, counts, drawn = np.clip(_IN_ALL // len(classes), _FEWEST, _MOST), Counter[str](), []
        for sample in (shortcuts.samples[index] for index in order):
            counts[sample.label] += 1
            drawn += [sample] * bool(counts[sample.label] <= most)
        seen = self.each(_glance, interleaved(drawn, len(drawn)), "Running the model", self.subject)
        self.glances = _without_copies(seen, progress)
        self.by_class: dict[str, list[Sample]] = {label: [] for label in classes}
        for sample in self.glances:
            self.by_class[sample.label].append(sample)

    @property
    def too_few(self) -> list[str]:
        return [label for label, own in self.by_class.items() if len(own) < LEAST_PICTURES]

    def contrasts(self, most: int) -> Iterator[tuple[str, list[Sample], list[Sample]]]:
        """Each class that can be searched, its pictures, and up to `most` of the others'."""
        for label, own in self.by_class.items():
            others = list(islice((each for each in self.glances if each.label != label), most))
            if min(len(own), len(others)) >= LEAST_PICTURES:
                yield label, own, others

    @cached_property
    def describer(self) -> Describer:
        return call_in_worker(fit_describer, list(self.glances)[:_DESCRIBED])

    def each(
        self, work: Callable[..., _Result], samples: Sequence[Sample], stage: str, *shared: Any
    ) -> dict[Sample, _Result]:
        """`work(sample, *shared)` in the workers. A bad file joins the `failures`."""
        results, found = map_in_workers(_or_skipped, samples, work, *shared), {}
        for sample, result in zip(
            samples, tracked(results, stage, len(samples), self.progress), strict=True
        ):
            if isinstance(result, Skipped):
                self.failures[result] = None
            else:
                found[sample] = result
        return found


def _or_skipped(sample: Sample, work: Callable[..., Any], *shared: Any) -> Any:
    try:
        return work(sample, *shared)
    except FileError as error:
        return Skipped(sample.path, error.cause)


def _glance(sample: Sample, subject: Subject) -> Glance:
    photo = Photo.open(sample, subject.model.network.input)
    small = fingerprint(network_input(photo.rgb, 64))
    return Glance(subject.answer(photo.rgb), small, Bands.of(photo.rgb), measures(photo))


def _without_copies(glances: dict[Sample, Glance], progress: OnProgress) -> dict[Sample, Glance]:
    """A copy in another class stays: the two may differ by the very shortcut."""
    samples, marks = list(glances), [each.fingerprint for each in glances.values()]
    groups = group_duplicates(marks, [each.name for each in samples], progress) if samples else []
    firsts = {(group[0], samples[n].label): n for group in groups for n in reversed(group)}
    copies = {n for group in groups for n in group} - set(firsts.values())
    return {sample: glances[sample] for n, sample in enumerate(samples) if n not in copies}
