"""Beneath the gallery: relabel or exclude the selected pictures, and train again."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QPoint
from PyQt6.QtWidgets import QMenu, QPushButton, QToolButton, QWidget

from core.base.text import counted, printable
from core.data.label_edits import edit_words
from explorer.jobs.worker import single_shot
from explorer.session.label_editor import LabelEditor
from explorer.session.session import Session
from explorer.state.gallery import GalleryPicture
from explorer.tabs.explore.gallery import GalleryView
from explorer.widgets.controls import (
    action,
    button,
    column,
    filled,
    lazy_menu,
    menu_button,
    plain_caption,
    plain_tip,
    row,
    tool_button,
)

_NO_FILE = "It is kept in your notes, and no file is changed"


class LabelEditBar(QWidget):
    def __init__(self, session: Session, view: GalleryView) -> None:
        super().__init__()
        self._session, self._view = session, view
        editor = self._editor = LabelEditor(session)
        self.class_menu = lazy_menu("Relabel As", self, self._list_classes)
        self.class_menu.setProperty("role", "long")
        self._exclude = action(self, "Exclude", self._toggle_exclusion)
        self._restore = action(self, "Restore Label", partial(self._relabel, ""))
        self._undo = action(self, "Undo Label Edit", editor.undo, "Ctrl+Z")
        self._redo = action(self, "Redo Label Edit", editor.redo, "Ctrl+Shift+Z")
        edits = self.class_menu.menuAction(), self._exclude
        self.entries = [self._undo, self._redo, None, *edits]
        self.context_menu = filled(QMenu(self), (*edits, self._restore))
        self.relabel_button, self.exclude_button, undo_button = self.new_buttons()
        train_again = session.training.again_wanted.emit
        self.again_button = button("Train Again", "", train_again, primary=True)
        buttons = row(self.relabel_button, self.exclude_button, undo_button, spacing=2)
        # Above, so that it never appears under the pointer that has just made an edit.
        self.setLayout(column(self.again_button, buttons, spacing=4))
        self._soon = single_shot(self, self._refresh)
        for changed in (view.selection_changed, view.arranged, session.gallery.scores.changed):
            changed.connect(self._soon.start)
        view.customContextMenuRequested.connect(self._pop_up)
        self._refresh()

    def new_buttons(self) -> tuple[QPushButton, QPushButton, QToolButton]:
        """Relabel, Exclude and Undo, for here and for the overview."""
        tip = f"Give the selection another class. {_NO_FILE}"
        relabel = menu_button("Relabel", tip, self.class_menu)
        tip = f"Leave the selection out of training and testing, or take it back. {_NO_FILE}"
        undo = tool_button("undo", "Undo", "Undo a label edit (Ctrl+Z)", self._editor.undo)
        undo.setEnabled(self._editor.canUndo())
        self._editor.canUndoChanged.connect(undo.setEnabled)
        return relabel, button("Exclude", tip, self._toggle_exclusion), undo

    def _pop_up(self, place: QPoint) -> None:
        self._refresh()
        self.context_menu.popup(self._view.mapToGlobal(place))

    def _list_classes(self) -> None:
        for name in self._editor.classes():
            text, choose = plain_caption(printable(name)), partial(self._relabel, name)
            self.class_menu.addAction(action(self.class_menu, text, choose))

    def _relabel(self, label: str | None) -> None:
        self._editor.relabel(self._view.selected_pictures(), label)

    def _labels(self, pictures: Sequence[GalleryPicture]) -> list[str | None]:
        """What the edits of those pictures say."""
        noted = pictures if self._session.notes.label_edits() else ()
        return [edit.label for edit in map(self._session.gallery.scores.edit_of, noted) if edit]

    def _all_excluded(self, pictures: Sequence[GalleryPicture]) -> bool:
        return bool(pictures) and self._labels(pictures).count(None) == len(pictures)

    def _toggle_exclusion(self) -> None:
        self._relabel("" if self._all_excluded(self._view.selected_pictures()) else None)

    def _refresh(self) -> None:
        gallery, selected = self._session.gallery, self._view.selected_pictures()
        for each in (self.relabel_button, self.exclude_button, self.class_menu, self._exclude):
            each.setEnabled(bool(selected))
        self._restore.setEnabled(bool(self._labels(selected)))
        self._exclude.setText("Restore" if self._all_excluded(selected) else "Exclude")
        self.exclude_button.setText(self._exclude.text())
        self._undo.setEnabled(self._editor.canUndo())
        self._redo.setEnabled(self._editor.canRedo())
        here = self._labels(gallery.scores.pictures)
        self.again_button.setVisible(bool(here))
        self.again_button.setText(f"Train Again ({counted(len(here), 'edit')} here)")
        tip = f"Train as before, with all your edits. In this list: {edit_words(here)}"
        self.again_button.setToolTip(plain_tip(tip))
        self.setVisible(bool(here or gallery.folder or gallery.scores.count("labelled")))
