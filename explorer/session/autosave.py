"""Copies of the unsaved scene and tour on disk, for after a crash."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from PyQt6.QtCore import QLockFile, QObject

from core.base.errors import SceneError
from core.base.files import make_folder
from core.base.folders import data_folder
from explorer.jobs.worker import Worker, single_shot
from explorer.session.messages import Messages

AUTOSAVE_MS = 2000
SCENES_FOLDER, TOURS_FOLDER = "autosave", "unsaved-tours"

_Document = TypeVar("_Document")


@dataclass(frozen=True)
class DocumentFormat(Generic[_Document]):
    noun: str
    folder: str
    suffix: str
    save: Callable[[_Document, Path], None]
    load: Callable[[Path], _Document]


def orphaned_backup(folder: str) -> Path | None:
    """The newest copy that no running window holds. Reads the disk."""
    return next(filter(is_free, newest_first(folder, "[!.]*.hmax*")), None)


class Backups(Generic[_Document]):
    """The backup files of one kind of document.

    Each window locks a file of its own, so a file whose lock is free was left by a crash.
    Every method touches the disk: call them on the files' thread only.
    """

    def __init__(self, form: DocumentFormat[_Document]) -> None:
        self._format, self._folder = form, data_folder() / form.folder
        self._held: tuple[Path, QLockFile] | None = None
        self._kept: _Document | None = None

    def keep(self, document: _Document) -> None:
        """Raises `SaveError`."""
        if self._held is None:
            path = make_folder(self._folder) / f"{secrets.token_hex(8)}{self._format.suffix}"
            self._held = (path, lock_of(path))
            self._held[1].tryLock(0)
        if document is not self._kept:
            self._format.save(document, self._held[0])
            self._kept = document

    def drop(self) -> None:
        if self._held:
            with suppress(OSError):
                self._held[0].unlink()
            self._held[1].unlock()
            self._held = self._kept = None

    def read(self, path: Path) -> _Document:
        """Raises `SceneError` for a copy that does not open, after moving it out of the way."""
        try:
            return self._format.load(path)
        except SceneError as error:
            cause = f"could not be recovered ({error.cause})"
            raise SceneError(self._set_aside(path), cause) from error

    def adopt(self, path: Path) -> bool:
        """Make a copy that was left behind this window's own, unless another was quicker."""
        lock = lock_of(path)
        if taken := lock.tryLock(0):
            self.drop()
            self._held = (path, lock)
        return taken

    def recover(self) -> _Document | None:
        """Read and adopt the newest copy that a crash left."""
        if (path := orphaned_backup(self._format.folder)) is None:
            return None
        document = self.read(path)
        return document if self.adopt(path) else None

    def _set_aside(self, path: Path) -> Path:
        with suppress(OSError):
            (self._folder / "unreadable").mkdir(exist_ok=True)
            return path.rename(self._folder / "unreadable" / path.name)
        return path


class Autosave(QObject, Generic[_Document]):
    """Keeps a copy of what `unsaved` gives, and none while that is None."""

    def __init__(
        self,
        form: DocumentFormat[_Document],
        unsaved: Callable[[], _Document | None],
        worker: Worker,
        messages: Messages,
    ) -> None:
        super().__init__()
        self.backups = Backups(form)
        self._unsaved, self._worker = unsaved, worker
        unprotected = f"The {form.noun} is not protected against a crash."
        self._failed = partial(messages.fail_to_store, unprotected)
        self._timer = single_shot(self, self.write)

    def write_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(AUTOSAVE_MS)

    def write(self) -> None:
        document = self._unsaved()
        self._run(self.backups.drop if document is None else partial(self.backups.keep, document))

    def drop(self) -> None:
        """The user has saved the work, or let it go."""
        self._run(self.backups.drop)

    def _run(self, work: Callable[[], None]) -> None:
        self._timer.stop()
        self._worker.run(work, failed=self._failed, key=self)


def lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    # However old, it holds while its process lives. Age only frees one that a power cut garbled.
    lock.setStaleLockTime(1000)
    return lock


def is_free(path: Path) -> bool:
    lock = lock_of(path)
    free = lock.tryLock(0) and path.exists()
    lock.unlock()
    return free


def newest_first(folder: str, pattern: str) -> list[Path]:
    """The files that match, within a folder of the user's data."""
    with suppress(OSError):
        return sorted((data_folder() / folder).glob(pattern), key=_modified, reverse=True)
    return []


def _modified(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0.0
