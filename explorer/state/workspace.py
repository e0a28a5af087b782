"""What a window is working on: as it stands in memory, and as `workspace.json` records it."""

from dataclasses import dataclass, field
from pathlib import Path

from core.imaging.pictures import Picture
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.state.view import View

VERSION = 1
TRAINING, SEARCH, AUDIT, PASTED = "training", "search", "audit", "pasted"
"""The results that have a file of their own."""
FIRST_TAB = "Explore"


@dataclass(frozen=True)
class Place:
    """Where the user is. None stands for what the opening demo shows."""

    selection: ModelSelection | None = None
    opened: OpenPictures | None = None
    picture: Path | Picture | None = None
    picture_hash: str = ""
    view: View = field(default_factory=View)
    tab: str = FIRST_TAB


@dataclass(frozen=True)
class SelectionRecord:
    model: str
    """Its digest."""
    name: str
    task: str | None = None
    classes: tuple[str, str] | None = None
    switched_off: tuple[int, ...] = ()


@dataclass(frozen=True)
class ModelRecord:
    """A bundled model's key, a user's file, or the workspace's own network and tasks."""

    bundled: str = ""
    path: str = ""
    network: str = ""
    tasks: str = ""


@dataclass(frozen=True)
class PlaceRecord:
    selection: SelectionRecord | None = None
    opened: OpenPictures | None = None
    picture: str = ""
    picture_hash: str = ""
    view: View = field(default_factory=View)
    tab: str = FIRST_TAB


@dataclass(frozen=True)
class ResultRecord:
    file: str
    models: tuple[str, ...] = ()
    complaint: str = ""
    """Why it last failed to open. The user hears of that once."""


@dataclass(frozen=True)
class WorkspaceRecord:
    place: PlaceRecord = field(default_factory=PlaceRecord)
    unsaved: tuple[SelectionRecord, ...] = ()
    results: dict[str, ResultRecord] = field(default_factory=dict)
    shows_mended: bool = False
    """Whether the audit on show is the mended model's."""
    models: dict[str, ModelRecord] = field(default_factory=dict)
    """By digest."""

    @property
    def models_in_use(self) -> set[str]:
        chosen = [self.place.selection.model] if self.place.selection else []
        return {*chosen, *(model for each in self.results.values() for model in each.models)}
