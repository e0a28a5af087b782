"""Moving, scaling and turning objects by hand."""

import math
from dataclasses import dataclass
from typing import Literal

from PyQt6.QtCore import QLineF, QPointF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen

from core.base.text import signed
from core.scene import Scene, SceneObject, move_object, rotate_object, scale_object
from core.scene.geometry import corners
from core.scene.values import Point
from explorer.panels.scene.overlay import in_scene, object_under, on_screen, outline_path, paint_tag
from explorer.panels.stage.map_view import MapView
from explorer.session.composition import Composition, written_shares
from explorer.widgets.canvas import PictureCanvas, Tool, is_inside
from explorer.widgets.painting import closed_path
from explorer.widgets.theme import LIGHT

Motion = Literal["move", "scale", "rotate"]

_HANDLE, _GRAB_REACH, _STALK = 4.5, 10, 22
_LEAST_DRAG = 3
_NARROW = 340
"""A canvas this small has no room for a tag."""
_SNAP_DEGREES = 15


@dataclass(frozen=True)
class _Grip:
    motion: Motion
    item: SceneObject
    start: Point

    def applied(self, scene: Scene, at: Point, snap: bool) -> Scene:
        item = self.item
        centre, start, end = (complex(*point) for point in (item.centre, self.start, at))
        if self.motion == "move":
            by = end - start
            if snap:
                by = by.real if abs(by.real) > abs(by.imag) else by.imag * 1j
            return move_object(scene, item.id, ((centre + by).real, (centre + by).imag))
        change = (end - centre) / ((start - centre) or 1)
        if self.motion == "scale":
            return scale_object(scene, item.id, item.scale * change.real)
        angle = item.angle + math.degrees(math.atan2(change.imag, change.real))
        step = _SNAP_DEGREES if snap else 1
        return rotate_object(scene, item.id, round(angle / step) * step)


class ArrangeTool(Tool):
    """Drag an object to move it, a corner to scale it and the knob to turn it. Shift snaps."""

    def __init__(self, composition: Composition, view: MapView) -> None:
        self._composition, self._repaint = composition, view.repaint_canvases
        self._grip: _Grip | None = None
        self._moved = False
        self._hovered: int | None = None
        composition.selected_changed.connect(self._repaint)
        composition.changed.connect(self._let_go_if_ended)

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._composition.end_drag()
        self._grip, self._moved = self._grip_at(canvas, point), False
        self._composition.select(self._grip.item.id if self._grip else None)
        if self._grip and self._grip.motion == "move":
            canvas.setCursor(Qt.CursorShape.ClosedHandCursor)

    def drag(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        grip, scene = self._grip, self._composition.scene
        if grip is None or self._composition.selected != grip.item.id:
            return
        (start,) = on_screen(canvas, scene, [grip.start])
        if self._moved or (event.position() - start).manhattanLength() >= _LEAST_DRAG:
            snap = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._composition.drag(grip.applied(scene, in_scene(scene, point), snap))
            self._moved = True

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._grip = None
        self._composition.end_drag()
        self.hover(canvas, point)

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None:
        grip = self._grip_at(canvas, point)
        canvas.setCursor(self._cursor(grip))
        if (hovered := grip.item.id if grip else None) != self._hovered:
            self._hovered = hovered
            self._repaint()

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        for item in self._composition.scene.objects:
            selected = item.id == self._composition.selected
            if selected or (item.id == self._hovered and canvas.underMouse()):
                points = on_screen(canvas, self._composition.scene, corners(item))
                outline_path(painter, closed_path(points), faint=not selected)
                if selected:
                    _paint_handles(painter, points, _knob(canvas, points))
                self._paint_tag(canvas, painter, item, points)

    def _paint_tag(
        self, canvas: PictureCanvas, painter: QPainter, item: SceneObject, points: list[QPointF]
    ) -> None:
        explained, roomy = self._composition.inspection.explained, canvas.width() > _NARROW
        shares = written_shares(explained) if explained and roomy else None
        share = shares.objects.get(item.id) if shares else None
        if share is not None:
            below = QPointF((points[0].x() + points[2].x()) / 2, max(p.y() for p in points))
            room = canvas.picture_rect().intersected(canvas.room())
            paint_tag(painter, room, below, item.name, signed(share) if item.visible else "hidden")

    def _grip_at(self, canvas: PictureCanvas, point: QPointF) -> _Grip | None:
        scene, selected = self._composition.scene, self._composition.selected_object
        at, position = in_scene(scene, point), canvas.to_widget(point)
        points = on_screen(canvas, scene, corners(selected)) if selected else []
        if selected:
            if QLineF(position, _knob(canvas, points)).length() <= _GRAB_REACH:
                return _Grip("rotate", selected, at)
            # The middle of a tiny object must stay free, for moving it.
            reach = min(_GRAB_REACH, QLineF(points[0], points[2]).length() / 4)
            if any(QLineF(position, corner).length() < reach for corner in points):
                return _Grip("scale", selected, at)
        item = object_under(canvas, scene, point) if is_inside(point) else None
        if item is None and closed_path(points).contains(position):
            item = selected
        return _Grip("move", item, at) if item else None

    @staticmethod
    def _cursor(grip: _Grip | None) -> Qt.CursorShape:
        if grip is None:
            return Qt.CursorShape.ArrowCursor
        if grip.motion == "scale":
            x, y = (a - b for a, b in zip(grip.start, grip.item.centre, strict=True))
            return Qt.CursorShape.SizeFDiagCursor if x * y > 0 else Qt.CursorShape.SizeBDiagCursor
        moves = grip.motion == "move"
        return Qt.CursorShape.OpenHandCursor if moves else Qt.CursorShape.PointingHandCursor

    def _let_go_if_ended(self) -> None:
        """Esc or an undo may end a drag while the button is still down."""
        self._hovered = None  # It may no longer lie under the pointer.
        if not self._composition.dragging:
            self._grip = None
            self._repaint()


def _knob(canvas: PictureCanvas, points: list[QPointF]) -> QPointF:
    """Beyond the top edge, or within it where the canvas ends there."""
    top, middle = (points[0] + points[1]) / 2, (points[0] + points[2]) / 2
    length = QLineF(middle, top).length()
    stalk = (top - middle) * (_STALK / length) if length else QPointF(0, -_STALK)
    return top + stalk if canvas.room().contains(top + stalk * 1.2) else top - stalk


def _paint_handles(painter: QPainter, points: list[QPointF], knob: QPointF) -> None:
    outline_path(painter, closed_path([(points[0] + points[1]) / 2, knob]))
    painter.setPen(QPen(QColor(LIGHT.accent), 1.5))
    painter.setBrush(QColor("white"))
    for corner in points:
        painter.drawEllipse(corner, _HANDLE, _HANDLE)
    painter.setPen(QPen(QColor("white"), 1.5))
    painter.setBrush(QColor(LIGHT.accent))
    painter.drawEllipse(knob, _HANDLE + 1, _HANDLE + 1)
