"""Combo, search and spin boxes that suit a crowded row."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PyQt6.QtWidgets import QComboBox, QLineEdit, QSpinBox

from explorer.widgets.controls import described


def combo_box(name: str, tip: str, chosen: Callable[[], object], letters: int = 14) -> QComboBox:
    """Long names do not widen it. `chosen` is called for the user's choices only."""
    made = described(QComboBox(), name, tip)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(letters)
    made.activated.connect(lambda: chosen())
    return made


def set_entries(box: QComboBox, entries: Sequence[str], first: int = 0) -> None:
    """The present choice stays if the entries are the same."""
    if list(entries) != [box.itemText(row) for row in range(box.count())]:
        box.clear()
        box.addItems(entries)
        box.setCurrentIndex(first)


def set_choices(box: QComboBox, titles: Mapping[Any, str], current: object) -> None:
    """Each key is its entry's data."""
    box.clear()
    for key, title in titles.items():
        box.addItem(title, key)
    box.setCurrentIndex(list(titles).index(current) if current in titles else -1)


def search_box(name: str, placeholder: str = "", tip: str = "") -> QLineEdit:
    made = described(QLineEdit(), name, tip)
    made.setPlaceholderText(placeholder or name)
    made.setClearButtonEnabled(True)
    return made


def spin_box(name: str, tip: str, least: int, most: int, value: int) -> QSpinBox:
    made = described(QSpinBox(), name, tip)
    made.setRange(least, most)
    made.setValue(value)
    made.setKeyboardTracking(False)
    return made
