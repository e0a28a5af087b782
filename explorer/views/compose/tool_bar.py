"""What the mouse does on the canvas, and that tool's options."""

from collections.abc import Mapping
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.arrays import Bools
from core.scene import clear_strokes, mask_object
from explorer.session.composition import Composition
from explorer.views.common.canvas import Tool
from explorer.views.common.icons import give_icon, refresh_icon
from explorer.views.common.slider import Slider
from explorer.views.common.widgets import (
    ElidedLabel,
    Segments,
    action,
    button,
    described,
    holder,
    label,
    row,
    tool_button,
)
from explorer.views.compose.brush_tool import BrushTool
from explorer.views.compose.controls import ColourButton
from explorer.views.compose.cut_tool import CutTool
from explorer.views.scene.arrange_tool import ArrangeTool
from explorer.views.stage.map_view import MapView

_TOOLS = {
    "Arrange": ("cursor-move", "V", "Move, scale or turn"),
    "Inspect": ("crosshairs", "I", "Click a node, or drag a box"),
    "Erase": ("eraser", "D", "Blur away the object that you start on, or else the backdrop"),
    "Paint": ("brush", "B", "Paint on the object that you start on, or else over everything"),
    "Restore": ("restore", "U", "Take away erasing and paint"),
    "Cut Out": ("content-cut", "C", "Trim an object, or lift a part of the backdrop"),
}


class ToolBar(QWidget):
    """`masks` are those known for sprites, by the sprite's key."""

    changed = pyqtSignal()

    def __init__(self, composition: Composition, view: MapView, masks: Mapping[str, Bools]) -> None:
        super().__init__()
        self._composition, self._view, self._masks = composition, view, masks
        self.brushes = {
            "Erase": BrushTool(composition, "erase", 110),
            "Paint": BrushTool(composition, "paint", 24),
            "Restore": BrushTool(composition, "restore", 110),
        }
        self.cutter = CutTool(composition, partial(self.use, "Arrange"))
        self._tools: dict[str, Tool] = {
            "Arrange": ArrangeTool(composition),
            "Inspect": view.pick_tool,
            "Cut Out": self.cutter,
            **self.brushes,
        }
        self.tools = Segments(
            [(n, n, f"{n}: {t.lower()} ({k})") for n, (_, k, t) in _TOOLS.items()]
        )
        for name, (icon, _, _) in _TOOLS.items():
            give_icon(self.tools.buttons[name], icon)
        self.tools.chosen.connect(self.use)
        self._hint = ElidedLabel(role="hint")
        self._brush_options, self._cut_options = self._brush_row(), self._cut_row()
        options = (self._brush_options, self._cut_options)
        self.setLayout(row(self.tools, *options, self._hint, spacing=8, grow=self._hint))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        composition.selected_changed.connect(self._offer_mask)
        composition.changed.connect(self._offer_mask)
        self.use("Arrange")

    @property
    def current(self) -> str:
        return self.tools.current

    def use(self, name: str) -> None:
        self._composition.end_drag()
        self.cutter.abandon()
        self.tools.set_current(name)
        for key, each in self.tools.buttons.items():
            each.setText(key if key == name else "")
            refresh_icon(each)
        self._view.set_tool(self._tools[name])
        self._hint.setText(_TOOLS[name][2] if name in ("Arrange", "Inspect") else "")
        self._cut_options.setVisible(name == "Cut Out")
        self._brush_options.setVisible(name in self.brushes)
        self.colour.setVisible(name == "Paint")
        self.restore_all.setVisible(name == "Restore")
        if name in self.brushes:
            self.brush_size.setValue(self.brushes[name].size)
        self._offer_mask()
        self.changed.emit()

    def menu_entries(self) -> list[QAction]:
        return [action(self, n, partial(self.use, n), key) for n, (_, key, _) in _TOOLS.items()]

    def _brush_row(self) -> QWidget:
        self.brush_size = described(Slider(), "Size of the brush")
        self.brush_size.setRange(4, 300)
        self.brush_size.setSingleStep(4)
        self.brush_size.setFixedWidth(90)
        self.brush_size.valueChanged.connect(self._resize_brush)
        self.colour = ColourButton("Colour of the paint", self.brushes["Paint"].colour)
        self.colour.chosen.connect(partial(setattr, self.brushes["Paint"], "colour"))
        self.restore_all = tool_button(
            "broom", "Restore all", "Take away all erasing and paint", self._restore_all
        )
        return holder(row(label("Size", "muted"), self.brush_size, self.colour, self.restore_all))

    def _cut_row(self) -> QWidget:
        self.cut_shape = Segments(
            [("lasso", "Lasso", "Draw around what to keep"), ("box", "Box", "Drag a box to keep")]
        )
        self.cut_shape.chosen.connect(lambda key: setattr(self.cutter, "boxed", key == "box"))
        self.by_mask = button(
            "Mask", "Cut the selected picture out by its mask, if it has one", self._cut_by_mask
        )
        return holder(row(self.cut_shape, self.by_mask))

    def _resize_brush(self, size: int) -> None:
        if brush := self.brushes.get(self.current):
            brush.size = size

    def _restore_all(self) -> None:
        scene = clear_strokes(self._composition.scene)
        for item in scene.objects:
            scene = clear_strokes(scene, item.id)
        self._composition.edit(scene)

    def _offer_mask(self) -> None:
        item = self._composition.selected_object
        self.by_mask.setEnabled(item is not None and item.sprite.key in self._masks)

    def _cut_by_mask(self) -> None:
        scene, item = self._composition.scene, self._composition.selected_object
        if item:
            mask = self._masks[item.sprite.key]
            self.cutter.cut(lambda: mask_object(scene, item.id, mask), item.id)
