"""Colours and strokes that the audit's widgets share."""

from PyQt6.QtCore import QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath

from core.analysis.audit.verdicts import Outcome
from explorer.widgets.theme import theme

AMBER = "#f09a1a"
"""For what is background-driven: red, blue and green mean evidence."""
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
MIDDLE = Qt.AlignmentFlag.AlignCenter


def verdict_ink(outcome: Outcome | None) -> str:
    """For a verdict's name, on a panel."""
    if outcome in ("background_driven", "misled"):
        return theme.colours.warning
    return theme.colours.accent if outcome == "passes" else theme.colours.muted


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
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width()))
    painter.drawText(area, align, shown)


def rounded(area: QRectF, radius: float = 5) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(area, radius, radius)
    return path


def draw_fitted(painter: QPainter, area: QRectF, image: QImage) -> None:
    """In the middle of `area`, in its own proportions, with round corners."""
    if image.isNull():
        return
    place = QRectF(area)
    place.setSize(QSizeF(image.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    place.moveCenter(area.center())
    painter.save()
    painter.setClipPath(rounded(place), Qt.ClipOperation.IntersectClip)
    painter.drawImage(place, image)
    painter.restore()
