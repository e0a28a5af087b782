"""Strokes for widgets that paint themselves."""

from collections.abc import Iterable, Sequence

from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath

from explorer.widgets.theme import theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
MIDDLE = Qt.AlignmentFlag.AlignCenter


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
