"""What a search for shortcuts was given, and what came of it and its audit, as frozen values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.data.datasets import Sample
from core.data.label_edits import LabelEdits
from core.model.matching import Matches
from core.shortcuts.audit.cases import Audit
from core.shortcuts.audit.mending import Mending
from core.shortcuts.findings import BoxedMark, Shortcuts
from core.shortcuts.mending import MendedModel
from explorer.state.annotation_sources import LabelSource
from explorer.state.model_selection import ModelSelection

Counterexamples = Path | tuple[Sample, ...]
"""A folder of class folders, or single pictures."""


@dataclass(frozen=True)
class AuditInputs:
    """`background` lists the values of mask images that are not the object, if the user said."""

    folder: Path
    masks: Path | None = None
    background: str | None = None
    labels: LabelSource = field(default_factory=LabelSource)


@dataclass(frozen=True)
class SearchRequest:
    inputs: AuditInputs
    model_selection: ModelSelection
    """The model to search with, which need not stay the window's."""
    marks: tuple[BoxedMark, ...] = ()
    counterexamples: Counterexamples = ()
    is_demo: bool = False


@dataclass(frozen=True, eq=False)
class SearchResults:
    """`corrections` and `edits` are the user's, as they were when it ran."""

    request: SearchRequest
    found: Shortcuts
    corrections: Matches = field(default_factory=dict)
    edits: LabelEdits = field(default_factory=dict)
    mended: MendedModel | None = None
    mended_model: ModelSelection | None = None
    mended_with: Counterexamples = ()


@dataclass(frozen=True, eq=False)
class AuditResults:
    audit: Audit
    model_selection: ModelSelection
    """The model that was audited, which need not be the window's."""
    is_demo: bool = False
    mending: Mending | None = None
    """Only in an audit that an earlier release stored."""
    mended_model: ModelSelection | None = None
    inputs: AuditInputs | None = None
    corrections: Matches = field(default_factory=dict)
    """The user's, when it was run."""

    @property
    def same_inputs(self) -> AuditInputs:
        """For another audit of the same pictures and masks."""
        return self.inputs or AuditInputs(self.audit.root, self.audit.masks.folder)

    def revised(self, revise: Callable[[Audit], Audit]) -> "AuditResults":
        """Before and after must stay comparable, so a revision goes for both."""
        audit, mending = revise(self.audit), self.mending
        if mending:
            before = revise(mending.before) if mending.before.matches else audit
            mending = replace(mending, before=before, after=revise(mending.after))
        return replace(self, audit=audit, mending=mending)
