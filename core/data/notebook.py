"""The user's stars, notes, outlines, reviews and label edits, in SQLite by picture.

Each use opens its own connection, so that threads and processes meet only at SQLite's locks. The
rollback journal is kept over WAL because it also works in read-only and network folders.
"""

import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from core.base.documents import validated
from core.base.errors import FileError, PathLike, SaveError, UsageError, os_cause
from core.base.folders import data_folder
from core.base.outputs import Output, head, write_output
from core.data.label_edits import LabelEdit
from core.data.reviews import Review
from core.imaging.identity import Identified, Identity, found_in, keyed
from core.imaging.outline import Outline

_BREAK = "\n\n"

VERSION = 3
LOCK_WAIT_SECONDS = 5.0

_APPLICATION_ID = int.from_bytes(b"HMXN")
_EXPORT = Output("export of notes", (".sqlite",), lambda path: head(path)[68:72] == b"HMXN")
_TABLE = """CREATE TABLE entries (
    content_hash TEXT PRIMARY KEY NOT NULL,
    starred INTEGER NOT NULL,
    note TEXT NOT NULL,
    outline TEXT,
    review TEXT,
    label_edit TEXT,
    pixel_hash TEXT
)"""
_ADDED_IN = {"review": 2, "label_edit": 2, "pixel_hash": 3}
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked",
    sqlite3.SQLITE_CANTOPEN: "permission is denied for the file or its folder",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
}


@dataclass(frozen=True)
class Entry:
    """The user's notes on a picture; `review` is of its automatic outline. False if empty."""

    starred: bool = False
    note: str = ""
    outline: Outline | None = None
    review: Review | None = None
    label_edit: LabelEdit | None = None
    pixel_hash: str = field(default="", compare=False, repr=False)

    def __bool__(self) -> bool:
        return bool(self.starred or self.note or self.outline or self.review or self.label_edit)


def merged(ours: Entry, theirs: Entry) -> Entry:
    """Either star and both notes. Of two outlines, reviews or label edits, ours."""
    return Entry(
        ours.starred or theirs.starred,
        joined_notes(ours.note, theirs.note),
        ours.outline or theirs.outline,
        ours.review or theirs.review,
        ours.label_edit or theirs.label_edit,
        ours.pixel_hash or theirs.pixel_hash,
    )


def entry_keys(entries: Mapping[str, Entry]) -> dict[str, str]:
    """For `found_in`: the key of each entry, which other files of the same pixels share."""
    return keyed((Identity(key, entry.pixel_hash), key) for key, entry in entries.items())


def label_edits_in(entries: Mapping[str, Entry]) -> dict[str, LabelEdit]:
    return {
        key: replace(edit, pixel_hash=entry.pixel_hash or edit.pixel_hash)
        for key, entry in entries.items()
        if (edit := entry.label_edit)
    }


def joined_notes(ours: str, theirs: str) -> str:
    """Our text, then each paragraph of theirs that ours lacks, so that repeating adds nothing."""
    if not ours:
        return theirs
    known = {paragraph.strip() for paragraph in ours.split(_BREAK)} | {""}
    return _BREAK.join([ours, *(new for new in theirs.split(_BREAK) if new.strip() not in known)])


Change = Callable[[Entry], Entry]
_Picture = TypeVar("_Picture", bound=Identified | str)


class _StoredEntry(NamedTuple):
    key: str
    starred: int
    note: str
    outline: str | None
    review: str | None
    edit: str | None
    pixels: str | None


class NotebookError(FileError):
    """A notebook file that is unreadable, damaged, foreign or from a newer version."""


class DamagedError(NotebookError):
    """The file's content is broken, as opposed to out of reach."""


def read(path: Path, content_hash: str | None = None, *, verify: bool = False) -> dict[str, Entry]:
    """One picture's entry, or all. `verify` also checks the pages that this does not read."""
    if _inode(path) is None:
        return {}
    with _transaction(path, "BEGIN") as database:
        if not _is_notebook(database, path):
            return {}
        if verify and database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise ValueError("failed SQLite's integrity check")
        return _select(database, content_hash)


def write(path: Path, changes: Mapping[str, Change]) -> dict[str, Entry]:
    """Apply all changes to what is stored now, or none. Returns the changed entries."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NotebookError(path, f"its folder could not be made: {os_cause(error)}") from error
    with _transaction(path, "BEGIN IMMEDIATE") as database:
        if not _is_notebook(database, path):
            _create(database)
        _migrate(database)
        entries = {
            key: change(_select(database, key).get(key, Entry())) for key, change in changes.items()
        }
        _store(database, entries)
    return entries


def to_bytes(entries: Mapping[str, Entry]) -> bytes:
    """A whole notebook file. It is made in memory, so it needs no room on the notebook's disk."""
    with closing(sqlite3.connect(":memory:")) as database:
        _create(database)
        _store(database, entries)
        database.commit()
        return database.serialize()


def set_aside(path: Path) -> Path:
    """Rename a damaged file, along with its journal, and return its new path."""
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    target = path.with_name(f"{path.stem}-damaged-{stamp}{path.suffix}")
    try:
        path.rename(target)
    except OSError as error:
        cause = f"is damaged, and could not be set aside: {os_cause(error)}"
        raise NotebookError(path, cause) from error
    with suppress(OSError):
        Path(f"{path}-journal").rename(f"{target}-journal")
    return target


def _inode(path: Path) -> int | None:
    """What tells this file from a later one of the same name, or None if there is no file."""
    try:
        return path.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise NotebookError(path, os_cause(error)) from error


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        connection = sqlite3.connect(path, LOCK_WAIT_SECONDS, isolation_level=None)
    except sqlite3.Error as error:  # Nothing has been read yet, so this says nothing of damage.
        code = error.sqlite_errorcode & 0xFF
        raise NotebookError(path, _CAUSES.get(code, f"cannot be opened: {error}")) from error
    try:
        with closing(connection) as database:
            database.text_factory = bytes.decode
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except (sqlite3.Error, ValueError, RecursionError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in _DAMAGE:
            raise DamagedError(path, "is damaged, or is not a notebook") from error
        raise NotebookError(path, _CAUSES.get(code, str(error))) from error


def _is_notebook(database: sqlite3.Connection, path: Path) -> bool:
    """False for a blank file. Anything else that is not ours to change is refused."""
    (application,) = database.execute("PRAGMA application_id").fetchone()
    version = _version(database)
    if application == _APPLICATION_ID and version > VERSION:
        cause = f"is from a newer version of HMAX Explorer (format {version}); update to open it"
        raise NotebookError(path, cause)
    schema = database.execute("SELECT type, name FROM sqlite_master").fetchall()
    if application != _APPLICATION_ID and (application or schema):
        raise NotebookError(path, "is another program's database, not a notebook")
    if application and ("table", "entries") not in schema:
        raise ValueError("the table of entries is missing")
    return bool(application)


def _create(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {VERSION}")
    database.execute(_TABLE)


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection) -> None:
    """Within the transaction of the first change, so that a killed one leaves the old file."""
    version = _version(database)
    for column, since in _ADDED_IN.items():
        if version < since:
            database.execute(f"ALTER TABLE entries ADD COLUMN {column} TEXT")
            database.execute(f"PRAGMA user_version = {VERSION}")


def _select(database: sqlite3.Connection, content_hash: str | None) -> dict[str, Entry]:
    version = _version(database)
    later = ", ".join(column if version >= since else "NULL" for column, since in _ADDED_IN.items())
    query = f"SELECT content_hash, starred, note, outline, {later} FROM entries"
    if content_hash is None:
        return dict(map(_from_row, database.execute(query)))
    return dict(map(_from_row, database.execute(f"{query} WHERE content_hash = ?", [content_hash])))


def _from_row(row: tuple[object, ...]) -> tuple[str, Entry]:
    key, starred, note, outline, review, edit, pixels = validated(row, _StoredEntry)
    drawn = Outline.from_json(outline) if outline else None
    decided = Review.from_json(review) if review else None
    edited = LabelEdit.from_json(edit) if edit else None
    return key, Entry(bool(starred), note, drawn, decided, edited, pixels or "")


def _store(database: sqlite3.Connection, entries: Mapping[str, Entry]) -> None:
    for key, entry in entries.items():
        if entry:
            parts = (entry.outline, entry.review, entry.label_edit)
            texts = (each and each.to_json() for each in parts)
            row = (key, entry.starred, entry.note, *texts, entry.pixel_hash or None)
            database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        else:
            database.execute("DELETE FROM entries WHERE content_hash = ?", [key])


@dataclass(frozen=True)
class ImportSummary:
    """Of the `pictures` in an imported file, how many `changed` here, and how many kept their own
    outline in place of a different one."""

    pictures: int
    changed: int
    outlines_kept: int


class Notebook:
    """The user's `Entry` for each picture. Any thread may use it.

    A picture is given as a `Picture`, or by the hash of its file, which does not follow it through
    a change of metadata.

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
            self._seen = self._use_file(lambda: read(self.path, verify=True))
        except NotebookError as error:
            if strict:
                raise
            self.warning = str(error)

    def entry(self, picture: Identified | str) -> Entry:
        """A picture's entry, which is empty if it has none."""
        with self._lock:
            (key,) = self._keys([picture])
            self._refresh(key)
            return self._current(key)

    def entries(self) -> dict[str, Entry]:
        """Every entry that is not empty, by content hash, in one read."""
        with self._lock:
            self._refresh(None)
            entries = self._seen | {key: self._current(key) for key in self._unsaved}
        return {key: entry for key, entry in entries.items() if entry}

    def set_star(self, picture: Identified | str, starred: bool) -> Entry:
        return self._change(picture, lambda entry: replace(entry, starred=bool(starred)))

    def set_note(
        self, picture: Identified | str, text: str, *, replacing: str | None = None
    ) -> Entry:
        """Store a note. An editor passes the text that it started from as `replacing`: if another
        window has changed the note since, both texts are kept. Show the note that is returned."""
        text = text.encode(errors="replace").decode()  # SQLite refuses half of a surrogate pair.

        def change(entry: Entry) -> Entry:
            unchanged = replacing is None or replacing == entry.note
            return replace(entry, note=text if unchanged else joined_notes(text, entry.note))

        return self._change(picture, change)

    def set_outline(self, picture: Identified | str, outline: Outline | None) -> Entry:
        return self._change(picture, lambda entry: replace(entry, outline=outline))

    def set_review(self, picture: Identified | str, review: Review | None) -> Entry:
        return self._change(picture, lambda entry: replace(entry, review=review))

    def outlines(self) -> dict[str, Outline]:
        """For `found_in`."""
        entries = self.entries().items()
        return keyed((Identity(k, e.pixel_hash), e.outline) for k, e in entries if e.outline)

    def reviews(self) -> dict[str, Review]:
        """For `found_in`."""
        entries = self.entries().items()
        return keyed((Identity(k, e.pixel_hash), e.review) for k, e in entries if e.review)

    def label_edits(self) -> dict[str, LabelEdit]:
        """By content hash, as `train` and `with_label_edits` take them."""
        return label_edits_in(self.entries())

    def set_label_edits(self, edits: Mapping[_Picture, LabelEdit | None]) -> None:
        """Store them all at once. None gives a picture its own label back."""
        self._change_all([(key, partial(replace, label_edit=edit)) for key, edit in edits.items()])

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
        if not (entries := self.entries()) and _EXPORT.wrote(path):
            raise SaveError(path, "was not replaced, as there are no notes to put in its place")
        content = to_bytes(entries)
        with write_output(path, _EXPORT) as file:
            file.write(content)

    def import_from(self, path: PathLike) -> ImportSummary:
        """Merge an exported file: either side's star, both texts, and of two outlines ours."""
        theirs = _read_export(Path(path))
        with self._lock:
            ours = self.entries()
            keys = self._keys([Identity(key, entry.pixel_hash) for key, entry in theirs.items()])
            pairs = [(ours.get(k, Entry()), e) for k, e in zip(keys, theirs.values(), strict=True)]
            self._change_all(
                [(k, partial(merged, theirs=e)) for k, (_, e) in zip(keys, pairs, strict=True)]
            )
        changed = sum(merged(a, b) != a for a, b in pairs)
        kept = sum(bool(a.outline and b.outline and a.outline != b.outline) for a, b in pairs)
        return ImportSummary(len(theirs), changed, kept)

    def _change(self, picture: Identified | str, change: Change) -> Entry:
        with self._lock:
            return self._current(self._change_all([(picture, change)])[0])

    def _change_all(self, changes: Sequence[tuple[Identified | str, Change]]) -> list[str]:
        with self._lock:
            if not all(keys := self._keys([picture for picture, _ in changes])):
                raise UsageError("A picture needs a content hash to have a star, note or outline.")
            for key, (picture, change) in zip(keys, changes, strict=True):
                self._unsaved.setdefault(key, []).append(change)
                if pixels := Identity.of(picture).pixel_hash:
                    self._unsaved[key].append(partial(replace, pixel_hash=pixels))
            self.save()
        return keys

    def _keys(self, pictures: Sequence[Identified | str]) -> list[str]:
        """Each one's own content hash, unless only another file of its pixels has an entry."""
        identities = list(map(Identity.of, pictures))
        keys = {}
        if any(each.pixel_hash for each in identities):
            keys = entry_keys(self._seen | {key: self._current(key) for key in self._unsaved})
        return [found_in(keys, each) or each.content_hash for each in identities]

    def _current(self, content_hash: str) -> Entry:
        return self._with_unsaved(content_hash, self._seen.get(content_hash, Entry()))

    def _with_unsaved(self, content_hash: str, entry: Entry) -> Entry:
        for change in self._unsaved.get(content_hash, ()):
            entry = change(entry)
        return entry

    def _refresh(self, content_hash: str | None) -> None:
        """Catch up with other processes. If the file is out of reach, what was last read stands."""
        try:
            stored = self._use_file(lambda: read(self.path, content_hash))
        except NotebookError as error:
            self.warning = str(error)
            return
        if content_hash is None:
            self._seen = stored
        else:
            self._seen.pop(content_hash, None)
            self._seen |= stored

    def _write(self) -> dict[str, Entry]:
        changes = {key: partial(self._with_unsaved, key) for key in self._unsaved}
        return write(self.path, changes)

    def _use_file(self, action: Callable[[], dict[str, Entry]]) -> dict[str, Entry]:
        """Run `action`, on a fresh file if this one has vanished or proves to be damaged."""
        was = _inode(self.path)
        if was is None:
            self._restore(self._seen)
        try:
            return action()
        except DamagedError:
            if _inode(self.path) == was:  # Else another window was quicker.
                self.set_aside = set_aside(self.path)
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
    if _inode(path) is None:
        raise NotebookError(path, "no such file")
    if not path.is_file() or path.stat().st_size == 0:
        raise NotebookError(path, "is empty, or is not a notebook")
    return read(path, verify=True)
