"""The light and dark themes. Red, blue and green mean evidence, so the accent is violet."""

import re
from dataclasses import asdict, dataclass
from string import Template

from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QGuiApplication, QPalette
from PyQt6.QtWidgets import QApplication

from explorer import bundled

THEMES = ("system", "light", "dark")


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    canvas: str
    hover: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    red: str
    blue: str
    warning: str
    warning_panel: str

    def of_sign(self, value: float) -> str:
        """The colour of evidence for the first class (positive) or the second."""
        return self.red if value > 0 else self.blue if value < 0 else self.muted

    def of_class(self, label: str, pair: tuple[str, str], undecided: bool) -> str:
        """The colour that a winner's evidence has on the map, if it is one of the pair."""
        if undecided:
            return self.muted
        return {pair[0]: self.red, pair[1]: self.blue}.get(label, self.text)


LIGHT = Colours(
    *("#f3f3f6", "#ffffff", "#e7e7ec", "#ececf3", "#d5d5de", "#1d1d26", "#62626f"),
    *("#6a45d1", "#ffffff", "#e6defb", "#d0212b", "#1a5ee0", "#8a5400", "#fff3d9"),
)
DARK = Colours(
    *("#1a1a20", "#24242c", "#111115", "#31313c", "#3b3b47", "#ececf2", "#a2a2b1"),
    *("#a78bfa", "#17131f", "#3d3460", "#ff6b6b", "#64a4ff", "#f4c062", "#40341c"),
)


class _Theme(QObject):
    changed = pyqtSignal()
    colours = LIGHT
    scale = 1.0
    """Of all text."""

    def px(self, pixels: float) -> int:
        """A size of type, or a length that must hold text, at the user's text size."""
        return round(pixels * self.scale)


theme = _Theme()
"""Widgets that paint themselves read `theme.colours` as they paint."""


def apply_theme(name: str, scale: float = 1.0) -> None:
    hints = QGuiApplication.styleHints()
    system_dark = hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
    colours = DARK if name == "dark" or (name != "light" and system_dark) else LIGHT
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if (colours, scale) == (theme.colours, theme.scale) and app.styleSheet():
        return
    if not app.styleSheet():
        app.setStyle("Fusion")
    theme.colours, theme.scale = colours, scale
    app.setPalette(_palette(colours))
    text = bundled.resource_path("style.qss").read_text(encoding="utf-8")
    sheet = Template(re.sub(r"\$text_(\d+)", lambda size: f"{theme.px(int(size[1]))}px", text))
    app.setStyleSheet(sheet.substitute(asdict(colours), icons=bundled.resource_path("").as_posix()))
    theme.changed.emit()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.panel), QColor(colours.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.Button, role.ToolTipBase), colours.panel),
        ((role.AlternateBase,), colours.window),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Link, role.Accent), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(colours.muted)
    faded.setAlpha(130)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
