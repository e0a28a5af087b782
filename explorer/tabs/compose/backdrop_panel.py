"""Choosing the backdrop, and sliding its pattern."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QMimeData, pyqtSignal
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from core.scene import Backdrop, Scene, set_backdrop
from core.scene.values import MID_GREY
from explorer.panels.scene.thumbnails import backdrop_thumbnail
from explorer.session.composition import Composition
from explorer.state import shelf
from explorer.tabs.compose.controls import ColourButton, LiveSlider, Range, slider_grid
from explorer.tabs.compose.tiles import ShelfTile, fill_grid, set_tab_order
from explorer.widgets.controls import column, label, row, tool_button

_PATTERNS = {
    "Stripes": Backdrop("stripes", size=32),
    "Dots": Backdrop("dots", size=36),
    "Noise": Backdrop("noise", size=10),
}
_DRAWN = {"Plain": shelf.PALE, **_PATTERNS}


class BackdropPanel(QWidget):
    received = pyqtSignal(QMimeData)
    """Something was dropped here."""

    def __init__(self, composition: Composition, ask_picture: Callable[[], object]) -> None:
        super().__init__()
        self._composition = composition
        self._offered: dict[str, Backdrop] = {}
        self._grid = QGridLayout()
        self.tiles: dict[str, ShelfTile] = {}
        self.colour = ColourButton("Colour of the backdrop", MID_GREY)
        self.colour.chosen.connect(lambda colour: composition.edit(self._with(colour=colour)))
        self.use_picture = tool_button(
            "image-plus-outline",
            "Use a picture",
            "Use a picture of your own as the backdrop. You can also drop one here.",
            ask_picture,
        )
        self.grain = self._slider("Size", Range(2, 200, " px", log=True), "size", 1)
        self.angle = self._slider("Angle", Range(0, 180, "°"), "angle", 1)
        self.contrast = self._slider("Contrast", Range(0, 100, "%"), "contrast", 100)
        heading = row(label("Backdrop", "heading"), None, self.colour, self.use_picture, spacing=0)
        sliders = slider_grid(self.grain, self.angle, self.contrast)
        layout = column(heading, self._grid, sliders, None, spacing=4)
        layout.setStretchFactor(self._grid, 50)
        self.setLayout(layout)
        self.setAcceptDrops(True)
        composition.changed.connect(self._refresh)
        composition.session.jobs.errands.run(_with_thumbnails, self._stock)
        self._refresh()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (mime := event.mimeData()) and (mime.hasUrls() or mime.hasImage()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (mime := event.mimeData()):
            self.received.emit(mime)
            event.acceptProposedAction()

    def _slider(self, name: str, span: Range, field: str, per_unit: int) -> LiveSlider:
        def change(value: float) -> Scene:
            return self._with(**{field: value / per_unit})

        tip = f"The {field} of stripes, dots or noise"
        return LiveSlider(self._composition, name, tip, span, change)

    def _with(self, **changes: Any) -> Scene:
        scene = self._composition.scene
        return set_backdrop(scene, replace(scene.backdrop, **changes))

    def _stock(self, offered: dict[str, Backdrop]) -> None:
        self._offered = offered
        for name, backdrop in offered.items():
            tile = self.tiles[name] = ShelfTile(
                name, name, backdrop_thumbnail(backdrop), 40, fill=True
            )
            tile.clicked.connect(lambda _, name=name: self._choose(name))
        fill_grid(self._grid, list(self.tiles.values()), 4)
        set_tab_order(self.use_picture, *self.tiles.values())
        self._refresh()

    def _choose(self, name: str) -> None:
        self._composition.edit(set_backdrop(self._composition.scene, self._offered[name]))

    def _refresh(self) -> None:
        now = self._composition.scene.backdrop
        for name, offered in self._offered.items():
            self.tiles[name].mark((offered.kind, offered.picture) == (now.kind, now.picture))
        patterned = now.kind not in ("plain", "picture")
        self.grain.show_value(now.size if patterned else None)
        self.angle.show_value(now.angle if patterned else None)
        self.contrast.show_value(100 * now.contrast if patterned else None)
        self.colour.set_colour(now.colour)
        self.colour.setEnabled(now.kind != "picture")


def _with_thumbnails() -> dict[str, Backdrop]:
    offered = _DRAWN | shelf.places()
    for backdrop in offered.values():
        backdrop_thumbnail(backdrop)
    return offered
