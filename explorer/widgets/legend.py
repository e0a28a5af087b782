"""The colour scale with its real values, between the two classes that it names."""

from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.text import signed_small
from core.imaging.colours import RESPONSE_PALETTE, ColourScale
from explorer.widgets.controls import described, set_type_size
from explorer.widgets.images import to_qimage
from explorer.widgets.theme import theme

_GAP, _LEAST_BAR, _GOOD_BAR = 8, 48, 130
_UNDER_THE_MAP = "#d0d0d0"
"""Thin colours must look as they do over a picture, in the dark theme too."""
_TIP = (
    "How much one spot adds to the score. Zero is in the middle. "
    "The few values beyond either end take that end's colour."
)


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scale: ColourScale | None = None
        self.classes = ("", "")
        self.numbered = True
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setProperty("role", "lead")
        described(self, "Legend", _TIP)

    def sizeHint(self) -> QSize:
        return QSize(300, theme.px(34))

    def set_scale(
        self, scale: ColourScale | None, classes: tuple[str, str] = ("", ""), numbered: bool = True
    ) -> None:
        """Leave the numbers out where the maps on show have different scales."""
        if (scale, classes, numbered) != (self.scale, self.classes, self.numbered):
            self.scale, self.classes, self.numbered = scale, classes, numbered
            self.update()

    def end_names(self) -> tuple[str, str]:
        """Left and right."""
        if self._neutral:
            return "weak response", "strong response"
        return f"for {self.classes[1]}", f"for {self.classes[0]}"

    def fitted_names(self, metrics: QFontMetrics) -> tuple[str, str]:
        """The bar and the small words give way before a class's name does."""
        room = self.width() - 2 * _GAP
        left, right = self.end_names()
        if metrics.horizontalAdvance(left + right) > room - _GOOD_BAR:
            left, right = ("weak", "strong") if self._neutral else self.classes[::-1]
        room -= _LEAST_BAR
        elide = Qt.TextElideMode.ElideRight
        left = metrics.elidedText(
            left, elide, max(room // 2, room - metrics.horizontalAdvance(right))
        )
        return left, metrics.elidedText(right, elide, room - metrics.horizontalAdvance(left) + 1)

    @property
    def _neutral(self) -> bool:
        return self.scale is not None and self.scale.palette is RESPONSE_PALETTE

    def ticks(self) -> tuple[str, str, str]:
        if self.scale is None or not self.numbered:
            return "", "", ""
        low, high = self.scale.low, self.scale.high
        if self._neutral:
            return f"{low:.3g}", "", f"{high:.3g}"
        return f"≤ {signed_small(low)}", "0", f"≥ {signed_small(high)}"

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.scale is None:
            return
        with QPainter(self) as painter:
            if not self.numbered:
                painter.translate(0, self.height() / 4)
            bar = self._paint_names(painter)
            painter.fillRect(bar, QColor(_UNDER_THE_MAP))
            painter.drawImage(bar, to_qimage(self.scale.palette.table[None]))
            painter.setFont(self.font())
            set_type_size(painter, max(round(self.height() * 0.35), 9))
            painter.setPen(QColor(theme.colours.muted))
            beneath = QRectF(bar.bottomLeft() + QPointF(0, 1), QPointF(bar.right(), self.height()))
            widest = max(map(painter.fontMetrics().horizontalAdvance, self.ticks()))
            spill = max(widest + 2 * _GAP - bar.width() / 2, 0)  # A short bar's numbers hang out.
            beneath.adjust(-spill, 0, spill, 0)
            flag = Qt.AlignmentFlag
            for text, side in zip(
                self.ticks(), (flag.AlignLeft, flag.AlignHCenter, flag.AlignRight), strict=True
            ):
                painter.drawText(beneath, side | flag.AlignTop, text)

    def _paint_names(self, painter: QPainter) -> QRectF:
        """Returns the room that is left for the bar."""
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        metrics, colours, gap = painter.fontMetrics(), theme.colours, _GAP
        left, right = self.fitted_names(metrics)
        widths = [metrics.horizontalAdvance(name) + gap for name in (left, right)]
        length = min(self.width() - sum(widths), self.height() * 12)
        start, line = (self.width() - sum(widths) - length) / 2, self.height() / 2
        neutral = self._neutral
        painter.setPen(QColor(colours.text if neutral else colours.blue))
        painter.drawText(QPointF(start, metrics.ascent()), left)
        painter.setPen(QColor(colours.text if neutral else colours.red))
        painter.drawText(QPointF(start + widths[0] + length + gap, metrics.ascent()), right)
        return QRectF(start + widths[0], line * 0.2, length, line * 0.8)
