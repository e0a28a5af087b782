"""The column beside the preview: Present, the tour's title, its steps, and what edits them."""

from functools import partial

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QAction, QIcon, QPainter, QPixmap, QShowEvent
from PyQt6.QtWidgets import QAbstractItemView, QFrame, QLineEdit, QListWidget, QListWidgetItem

from core.base.arrays import Bytes
from core.imaging.pictures import thumbnail
from core.scene import Scene, render_scene
from core.tour import Tour
from explorer.jobs.worker import Channel, Worker
from explorer.session.tour import StepAdder, TourDocument
from explorer.state.bundled_tour import bundled_tour
from explorer.tabs.tour.files import TourFile
from explorer.widgets.controls import (
    ElidedLabel,
    action,
    button,
    column,
    described,
    keep_width,
    menu_button,
    plain_tip,
    row,
)
from explorer.widgets.tile_grid import Tile, paint_tile

_ICON = QSize(72, 54)
_SHARPNESS = 2


class StepList(QListWidget):
    def __init__(self, document: TourDocument, worker: Worker) -> None:
        super().__init__()
        self._document = document
        self._icons: dict[Scene, QIcon] = {}
        self._waiting = _icon(None)
        self._channel = Channel(worker, self)
        described(self, "Steps", "The tour's steps. Drag one to move it")
        self.setIconSize(_ICON)
        self.setWordWrap(True)
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.currentRowChanged.connect(document.go_to)
        if rows := self.model():  # The user has dragged the current one.
            rows.rowsMoved.connect(lambda: document.move_to(self.currentRow()))
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        steps = self._document.tour.steps
        self.blockSignals(True)
        while self.count() > len(steps):
            self.takeItem(self.count() - 1)
        for number, step in enumerate(steps):
            item = self.item(number) or QListWidgetItem(self)
            item.setText(f"{number + 1}. {step.title[:80]}")
            item.setToolTip(plain_tip(step.title))
            item.setSizeHint(QSize(_ICON.width(), _ICON.height() + 8))
            item.setIcon(self._icons.get(step.scene, self._waiting))
        self.setCurrentRow(self._document.index)
        self.blockSignals(False)
        scenes = dict.fromkeys(step.scene for step in steps)
        self._icons = {scene: icon for scene, icon in self._icons.items() if scene in scenes}
        if self.isVisible():
            undrawn = [scene for scene in scenes if scene not in self._icons]
            side = _SHARPNESS * _ICON.width()
            drawn = ((scene, thumbnail(render_scene(scene), side)) for scene in undrawn)
            self._channel.stream(drawn, self._accept)

    def _accept(self, drawn: tuple[Scene, Bytes]) -> None:
        scene, pixels = drawn
        self._icons[scene] = icon = _icon(pixels)
        for number, step in enumerate(self._document.tour.steps):
            if step.scene == scene and (item := self.item(number)):
                item.setIcon(icon)

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self._refresh()


def _icon(pixels: Bytes | None) -> QIcon:
    """Of one size whatever the scene's shape, so that the titles line up."""
    tile = QPixmap(_ICON * _SHARPNESS)
    tile.fill(Qt.GlobalColor.transparent)
    with QPainter(tile) as painter:
        paint_tile(painter, QRectF(tile.rect()), Tile(pixels))
    icon = QIcon(tile)
    icon.addPixmap(tile, QIcon.Mode.Selected)
    return icon


class TourSidebar(QFrame):
    def __init__(
        self,
        document: TourDocument,
        file: TourFile,
        adder: StepAdder,
        adding: list[QAction],
        worker: Worker,
    ) -> None:
        super().__init__()
        self._document, self._file = document, file
        tip = "Give the tour in full screen, from this step"
        self.present_button = button("Present (F5)", tip, icon="play", primary=True)
        self.present_button.setMinimumHeight(44)
        self.title = described(QLineEdit(), "Tour's title", "The name of the tour")
        self.title.textEdited.connect(document.rename)
        self.status = ElidedLabel(role="hint")
        self.steps = StepList(document, worker)
        self.file_entries: list[QAction | None] = [
            action(self, "New Tour", partial(file.replace, partial(Tour, "My tour")), "Ctrl+N"),
            action(self, "Open the Bundled Tour", partial(file.replace, bundled_tour)),
            action(self, "Recover an Unsaved Tour", file.recover),
            None,
            *file.entries,
        ]
        self._undo = action(self, "Undo", document.undo, "Ctrl+Z")
        self._redo = action(self, "Redo", document.redo, ("Ctrl+Shift+Z", "Ctrl+Y"))
        self.step_entries = [
            action(self, "Move the Step Up", partial(document.move_by, -1), "Ctrl+Up"),
            action(self, "Move the Step Down", partial(document.move_by, 1), "Ctrl+Down"),
            action(self, "Duplicate the Step", adder.duplicate, "Ctrl+D"),
            action(self, "Delete the Step", document.delete, "Del"),
        ]
        self.edit_entries = [self._undo, self._redo]
        self.add_button = menu_button("Add", "Add a step after this one", adding)
        self.step_button = menu_button("This Step", "Move, copy or delete it", self.step_entries)
        parts = (self.present_button, self.title, self.status, self.steps)
        foot = row(self.add_button, self.step_button)
        self.setLayout(column(*parts, foot, margin=10, grow=self.steps))
        self.setProperty("role", "card")
        keep_width(self, 290, 290)
        file.changed.connect(self._refresh)

    def _refresh(self) -> None:
        document = self._document
        if self.title.text() != document.tour.title:
            self.title.setText(document.tour.title)
            self.title.setCursorPosition(0)
        self.status.setText(_status(self._file))
        self._undo.setEnabled(bool(document.history.past))
        self._redo.setEnabled(bool(document.history.future))
        for widget in (self.present_button, self.step_button):
            widget.setEnabled(document.step is not None)
        for entry in self.step_entries:
            entry.setEnabled(document.step is not None)


def _status(file: TourFile) -> str:
    if file.unsaved:
        return "Not saved" + (f": {file.path.name}" if file.path else "")
    if file.path:
        return file.path.name
    return "Bundled. Edit it to make your own copy" if file.document.steps else "A new tour"
