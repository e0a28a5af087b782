"""Material Design icons in the theme's colours.

The font comes with QtAwesome, which is not imported: it would load a dozen fonts at start-up.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap
from PyQt6.QtWidgets import QAbstractButton

from explorer.views.common.theme import theme

_SIDE = 54


def icon(name: str, colour: str | None = None) -> QIcon:
    """`name` as in the Material Design Icons catalogue, such as "folder-open-outline"."""
    return _icon(name, colour or theme.colours.text)


def give_icon(button: QAbstractButton, name: str, colour_name: str = "text") -> None:
    """Set an icon that follows the theme. `colour_name` is a field of `Colours`."""
    button.setProperty("icon_name", name)
    button.setProperty("icon_colour", colour_name)
    refresh_icon(button)


def refresh_icon(button: QAbstractButton) -> None:
    if name := button.property("icon_name"):
        button.setIcon(icon(name, getattr(theme.colours, button.property("icon_colour"))))


@cache
def _icon(name: str, colour: str) -> QIcon:
    family, characters = _font()
    font = QFont(family)
    font.setPixelSize(_SIDE)
    pixmap = QPixmap(_SIDE, _SIDE)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(
            pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(characters[name], 16))
        )
    return QIcon(pixmap)


@cache
def _font() -> tuple[str, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package is not None
    assert package.origin is not None
    fonts = Path(package.origin).with_name("fonts")
    number = QFontDatabase.addApplicationFont(str(next(fonts.glob("materialdesignicons6*.ttf"))))
    characters = json.loads(next(fonts.glob("materialdesignicons6*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], characters
