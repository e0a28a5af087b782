"""Material Design icons in the theme's colours.

The font comes with QtAwesome, which is not imported: it would load a dozen fonts at start-up.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap
from PyQt6.QtWidgets import QAbstractButton, QPushButton

from explorer.widgets.theme import theme

_SIDE = 54
_SHOWN, _GAP = 16, 4
"""Beside a button's text, in pixels. Qt itself leaves next to no gap."""


def give_icon(button: QAbstractButton, name: str, colour_name: str = "text") -> None:
    """Set an icon that follows the theme. `colour_name` is a field of `Colours`."""
    button.setProperty("icon_name", name)
    button.setProperty("icon_colour", colour_name)
    refresh_icon(button)


def refresh_icon(button: QAbstractButton) -> None:
    if name := button.property("icon_name"):
        colour = getattr(theme.colours, button.property("icon_colour"))
        gap = 0
        if isinstance(button, QPushButton):
            gap = _GAP if button.text() else 0
            button.setIconSize(QSize(_SHOWN + gap, _SHOWN))
        button.setIcon(icon(name, colour, gap))


@cache
def icon(name: str, colour: str, gap: int = 0) -> QIcon:
    """`name` as in the Material Design Icons catalogue, such as "folder-open-outline"."""
    family, characters = _font()
    font = QFont(family)
    font.setPixelSize(_SIDE)
    made, glyph = QIcon(), chr(int(characters[name], 16))
    # Qt's own disabled look stays bright on a dark theme.
    for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.35)):
        pixmap = QPixmap(round(_SIDE * (1 + gap / _SHOWN)), _SIDE)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.setOpacity(opacity)
            painter.drawText(0, 0, _SIDE, _SIDE, Qt.AlignmentFlag.AlignCenter, glyph)
        made.addPixmap(pixmap, mode)
    return made


@cache
def _font() -> tuple[str, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package is not None
    assert package.origin is not None
    fonts = Path(package.origin).with_name("fonts")
    number = QFontDatabase.addApplicationFont(str(next(fonts.glob("materialdesignicons6*.ttf"))))
    characters = json.loads(next(fonts.glob("materialdesignicons6*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], characters
