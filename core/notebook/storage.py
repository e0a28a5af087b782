"""The notebook's SQLite file.

Each use opens its own connection, so that threads and processes meet only at SQLite's locks. The
rollback journal is kept over WAL because it also works in read-only and network folders.
"""

import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from core.errors import FileError, os_cause
from core.masks.outline import Outline
from core.notebook.entry import Entry

VERSION = 1
LOCK_WAIT_SECONDS = 5.0

_APPLICATION_ID = int.from_bytes(b"HMXN")
_TABLE = """CREATE TABLE entries (
    content_hash TEXT PRIMARY KEY NOT NULL,
    starred INTEGER NOT NULL,
    note TEXT NOT NULL,
    outline TEXT
)"""
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked",
    sqlite3.SQLITE_CANTOPEN: "permission is denied for the file or its folder",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
}

Change = Callable[[Entry], Entry]


class NotebookError(FileError):
    """A notebook file that is unreadable, damaged, foreign or from a newer version."""


class DamagedError(NotebookError):
    """The file's content is broken, as opposed to out of reach."""


def read(path: Path, content_hash: str | None = None, *, verify: bool = False) -> dict[str, Entry]:
    """One picture's entry, or all. `verify` also checks the pages that this does not read."""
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
    with _transaction(path, "BEGIN IMMEDIATE", create=True) as database:
        if not _is_notebook(database, path):
            _create(database)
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


def identity(path: Path) -> int | None:
    """What tells this file from a later one of the same name, or None if there is no file."""
    try:
        return path.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise NotebookError(path, os_cause(error)) from error


@contextmanager
def _transaction(path: Path, begin: str, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    # Readers ask for writing too: they may have to roll back what a killed writer left.
    address = f"{Path(os.path.realpath(path)).as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        connection = sqlite3.connect(address, LOCK_WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(connection) as database:
            database.text_factory = bytes.decode
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except (sqlite3.Error, ValueError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in _DAMAGE:
            raise DamagedError(path, "is damaged, or is not a notebook") from error
        raise NotebookError(path, _CAUSES.get(code, str(error))) from error


def _is_notebook(database: sqlite3.Connection, path: Path) -> bool:
    """False for a blank file. Anything else that is not ours to change is refused."""
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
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


def _select(database: sqlite3.Connection, content_hash: str | None) -> dict[str, Entry]:
    query = "SELECT content_hash, starred, note, outline FROM entries"
    if content_hash is None:
        return dict(map(_from_row, database.execute(query)))
    return dict(map(_from_row, database.execute(f"{query} WHERE content_hash = ?", [content_hash])))


def _from_row(row: tuple[object, ...]) -> tuple[str, Entry]:
    match row:
        case (str(key), int(starred), str(note), str() | None as outline):
            return key, Entry(bool(starred), note, Outline.from_json(outline) if outline else None)
    raise ValueError("an entry has fields of the wrong type")


def _store(database: sqlite3.Connection, entries: Mapping[str, Entry]) -> None:
    for key, entry in entries.items():
        if entry:
            row = (key, entry.starred, entry.note, entry.outline and entry.outline.to_json())
            database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", row)
        else:
            database.execute("DELETE FROM entries WHERE content_hash = ?", [key])
