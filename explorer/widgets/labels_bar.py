"""Choosing a file of labels, and where that is in doubt its column and its encoding."""

from collections.abc import Sequence
from dataclasses import replace

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from core.base.errors import HmaxError
from core.data.datasets import Dataset
from core.data.tables import TABLE_SUFFIXES, EncodingError
from core.scanning.labels import ColumnError
from explorer.state.annotation_sources import LabelSource
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.controls import button, label, row, tool_button
from explorer.widgets.fields import combo_box, set_choices

_KINDS = dialogs.file_filter(
    "Labels and annotations", (*TABLE_SUFFIXES, ".txt", ".json", ".xml", ".yaml")
)
_ENCODINGS = {
    "Western European": "cp1252",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Vietnamese": "cp1258",
    "Thai": "cp874",
    "Japanese": "cp932",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
    "Korean": "cp949",
    "Old Mac": "mac_roman",
}


class LabelsBar(QWidget):
    """`chosen` fires when the user changes `source`."""

    chosen = pyqtSignal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings, self.source = settings, LabelSource()
        tip = "Take the classes from a CSV, or from a COCO, CVAT or YOLO file"
        self.button = button("Choose Labels…", tip, self._ask, "table")
        self.name = label(role="muted")
        self.name.setMaximumWidth(200)
        self.forget = tool_button("close", "Do without these labels", clicked=self._forget)
        self.column = combo_box("Column", "The column that holds the classes", self._use_column)
        self.column.setPlaceholderText("Which column?")
        tip = "The encoding in which the CSV was saved"
        self.encoding = combo_box("Encoding", tip, self._use_encoding, 20)
        titles = {name: f"{title} ({name})" for title, name in _ENCODINGS.items()}
        set_choices(self.encoding, {None: "Encoding: automatic", **titles}, None)
        parts = (self.button, self.column, self.encoding, self.forget, self.name)
        self.setLayout(row(*parts, None, spacing=10))
        self.show_source(self.source)

    def show_source(self, source: LabelSource) -> None:
        self.source = source
        self.name.setText(source.path.name if source.path else "")
        self.name.setVisible(source.path is not None)
        self.forget.setVisible(source.path is not None)
        self.column.setVisible(source.column is not None)
        self.encoding.setVisible(source.encoding is not None)
        self.encoding.setCurrentIndex(max(self.encoding.findData(source.encoding), 0))

    def show_outcome(self, found: Dataset | HmaxError) -> None:
        """Offer whichever choice the reading left open."""
        if isinstance(found, ColumnError):
            self.offer_columns(found.columns, None)
        if isinstance(found, EncodingError) or (isinstance(found, Dataset) and found.encoding):
            self.encoding.show()

    def offer_columns(self, columns: Sequence[str], current: str | None) -> None:
        set_choices(self.column, {name: name for name in columns}, current)
        self.column.show()

    def _ask(self) -> None:
        if path := dialogs.ask_file(self, self._settings, "Choose the Labels", _KINDS):
            self._use(LabelSource(path))

    def _forget(self) -> None:
        self._use(LabelSource())

    def _use_column(self) -> None:
        self._use(replace(self.source, column=self.column.currentText()))

    def _use_encoding(self) -> None:
        column = self.source.column
        column = column if column and column.isascii() else None  # Or it is spelt otherwise now.
        self._use(replace(self.source, encoding=self.encoding.currentData(), column=column))

    def _use(self, source: LabelSource) -> None:
        self.show_source(source)
        self.chosen.emit()
