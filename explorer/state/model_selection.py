"""Which model answers, for which task and pair of classes."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

from core.model.model import Model
from core.model.task import Task
from explorer import bundled

_saves = Counter[Path]()
_files = WeakKeyDictionary[Model, tuple[Path, int]]()
"""Where each model was loaded from or saved to, and how many saves had gone there by then."""
_reduced = WeakValueDictionary[tuple[Model, frozenset[int]], Model]()


def note_file(model: Model, path: Path, saved: bool = False) -> None:
    """A save takes the file from whichever model it held."""
    _saves[path] += saved
    _files[model] = path, _saves[path]


def file_of(model: Model) -> Path | None:
    path, saves = _files.get(model, (None, 0))
    return path if path and saves == _saves[path] else None


@dataclass(frozen=True)
class ModelSelection:
    whole_model: Model
    """As saved, with every kernel on."""
    name: str
    path: Path | None = None
    """None for a model that has not been saved."""
    task_name: str | None = None
    classes: tuple[str, str] | None = None
    """(red, blue), or None for the task's default pair."""
    switched_off: frozenset[int] = frozenset()
    """Kernels that a "what if" leaves out."""

    @cached_property
    def model(self) -> Model:
        """The model to compute with. Equal choices share one, as models compare by identity."""
        if not self.switched_off:
            return self.whole_model
        from core.analysis.importance.ablation import without_kernels  # Not needed at launch.

        choice = self.whole_model, self.switched_off
        return _reduced.setdefault(choice, without_kernels(*choice))

    @property
    def task(self) -> Task:
        return self.model.task(self.task_name)

    def with_task(self, name: str) -> "ModelSelection":
        return ModelSelection(self.whole_model, self.name, self.path, name)

    def as_filed(self) -> "ModelSelection":
        """With the file that holds its model now, which may have been saved or overwritten."""
        if (path := file_of(self.whole_model)) == self.path:
            return self
        return replace(self, name=bundled.model_name(path) if path else self.name, path=path)
