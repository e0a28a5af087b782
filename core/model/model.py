"""A model: one network, and the tasks that share it."""

import secrets
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.arrays import Floats
from core.base.errors import PathLike, SaveError, UsageError
from core.base.files import make_folder
from core.base.folders import data_folder
from core.base.geometry import Box
from core.families.hmax import passes
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import check_rule
from core.families.hmax.s2 import S2
from core.model.explanation import Explanation, explain
from core.model.task import Task, Verdict


@dataclass(frozen=True)
class KernelOrigin:
    """The training picture, and the S2 node in it, from which a kernel was imprinted."""

    name: str
    content_hash: str
    label: str
    scale: int
    row: int
    column: int

    def box(self, config: NetworkConfig) -> Box:
        """The patch, in pixels of the network's input."""
        return S2().grid(config).field(self.row, self.column)


@dataclass(frozen=True, eq=False)
class Model:
    """`task` is a task's name, by default the first; `classes` is the pair (red, blue).

    An `image` is what `load_image` returns. A model is frozen, so threads may share it.
    """

    network: Parameters
    origins: tuple[KernelOrigin, ...]
    tasks: tuple[Task, ...]

    def __post_init__(self) -> None:
        count = self.network.kernel_count
        names = [task.name for task in self.tasks]
        if not names or len(set(names)) < len(names):
            raise UsageError("a model needs one or more tasks, each with a name of its own")
        if len(self.origins) != count or any(t.weights.shape[1] != count for t in self.tasks):
            raise UsageError(f"each of the {count} kernels needs an origin, and a weight a class")

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Raises `ModelFileError` for a missing, damaged, foreign or newer file."""
        from core.model.model_file import read_model

        return read_model(path)

    def save(self, path: PathLike) -> None:
        """Write atomically, or raise `SaveError`."""
        from core.model.model_file import write_model

        write_model(self, path)

    @property
    def config(self) -> NetworkConfig:
        return self.network.config

    def task(self, name: str | None = None) -> Task:
        for task in self.tasks:
            if name in (None, task.name):
                return task
        known = ", ".join(repr(task.name) for task in self.tasks)
        raise UsageError(f"the model has no task {name!r}; choose from {known}")

    def with_task(self, task: Task) -> "Model":
        """A copy with this task added, or in place of the one of the same name."""
        tasks = {old.name: old for old in self.tasks} | {task.name: task}
        return replace(self, tasks=tuple(tasks.values()))

    def trained_on(self, content_hash: str, task: str | None = None) -> bool:
        """Whether the task's classifier, or any kernel, was learned from this picture."""
        imprinted = any(origin.content_hash == content_hash for origin in self.origins)
        return imprinted or self.task(task).trained_on(content_hash)

    def features(self, image: Floats) -> Floats:
        """(kernel,) C2 values."""
        return passes.features(self.network, image)

    def predict(self, image: Floats, task: str | None = None) -> Verdict:
        return self.task(task).verdict(self.features(image))

    def score(
        self, image: Floats, task: str | None = None, classes: Sequence[str] | None = None
    ) -> float:
        """Positive for the red class. With many classes: by default, winner against runner-up."""
        verdict = self.predict(image, task)
        return verdict.score(self.task(task).pair(verdict, classes))

    def explain(
        self,
        image: Floats,
        rule: str = "paper",
        task: str | None = None,
        classes: Sequence[str] | None = None,
        previous: Explanation | None = None,
    ) -> Explanation:
        """Trace the score to the pixels. Pass the `previous` one after an edit, to save work."""
        chosen, known_rule = self.task(task), check_rule(rule)
        pair = None if classes is None else chosen.checked_pair(classes)
        run = passes.forward(self.network, image, previous.activations if previous else None)
        return explain(run, chosen, known_rule, pair)


def rescue_model(model: Model) -> Path:
    """Save it in the data folder, the home folder or the temporary one, and say where."""
    name = f"rescued-{secrets.token_hex(4)}.hmax"
    for find_folder in (lambda: data_folder() / "models", Path.home, tempfile.gettempdir):
        with suppress(SaveError, OSError, RuntimeError):  # There may be no such folder at all.
            path = make_folder(find_folder()) / name
            model.save(path)
            return path
    raise SaveError(name, "no other folder could take the model either; free some space")
