"""Which model answers, for which task and pair of classes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from core.model.model import Model
from core.model.task import Task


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
        """The model to compute with."""
        if not self.switched_off:
            return self.whole_model
        from core.analysis.importance.ablation import without_kernels  # Not needed at launch.

        return without_kernels(self.whole_model, self.switched_off)

    @property
    def task(self) -> Task:
        return self.model.task(self.task_name)

    def with_task(self, name: str) -> "ModelSelection":
        return ModelSelection(self.whole_model, self.name, self.path, name)
