"""Searching a folder: find candidates in a sample, test them, then look through the rest."""

import hashlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from core.base.arrays import Bytes
from core.base.errors import PathLike, PictureError, UsageError
from core.base.geometry import Region
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import call_in_worker, map_in_workers
from core.data.datasets import Dataset, Sample, Skipped, interleaved
from core.data.duplicates import fingerprint, group_duplicates
from core.data.label_edits import LabelEdits
from core.data.notebook import Notebook
from core.imaging.pictures import in_colour, network_input, thumbnail, to_jpeg
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.masks.search import MaskPlan
from core.model.matching import Matches, listed
from core.model.model import Model
from core.shortcuts.audit.cases import Audit, Tally
from core.shortcuts.audit.exchanges import run_exchanges
from core.shortcuts.audit.inspection import find_cases
from core.shortcuts.audit.mask_checks import mask_sources, planned
from core.shortcuts.audit.truth import ground_truth
from core.shortcuts.backgrounds import find_backgrounds, outline
from core.shortcuts.experiment import Answer, Subject, run_experiment
from core.shortcuts.findings import BoxedMark, Finding, Shortcuts, agreement, ranked
from core.shortcuts.frames import Bands, find_frames
from core.shortcuts.intervention import Candidate, Intervention, Kind, Photo
from core.shortcuts.looks import Measures, find_looks, measures
from core.shortcuts.marks.descriptors import Describer
from core.shortcuts.marks.mark import find_marks, fit_describer, follow_box

LEAST_PICTURES = 8
"""Of a class, to search it."""
_SAMPLED, _CONTRASTED, _DESCRIBED = 60, 40, 24
"""Pictures: of each class; of the others, beside one class; to whiten descriptors on."""
_OUTLINED, _LEAST_OUTLINED = 24, 6
"""Donors of backgrounds: in all, and of each class."""
_MOST_MARKS, _MOST_PARTS = 12, 2
_PART = 0.4
"""A mark that is less foreign than this is probably a part of the object."""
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
    task: str | None = None,
    masks: PathLike | MaskPlan | None = None,
    marks: Sequence[BoxedMark] = (),
    seed: int = 0,
    auto_masks: Outliner | None = None,
    notebook: Notebook | None = None,
    matches: Matches | None = None,
    mask_background: str | None = None,
    edits: LabelEdits | None = None,
    progress: OnProgress = ignore_progress,
) -> Iterator[Shortcuts]:
    """Yield the whole result so far, whenever it grows. The last is `complete`.

    `marks` are things that the user boxed. Backgrounds need the objects' masks: `auto_masks` makes
    those that are lacking, by default with the outline model if it has been downloaded. The other
    arguments are those of `run_audit`.
    """
    chosen = model.task(task)
    for mark in marks:
        _check(mark)
    if edits is None:
        edits = notebook.label_edits() if notebook else {}
    truth = ground_truth(folder, chosen, matches, edits, progress)
    sources = mask_sources(truth.filed, masks, mask_background, notebook, progress)
    automatic = AutomaticMasks(
        auto_masks or Outliner.at_hand(), notebook.reviews() if notebook else {}
    )
    sources = planned(replace(sources, automatic=automatic), truth.samples, progress)
    result = Shortcuts(
        model,
        chosen.name,
        truth.filed.root,
        seed,
        truth.samples,
        matches=truth.matches,
        masks=sources,
        notes=(
            *truth.match_notes,
            *truth.notes,
            *([sources.plan.sentence] if sources.plan else []),
        ),
        skipped=truth.filed.skipped,
        edits=truth.edits,
    )
    search = _Search(result, progress)
    yield search.result
    for mark in marks:
        yield from search.test_box(mark)
    if search.classes:
        yield from search.test_looks_and_frames()
        yield from search.test_marks()
        yield from search.test_backgrounds()
    yield replace(search.look_through_the_rest(), complete=True)


def with_mark(
    shortcuts: Shortcuts, mark: BoxedMark, progress: OnProgress = ignore_progress
) -> Shortcuts:
    """With a finding for what the user boxed. It takes the place of any for the same thing."""
    _check(mark)
    search = _Search(shortcuts, progress)
    deque(search.test_box(mark), 0)
    return search.look_through_the_rest()


def audit_of(shortcuts: Shortcuts, progress: OnProgress = ignore_progress) -> Audit:
    """A verdict for each picture: the detail of a finding about backgrounds."""
    model, task, masks, matches = (
        shortcuts.model,
        shortcuts.task_name,
        shortcuts.masks,
        shortcuts.matches,
    )
    cases = find_cases(shortcuts.samples, model, task, masks, progress, matches)
    audit = Audit(model, task, shortcuts.root, shortcuts.seed, masks, cases, matches=matches)
    audit = replace(audit, skipped=shortcuts.skipped, notes=shortcuts.notes, edits=shortcuts.edits)
    return run_exchanges(audit, progress)


def _check(mark: BoxedMark) -> None:
    left, top, right, bottom = mark.region
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise UsageError(f"the box on {mark.picture.name} is empty, or leaves the picture")


class _Glance(NamedTuple):
    answer: Answer
    fingerprint: Bytes
    bands: Bands
    measures: Measures


def _glance(sample: Sample, subject: Subject) -> _Glance | Skipped:
    try:
        photo = Photo.open(sample, subject.model.network.input)
    except PictureError as error:
        return Skipped(sample.path, error.cause)
    small = fingerprint(network_input(photo.rgb, 64))
    return _Glance(subject.answer(photo.rgb), small, Bands.of(photo.rgb), measures(photo))


def _places(
    sample: Sample, interventions: Sequence[Intervention]
) -> tuple[str, list[Region | None]] | Skipped:
    try:
        photo = Photo.open(sample)
    except PictureError as error:
        return Skipped(sample.path, error.cause)
    return photo.pixel_hash[:16], [each.place(photo) for each in interventions]


def _crop(sample: Sample, intervention: Intervention) -> bytes:
    photo = Photo.if_readable(sample)
    return to_jpeg(in_colour(thumbnail(intervention.crop(photo), _CROP_SIDE))) if photo else b""


class _Search:
    """Holds a seeded sample of each class, without copies, and the `result` so far."""

    def __init__(self, result: Shortcuts, progress: OnProgress) -> None:
        self.result, self._progress, self._new = result, progress, set[str]()
        self._subject = Subject(result.model, result.task_name, result.matches, result.classes)
        self._describer: Describer | None = None
        self._glances = self._sampled()
        self._by_class: dict[str, list[Sample]] = {label: [] for label in result.classes}
        for sample in self._glances:
            self._by_class[sample.label].append(sample)
        few = [label for label, own in self._by_class.items() if len(own) < LEAST_PICTURES]
        self.classes = [label for label in self._by_class if label not in few]
        if len(self._by_class) < 2:
            self._say(
                f"A shortcut tells one class from another, and there is only "
                f"{result.classes[0]}. Add pictures of a second class."
            )
        elif few:
            self._say(
                f"Too few pictures to search: {listed(few)}. A class needs "
                f"{LEAST_PICTURES} that are not copies of one another."
            )
        self.classes *= len(self.classes) > 1

    def _sampled(self) -> dict[Sample, _Glance]:
        samples, counts = self.result.samples, Counter[str]()
        drawn = []
        for index in np.random.default_rng(self.result.seed).permutation(len(samples)):
            counts[samples[index].label] += 1
            drawn += [samples[index]] * (counts[samples[index].label] <= _SAMPLED)
        drawn = interleaved(drawn, len(drawn))
        glances = dict(self._each(_glance, drawn, "Running the model", self._subject))
        names, marks = [each.name for each in glances], [x.fingerprint for x in glances.values()]
        groups = group_duplicates(marks, names, self._progress) if glances else []
        labels = [each.label for each in glances]
        # A copy in another class stays: the two may differ by the very shortcut.
        firsts = {(group[0], labels[n]): n for group in groups for n in reversed(group)}
        copies = {n for group in groups for n in group} - set(firsts.values())
        return {k: v for n, (k, v) in enumerate(glances.items()) if n not in copies}

    def _each(
        self, work: Any, samples: Sequence[Sample], stage: str, *shared: Any
    ) -> Iterator[tuple[Sample, Any]]:
        """A picture that cannot be read is noted, and costs nothing else."""
        results = tracked(
            map_in_workers(work, samples, *shared), stage, len(samples), self._progress
        )
        for sample, found in zip(samples, results, strict=True):
            if not isinstance(found, Skipped):
                yield sample, found
            elif found not in self.result.failures:
                self.result = replace(self.result, failures=(*self.result.failures, found))

    def _say(self, sentence: str) -> None:
        self.result = replace(
            self.result, untold=tuple(dict.fromkeys([*self.result.untold, sentence]))
        )

    def _ended(self, kind: Kind) -> None:
        self.result = replace(self.result, searched=(*self.result.searched, kind))

    def _describing(self) -> Describer:
        self._describer = self._describer or call_in_worker(
            fit_describer, list(self._glances)[:_DESCRIBED]
        )
        return self._describer

    def test_box(self, mark: BoxedMark) -> Iterator[Shortcuts]:
        if not self._glances:
            return
        samples = [each for each in self._glances if each.path != mark.picture][: 2 * _SAMPLED]
        boxed = (Sample(mark.picture, mark.picture.name, ""), mark.region)
        (found,) = tracked(
            map_in_workers(follow_box, [boxed], samples, self._describing()),
            "Following the box",
            1,
            self._progress,
        )
        own = next((each for each in self.result.samples if each.path == mark.picture), None)
        finding = Finding(
            _id("mark", mark.picture.name, *mark.region), "", found, (), {}, foreign=1.0, boxed=mark
        )
        (finding,) = self._located([finding], list(self._glances))
        shares = {label: tally.count / (tally.total + 1) for label, tally in finding.counts.items()}
        label = max(
            shares, key=lambda name: shares[name] + 0.1 * (own is not None and name == own.label)
        )
        yield self._tested(replace(finding, label=label))

    def test_looks_and_frames(self) -> Iterator[Shortcuts]:
        glances = {k: [self._glances[each] for each in self._by_class[k]] for k in self.classes}
        frames = find_frames({label: [x.bands for x in own] for label, own in glances.items()})
        looks = find_looks({label: [x.measures for x in own] for label, own in glances.items()})
        yield from self._test([*frames, *looks])
        self._ended("look")

    def test_marks(self) -> Iterator[Shortcuts]:
        jobs = (
            (
                self._by_class[label],
                [each for each in self._glances if each.label != label][:_CONTRASTED],
            )
            for label in self.classes
        )
        results = map_in_workers(find_marks, jobs, self._describing(), batch=1)
        found = tracked(results, "Looking for marks", len(self.classes), self._progress)
        best = sorted((each for some in found for each in some), key=lambda each: -each.foreign)
        marks = [each for each in best if each.foreign >= _PART]
        if len(marks) > _MOST_MARKS:
            self._say(f"Of {len(marks):,} marks, only the {_MOST_MARKS} clearest were tested.")
        yield from self._test(best[: min(len(marks) + _MOST_PARTS, _MOST_MARKS)])
        self._ended("mark")

    def test_backgrounds(self) -> Iterator[Shortcuts]:
        masks, count = self.result.masks, max(_OUTLINED // len(self.classes), _LEAST_OUTLINED)
        samples = [each for label in self.classes for each in self._by_class[label][:count]]
        outlined = [x for _, x in self._each(outline, samples, "Outlining a few objects", masks)]
        candidates = list(find_backgrounds(outlined, masks))
        if not candidates:
            self._say(
                "The backgrounds could not be tested: too few pictures show a clear object "
                "with room around it."
            )
            return
        yield from self._test(candidates)
        self._ended("background")

    def _test(self, candidates: Iterable[Candidate]) -> Iterator[Shortcuts]:
        findings, counts = [], Counter[tuple[str, str]]()
        for label, intervention, foreign in sorted(candidates, key=lambda each: -each.foreign):
            counts[key := (label, intervention.name)] += 1
            id = _id(intervention.kind, *key, counts[key])
            findings.append(Finding(id, label, intervention, (), {}, foreign=foreign))
        for finding in self._located(findings, list(self._glances)):
            if finding.samples and not any(_same(finding, each) for each in self.result):
                yield self._tested(finding)

    def _tested(self, finding: Finding) -> Shortcuts:
        answers = {sample: glance.answer for sample, glance in self._glances.items()}
        experiment = run_experiment(
            finding, self._subject, answers, self.result.seed, self._progress
        )
        samples = sorted(finding.samples, key=lambda each: each.label != finding.label)
        crops = tuple(filter(None, map_in_workers(_crop, samples[:_CROPS], finding.intervention)))
        finding = replace(finding, samples=tuple(samples), crops=crops, experiment=experiment)
        others = [
            each for each in self.result if each.id != finding.id and not _same(finding, each)
        ]
        self._new.add(finding.id)
        self.result = replace(self.result, findings=ranked([*others, finding]))
        return self.result

    def _located(self, findings: Sequence[Finding], samples: Sequence[Sample]) -> list[Finding]:
        """Each finding, with those of these further pictures that show it."""
        if not findings:
            return []
        interventions = [each.intervention for each in findings]
        seen = dict(self._each(_places, samples, "Looking through the pictures", interventions))
        return [
            _extended(finding, {sample: (key, places[n]) for sample, (key, places) in seen.items()})
            for n, finding in enumerate(findings)
        ]

    def look_through_the_rest(self) -> Shortcuts:
        rest = [each for each in self.result.samples if each not in self._glances]
        new = self._located([each for each in self.result if each.id in self._new], rest)
        by_id = {each.id: each for each in (*self.result, *new)}
        return replace(self.result, findings=tuple(by_id.values()))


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
    names = {one.intervention.name, other.intervention.name}
    return names == {"A mark"} and agreement(one.anchors, other.anchors) > 0.5


def _id(kind: str, *parts: object) -> str:
    return f"{kind}-{hashlib.sha256(ascii(parts).encode()).hexdigest()[:6]}"
