"""What the mouse does on the canvas: brushes, cutting out, and the bar that chooses among them."""

from collections.abc import Callable, Mapping
from functools import partial
from weakref import WeakKeyDictionary

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QAction,
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPolygonF,
    QResizeEvent,
    QTransform,
)
from PyQt6.QtWidgets import QGridLayout, QLayout, QSizePolicy, QWidget

from core.base.arrays import Bools
from core.base.errors import UsageError
from core.base.workers import call_in_worker
from core.scene import Scene, add_stroke, clear_strokes, cut_out, mask_object
from core.scene import values as scene_values
from core.scene.cutting import cut_object, restore_trim
from core.scene.edits import extend_stroke
from core.scene.geometry import corners
from explorer.panels.scene.arrange_tool import ArrangeTool
from explorer.panels.scene.overlay import (
    in_scene,
    magnification,
    object_under,
    on_screen,
    outline_path,
    paint_tag,
)
from explorer.panels.stage.map_view import MapView
from explorer.session.composition import Composition
from explorer.tabs.compose.controls import ColourButton
from explorer.widgets.canvas import PictureCanvas, Tool, is_inside
from explorer.widgets.controls import (
    Callback,
    ElidedLabel,
    Segments,
    Slider,
    action,
    button,
    described,
    holder,
    keep_fresh,
    label,
    row,
    stack,
    tool_button,
)
from explorer.widgets.icons import give_icon, refresh_icon
from explorer.widgets.images import to_qimage
from explorer.widgets.outline_model import OutlinerChooser
from explorer.widgets.painting import closed_path
from explorer.widgets.theme import theme

_SMALLEST = 6
"""On screen. Anything smaller was a slip of the hand."""

_GHOST = 0.3
_ONE_LINE = 640
"""A narrower tool bar puts the options beneath the tools."""

_TOOLS = {
    "Arrange": ("cursor-move", "V", "Move, scale or turn"),
    "Inspect": ("crosshairs", "I", "Click a node, or drag a box"),
    "Blur": (
        "eraser",
        "D",
        "Blur the object that you start on, or else the backdrop. Cut Out erases",
    ),
    "Paint": ("brush", "B", "Paint on the object that you start on, or else over everything"),
    "Restore": ("restore", "U", "Take away blurring and paint, and bring back what was trimmed"),
    "Cut Out": ("content-cut", "C", "Click an object in a photo to lift it out, or draw round it"),
}


class BrushTool(Tool):
    """Blurs, paints or restores: on the object where a stroke begins, or else on the canvas."""

    def __init__(self, composition: Composition, kind: scene_values.Tool, size: int) -> None:
        self._composition = composition
        self.kind: scene_values.Tool = kind
        self.size = size
        """The diameter, in thousandths of the canvas's longer side."""
        self.colour: scene_values.Colour = (0, 0, 0)
        self._on: int | None = None
        self._target = ""
        self._pointer: tuple[PictureCanvas, QPointF] | None = None

    @property
    def _radius(self) -> float:
        return self.size / 2000 * max(self._composition.scene.size)

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._composition.end_drag()
        self.hover(canvas, point)
        scene = self._composition.scene
        points = [in_scene(scene, point)]
        self._composition.drag(
            add_stroke(scene, self.kind, points, self._radius, self.colour, self._on)
        )

    def drag(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._pointer, scene = (canvas, point), self._composition.scene
        if self._composition.dragging:
            self._composition.drag(extend_stroke(scene, [in_scene(scene, point)], self._on))
        canvas.update()

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._composition.end_drag()
        self.hover(canvas, point)

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None:
        scene = self._composition.scene
        item = object_under(canvas, _untrimmed(scene) if self.kind == "restore" else scene, point)
        elsewhere = "Over everything" if self.kind == "paint" else "Backdrop"
        self._on, self._target = (item.id, item.name) if item else (None, elsewhere)
        self._pointer = (canvas, point)
        canvas.setCursor(Qt.CursorShape.CrossCursor)
        canvas.update()

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if not (self._pointer and self._pointer[0] is canvas and canvas.underMouse()):
            return
        centre = canvas.to_widget(self._pointer[1])
        radius = self._radius * magnification(canvas, self._composition.scene)
        ring = QPainterPath()
        ring.addEllipse(centre, radius, radius)
        outline_path(painter, ring)
        if not self._composition.dragging:
            paint_tag(painter, canvas.room(), centre + QPointF(0, radius), self._target, "")


class RestoreTool(BrushTool):
    """Also shows what was trimmed off objects, faintly, and brushes it back."""

    def __init__(self, composition: Composition, size: int) -> None:
        super().__init__(composition, "restore", size)
        self._ghosts: WeakKeyDictionary[scene_values.Sprite, QImage] = WeakKeyDictionary()

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        composition, on = self._composition, self._on
        if composition.dragging and on is not None and composition.scene.find(on).trim:
            composition.finish_drag(lambda now: restore_trim(now, on, now.find(on).strokes[-1]))
        else:
            super().release(canvas, point, event)

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        scene = self._composition.scene
        painter.save()
        painter.setClipRect(canvas.picture_rect(), Qt.ClipOperation.IntersectClip)
        painter.setOpacity(_GHOST)
        for item in _untrimmed(scene).objects:
            if item.shows and scene.find(item.id).trim:
                if item.sprite not in self._ghosts:
                    self._ghosts[item.sprite] = to_qimage(item.sprite.rgba)
                places, transform = on_screen(canvas, scene, corners(item)), QTransform()
                QTransform.squareToQuad(QPolygonF(places), transform)
                painter.setTransform(transform)
                painter.drawImage(QRectF(0, 0, 1, 1), self._ghosts[item.sprite])
        painter.restore()
        super().paint(canvas, painter)


def _untrimmed(scene: Scene) -> Scene:
    for item in scene.objects:
        scene = restore_trim(scene, item.id)
    return scene


class CutTool(Tool):
    """Trims the object at the line's start or middle, or else lifts part of the backdrop.

    With the shape "object", what is kept is the thing under a click, or within a box.
    """

    def __init__(self, composition: Composition, view: MapView, finished: Callback) -> None:
        self._composition, self._view, self._finished = composition, view, finished
        self._session = session = composition.session
        self._chooser = OutlinerChooser(view, session)
        self.shape = "object"
        self._points: list[QPointF] = []
        self._cutting_at: QPointF | None = None
        """Where an object is being looked for."""

    def abandon(self) -> bool:
        """Whether a line was under way."""
        points, self._points = self._points, []
        return bool(points)

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._points = [point]

    def drag(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        if self._points:
            self._points.append(point)
            canvas.update()

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        line, scene = self._line(), self._composition.scene
        self.abandon()
        canvas.update()
        if not line or self._cutting_at:
            return
        bounds = QPolygonF(line).boundingRect()
        size = canvas.to_widget_rect(bounds).size()
        drawn = len(line) > 2 and min(size.width(), size.height()) >= _SMALLEST
        item = object_under(canvas, scene, line[0]) or object_under(canvas, scene, bounds.center())
        points, on = [in_scene(scene, each) for each in line], item.id if item else None
        if self.shape == "object" and is_inside(bounds.center()):
            work = partial(call_in_worker, cut_object, scene, points if drawn else points[:1], on)
            self._chooser.request(
                lambda outliner: self.cut(scene, on, partial(work, outliner), bounds.center())
            )
        elif drawn:
            self.cut(scene, on, partial(cut_out, scene, points, on))

    def cut(
        self, before: Scene, on: int | None, work: Callable[[], Scene], at: QPointF | None = None
    ) -> None:
        """Cut the object `on`, or else the backdrop, off this thread, and select the result."""
        composition, messages = self._composition, self._session.messages

        def done(scene: Scene) -> None:
            self._seek(None)
            if composition.scene != before:
                messages.warn("The scene changed meanwhile, so nothing was cut out. Try again.")
                return
            composition.edit(scene)
            composition.select(on or scene.objects[-1].id)
            self._finished()

        def failed(error: Exception) -> None:
            self._seek(None)
            if isinstance(error, UsageError):
                messages.warn(f"Nothing was cut out: {error}.")
            else:
                messages.fail(error)

        self._seek(at)
        self._session.jobs.files.run(work, done, failed)

    def _seek(self, at: QPointF | None) -> None:
        self._cutting_at = at
        self._view.repaint_canvases()

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None:
        canvas.setCursor(Qt.CursorShape.CrossCursor)

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self._cutting_at:
            paint_tag(
                painter, canvas.room(), canvas.to_widget(self._cutting_at), "Cutting out…", ""
            )
        if len(self._points) > 1:
            kept = closed_path(map(canvas.to_widget, self._line()))
            shade = closed_path(_corners(canvas.picture_rect()))
            shade.addPath(kept)
            painter.fillPath(shade, QColor(0, 0, 0, 90))
            outline_path(painter, kept)

    def _line(self) -> list[QPointF]:
        if self.shape != "lasso" and self._points:
            return _corners(QRectF(self._points[0], self._points[-1]))
        return self._points


def _corners(rect: QRectF) -> list[QPointF]:
    return [rect.topLeft(), rect.topRight(), rect.bottomRight(), rect.bottomLeft()]


class SceneToolBar(QWidget):
    """Chooses the tool and its options. `masks` are those known for sprites, by their keys."""

    changed = pyqtSignal()
    cut_made = pyqtSignal()
    """The selected object is the result."""

    def __init__(
        self, composition: Composition, view: MapView, masks: Mapping[str, Bools], end: QLayout
    ) -> None:
        super().__init__()
        self._composition, self._view, self._masks = composition, view, masks
        self.brushes = {
            "Blur": BrushTool(composition, "erase", 110),
            "Paint": BrushTool(composition, "paint", 24),
            "Restore": RestoreTool(composition, 110),
        }
        self.cutter = CutTool(composition, view, self._finish_cut)
        self._tools: dict[str, Tool] = {
            "Arrange": ArrangeTool(composition, view),
            "Inspect": view.pick_tool,
            "Cut Out": self.cutter,
            **self.brushes,
        }
        self.tools = Segments(
            [(n, n, f"{n}: {t.lower()} ({k})") for n, (_, k, t) in _TOOLS.items()]
        )
        for name, (icon, _, _) in _TOOLS.items():
            give_icon(self.tools.buttons[name], icon)
        self.tools.chosen.connect(self.use)
        self._hint = ElidedLabel(role="hint")
        self._brush_options, self._cut_options = self._brush_row(), self._cut_row()
        self._options = stack(self._hint, self._brush_options, self._cut_options)
        self._options.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._grid.addWidget(self.tools, 0, 0)
        self._grid.addWidget(self._options, 0, 1)
        self._grid.addLayout(end, 0, 2)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        keep_fresh(self._offer_mask, composition.selected_changed, composition.changed)
        self.use("Arrange")

    @property
    def current(self) -> str:
        return self.tools.current

    def use(self, name: str) -> None:
        self._composition.end_drag()
        self.cutter.abandon()
        self.tools.set_current(name)
        self._name_tool()
        self._view.set_tool(self._tools[name])
        self._hint.setText(_TOOLS[name][2])
        page = self._brush_options if name in self.brushes else self._hint
        self._options.setCurrentWidget(self._cut_options if name == "Cut Out" else page)
        self.colour.setVisible(name == "Paint")
        self.restore_all.setVisible(name == "Restore")
        if name in self.brushes:
            self.brush_size.setValue(self.brushes[name].size)
        self.changed.emit()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if self._narrow:
            self._grid.addWidget(self._options, 1, 0, 1, 3)
        else:
            self._grid.addWidget(self._options, 0, 1)
        self._name_tool()

    @property
    def _narrow(self) -> bool:
        return self.width() < theme.px(_ONE_LINE)

    def _name_tool(self) -> None:
        """The one in use, unless its options need the room."""
        roomy = not self._narrow and self.current != "Cut Out"
        for key, each in self.tools.buttons.items():
            each.setText(key if roomy and key == self.current else "")
            refresh_icon(each)

    def menu_entries(self) -> list[QAction]:
        return [action(self, n, partial(self.use, n), key) for n, (_, key, _) in _TOOLS.items()]

    def _brush_row(self) -> QWidget:
        self.brush_size = described(Slider(), "Size of the brush")
        self.brush_size.setRange(4, 300)
        self.brush_size.setSingleStep(4)
        self.brush_size.setFixedWidth(90)
        self.brush_size.valueChanged.connect(self._resize_brush)
        self.colour = ColourButton("Colour of the paint", self.brushes["Paint"].colour)
        self.colour.chosen.connect(partial(setattr, self.brushes["Paint"], "colour"))
        self.restore_all = tool_button(
            "broom", "Restore all", "Undo all blurring, paint and trimming", self._restore_all
        )
        size = (label("Size", "muted"), self.brush_size)
        return holder(row(*size, self.colour, self.restore_all, None))

    def _cut_row(self) -> QWidget:
        self.cut_shape = Segments(
            [
                ("object", "Object", "Click an object in a photo, or drag a box round it"),
                ("lasso", "Lasso", "Draw around what to keep"),
                ("box", "Box", "Drag a box to keep"),
            ]
        )
        self.cut_shape.chosen.connect(partial(setattr, self.cutter, "shape"))
        self.by_mask = button(
            "Mask", "Cut the selected picture out by its mask, if it has one", self._cut_by_mask
        )
        return holder(row(self.cut_shape, self.by_mask, None))

    def _resize_brush(self, size: int) -> None:
        if brush := self.brushes.get(self.current):
            brush.size = size

    def _restore_all(self) -> None:
        scene = clear_strokes(_untrimmed(self._composition.scene))
        for item in scene.objects:
            scene = clear_strokes(scene, item.id)
        self._composition.edit(scene)

    def _offer_mask(self) -> None:
        item = self._composition.selected_object
        self.by_mask.setEnabled(item is not None and item.sprite.key in self._masks)

    def _cut_by_mask(self) -> None:
        scene, item = self._composition.scene, self._composition.selected_object
        if item:
            mask = self._masks[item.sprite.key]
            self.cutter.cut(scene, item.id, partial(mask_object, scene, item.id, mask))

    def _finish_cut(self) -> None:
        self.use("Arrange")
        self.cut_made.emit()
