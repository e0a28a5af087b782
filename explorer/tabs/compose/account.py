"""The right-hand side: the verdict, the bars and the trace, over the selected object or node."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QLineEdit, QWidget

from core import scene as sc
from core.scene import Backdrop, Scene, SceneObject
from explorer.panels.account.feature_bars import FeatureBars
from explorer.panels.account.totals import TotalsView
from explorer.panels.account.verdict import VerdictView
from explorer.panels.inspector.inspector import Inspector
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.panels.scene import object_actions as edits
from explorer.panels.scene.object_actions import Change, change_selected
from explorer.panels.scene.share_bars import ShareBars
from explorer.panels.stage.exporting import Exporter
from explorer.session.composition import Composition
from explorer.tabs.compose.controls import LiveSlider, SliderRange, slider_grid
from explorer.tabs.compose.file_bar import SceneFileBar
from explorer.tabs.compose.tools import SceneToolBar
from explorer.tabs.compose.trace_view import TraceView
from explorer.widgets.controls import card, column, described, holder, label, row, tool_button
from explorer.widgets.icons import give_icon
from explorer.widgets.picture_commands import ADD_TO_TOUR, EXPLORE

_INVITATION = (
    "Drag an object, and the map follows.",
    "Drag more from the shelf, or drop or paste a picture.",
    "Try a patterned backdrop: it can outvote the objects.",
)

_ROOMY, _TALL = 780, 880


def as_backdrop(scene: Scene, item: SceneObject) -> Scene:
    backdrop = Backdrop("picture", picture=item.sprite)
    return sc.set_backdrop(sc.delete_object(scene, item.id), backdrop)


_BUTTONS: tuple[tuple[str, str, str, Change], ...] = (
    ("flip-horizontal", "Flip", "Flip left to right (F)", edits.flip),
    ("arrange-bring-forward", "Bring forward", "Bring forward (Ctrl+])", edits.forward),
    ("arrange-send-backward", "Send backward", "Send backward (Ctrl+[)", edits.backward),
    ("eye-off-outline", "Hide", "Hide or show (H)", edits.hide_or_show),
    ("content-duplicate", "Duplicate", "Duplicate (Ctrl+D)", edits.duplicate),
    ("wallpaper", "Use as the backdrop", "Use its picture as the backdrop", as_backdrop),
    ("trash-can-outline", "Delete", "Delete (Del)", edits.delete),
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
        self.buttons = {
            name: tool_button(icon, name, tip, partial(change_selected, composition, change))
            for icon, name, tip, change in _BUTTONS
        }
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
            give_icon(self.buttons["Hide"], "eye-off-outline" if item.visible else "eye-outline")


def _filling_scale(scene: Scene, item: SceneObject) -> float:
    return min(room / side for room, side in zip(scene.size, item.sprite.size, strict=True))


def _resize(scene: Scene, object_id: int, percent: float) -> Scene:
    scale = percent / 100 * _filling_scale(scene, scene.find(object_id))
    return sc.scale_object(scene, object_id, scale)


def _fade(scene: Scene, object_id: int, percent: float) -> Scene:
    return sc.fade_object(scene, object_id, percent / 100)


class SceneAccount(QWidget):
    def __init__(
        self,
        composition: Composition,
        tool_bar: SceneToolBar,
        file_bar: SceneFileBar,
        exporter: Exporter,
    ) -> None:
        super().__init__()
        self._selection, self._tool_bar = composition.selection, tool_bar
        self.verdict = VerdictView(composition.inspection)
        # Room for two lines, so that the bars stay put when a drag changes the sentence.
        self.verdict.sentence.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.bars = ShareBars(composition)
        self.trace = TraceView(composition)
        self.object_panel = ObjectPanel(composition)
        session = composition.session
        sources = KernelSources(
            session.gallery, session.settings, session.jobs, session.messages, session.go
        )
        self.inspector = Inspector(composition.selection, session.palette, sources, session.go)
        self.explore = EXPLORE.button(file_bar.explore)
        self.add_to_tour = ADD_TO_TOUR.button(file_bar.add_to_tour)
        self._object_card = card(self.object_panel)
        self._node_card = card(self.inspector, margin=0)
        self._trace_card = card(self.trace, margin=8)
        cards = (card(self.verdict, self.bars), self._trace_card, self._object_card)
        buttons = row(self.explore, self.add_to_tour, exporter.make_button())
        self._column = column(*cards, self._node_card, buttons, spacing=8)
        self.setLayout(self._column)
        self._totals_card: QWidget | None = None
        self._inspecting: bool | None = None
        self._selection.changed.connect(self._choose_card)
        tool_bar.changed.connect(self._choose_card)
        self._choose_card()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._make_room()

    def _make_room(self) -> None:
        """In a low window, a node needs the trace's room. A tall one shows the totals too."""
        roomy = not self._inspecting or self.height() >= _ROOMY
        self._trace_card.setVisible(roomy)
        self.bars.note.setVisible(roomy)
        tall = self.height() >= _TALL and not self._inspecting
        if tall and self._totals_card is None:  # Made late, as it would slow a drag even unseen.
            selection = self._selection
            self._totals_card = card(TotalsView(selection.inspection), FeatureBars(selection))
            self._column.insertWidget(2, self._totals_card)
        if self._totals_card:
            self._totals_card.setVisible(tall)

    def _choose_card(self) -> None:
        inspecting = self._tool_bar.current == "Inspect" or self._selection.target is not None
        if inspecting != self._inspecting:
            self._inspecting = inspecting
            cards = (self._object_card, self._node_card)
            going, coming = cards if inspecting else cards[::-1]
            going.hide()  # First, or the window would grow to hold both.
            self._make_room()
            coming.show()
            self._column.setStretchFactor(self._node_card, int(inspecting))
            self._column.setStretchFactor(self._trace_card, int(not inspecting))
