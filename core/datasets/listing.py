"""Finding the pictures in a folder, and saying what else was there."""

import os
import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from core.errors import DatasetError, PathLike, os_cause
from core.images.formats import HEAD_BYTES, PICTURE_SUFFIXES, format_of

_NUMBER = re.compile(r"([0-9]+)")
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


@dataclass(frozen=True)
class Skipped:
    """A file or folder that was left out, and why."""

    path: Path
    reason: str


@dataclass(frozen=True)
class Listing:
    """The pictures below a folder in natural order (2 before 10), and what was left out."""

    paths: tuple[Path, ...]
    skipped: tuple[Skipped, ...]


def list_pictures(folder: PathLike) -> Listing:
    """List the pictures in `folder` and below it. Raises `DatasetError` if it cannot be read.

    A file with a picture's suffix is listed unopened, so that a broken one can be shown with its
    cause. Any other file is listed if its first bytes are a picture's.
    """
    walk = _Walk()
    walk.run(Path(folder))
    return Listing(
        tuple(sorted(walk.paths, key=_path_key)),
        tuple(sorted(walk.skipped, key=lambda skipped: _path_key(skipped.path))),
    )


def natural_key(name: str) -> tuple[str, str]:
    """Sorts names as people do: whatever their case, and numbers by value."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold()), name


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds, by name. Raises `DatasetError` if it cannot be read."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except NotADirectoryError as error:
        raise DatasetError(folder, "is a file, and a folder is needed") from error
    except OSError as error:
        raise DatasetError(folder, f"could not be read: {os_cause(error)}") from error


def clutter_reason(name: str) -> str | None:
    """Why a file or folder of this name is never data, if it is not."""
    if name.startswith("."):
        return "hidden"
    return "made by the operating system" if name.lower() in _SYSTEM_NAMES else None


def _path_key(path: Path) -> list[tuple[str, str]]:
    return [natural_key(part) for part in path.parts]


class _Walk:
    """Visits each real folder once. Links wait until last, so a folder keeps its own name."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self.skipped: list[Skipped] = []
        self._waiting: deque[Path] = deque()
        self._seen: set[Path] = set()

    def run(self, root: Path) -> None:
        self._read(root)
        real_root = root.resolve()
        self._seen.update([real_root, *real_root.parents])  # A link upwards is a loop too.
        while self._waiting:
            self._visit(self._waiting.popleft())

    def _visit(self, folder: Path) -> None:
        real = folder.resolve()
        if real in self._seen:
            self.skipped.append(Skipped(folder, "a link back to a folder that is already covered"))
            return
        self._seen.add(real)
        try:
            self._read(folder)
        except DatasetError as error:
            self.skipped.append(Skipped(folder, error.cause))

    def _read(self, folder: Path) -> None:
        for entry in entries_of(folder):
            path = folder / entry.name
            try:
                reason = clutter_reason(entry.name) or self._take(entry, path)
            except OSError as error:
                reason = f"could not be read: {os_cause(error)}"
            if reason:
                self.skipped.append(Skipped(path, reason))

    def _take(self, entry: os.DirEntry[str], path: Path) -> str | None:
        """Keep a picture or queue a folder; for anything else, give the reason."""
        if entry.is_dir():
            (self._waiting.append if entry.is_symlink() else self._waiting.appendleft)(path)
        elif not entry.is_file():
            return "a broken link" if not path.exists() else "not an ordinary file"
        elif entry.name.lower().endswith(PICTURE_SUFFIXES) or _starts_as_picture(path):
            self.paths.append(path)
        else:
            return "not a picture"
        return None


def _starts_as_picture(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return format_of(file.read(HEAD_BYTES)) is not None
