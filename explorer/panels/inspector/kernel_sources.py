"""Where a kernel was imprinted, and which of the open pictures excite it most."""

from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Bytes
from core.base.errors import FileError
from core.data.datasets import locate_picture
from core.imaging.pictures import thumbnail
from core.model.network import Origin
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from explorer.session.gallery import GalleryModel
from explorer.session.messages import Messages
from explorer.state.details import feature_node
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import Go, VisitPicture
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.canvas import region_rect
from explorer.widgets.controls import ElidedLabel, button, column, holder, label, row
from explorer.widgets.tile import Tile

_TOP_PICTURES = 5
_RESCORED_MS = 700


class KernelSources(QWidget):
    def __init__(
        self, gallery: GalleryModel, settings: Settings, jobs: Jobs, messages: Messages, go: Go
    ) -> None:
        super().__init__()
        self._gallery, self._settings, self._messages, self._go = gallery, settings, messages, go
        self._subject: tuple[int, ModelSelection] | None = None
        self._origin_path: Path | None = None
        self._top_paths: list[Path] = []
        self._finding = Channel(jobs.details, self)
        self._ranking = Channel(jobs.details, self)
        self.origin_tile = Tile(72, clickable=True)
        self.origin_name, self.origin_class = ElidedLabel(), ElidedLabel(role="hint")
        tip = "Choose the folder of training pictures, to see the patch that became this kernel"
        self.locate_button = button("Locate…", tip, self._ask_folder)
        self.top_tiles = [Tile(52, clickable=True) for _ in range(_TOP_PICTURES)]
        self._tested: list[tuple[Path, float]] = []
        self._heading = label(role="heading")
        self.top = holder(column(self._heading, row(*self.top_tiles, None), spacing=4))
        words = self._origin_words = holder(
            column(
                label("Imprinted from", "heading"),
                self.origin_name,
                self.origin_class,
                None,
                spacing=1,
            )
        )
        self.setLayout(
            column(row(words, self.locate_button, self.origin_tile, grow=words), self.top)
        )
        self.origin_tile.clicked.connect(self._open_origin)
        for rank, tile in enumerate(self.top_tiles):
            tile.clicked.connect(partial(self._open_top, rank))
        self._rescored = QTimer(self)
        self._rescored.setSingleShot(True)
        self._rescored.timeout.connect(self._rank)
        gallery.scored.connect(self._rank_soon)
        gallery.opened.connect(self._find)
        self.hide()

    @property
    def of_current_model(self) -> bool:
        """Whether a kernel is on show, and is one of the network that scores the gallery."""
        in_use = self._gallery.scorer.model_selection.model.network
        return self._subject is not None and self._subject[1].model.network is in_use

    def show_kernel(self, kernel: int | None, model_selection: ModelSelection) -> None:
        subject = None if kernel is None else (kernel, model_selection)
        self.setHidden(subject is None)
        if subject != self._subject:
            self._subject, self._origin_path, self._top_paths = subject, None, []
            for part in (self.origin_tile, self.locate_button, self.top):
                part.hide()
            self._find()

    def rank_among(self, tested: list[tuple[Path, float]]) -> None:
        """Test pictures and the kernel's responses, largest first, in place of the open ones."""
        if (best := tested[:_TOP_PICTURES]) != self._tested:
            self._tested = best
            self._rank()

    def _find(self) -> None:
        self._finding.cancel()
        self._rank()
        self._origin_words.setVisible(
            bool(self._subject and self._subject[1].model.feature_origins)
        )
        if self._subject and self._subject[1].model.feature_origins:
            origin = self._subject[1].model.feature_origins[self._subject[0]]
            self.origin_name.setText(origin.name)
            self.origin_class.setText(f"a picture of class {origin.label}")
            self._finding.request(
                partial(_find_origin, origin, self._gallery.known_folders()), self._show_origin
            )

    def _show_origin(self, found: tuple[Path, Bytes] | None) -> None:
        assert self._subject
        kernel, model_selection = self._subject
        origin, network = (
            model_selection.model.feature_origins[kernel],
            model_selection.model.network,
        )
        self.locate_button.setVisible(found is None and bool(model_selection.model.tasks[0].split))
        if found:
            size = found[1].shape[1], found[1].shape[0]
            self._origin_path = found[0]
            mark = region_rect(network.input.region(size, network.origin_field(origin)))
            tip = f"{found[0]}\nThe box is the patch that became this kernel. Click to explore it."
            self.origin_tile.show_pixels(found[1], "origin", tip, mark)

    def _rank_soon(self) -> None:
        if self._subject and not self._rescored.isActive():
            self._rescored.start(_RESCORED_MS)

    def _rank(self) -> None:
        self._ranking.cancel()
        if self._subject and self.of_current_model:
            kind = "Test" if self._tested else "Open"
            best = self._tested or self._gallery.most_exciting(self._subject[0], _TOP_PICTURES)
            self._heading.setText(f"{kind} pictures that excite it most")
            self._ranking.request(partial(_with_thumbnails, best), self._show_top)

    def _show_top(self, best: list[tuple[Path, float, Bytes]]) -> None:
        self._top_paths = [path for path, _, _ in best]
        self.top.setVisible(bool(best))
        for tile in self.top_tiles[len(best) :]:
            tile.hide()
        for tile, (path, value, pixels) in zip(self.top_tiles, best, strict=False):
            tile.show_pixels(
                pixels, f"{value:.2f}", f"{path.name}\nResponse {value:.3g}. Click to see where."
            )

    def _open_origin(self) -> None:
        if self._origin_path:
            self._explore(self._origin_path)

    def _open_top(self, rank: int) -> None:
        self._explore(self._top_paths[rank])

    def _explore(self, path: Path) -> None:
        if self._subject:
            kernel, model_selection = self._subject
            self._go(VisitPicture(path, feature_node(model_selection.model.network, kernel)))

    def _ask_folder(self) -> None:
        folder = dialogs.ask_folder(self, self._settings, "Choose the Folder of Training Pictures")
        if folder and self._subject:
            origin = self._subject[1].model.feature_origins[self._subject[0]]
            self._gallery.remember_folder(folder)
            self._finding.request(
                partial(_find_origin, origin, [folder]), partial(self._located, folder, origin)
            )

    def _located(self, folder: Path, origin: Origin, found: tuple[Path, Bytes] | None) -> None:
        self._show_origin(found)
        if found is None:
            self._messages.warn(f"{folder}: does not hold {origin.name} as the model saw it.")


def _find_origin(origin: Origin, folders: list[Path]) -> tuple[Path, Bytes] | None:
    from core.data.caltech import installed_caltech

    caltech = installed_caltech()
    path = locate_picture(origin.name, origin.content_hash, [*folders, *filter(None, [caltech])])
    with suppress(FileError, OSError):
        return (path, _thumbnail(path, path.stat().st_mtime_ns)) if path else None
    return None


def _with_thumbnails(best: list[tuple[Path, float]]) -> list[tuple[Path, float, Bytes]]:
    """The gallery reports pictures that have become unreadable; here they are left out."""
    found = []
    for path, value in best:
        with suppress(FileError, OSError):
            found.append((path, value, _thumbnail(path, path.stat().st_mtime_ns)))
    return found


@lru_cache(maxsize=64)
def _thumbnail(path: Path, modified: int) -> Bytes:
    from core.scene.files import open_picture_or_scene

    return thumbnail(open_picture_or_scene(path), 144)
