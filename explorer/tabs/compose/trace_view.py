"""The score over the recent edits, with each flip marked."""

from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.text import signed
from explorer.session.composition import Composition
from explorer.state.score_trace import ScoreTrace, flips
from explorer.state.words import short_pair
from explorer.widgets.controls import described, set_type_size
from explorer.widgets.theme import theme

_LEAST_LIMIT = 0.6
_TIP = "The score over your last edits. A ring marks where the other class took the lead."


class TraceView(QWidget):
    """Painted by hand, and only along with the shares, as it shares the drag's time."""

    def __init__(self, composition: Composition) -> None:
        super().__init__()
        self._composition = composition
        self.trace = ScoreTrace()
        self._classes = ("", "")
        self._recorded: object = None
        self._before: float | None = None
        self.setMinimumHeight(56)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        described(self, "Trace of the score", _TIP)
        composition.began.connect(self._restart)
        composition.inspection.changed.connect(self._record)
        composition.measured.connect(self.update)

    def sizeHint(self) -> QSize:
        return QSize(300, 64)

    def mark_before(self, score: float | None) -> None:
        if score != self._before:
            self._before = score
            self.update()

    def _restart(self) -> None:
        self.trace.clear()
        self._recorded = None

    def _record(self) -> None:
        explained = self._composition.inspection.explained
        if explained and explained.request.source is not self._recorded:
            self._recorded, self._classes = explained.request.source, short_pair(explained.why)
            self.trace.add(self._composition.steps_taken, explained.why.score)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        points, ends = self.trace.curve()
        if not points:
            return
        limit = max(_LEAST_LIMIT, abs(self._before or 0), *(abs(score) for _, score in points))
        room = QRectF(self.rect()).adjusted(0, 0, -6, 0)
        middle, reach = room.center().y(), max(room.height() / 2 - 17, room.height() / 4) / limit
        line = [QPointF(x * room.width(), middle - score * reach) for x, score in points]
        with QPainter(self) as painter:
            set_type_size(painter, theme.px(12))
            self._paint_frame(painter, room, ends)
            if self._before is not None:
                self._paint_before(painter, room, middle - self._before * reach)
            _paint_curve(painter, room, line)
            _paint_flips(painter, room, flips(points), points[-1][1] > 0)
            _paint_dot(painter, line[-1], theme.colours.of_sign(points[-1][1]), theme.colours.panel)

    def _paint_frame(self, painter: QPainter, room: QRectF, ends: list[float]) -> None:
        colours, align, middle = theme.colours, Qt.AlignmentFlag, int(room.center().y())
        painter.setPen(QColor(colours.border))
        painter.drawLine(0, middle, int(room.width()), middle)
        for x in (int(end * room.width()) for end in ends):
            painter.drawLine(x, middle - 3, x, middle + 3)
        sides = ((colours.red, align.AlignTop), (colours.blue, align.AlignBottom))
        for name, (colour, side) in zip(self._classes, sides, strict=True):
            text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 130)
            painter.setPen(QColor(colour))
            painter.drawText(room, side | Qt.TextFlag.TextSingleLine, text)
        painter.setPen(QColor(colours.muted))
        painter.drawText(room, align.AlignTop | align.AlignRight, "Score over the last edits")

    def _paint_before(self, painter: QPainter, room: QRectF, y: float) -> None:
        painter.setPen(QPen(QColor(theme.colours.muted), 1, Qt.PenStyle.DashLine))
        painter.drawLine(0, int(y), int(room.width()), int(y))
        corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
        painter.drawText(room, corner, f"- - before {signed(self._before or 0)}")


def _paint_curve(painter: QPainter, room: QRectF, line: list[QPointF]) -> None:
    middle, half = room.center().y(), room.height() / 2
    area = QPolygonF([QPointF(0, middle), *line, QPointF(line[-1].x(), middle)])
    for top, name in ((0.0, theme.colours.red), (middle, theme.colours.blue)):
        painter.save()
        painter.setClipRect(QRectF(0, top, room.width() + 6, half).toRect())
        wash = QColor(name)
        wash.setAlpha(45)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(wash)
        painter.drawPolygon(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(name), 1))  # Wider lines cost ten times as much.
        painter.drawPolyline(QPolygonF(line))
        painter.drawPolyline(QPolygonF(line).translated(0, 0.7))
        painter.restore()


def _paint_flips(painter: QPainter, room: QRectF, places: list[float], above: bool) -> None:
    colours, middle = theme.colours, room.center().y()
    for x in places:
        _paint_dot(painter, QPointF(x * room.width(), middle), colours.panel, colours.accent)
    if places:
        left = min(places[-1] * room.width() + 7, room.width() - 18)
        painter.drawText(QPointF(left, middle + (15 if above else -7)), "flip")


def _paint_dot(painter: QPainter, at: QPointF, fill: str, rim: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(rim), 1.8))
    painter.setBrush(QColor(fill))
    painter.drawEllipse(at, 4.0, 4.0)
