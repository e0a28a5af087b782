"""What a search for shortcuts and an audit share: a model, and a folder as it was read."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from core.base.progress import OnProgress
from core.data.datasets import Sample, Skipped
from core.data.label_edits import LabelEdits
from core.imaging.outline import Outline
from core.masks.automatic.masking import AutomaticMasks
from core.masks.search import MaskPlan, plan_masks
from core.model.matching import Matches
from core.model.model import Model
from core.model.task import Task

_Study = TypeVar("_Study", bound="Study")


@dataclass(frozen=True)
class MaskSources:
    """Where masks come from, besides Caltech101's own: see `find_mask`."""

    folder: Path | None = None
    outlines: Mapping[str, Outline] = field(default_factory=dict)
    """Drawn ones, by content hash."""
    automatic: AutomaticMasks | None = None
    plan: MaskPlan | None = field(default=None, compare=False)
    """What `folder`, which may also be an annotation file, has for each picture."""

    def planned(self, samples: Sequence[Sample], progress: OnProgress) -> Self:
        """With a plan for `samples`, which may be further ones. Raises `AmbiguousMasksError`."""
        if self.folder is None:
            return self
        if (plan := self.plan) and all(sample.path in plan.places for sample in samples):
            plan = replace(plan, places={each.path: plan.places[each.path] for each in samples})
        else:
            background = plan.chosen.text if plan and plan.chosen else None
            plan = plan_masks(self.folder, samples, background, progress)
        plan.check_settled()
        return replace(self, plan=plan)


@dataclass(frozen=True, eq=False)
class Study:
    model: Model
    task_name: str
    root: Path
    seed: int
    _: KW_ONLY
    masks: MaskSources = field(default_factory=MaskSources)
    matches: Matches = field(default_factory=dict)
    """Each folder's classes. Empty if pictures are labelled with a trained task's own classes."""
    match_notes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Where its classes and masks came from, and how the masks were read."""
    skipped: tuple[Skipped, ...] = ()
    edits: LabelEdits = field(default_factory=dict)
    """The relabellings and exclusions that it heeds, of its own pictures and the task's."""
    labels: tuple[Path, ...] = ()
    """As `Dataset.labels`."""
    date: datetime.date = field(default_factory=datetime.date.today)

    @property
    def task(self) -> Task:
        return self.model.task(self.task_name)

    @property
    def remarks(self) -> list[str]:
        """All that a reader should know of how the folder was read."""
        return [*self.match_notes, *self.notes]

    def recast(self, kind: type[_Study], **changes: Any) -> _Study:
        """Another study of the same folder, with none of this one's results."""
        shared = {x.name: getattr(self, x.name) for x in fields(Study) if x.name != "date"}
        return kind(**shared | changes)


@dataclass(frozen=True)
class Tally:
    count: int = 0
    total: int = 0

    @classmethod
    def of(cls, answers: Iterable[bool | None]) -> Self:
        """The true ones, among those that are known."""
        known = [answer for answer in answers if answer is not None]
        return cls(sum(known), len(known))

    @property
    def share(self) -> float | None:
        return self.count / self.total if self.total else None
