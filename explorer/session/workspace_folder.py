"""One window's workspace on disk: a record, and the models and results that it names.

A window locks its folder, so no two ever write to the same. New files are complete before the
record names them, and old ones go only afterwards: a kill at any moment leaves a whole workspace.
"""

import os
import secrets
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QLockFile

from core.base.documents import write_document
from core.base.errors import Cancelled, FileError, HmaxError
from core.base.file_marks import CHANGED, GONE
from core.base.files import content_hash, discard, make_folder, newest_first
from core.base.progress import OnProgress
from core.base.snapshots import SnapshotFormat
from core.base.suffixes import MODEL_SUFFIX
from core.imaging.pictures import Picture
from core.model.model import Model
from explorer.session.model_store import SNAPSHOT_SUFFIX, ChangedModelError, ModelStore
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.state.workspace import (
    AUDIT,
    PASTED,
    VERSION,
    Place,
    PlaceRecord,
    ResultRecord,
    SelectionRecord,
    WorkspaceRecord,
)

if TYPE_CHECKING:
    from explorer.session.stored_results import StoredResult

FOLDER, RECORD = "workspaces", "workspace.json"
_ATTEMPTS = "attempts"
_FIRST_DOCUMENT_FOLDERS = ("autosave", "unsaved-tours")
"""Where earlier releases kept unsaved scenes and tours, each with a lock of its own."""
_PICTURE = SnapshotFormat("picture", Picture, 1)


def lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    # However old, it holds while its process lives. Age only frees one that a power cut garbled.
    lock.setStaleLockTime(1000)
    return lock


class WorkspaceFolder:
    """Only the files' thread changes `record`. Nothing is written until there is something."""

    def __init__(self, path: Path, record: WorkspaceRecord, lock: QLockFile) -> None:
        self.path, self.record, self._lock = path, record, lock
        self.models = ModelStore(path, record.models)
        self.in_use: frozenset[Model] = frozenset()
        """The unsaved models that are on disk, and that the place or a result needs."""
        self.held: frozenset[Model] = frozenset()
        """All the unsaved models that are on disk."""
        self._earlier = record.unsaved
        """The unsaved models from last time, until the window has them."""
        self._values: dict[str, object] = {}
        self._stored: dict[str, StoredResult] = {}
        self._complaints: dict[str, str] = {}
        """By a result's file."""

    def write(
        self,
        place: Place | None,
        unsaved: list[ModelSelection],
        results: dict[str, object],
        shows_mended: bool,
    ) -> None:
        """What is None has not been restored, and stays on disk as it is. Raises `SaveError`."""
        kept = {
            name: replace(each, complaint=self._complaints.get(each.file, each.complaint))
            for name, each in self.record.results.items()
        }
        if place and isinstance(place.picture, Picture):
            results = {PASTED: place.picture, **results}
        elif place and kept.pop(PASTED, None):
            self._values.pop(PASTED, None)
        selections = _distinct((*self._earlier, *map(self.models.record_of, unsaved)))
        where = self._record_of(place) if place else self.record.place
        record = replace(self.record, place=where, unsaved=selections, results=kept)
        self._commit(replace(record, shows_mended=shows_mended) if results.get(AUDIT) else record)
        self.held = frozenset(each.whole_model for each in unsaved)
        for name, value in results.items():  # Last, so that a failure here costs nothing else.
            if value and self._values.get(name) is not value:
                self._write_result(name, value)
        needed = self.record.models_in_use
        self.in_use = frozenset(x for x in self.held if self.models.key_of(x) in needed)

    def keep_document(self, name: str, save: Callable[[Path], None] | None) -> None:
        if save:
            self._make()
            save(self.path / name)
        else:
            discard(self.path / name)

    def left_documents(self, suffix: str) -> list[Path]:
        """Its scenes or tours, the newest first, after taking in any that no window holds."""
        data, pattern = self.path.parents[1], f"[!.]*{suffix}"
        left = {path: path.parent for path in newest_first(data / FOLDER, f"*/{pattern}")}
        left |= {
            x: x for name in _FIRST_DOCUMENT_FOLDERS for x in newest_first(data / name, pattern)
        }
        for path, locked in left.items():
            if locked != self.path and (lock := lock_of(locked)).tryLock(0):
                with suppress(OSError, FileError):
                    self._make()
                    path.rename(self.path / path.name)
                lock.unlock()
        return newest_first(self.path, pattern)

    def take_over(self, other: "WorkspaceFolder") -> None:
        """Move in another's unsaved models, and its results where this one has none of the kind."""
        ours, theirs = self.record, other.record
        moved = _without(theirs.results, [*ours.results, PASTED])
        if not (moved or theirs.unsaved):
            return

        def linked(name: str) -> str:
            """The other may still need the file, and this one may have another of that name."""
            if not name:
                return ""
            new = secrets.token_hex(8) + Path(name).suffix
            os.link(other.path / name, self.path / new)
            return new

        keys = {x.model for x in theirs.unsaved}.union(*(x.models for x in moved.values()))
        models = {
            key: replace(each, network=linked(each.network), tasks=linked(each.tasks))
            for key, each in theirs.models.items()
            if key in keys - ours.models.keys()
        }
        record = replace(
            ours,
            unsaved=_distinct((*theirs.unsaved, *ours.unsaved)),
            results=ours.results | {x: replace(y, file=linked(y.file)) for x, y in moved.items()},
            shows_mended=theirs.shows_mended if AUDIT in moved else ours.shows_mended,
            models=ours.models | models,
        )
        self._write_record(record)
        self.record, self._earlier = record, record.unsaved
        self.models = ModelStore(self.path, record.models)
        last_used = (other.path / RECORD).stat().st_mtime
        other._commit(replace(theirs, unsaved=(), results=_without(theirs.results, moved)))
        os.utime(other.path / RECORD, (last_used, last_used))

    def release(self) -> None:
        self.end_attempt()
        self._lock.unlock()

    def begin_attempt(self) -> int:
        """How many launches before this one died on their way back to the place."""
        with suppress(OSError), (self.path / _ATTEMPTS).open("ab") as file:
            file.write(b".")
            return file.tell() - 1
        return 0

    def end_attempt(self) -> None:
        discard(self.path / _ATTEMPTS)

    def note_restored(self) -> None:
        self._earlier = ()
        self.end_attempt()

    def read_place(self) -> tuple[Place, list[str]]:
        """As much of it as is still there, and a sentence on each thing that is not."""
        stored, warnings = self.record.place, list[str]()
        selection, opened = None, stored.opened
        try:
            selection = self.models.selection_of(stored.selection) if stored.selection else None
        except ChangedModelError as error:
            selection = error.selection
            warnings.append(f"The model {error.path} {CHANGED}, and is used as it is now.")
        except HmaxError as error:
            warnings.append(f"The model did not open, so the bundled one is in use: {error}.")
        if opened and warnings:
            opened = replace(opened, remarks=())  # They tell what that model answered.
        request = _still_there(opened, warnings) if opened else None
        picture = self._read_picture(warnings, folder_gone=bool(opened and not request))
        return Place(selection, request, picture, "", stored.view, stored.tab), warnings

    def read_unsaved(self) -> tuple[list[ModelSelection], list[str]]:
        found, warnings = [], []
        for record in self._earlier:
            try:
                found.append(self.models.selection_of(record))
            except HmaxError as error:
                warnings.append(f"The unsaved model “{record.name}” could not be opened: {error}.")
                if files := self.record.models.get(record.model):
                    self.set_aside(files.tasks or files.network)
        return [each for each in found if each.path is None], warnings

    def read_result(self, name: str, progress: OnProgress) -> tuple[Any, str]:
        """What still holds of it, and words on the rest. On any thread but the window's."""
        from explorer.session.stored_results import format_of

        record = self.record.results[name]
        try:
            stored = format_of(name).load(self.path / record.file, self.models.find)
            value, words, revised = stored.current(progress)
        except Cancelled:
            raise
        except HmaxError as error:  # It is kept: its drive may be back tomorrow.
            words = self._complaints[record.file] = f"The last {name} is not shown: {error}."
            return None, "" if words == record.complaint else words
        self._complaints[record.file], self._stored[name] = "", stored
        self._values[name] = None if revised else value
        return value, words

    def _record_of(self, place: Place) -> PlaceRecord:
        selection = self.models.record_of(place.selection) if place.selection else None
        path = str(place.picture.absolute()) if isinstance(place.picture, Path) else ""
        return PlaceRecord(selection, place.opened, path, place.picture_hash, place.view, place.tab)

    def _write_result(self, name: str, value: Any) -> None:
        self._values[name] = value  # One that cannot be written is not tried at every change.
        path, keys = self.path / (secrets.token_hex(8) + SNAPSHOT_SUFFIX), set[str]()

        def key_of(model: Model) -> str:
            keys.add(key := self.models.key_of(model))
            return key

        self._make()
        if isinstance(value, Picture):
            _PICTURE.save(value, path)
        else:
            from explorer.session.stored_results import format_of

            self._stored[name] = format_of(name).kind.of(value, self._stored.get(name))
            format_of(name).save(self._stored[name], path, key_of)
        results = self.record.results | {name: ResultRecord(path.name, tuple(sorted(keys)))}
        self._commit(replace(self.record, results=results))

    def _make(self) -> None:
        """With a record from the start, so that whatever a kill leaves is found and cleared."""
        if not os.path.exists(self.path / RECORD):  # noqa: PTH110 (never raises)
            make_folder(self.path)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            self._write_record(self.record)

    def _commit(self, record: WorkspaceRecord) -> None:
        if record == WorkspaceRecord() == self.record:
            return
        self._make()
        keys = record.models_in_use | {each.model for each in record.unsaved}
        record = replace(record, models=self.models.store(keys))
        if record != self.record:
            self._write_record(record)
            self.record = record
            self._clear_up()

    def _write_record(self, record: WorkspaceRecord) -> None:
        write_document(self.path / RECORD, asdict(record), VERSION)

    def _clear_up(self) -> None:
        named = {each.file for each in self.record.results.values()}
        named |= {name for x in self.record.models.values() for name in (x.network, x.tasks)}
        with suppress(OSError):
            for path in self.path.iterdir():
                if path.suffix in (MODEL_SUFFIX, SNAPSHOT_SUFFIX) and path.name not in named:
                    path.unlink()

    def set_aside(self, name: str) -> Path:
        """Out of the way of `_clear_up`, since a later version may open it. Says where it is."""
        with suppress(OSError, ValueError, FileError):
            if name := Path(name).name:
                return (self.path / name).replace(make_folder(self.path / "unreadable") / name)
        return self.path / name

    def _read_picture(self, warnings: list[str], folder_gone: bool) -> Path | Picture | None:
        place, pasted = self.record.place, self.record.results.get(PASTED)
        try:
            if pasted:
                self._values[PASTED] = picture = _PICTURE.load(self.path / pasted.file)
                return picture
            if place.picture and place.picture_hash not in (content_hash(place.picture), ""):
                warnings.append(f"The picture {place.picture} {CHANGED}, and is shown as it is.")
        except FileError as error:
            warnings.append(f"The pasted picture could not be opened: {error}.")
            return None
        except OSError as error:
            cause = GONE if isinstance(error, FileNotFoundError) else "cannot be read"
            warnings += [] if folder_gone else [f"The picture {place.picture} {cause}."]
            return None
        return Path(place.picture) if place.picture else None


def _still_there(opened: OpenPictures, warnings: list[str]) -> OpenPictures | None:
    """Among several files, the gallery itself marks those that are missing."""
    gone = [path for path in opened.paths if not os.path.lexists(path)]
    if gone:
        more = f", like {len(gone) - 1:,} more of those that were open" if gone[1:] else ""
        warnings.append(f"{gone[0]} {GONE}{more}.")
    return None if len(gone) == len(opened.paths) else opened


def _distinct(selections: Iterable[SelectionRecord]) -> tuple[SelectionRecord, ...]:
    return tuple({each.model: each for each in selections}.values())


def _without(results: dict[str, ResultRecord], names: Container[str]) -> dict[str, ResultRecord]:
    return {name: each for name, each in results.items() if name not in names}
