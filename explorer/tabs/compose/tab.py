"""Compose: a shelf, a scene that is explained while it is dragged, and each part's share."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QEvent, QMimeData, QObject, Qt
from PyQt6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QBoxLayout,
    QComboBox,
    QMenu,
    QPushButton,
)

from explorer import bundled
from explorer.panels.scene.object_actions import object_actions
from explorer.panels.stage.exporting import Exporter
from explorer.panels.stage.stage import Stage
from explorer.session.composition import Composition
from explorer.session.models import select_bundled
from explorer.session.session import Session
from explorer.state import shelf
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import ComposePicture, ComposeScene, Request
from explorer.tabs.compose.account import SceneAccount
from explorer.tabs.compose.comparison import BeforeAfter, scene_figure
from explorer.tabs.compose.file_bar import SceneFileBar
from explorer.tabs.compose.importing import PictureImporter
from explorer.tabs.compose.shelf import BackdropPanel, ShelfPanel
from explorer.tabs.compose.tools import SceneToolBar
from explorer.widgets.controls import (
    action,
    button,
    card,
    column,
    described,
    row,
    scrolling,
    tool_button,
)
from explorer.widgets.tab import Menus, Tab

_THERE = ("Use the Shapes Model", "Switch to the model that tells an L from an inverted L")
_BACK = ("Leave the Shapes Model", "Go back to the model that was in use before")

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


class ModelSwitch(QObject):
    """A scene with nothing that the other model knows gives way to a ready one."""

    def __init__(
        self, button: QPushButton, composition: Composition, file_bar: SceneFileBar
    ) -> None:
        super().__init__(button)
        self._button, self._composition, self._file_bar = button, composition, file_bar
        self._models = composition.session.models
        self._earlier: ModelSelection | None = None
        button.clicked.connect(self._switch)
        self._models.changed.connect(self._refresh)
        self._refresh()

    @property
    def _on_shapes(self) -> bool:
        return self._models.current.path == bundled.model_path("shapes")

    def _switch(self) -> None:
        to_shapes, earlier = not self._on_shapes, self._earlier
        if to_shapes:
            self._earlier, earlier = self._models.current, None
        self._composition.session.jobs.files.run(
            lambda: earlier or select_bundled("shapes" if to_shapes else "default"),
            partial(self._arrive, to_shapes),
        )

    def _arrive(self, to_shapes: bool, choice: ModelSelection) -> None:
        choose, scene = partial(self._models.choose, choice), self._composition.scene
        if any(shelf.is_shape(item.sprite) is to_shapes for item in scene.objects):
            choose()
        else:
            ready = shelf.two_shapes if to_shapes else shelf.chair_and_dalmatian
            self._file_bar.replace(ready, then=choose)

    def _refresh(self) -> None:
        text, tip = _BACK if self._on_shapes else _THERE
        described(self._button, text, tip).setText(text)


class ComposeTab(Tab):
    gestures = (
        ("Drag an object", "Move it; with Shift, along one axis"),
        ("Drag a corner", "Scale the object"),
        ("Drag the knob", "Turn the object; with Shift, in steps of 15°"),
        ("Esc", "Abandon a drag, deselect, or go back to Arrange"),
        ("Wheel", "Zoom"),
        ("Right or middle drag", "Pan"),
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        composition = self.composition = Composition(session)
        self.file_bar = SceneFileBar(composition)
        self.importer = PictureImporter(composition, self)
        self.stage = Stage(composition.selection, session.palette)
        self.comparison = BeforeAfter(composition, self.stage)
        amend = partial(scene_figure, composition, self.comparison)
        self.exporter = Exporter(
            self.stage, session.settings, session.jobs, session.messages, amend
        )
        self.tool_bar = SceneToolBar(composition, self.stage.view, self.importer.masks)
        self.shelf = ShelfPanel(composition, self.stage.view, self.importer.ask_objects)
        self.backdrops = BackdropPanel(composition, self.importer.ask_backdrop)
        self.account = SceneAccount(composition, self.tool_bar, self.file_bar, self.exporter)
        ModelSwitch(self.shelf.switch_model, composition, self.file_bar)
        self.setLayout(self._laid_out())
        self.stage.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.stage.view.setAccessibleName("The scene")
        self.setFocusProxy(self.stage.view)
        self.backdrops.received.connect(self.importer.take_backdrop)
        self.comparison.changed.connect(self._follow_comparison)
        composition.began.connect(self.stage.scale_keeper.forget)
        composition.changed.connect(self._follow_history)
        self._follow_history()

    def _laid_out(self) -> QBoxLayout:
        backdrops = card(self.backdrops, margin=8)
        self.file_bar.setContentsMargins(5, 0, 4, 0)
        cards = column(card(self.file_bar, margin=4), card(self.shelf, margin=8), backdrops)
        cards.setStretch(1, 5)
        cards.setStretch(2, 3)
        left = scrolling(cards)
        left.setMinimumWidth(232)
        left.setMaximumWidth(290)
        self.account.setMinimumWidth(340)
        self.account.setMaximumWidth(420)
        self.stage.view_row.addWidget(self.comparison, 5)
        self.stage.view_row.setStretchFactor(self.stage.view, 11)
        middle = column(self._top_row(), self.stage, grow=self.stage)
        layout = row(left, middle, self.account, spacing=8, margin=8)
        for place, stretch in enumerate((18, 55, 27)):
            layout.setStretch(place, stretch)
        return layout

    def _top_row(self) -> QBoxLayout:
        composition = self.composition
        self.undo = tool_button("undo", "Undo", "Undo (Ctrl+Z)", composition.undo)
        self.redo = tool_button("redo", "Redo", "Redo (Ctrl+Shift+Z)", composition.redo)
        tip = "Freeze the scene as it is, to see before, after and their difference (P)"
        self.freeze = button("Compare", tip, self._toggle_comparison, "snowflake")
        self.freeze.setCheckable(True)
        return row(self.tool_bar, self.undo, self.redo, self.freeze, spacing=2, grow=self.tool_bar)

    def menus(self) -> Menus:
        tools, nodes = QMenu("Tool", self), QMenu("Nodes", self)
        tools.addActions(self.tool_bar.menu_entries())
        nodes.addActions([entry for entry in self.stage.node_entries() if entry])
        return {
            "File": [*self.file_bar.menu_entries(), None, *self.exporter.file_entries()],
            "Edit": [
                action(self, "Paste as the Backdrop", self.importer.paste_backdrop, "Ctrl+Shift+V"),
                self.exporter.copy_entry,
                None,
                *object_actions(self, self.composition),
                None,
                tools.menuAction(),
                nodes.menuAction(),
            ],
            "View": [
                *self.stage.menu_entries(),
                None,
                action(self, "Freeze a “Before” to Compare With", self._toggle_comparison, "P"),
            ],
        }

    def serve(self, request: Request) -> None:
        if isinstance(request, ComposePicture):
            make = partial(self.importer.scene_from, request.picture, request.mask)
            self.file_bar.replace(make, then=self._offer_lifted_object)
        elif isinstance(request, ComposeScene):
            if isinstance(scene := request.scene, Path):
                self.file_bar.open(scene)
            else:
                self.file_bar.replace(lambda: scene)

    def take(self, mime: QMimeData) -> bool:
        return self.importer.take(mime)

    def escape(self) -> None:
        composition = self.composition
        if composition.dragging:
            composition.cancel_drag()
        elif self.tool_bar.cutter.abandon():
            self.stage.view.repaint_canvases()
        elif composition.selection.target is not None:
            composition.selection.select(None)
        elif self.tool_bar.current != "Arrange":
            self.tool_bar.use("Arrange")
        else:
            composition.select(None)

    def may_close(self) -> bool:
        return self.file_bar.may_discard()

    def wind_up(self) -> None:
        self.composition.end_drag()
        self.file_bar.file.close()

    def rescue(self) -> None:
        self.file_bar.file.back_up()
        self.composition.end_drag()

    def showEvent(self, event: QShowEvent | None) -> None:
        self.composition.set_awake(True)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.composition.set_awake(False)

    def event(self, event: QEvent | None) -> bool:
        """Arrow keys nudge the object, unless the focus is on a control that needs them."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() in _ARROWS
            and not event.modifiers() & Qt.KeyboardModifier.AltModifier
            and isinstance(
                QApplication.focusWidget(), QAbstractSlider | QAbstractItemView | QComboBox
            )
        ):
            event.accept()
            return True
        return super().event(event)

    def _toggle_comparison(self) -> None:
        self.comparison.freeze(not self.comparison.frozen)

    def _follow_comparison(self) -> None:
        self.freeze.setChecked(self.comparison.frozen)
        self.account.trace.mark_before(self.comparison.score_before)

    def _follow_history(self) -> None:
        self.undo.setEnabled(bool(self.composition.history.past))
        self.redo.setEnabled(bool(self.composition.history.future))

    def _offer_lifted_object(self) -> None:
        if objects := self.composition.scene.objects:
            self.tool_bar.use("Arrange")
            self.composition.select(objects[-1].id)
        else:
            self.session.messages.tell("This picture has no mask. Cut Out (C) lifts an object off.")
