"""The notebook as its users see it: what is stored, plus whatever could not be stored yet."""

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from core.errors import PathLike, SaveError, UsageError
from core.files import atomic_write
from core.locations import data_folder
from core.masks.outline import Outline
from core.notebook import storage
from core.notebook.entry import Entry, joined_notes, merged
from core.notebook.storage import Change, DamagedError, NotebookError


@dataclass(frozen=True)
class ImportSummary:
    """Of the `pictures` in an imported file, how many `changed` here, and how many kept their own
    outline in place of a different one."""

    pictures: int
    changed: int
    outlines_kept: int


class Notebook:
    """Stars, notes and drawn outlines by `Picture.content_hash`. Any thread may use it.

    Each change is on disk when its method returns. If it cannot be, the method raises `SaveError`,
    but the change stays readable, is part of `export`, and is saved with the next one that works.

    A damaged file is renamed to `set_aside`. A newer, foreign or unreadable one is left untouched
    and raises `NotebookError`; with `strict=False` the notebook opens empty instead. In both cases,
    and when reading fails later on, `warning` has a message for the user.
    """

    def __init__(self, path: PathLike | None = None, *, strict: bool = True) -> None:
        self.path = Path(data_folder() / "notebook.sqlite" if path is None else path).absolute()
        self.set_aside: Path | None = None
        self.warning: str | None = None
        self._lock = threading.RLock()
        self._seen: dict[str, Entry] = {}
        self._unsaved: dict[str, list[Change]] = {}
        try:
            self._seen = self._use_file(lambda: self._read(None, verify=True))
        except NotebookError as error:
            if strict:
                raise
            self.warning = str(error)

    @property
    def has_unsaved(self) -> bool:
        """Whether some change exists only in memory. Offer `export` before quitting."""
        return bool(self._unsaved)

    def entry(self, content_hash: str) -> Entry:
        """A picture's entry, which is empty if it has none."""
        with self._lock:
            self._refresh(content_hash)
            return self._current(content_hash)

    def entries(self) -> dict[str, Entry]:
        """Every entry that is not empty, in one read."""
        with self._lock:
            self._refresh(None)
            entries = self._seen | {key: self._current(key) for key in self._unsaved}
        return {key: entry for key, entry in entries.items() if entry}

    def set_star(self, content_hash: str, starred: bool) -> Entry:
        return self._change(content_hash, lambda entry: replace(entry, starred=bool(starred)))

    def set_note(self, content_hash: str, text: str, *, replacing: str | None = None) -> Entry:
        """Store a note. An editor passes the text that it started from as `replacing`: if another
        window has changed the note since, both texts are kept. Show the note that is returned."""
        text = text.encode(errors="replace").decode()  # SQLite refuses half of a surrogate pair.

        def change(entry: Entry) -> Entry:
            unchanged = replacing is None or replacing == entry.note
            return replace(entry, note=text if unchanged else joined_notes(text, entry.note))

        return self._change(content_hash, change)

    def set_outline(self, content_hash: str, outline: Outline | None) -> Entry:
        return self._change(content_hash, lambda entry: replace(entry, outline=outline))

    def save(self) -> None:
        """Try again to store the unsaved changes, or raise `SaveError`."""
        with self._lock:
            if not self._unsaved:
                return
            try:
                saved = self._use_file(self._write)
            except NotebookError as error:
                cure = "Your changes last until you quit; export the notes to keep them"
                raise SaveError(self.path, f"could not be saved: {error.cause}. {cure}") from error
            self._seen |= saved
            self._unsaved.clear()

    def export(self, path: PathLike) -> None:
        """Write everything, saved or not, as another notebook file."""
        if os.path.realpath(path) == os.path.realpath(self.path):
            raise SaveError(path, "is the notebook itself; export under another name")
        content = storage.to_bytes(self.entries())
        with atomic_write(path) as file:
            file.write(content)

    def import_from(self, path: PathLike) -> ImportSummary:
        """Merge an exported file: either side's star, both texts, and of two outlines ours."""
        theirs = _read_export(Path(path))
        with self._lock:
            ours = self.entries()
            pairs = [(ours.get(key, Entry()), entry) for key, entry in theirs.items()]
            for key, entry in theirs.items():
                self._unsaved.setdefault(key, []).append(partial(merged, theirs=entry))
            self.save()
        changed = sum(merged(a, b) != a for a, b in pairs)
        kept = sum(bool(a.outline and b.outline and a.outline != b.outline) for a, b in pairs)
        return ImportSummary(len(theirs), changed, kept)

    def _change(self, content_hash: str, change: Change) -> Entry:
        if not content_hash:
            raise UsageError("A picture needs a content hash to have a star, note or outline.")
        with self._lock:
            self._unsaved.setdefault(content_hash, []).append(change)
            self.save()
            return self._current(content_hash)

    def _current(self, content_hash: str) -> Entry:
        return self._with_unsaved(content_hash, self._seen.get(content_hash, Entry()))

    def _with_unsaved(self, content_hash: str, entry: Entry) -> Entry:
        for change in self._unsaved.get(content_hash, ()):
            entry = change(entry)
        return entry

    def _refresh(self, content_hash: str | None) -> None:
        """Catch up with other processes. If the file is out of reach, what was last read stands."""
        try:
            stored = self._use_file(lambda: self._read(content_hash))
        except NotebookError as error:
            self.warning = str(error)
            return
        if content_hash is None:
            self._seen = stored
        else:
            self._seen.pop(content_hash, None)
            self._seen |= stored

    def _read(self, content_hash: str | None, *, verify: bool = False) -> dict[str, Entry]:
        if storage.identity(self.path) is None:
            return {}
        return storage.read(self.path, content_hash, verify=verify)

    def _write(self) -> dict[str, Entry]:
        changes = {key: partial(self._with_unsaved, key) for key in self._unsaved}
        return storage.write(self.path, changes)

    def _use_file(self, action: Callable[[], dict[str, Entry]]) -> dict[str, Entry]:
        """Run `action`, on a fresh file if this one has vanished or proves to be damaged."""
        identity = storage.identity(self.path)
        if identity is None:
            self._restore(self._seen)
        try:
            return action()
        except DamagedError:
            if storage.identity(self.path) == identity:  # Else another window was quicker.
                self.set_aside = storage.set_aside(self.path)
                self.warning = (
                    f"{self.path}: was damaged, so a new notebook was started. "
                    f"The old one is kept as {self.set_aside.name}"
                )
            self._restore(self._seen)
            return action()

    def _restore(self, entries: Mapping[str, Entry]) -> None:
        """Put what this run has read back into a lost file."""
        if not entries:
            return
        for key, entry in entries.items():
            self._unsaved.setdefault(key, []).insert(0, partial(merged, theirs=entry))
        self._seen = {}
        with suppress(NotebookError):
            self._seen = self._write()
            self._unsaved.clear()


def _read_export(path: Path) -> dict[str, Entry]:
    if storage.identity(path) is None:
        raise NotebookError(path, "no such file")
    if not path.is_file() or path.stat().st_size == 0:
        raise NotebookError(path, "is empty, or is not a notebook")
    return storage.read(path, verify=True)
