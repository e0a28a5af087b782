"""The models that a workspace refers to: by their files where they have one, or else as copies.

A copy is a network's file and a small one of tasks, so an imported network is written once
however many models share it.
"""

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from weakref import WeakSet, WeakValueDictionary

from core.base.errors import ModelFileError
from core.base.file_marks import CHANGED, GONE
from core.base.snapshots import SnapshotFormat
from core.base.suffixes import MODEL_SUFFIX
from core.model.model import Model, model_digest
from core.model.task import Task
from explorer import bundled
from explorer.session.models import select_file
from explorer.state.model_selection import ModelSelection
from explorer.state.workspace import ModelRecord, SelectionRecord

SNAPSHOT_SUFFIX = ".snapshot"
_TASKS = SnapshotFormat("tasks", tuple[Task, ...], 1)


class ChangedModelError(ModelFileError):
    """The file now holds another model, which is `selection`."""

    def __init__(self, path: Path, selection: ModelSelection) -> None:
        super().__init__(path, CHANGED)
        self.selection = selection


class ModelStore:
    """Any thread but the window's may use it."""

    def __init__(self, folder: Path, records: Mapping[str, ModelRecord]) -> None:
        self._folder, self._records = folder, dict(records)
        self._paths = {key: path for key, each in records.items() if (path := _path_of(each))}
        self._models = WeakValueDictionary[str, Model]()
        self._networks = WeakValueDictionary[str, Model]()
        self._seen = WeakSet[Model]()
        self._lock = threading.RLock()

    def key_of(self, model: Model) -> str:
        with self._lock:
            known = (key for key, each in self._models.items() if each is model)
            key = next(known, "") or model_digest(model)
            self._models[key] = model
            return key

    def note_file(self, selection: ModelSelection, just_saved: bool = False) -> None:
        """A path counts only when the model is first met: the file may since hold another."""
        with self._lock:
            if selection.path and (just_saved or selection.whole_model not in self._seen):
                others = {key: path for key, path in self._paths.items() if path != selection.path}
                self._paths = others | {self.key_of(selection.whole_model): selection.path}
            elif selection.whole_model not in self._seen:  # Training again can repeat a lost model.
                key = self.key_of(selection.whole_model)
                if key in self._paths and not os.path.lexists(self._paths[key]):
                    del self._paths[key]
            self._seen.add(selection.whole_model)

    def record_of(self, selection: ModelSelection) -> SelectionRecord:
        self.note_file(selection)
        key, off = self.key_of(selection.whole_model), sorted(map(int, selection.switched_off))
        return SelectionRecord(
            key, selection.name, selection.task_name, selection.classes, tuple(off)
        )

    def store(self, keys: Iterable[str]) -> dict[str, ModelRecord]:
        """Where each is found, after copying those that need it. Raises `SaveError`."""
        with self._lock:
            stored = {key: record for key in sorted(keys) if (record := self._stored(key))}
            self._records |= stored
            return stored

    def find(self, key: str) -> Model:
        """Raises `FileError` if its file has gone, changed or broken."""
        with self._lock:
            if (model := self._models.get(key)) is None:
                model = self._models[key] = self._load(key)
                self._seen.add(model)
            return model

    def selection_of(self, record: SelectionRecord) -> ModelSelection:
        model, off = self.find(record.model), frozenset(record.switched_off)
        task = model.task(record.task)
        classes = record.classes and task.checked_pair(record.classes)
        return self.with_path(ModelSelection(model, record.name, None, record.task, classes, off))

    def with_path(self, selection: ModelSelection) -> ModelSelection:
        """With the file that holds its model now, which may have been saved or overwritten."""
        if (path := self._paths.get(self.key_of(selection.whole_model))) is None:
            return replace(selection, path=None)
        if path == selection.path:
            return selection
        return replace(selection, name=bundled.model_name(path), path=path)

    def _stored(self, key: str) -> ModelRecord | None:
        if path := self._paths.get(key):
            name = bundled.model_key(path)  # The app may be installed elsewhere next time.
            return ModelRecord(bundled=name) if name else ModelRecord(path=str(path))
        old, model = self._records.get(key), self._models.get(key)
        files = [self._folder / name for name in (old.network, old.tasks) if name] if old else []
        if model is None or (files and all(map(os.path.exists, files))):
            return old
        shared = key if model.feature_origins else model.network.fingerprint
        network, tasks = shared[:32] + MODEL_SUFFIX, key[:32] + SNAPSHOT_SUFFIX
        self._networks[network] = model
        if not os.path.exists(self._folder / network):  # noqa: PTH110 (never raises)
            model.save(self._folder / network)
            return ModelRecord(network=network)
        _TASKS.save(model.tasks, self._folder / tasks)
        return ModelRecord(network=network, tasks=tasks)

    def _load(self, key: str) -> Model:
        if (record := self._records.get(key)) is None:
            raise ModelFileError(self._folder, "lacks one of its models")
        if path := self._paths.get(key) or _path_of(record):
            if not os.path.lexists(path):
                raise ModelFileError(path, GONE)
            if model_digest((found := select_file(path)).whole_model) != key:
                raise ChangedModelError(path, found)
            return found.whole_model
        model = self._networks.get(record.network) if record.tasks else None
        model = model or Model.load(self._folder / record.network)
        if record.tasks:
            model = model.with_tasks(_TASKS.load(self._folder / record.tasks))
        self._networks[record.network] = model
        return model


def _path_of(record: ModelRecord) -> Path | None:
    if record.bundled in bundled.MODEL_TITLES:
        return bundled.model_path(record.bundled)
    return Path(record.path) if record.path else None
