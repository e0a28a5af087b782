"""The note on one picture, saved as it is typed."""

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QFocusEvent, QKeyEvent, QTextCursor
from PyQt6.QtWidgets import QPlainTextEdit

from explorer.session.notes import Notes
from explorer.views.common.widgets import described

_SAVE_MS = 600


class NoteEditor(QPlainTextEdit):
    """Typed text goes to the picture that it was typed for, whatever is shown by then."""

    left = pyqtSignal()

    def __init__(self, notes: Notes) -> None:
        super().__init__()
        self._notes = notes
        self._hash = ""
        self._stored = self._shown = ""
        """The note that the text started from, as stored and as Qt spells its line breaks."""
        self._saver = QTimer(self)
        self._saver.setSingleShot(True)
        self._saver.timeout.connect(self.save)
        described(self, "Note", "Your note on this picture, saved as you type (T; Esc to leave)")
        self.setPlaceholderText("Note on this picture")
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.setReadOnly(True)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 20)
        self.textChanged.connect(lambda: self._saver.start(_SAVE_MS))
        notes.changed.connect(self._follow_notes)

    def attach(self, content_hash: str) -> None:
        """Without a hash there is nothing to attach a note to."""
        if content_hash != self._hash:
            self.save()
            self._hash = content_hash
            self.setReadOnly(not content_hash)
            self._load()

    def save(self) -> None:
        self._saver.stop()
        if self._hash and self._edited():
            before = self._stored
            self._stored = self._shown = self.toPlainText()
            self._notes.set_note(self._hash, self._stored, replacing=before)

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
        if not self._edited() and self._notes.note(self._hash) != self._stored:
            self._load()

    def _load(self) -> None:
        self._stored = self._notes.note(self._hash)
        self.setPlainText(self._stored)
        self._shown = self.toPlainText()
        if self.hasFocus():
            self.moveCursor(QTextCursor.MoveOperation.End)
        self._saver.stop()
