"""The models that a workspace refers to: by their files where they have one, or else as copies.

A copy is a network's file and a small one of tasks, so an imported network is written once
however many models share it.
"""

import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

from core.base.errors import ModelFileError
from core.base.file_marks import CHANGED, GONE
from core.base.snapshots import SnapshotFormat
from core.base.suffixes import MODEL_SUFFIX
from core.model.model import Model, model_digest
from core.model.task import Task
from explorer import bundled
from explorer.session.models import select_file
from explorer.state.model_selection import ModelSelection, file_of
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
        self._keys = WeakKeyDictionary[Model, str]()
        self._networks = WeakValueDictionary[str, Model]()
        self._lock = threading.RLock()

    def key_of(self, model: Model) -> str:
        with self._lock:
            if model not in self._keys:
                self._keys[model] = model_digest(model)
            return self._keys[model]

    def record_of(self, selection: ModelSelection) -> SelectionRecord:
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
            model = next(iter(self._in_memory(key)), None) or self._load(key)
            self._keys[model] = key
            return model

    def selection_of(self, record: SelectionRecord) -> ModelSelection:
        model, off = self.find(record.model), frozenset(record.switched_off)
        task = model.task(record.task)
        classes = record.classes and task.checked_pair(record.classes)
        return ModelSelection(model, record.name, None, record.task, classes, off).as_filed()

    def _in_memory(self, key: str) -> list[Model]:
        """There may be several, as training again can repeat a model. Filed ones come first."""
        same = (model for model, each in self._keys.items() if each == key)
        return sorted(same, key=lambda model: file_of(model) is None)

    def _stored(self, key: str) -> ModelRecord | None:
        old, models = self._records.get(key), self._in_memory(key)
        if not models:
            return old
        model, all_filed = models[0], all(map(file_of, models))
        # An unsaved one must not be entrusted to the lost file of its twin.
        if (path := file_of(model)) and (all_filed or os.path.lexists(path)):
            name = bundled.model_key(path)  # The app may be installed elsewhere next time.
            return ModelRecord(bundled=name) if name else ModelRecord(path=str(path))
        files = [self._folder / name for name in (old.network, old.tasks) if name] if old else []
        if files and all(map(os.path.exists, files)):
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
        is_bundled = record.bundled in bundled.MODEL_TITLES
        if is_bundled or record.path:
            path = bundled.model_path(record.bundled) if is_bundled else Path(record.path)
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
