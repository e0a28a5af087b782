"""One object on each exchanged background, with the donor and the model's answer."""

from PyQt6.QtCore import QEvent, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.audit import Audit, Exchange
from core.audit.closeup import Closeup
from core.audit.donors import DONORS_PER_SIDE
from core.phrases import signed
from explorer.views.audit.paint import AMBER, draw_fitted, rounded, smooth, write
from explorer.views.common.images import to_qimage
from explorer.views.common.theme import theme
from explorer.views.common.widgets import ElidedLabel, column, described, row, tool_button

_CAPTION, _GAP, _BETWEEN, _TITLE, _ROOMY = 26, 4, 14, 22, 150


class ExchangeStrip(QWidget):
    rejected = pyqtSignal(str)
    donor_opened = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.tiles = [_Tile(self) for _ in range(2 * DONORS_PER_SIDE)]
        self.titles = [ElidedLabel(role="heading"), ElidedLabel(role="heading")]
        sides = (self.tiles[:DONORS_PER_SIDE], self.tiles[DONORS_PER_SIDE:])
        groups = (
            column(title, row(*tiles, spacing=_GAP), spacing=4)
            for title, tiles in zip(self.titles, sides, strict=True)
        )
        self.setLayout(row(*groups, spacing=_BETWEEN))

    def height_for(self, width: int) -> int:
        """At which the tiles are square."""
        gaps = _BETWEEN + _GAP * (len(self.tiles) - 2)
        return (width - gaps) // len(self.tiles) + _CAPTION + _TITLE

    def show_case(self, audit: Audit, seen: Closeup) -> None:
        case = seen.case
        for title, name, own in zip(
            self.titles, (case.sample.label, case.rival), (True, False), strict=True
        ):
            scores = [seen.score(each) for each in case.exchanges if each.own_class == own]
            mean = signed(sum(scores) / len(scores))
            title.setText(f"On {name} backgrounds: mean score {mean}")
        for tile, exchange in zip(self.tiles, case.exchanges, strict=True):
            tile.show_exchange(audit, seen, exchange)

    def clear(self) -> None:
        for title in self.titles:
            title.setText("")
        for tile in self.tiles:
            tile.clear()


class _Tile(QWidget):
    """The donor sits in a corner, and grows under the pointer."""

    def __init__(self, strip: ExchangeStrip) -> None:
        super().__init__()
        self.donor = self.answer = ""
        self._strip, self._right, self._hovered = strip, True, False
        self._pasted = self._donor = QImage()
        self.reject_button = tool_button(
            "cancel", "Reject This Donor",
            "Reject this donor, say because its background shows another such object",
            lambda: strip.rejected.emit(self.donor),
        )  # fmt: skip
        self.reject_button.setParent(self)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_exchange(self, audit: Audit, seen: Closeup, exchange: Exchange) -> None:
        self.donor, self._right = exchange.donor, exchange.label == seen.case.sample.label
        self.answer = f"{exchange.label} {signed(seen.score(exchange))}"
        self._pasted = to_qimage(seen.pasted[exchange])
        self._donor = QImage.fromData(audit.case(exchange.donor).thumbnail)
        described(self, self.answer, f"The background of {self.donor}. Click to open that picture.")
        self.reject_button.show()
        self.update()

    def clear(self) -> None:
        self.donor = ""
        self.reject_button.hide()
        self.update()

    def _square(self) -> QRectF:
        side = min(self.width(), self.height() - _CAPTION)
        return QRectF(0, 0, side, side)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.reject_button.setGeometry(self._caption_width(), self.height() - _CAPTION + 2, 22, 24)

    def _caption_width(self) -> int:
        """Where the tiles are low, the words may use the gap beside them."""
        return min(self.width(), max(int(self._square().width()), _ROOMY)) - 22

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._hovered = self._inset().contains(event.position())
            self.update()

    def leaveEvent(self, event: QEvent | None) -> None:
        self._hovered = False
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and self.donor and self._square().contains(event.position()):
            self._strip.donor_opened.emit(self.donor)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        square, colours = self._square(), theme.colours
        with QPainter(self) as painter:
            smooth(painter)
            painter.fillPath(rounded(square), QColor(colours.canvas))
            if not self.donor:
                return
            draw_fitted(painter, square, self._pasted)
            self._paint_donor(painter, self._inset())
            if not self._right:
                painter.strokePath(rounded(square.adjusted(1, 1, -1, -1)), QPen(QColor(AMBER), 3))
            caption = QRectF(0, self.height() - _CAPTION + 2, self._caption_width(), _CAPTION - 2)
            words = f"{'✓' if self._right else '✗'} {self.answer}"
            write(painter, caption, words, colours.text if self._right else colours.warning)

    def _inset(self) -> QRectF:
        square = self._square()
        side = square.width() * (0.75 if self._hovered else 0.27)
        size = self._donor.size().scaled(int(side), int(side), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(square.right() - size.width() - 6, 6, size.width(), size.height())

    def _paint_donor(self, painter: QPainter, inset: QRectF) -> None:
        painter.fillPath(rounded(inset.adjusted(-1.5, -1.5, 1.5, 1.5), 6), QColor("white"))
        draw_fitted(painter, inset, self._donor)
