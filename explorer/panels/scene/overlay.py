"""Between a scene's pixels and a canvas, and marks that show on any picture."""

from collections.abc import Iterable

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen

from core.scene import Scene, SceneObject
from core.scene.geometry import object_at
from core.scene.values import Point
from explorer.widgets.canvas import PictureCanvas

_REACH = 7
"""How near, on screen, a click must be to a thin object."""


def in_scene(scene: Scene, point: QPointF) -> Point:
    """From picture units."""
    return point.x() * scene.size[0], point.y() * scene.size[1]


def on_screen(canvas: PictureCanvas, scene: Scene, points: Iterable[Point]) -> list[QPointF]:
    origin, zoom = canvas.picture_rect(), magnification(canvas, scene)
    down = origin.height() / scene.size[1]
    return [origin.topLeft() + QPointF(x * zoom, y * down) for x, y in points]


def magnification(canvas: PictureCanvas, scene: Scene) -> float:
    """Screen pixels for each of the scene's."""
    return max(canvas.picture_rect().width() / scene.size[0], 1e-6)


def object_under(canvas: PictureCanvas, scene: Scene, point: QPointF) -> SceneObject | None:
    return object_at(scene, *in_scene(scene, point), _REACH / magnification(canvas, scene))


def outline_path(painter: QPainter, path: QPainterPath, faint: bool = False) -> None:
    """White on a shadow."""
    painter.strokePath(path, QPen(QColor(0, 0, 0, 40 if faint else 110), 3))
    painter.strokePath(path, QPen(QColor(255, 255, 255, 130 if faint else 255), 1))


def paint_tag(painter: QPainter, room: QRectF, below: QPointF, name: str, value: str) -> None:
    """A name and a number on a pill that hangs from a point, and stays within `room`."""
    metrics = painter.fontMetrics()
    name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, 11 * metrics.height())
    text = f"{name}  {value}".strip()
    height = metrics.height() + 6
    pill = QRectF(0, 0, metrics.horizontalAdvance(text) + height, height)
    left = min(max(below.x() - pill.width() / 2, room.left() + 4), room.right() - pill.width() - 4)
    pill.moveTo(left, min(max(below.y() + 8, room.top() + 4), room.bottom() - height - 4))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(20, 20, 26, 215))
    painter.drawRoundedRect(pill, height / 2, height / 2)
    painter.setPen(QColor("white"))
    painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
