"""What an audit holds: a case for each picture, and what is needed to revise it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Literal, get_args

from core.audit.pasting import Background
from core.audit.regions import PackedMask, RegionEvidence
from core.datasets import Sample, Skipped
from core.errors import UsageError
from core.masks import Outline
from core.model import Model
from core.task import Task, Verdict

Status = Literal["driven", "fragile", "sound", "unproven", "wrong", "no mask", "failed"]
"""In the order of the ranking. A fragile answer is lost even on its own class's backgrounds."""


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
    reason: str = ""
    failed: bool = False
    """Whether `reason` is a file that could not be used."""
    thumbnail: bytes = field(default=b"", repr=False)
    """A JPEG."""

    @property
    def name(self) -> str:
        return self.sample.name

    @property
    def correct(self) -> bool | None:
        return None if self.verdict is None else self.verdict.label == self.sample.label

    @property
    def rival(self) -> str:
        """The "other class": the runner-up, or the winner where the model is wrong."""
        if self.verdict is None:
            raise UsageError(f"{self.name} could not be read, so it has no rival class")
        return self.verdict.runner_up if self.correct else self.verdict.label

    @property
    def flagged(self) -> bool | None:
        return None if self.evidence is None else self.evidence.flagged

    def mean_margin(self, own_class: bool) -> float | None:
        margins = [each.margin for each in self.exchanges if each.own_class == own_class]
        return fmean(margins) if margins else None

    @property
    def swing(self) -> float | None:
        """How far the mean score falls from own-class backgrounds to the other class's."""
        own, other = self.mean_margin(True), self.mean_margin(False)
        return None if own is None or other is None else own - other

    @property
    def background_driven(self) -> bool | None:
        own, other = self.mean_margin(True), self.mean_margin(False)
        return None if own is None or other is None else bool(self.correct) and own > 0 > other

    @property
    def status(self) -> Status:
        if self.failed:
            return "failed"
        if self.mask is None:
            return "no mask"
        if not self.correct:
            return "wrong"
        if (own := self.mean_margin(True)) is None:
            return "unproven"
        return "driven" if self.background_driven else "sound" if own > 0 else "fragile"


@dataclass(frozen=True)
class MaskSources:
    """Where masks come from, besides Caltech101's own: see `find_mask`."""

    folder: Path | None = None
    outlines: Mapping[str, Outline] = field(default_factory=dict)
    """Drawn ones, by content hash."""


@dataclass(frozen=True, eq=False)
class Audit:
    """Frozen: rejecting a donor or drawing an outline makes a new one."""

    model: Model = field(repr=False)
    task_name: str
    root: Path
    seed: int
    masks: MaskSources = field(repr=False)
    cases: tuple[Case, ...] = field(repr=False)
    rejected: frozenset[str] = frozenset()
    """The names of the pictures that may not lend their backgrounds."""
    backgrounds: Mapping[str, Background] = field(default_factory=dict, repr=False)
    """By the donor's name."""
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)

    @property
    def task(self) -> Task:
        return self.model.task(self.task_name)

    def case(self, name: str) -> Case:
        if name not in self._by_name:
            raise UsageError(
                f"the audit has no picture {name!r}; give its path within the folder, "
                f"such as {self.cases[0].name!r}"
                if self.cases
                else f"the audit has no picture {name!r}"
            )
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
    return get_args(Status).index(case.status), -(case.swing or 0.0), -lead
