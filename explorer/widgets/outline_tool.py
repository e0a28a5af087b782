"""Drawing and reshaping polygons and boxes on a picture, with the mouse or the keyboard."""

from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QLineF, QObject, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from core.imaging.outline import Outline, Point, Polygon
from explorer.state.history import History
from explorer.widgets.canvas import PictureCanvas, Tool
from explorer.widgets.painting import placed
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


class SketchHistory(QObject):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.steps = History(Sketch())

    @property
    def sketch(self) -> Sketch:
        return self.steps.present

    def commit(self, sketch: Sketch) -> None:
        self._go(self.steps.visit(sketch))

    def reset(self, sketch: Sketch) -> None:
        self._go(replace(self.steps, present=sketch))

    def undo(self) -> None:
        self._go(self.steps.back())

    def redo(self) -> None:
        self._go(self.steps.forward())

    def _go(self, steps: History[Sketch]) -> None:
        if steps is not self.steps:
            self.steps = steps
            self.changed.emit()


class OutlineTool(Tool):
    def __init__(self, history: SketchHistory) -> None:
        self.history = history
        self.boxes = False
        self.pointer = QPointF(0.5, 0.5)
        self.by_keyboard = False
        self._held: tuple[int, int] | None = None
        """The part and the corner being moved."""
        self._anchor: Point | None = None
        """Where the box being drawn began."""
        history.changed.connect(self.let_go)

    @property
    def holding(self) -> bool:
        return self._held is not None or self._anchor is not None

    def let_go(self) -> None:
        self._held = self._anchor = None

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self.hover(canvas, point)
        self.begin(canvas)

    def drag(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self.hover(canvas, point)

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self.hover(canvas, point)
        self.end(canvas)

    def hover(self, canvas: PictureCanvas, point: QPointF, by_keyboard: bool = False) -> None:
        self.pointer = QPointF(min(max(point.x(), 0), 1), min(max(point.y(), 0), 1))
        self.by_keyboard = by_keyboard
        canvas.update()

    def begin(self, canvas: PictureCanvas) -> None:
        sketch = self.history.sketch
        if sketch.unfinished:
            self._continue_polygon(canvas, sketch)
        elif corner := self._corner_at_pointer(canvas):
            self._held = corner
        elif self.boxes:
            self._anchor = self._here
        else:
            self.history.commit(replace(sketch, unfinished=(self._here,)))

    def end(self, canvas: PictureCanvas) -> None:
        start = self._anchor
        if self._held:
            start = self.history.sketch.parts[self._held[0]][self._held[1]]
        if start and self._distances(canvas, (start,))[0] > (_REACH if self._anchor else 0.5):
            self.history.commit(self._preview())
        self.let_go()

    def delete_corner(self, canvas: PictureCanvas) -> None:
        """A part that is left with two corners, or a box, goes altogether."""
        sketch = self.history.sketch
        if sketch.unfinished:
            self.history.commit(replace(sketch, unfinished=sketch.unfinished[:-1]))
        elif found := self._corner_at_pointer(canvas):
            part, corner = sketch.parts[found[0]], found[1]
            rest = () if is_box(part) else part[:corner] + part[corner + 1 :]
            self.history.commit(sketch.with_part(found[0], rest))

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        sketch = self._preview()
        for part in sketch.parts:
            _paint_part(painter, _on_canvas(canvas, part))
        if sketch.unfinished:
            points = _on_canvas(canvas, (*sketch.unfinished, self._here))
            stroke(painter, list(map(QLineF, points, points[1:])))
        for part in (*sketch.parts, sketch.unfinished):
            if len(part) <= _MOST_HANDLES:
                _paint_handles(painter, _on_canvas(canvas, part), 3)
        if not self.holding and not sketch.unfinished and (at := self._corner_at_pointer(canvas)):
            _paint_handles(painter, _on_canvas(canvas, (sketch.parts[at[0]][at[1]],)), 5)
        if self.by_keyboard:
            centre = canvas.to_widget(self.pointer)
            stroke(painter, [QLineF(centre + 4 * d, centre + 13 * d) for d in _ARROWS.values()])

    @property
    def _here(self) -> Point:
        return self.pointer.x(), self.pointer.y()

    def _continue_polygon(self, canvas: PictureCanvas, sketch: Sketch) -> None:
        """A click on the first corner closes it, and so does a second one on the last."""
        first, last = self._distances(canvas, (sketch.unfinished[0], sketch.unfinished[-1]))
        if first > _REACH and last > 2:
            self.history.commit(replace(sketch, unfinished=(*sketch.unfinished, self._here)))
        elif len(sketch.unfinished) > 2:
            self.history.commit(sketch.closed())

    def _preview(self) -> Sketch:
        sketch = self.history.sketch
        if self._anchor:
            return Sketch((*sketch.parts, _box(self._anchor, self._here)))
        if not self._held:
            return sketch
        index, corner = self._held
        part = sketch.parts[index]
        if self.boxes and is_box(part):
            return sketch.with_part(index, _box(part[corner - 2], self._here))
        return sketch.with_part(index, tuple(self._here if p == part[corner] else p for p in part))

    def _distances(self, canvas: PictureCanvas, points: Polygon) -> list[float]:
        area = canvas.picture_rect()
        offsets = (np.array(points) - self._here) * (area.width(), area.height())
        return list(np.hypot(*offsets.T).tolist())

    def _corner_at_pointer(self, canvas: PictureCanvas) -> tuple[int, int] | None:
        near = [
            (distance, index, corner)
            for index, part in enumerate(self.history.sketch.parts)
            for corner, distance in enumerate(self._distances(canvas, part))
            if distance <= _REACH
        ]
        return min(near)[1:] if near else None


class OutlineCanvas(PictureCanvas):
    """The arrow keys move a pointer, and Space does what the mouse's button does."""

    def __init__(self, history: SketchHistory) -> None:
        super().__init__()
        self.tool = self.pen = OutlineTool(history)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        history.changed.connect(self.update)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key, pen = Qt.Key(event.key()) if event else None, self.pen
        if event and key in _ARROWS:
            fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._move_pointer(_ARROWS[key] * (_FINE_STEP if fine else _STEP))
        elif key == Qt.Key.Key_Space:
            pen.hover(self, pen.pointer, by_keyboard=True)
            (pen.end if pen.holding else pen.begin)(self)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            pen.history.commit(pen.history.sketch.closed())
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            pen.delete_corner(self)
        elif key == Qt.Key.Key_Escape and (pen.holding or pen.history.sketch.unfinished):
            pen.let_go()
            pen.history.commit(Sketch(pen.history.sketch.parts))
            self.update()
        else:
            super().keyPressEvent(event)

    def _move_pointer(self, step: QPointF) -> None:
        position = self.to_widget(self.pen.pointer) + step
        self.pen.hover(self, self.to_picture(position), by_keyboard=True)
        if not self.room().contains(position):
            self.camera.look_at(self.pen.pointer, self.camera.zoom)


def stroke(painter: QPainter, lines: list[QLineF], colour: str = "white") -> None:
    """Light on dark, which shows on any picture."""
    for pen in (QPen(QColor(0, 0, 0, 190), 3.5), QPen(QColor(colour), 1.5)):
        painter.setPen(pen)
        painter.drawLines(lines)  # type: ignore[call-overload]


def _on_canvas(canvas: PictureCanvas, part: Polygon) -> list[QPointF]:
    return placed(canvas.picture_rect(), part)


def _paint_part(painter: QPainter, points: list[QPointF]) -> None:
    tint = QColor(DARK.accent)
    tint.setAlpha(90)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(tint)
    painter.drawPolygon(QPolygonF(points), Qt.FillRule.WindingFill)
    corners = [(point.x(), point.y()) for point in points]
    edges = set(zip(corners, corners[1:] + corners[:1], strict=True))
    # An edge that is also run backwards only leads to a hole.
    stroke(painter, [QLineF(*a, *b) for a, b in edges if (b, a) not in edges])


def _paint_handles(painter: QPainter, points: list[QPointF], radius: float) -> None:
    painter.setPen(QPen(QColor("black"), 1))
    painter.setBrush(QColor("white"))
    for point in points:
        painter.drawRect(QRectF(point.x() - radius, point.y() - radius, 2 * radius, 2 * radius))


def _box(corner: Point, opposite: Point) -> Polygon:
    return Outline.box(*corner, *opposite).polygons[0]


def is_box(part: Polygon) -> bool:
    return len(part) == 4 and part == _box(part[0], part[2])
