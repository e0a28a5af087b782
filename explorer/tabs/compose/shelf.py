"""What a scene is made from: objects to click or to drag in, and backdrops with their sliders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from PyQt6.QtCore import QMimeData, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDropEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PyQt6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QStackedWidget, QWidget

from core.scene import Backdrop, Scene, set_backdrop
from core.scene.values import MID_GREY
from explorer.jobs.worker import Channel, Worker
from explorer.panels.scene.overlay import in_scene
from explorer.panels.scene.thumbnails import backdrop_thumbnail, paint_thumbnail, sprite_thumbnail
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
    described,
    holder,
    label,
    row,
    scrolling,
    tool_button,
)
from explorer.widgets.images import to_qimage
from explorer.widgets.theme import theme

_LEAST_DRAG = 6

_DRAWING_COLUMNS, _COLUMNS, _OWN_HEIGHT = 4, 3, 64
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


class ShelfTile(QAbstractButton):
    """A picture to click. With `fill` it covers the tile; without, it can be dragged off."""

    carried = pyqtSignal(QPointF)
    """The pointer, on the screen."""
    dropped = pyqtSignal()

    def __init__(self, name: str, tip: str, image: QImage, height: int, fill: bool = False) -> None:
        super().__init__()
        self._image, self._fill = image, fill
        self._pressed = QPointF()
        self._carrying = False
        self.marked = False
        self.setMinimumHeight(height)
        self.setMaximumHeight(round(2.8 * height))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor if fill else Qt.CursorShape.OpenHandCursor)
        described(self, name, tip)

    def mark(self, marked: bool) -> None:
        if marked != self.marked:
            self.marked = marked
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            rect = QRectF(self.rect()).adjusted(1, 1, -1, -1)
            paint_thumbnail(painter, rect, self._image, self._fill)
            if self.marked or self.hasFocus() or self.underMouse():
                colour = theme.colours.text if self.hasFocus() else theme.colours.accent
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(colour), 2.5 if self.marked else 1.5))
                painter.drawRoundedRect(rect, 4, 4)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._carrying = event.position(), False
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and not self._fill and event.buttons() & Qt.MouseButton.LeftButton:
            far = (event.position() - self._pressed).manhattanLength() > _LEAST_DRAG
            if self._carrying or (far and not self.hitButton(event.position().toPoint())):
                self._carrying = True
                self.setDown(False)
                self.carried.emit(event.globalPosition())
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        super().mouseReleaseEvent(event)
        if self._carrying and event and event.button() == Qt.MouseButton.LeftButton:
            self._carrying = False
            self.dropped.emit()


def _fill_grid(grid: QGridLayout, tiles: Sequence[ShelfTile], columns: int) -> None:
    grid.setSpacing(2)
    for place in range(columns):
        grid.setColumnStretch(place, 1)
    for number, tile in enumerate(tiles):
        grid.addWidget(tile, *divmod(number, columns))


def _set_tab_order(*widgets: QWidget) -> None:
    """Tiles are made late, and would otherwise come last."""
    for earlier, later in pairwise(widgets):
        QWidget.setTabOrder(earlier, later)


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
        self.tiles: dict[str, ShelfTile] = {}
        self._drawings, self._shapes = QGridLayout(), QGridLayout()
        tip = "Add a picture of your own as an object. You can also drop or paste one."
        self.add_picture = button("Add a Picture…", tip, ask_picture, "image-plus-outline")
        self.switch_model = button("Use the Shapes Model", "Switch the model")
        self.page_switch = Segments(_PAGES)
        self.own_page = OwnPage(own, composition, worker, self._carry)
        self._own, self._pages = own, QStackedWidget()
        self._pages.addWidget(holder(column(self._drawings)))
        self._pages.addWidget(holder(column(self._shapes, self.switch_model, grow=self._shapes)))
        self._pages.addWidget(scrolling(column(self.add_picture, self.own_page, None)))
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
        pages = ((self._drawings, False, _DRAWING_COLUMNS), (self._shapes, True, _COLUMNS))
        for grid, shapes, columns in pages:
            tiles = [self._tile(each) for each in items if (each.group == SHAPES) is shapes]
            _fill_grid(grid, tiles, columns)
        _set_tab_order(self.page_switch.buttons["own"], *self.tiles.values(), self.switch_model)

    def _tile(self, item: ShelfItem) -> ShelfTile:
        tip = f"{item.name}: click, or drag it into the scene"
        tile = self.tiles[item.name] = ShelfTile(item.name, tip, sprite_thumbnail(item.sprite), 50)
        tile.clicked.connect(lambda: self._composition.add(item))
        tile.carried.connect(partial(self._carry, item))
        tile.dropped.connect(self._composition.end_drag)
        return tile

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
        self._own, self._composition, self._carry = own, composition, carry
        self._worker, self._loading = worker, Channel(worker, self)
        self._loaded: ShelfItem | None = None
        self.tiles: dict[ShelfEntry, ShelfTile] = {}
        self._kept, self._open = QGridLayout(), QGridLayout()
        self._empty = label(_EMPTY, "hint", wrap=True)
        self._open_heading = label("Open in Explore", "hint")
        self.setLayout(column(self._empty, self._kept, self._open_heading, self._open, spacing=4))
        own.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        own, old = self._own, self.tiles
        for tile in old.values():
            self._kept.removeWidget(tile)
            self._open.removeWidget(tile)
        self.tiles = {e: old.pop(e) if e in old else self._tile(e) for e in (*own.kept, *own.open)}
        for tile in old.values():
            tile.hide()
            tile.deleteLater()
        for grid, entries in ((self._kept, own.kept), (self._open, own.open)):
            _fill_grid(grid, [self.tiles[entry] for entry in entries], _COLUMNS)
        self._empty.setVisible(not own.kept)
        self._open_heading.setVisible(bool(own.open))

    def _tile(self, entry: ShelfEntry) -> ShelfTile:
        tip = f"{entry.name}: click, or drag it into the scene"
        tip += ". Right-click to remove it" if entry.path else ""
        tile = ShelfTile(entry.name, tip, to_qimage(entry.thumbnail), _OWN_HEIGHT)
        tile.setFixedHeight(_OWN_HEIGHT)
        tile.pressed.connect(partial(self._load, entry))
        tile.clicked.connect(lambda: self._worker.run(entry.load, partial(self._add, entry)))
        tile.carried.connect(lambda pointer: self._loaded and self._carry(self._loaded, pointer))
        tile.dropped.connect(partial(self._drop, entry))
        if entry.path:
            tile.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            tile.addAction(action(tile, "Remove from the Shelf", partial(self._own.remove, entry)))
        return tile

    def _load(self, entry: ShelfEntry) -> None:
        self._loaded = None
        self._loading.request(entry.load, partial(setattr, self, "_loaded"))

    def _add(self, entry: ShelfEntry, item: ShelfItem) -> None:
        self._composition.add(item)
        self._keep(entry, item)

    def _drop(self, entry: ShelfEntry) -> None:
        if self._loaded and self._composition.dragging:
            self._keep(entry, self._loaded)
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
        self._grid = QGridLayout()
        self.tiles: dict[str, ShelfTile] = {}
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
        layout = column(heading, self._grid, sliders, None, spacing=4)
        layout.setStretchFactor(self._grid, 50)
        self.setLayout(layout)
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
        for name, backdrop in offered.items():
            tile = self.tiles[name] = ShelfTile(
                name, name, backdrop_thumbnail(backdrop), 40, fill=True
            )
            tile.clicked.connect(lambda _, name=name: self._choose(name))
        _fill_grid(self._grid, list(self.tiles.values()), 4)
        _set_tab_order(self.use_picture, *self.tiles.values())
        self._refresh()

    def _choose(self, name: str) -> None:
        self._composition.edit(set_backdrop(self._composition.scene, self._offered[name]))

    def _refresh(self) -> None:
        now = self._composition.scene.backdrop
        for name, offered in self._offered.items():
            self.tiles[name].mark((offered.kind, offered.picture) == (now.kind, now.picture))
        patterned = now.kind not in ("plain", "picture")
        self.grain.show_value(now.size if patterned else None)
        self.angle.show_value(now.angle if patterned else None)
        self.contrast.show_value(100 * now.contrast if patterned else None)
        self.colour.set_colour(now.colour)
        self.colour.setEnabled(now.kind != "picture")


def _load_backdrops() -> dict[str, Backdrop]:
    offered = _DRAWN | shelf.places()
    for backdrop in offered.values():
        backdrop_thumbnail(backdrop)
    return offered
