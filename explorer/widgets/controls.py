"""Small widgets. Text given to them is always plain, and every control has a name and a tooltip."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from PyQt6.QtCore import QObject, QSize, Qt, pyqtBoundSignal, pyqtSignal
from PyQt6.QtGui import QAction, QColor, QFont, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStackedWidget,
    QStyle,
    QStyleOptionSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from explorer.widgets.icons import give_icon
from explorer.widgets.theme import theme

_Widget = TypeVar("_Widget", bound=QWidget)
Callback = Callable[[], object]
Part = QWidget | QLayout | None
"""None stands for stretch."""

_LEAST_SCALES = {"hero": 0.55, "lead": 0.8}
"""Large type shrinks this far before it is cut."""
_SHORTCUT = re.compile(r"(?<=\()(?:Ctrl|Alt|Shift)\+\S+(?=\)$)")


def plain_tip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that shows exactly this text."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def plain_caption(text: str) -> str:
    """For menus and buttons, where & would mark a shortcut letter and a tab start a shortcut."""
    return text.replace("&", "&&").replace("\t", " ").replace("\n", " ")


def native_keys(keys: str) -> str:
    """A shortcut as this keyboard labels it: "Ctrl+S" is ⌘S on a Mac."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def described(widget: _Widget, name: str, tip: str = "") -> _Widget:
    """The `tip` may end in its shortcut, in brackets."""
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(_SHORTCUT.sub(lambda keys: native_keys(keys[0]), tip) or name))
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` is a style: muted, hint, heading, lead, title, hero, warning or pill."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    return made


def notice(text: str = "") -> QLabel:
    """Stands in the middle of a place that has nothing else to show."""
    made = label(text, "muted", wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


class Note(QLabel):
    """Wrapped text that takes no room while there is none."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(True)
        self.hide()

    def setText(self, text: str | None) -> None:
        super().setText(text)
        self.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line that gives way when room is short, with the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.colour: str | None = None
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str | None) -> None:
        if text != self.text():
            super().setText((text or "").replace("\n", " "))
            self.setToolTip(plain_tip(text or ""))

    def set_coloured(self, text: str, colour: str) -> None:
        self.colour = colour
        self.setText(text)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.colour:
                painter.setPen(QColor(self.colour))
            text, room = self.text(), self.contentsRect()
            wanted = painter.fontMetrics().horizontalAdvance(text)
            if (least := _LEAST_SCALES.get(self.property("role"))) and wanted > room.width():
                scale = max(0.95 * room.width() / wanted, least)
                set_type_size(painter, int(self.fontInfo().pixelSize() * scale))
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, self.alignment(), text)


def set_type_size(painter: QPainter, pixels: int) -> None:
    font = QFont(painter.font())
    font.setPixelSize(pixels)
    painter.setFont(font)


def button(
    text: str, tip: str, clicked: Callback | None = None, icon: str = "", primary: bool = False
) -> QPushButton:
    made = described(QPushButton(plain_caption(text)), text, tip)
    made.setProperty("role", "primary" if primary else "")
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(False)
    if icon:
        give_icon(made, icon, "on_accent" if primary else "text")
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def set_role(widget: QWidget, role: str) -> None:
    """Change its style once it is on show."""
    if role != widget.property("role") and (style := widget.style()):
        widget.setProperty("role", role)
        style.unpolish(widget)
        style.polish(widget)
        if isinstance(widget, QPushButton) and (name := widget.property("icon_name")):
            give_icon(widget, name, "on_accent" if role == "primary" else "text")


def menu_button(text: str, tip: str, entries: Sequence[QAction | None] | QMenu) -> QPushButton:
    made = button(text, tip)
    made.setProperty("role", "menu")
    made.setMenu(entries if isinstance(entries, QMenu) else filled(QMenu(made), entries))
    return made


def disclosure(text: str, tip: str, folded: QWidget) -> QPushButton:
    """A button that shows `folded` while it is down."""
    made = button(text, tip, icon="tune-variant")
    made.setCheckable(True)
    made.toggled.connect(folded.setVisible)
    folded.hide()
    return made


def tool_button(
    icon: str, name: str, tip: str = "", clicked: Callback | None = None
) -> QToolButton:
    made = described(QToolButton(), name, tip)
    made.setIconSize(QSize(18, 18))
    give_icon(made, icon)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def action(
    owner: QObject, text: str, triggered: Callback, keys: str | Sequence[str] = ()
) -> QAction:
    """A menu entry. Its keys work while its tab is shown, and appear in the list of shortcuts."""
    made = QAction(text, owner)
    # Or macOS would move every entry that starts with "About" or "Settings" to the app's own menu.
    made.setMenuRole(QAction.MenuRole.NoRole)
    each_key = [keys] if isinstance(keys, str) else list(keys)
    each_key += ["Backspace"] * ("Del" in each_key)  # A Mac's delete key.
    made.setShortcuts([QKeySequence(key) for key in each_key if key])
    made.triggered.connect(lambda: triggered())
    return made


def filled(menu: QMenu, entries: Iterable[QAction | None]) -> QMenu:
    """None is a separator."""
    for entry in entries:
        if entry:
            menu.addAction(entry)
        else:
            menu.addSeparator()
    return menu


def lazy_menu(title: str, parent: QWidget, fill: Callback) -> QMenu:
    """It is emptied and filled anew each time that it opens."""
    made = QMenu(title, parent)
    made.setToolTipsVisible(True)
    made.aboutToShow.connect(made.clear)
    made.aboutToShow.connect(fill)
    return made


class Segments(QFrame):
    """A row of buttons of which one is down. `chosen` fires for the user's choices only."""

    chosen = pyqtSignal(str)

    def __init__(self, choices: Sequence[tuple[str, str, str]] = ()) -> None:
        """Each choice is (key, text, tooltip)."""
        super().__init__()
        self.setProperty("role", "segments")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.buttons: dict[str, QPushButton] = {}
        self._choices: Sequence[tuple[str, str, str]] = ()
        self._group, self._row = QButtonGroup(self), row(spacing=0, margin=2)
        self.setLayout(self._row)
        self.set_choices(choices)

    def set_choices(self, choices: Sequence[tuple[str, str, str]]) -> None:
        """If they differ from the present ones, the first is then down."""
        if choices == self._choices:
            return
        for old in self.buttons.values():
            self._group.removeButton(old)
            old.hide()
            old.deleteLater()
        self._choices, self.buttons = choices, {}
        for key, text, tip in choices:
            made = self.buttons[key] = button(text, tip)
            made.setProperty("role", "segment")
            made.setCheckable(True)
            made.setChecked(key == choices[0][0])
            made.clicked.connect(lambda _, key=key: self.chosen.emit(key))
            self._group.addButton(made)
            self._row.addWidget(made)

    @property
    def current(self) -> str:
        return next(key for key, made in self.buttons.items() if made.isChecked())

    def set_current(self, key: str) -> None:
        self.buttons[key].setChecked(True)


def row(*parts: Part, spacing: int = 6, margin: int = 0, grow: Part = None) -> QBoxLayout:
    """`grow` is the part that takes any spare room."""
    return _filled(QHBoxLayout(), parts, spacing, margin, grow)


def column(*parts: Part, spacing: int = 6, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin, grow)


def card(*parts: Part, spacing: int = 6, margin: int = 10, grow: Part = None) -> QFrame:
    """A column on a raised panel."""
    made = QFrame()
    made.setProperty("role", "card")
    made.setLayout(column(*parts, spacing=spacing, margin=margin, grow=grow))
    return made


def keep_width(panel: QWidget, least: int, most: int = 4000) -> None:
    """A side panel widens with the text, though less, as the picture needs its room too."""

    def fit() -> None:
        panel.setMinimumWidth((least + theme.px(least)) // 2)
        panel.setMaximumWidth(theme.px(most))

    Restyler(panel, fit)


def keep_fresh(refresh: Callback, *signals: pyqtBoundSignal) -> None:
    """Call `refresh` now, and at each of these signals."""
    for signal in signals:
        signal.connect(refresh)
    refresh()


class Restyler(QObject):
    """Calls `restyle` now, and at each change of theme or text size while its owner lives."""

    def __init__(self, owner: QObject, restyle: Callback) -> None:
        super().__init__(owner)
        self._restyle = restyle
        keep_fresh(self._call, theme.changed)

    def _call(self) -> None:
        self._restyle()


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def stack(*pages: QWidget) -> QStackedWidget:
    made = QStackedWidget()
    for page in pages:
        made.addWidget(page)
    return made


class Dialog(QDialog):
    """One that is made for the occasion, and deleted when it closes."""

    def __init__(self, parent: QWidget | None, title: str, *size: int) -> None:
        """`size` is the width and height, unless its contents are to set them."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if size:
            self.resize(*size)


def scrolling(layout: QLayout) -> QScrollArea:
    """Scrolls up and down when room is short."""
    page = holder(layout)
    page.setProperty("role", "page")
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


def _filled(
    layout: QBoxLayout, parts: Sequence[Part], spacing: int, margin: int, grow: Part
) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, int(part is grow))
        else:
            layout.addLayout(part, int(part is grow))
    return layout


class Slider(QSlider):
    """Jumps to a click. Qt's own takes a small step, and only for a click on its thin groove."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        style, option = self.style(), QStyleOptionSlider()
        self.initStyleOption(option)
        if event and style and event.button() == Qt.MouseButton.LeftButton:
            parts = QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle
            if not style.subControlRect(*parts, self).contains(event.position().toPoint()):
                # The button that the style jumps for; a drag then goes on from there.
                jumps = style.styleHint(QStyle.StyleHint.SH_Slider_AbsoluteSetButtons)
                button, place = Qt.MouseButton(jumps), event.position()
                event = QMouseEvent(
                    event.type(), place, event.globalPosition(), button, button, event.modifiers()
                )
        super().mousePressEvent(event)
