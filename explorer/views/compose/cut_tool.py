"""Cutting out by a lasso or a box."""

from collections.abc import Callable

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPolygonF

from core.errors import UsageError
from core.scene import Scene, cut_out
from explorer.session.composition import Composition
from explorer.views.common.canvas import PictureCanvas, Tool
from explorer.views.scene.overlay import closed_path, in_scene, object_under, outline_path

_SMALLEST = 6
"""On screen. Anything smaller was a slip of the hand."""


class CutTool(Tool):
    """It trims the object at the line's start or middle, or else lifts part of the backdrop."""

    def __init__(self, composition: Composition, finished: Callable[[], object]) -> None:
        self._composition, self._finished = composition, finished
        self.boxed = False
        self._points: list[QPointF] = []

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
        bounds = QPolygonF(line).boundingRect()
        size = canvas.to_widget_rect(bounds).size()
        if len(line) > 2 and min(size.width(), size.height()) >= _SMALLEST:
            item = object_under(canvas, scene, line[0]) or object_under(
                canvas, scene, bounds.center()
            )
            points, on = [in_scene(scene, each) for each in line], item.id if item else None
            self.cut(lambda: cut_out(scene, points, on), on)

    def cut(self, work: Callable[[], Scene], on: int | None) -> None:
        """Do the cutting off this thread, and select what was cut out."""
        composition, before = self._composition, self._composition.scene
        messages = composition.session.messages

        def done(scene: Scene) -> None:
            if composition.scene != before:
                messages.warn("The scene changed meanwhile, so nothing was cut out. Try again.")
                return
            composition.edit(scene)
            composition.select(on or scene.objects[-1].id)
            self._finished()

        def failed(error: Exception) -> None:
            if isinstance(error, UsageError):
                messages.warn(f"Nothing was cut out: {error}.")
            else:
                messages.fail(error)

        composition.session.jobs.errands.run(work, done, failed)

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None:
        canvas.setCursor(Qt.CursorShape.CrossCursor)

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if len(self._points) > 1:
            kept = closed_path(map(canvas.to_widget, self._line()))
            shade = closed_path(_corners(canvas.picture_rect()))
            shade.addPath(kept)
            painter.fillPath(shade, QColor(0, 0, 0, 90))
            outline_path(painter, kept)

    def _line(self) -> list[QPointF]:
        if self.boxed and self._points:
            return _corners(QRectF(self._points[0], self._points[-1]))
        return self._points


def _corners(rect: QRectF) -> list[QPointF]:
    return [rect.topLeft(), rect.topRight(), rect.bottomRight(), rect.bottomLeft()]
