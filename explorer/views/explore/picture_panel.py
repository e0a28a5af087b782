"""What can be done with the current picture: star it, note it, or take it to another tab."""

from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from core.gallery.reading import hash_of
from core.images import Picture
from explorer.session.session import Session
from explorer.state.requests import AuditFolder, ComposePicture
from explorer.views.common.icons import give_icon
from explorer.views.common.widgets import action, column, row, tool_button
from explorer.views.explore.note_editor import NoteEditor


class PicturePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._library, self._notes = session, session.library, session.notes
        self.star = tool_button("star-outline", "Star", "Star this picture (S)", self.toggle_star)
        self.compose = tool_button(
            "image-edit-outline",
            "Edit in Composer",
            "Edit in Composer: change this picture and watch the map follow (E)",
            self._compose,
        )
        self.outline = tool_button(
            "lasso", "Draw Outline", "Draw the object's outline, for the audit (M)", self._outline
        )
        self.audit = tool_button(
            "clipboard-search-outline",
            "Audit This Folder",
            "Audit this folder for pictures that are right for the wrong reason",
            self._audit,
        )
        self.note = NoteEditor(session.notes)
        self.buttons = row(self.star, self.compose, self.outline, self.audit, None, spacing=2)
        self.setLayout(column(self.buttons, self.note, spacing=4))
        self._entries = {
            self.compose: action(self, "Edit in Composer", self._compose, "E"),
            self.outline: action(self, "Draw Outline…", self._outline, "M"),
            self.audit: action(self, "Audit This Folder", self._audit),
        }
        library = self._library
        for changed in (library.moved, library.scored, self._notes.changed):
            changed.connect(self._refresh)
        session.explored.changed.connect(self._refresh)
        self._refresh()

    def menu_entries(self) -> list[QAction | None]:
        return [
            action(self, "Star or Unstar", self.toggle_star, "S"),
            action(self, "Write a Note", self.note.setFocus, "T"),
            *self._entries.values(),
        ]

    def toggle_star(self) -> None:
        """The star goes to the selected row, even before its picture has been read."""
        if known := self._hash():
            self._flip_star(known)
        else:
            source = self._library.ledger.items[self._library.current].source
            self._session.jobs.errands.run(partial(hash_of, source), self._flip_star)

    def _flip_star(self, content_hash: str) -> None:
        if content_hash:
            self._notes.set_star(content_hash, not self._notes.starred(content_hash))
        else:
            self._session.messages.warn("That file cannot be read, so it cannot be starred.")

    def _hash(self) -> str:
        return self._library.ledger.hashes[self._library.current]

    def _picture(self) -> Picture | None:
        shown = self._session.explored.shown
        return shown.picture if shown else None

    def _refresh(self) -> None:
        self.note.attach(self._hash())
        starred = self._notes.starred(self._hash())
        give_icon(self.star, *(("star", "accent") if starred else ("star-outline", "text")))
        for button, entry in self._entries.items():
            subject = self._library.folder if button is self.audit else self._picture()
            button.setEnabled(subject is not None)
            entry.setEnabled(subject is not None)

    def _compose(self) -> None:
        if picture := self._picture():
            self._session.go(ComposePicture(picture))

    def _outline(self) -> None:
        from explorer.views.common.outline_editor import OutlineEditor

        if picture := self._picture():
            editor = OutlineEditor(self._session, picture, self)
            editor.finished.connect(editor.deleteLater)
            editor.open()

    def _audit(self) -> None:
        if folder := self._library.folder:
            self._session.go(AuditFolder(folder))
