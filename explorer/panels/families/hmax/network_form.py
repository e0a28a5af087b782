"""The network's settings, as a form."""

import re
from dataclasses import fields
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from core.base.errors import UsageError
from core.base.text import capitalised
from core.families.hmax.config import NetworkConfig
from explorer.widgets.controls import button, described

_WORDS = {
    "image_size": ("Image size", "Every picture is stretched to a square of this many pixels"),
    "contrast_window": ("Contrast window", "Width in pixels over which contrast is evened out"),
    "wavelengths": ("Wavelengths", "One for each scale, in pixels, with commas between them"),
    "orientations": ("Orientations", "How many directions of edge S1 tells apart"),
    "gabor_aspect": ("Gabor aspect", "Smaller values make the S1 filters longer"),
    "s1_size": ("S1 size", "Width of an S1 filter, in pixels"),
    "s1_stride": ("S1 stride", "Pixels from one S1 node to the next"),
    "s1_beta": ("S1 sharpness", "β: how fast an S1 response falls as the match worsens"),
    "c1_size": ("C1 size", "Width, in S1 nodes, over which C1 takes a maximum"),
    "c1_stride": ("C1 stride", "S1 nodes from one C1 node to the next"),
    "whiten": ("Whitening", "Whiten the C1 responses before S2 reads them"),
    "s2_size": ("S2 size", "Width of an S2 kernel, in C1 nodes"),
    "s2_stride": ("S2 stride", "C1 nodes from one S2 node to the next"),
    "s2_beta": ("S2 sharpness", "β: how fast an S2 response falls as the match worsens"),
    "s2_norm_floor": ("S2 norm floor", "Keeps S2 from magnifying nearly empty patches"),
    "tie_tolerance": ("Tie tolerance", "A match this close to the best one ties with it"),
}
_DEFAULT = NetworkConfig()


class NetworkForm(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, QLineEdit | QCheckBox] = {}
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for field in fields(NetworkConfig):
            title, tip = _WORDS[field.name]
            self.editors[field.name] = described(self._editor(field.name), title, tip)
            form.addRow(title, self.editors[field.name])
        self.reset_button = button("Restore Defaults", "Use the paper's network", self.reset)
        form.addRow(self.reset_button)
        self.reset()

    def config(self) -> NetworkConfig:
        """Raises `UsageError`, which calls each setting as the form does."""
        try:
            return NetworkConfig(**{name: self._value(name) for name in self.editors})
        except UsageError as error:
            text = re.sub(r"\w+", lambda word: _WORDS.get(word[0], (word[0],))[0], str(error))
            text = text.replace("of Wavelengths", "of wavelengths")
            raise UsageError(f"{capitalised(text)}.") from error

    def reset(self) -> None:
        self.show_config(_DEFAULT)

    def show_config(self, config: NetworkConfig) -> None:
        for name, editor in self.editors.items():
            if isinstance(editor, QCheckBox):
                editor.setChecked(getattr(config, name))
            else:
                editor.setText(setting_text(getattr(config, name)))
                editor.setCursorPosition(0)

    def _editor(self, name: str) -> QLineEdit | QCheckBox:
        if isinstance(getattr(_DEFAULT, name), bool):
            box = QCheckBox()
            box.toggled.connect(self.changed)
            return box
        line = QLineEdit()
        line.setMaxLength(100)
        line.textChanged.connect(self.changed)
        return line

    def _value(self, name: str) -> Any:
        editor, default = self.editors[name], getattr(_DEFAULT, name)
        if isinstance(editor, QCheckBox):
            return editor.isChecked()
        if isinstance(default, tuple):
            return tuple(_number(each, float) for each in editor.text().replace(",", " ").split())
        return _number(editor.text(), type(default))


def settings_of(config: NetworkConfig) -> list[tuple[str, str]]:
    return [(title, setting_text(getattr(config, name))) for name, (title, _) in _WORDS.items()]


def setting_text(value: float | tuple[float, ...]) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ", ".join(map(setting_text, value)) if isinstance(value, tuple) else f"{value:g}"


def _number(text: str, kind: type) -> Any:
    """What is no number stays text, for `NetworkConfig` to refuse along with the range allowed."""
    try:
        return kind(text)
    except ValueError:
        return text
