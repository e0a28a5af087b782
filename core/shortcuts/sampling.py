"""The sample of a folder in which shortcuts are found and tested."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from core.base.arrays import Bytes
from core.base.errors import FileError
from core.base.progress import OnProgress, tracked
from core.base.workers import call_in_worker, map_in_workers
from core.data.datasets import Sample, Skipped
from core.data.duplicates import fingerprint, group_duplicates
from core.imaging.pictures import network_input
from core.shortcuts.experiment import Answer, Subject, run_experiment
from core.shortcuts.findings import Experiment, Finding, Shortcuts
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
        classes, self._seed, self._progress = shortcuts.classes, shortcuts.seed, progress
        self._subject = Subject(shortcuts.model, shortcuts.task_name, shortcuts.matches, classes)
        self.failures = dict.fromkeys(shortcuts.failures)
        drawn = shortcuts.draw(min(max(_IN_ALL // len(classes), _FEWEST), _MOST))
        seen = self.each(_glance, drawn, "Running the model", self._subject)
        self.glances = _without_copies(seen, progress)
        self.by_class: dict[str, list[Sample]] = {label: [] for label in classes}
        for sample in self.glances:
            self.by_class[sample.label].append(sample)

    def test(self, finding: Finding) -> Experiment:
        answers = {sample: glance.answer for sample, glance in self.glances.items()}
        return run_experiment(finding, self._subject, answers, self._seed, self._progress)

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
        results = map_in_workers(_or_skipped, samples, work, *shared)
        counted = tracked(results, stage, len(samples), self._progress)
        done = dict(zip(samples, counted, strict=True))
        self.failures |= dict.fromkeys(x for x in done.values() if isinstance(x, Skipped))
        return {sample: x for sample, x in done.items() if not isinstance(x, Skipped)}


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
