"""The unsaved scene or tour, kept in the window's workspace for after a crash."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from PyQt6.QtCore import QObject

from core.base.errors import SceneError
from explorer.jobs.worker import single_shot
from explorer.session.workspace import Workspace

AUTOSAVE_MS = 2000

_Document = TypeVar("_Document")


class Autosave(QObject, Generic[_Document]):
    """Keeps a copy of what `unsaved` gives, and none while that is None."""

    def __init__(
        self,
        workspace: Workspace,
        suffix: str,
        save: Callable[[_Document, Path], None],
        unsaved: Callable[[], _Document | None],
    ) -> None:
        super().__init__()
        self._workspace, self._save, self._unsaved = workspace, save, unsaved
        self._name = secrets.token_hex(8) + suffix
        self._kept: _Document | None = None
        self._timer = single_shot(self, self.write)

    def write_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(AUTOSAVE_MS)

    def write(self) -> None:
        self._keep(self._unsaved())

    def drop(self) -> None:
        """The user has saved the work, or let it go."""
        self._keep(None)

    def read_left(self, load: Callable[[Path], _Document]) -> tuple[_Document, Path] | None:
        """The newest copy that a crash left, on the files' thread. Raises `SceneError`."""
        folder = self._workspace.folder
        for path in folder.left_documents(Path(self._name).suffix) if folder else ():
            if folder and path.name != self._name:
                try:
                    return load(path), path
                except SceneError as error:
                    cause = f"could not be recovered ({error.cause})"
                    raise SceneError(folder.set_aside(path.name), cause) from error
        return None

    def adopt(self, left: Path) -> None:
        """From now on that copy is this document's own."""
        self.drop()
        self._name = left.name

    def _keep(self, document: _Document | None) -> None:
        self._timer.stop()
        if document is None or document is not self._kept:
            self._kept = document
            save = None if document is None else partial(self._save, document)
            self._workspace.keep_document(self._name, save)
