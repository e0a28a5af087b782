"""A button that names the present choice and opens a menu of the others."""

from collections.abc import Callable

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QColor, QPaintEvent
from PyQt6.QtWidgets import (
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QStylePainter,
)

from explorer.widgets.controls import action, plain_caption, plain_tip
from explorer.widgets.theme import theme

_NARROWEST, _ROOMY, _WIDEST_ENTRY = 64, 150, 360
_MIDDLE = Qt.TextElideMode.ElideMiddle
"""Related names differ at the end, as in "(mended)" or "v2"."""


class MenuButton(QPushButton):
    """Names the present choice, in text that gives way when room is short."""

    def __init__(self, name: str, menu: QMenu, widest: int) -> None:
        super().__init__()
        self.caption, self._state, self._widest = "", "", widest
        self.setAccessibleName(name)
        self.setProperty("role", "menu")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setMenu(menu)

    def set_caption(self, caption: str, tip: str, state: str = "") -> None:
        """`state` follows the caption, and stays whole when a long caption is cut."""
        self.caption, self._state = caption.replace("\n", " ") + state, state
        self.setText(plain_caption(self.caption))
        self.setToolTip(plain_tip(tip))

    def sizeHint(self) -> QSize:
        wanted = self.fontMetrics().horizontalAdvance(self.caption) + self._trimmings() + 2
        return QSize(min(wanted, theme.px(self._widest)), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(_NARROWEST, 100))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        option, room = QStyleOptionButton(), self.width() - self._trimmings()
        self.initStyleOption(option)
        if self.width() < min(self.sizeHint().width(), _ROOMY):
            self._paint_bare(option)
        else:
            option.text = plain_caption(self.shortened(room))
            QStylePainter(self).drawControl(QStyle.ControlElement.CE_PushButton, option)

    def _paint_bare(self, option: QStyleOptionButton) -> None:
        """The name matters more than the icon and the arrow. It takes the icon's colour."""
        option.features &= ~QStyleOptionButton.ButtonFeature.HasMenu
        painter = QStylePainter(self)
        painter.drawControl(QStyle.ControlElement.CE_PushButtonBevel, option)
        painter.setPen(QColor(getattr(theme.colours, self.property("icon_colour") or "text")))
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._elided(self.width() - 8))

    def shortened(self, room: int) -> str:
        metrics, name = self.fontMetrics(), self.caption.removesuffix(self._state)
        left = room - metrics.horizontalAdvance(self._state)
        if left < _NARROWEST and metrics.horizontalAdvance(self.caption) > room:
            return self._elided(room)
        return metrics.elidedText(name, _MIDDLE, left + 1) + self._state

    def _elided(self, room: int) -> str:
        return self.fontMetrics().elidedText(self.caption, Qt.TextElideMode.ElideRight, room)

    def _trimmings(self) -> int:
        return 36 + (0 if self.icon().isNull() else self.iconSize().width() + 4)


def add_choice(menu: QMenu, text: str, chosen: bool, choose: Callable[[], object]) -> QAction:
    entry = action(menu, fitted(menu, text, _WIDEST_ENTRY), choose)
    entry.setCheckable(True)
    entry.setChecked(chosen)
    menu.addAction(entry)
    return entry


def fitted(menu: QMenu, text: str, width: int, cut: Qt.TextElideMode = _MIDDLE) -> str:
    return plain_caption(menu.fontMetrics().elidedText(text, cut, width))
