"""The way from the demo to the user's own findings, a step at a time."""

from functools import partial

from PyQt6.QtWidgets import QWidget

from explorer import bundled
from explorer.session.preferences import suggested_matches
from explorer.session.session import Session
from explorer.state.requests import AuditFolder
from explorer.widgets.controls import button, card, column, described, keep_fresh, label

_STEPS = (
    ("Bring Your Network…", "Is your own model right for the right reasons?"),
    ("Open Your Folder…", "Next, its pictures, with a folder for each class."),
    ("Find Shortcuts", "What does it rely on, other than the object?"),
)
_NETWORK, _FOLDER, _FINDINGS = range(3)


class Invitation(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.words = label(wrap=True)
        self.button = button("", "", self._go_on, primary=True)
        self.setLayout(column(card(self.words, self.button, margin=8)))
        gallery = session.gallery
        keep_fresh(self._refresh, session.models.changed, gallery.opened, gallery.scores.changed)

    @property
    def _step(self) -> int:
        """A bundled model will do for a folder of its own classes."""
        gallery, path = self._session.gallery, self._session.models.current.path
        if path and bundled.model_key(path):
            knows_them = gallery.folder and gallery.scores.count("labelled")
            return _FINDINGS if knows_them else _NETWORK
        return _FINDINGS if gallery.folder else _FOLDER

    def _refresh(self) -> None:
        text, words = _STEPS[self._step]
        if text != self.button.text():
            self.words.setText(words)
            tip = f"Step {self._step + 1} of 3: your network, your folder, and then the findings"
            described(self.button, text, tip).setText(text)

    def _go_on(self) -> None:
        session = self._session
        if self._step == _NETWORK:
            session.import_wanted.emit()
        elif self._step == _FOLDER:
            session.open_wanted.emit(True)
        else:
            self._find()

    def _find(self) -> None:
        """Folders that may mean some class are settled first, or the search would pass them by."""
        from explorer.panels.match_dialog import MatchDialog  # Not needed at launch.

        session, gallery = self._session, self._session.gallery
        task, answers = session.models.current.task, gallery.answers_in(gallery.folder)
        search = partial(session.go, AuditFolder(gallery.folder))
        corrections = gallery.corrections.of(task)
        if len(answers) > 1 and suggested_matches(list(answers), task, corrections, answers):
            dialog = MatchDialog(gallery.folder, task, session, self)
            dialog.accepted.connect(search)
            dialog.open()
        else:
            search()
