"""Searching a folder: find candidates in a sample, test them, then look through the rest."""

import hashlib
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from core.base.errors import DatasetError, PathLike
from core.base.files import absolute
from core.base.geometry import Region
from core.base.progress import OnProgress, Progress, ignore_progress, tracked
from core.base.workers import call_in_worker, map_in_workers
from core.data.datasets import Dataset, Sample
from core.imaging.pictures import in_colour, thumbnail, to_jpeg
from core.masks.automatic.outliner import Outliner
from core.model.matching import listed
from core.model.model import Model
from core.shortcuts.audit.cases import Audit
from core.shortcuts.backgrounds import find_backgrounds, outline
from core.shortcuts.findings import BoxedMark, Finding, Shortcuts, agreement, ranked
from core.shortcuts.frames import find_frame
from core.shortcuts.intervention import Candidate, Intervention, Kind, Photo
from core.shortcuts.looks import find_looks
from core.shortcuts.marks.mark import PictureMark, find_marks, follow_box
from core.shortcuts.reading import read_folder
from core.shortcuts.sampling import LEAST_PICTURES, FolderSample
from core.shortcuts.study import Tally

_CONTRASTED = 40
"""Pictures of the other classes, in which a class's marks should be missing."""
_OUTLINED, _LEAST_OUTLINED = 24, 6
"""Donors of backgrounds: in all, and of each class."""
_MOST_TESTED, _MOST_PARTS = 12, 2
_PART, _MERE_LIKENESS = 0.4, 0.18
"""What is less foreign is likely a part of the object, or else is not worth a test."""
_CROPS, _CROP_SIDE = 8, 192


def find_shortcuts(folder: PathLike | Dataset, model: Model, **options: Any) -> Shortcuts:
    """Find what gives a folder's classes away, and test whether the model relies on each.

    `options` are those of `search_shortcuts`, which yields the findings as they come.
    """
    return deque(search_shortcuts(folder, model, **options), 1).pop()


def search_shortcuts(
    folder: PathLike | Dataset,
    model: Model,
    *,
    marks: Sequence[BoxedMark] = (),
    auto_masks: Outliner | None = None,
    progress: OnProgress = ignore_progress,
    **options: Any,
) -> Iterator[Shortcuts]:
    """Yield the whole result so far, whenever it grows. The last is `complete`.

    `marks` are things that the user boxed. Backgrounds need the objects' masks: `auto_masks` makes
    those that are lacking, by default with the outline model if it has been downloaded. The other
    options are those of `run_audit`.
    """
    outliner = auto_masks or Outliner.at_hand()
    start = read_folder(folder, model, auto_masks=outliner, progress=progress, **options)
    yield from _Search(start, progress).run(marks)


def with_mark(
    shortcuts: Shortcuts, mark: BoxedMark, progress: OnProgress = ignore_progress
) -> Shortcuts:
    """With a finding for what the user boxed. It takes the place of any for the same thing."""
    return _Search(shortcuts, progress).test_box(mark)


def find_suspects(
    audit: Audit, seen: bool = False, progress: OnProgress = ignore_progress
) -> dict[str, tuple[Finding, ...]]:
    """Each class's findings among an audit's unseen pictures, or else its training ones."""
    samples = tuple(case.sample for case in audit.cases if case.seen == seen and case.verdict)
    if len({sample.label for sample in samples}) < 2:
        raise DatasetError(audit.root, "the audit has no such pictures of two classes")
    found = deque(_Search(audit.recast(Shortcuts, samples=samples), progress).run(), 1).pop()
    return {label: tuple(x for x in found if x.label == label) for label in found.classes}


class _Search:
    """The stages of a search. Each yields the result whenever it has grown."""

    def __init__(self, result: Shortcuts, progress: OnProgress) -> None:
        self._sample, self._progress = FolderSample(result, progress), progress
        self.result = result

    def run(self, marks: Sequence[BoxedMark] = ()) -> Iterator[Shortcuts]:
        yield self._change()
        yield from map(self.test_box, marks)
        if self.has_enough():
            yield from self.test_looks_and_frames()
            yield from self.test_marks()
            yield from self.test_backgrounds()
        rest = [each for each in self.result.samples if each not in self._sample.glances]
        whole = self._located([each for each in self.result if not each.boxed], rest)
        by_id = {each.id: each for each in (*self.result, *whole)}
        yield self._change(findings=tuple(by_id.values()), complete=True)

    def has_enough(self) -> bool:
        """Whether any class can be searched. The result names those that cannot."""
        if len(classes := self.result.classes) < 2:
            self._say(
                f"A shortcut tells one class from another, and there is only {classes[0]}. "
                "Add pictures of a second class."
            )
        elif few := [x for x, own in self._sample.by_class.items() if len(own) < LEAST_PICTURES]:
            self._say(
                f"Too few pictures to search: {listed(few)}. A class needs {LEAST_PICTURES} "
                "that are not copies of one another."
            )
        return any(self._sample.contrasts(_CONTRASTED))

    def test_box(self, mark: BoxedMark) -> Shortcuts:
        if not (sampled := list(self._sample.glances)):
            return self._change()
        self._progress(Progress("Following the box", 0, 0))
        path = absolute(mark.picture)
        others = [each for each in sampled[: 3 * _CONTRASTED] if absolute(each.path) != path]
        boxed = (Sample(path, path.name, ""), mark.region)
        found = call_in_worker(follow_box, boxed, others, self._sample.describer)
        id = _id("mark", path.name, *mark.region)
        finding = Finding(id, "", found, (), {}, foreign=1.0, boxed=mark)
        (finding,) = self._located([finding], self.result.samples)
        shares = {label: tally.count / (tally.total + 1) for label, tally in finding.counts.items()}
        for sample in finding.samples:  # Where it is about as common, the boxed picture's class.
            shares[sample.label] += 0.1 * (absolute(sample.path) == path)
        return self._tested(replace(finding, label=max(shares, key=shares.__getitem__)))

    def test_looks_and_frames(self) -> Iterator[Shortcuts]:
        found: list[Candidate] = []
        for label, *sides in self._sample.contrasts(3 * _CONTRASTED):
            own, others = ([self._sample.glances[each] for each in side] for side in sides)
            found += find_frame(label, [x.bands for x in own], [x.bands for x in others])
            ours, theirs = ([each.measures for each in side] for side in (own, others))
            found += find_looks(label, ours, theirs, len(self.result.classes) == 2)
        yield from self._test(found, "look", "looks and frames")

    def test_marks(self) -> Iterator[Shortcuts]:
        jobs = [(own, others) for _, own, others in self._sample.contrasts(_CONTRASTED)]
        results = map_in_workers(find_marks, jobs, self._sample.describer, batch=1)
        found = chain(*tracked(results, "Looking for marks", len(jobs), self._progress))
        best = sorted((x for x in found if x.foreign >= _MERE_LIKENESS), key=lambda x: -x.foreign)
        count = sum(each.foreign >= _PART for each in best) + _MOST_PARTS
        yield from self._test(best[:count], "mark", "marks")

    def test_backgrounds(self) -> Iterator[Shortcuts]:
        classes = {label: own for label, own, _ in self._sample.contrasts(_CONTRASTED)}
        count, masks = max(_OUTLINED // len(classes), _LEAST_OUTLINED), self.result.masks
        samples = [each for own in classes.values() for each in own[:count]]
        marks = [x.intervention for x in self.result if x.kind == "mark" and x.foreign >= _PART]
        outlined = self._sample.each(outline, samples, "Outlining a few objects", masks, marks)
        found = list(find_backgrounds(list(outlined.values()), masks, tuple(marks)))
        left = [label for label in classes if all(each.label != label for each in found)]
        if left and (len(classes) > 2 or not found):
            self._say(
                f"The backgrounds of {listed(left)} could not be tested: too few pictures show a "
                "clear object with room around it."
            )
        if found:
            yield from self._test(found, "background", "classes' backgrounds")

    def _change(self, **changes: Any) -> Shortcuts:
        self.result = replace(self.result, failures=tuple(self._sample.failures), **changes)
        return self.result

    def _say(self, sentence: str) -> None:
        self._change(untold=(*self.result.untold, sentence))

    def _test(self, candidates: Sequence[Candidate], kind: Kind, noun: str) -> Iterator[Shortcuts]:
        if (count := len(candidates)) > _MOST_TESTED:
            self._say(f"Of {count:,} {noun}, only the likeliest {_MOST_TESTED} were tested.")
        findings, counts = [], Counter[tuple[str, str]]()
        for label, found, foreign in sorted(candidates, key=lambda x: -x.foreign)[:_MOST_TESTED]:
            counts[key := (label, found.name)] += 1
            id = _id(found.kind, *key, counts[key], self.result.seed)
            findings.append(Finding(id, label, found, (), {}, foreign=foreign))
        for finding in self._located(findings, list(self._sample.glances)):
            if finding.samples and not any(_same(finding, each) for each in self.result):
                yield self._tested(finding)
        self._change(searched=(*self.result.searched, kind))

    def _tested(self, finding: Finding) -> Shortcuts:
        result = self._sample.test(finding)
        if finding.foreign < _PART and result.verdict != "relied_on":
            return self._change()  # Probably the object's own, and not shown to sway anything.
        samples = sorted(finding.samples, key=lambda each: each.label != finding.label)
        crops = tuple(filter(None, map_in_workers(_crop, samples[:_CROPS], finding.intervention)))
        finding = replace(finding, samples=tuple(samples), crops=crops, experiment=result)
        others = [x for x in self.result if x.id != finding.id and not _same(finding, x)]
        return self._change(findings=ranked([*others, finding]))

    def _located(self, findings: Sequence[Finding], samples: Sequence[Sample]) -> list[Finding]:
        """Each finding, with those of these further pictures that show it."""
        if not findings:
            return []
        interventions = [each.intervention for each in findings]
        seen = self._sample.each(_places, samples, "Looking through the pictures", interventions)
        return [
            _extended(finding, {sample: (key, places[n]) for sample, (key, places) in seen.items()})
            for n, finding in enumerate(findings)
        ]


def _places(
    sample: Sample, interventions: Sequence[Intervention]
) -> tuple[str, list[Region | None]]:
    photo = Photo.open(sample)
    return photo.pixel_hash[:16], [each.place(photo) for each in interventions]


def _crop(sample: Sample, intervention: Intervention) -> bytes:
    photo = Photo.if_readable(sample)
    return to_jpeg(in_colour(thumbnail(intervention.crop(photo), _CROP_SIDE))) if photo else b""


def _extended(finding: Finding, seen: Mapping[Sample, tuple[str, Region | None]]) -> Finding:
    shown = {sample: (key, place) for sample, (key, place) in seen.items() if place}
    samples = (*finding.samples, *shown)
    totals = Counter({label: tally.total for label, tally in finding.counts.items()})
    totals.update(sample.label for sample in seen)
    counts = Counter(sample.label for sample in samples)
    return replace(
        finding,
        samples=samples,
        counts={label: Tally(counts[label], total) for label, total in totals.items()},
        places={**finding.places, **{sample.name: place for sample, (_, place) in shown.items()}},
        anchors={**finding.anchors, **dict(shown.values())},
    )


def _same(one: Finding, other: Finding) -> bool:
    """Whether two marks are one, as found from two classes or also boxed."""
    marks = all(isinstance(each.intervention, PictureMark) for each in (one, other))
    return marks and agreement(one.anchors, other.anchors) > 0.5


def _id(kind: str, *parts: object) -> str:
    return f"{kind}-{hashlib.sha256(ascii(parts).encode()).hexdigest()[:6]}"
