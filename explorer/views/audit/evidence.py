"""Where one picture's evidence lies: three bars, and what they suggest."""

from PyQt6.QtCore import QLineF, QRectF, QSize
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.audit.closeup import Closeup
from core.phrases import signed
from explorer.views.audit.paint import RIGHT, rounded, smooth, write
from explorer.views.common.theme import theme
from explorer.views.common.widgets import described

_LINE, _NAME, _FIGURE = 24, 82, 44
_TIP = "The map, summed on the object, on a rim of 8 pixels round it, and on the background"


class EvidenceBars(QWidget):
    """Bars run right for the model's answer, in the colour of the class that they support."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, float] = {}
        self._red = 1
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        described(self, "Evidence by region", _TIP)

    def sizeHint(self) -> QSize:
        return QSize(200, 3 * _LINE)

    def show_case(self, seen: Closeup | None) -> None:
        self.values = {}
        if seen and (found := seen.case.evidence):
            self.values = {"Object": found.object, "Rim": found.rim, "Background": found.background}
            self._red = 1 if seen.why.label == seen.why.classes[0] else -1
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.values:
            return
        low, high = min(0, *self.values.values()), max(0.1, *self.values.values())
        unit = (self.width() - _NAME - _FIGURE) / (high - low)
        zero, colours = _NAME - low * unit, theme.colours
        with QPainter(self) as painter:
            smooth(painter)
            for line, (name, value) in enumerate(self.values.items()):
                area = QRectF(0, line * _LINE, self.width(), _LINE)
                write(painter, area, name, colours.muted)
                write(painter, area, signed(value), colours.text, RIGHT)
                bar = QRectF(zero, area.top() + 6, value * unit, _LINE - 12).normalized()
                painter.fillPath(rounded(bar, 2), QColor(colours.of_sign(self._red * value)))
            painter.setPen(QColor(colours.border))
            painter.drawLine(QLineF(zero, 2, zero, self.height() - 2))
