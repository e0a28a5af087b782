"""Where a kernel was imprinted, and the crops that excite it most."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QTransform
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Bytes
from core.data.datasets import locate_picture
from core.gallery.scoring import read_thumbnail
from core.model.model import Model
from core.model.network import Origin
from core.model.task import Task
from explorer.jobs.worker import Channel
from explorer.session.session import Session
from explorer.state.details import feature_node
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import ExplorePicture
from explorer.widgets import dialogs
from explorer.widgets.canvas import outline_rect, region_rect
from explorer.widgets.controls import ElidedLabel, button, column, holder, label, row
from explorer.widgets.tile_grid import Tile, TileGrid

if TYPE_CHECKING:
    from core.analysis.patterns.crops import Crop

_TOP_PICTURES = 6


class KernelSources(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._subject: tuple[int, ModelSelection] | None = None
        self._origin_path: Path | None = None
        self._finding = Channel(session.jobs.details, self)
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
        session.atlas.changed.connect(self._show_crops)
        session.gallery.opened.connect(self._find)
        self.hide()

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

    def _find(self, chosen: Path | None = None) -> None:
        """Among the known folders, or in one that the user has just `chosen`."""
        self._finding.cancel()
        self._show_crops()
        if self._subject and (model := self._subject[1].model).feature_origins:
            origin = model.feature_origins[self._subject[0]]
            self.origin_name.setText(origin.name)
            self.origin_class.setText(f"a picture of class {origin.label}")
            work = partial(_find_origin, origin, self._session.gallery.known_folders())
            self._finding.request(work, partial(self._show_origin, model, origin, chosen))

    def _show_origin(
        self, model: Model, origin: Origin, chosen: Path | None, found: tuple[Path, Bytes] | None
    ) -> None:
        self.locate_button.setVisible(found is None and bool(model.tasks[0].split))
        if found:
            self._origin_path, pixels = found
            field = model.network.origin_field(origin)
            mark = region_rect(model.network.input.region((pixels.shape[1], len(pixels)), field))
            tip = f"{found[0]}\nThe box is the patch that became this kernel. Click to explore it."
            self.origin_tile.show_tiles([Tile(pixels, tip=tip, overlay=partial(_box, mark))])
            self.origin_tile.show()
        elif chosen:
            self._session.messages.warn(
                f"{chosen}: does not hold {origin.name} as the model saw it."
            )

    def _show_crops(self) -> None:
        if self._subject is None:
            return
        atlas = self._session.atlas.of(self._subject[1].model.network)
        self.crops = atlas.crops(self._subject[0], _TOP_PICTURES) if atlas else []
        self.top.setVisible(bool(self.crops))
        tiles = [_crop_tile(crop, self._subject[1].task) for crop in self.crops]
        self.crop_tiles.show_tiles(tiles)

    def _explore(self, path: Path | None) -> None:
        if self._subject and path:
            node = feature_node(self._subject[1].model.network, self._subject[0])
            self._session.go(ExplorePicture(path, node, joins=False))

    def _ask_folder(self) -> None:
        title = "Choose the Folder of Training Pictures"
        if folder := dialogs.ask_folder(self, self._session.settings, title):
            self._session.gallery.remember_folder(folder)
            self._session.atlas.renew()
            self._find(folder)


def _crop_tile(crop: "Crop", task: Task) -> Tile:
    caption = task.short_name(crop.sample.label) or crop.sample.path.name
    return Tile(crop.pixels, caption, f"{crop.sample.name}\nClick to explore it.")


def _box(mark: QRectF, painter: QPainter, area: QRectF) -> None:
    to_area = QTransform(area.width(), 0, 0, area.height(), area.left(), area.top())
    outline_rect(painter, to_area.mapRect(mark))


def _find_origin(origin: Origin, folders: list[Path]) -> tuple[Path, Bytes] | None:
    from core.data.caltech import installed_caltech

    path = locate_picture(origin.name, origin, [*folders, *filter(None, [installed_caltech()])])
    pixels = read_thumbnail(path, 144).thumbnail if path else None
    return (path, pixels) if path and pixels is not None else None
