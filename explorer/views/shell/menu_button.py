"""A button that names the present choice and opens a menu of the others."""

from collections.abc import Callable

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QPaintEvent
from PyQt6.QtWidgets import (
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QStylePainter,
)

from explorer.views.common.widgets import action, plain_caption, plain_tip

_NARROWEST, _WIDEST_ENTRY = 64, 360


class MenuButton(QPushButton):
    """Its text gives way when room is short."""

    def __init__(self, name: str, menu: QMenu, widest: int) -> None:
        super().__init__()
        self.caption, self._widest = "", widest
        self.setAccessibleName(name)
        self.setProperty("role", "menu")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setMenu(menu)

    def tell(self, caption: str, tip: str) -> None:
        self.caption = caption.replace("\n", " ")
        self.setText(plain_caption(caption))
        self.setToolTip(plain_tip(tip))

    def sizeHint(self) -> QSize:
        wanted = self.fontMetrics().horizontalAdvance(self.caption) + self._trimmings() + 2
        return QSize(min(wanted, self._widest), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(_NARROWEST, 100))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        option, room = QStyleOptionButton(), self.width() - self._trimmings()
        self.initStyleOption(option)
        shown = self.fontMetrics().elidedText(self.caption, Qt.TextElideMode.ElideRight, room)
        option.text = plain_caption(shown)
        QStylePainter(self).drawControl(QStyle.ControlElement.CE_PushButton, option)

    def _trimmings(self) -> int:
        return 36 + (0 if self.icon().isNull() else self.iconSize().width() + 4)


def add_choice(menu: QMenu, text: str, chosen: bool, choose: Callable[[], object]) -> QAction:
    entry = action(menu, fitted(menu, text, _WIDEST_ENTRY), choose)
    entry.setCheckable(True)
    entry.setChecked(chosen)
    menu.addAction(entry)
    return entry


def fitted(menu: QMenu, text: str, width: int) -> str:
    return plain_caption(menu.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width))
