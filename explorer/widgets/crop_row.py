"""A row of crops of photos, each above its picture's class."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSize, pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.text import printable, unsigned_small
from core.model.task import Task
from explorer.widgets.controls import row
from explorer.widgets.tile import Tile

if TYPE_CHECKING:
    from core.analysis.patterns.crops import Crop

_GAP = 5


class CropRow(QWidget):
    """Shows as many as have room."""

    clicked = pyqtSignal(object)
    """The `Crop`."""

    def __init__(self, side: int, most: int, on_click: str) -> None:
        """`on_click` ends each tooltip."""
        super().__init__()
        self._side, self._on_click = side, on_click
        self.crops: Sequence[Crop] = ()
        self.tiles = [Tile(side, clickable=True) for _ in range(most)]
        for place, tile in enumerate(self.tiles):
            tile.clicked.connect(partial(self._click, place))
        self.setLayout(row(*self.tiles, None, spacing=_GAP))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return self.tiles[0].size()

    def show_crops(self, crops: Sequence[Crop], task: Task) -> None:
        self.crops = crops
        for tile, crop in zip(self.tiles, crops, strict=False):
            sample = crop.sample
            words = (sample.name, sample.label, f"Response {unsigned_small(crop.response)}.")
            tip = "\n".join(filter(None, words)) + f" {self._on_click}"
            caption = task.short_name(sample.label) or sample.path.name
            tile.show_pixels(crop.pixels, printable(caption), tip)
        self.resizeEvent(None)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        room = max((self.width() + _GAP) // (self._side + _GAP), 1)
        for place, tile in enumerate(self.tiles):
            tile.setVisible(place < min(room, len(self.crops)))

    def _click(self, place: int) -> None:
        self.clicked.emit(self.crops[place])
