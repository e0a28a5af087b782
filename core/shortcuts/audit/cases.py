"""What an audit holds: a case for each picture, who lends backgrounds to whom, and the counts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Literal, get_args

import numpy as np

from core.base.errors import UsageError
from core.base.hooks import Displayable
from core.base.text import counted
from core.data.datasets import Sample
from core.masks.automatic.masking import NO_OBJECT, ROUGH
from core.masks.automatic.outliner import AutomaticOutline
from core.model.matching import Matches, best_of, by_folder
from core.model.task import Verdict
from core.shortcuts.audit.backgrounds import Background
from core.shortcuts.audit.mask_checks import tallied_notes
from core.shortcuts.audit.regions import PackedMask, RegionEvidence
from core.shortcuts.audit.verdicts import LOOKS, AuditVerdict, judge
from core.shortcuts.study import Study, Tally

LEAST_BACKGROUND = 0.25
_POOL = 60
"""Donors of a class at most, so that a user can look through them and memory stays small."""
_Z95 = 1.96

MaskKind = Literal["drawn", "file", "automatic"]
"""Each wins over those after it."""


@dataclass(frozen=True)
class Exchange:
    """A picture's object on one donor's background."""

    donor: str
    """The donor's name within the data set."""
    own_class: bool
    margin: float
    """The score of the picture's true class against its rival: positive is right."""
    label: str
    """The class that the model names."""


@dataclass(frozen=True)
class Case:
    """One picture of an audit. What could not be found out is None, and `reason` says why."""

    sample: Sample
    content_hash: str = ""
    verdict: Verdict | None = None
    score: float | None = None
    """As `Model.score`."""
    seen: bool = False
    """Whether the model learned from this picture, or from a copy of it."""
    family: str = ""
    """Shared by the copies of one picture."""
    mask: PackedMask | None = field(default=None, repr=False)
    mask_source: str = ""
    background_share: float = 0.0
    evidence: RegionEvidence | None = None
    exchanges: tuple[Exchange, ...] = ()
    """Those that the verdict rests on: own-class ones first, each side in the order drawn."""
    reason: str = ""
    failed: bool = False
    """Whether `reason` is a file that could not be used."""
    thumbnail: bytes = field(default=b"", repr=False)
    """A JPEG."""
    spare_exchanges: tuple[Exchange, ...] = field(default=(), repr=False, compare=False)
    """Computed under another seed or before a rejection, and kept in case they count again."""
    matches: Matches = field(default_factory=dict, repr=False, compare=False)
    """The audit's. If there are any, `verdict` names folders in place of their classes."""
    mask_kind: MaskKind | None = None
    automatic: AutomaticOutline | None = field(default=None, repr=False)
    """What was proposed for a picture that had no mask, before any review."""
    boxed: bool = False
    """Whether its annotation gives nothing but boxes, refined or not."""
    mask_notes: tuple[str, ...] = ()
    """As `Mask.notes`."""
    pixel_hash: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return self.sample.name

    @property
    def correct(self) -> bool | None:
        return None if self.verdict is None else self.verdict.label == self.sample.label

    @property
    def rival(self) -> str:
        """The "other class": the runner-up, or the winner where the model is wrong.

        With `matches` it is the best-scoring other folder, as no other class has backgrounds.
        """
        if self.verdict is None:
            raise UsageError(f"{self.name} could not be read, so it has no rival class")
        if others := [
            f for f in self.matches if f != self.sample.label and f in self.verdict.scores
        ]:
            return best_of(others, self.verdict)
        return self.verdict.runner_up if self.correct else self.verdict.label

    @property
    def rough(self) -> bool:
        return self.mask_kind == "automatic" and self.mask_source.startswith(ROUGH)

    @property
    def flagged(self) -> bool | None:
        return None if self.evidence is None else self.evidence.flagged

    def exchange(self, donor: str, own_class: bool, verdict: Verdict) -> Exchange:
        """With `matches`, any other class may take the answer away, not only the rival."""
        truth, rival = self.sample.label, self.rival
        verdict = verdict.about(best_of(self.matches.get(truth, [truth]), verdict))
        if self.matches:
            verdict = by_folder(verdict, self.matches)
            rival = verdict.runner_up if verdict.label == truth else verdict.label
        return Exchange(donor, own_class, verdict.score((truth, rival)), verdict.label)

    def side(self, own_class: bool) -> list[Exchange]:
        """The exchanges on its own class's backgrounds, or on the other's."""
        return [each for each in self.exchanges if each.own_class == own_class]

    def mean_margin(self, own_class: bool) -> float | None:
        margins = [each.margin for each in self.side(own_class)]
        return fmean(margins) if margins else None

    def wrong_on(self, own_class: bool) -> Tally:
        """On how many of that side's backgrounds the model names a wrong class."""
        return Tally.of(each.label != self.sample.label for each in self.side(own_class))

    def right_on(self, own_class: bool) -> list[bool]:
        """On each of that side's first 8 backgrounds, so that stopping early biases nothing."""
        return [each.label == self.sample.label for each in self.side(own_class)[: LOOKS[0]]]

    @cached_property
    def outcome(self) -> AuditVerdict | None:
        """The audit's verdict, where `verdict` is the model's. None with too few exchanges."""
        own, other = ([each.margin for each in self.side(side)] for side in (True, False))
        return judge(bool(self.correct), own, other)

    @property
    def swing(self) -> float | None:
        """How far the mean score falls from own-class backgrounds to the other class's."""
        own, other = self.mean_margin(True), self.mean_margin(False)
        return None if own is None or other is None else own - other

    @property
    def background_driven(self) -> bool | None:
        """True only for a clear case."""
        return None if self.outcome is None else self.outcome == "background_driven"


def typical(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Three to show: those at the quartiles of the margins, from the most right to the least."""
    ranked = sorted(exchanges, key=lambda each: -each.margin)
    return [ranked[len(ranked) * quarter // 4] for quarter in (1, 2, 3)] if ranked else []


@dataclass(frozen=True, eq=False)
class Audit(Study, Displayable):
    """Frozen: rejecting a donor or drawing an outline makes a new one."""

    cases: tuple[Case, ...]
    rejected: frozenset[str] = frozenset()
    """The names of the pictures that may not lend their backgrounds."""
    backgrounds: Mapping[str, Background] = field(default_factory=dict)
    """By the donor's name."""

    def __repr__(self) -> str:
        pictures = counted(len(self.cases), "picture")
        return f"<Audit of {self.task_name!r} on {pictures} in {self.root.name!r}>"

    @property
    def remarks(self) -> list[str]:
        odd = tallied_notes((case.name, case.mask_notes) for case in self.cases)
        return [*super().remarks, *odd]

    def case(self, name: str) -> Case:
        if name not in self._by_name:
            cure = "; give its path within the folder"
            example = f"{cure}, such as {self.cases[0].name!r}" if self.cases else ""
            raise UsageError(f"the audit has no picture {name!r}{example}")
        return self._by_name[name]

    def ranked(self, seen: bool = False) -> list[Case]:
        """The unseen pictures, or else the training ones, most surprising first."""
        return sorted((case for case in self.cases if case.seen == seen), key=_rank)

    @property
    def leads_with_seen(self) -> bool:
        """Whether there are only training pictures to report on."""
        readable = [case for case in self.cases if case.verdict]
        return bool(readable) and all(case.seen for case in readable)

    @cached_property
    def _by_name(self) -> dict[str, Case]:
        return {case.name: case for case in self.cases}


def _rank(case: Case) -> tuple[int, float, float]:
    lead = case.evidence.lead if case.evidence else 0.0
    verdicts = get_args(AuditVerdict)
    without_one = len(verdicts) + (case.mask is None) + case.failed
    place = verdicts.index(case.outcome) if case.outcome else without_one
    return place, -(case.swing or 0.0), -lead


class Donors:
    """Every picture puts the donors in a seeded order of its own and takes the first that will do.

    So rejecting a donor changes nothing for the pictures that did not use it. Training pictures
    lend only to training pictures, and unseen ones to unseen ones.
    """

    def __init__(self, cases: Sequence[Case], seed: int, rejected: Collection[str]) -> None:
        self._seed = seed
        self._rejected = {case.content_hash for case in cases if case.name in rejected}
        groups: dict[tuple[str, bool], list[Case]] = defaultdict(list)
        for case in cases:
            if case.background_share >= LEAST_BACKGROUND:
                groups[case.sample.label, case.seen].append(case)
        self._pools = {key: self._shuffled(group, "")[:_POOL] for key, group in groups.items()}

    def choose(self, case: Case, label: str, count: int) -> list[str]:
        """Up to `count` donors of a class: never the picture, a copy of it, or two of a kind."""
        chosen: dict[str, str] = {}
        for donor in self._shuffled(self._pools.get((label, case.seen), ()), case.content_hash):
            if donor.family != case.family and donor.content_hash not in self._rejected:
                chosen.setdefault(donor.family, donor.name)
        return list(chosen.values())[:count]

    def _shuffled(self, cases: Iterable[Case], salt: str) -> list[Case]:
        def place(case: Case) -> bytes:
            return hashlib.sha256(f"{self._seed} {salt} {case.content_hash}".encode()).digest()

        return sorted(cases, key=place)


@dataclass(frozen=True)
class Summary:
    """Of the unseen pictures, or of the training ones: never both together."""

    seen: bool
    pictures: int
    right: Tally
    """Of the readable pictures, untouched."""
    flagged: Tally
    """Of those with a mask."""
    driven: Tally
    """Of the right answers that have a verdict."""
    own: Tally
    """Exchanges answered rightly, on own-class backgrounds: each picture's first 8."""
    other: Tally
    interval: tuple[float, float] | None
    """95%, of the gap."""
    without_mask: int
    without_donors: int
    failed: int
    rejected: int
    outcomes: Mapping[AuditVerdict | None, int] = field(hash=False)
    """How many pictures got each verdict, in the order of the ranking, and then none."""
    masks: Mapping[str, int] = field(hash=False)
    """How many masks are of each `MaskKind`, or "rough": found without the outline model."""
    without_object: int
    """Of those without a mask, the pictures in which no clear object was found."""

    @property
    def gap(self) -> float | None:
        """Accuracy on own-class backgrounds less that on the other class's, as a fraction."""
        own, other = self.own.share, self.other.share
        return None if own is None or other is None else own - other


def summarise(audit: Audit, seen: bool = False, label: str | None = None) -> Summary:
    """Of the unseen pictures, or else the training ones; with `label`, of that class alone."""
    cases = [c for c in audit.cases if c.seen == seen and label in (None, c.sample.label)]
    outcomes = Counter(case.outcome for case in cases)
    proven = [case for case in cases if case.exchanges]
    return Summary(
        seen,
        len(cases),
        right=Tally.of(case.correct for case in cases),
        flagged=Tally.of(case.flagged for case in cases),
        driven=Tally.of(case.background_driven for case in cases if case.correct),
        own=Tally.of(right for case in cases for right in case.right_on(True)),
        other=Tally.of(right for case in cases for right in case.right_on(False)),
        interval=gap_interval(proven) if proven else None,
        without_mask=sum(case.mask is None and not case.failed for case in cases),
        without_donors=sum(case.mask is not None and not case.exchanges for case in cases),
        failed=sum(case.failed for case in cases),
        rejected=sum(case.name in audit.rejected for case in cases),
        outcomes={outcome: outcomes[outcome] for outcome in (*get_args(AuditVerdict), None)},
        masks=Counter("rough" if c.rough else c.mask_kind for c in cases if c.mask_kind),
        without_object=sum(case.reason == NO_OBJECT for case in cases),
    )


def gap_interval(cases: Sequence[Case]) -> tuple[float, float]:
    """A 95% interval that counts pictures, not exchanges, and allows for shared donors.

    Two imagined pictures, with gaps of +1 and −1, keep it from closing where all agree.
    """
    gaps = [np.mean(case.right_on(True)) - np.mean(case.right_on(False)) for case in cases]
    padded = np.array([*gaps, 1.0, -1.0])
    reach = _Z95 * np.sqrt(padded.var() / len(padded) + _donor_variance(cases))
    low, high = padded.mean() - reach, padded.mean() + reach
    return float(np.clip(low, -1, np.mean(gaps))), float(np.clip(high, np.mean(gaps), 1))


def _donor_variance(cases: Sequence[Case]) -> float:
    """The covariance of exchanges that share a donor, as in two-way clustered errors."""
    by_donor: dict[str, list[float]] = defaultdict(list)
    for own_class, sign in ((True, 1), (False, -1)):
        answers = np.array([right for case in cases for right in case.right_on(own_class)])
        donors = [e.donor for case in cases for e in case.side(own_class)[: LOOKS[0]]]
        for donor, residual in zip(donors, answers - answers.mean(), strict=True):
            by_donor[donor].append(sign * residual / len(answers))
    return max(sum(sum(each) ** 2 - np.dot(each, each) for each in by_donor.values()), 0.0)
