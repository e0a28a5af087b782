"""A copy of the unsaved scene on disk, for after a crash."""

import secrets
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QLockFile

from core.errors import SceneError
from core.files import make_folder
from core.locations import data_folder
from core.scene import SCENE_SUFFIX, Scene, load_scene, save_scene


class Autosave:
    """Each window locks a file of its own, so a file whose lock is free was left by a crash.

    Every method touches the disk: call them on the errands' thread only.
    """

    def __init__(self) -> None:
        self.folder = data_folder() / "autosave"
        self._held: tuple[Path, QLockFile] | None = None

    def keep(self, scene: Scene) -> None:
        """Raises `SaveError`."""
        if self._held is None:
            path = make_folder(self.folder) / f"{secrets.token_hex(8)}{SCENE_SUFFIX}"
            self._held = (path, _lock_of(path))
            self._held[1].tryLock(0)
        save_scene(scene, self._held[0])

    def drop(self) -> None:
        if self._held:
            with suppress(OSError):
                self._held[0].unlink()
            self._held[1].unlock()
            self._held = None

    def recover(self) -> Scene | None:
        """The newest scene that a crash left, whose file becomes this window's own.

        Raises `SceneError` for one that does not open, after moving it out of the way.
        """
        for path in sorted(self.folder.glob(f"*{SCENE_SUFFIX}"), key=_modified, reverse=True):
            lock = _lock_of(path)
            if lock.tryLock(0) and path.exists():
                try:
                    scene = load_scene(path)
                except SceneError as error:
                    kept = self._set_aside(path)
                    lock.unlock()
                    raise SceneError(kept, f"could not be recovered ({error.cause})") from error
                self._held = (path, lock)
                return scene
        return None

    def _set_aside(self, path: Path) -> Path:
        with suppress(OSError):
            (self.folder / "unreadable").mkdir(exist_ok=True)
            return path.rename(self.folder / "unreadable" / path.name)
        return path


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # However old, it holds for as long as its process lives.
    return lock


def _modified(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0.0
