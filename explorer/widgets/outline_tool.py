"""Drawing and reshaping polygons and boxes on a picture, with the mouse or the keyboard."""

from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from core.imaging.outline import Outline, Point, Polygon
from explorer.state.history import History
from explorer.widgets.canvas import PictureCanvas, Tool
from explorer.widgets.painting import paint_border, placed, stroke
from explorer.widgets.theme import DARK

_REACH = 8
_MOST_HANDLES = 150
_STEP, _FINE_STEP = 10, 1
_ARROWS = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}


@dataclass(frozen=True)
class Sketch:
    parts: tuple[Polygon, ...] = ()
    unfinished: Polygon = ()

    def closed(self) -> "Sketch":
        """Fewer than three corners enclose nothing, and are dropped."""
        return Sketch((*self.parts, self.unfinished) if len(self.unfinished) > 2 else self.parts)

    def outline(self) -> Outline | None:
        parts = self.closed().parts
        return Outline(parts) if parts else None

    def with_part(self, index: int, part: Polygon) -> "Sketch":
        kept = (part,) if len(part) > 2 else ()
        return replace(self, parts=(*self.parts[:index], *kept, *self.parts[index + 1 :]))


class OutlineCanvas(PictureCanvas, Tool):
    """The arrow keys move a pointer, and Space does what the mouse's button does."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.tool, self.history = self, History(Sketch())
        self.boxes = self._by_keyboard = False
        self._pointer: Point = (0.5, 0.5)
        self._anchor: Point | None = None
        """Where the button went down, on a corner or to draw a box."""
        self._held: tuple[int, int] | None = None
        """The part and the corner being moved."""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def sketch(self) -> Sketch:
        return self.history.present

    def commit(self, sketch: Sketch) -> None:
        self.go(self.history.visit(sketch))

    def go(self, history: History[Sketch]) -> None:
        self.history, self._anchor, self._held = history, None, None
        self.update()
        self.changed.emit()

    def hover(self, canvas: PictureCanvas, point: QPointF, by_keyboard: bool = False) -> None:
        self._pointer = min(max(point.x(), 0), 1), min(max(point.y(), 0), 1)
        self._by_keyboard = by_keyboard
        self.update()

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self.hover(self, point)
        self._begin()

    def drag(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self.hover(self, point)

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self.hover(self, point)
        self._end()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key, pointer = Qt.Key(event.key()) if event else None, QPointF(*self._pointer)
        if event and key in _ARROWS:
            fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            position = self.to_widget(pointer) + _ARROWS[key] * (_FINE_STEP if fine else _STEP)
            self.hover(self, self.to_picture(position), by_keyboard=True)
            if not self.room().contains(position):
                self.camera.look_at(QPointF(*self._pointer), self.camera.zoom)
        elif key == Qt.Key.Key_Space:
            self.hover(self, pointer, by_keyboard=True)
            (self._end if self._anchor else self._begin)()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.commit(self.sketch.closed())
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._delete_corner()
        elif key == Qt.Key.Key_Escape and (self._anchor or self.sketch.unfinished):
            self.commit(Sketch(self.sketch.parts))
        else:
            super().keyPressEvent(event)

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        sketch, area = self._preview(), self.picture_rect()
        tint = QColor(DARK.accent)
        tint.setAlpha(90)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint)
        for part in sketch.parts:
            painter.drawPolygon(QPolygonF(placed(area, part)), Qt.FillRule.WindingFill)
        paint_border(painter, area, sketch.parts)
        *corners, pointer = placed(area, (*sketch.unfinished, self._pointer))
        stroke(painter, list(map(QLineF, corners, [*corners[1:], pointer])))
        for part in (*sketch.parts, sketch.unfinished):
            if len(part) <= _MOST_HANDLES:
                _paint_handles(painter, placed(area, part), 3)
        if not self._anchor and not sketch.unfinished and (at := self._corner_at_pointer()):
            _paint_handles(painter, placed(area, [sketch.parts[at[0]][at[1]]]), 5)
        if self._by_keyboard:
            stroke(painter, [QLineF(pointer + 4 * d, pointer + 13 * d) for d in _ARROWS.values()])

    def _begin(self) -> None:
        if self.sketch.unfinished:
            self._continue_polygon(self.sketch)
        elif (held := self._corner_at_pointer()) or self.boxes:
            self._anchor, self._held = self._pointer, held
        else:
            self.commit(replace(self.sketch, unfinished=(self._pointer,)))

    def _continue_polygon(self, sketch: Sketch) -> None:
        """A click on the first corner closes it, and so does a second one on the last."""
        first, last = self._distances((sketch.unfinished[0], sketch.unfinished[-1]))
        if first > _REACH and last > 2:
            self.commit(replace(sketch, unfinished=(*sketch.unfinished, self._pointer)))
        elif len(sketch.unfinished) > 2:
            self.commit(sketch.closed())

    def _end(self) -> None:
        if self._anchor:
            moved = self._distances((self._anchor,))[0] > (0.5 if self._held else _REACH)
            self.commit(self._preview() if moved else self.sketch)

    def _delete_corner(self) -> None:
        """A part that is left with two corners, or a box, goes altogether."""
        sketch = self.sketch
        if sketch.unfinished:
            self.commit(replace(sketch, unfinished=sketch.unfinished[:-1]))
        elif found := self._corner_at_pointer():
            part, corner = sketch.parts[found[0]], found[1]
            rest = () if is_box(part) else part[:corner] + part[corner + 1 :]
            self.commit(sketch.with_part(found[0], rest))

    def _preview(self) -> Sketch:
        sketch, here = self.sketch, self._pointer
        if not self._held:
            return Sketch((*sketch.parts, _box(self._anchor, here))) if self._anchor else sketch
        index, corner = self._held
        part = sketch.parts[index]
        if self.boxes and is_box(part):
            return sketch.with_part(index, _box(part[corner - 2], here))
        return sketch.with_part(index, tuple(here if p == part[corner] else p for p in part))

    def _distances(self, points: Polygon) -> list[float]:
        """From the pointer, on screen."""
        area = self.picture_rect()
        offsets = (np.array(points) - self._pointer) * (area.width(), area.height())
        return list(np.hypot(*offsets.T).tolist())

    def _corner_at_pointer(self) -> tuple[int, int] | None:
        near = [
            (distance, index, corner)
            for index, part in enumerate(self.sketch.parts)
            for corner, distance in enumerate(self._distances(part))
            if distance <= _REACH
        ]
        return min(near)[1:] if near else None


def _paint_handles(painter: QPainter, points: list[QPointF], radius: float) -> None:
    painter.setPen(QPen(QColor("black"), 1))
    painter.setBrush(QColor("white"))
    for point in points:
        painter.drawRect(QRectF(point.x() - radius, point.y() - radius, 2 * radius, 2 * radius))


def _box(corner: Point, opposite: Point) -> Polygon:
    return Outline.box(*corner, *opposite).polygons[0]


def is_box(part: Polygon) -> bool:
    return len(part) == 4 and part == _box(part[0], part[2])
