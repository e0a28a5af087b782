"""A model: one network, and the tasks that share it."""

import hashlib
import json
import secrets
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from core.base.arrays import Floats
from core.base.errors import PathLike, SaveError, UsageError
from core.base.files import make_folder
from core.base.folders import data_folder
from core.base.hooks import Displayable
from core.imaging.identity import Identified, found_in, keyed
from core.imaging.pictures import ImageLike, as_image
from core.model.explanation import Explanation, explain
from core.model.model_file import read_model, write_model
from core.model.network import Network, Origin
from core.model.task import Task, Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayable):
    """A network, and the tasks that share it. It is frozen, so threads may share it.

    `task` is a task's name, by default the first; `classes` is the pair (red, blue). An `image` is
    a path, a `Picture`, a PIL image or uint8 pixels of any size, or what `load_image` returns.
    """

    network: Network
    feature_origins: tuple[Origin, ...]
    """Where each feature's pattern was copied from; empty for a family that copies none."""
    tasks: tuple[Task, ...]

    def __post_init__(self) -> None:
        count, origins = self.network.feature_count, self.feature_origins
        names = [task.name for task in self.tasks]
        if not names or len(set(names)) < len(names):
            raise UsageError("a model needs one or more tasks, each with a name of its own")
        wanted = count if origins or self.network.imprinted else 0
        if len(origins) != wanted or any(t.weights.shape[1] != count for t in self.tasks):
            needs = "an origin, and a weight a class" if wanted else "a weight a class"
            raise UsageError(f"each of the {count} {self.network.feature_noun}s needs {needs}")

    def __repr__(self) -> str:
        return f"<Model: {self.network.describe()}; {', '.join(t.name for t in self.tasks)}>"

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Raises `ModelFileError` for a missing, damaged, foreign or newer file."""
        return read_model(path, cls)

    def save(self, path: PathLike) -> None:
        """Write atomically, or raise `SaveError`."""
        write_model(self.network, self.feature_origins, self.tasks, path)

    def task(self, name: str | None = None) -> Task:
        for task in self.tasks:
            if name in (None, task.name):
                return task
        known = ", ".join(repr(task.name) for task in self.tasks)
        raise UsageError(f"the model has no task {name!r}; choose from {known}")

    def with_task(self, task: Task) -> "Model":
        """A copy with this task added, or in place of the one of the same name."""
        return self.with_tasks(({old.name: old for old in self.tasks} | {task.name: task}).values())

    def with_tasks(self, tasks: Iterable[Task]) -> "Model":
        """A copy with exactly these tasks."""
        return replace(self, tasks=tuple(tasks))

    def trained_on(
        self, picture: Identified | str, task: str | None = None, part: str | None = None
    ) -> bool:
        """Whether the task's classifier, or any feature, was learned from this picture.

        A task that came with its network records no pictures, so it is taken to have learned from
        those whose `part` of a data set's own split is "train".
        """
        chosen = self.task(task)
        presumed = part == "train" and not chosen.split
        return presumed or chosen.trained_on(picture) or self.imprinted_from(picture)

    def imprinted_from(self, picture: Identified | str) -> bool:
        """Whether any feature was copied from this picture."""
        return found_in(self._origins_by_picture, picture) is not None

    @cached_property
    def _origins_by_picture(self) -> dict[str, Origin]:
        return keyed((origin, origin) for origin in self.feature_origins)

    def features(self, image: ImageLike) -> Floats:
        """(feature,) values, which the tasks weigh."""
        return self.network.features(as_image(image, self.network.input))

    def predict(self, image: ImageLike, task: str | None = None) -> Verdict:
        return self.task(task).verdict(self.features(image))

    def score(
        self, image: ImageLike, task: str | None = None, classes: Sequence[str] | None = None
    ) -> float:
        """Positive for the red class. With many classes: by default, winner against runner-up."""
        verdict = self.predict(image, task)
        return verdict.score(self.task(task).pair(verdict, classes))

    def explain(
        self,
        image: ImageLike,
        rule: str | None = None,
        task: str | None = None,
        classes: Sequence[str] | None = None,
        previous: Explanation | None = None,
    ) -> Explanation:
        """Trace the score to the pixels, by default with the network's first rule.

        Pass the `previous` explanation after an edit, to save work.
        """
        network, chosen = self.network, self.task(task)
        rule = network.checked_rule(rule)
        pair = None if classes is None else chosen.checked_pair(classes)
        run = network.run(as_image(image, network.input), previous.run if previous else None)
        return explain(run, chosen, rule, pair)


def rescue_model(model: Model) -> Path:
    """Save it in the data folder, the home folder or the temporary one, and say where."""
    name = f"rescued-{secrets.token_hex(4)}.hmax"
    for find_folder in (lambda: data_folder() / "models", Path.home, tempfile.gettempdir):
        with suppress(SaveError, OSError, RuntimeError):  # There may be no such folder at all.
            path = make_folder(find_folder()) / name
            model.save(path)
            return path
    raise SaveError(name, "no other folder could take the model either; free some space")


def model_digest(model: Model) -> str:
    """Tells whole models apart, as `Network.fingerprint` does networks. Stored files hold it."""
    origins = [origin.content_hash for origin in model.feature_origins]
    network = hashlib.sha256(json.dumps([model.network.fingerprint, origins]).encode())
    digest = hashlib.sha256(network.hexdigest().encode())
    for task in model.tasks:
        split = [(each.name, each.label, each.content_hash, each.held_out) for each in task.split]
        digest.update(
            json.dumps([task.name, task.classes, float(task.temperature), split]).encode()
        )
        digest.update(b"multi-label" * task.multi_label)
        for numbers in (task.weights, task.biases):
            digest.update(numbers.astype("<f8").tobytes())
    return digest.hexdigest()
