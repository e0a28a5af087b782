"""What a scene is made from: objects to click or to drag in, and backdrops with their sliders."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QMimeData, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDropEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPen,
)
from PyQt6.QtWidgets import QStackedWidget, QWidget

from core.base.arrays import Bytes
from core.scene import Backdrop, Scene, set_backdrop
from core.scene.values import MID_GREY
from explorer.jobs.worker import Channel, Worker
from explorer.panels.scene.overlay import in_scene
from explorer.panels.scene.thumbnails import backdrop_thumbnail, sprite_thumbnail
from explorer.panels.stage.canvas_grid import CanvasGrid
from explorer.session.composition import Composition
from explorer.session.own_shelf import OwnShelf, ShelfEntry
from explorer.state import shelf
from explorer.state.shelf import SHAPES, ShelfItem
from explorer.tabs.compose.controls import ColourButton, LiveSlider, SliderRange, slider_grid
from explorer.widgets.canvas import is_inside
from explorer.widgets.controls import (
    Segments,
    action,
    button,
    column,
    holder,
    label,
    row,
    tool_button,
)
from explorer.widgets.painting import rounded
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_OBJECT_SIDE, _BACKDROP_SIDE = 60, 48
_PAGES = (
    ("drawings", "Drawings", "Ready-made objects"),
    ("shapes", "Shapes", SHAPES),
    ("own", "Yours", "Your cut-outs and photos"),
)
_EMPTY = "Drop or paste a photo, then click an object in it with Cut Out (C). Both are kept here."

_PATTERNS = {
    "Stripes": Backdrop("stripes", size=32),
    "Dots": Backdrop("dots", size=36),
    "Noise": Backdrop("noise", size=10),
}
_DRAWN = {"Plain": shelf.PALE, **_PATTERNS}


class ObjectTiles(TileGrid):
    """Objects to click, or to drag off."""

    carried = pyqtSignal(int, QPointF)
    """With the pointer, on the screen."""
    dropped = pyqtSignal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name, _OBJECT_SIDE, lines=0)
        self._held, self._carrying = -1, False
        self.setSelectionMode(TileGrid.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.pressed.connect(lambda index: setattr(self, "_held", index.row()))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not (event and event.buttons() & Qt.MouseButton.LeftButton and self._held >= 0):
            super().mouseMoveEvent(event)
        elif self._carrying or self.indexAt(event.position().toPoint()).row() != self._held:
            self._carrying = True
            self.carried.emit(self._held, event.globalPosition())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if not self._carrying:
            super().mouseReleaseEvent(event)
            self._held = -1
        elif event and event.button() == Qt.MouseButton.LeftButton:
            self.dropped.emit(self._held)
            self._held, self._carrying = -1, False


def _object_tile(name: str, image: QImage | Bytes, more: str = "") -> Tile:
    return Tile(image, name, f"{name}: click, or drag it into the scene{more}")


class ShelfPanel(QWidget):
    """Objects to add. One is in the scene, and explained, once it is carried over the canvas."""

    def __init__(
        self,
        composition: Composition,
        own: OwnShelf,
        view: CanvasGrid,
        worker: Worker,
        ask_picture: Callable[[], object],
    ) -> None:
        super().__init__()
        self._composition, self._view = composition, view
        self.drawings, self.shapes = ObjectTiles("Drawings"), ObjectTiles("Shapes")
        tip = "Add a picture of your own as an object. You can also drop or paste one."
        self.add_picture = button("Add a Picture…", tip, ask_picture, "image-plus-outline")
        self.switch_model = button("Use the Shapes Model", "Switch the model")
        self.page_switch = Segments(_PAGES)
        self.own_page = OwnPage(own, composition, worker, self._carry)
        self._own, self._pages = own, QStackedWidget()
        self._pages.addWidget(self.drawings)
        self._pages.addWidget(holder(column(self.shapes, self.switch_model)))
        self._pages.addWidget(holder(column(self.add_picture, self.own_page)))
        self.setLayout(column(self.page_switch, self._pages, spacing=4))
        self.page_switch.chosen.connect(self._turn_to)
        own.stocked.connect(partial(self._turn_to, "own"))
        worker.run(_load_items, self._add_tiles)

    def refresh(self) -> None:
        if self.page_switch.current == "own":
            self._own.refresh()

    def _turn_to(self, page: str) -> None:
        self.page_switch.set_current(page)
        self._pages.setCurrentIndex(list(self.page_switch.buttons).index(page))
        self.refresh()

    def _add_tiles(self, items: list[ShelfItem]) -> None:
        self._stock(self.drawings, [each for each in items if each.group != SHAPES])
        self._stock(self.shapes, [each for each in items if each.group == SHAPES])

    def _stock(self, grid: ObjectTiles, items: list[ShelfItem]) -> None:
        grid.show_tiles([_object_tile(each.name, sprite_thumbnail(each.sprite)) for each in items])
        grid.chosen.connect(lambda place: self._composition.add(items[place]))
        grid.carried.connect(lambda place, pointer: self._carry(items[place], pointer))
        grid.dropped.connect(self._composition.end_drag)

    def _carry(self, item: ShelfItem, pointer: QPointF) -> None:
        composition, before = self._composition, self._composition.history.present
        for canvas in self._view.canvases:
            position = canvas.mapFromGlobal(pointer)
            point = canvas.to_picture(position)
            if canvas.room().contains(position) and is_inside(point):
                composition.add(item, in_scene(before, point), dragged=True)
                return
        composition.cancel_drag()


class OwnPage(QWidget):
    """The user's cut-outs and photos. A tile's picture is read when it is pressed."""

    def __init__(
        self,
        own: OwnShelf,
        composition: Composition,
        worker: Worker,
        carry: Callable[[ShelfItem, QPointF], None],
    ) -> None:
        super().__init__()
        self._own, self._composition = own, composition
        self._pressed: ShelfEntry | None = None
        self._worker, self._loading = worker, Channel(worker, self)
        self._loaded: ShelfItem | None = None
        self.entries: list[ShelfEntry] = []
        self.grid = ObjectTiles("Your cut-outs, and the photos that are open in Explore")
        self._empty = label(_EMPTY, "hint", wrap=True)
        self.setLayout(column(self._empty, self.grid, spacing=4))
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._remove = action(self, "Remove from the Shelf", self._remove_current)
        self.grid.addAction(self._remove)
        self.grid.pressed.connect(lambda index: self._load(self.entries[index.row()]))
        self.grid.chosen.connect(self._choose)
        self.grid.carried.connect(
            lambda _, pointer: carry(self._loaded, pointer) if self._loaded else None
        )
        self.grid.dropped.connect(self._drop)
        own.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.entries = [*self._own.kept, *self._own.open]
        more = ". Right-click to remove it"
        self.grid.show_tiles(
            [_object_tile(e.name, e.thumbnail, more * bool(e.path)) for e in self.entries]
        )
        self._empty.setVisible(not self._own.kept)

    def _load(self, entry: ShelfEntry) -> None:
        self._pressed, self._loaded = entry, None
        self._remove.setEnabled(entry.path is not None)
        self._loading.request(entry.load, partial(setattr, self, "_loaded"))

    def _remove_current(self) -> None:
        if self._pressed and self._pressed in self._own.kept:
            self._own.remove(self._pressed)

    def _choose(self, place: int) -> None:
        self._worker.run(self.entries[place].load, partial(self._add, self.entries[place]))

    def _add(self, entry: ShelfEntry, item: ShelfItem) -> None:
        self._composition.add(item)
        self._keep(entry, item)

    def _drop(self) -> None:
        if self._pressed and self._loaded and self._composition.dragging:
            self._keep(self._pressed, self._loaded)
        self._composition.end_drag()

    def _keep(self, entry: ShelfEntry, item: ShelfItem) -> None:
        if entry.path is None:
            self._own.keep(item.name, item.sprite)


def _load_items() -> list[ShelfItem]:
    items = shelf.items()
    for item in items:
        sprite_thumbnail(item.sprite)
    return items


class BackdropPanel(QWidget):
    received = pyqtSignal(QMimeData)
    """Something was dropped here."""

    def __init__(
        self, composition: Composition, worker: Worker, ask_picture: Callable[[], object]
    ) -> None:
        super().__init__()
        self._composition = composition
        self._offered: dict[str, Backdrop] = {}
        self._marked: Backdrop | None = None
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
        worker.run(_load_backdrops, self._add_tiles)
        self._refresh()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (mime := event.mimeData()) and (mime.hasUrls() or mime.hasImage()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (mime := event.mimeData()):
            self.received.emit(mime)
            event.acceptProposedAction()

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
        if (now := self._composition.scene.backdrop) is not self._marked:
            self._marked = now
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
    offered = _DRAWN | shelf.places()
    for backdrop in offered.values():
        backdrop_thumbnail(backdrop)
    return offered
