"""Where a kernel was imprinted, and the crops that excite it most."""

from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QTransform
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Bytes
from core.base.errors import FileError
from core.data.datasets import locate_picture
from core.imaging.pictures import thumbnail
from core.model.network import Origin
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from explorer.session.atlas import AtlasModel
from explorer.session.gallery import GalleryModel
from explorer.session.messages import Messages
from explorer.state.details import feature_node
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import Go, VisitPicture
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.canvas import outline_rect, region_rect
from explorer.widgets.controls import ElidedLabel, button, column, holder, label, row
from explorer.widgets.tile_grid import Tile, TileGrid

if TYPE_CHECKING:
    from core.analysis.patterns.crops import Crop

_TOP_PICTURES = 6


class KernelSources(QWidget):
    def __init__(
        self,
        atlas_model: AtlasModel,
        gallery: GalleryModel,
        settings: Settings,
        jobs: Jobs,
        messages: Messages,
        go: Go,
    ) -> None:
        super().__init__()
        self._gallery, self._settings, self._messages, self._go = gallery, settings, messages, go
        self._subject: tuple[int, ModelSelection] | None = None
        self._origin_path: Path | None = None
        self.atlas_model = atlas_model
        self._finding = Channel(jobs.details, self)
        self.origin_tile = TileGrid("Its origin", 76, lines=0, rows=1)
        self.origin_tile.setFixedWidth(80)
        self.origin_name, self.origin_class = ElidedLabel(), ElidedLabel(role="hint")
        tip = "Choose the folder of training pictures, to see the patch that became this kernel"
        self.locate_button = button("Locate…", tip, self._ask_folder)
        self.crops: list[Crop] = []
        self.crop_tiles = TileGrid("Where it matches best", 72, rows=1)
        heading = ElidedLabel("The same pattern in other pictures", "heading")
        self.top = holder(column(heading, self.crop_tiles, spacing=2))
        lines = (label("Copied from", "heading"), self.origin_name, self.origin_class)
        words = column(*lines, None, spacing=1)
        self._origin = holder(row(words, self.locate_button, self.origin_tile, grow=words))
        self.setLayout(column(self.top, self._origin))
        self.origin_tile.chosen.connect(lambda: self._explore(self._origin_path))
        self.crop_tiles.chosen.connect(lambda place: self._explore(self.crops[place].sample.path))
        atlas_model.changed.connect(self._show_crops)
        gallery.opened.connect(self._find)
        self.hide()

    @property
    def of_current_model(self) -> bool:
        """Whether a kernel is on show, and is one of the network that scores the gallery."""
        in_use = self._gallery.scorer.model_selection.model.network
        return self._subject is not None and self._subject[1].model.network is in_use

    def show_kernel(
        self, kernel: int | None, model_selection: ModelSelection, origin: bool = True
    ) -> None:
        subject = None if kernel is None else (kernel, model_selection)
        self.setHidden(subject is None)
        self._origin.setVisible(origin and bool(model_selection.model.feature_origins))
        if subject != self._subject:
            self._subject, self._origin_path = subject, None
            for part in (self.origin_tile, self.locate_button, self.top):
                part.hide()
            self._find()

    def _find(self) -> None:
        self._finding.cancel()
        self._show_crops()
        if self._subject and self._subject[1].model.feature_origins:
            origin = self._subject[1].model.feature_origins[self._subject[0]]
            self.origin_name.setText(origin.name)
            self.origin_class.setText(f"a picture of class {origin.label}")
            self._finding.request(
                partial(_find_origin, origin, self._gallery.known_folders()), self._show_origin
            )

    def _show_origin(self, found: tuple[Path, Bytes] | None) -> None:
        assert self._subject
        kernel, model = self._subject[0], self._subject[1].model
        origin, network = model.feature_origins[kernel], model.network
        self.locate_button.setVisible(found is None and bool(model.tasks[0].split))
        if found:
            size = found[1].shape[1], found[1].shape[0]
            self._origin_path = found[0]
            mark = region_rect(network.input.region(size, network.origin_field(origin)))
            tip = f"{found[0]}\nThe box is the patch that became this kernel. Click to explore it."
            self.origin_tile.show_tiles([Tile(found[1], tip=tip, overlay=partial(_box, mark))])
            self.origin_tile.show()

    def _show_crops(self) -> None:
        if self._subject is None:
            return
        atlas = self.atlas_model.of(self._subject[1].model.network)
        crops = atlas.crops(self._subject[0], _TOP_PICTURES) if atlas else []
        self.top.setVisible(bool(crops))
        self.crops, name = crops, self._subject[1].task.short_name
        self.crop_tiles.show_tiles(
            [
                Tile(
                    crop.pixels,
                    name(crop.sample.label) or crop.sample.path.name,
                    f"{crop.sample.name}\nClick to explore it.",
                )
                for crop in crops
            ]
        )

    def _explore(self, path: Path | None) -> None:
        if self._subject and path:
            kernel, model_selection = self._subject
            self._go(VisitPicture(path, feature_node(model_selection.model.network, kernel)))

    def _ask_folder(self) -> None:
        folder = dialogs.ask_folder(self, self._settings, "Choose the Folder of Training Pictures")
        if folder and self._subject:
            origin = self._subject[1].model.feature_origins[self._subject[0]]
            self._gallery.remember_folder(folder)
            self.atlas_model.renew()
            self._finding.request(
                partial(_find_origin, origin, [folder]), partial(self._located, folder, origin)
            )

    def _located(self, folder: Path, origin: Origin, found: tuple[Path, Bytes] | None) -> None:
        self._show_origin(found)
        if found is None:
            self._messages.warn(f"{folder}: does not hold {origin.name} as the model saw it.")


def _box(mark: QRectF, painter: QPainter, area: QRectF) -> None:
    to_area = QTransform(area.width(), 0, 0, area.height(), area.left(), area.top())
    outline_rect(painter, to_area.mapRect(mark))


def _find_origin(origin: Origin, folders: list[Path]) -> tuple[Path, Bytes] | None:
    from core.data.caltech import installed_caltech

    caltech = installed_caltech()
    path = locate_picture(origin.name, origin, [*folders, *filter(None, [caltech])])
    with suppress(FileError, OSError):
        return (path, _thumbnail(path, path.stat().st_mtime_ns)) if path else None
    return None


@lru_cache(maxsize=64)
def _thumbnail(path: Path, modified: int) -> Bytes:
    from core.scene.files import open_picture_or_scene

    return thumbnail(open_picture_or_scene(path), 144)
