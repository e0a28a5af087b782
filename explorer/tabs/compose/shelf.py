"""What a scene is made from: objects to click or to drag in, and backdrops with their sliders."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QMimeData, QModelIndex, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PyQt6.QtWidgets import QWidget

from core.gallery.collection import Item
from core.scene import Backdrop, Scene, set_backdrop
from core.scene.values import MID_GREY
from explorer import bundled
from explorer.jobs.worker import Channel
from explorer.panels.scene.overlay import in_scene
from explorer.panels.scene.thumbnails import backdrop_thumbnail, sprite_thumbnail
from explorer.panels.stage.canvas_grid import CanvasGrid
from explorer.session.composition import Composition
from explorer.session.own_shelf import OwnShelf, ShelfEntry, read_item
from explorer.state import shelf
from explorer.state.shelf import ShelfItem
from explorer.tabs.compose.controls import ColourButton, LiveSlider, SliderRange, slider_grid
from explorer.widgets.canvas import is_inside
from explorer.widgets.controls import (
    Callback,
    Segments,
    action,
    button,
    column,
    holder,
    label,
    row,
    stack,
    tool_button,
)
from explorer.widgets.images import DropTarget
from explorer.widgets.painting import rounded
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_OBJECT_SIDE, _BACKDROP_SIDE = 60, 48
_PAGES = (
    ("drawings", "Drawings", "Ready-made objects"),
    ("shapes", "Shapes", "The paper's shapes"),
    ("own", "Yours", "Your cut-outs and photos"),
)
_EMPTY = "Drop or paste a photo, then click an object in it with Cut Out (C). Both are kept here."

_DRAWN = {
    "Plain": shelf.PALE,
    "Stripes": Backdrop("stripes", size=32),
    "Dots": Backdrop("dots", size=36),
    "Noise": Backdrop("noise", size=10),
}


class ObjectTiles(TileGrid):
    """Objects to click or to drag. One is in the scene, and explained, once it is over a canvas."""

    def __init__(
        self, name: str, composition: Composition, view: CanvasGrid, own: OwnShelf
    ) -> None:
        super().__init__(name, _OBJECT_SIDE, lines=0)
        self._composition, self._view, self._own = composition, view, own
        self._files = composition.session.jobs.files
        self._reading = Channel(self._files, self)
        self.entries: list[ShelfEntry] = []
        self._pressed: ShelfEntry | None = None
        self._item: ShelfItem | None = None
        """That of the pressed tile, once it has been read."""
        self._held, self._carrying = -1, False
        self._remove = action(self, "Remove from the Shelf", self._remove_pressed)
        self.only_offer()
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.pressed.connect(self._press)
        self.chosen.connect(self._choose)

    def stock(self, entries: list[ShelfEntry]) -> None:
        self.entries = entries
        self.show_tiles([_object_tile(each) for each in entries])

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not (event and event.buttons() & Qt.MouseButton.LeftButton and self._held >= 0):
            super().mouseMoveEvent(event)
        elif self._carrying or self.indexAt(event.position().toPoint()).row() != self._held:
            self._carrying = True
            self._carry(event.globalPosition())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if not self._carrying:
            super().mouseReleaseEvent(event)
            self._held = -1
        elif event and event.button() == Qt.MouseButton.LeftButton:
            if self._pressed and self._item and self._composition.dragging:
                self._keep(self._pressed, self._item)
            self._composition.end_drag()
            self._held, self._carrying = -1, False

    def _press(self, index: QModelIndex) -> None:
        self._held, self._pressed, self._item = index.row(), self.entries[index.row()], None
        if isinstance(source := self._pressed.source, ShelfItem):
            self._item = source
        else:
            self._reading.request(partial(read_item, source), partial(setattr, self, "_item"))
        self.removeAction(self._remove)
        if isinstance(source, Path):
            self.addAction(self._remove)

    def _carry(self, pointer: QPointF) -> None:
        for canvas in self._view.canvases:
            position = canvas.mapFromGlobal(pointer)
            point = canvas.to_picture(position)
            if self._item and canvas.room().contains(position) and is_inside(point):
                self._composition.add(self._item, in_scene(self._composition.scene, point))
                return
        self._composition.cancel_drag()

    def _choose(self, place: int) -> None:
        entry = self.entries[place]

        def add(item: ShelfItem) -> None:
            self._composition.add(item)
            self._keep(entry, item)

        if isinstance(entry.source, ShelfItem):
            add(entry.source)
        else:
            self._files.run(partial(read_item, entry.source), add)

    def _keep(self, entry: ShelfEntry, item: ShelfItem) -> None:
        if isinstance(entry.source, Item):
            self._own.keep(item.name, item.sprite)

    def _remove_pressed(self) -> None:
        if self._pressed and isinstance(self._pressed.source, Path):
            self._own.remove(self._pressed.source)


def _object_tile(entry: ShelfEntry) -> Tile:
    more = ". Right-click to remove it" if isinstance(entry.source, Path) else ""
    tip = f"{entry.name}: click, or drag it into the scene{more}"
    return Tile(entry.thumbnail, entry.name, tip)


class ShelfPanel(QWidget):
    """Objects to add, on three pages."""

    def __init__(
        self, composition: Composition, own: OwnShelf, view: CanvasGrid, ask_picture: Callback
    ) -> None:
        super().__init__()
        names = ("Drawings", "Shapes", "Your cut-outs, and the photos that are open in Explore")
        grids = (ObjectTiles(name, composition, view, own) for name in names)
        self.drawings, self.shapes, self.own = grids
        tip = "Add a picture of your own as an object. You can also drop or paste one."
        self.add_picture = button("Add a Picture…", tip, ask_picture, "image-plus-outline")
        self.switch_model = button("Use the Shapes Model", "Switch the model")
        self.page_switch = Segments(_PAGES)
        self._empty = label(_EMPTY, "hint", wrap=True)
        shapes = holder(column(self.shapes, self.switch_model))
        yours = holder(column(self.add_picture, self._empty, self.own))
        self._own_shelf, self._pages = own, stack(self.drawings, shapes, yours)
        self.setLayout(column(self.page_switch, self._pages, spacing=4))
        self.page_switch.chosen.connect(self._turn_to)
        own.stocked.connect(partial(self._turn_to, "own"))
        own.changed.connect(self._show_own)
        files = composition.session.jobs.files
        files.run(lambda: _ready_made(map(shelf.drawing, bundled.cutouts())), self.drawings.stock)
        files.run(lambda: _ready_made(shelf.shapes().values()), self.shapes.stock)

    def refresh(self) -> None:
        if self.page_switch.current == "own":
            self._own_shelf.refresh()

    def _turn_to(self, page: str) -> None:
        self.page_switch.set_current(page)
        self._pages.setCurrentIndex(list(self.page_switch.buttons).index(page))
        self.refresh()

    def _show_own(self, entries: list[ShelfEntry]) -> None:
        self.own.stock(entries)
        self._empty.setHidden(any(isinstance(each.source, Path) for each in entries))


def _ready_made(items: Iterable[ShelfItem]) -> list[ShelfEntry]:
    return [ShelfEntry(each.name, sprite_thumbnail(each.sprite), each) for each in items]


class BackdropPanel(DropTarget, QWidget):
    received = pyqtSignal(object)
    """Something was dropped here."""

    def __init__(self, composition: Composition, ask_picture: Callback) -> None:
        super().__init__()
        self._composition = composition
        self._offered: dict[str, Backdrop] = {}
        self.grid = TileGrid("Backdrops", _BACKDROP_SIDE, lines=0, rows=3)
        self.grid.chosen.connect(self._choose)
        self.colour = ColourButton("Colour of the backdrop", MID_GREY)
        self.colour.chosen.connect(lambda colour: composition.edit(self._with(colour=colour)))
        self.use_picture = tool_button(
            "image-plus-outline",
            "Use a picture",
            "Use a picture of your own as the backdrop. You can also drop one here.",
            ask_picture,
        )
        self.grain = self._slider("Size", SliderRange(2, 200, " px", log=True), "size", 1)
        self.angle = self._slider("Angle", SliderRange(0, 180, "°"), "angle", 1)
        self.contrast = self._slider("Contrast", SliderRange(0, 100, "%"), "contrast", 100)
        heading = row(label("Backdrop", "heading"), None, self.colour, self.use_picture, spacing=0)
        sliders = slider_grid(self.grain, self.angle, self.contrast)
        self.setLayout(column(heading, self.grid, sliders, spacing=4))
        self.setAcceptDrops(True)
        composition.changed.connect(self._refresh)
        composition.session.jobs.files.run(_load_backdrops, self._add_tiles)
        self._refresh()

    def take(self, mime: QMimeData | None) -> None:
        self.received.emit(mime)

    def _slider(self, name: str, span: SliderRange, field: str, per_unit: int) -> LiveSlider:
        def change(value: float) -> Scene:
            return self._with(**{field: value / per_unit})

        tip = f"The {field} of stripes, dots or noise"
        return LiveSlider(self._composition, name, tip, span, change)

    def _with(self, **changes: Any) -> Scene:
        scene = self._composition.scene
        return set_backdrop(scene, replace(scene.backdrop, **changes))

    def _add_tiles(self, offered: dict[str, Backdrop]) -> None:
        self._offered = offered
        self.grid.show_tiles(len(offered), self._tile)

    def _tile(self, place: int) -> Tile:
        (name, offered), now = list(self._offered.items())[place], self._composition.scene.backdrop
        in_use = (offered.kind, offered.picture) == (now.kind, now.picture)
        return Tile(backdrop_thumbnail(offered), name, overlay=_mark if in_use else None)

    def _choose(self, place: int) -> None:
        backdrop = list(self._offered.values())[place]
        self._composition.edit(set_backdrop(self._composition.scene, backdrop))

    def _refresh(self) -> None:
        now = self._composition.scene.backdrop
        if not self._composition.dragging:
            self.grid.refresh()
        patterned = now.kind not in ("plain", "picture")
        self.grain.show_value(now.size if patterned else None)
        self.angle.show_value(now.angle if patterned else None)
        self.contrast.show_value(100 * now.contrast if patterned else None)
        self.colour.set_colour(now.colour)
        self.colour.setEnabled(now.kind != "picture")


def _mark(painter: QPainter, area: QRectF) -> None:
    painter.strokePath(rounded(area), QPen(QColor(theme.colours.accent), 3))


def _load_backdrops() -> dict[str, Backdrop]:
    offered = _DRAWN | {each.title: shelf.place(key) for key, each in bundled.places().items()}
    for backdrop in offered.values():
        backdrop_thumbnail(backdrop)
    return offered
