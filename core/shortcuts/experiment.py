"""The one experiment for every kind of shortcut, and when to stop it.

The shortcut is added to other classes' pictures and taken from its own. Each pair's effect is the
score toward its class with it, less the score without, where one of the two is the control. No
model has a say in what is found, so the pictures that it was found in are fair to test on.
"""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import fmean
from typing import NamedTuple

import numpy as np

from core.base.arrays import Bytes, Floats
from core.base.progress import OnProgress, Progress
from core.base.workers import map_in_workers
from core.data.datasets import Sample
from core.imaging.pictures import in_colour, thumbnail, to_jpeg
from core.model.matching import Matches, by_folder
from core.model.model import Model
from core.model.task import absence
from core.shortcuts.audit.verdicts import EARLY_LEVEL, FINAL_LEVEL, LEAST_DONORS, reach
from core.shortcuts.findings import Answered, Experiment, Finding, Proof, Reliance
from core.shortcuts.intervention import Intervention, Photo
from core.shortcuts.study import Tally

MATTERS = 0.1
"""Of the distance between the classes' mean scores: the least effect that counts as reliance."""
_LOOKS = (16, 32, 48)
_LEAST_PAIRS = 2 * LEAST_DONORS
_ADDED_FOR_EACH_REMOVED = 3
_PROOFS, _PROOF_SIDE = 4, 320


class Answer(NamedTuple):
    label: str
    probability: float
    scores: Floats
    """Of the subject's `classes`."""


@dataclass(frozen=True, eq=False)
class Subject:
    """The model under test, answering in terms of the folder's classes."""

    model: Model
    task: str
    matches: Matches
    classes: tuple[str, ...]

    def answer(self, rgb: Bytes) -> Answer:
        verdict = self.model.predict(rgb, self.task)
        verdict = by_folder(verdict, self.matches) if self.matches else verdict
        label, scores = verdict.label, np.array([verdict.scores[each] for each in self.classes])
        name = label if label in self.classes else self.model.task(self.task).short_name(label)
        return Answer(name, verdict.probability, scores)

    def margin(self, answer: Answer, label: str, rival: str) -> float:
        ours, theirs = (answer.scores[self.classes.index(each)] for each in (label, rival))
        return float(ours if self.model.task(self.task).multi_label else ours - theirs)

    def about(self, answer: Answer, label: str) -> Answer:
        """Where labels do not compete, the answer to whether this one is there."""
        if not (task := self.model.task(self.task)).multi_label:
            return answer
        score = self.margin(answer, label, label)
        name = label if score > 0 else absence(label, self.classes)
        return Answer(name, 1 / (1 + math.exp(-abs(score) / task.temperature)), answer.scores)


class _Pair(NamedTuple):
    proof: Proof
    rival: str
    effect: float
    flipped: bool
    spoiled: bool


def run_experiment(
    finding: Finding,
    subject: Subject,
    answers: Mapping[Sample, Answer],
    seed: int,
    progress: OnProgress,
) -> Experiment:
    """On as many as it takes of the pictures in `answers`, which are theirs when untouched."""
    stage = f"Testing {finding.intervention.name.lower()} in {finding.label}"
    waiting, doubt = _in_turn(finding, list(answers)), finding.intervention.doubt
    pairs: list[_Pair] = []
    for look in _LOOKS:
        while jobs := [(each, answers[each]) for each in islice(waiting, look - len(pairs))]:
            shared = (finding.intervention, finding.label, subject, seed)
            for pair in map_in_workers(_pair, jobs, *shared, batch=2):
                pairs += [pair] if pair else []
                progress(Progress(stage, len(pairs), look))
        result = _summary(pairs, _distance(finding.label, pairs, subject, answers), doubt)
        effects, margin = [pair.effect for pair in pairs], result.effect - MATTERS * result.distance
        if len(pairs) < look or abs(margin) > reach(effects, EARLY_LEVEL):
            break
    return result


def _in_turn(finding: Finding, samples: Sequence[Sample]) -> Iterator[Sample]:
    showing = set(finding.samples)
    having = [each for each in samples if each.label == finding.label and each in showing]
    lacking = [each for each in samples if each.label != finding.label and each not in showing]
    turns = zip_longest(*[iter(lacking)] * _ADDED_FOR_EACH_REMOVED, having)
    return (sample for turn in turns for sample in turn if sample)


def _pair(
    job: tuple[Sample, Answer], intervention: Intervention, label: str, subject: Subject, seed: int
) -> _Pair | None:
    sample, before = job
    photo = Photo.if_readable(sample, subject.model.network.input)
    rng = np.random.default_rng([seed, zlib.crc32(sample.name.encode(errors="replace"))])
    twins = photo and intervention.twins(photo, rng)
    others = [name for name in subject.classes if name != label]
    if not photo or not twins or not others or twins.added == (sample.label == label):
        return None
    twin = subject.answer(twins.twin)
    control = before if twins.control is photo.rgb else subject.answer(twins.control)
    before, twin, control = (subject.about(each, label) for each in (before, twin, control))
    having, lacking = (twin, control) if twins.added else (control, twin)
    best_other = others[np.delete(before.scores, subject.classes.index(label)).argmax()]
    rival = sample.label if twins.added else best_other
    margins = [subject.margin(each, label, rival) for each in (having, lacking)]
    flipped = having.label == label != lacking.label and before.label == control.label
    spoiled = not flipped and lacking.label == sample.label != having.label
    proof = Proof(sample, twins.added, _answered(photo.rgb, before), _answered(twins.twin, twin))
    return _Pair(proof, rival, margins[0] - margins[1], flipped, spoiled)


def _answered(rgb: Bytes, answer: Answer) -> Answered:
    jpeg = to_jpeg(in_colour(thumbnail(rgb, _PROOF_SIDE)))
    return Answered(jpeg, answer.label, answer.probability)


def _distance(
    label: str, pairs: Sequence[_Pair], subject: Subject, answers: Mapping[Sample, Answer]
) -> float:
    """Between the mean scores of the class and of each pair's rival.

    For a model that hardly tells them apart, it is half as much again as their scores' deviation:
    or else any effect would matter.
    """

    def between(rival: str) -> float:
        ours, theirs = (
            [subject.margin(x, label, rival) for sample, x in answers.items() if sample.label == of]
            or [0.0]
            for of in (label, rival)
        )
        deviation = math.sqrt((np.var(ours) + np.var(theirs)) / 2)
        return max(fmean(ours) - fmean(theirs), 1.5 * deviation)

    apart = {rival: between(rival) for rival in {pair.rival for pair in pairs}}
    return fmean(apart[pair.rival] for pair in pairs) if pairs else 0.0


def judge(
    effects: Sequence[float], distance: float, doubt: float = 0
) -> tuple[Reliance, tuple[float, float] | None]:
    """The verdict, and the effect's 95% interval."""
    if len(effects) < _LEAST_PAIRS:
        return "cannot_tell", None
    mean, half, enough = fmean(effects), reach(effects, FINAL_LEVEL), MATTERS * distance
    interval = (mean - half, mean + half)
    # The distance is measured on a sample too, so neither verdict is given at the very border.
    if distance and mean - half > 0 and mean - half / 4 >= enough + doubt * distance:
        return "relied_on", interval
    return "not_relied_on" if distance and mean + half < 0.9 * enough else "cannot_tell", interval


def _summary(pairs: Sequence[_Pair], distance: float, doubt: float) -> Experiment:
    if not pairs:
        return Experiment()
    effects = [pair.effect for pair in pairs]
    (verdict, interval), mean, more = judge(effects, distance, doubt), fmean(effects), 0
    if verdict == "cannot_tell" and interval and distance and not doubt:
        gap = max(0.9 * MATTERS * distance - mean, min(4 * (mean - MATTERS * distance), mean))
        needed = len(pairs) * ((interval[1] - mean) / gap) ** 2 if gap > 0 else math.inf
        more = math.ceil((needed - len(pairs)) / 10) * 10 if needed < 1000 else 0
    added = Tally.of(pair.flipped for pair in pairs if pair.proof.added)
    removed = Tally.of(pair.flipped for pair in pairs if not pair.proof.added)
    spoiled = sum(pair.spoiled for pair in pairs)
    spoils = spoiled > max(added.count + removed.count, 1)

    def untypical(pair: _Pair) -> tuple[bool, bool, float]:
        """The pairs on show are typical of what the verdict says, rather than the most striking."""
        fits = pair.spoiled if spoils else pair.flipped == (verdict == "relied_on")
        return not fits, not pair.proof.added, abs(pair.effect - mean)

    proofs = tuple(pair.proof for pair in sorted(pairs, key=untypical)[:_PROOFS])
    return Experiment(verdict, mean, interval, distance, added, removed, spoiled, more, proofs)
