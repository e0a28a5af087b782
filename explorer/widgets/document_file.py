"""The file of an open scene or tour: saving it, and never losing what is unsaved."""

import re
import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, Generic, Protocol, TypeVar

from PyQt6.QtCore import QEventLoop, QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from core.base.errors import SceneError
from explorer.jobs.worker import single_shot
from explorer.session.session import Session
from explorer.state.history import History
from explorer.state.settings import RECENT_FILES
from explorer.widgets import dialogs
from explorer.widgets.controls import Callback, action

AUTOSAVE_MS = 2000

_Document = TypeVar("_Document")


class Editor(Protocol[_Document]):
    history: History[_Document]

    def load(self, document: _Document, /) -> None: ...


class DocumentFile(QObject, Generic[_Document]):
    """While the document is unsaved, the window's workspace keeps a copy for after a crash."""

    changed = pyqtSignal()
    """The document or its file. Subclasses emit it for edits."""
    noun: ClassVar[str]
    suffix: ClassVar[str]
    read: Callable[[Path], _Document]
    write: Callable[[_Document, Path], None]

    def __init__(self, session: Session, owner: QWidget, editor: Editor[_Document]) -> None:
        super().__init__()
        self.path: Path | None = None
        self.begun = 0
        """Counts the documents that were open."""
        self._session, self._owner, self._editor = session, owner, editor
        self._saved: _Document | None = self.document
        self._copied: _Document | None = None
        self._copy_name = secrets.token_hex(8) + self.suffix
        self._timer = single_shot(self, self.back_up)
        self.changed.connect(self._back_up_soon)
        save = f"Save the {self.noun.title()}"
        self.entries = [
            action(owner, f"&{save}", self.save, "Ctrl+S"),
            action(owner, f"{save} &As…", partial(self.save, elsewhere=True), "Ctrl+Shift+S"),
        ]

    @property
    def document(self) -> _Document:
        return self._editor.history.present

    @property
    def name(self) -> str:
        raise NotImplementedError

    def _prepared(self, document: _Document) -> _Document:
        """Does, off this thread, whatever would be slow in showing it."""
        raise NotImplementedError

    def _writing(self, path: Path) -> Callable[[], None]:
        """What saves the document as it is now, off this thread."""
        return partial(self.write, self.document, path)

    @property
    def unsaved(self) -> bool:
        return self.document != self._saved

    def begin(
        self, document: _Document, path: Path | None = None, left: Path | None = None
    ) -> None:
        """`left` is the copy that it was recovered from, which from now on is its own."""
        self.path, self._saved = path, None if left else document
        self.begun += 1
        self.drop_copy()
        self._copy_name = left.name if left else self._copy_name
        self._editor.load(document)

    def open(self, path: Path) -> None:
        remember = partial(self._session.settings.remember, RECENT_FILES, path)
        self.replace(partial(self.read, path), path.absolute(), remember)

    def replace(
        self, make: Callable[[], _Document], path: Path | None = None, then: Callback = bool
    ) -> None:
        """Make another off this thread. If that fails, or the user cancels, the open one stays."""

        def arrive(document: _Document) -> None:
            if self.may_discard():
                self.begin(document, path)
                then()

        self._session.jobs.files.run(lambda: self._prepared(make()), arrive)

    def recover(self, asked: bool = True) -> None:
        """Take up the newest copy that a crash left."""
        tell = self._session.messages.tell

        def arrive(found: tuple[_Document, Path] | None) -> None:
            if found and self.may_discard():
                self.begin(found[0], left=found[1])
                tell(f"Your unsaved {self.noun} from last time was recovered.")
            elif asked and not found:
                tell(f"There is no unsaved {self.noun} to recover.")

        self._session.jobs.files.run(self._read_left, arrive)

    def may_discard(self) -> bool:
        """Asks about unsaved work, and waits until it is saved if that is the answer."""
        if not self.unsaved:
            return True
        question = f"Save the changes to the {self.noun} “{self.name[:80]}”?"
        title = f"Unsaved {self.noun.title()}"
        answer = dialogs.ask(self._owner, title, question, "Save", "Discard")
        if answer == "Save" and (path := self.path or self._ask_path()):
            waiting = QEventLoop()
            self._save(path, lambda saved: waiting.exit(int(saved)))
            return waiting.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents) == 1
        return answer == "Discard"

    def save(self, elsewhere: bool = False) -> None:
        if path := self._ask_path() if elsewhere or not self.path else self.path:
            self._save(path)

    def back_up(self) -> None:
        self._keep_copy(self.document if self.unsaved else None)

    def drop_copy(self) -> None:
        """The user has saved the work, or let it go."""
        self._keep_copy(None)

    def _read_left(self) -> tuple[_Document, Path] | None:
        folder = self._session.workspace.folder
        for path in folder.left_documents(self.suffix) if folder else ():
            if folder and path.name != self._copy_name:
                try:
                    return self._prepared(self.read(path)), path
                except SceneError as error:
                    cause = f"could not be recovered ({error.cause})"
                    raise SceneError(folder.set_aside(path.name), cause) from error
        return None

    def _ask_path(self) -> Path | None:
        stem = re.sub(r'[\\/:*?"<>|\s]+', " ", self.name[:80]).strip() or self.noun
        title, kinds = f"Save the {self.noun.title()}", f"{self.noun.title()}s (*{self.suffix})"
        owner, settings = self._owner, self._session.settings
        path = dialogs.ask_save_path(owner, settings, title, stem + self.suffix, kinds)
        if path is None or path.suffix.lower() == self.suffix:
            return path
        # The window knows a document by its suffix, and a name such as "try 1.5" has none.
        path = path.with_name(path.name + self.suffix)
        if path.exists() and not dialogs.ask(owner, "Save", f"Replace {path.name}?", "Replace"):
            return None
        return path

    def _save(self, path: Path, ended: Callable[[bool], object] = bool) -> None:
        """`ended` is told whether it worked. The user is told either way."""
        write = self._writing(path)
        session, document, begun = self._session, self.document, self.begun

        def saved(_: None) -> None:
            session.settings.remember(RECENT_FILES, path)
            if self.begun == begun:
                self._mark_saved(document, path)
            session.messages.tell(f"Saved {path.name}.")
            ended(True)

        def failed(error: Exception) -> None:
            session.messages.fail(error)
            ended(False)

        session.jobs.files.run(write, saved, failed)

    def _mark_saved(self, document: _Document, path: Path) -> None:
        self.path, self._saved = path, document
        self.changed.emit()
        self.back_up()

    def _back_up_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(AUTOSAVE_MS)

    def _keep_copy(self, document: _Document | None) -> None:
        self._timer.stop()
        if document is None or document is not self._copied:
            self._copied = document
            write = None if document is None else partial(self.write, document)
            self._session.workspace.keep_document(self._copy_name, write)
