"""The words on a slide, and the dots that show how far the talk has got."""

import html
from collections.abc import Mapping

from PyQt6.QtCore import QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QTextDocument
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.tour.captions import Piece, caption_pieces, fill_caption
from explorer.views.common.theme import theme
from explorer.views.common.widgets import described

_SMALLEST = 12
_DOT_PITCH = 18


class Lettering(QWidget):
    """Text with live values, in the largest type up to `largest` pixels that fits."""

    def __init__(self, name: str, largest: int, bold: bool = False) -> None:
        super().__init__()
        self.text = ""
        self.doubted = False
        """Dims the typed words, and leaves the live values bright."""
        self._largest, self._bold = largest, bold
        self._document = QTextDocument(self)
        self._document.setDocumentMargin(0)
        self._markup, self._fitted = "", QSize()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_words(self, words: str, values: Mapping[str, float | str], doubted: bool) -> None:
        self.text, self.doubted = fill_caption(words, values), doubted
        body = "".join(_marked_up(piece, values) for piece in caption_pieces(words, values))
        colour = theme.colours.muted if doubted else theme.colours.text
        opening = f'<p style="color:{colour}; margin:0 0 14px 0; line-height:106%">'
        markup = opening + body.replace("\n", f"</p>{opening}") + "</p>"
        if markup != self._markup:
            self._markup, self._fitted = markup, QSize()
            self.setAccessibleDescription(self.text)
            self.update()

    def type_size(self) -> int:
        """In pixels."""
        if self._fitted != self.size():
            self._fit()
        return self._document.defaultFont().pixelSize()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        self.type_size()
        with QPainter(self) as painter:
            self._document.drawContents(painter, QRectF(self.rect()))

    def _fit(self) -> None:
        self._fitted, font = self.size(), QFont(self.font())
        font.setBold(self._bold)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._document.setHtml(self._markup)
        self._document.setTextWidth(self.width())
        for size in range(self._largest, _SMALLEST - 1, -1):
            font.setPixelSize(size)
            self._document.setDefaultFont(font)
            if self._document.size().height() <= self.height():
                break


def _marked_up(piece: Piece, values: Mapping[str, float | str]) -> str:
    text, colours = html.escape(piece.text), theme.colours
    if piece.placeholder is None:
        return text
    value = values.get(piece.placeholder)
    if value is None or isinstance(value, str):
        named = {values.get("red"): colours.red, values.get("blue"): colours.blue}
        colour = colours.muted if value is None else named.get(value, colours.text)
    elif piece.placeholder == "probability" or not round(value, 2):
        colour = colours.text
    else:
        colour = colours.of_sign(value)
    return f'<b style="color:{colour}">{text}</b>'


class ProgressDots(QWidget):
    chosen = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.index = self.count = 0
        described(self, "Progress", "One dot for each step. Click to go there")
        self.setFixedSize(18 * _DOT_PITCH, 24)

    def set_place(self, index: int, count: int) -> None:
        if (index, count) != (self.index, self.count):
            self.index, self.count = index, count
            self.setAccessibleDescription(f"Step {index + 1} of {count}")
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        pitch, colours = self._pitch(), theme.colours
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for index in range(self.count):
                painter.setBrush(QColor(colours.accent if index <= self.index else colours.border))
                radius = 6 if index == self.index else 3.5
                painter.drawEllipse(QPointF(6 + index * pitch, self.height() / 2), radius, radius)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self.chosen.emit(round((event.position().x() - 6) / self._pitch()))

    def _pitch(self) -> float:
        return min(_DOT_PITCH, (self.width() - 12) / max(self.count - 1, 1))
