"""Strokes for widgets that paint themselves."""

from collections.abc import Callable, Iterable, Sequence

from PyQt6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from explorer.widgets.theme import theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
MIDDLE = Qt.AlignmentFlag.AlignCenter
YELLOW = "#ffd75e"
"""Of a mask's border."""


class Painted(QWidget):
    """Shows whatever a function paints in its area."""

    _paint: Callable[[QPainter, QRectF], None] | None = None

    def draw(self, paint: Callable[[QPainter, QRectF], None] | None) -> None:
        self._paint = paint
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._paint:
            with QPainter(self) as painter:
                smooth(painter)
                self._paint(painter, QRectF(self.rect()))


def smooth(painter: QPainter) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)


def write(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str,
    align: Qt.AlignmentFlag = LEFT,
    bold: bool = False,
    size: int = 12,
) -> None:
    """One line, elided to fit."""
    font = QFont(painter.font())
    font.setPixelSize(theme.px(size))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    words = text.replace(" ", "").isalpha()  # File names and figures need their ends.
    mode = Qt.TextElideMode.ElideRight if words else Qt.TextElideMode.ElideMiddle
    shown = painter.fontMetrics().elidedText(text, mode, int(area.width()))
    painter.drawText(area, align, shown)


def rounded(area: QRectF, radius: float = 5) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(area, radius, radius)
    return path


def closed_path(points: Iterable[QPointF]) -> QPainterPath:
    path = QPainterPath()
    path.addPolygon(QPolygonF(points))
    path.closeSubpath()
    return path


def draw_fitted(painter: QPainter, area: QRectF, image: QImage) -> QRectF:
    """In the middle of `area`, in its own proportions, with round corners. Returns where."""
    place = QRectF(area)
    place.setSize(QSizeF(image.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    place.moveCenter(area.center())
    painter.save()
    painter.setClipPath(rounded(place), Qt.ClipOperation.IntersectClip)
    painter.drawImage(place, image)
    painter.restore()
    return place


def placed(area: QRectF, points: Iterable[Sequence[float]]) -> list[QPointF]:
    """`points` are (x, y), from 0 to 1 across `area`."""
    left, top, width, height = area.x(), area.y(), area.width(), area.height()
    return [QPointF(left + x * width, top + y * height) for x, y in points]


def stroke(
    painter: QPainter, lines: list[QLineF], colour: str = "white", width: float = 1.5
) -> None:
    """Light on dark, which shows on any picture."""
    for pen in (QPen(QColor(0, 0, 0, 150), 2.3 * width), QPen(QColor(colour), width)):
        painter.setPen(pen)
        painter.drawLines(lines)  # type: ignore[call-overload]


def paint_border(
    painter: QPainter,
    area: QRectF,
    polygons: Iterable[Iterable[Sequence[float]]],
    colour: str = "white",
    width: float = 1.5,
) -> None:
    """Of an outline, or a mask's contours. An edge that is also run backwards leads to a hole."""
    for polygon in polygons:
        corners = [(point.x(), point.y()) for point in placed(area, polygon)]
        edges = set(zip(corners, corners[1:] + corners[:1], strict=True))
        stroke(painter, [QLineF(*a, *b) for a, b in edges if (b, a) not in edges], colour, width)
