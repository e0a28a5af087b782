"""The selected object's name, sliders and buttons; with none selected, things to try."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtWidgets import QLineEdit, QWidget

from core import scene as sc
from core.scene import Scene, SceneObject
from explorer.panels.scene.object_actions import EDITS
from explorer.session.composition import Composition
from explorer.tabs.compose.controls import LiveSlider, SliderRange, slider_grid
from explorer.widgets.controls import column, described, holder, label, row, tool_button
from explorer.widgets.icons import give_icon

_INVITATION = (
    "Drag an object, and the map follows.",
    "Drag more from the shelf, or drop or paste a picture.",
    "Try a patterned backdrop: it can outvote the objects.",
)


class ObjectPanel(QWidget):
    def __init__(self, composition: Composition) -> None:
        super().__init__()
        self._composition = composition
        self._shown: SceneObject | None = None
        self.name = described(QLineEdit(), "Name", "The object's name, as the bars show it")
        self.name.setMaxLength(200)
        self.name.editingFinished.connect(self._rename)
        self.name.returnPressed.connect(self.name.clearFocus)
        self.extent = self._slider(
            "Size", "As a part of the canvas (+ and −)", SliderRange(4, 400, "%", log=True), _resize
        )
        self.angle = self._slider(
            "Angle", "Clockwise ([ and ])", SliderRange(-180, 180, "°"), sc.rotate_object
        )
        self.opacity = self._slider(
            "Opacity", "Fade the object (T and Shift+T)", SliderRange(0, 100, "%"), _fade
        )
        self.buttons = {}
        for text, key, change, icon in (each for each in EDITS if each.icon):
            tip = f"{text.capitalize()} ({key})" if key else ""
            run = partial(composition.change_selected, change)
            self.buttons[text] = tool_button(icon, text, tip, run)
        *others, delete = self.buttons.values()
        sliders = slider_grid(self.extent, self.angle, self.opacity)
        self._editor = holder(column(self.name, sliders, row(*others, None, delete, spacing=2)))
        lines = (label(line, "muted", wrap=True) for line in _INVITATION)
        self._invitation = holder(column(label("Things to try", "heading"), *lines))
        self.setLayout(column(self._editor, self._invitation, spacing=0))
        self._editor.hide()
        composition.changed.connect(self._refresh)
        composition.selected_changed.connect(self._refresh)

    def _slider(
        self, name: str, tip: str, span: SliderRange, edit: Callable[[Scene, int, float], Scene]
    ) -> LiveSlider:
        def change(value: float) -> Scene:
            scene, item = self._composition.scene, self._composition.selected_object
            return edit(scene, item.id, value) if item else scene

        return LiveSlider(self._composition, name, tip, span, change)

    def _rename(self) -> None:
        scene, item = self._composition.scene, self._shown
        if item in scene.objects and item and self.name.isModified():
            self.name.setModified(False)
            self._composition.edit(sc.rename_object(scene, item.id, self.name.text()))
            self._refresh()

    def _refresh(self) -> None:
        item = self._composition.selected_object
        self._editor.setVisible(item is not None)
        self._invitation.setVisible(item is None)
        before, self._shown = self._shown, item
        if item is None:
            return
        if item.name != self.name.text():
            self.name.setText(item.name)
            self.name.setCursorPosition(0)
        self.extent.show_value(100 * item.scale / _filling_scale(self._composition.scene, item))
        self.angle.show_value((item.angle + 180) % 360 - 180)
        self.opacity.show_value(100 * item.opacity)
        if before is None or before.visible != item.visible:
            icon = "eye-off-outline" if item.visible else "eye-outline"
            give_icon(self.buttons["Hide or Show"], icon)


def _filling_scale(scene: Scene, item: SceneObject) -> float:
    return min(room / side for room, side in zip(scene.size, item.sprite.size, strict=True))


def _resize(scene: Scene, object_id: int, percent: float) -> Scene:
    scale = percent / 100 * _filling_scale(scene, scene.find(object_id))
    return sc.scale_object(scene, object_id, scale)


def _fade(scene: Scene, object_id: int, percent: float) -> Scene:
    return sc.fade_object(scene, object_id, percent / 100)
