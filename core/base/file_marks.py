"""Telling which of the files behind a stored result have since gone or changed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.errors import os_cause
from core.base.files import content_hash
from core.base.progress import OnProgress, tracked

GONE, CHANGED = "has been moved or deleted", "has changed"
_MOST_NAMED = 3


@dataclass(frozen=True)
class FileMark:
    content_hash: str
    stamp: tuple[int, ...] = ()
    """Its size and times. While they stay, the file need not be read."""


FileMarks = Mapping[Path, FileMark]


def mark_files(hashes: Mapping[Path, str], earlier: FileMarks) -> FileMarks:
    """Files are read only where their hash is "". An `earlier` mark of the same content stays."""
    marks = {}
    for path, known in hashes.items():
        if path in earlier and known in ("", earlier[path].content_hash):
            marks[path] = earlier[path]
            continue
        marks[path] = FileMark(known)
        with suppress(OSError):
            marks[path] = FileMark(stamp=_stamp(path), content_hash=known or content_hash(path))
    return marks


def changed_files(marks: FileMarks, progress: OnProgress) -> dict[Path, str]:
    """What became of each file that is not as it was, in words that follow its name."""
    found = {}
    for path, mark in tracked(marks.items(), "Checking the files", len(marks), progress):
        try:
            if _stamp(path) != mark.stamp and content_hash(path) != mark.content_hash:
                found[path] = CHANGED
        except (FileNotFoundError, NotADirectoryError):
            found[path] = GONE
        except OSError as error:
            found[path] = f"cannot be read ({os_cause(error)})"
    return found


def change_words(changes: Mapping[Path, str]) -> str:
    """Such as: cat/1.png has changed; dog/2.png has been moved or deleted."""
    named = [f"{path.parent.name}/{path.name} {cause}" for path, cause in changes.items()]
    more = len(named) - _MOST_NAMED
    return "; ".join(named[:_MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
