"""What one tab may ask of another, through `Session.go`. Each names the tab that serves it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import core

if TYPE_CHECKING:
    from core.scene import Scene


@dataclass(frozen=True)
class Request:
    tab: ClassVar[str]
    comes_forward: ClassVar[bool] = True
    """Whether the tab is shown."""


@dataclass(frozen=True)
class OpenPictures(Request):
    """Fill the gallery with these files and folders."""

    tab = "Explore"
    paths: tuple[Path, ...]
    title: str = ""
    truths: tuple[str, ...] = ()
    """Each path's true class, where the sender knows better than the folder names."""
    remarks: tuple[str, ...] = ()
    """For each path, a few words on why it is listed. The order then matters."""


@dataclass(frozen=True)
class ExplorePicture(Request):
    tab = "Explore"
    picture: core.Picture | Path
    node: core.Node | None = None
    joins: bool = True
    """Whether it joins the gallery, or is only visited. Back returns from a `node` in it."""


@dataclass(frozen=True)
class ComposePicture(Request):
    """Without a mask, the composer looks for one."""

    tab = "Compose"
    picture: core.Picture
    mask: core.Mask | None = None


@dataclass(frozen=True)
class ComposeScene(Request):
    tab = "Compose"
    scene: Scene | Path


@dataclass(frozen=True)
class AuditFolder(Request):
    """Find the shortcuts in it. None runs the demo."""

    tab = "Audit"
    folder: Path | None


@dataclass(frozen=True)
class FindMark(Request):
    """Find what the user boxed in one picture across the folder, and test it."""

    tab = "Audit"
    folder: Path
    picture: Path
    region: core.Region


@dataclass(frozen=True)
class UseCounterexamples(Request):
    """Offer these pictures, each with its true class, for mending the model on the folder."""

    tab = "Audit"
    folder: Path
    paths: tuple[Path, ...]
    truths: tuple[str, ...]


@dataclass(frozen=True)
class ShowKernel(Request):
    tab = "Kernels"
    kernel: int


@dataclass(frozen=True)
class AddTask(Request):
    tab = "Kernels"


@dataclass(frozen=True)
class AddToTour(Request):
    tab = "Tour"
    comes_forward = False
    scene: Scene
    title: str = ""
    rule: str = ""
    """As in a `View`. The step gets the nearest rule and layer that its model offers."""
    layer: str = "pixels"


@dataclass(frozen=True)
class OpenTour(Request):
    tab = "Tour"
    path: Path


@dataclass(frozen=True)
class Present(Request):
    """Start the tour in full screen, or take it up where it was left."""

    tab = "Tour"
