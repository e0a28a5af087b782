"""The user's stars, notes, outlines, reviews and label edits, in SQLite by picture.

Each use opens its own connection, so that threads and processes meet only at SQLite's locks. The
rollback journal is kept over WAL because it also works in read-only and network folders.
"""

import json
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from core.base.documents import validated
from core.base.errors import FileError, PathLike, SaveError, UsageError, os_errors_as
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
_FIRST_COLUMNS = (
    "content_hash TEXT PRIMARY KEY NOT NULL, starred INTEGER NOT NULL, note TEXT NOT NULL, "
    "outline TEXT"
)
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
_Result = TypeVar("_Result")


class _StoredEntry(NamedTuple):
    """A row of the table. An older file lacks the last columns."""

    content_hash: str
    starred: int
    note: str
    outline: str | None
    review: str | None = None  # Since version 2.
    label_edit: str | None = None
    pixel_hash: str | None = None  # Since version 3.


class NotebookError(FileError):
    """A notebook file that is unreadable, damaged, foreign or from a newer version."""


class DamagedError(NotebookError):
    """The file's content is broken, as opposed to out of reach."""


def _read(path: Path, key: str | None = None, *, verify: bool = False) -> dict[str, Entry]:
    """One picture's entry, or all. `verify` also checks the pages that this does not read."""
    if _inode(path) is None:
        return {}
    with _transaction(path, "BEGIN") as database:
        if verify and database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise ValueError("failed SQLite's integrity check")
        return _select(database, key) if _pragma(database, "application_id") else {}


def to_bytes(entries: Mapping[str, Entry]) -> bytes:
    """A whole notebook file. It is made in memory, so it needs no room on the notebook's disk."""
    with closing(sqlite3.connect(":memory:")) as database:
        _upgrade(database)
        _store(database, entries)
        database.commit()
        return database.serialize()


def _inode(path: Path) -> int | None:
    """What tells this file from a later one of the same name, or None if there is no file."""
    with os_errors_as(NotebookError, path), suppress(FileNotFoundError, NotADirectoryError):
        return path.stat().st_ino
    return None


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    """On a notebook or a blank file. Anything else is not ours to change, and is refused."""
    database = None
    try:
        with closing(sqlite3.connect(path, LOCK_WAIT_SECONDS, isolation_level=None)) as database:
            database.text_factory = bytes.decode
            database.execute(begin)
            owner, version = _pragma(database, "application_id"), _pragma(database, "user_version")
            if owner == _APPLICATION_ID and version > VERSION:
                newer = f"is from a newer version of HMAX Explorer (format {version})"
                raise NotebookError(path, f"{newer}; update to open it")
            schema = database.execute("SELECT name FROM sqlite_master").fetchall()
            if owner != _APPLICATION_ID and (owner or schema):
                raise NotebookError(path, "is another program's database, not a notebook")
            if owner and ("entries",) not in schema:
                raise ValueError("the table of entries is missing")
            yield database
            database.execute("COMMIT")
    except (sqlite3.Error, ValueError, RecursionError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if database and code in _DAMAGE:  # A failure to connect says nothing of damage.
            raise DamagedError(path, "is damaged, or is not a notebook") from error
        raise NotebookError(path, _CAUSES.get(code, str(error))) from error


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _upgrade(database: sqlite3.Connection) -> None:
    """Bring a blank or older file to this version."""
    database.execute(f"CREATE TABLE IF NOT EXISTS entries ({_FIRST_COLUMNS})")
    present = len(database.execute("PRAGMA table_info(entries)").fetchall())
    for column in _StoredEntry._fields[present:]:
        database.execute(f"ALTER TABLE entries ADD COLUMN {column} TEXT")
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {VERSION}")


def _select(database: sqlite3.Connection, key: str | None) -> dict[str, Entry]:
    where, values = ("", []) if key is None else ("WHERE content_hash = ?", [key])
    rows = database.execute(f"SELECT * FROM entries {where}", values).fetchall()
    return {
        row.content_hash: Entry(
            bool(row.starred),
            row.note,
            Outline.from_json(row.outline) if row.outline else None,
            Review.from_json(row.review) if row.review else None,
            validated(json.loads(row.label_edit), LabelEdit) if row.label_edit else None,
            row.pixel_hash or "",
        )
        for row in validated(rows, list[_StoredEntry])
    }


def _store(database: sqlite3.Connection, entries: Mapping[str, Entry]) -> None:
    for key, entry in entries.items():
        if entry:
            texts = (each and each.to_json() for each in (entry.outline, entry.review))
            edit = entry.label_edit and json.dumps(asdict(entry.label_edit))
            row = (key, entry.starred, entry.note, *texts, edit, entry.pixel_hash or None)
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
            self._seen = self._use_file(lambda: _read(self.path, verify=True))
        except NotebookError as error:
            if strict:
                raise
            self.warning = str(error)

    def entry(self, picture: Identified | str) -> Entry:
        """A picture's entry, which is empty if it has none."""
        with self._lock:
            (key,) = self._keys([picture])
            self._refresh(key)
            return self._current(key, self._seen)

    def entries(self) -> dict[str, Entry]:
        """Every entry that is not empty, by content hash, in one read."""
        with self._lock:
            self._refresh(None)
            return self._everything()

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
            try:
                if self._unsaved:
                    self._use_file(self._write)
            except NotebookError as error:
                cure = "Your changes last until you quit; export the notes to keep them"
                raise SaveError(self.path, f"could not be saved: {error.cause}. {cure}") from error

    def export(self, path: PathLike) -> None:
        """Write everything, saved or not, as another notebook file."""
        if os.path.realpath(path) == os.path.realpath(self.path):
            raise SaveError(path, "is the notebook itself; export under another name")
        if not (entries := self.entries()) and _EXPORT.wrote(path):
            raise SaveError(path, "was not replaced, as there are no notes to put in its place")
        with write_output(path, _EXPORT) as file:
            file.write(to_bytes(entries))

    def import_from(self, path: PathLike) -> ImportSummary:
        """Merge an exported file: either side's star, both texts, and of two outlines ours."""
        if _inode(path := Path(path)) is None:
            raise NotebookError(path, "no such file")
        if not path.is_file() or path.stat().st_size == 0:
            raise NotebookError(path, "is empty, or is not a notebook")
        theirs = _read(path, verify=True)
        with self._lock:
            ours = self.entries()
            keys = self._change_all(
                [(Identity(k, e.pixel_hash), partial(merged, theirs=e)) for k, e in theirs.items()]
            )
        pairs = [(ours.get(k, Entry()), e) for k, e in zip(keys, theirs.values(), strict=True)]
        changed = sum(merged(a, b) != a for a, b in pairs)
        kept = sum(bool(a.outline and b.outline and a.outline != b.outline) for a, b in pairs)
        return ImportSummary(len(theirs), changed, kept)

    def _change(self, picture: Identified | str, change: Change) -> Entry:
        with self._lock:
            return self._current(self._change_all([(picture, change)])[0], self._seen)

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
        keys = entry_keys(self._everything()) if any(x.pixel_hash for x in identities) else {}
        return [found_in(keys, each) or each.content_hash for each in identities]

    def _current(self, key: str, stored: Mapping[str, Entry]) -> Entry:
        entry = stored.get(key, Entry())
        for change in self._unsaved.get(key, ()):
            entry = change(entry)
        return entry

    def _everything(self) -> dict[str, Entry]:
        entries = self._seen | {key: self._current(key, self._seen) for key in self._unsaved}
        return {key: entry for key, entry in entries.items() if entry}

    def _refresh(self, key: str | None) -> None:
        """Catch up with other processes. If the file is out of reach, what was last read stands."""
        try:
            stored = self._use_file(lambda: _read(self.path, key))
        except NotebookError as error:
            self.warning = str(error)
            return
        if key is None:
            self._seen = stored
        else:
            self._seen.pop(key, None)  # Empty entries would slow each later look-up.
            self._seen |= stored

    def _write(self) -> None:
        """Apply all unsaved changes to what is stored now, or none."""
        with os_errors_as(NotebookError, self.path, "its folder could not be made"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with _transaction(self.path, "BEGIN IMMEDIATE") as database:
            _upgrade(database)  # Within the transaction, so that a kill leaves the old file.
            entries = {key: self._current(key, _select(database, key)) for key in self._unsaved}
            _store(database, entries)
        self._seen |= entries
        self._unsaved.clear()

    def _use_file(self, action: Callable[[], _Result]) -> _Result:
        """Run `action`, on a fresh file if this one has vanished or proves to be damaged."""
        if (was := _inode(self.path)) is None:
            self._restore()
        try:
            return action()
        except DamagedError:
            if _inode(self.path) == was:  # Else another window was quicker.
                self._set_aside()
            self._restore()
            return action()

    def _set_aside(self) -> None:
        """Rename the file, along with its journal."""
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        target = self.path.with_stem(f"{self.path.stem}-damaged-{stamp}")
        with os_errors_as(NotebookError, self.path, "is damaged, and could not be set aside"):
            self.set_aside = self.path.rename(target)
        with suppress(OSError):
            Path(f"{self.path}-journal").rename(f"{target}-journal")
        started = "was damaged, so a new notebook was started"
        self.warning = f"{self.path}: {started}. The old one is kept as {target.name}"

    def _restore(self) -> None:
        """Put what this run has read back into a lost file."""
        lost, self._seen = {key: entry for key, entry in self._seen.items() if entry}, {}
        for key, entry in lost.items():
            self._unsaved.setdefault(key, []).insert(0, partial(merged, theirs=entry))
        if lost:
            with suppress(NotebookError):
                self._write()
