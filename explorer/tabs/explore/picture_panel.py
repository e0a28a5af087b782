"""What can be done with the current picture: star it, note it, or take it to another tab."""

from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QFocusEvent, QKeyEvent, QTextCursor
from PyQt6.QtWidgets import QPlainTextEdit, QWidget

from core.imaging.identity import Identity
from core.imaging.pictures import Picture
from explorer.jobs.worker import single_shot
from explorer.session.notes import Notes
from explorer.session.session import Session
from explorer.state.gallery import GalleryPicture
from explorer.state.requests import AddToTour, ComposePicture
from explorer.widgets.controls import Restyler, action, described, row, tool_button
from explorer.widgets.icons import give_icon
from explorer.widgets.picture_commands import ADD_TO_TOUR, CHECK_MAP, COMPOSE, OUTLINE
from explorer.widgets.theme import theme

_SAVE_MS = 600


class NoteEditor(QPlainTextEdit):
    """Edits a note. Text goes to the picture that it was typed for, whatever is shown by then."""

    left = pyqtSignal()

    def __init__(self, notes: Notes) -> None:
        super().__init__()
        self._notes = notes
        self._identity = Identity()
        self._stored = self._shown = ""
        """The note that the text started from, as stored and as Qt spells its line breaks."""
        self._saver = single_shot(self, self.save)
        described(self, "Note", "Your note on this picture, saved as you type (T; Esc to leave)")
        self.setPlaceholderText("Note on this picture")
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.setReadOnly(True)
        Restyler(self, lambda: self.setFixedHeight(theme.px(32) + 16))
        self.textChanged.connect(lambda: self._saver.start(_SAVE_MS))
        notes.changed.connect(self._follow_notes)

    def attach(self, identity: Identity) -> None:
        """Without a hash there is nothing to attach a note to."""
        if identity != self._identity:
            self.save()
            self._identity = identity
            self.setReadOnly(not any(identity))
            self._load()

    def save(self) -> None:
        self._saver.stop()
        if any(self._identity) and self._edited():
            before = self._stored
            self._stored = self._shown = self.toPlainText()
            self._notes.set_note(self._identity, self._stored, replacing=before)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)
            if event and not self.isReadOnly():
                event.accept()  # An arrow at the end of the text must not change the picture.

    def focusOutEvent(self, event: QFocusEvent | None) -> None:
        self.save()
        super().focusOutEvent(event)

    def _edited(self) -> bool:
        return self.toPlainText() != self._shown

    def _follow_notes(self) -> None:
        if not self._edited() and self._notes.entry(self._identity).note != self._stored:
            self._load()

    def _load(self) -> None:
        self._stored = self._notes.entry(self._identity).note
        self.setPlainText(self._stored)
        self._shown = self.toPlainText()
        if self.hasFocus():
            self.moveCursor(QTextCursor.MoveOperation.End)
        self._saver.stop()


class PicturePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._gallery, self._notes = session, session.gallery, session.notes
        self.star = tool_button("star-outline", "Star", "Star this picture (S)", self.toggle_star)
        self.on_picture = [
            COMPOSE.entry(self, self._compose),
            OUTLINE.entry(self, self._outline),
            CHECK_MAP.entry(self, self._check_map),
            ADD_TO_TOUR.entry(self, self._add_to_tour),
        ]
        self.note = NoteEditor(session.notes)
        self.note_button = tool_button(
            "note-plus-outline", "Note", "Write a note on this picture (T)", self._write_note
        )
        self.setLayout(row(self.note))
        for each in (self, self.star, self.note_button):
            each.hide()
        self.entries = [
            action(self, "Star or Unstar", self.toggle_star, "S"),
            action(self, "Write a Note", self._write_note, "T"),
            *self.on_picture,
        ]
        for part in (self._gallery.scores, session.notes, session.explored):
            part.changed.connect(self._refresh)
        self._gallery.moved.connect(self._refresh)

    def _write_note(self) -> None:
        self.show()
        self.note.setFocus()

    def toggle_star(self) -> None:
        """The star goes to the selected row, even before its picture has been read."""
        picture = self._gallery.current
        self._gallery.scores.identify([picture], partial(self._flip_star, picture))

    def _flip_star(self, picture: GalleryPicture) -> None:
        if any(picture.identity):
            self._notes.set_star(picture.identity, not self._notes.entry(picture.identity).starred)
        else:
            self._session.messages.warn("That file cannot be read, so it cannot be starred.")

    def _picture(self) -> Picture | None:
        explained = self._session.explored.explained
        return explained.picture if explained else None

    def _refresh(self) -> None:
        gallery, identity = self._gallery, self._gallery.current.identity
        self.note.attach(identity)
        starred = self._notes.entry(identity).starred
        give_icon(self.star, *(("star", "accent") if starred else ("star-outline", "text")))
        own = not gallery.shows_samples or gallery.current.item not in gallery.collection.items
        self.setVisible(self.note.hasFocus() or bool(self.note.toPlainText()))
        for each in (self.star, self.note_button):
            each.setVisible(own)
        for entry in self.on_picture:
            entry.setEnabled(self._picture() is not None)

    def _compose(self) -> None:
        if picture := self._picture():
            self._session.go(ComposePicture(picture))

    def _outline(self) -> None:
        from explorer.widgets.outline_editor import OutlineEditor

        if picture := self._picture():
            OutlineEditor(picture, self._session, self).open()

    def _check_map(self) -> None:
        from explorer.panels.map_check import MapCheckDialog

        if explained := self._session.explored.explained:
            selection, rule = explained.model_selection, explained.request.view.rule
            MapCheckDialog(explained.picture, selection, rule, self._session, self).open()

    def _add_to_tour(self) -> None:
        from core.scene import scene_from_picture

        if explained := self._session.explored.explained:
            view, work = explained.request.view, partial(scene_from_picture, explained.picture)
            self._session.jobs.files.run(
                work, lambda scene: self._session.go(AddToTour(scene, "", view.rule, view.layer))
            )
