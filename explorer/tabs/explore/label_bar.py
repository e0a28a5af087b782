"""Beneath the gallery: relabel or exclude the selected pictures, and train again."""

from functools import partial

from PyQt6.QtCore import QPoint
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from core.base.text import counted, printable
from core.data.label_edits import edit_words
from explorer.jobs.worker import single_shot
from explorer.session.gallery import GalleryModel
from explorer.session.label_editor import LabelEditor
from explorer.session.notes import Notes
from explorer.tabs.explore.gallery import GalleryView
from explorer.widgets.controls import (
    Callback,
    action,
    button,
    column,
    filled,
    menu_button,
    plain_caption,
    plain_tip,
    row,
    tool_button,
)

_NO_FILE = "It is kept in your notes, and no file is changed"


class LabelEditBar(QWidget):
    def __init__(
        self,
        editor: LabelEditor,
        gallery: GalleryModel,
        view: GalleryView,
        notes: Notes,
        train_again: Callback,
    ) -> None:
        super().__init__()
        self._editor, self._gallery, self._view, self._notes = editor, gallery, view, notes
        self.class_menu = QMenu("Relabel As", self)
        self.class_menu.setProperty("role", "long")
        self.class_menu.aboutToShow.connect(self._list_classes)
        self.exclude = action(self, "Exclude", self._toggle_exclusion)
        self._restore = action(self, "Restore Label", lambda: editor.restore(view.selected()))
        self.undo = action(self, "Undo Label Edit", editor.undo, "Ctrl+Z")
        self._redo = action(self, "Redo Label Edit", editor.redo, "Ctrl+Shift+Z")
        self.context_menu = filled(
            QMenu(self), (self.class_menu.menuAction(), self.exclude, self._restore)
        )
        tip = f"Give the selection another class. {_NO_FILE}"
        self.relabel_button = menu_button("Relabel", tip, self.class_menu)
        tip = f"Leave the selection out of training and testing, or take it back. {_NO_FILE}"
        self.exclude_button = button("Exclude", tip, self._toggle_exclusion)
        self.undo_button = tool_button("undo", "Undo", "Undo a label edit (Ctrl+Z)", editor.undo)
        self.again_button = button("Train Again", "", train_again, primary=True)
        edits = row(self.relabel_button, self.exclude_button, self.undo_button, spacing=2)
        # Above, so that it never appears under the pointer that has just made an edit.
        self.setLayout(column(self.again_button, edits, spacing=4))
        self._soon = single_shot(self, self._refresh)
        for changed in (view.selection_changed, view.arranged, gallery.scored, editor.changed):
            changed.connect(self._soon.start)
        view.customContextMenuRequested.connect(self._pop_up)
        self._refresh()

    def menu_entries(self) -> list[QAction | None]:
        return [self.undo, self._redo, None, self.class_menu.menuAction(), self.exclude]

    def _pop_up(self, place: QPoint) -> None:
        self._refresh()
        self.context_menu.popup(self._view.mapToGlobal(place))

    def _list_classes(self) -> None:
        self.class_menu.clear()
        for name in self._editor.classes():
            text, choose = plain_caption(printable(name)), partial(self._relabel, name)
            self.class_menu.addAction(action(self.class_menu, text, choose))

    def _relabel(self, label: str | None) -> None:
        self._editor.relabel(self._view.selected(), label)

    def _labels(self, numbers: list[int] | range) -> list[str | None]:
        """What the edits of those pictures say."""
        scores, edit_of = self._gallery.scores, self._gallery.scorer.classifier.edit_of
        noted = numbers if self._notes.label_edits() else ()
        return [
            edit.label for n in noted if (edit := edit_of(scores.items[n], scores.identities[n]))
        ]

    def _all_excluded(self) -> bool:
        selected = self._view.selected()
        return bool(selected) and self._labels(selected).count(None) == len(selected)

    def _toggle_exclusion(self) -> None:
        if self._all_excluded():
            self._restore.trigger()
        else:
            self._relabel(None)

    def _refresh(self) -> None:
        gallery, selected = self._gallery, self._view.selected()
        for each in (self.relabel_button, self.exclude_button, self.class_menu):
            each.setEnabled(bool(selected))
        self.exclude.setEnabled(bool(selected))
        self._restore.setEnabled(bool(self._labels(selected)))
        for each_way in (self.exclude_button, self.exclude):
            each_way.setText("Restore" if self._all_excluded() else "Exclude")
        self.undo.setEnabled(bool(self._editor.history.past))
        self._redo.setEnabled(bool(self._editor.history.future))
        self.undo_button.setEnabled(bool(self._editor.history.past))
        here = self._labels(range(len(gallery.scores)))
        self.again_button.setVisible(bool(here))
        self.again_button.setText(f"Train Again ({counted(len(here), 'edit')} here)")
        tip = f"Train as before, with all your edits. In this list: {edit_words(here)}"
        self.again_button.setToolTip(plain_tip(tip))
        self.setVisible(bool(here or gallery.folder or gallery.scores.facts["labelled"].any()))
