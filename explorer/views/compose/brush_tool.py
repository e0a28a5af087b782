"""Erasing, painting and restoring by hand."""

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QMouseEvent, QPainter, QPainterPath

from core.scene import add_stroke
from core.scene import values as scene_values
from core.scene.edits import extend_stroke
from explorer.session.composition import Composition
from explorer.views.common.canvas import PictureCanvas, Tool
from explorer.views.scene.overlay import (
    in_scene,
    magnification,
    object_under,
    outline_path,
    paint_tag,
)


class BrushTool(Tool):
    """A stroke belongs to the object on which it begins, or else to the canvas."""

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
        item = object_under(canvas, self._composition.scene, point)
        self._on, self._target = (item.id, item.name) if item else (None, self._canvas_word)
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

    @property
    def _canvas_word(self) -> str:
        return "Over everything" if self.kind == "paint" else "Backdrop"
