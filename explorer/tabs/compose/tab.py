"""Compose: a shelf, a scene that is explained while it is dragged, and each part's share."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QEvent, QMimeData, Qt
from PyQt6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PyQt6.QtWidgets import QAbstractItemView, QAbstractSlider, QApplication, QBoxLayout, QComboBox

from core.base.suffixes import DOCUMENT_SUFFIXES
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.pictures import open_picture
from core.scene import scene_picture
from explorer import bundled
from explorer.panels.inspector.inspector import Inspector
from explorer.panels.scene.object_actions import object_actions
from explorer.panels.stage.exporting import Exporter
from explorer.panels.stage.stage import Stage
from explorer.session.composition import Composition
from explorer.session.importing import PictureImporter, Reader
from explorer.session.models import select_bundled
from explorer.session.own_shelf import OwnShelf
from explorer.session.session import Session
from explorer.state import shelf
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddToTour, ComposePicture, ComposeScene, ExplorePicture, Request
from explorer.tabs.compose.account import SceneAccount
from explorer.tabs.compose.clipboard import ObjectClipboard
from explorer.tabs.compose.comparison import BeforeAfter
from explorer.tabs.compose.file_bar import SceneFile, SceneFileBar
from explorer.tabs.compose.shelf import BackdropPanel, ShelfPanel
from explorer.tabs.compose.tools import SceneToolBar
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    action,
    card,
    column,
    described,
    holder,
    keep_fresh,
    keep_width,
    row,
    tool_button,
)
from explorer.widgets.images import local_paths, pasted_picture
from explorer.widgets.picture_commands import ADD_TO_TOUR, EXPLORE
from explorer.widgets.tab import Menus, Tab

_THERE = ("Use the Shapes Model", "Switch to the model that tells an L from an inverted L")
_BACK = ("Leave the Shapes Model", "Go back to the model that was in use before")

_PICTURES = dialogs.file_filter("Pictures", PICTURE_SUFFIXES)
_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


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
        self.file = SceneFile(session, self, composition)
        self.file.replace(shelf.chair_and_dalmatian)
        self.file.recover(asked=False)
        self.file_bar, self.own_shelf = SceneFileBar(self.file), OwnShelf(session)
        self.clipboard = ObjectClipboard(composition)
        self.importer = PictureImporter(session, composition, self.own_shelf)
        self.stage = Stage(composition.selection, session.palette)
        self.comparison = BeforeAfter(composition, self.stage)
        self.exporter = Exporter(self.stage, session, self.comparison.amended)
        self.exporter.copy_entry.setShortcuts([])
        self.undo = tool_button("undo", "Undo", "Undo (Ctrl+Z)", composition.undo)
        self.redo = tool_button("redo", "Redo", "Redo (Ctrl+Shift+Z)", composition.redo)
        end = row(self.undo, self.redo, self.comparison.button, spacing=2)
        self.tool_bar = SceneToolBar(composition, self.stage.view, self.importer.masks, end)
        self.tool_bar.cut_made.connect(self._keep_selected)
        self.shelf = ShelfPanel(composition, self.own_shelf, self.stage.view, self._ask_objects)
        self.backdrops = BackdropPanel(composition, self._ask_backdrop)
        self.explore = EXPLORE.button(self._explore)
        self.add_to_tour = ADD_TO_TOUR.button(self._add_to_tour)
        foot = row(self.explore, self.add_to_tour)
        inspector = Inspector(composition.selection, session)
        self.account = SceneAccount(composition, self.tool_bar, inspector, foot)
        self._before_shapes: ModelSelection | None = None
        self.setLayout(self._laid_out())
        self.stage.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.stage.view.setAccessibleName("The scene")
        self.setFocusProxy(self.stage.view)
        self.backdrops.received.connect(self._take_backdrop)
        self.shelf.switch_model.clicked.connect(self._switch_model)
        session.models.changed.connect(self._follow_model)
        composition.began.connect(self.stage.scale_keeper.forget)
        keep_fresh(self._follow_history, composition.changed)

    def _laid_out(self) -> QBoxLayout:
        backdrops = card(self.backdrops, margin=8)
        self.file_bar.setContentsMargins(5, 0, 4, 0)
        cards = column(card(self.file_bar, margin=4), card(self.shelf, margin=8), backdrops)
        cards.setStretch(1, 1)
        left = holder(cards)
        keep_width(left, 248, 290)
        keep_width(self.account, 332, 420)
        self.stage.view_row.addWidget(self.comparison, 5)
        self.stage.view_row.setStretchFactor(self.stage.view, 11)
        middle = column(self.tool_bar, self.stage, grow=self.stage)
        layout = row(left, middle, self.account, spacing=8, margin=8)
        for place, stretch in enumerate((18, 55, 27)):
            layout.setStretch(place, stretch)
        return layout

    def menus(self) -> Menus:
        undo, redo, *object_keys = object_actions(self, self.composition)
        compare = self.comparison.button
        return {
            "File": [*self.file_bar.entries, None, ADD_TO_TOUR.entry(self, self._add_to_tour)],
            "Export": [
                action(self, "&Picture…", self.file.export, "Ctrl+Alt+E"),
                *self.exporter.file_entries(),
            ],
            "Edit": [
                *(undo, redo, None, self.exporter.copy_entry),
                action(self, "Paste as the Backdrop", self._paste_backdrop, "Ctrl+Shift+V"),
            ],
            "View": self.stage.look_bar.entries,
            "Keys": [
                action(self, "Copy the Object, or Else the Figure", self._copy, "Ctrl+C"),
                action(self, "Freeze a “Before” to Compare With", compare.toggle, "P"),
                EXPLORE.entry(self, self._explore),
                *self.tool_bar.menu_entries(),
                *object_keys,
                *self.stage.keys(),
            ],
        }

    def handle(self, request: Request) -> None:
        if isinstance(request, ComposePicture):
            make = partial(self.importer.scene_from, request.picture, request.mask)
            self.file.replace(make, then=self._offer_lifted_object)
        elif isinstance(request, ComposeScene):
            if isinstance(scene := request.scene, Path):
                self.file.open(scene)
            else:
                self.file.replace(lambda: scene)

    def take(self, mime: QMimeData) -> bool:
        if self.clipboard.paste(mime):
            return True
        readers = _picture_readers(mime)
        for read in readers:
            self.importer.add_object(read)
        return bool(readers)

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
        return self.file.may_discard()

    def shut_down(self) -> None:
        self.composition.end_drag()
        self.file.drop_copy()

    def rescue(self) -> None:
        self.file.back_up()
        self.composition.end_drag()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._follow_model()
        self.shelf.refresh()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.composition.end_drag()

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

    def _copy(self) -> None:
        if not self.clipboard.copy():
            self.exporter.copy_figure()

    def _keep_selected(self) -> None:
        if item := self.composition.selected_object:
            self.own_shelf.keep(item.name, item.sprite)

    def _take_backdrop(self, mime: QMimeData | None) -> None:
        if mime and (readers := _picture_readers(mime)):
            self.importer.set_backdrop(readers[0])
        else:
            self.session.messages.warn("That is not a picture, so it cannot be the backdrop.")

    def _paste_backdrop(self) -> None:
        clipboard = QApplication.clipboard()
        self._take_backdrop(clipboard.mimeData() if clipboard else None)

    def _ask_objects(self) -> None:
        for path in dialogs.ask_files(self, self.session.settings, "Add", _PICTURES):
            self.importer.add_object(partial(open_picture, path))

    def _ask_backdrop(self) -> None:
        if path := dialogs.ask_file(self, self.session.settings, "Backdrop", _PICTURES):
            self.importer.set_backdrop(partial(open_picture, path))

    def _explore(self) -> None:
        work = partial(scene_picture, self.composition.scene, self.file.name)
        self.session.jobs.files.run(work, lambda made: self.session.go(ExplorePicture(made)))

    def _add_to_tour(self) -> None:
        scene, view = self.composition.scene, self.composition.inspection.view
        self.session.go(AddToTour(scene, self.file.name, view.rule, view.layer))

    @property
    def _on_shapes(self) -> bool:
        return self.session.models.current.path == bundled.model_path("shapes")

    def _switch_model(self) -> None:
        """A scene with nothing that the other model knows gives way to a ready one."""
        models, to_shapes, earlier = self.session.models, not self._on_shapes, self._before_shapes
        if to_shapes:
            self._before_shapes, earlier = models.current, None

        def arrive(selection: ModelSelection) -> None:
            objects = self.composition.scene.objects
            if any(shelf.is_shape(item.sprite) is to_shapes for item in objects):
                models.choose(selection)
            else:
                ready = shelf.two_shapes if to_shapes else shelf.chair_and_dalmatian
                self.file.replace(ready, then=partial(models.choose, selection))

        key = "shapes" if to_shapes else "default"
        self.session.jobs.files.run(lambda: earlier or select_bundled(key), arrive)

    def _follow_model(self) -> None:
        """The scene is not explained again while nobody looks."""
        if self.isVisible() and self.session.models.current != self.composition.model_selection:
            self.composition.use_model(self.session.models.current)
        text, tip = _BACK if self._on_shapes else _THERE
        described(self.shelf.switch_model, text, tip).setText(text)

    def _follow_history(self) -> None:
        self.undo.setEnabled(bool(self.composition.history.past))
        self.redo.setEnabled(bool(self.composition.history.future))

    def _offer_lifted_object(self) -> None:
        if objects := self.composition.scene.objects:
            self.tool_bar.use("Arrange")
            self.composition.select(objects[-1].id)
            self._keep_selected()
        else:
            self.tool_bar.use("Cut Out")
            self.session.messages.tell("This picture has no mask. Click an object to lift it off.")


def _picture_readers(mime: QMimeData) -> list[Reader]:
    """Empty for what is no picture: a folder, a model, a scene, a tour or text."""
    if paths := local_paths(mime):
        other = any(path.suffix.lower() in DOCUMENT_SUFFIXES or path.is_dir() for path in paths)
        return [] if other else [partial(open_picture, path) for path in paths]
    read = pasted_picture(mime)
    return [read] if read else []
