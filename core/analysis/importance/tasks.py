"""The importance of a model's parameters for each of its tasks, with the pictures behind it."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.analysis.importance.ablation import RemovalCurves, removal_curves
from core.analysis.importance.evidence import Estimate, Importance
from core.analysis.importance.held_out import (
    HeldOut,
    NoTestPicturesError,
    find_held_out,
    held_out_among,
)
from core.analysis.importance.measuring import measure_importance
from core.base.errors import DatasetError
from core.base.progress import OnProgress
from core.data.caltech import installed_caltech
from core.data.datasets import Sample, data_set_root
from core.data.label_edits import LabelEdits
from core.model.draws import Draws
from core.model.matching import Matches
from core.model.model import Model
from core.model.task import Task

DRAWINGS = "our own drawings"


@dataclass(frozen=True, eq=False)
class TaskImportance:
    """What has been measured for one task, or the `problem` that stands in the way."""

    test: HeldOut | None = None
    layers: Mapping[str, Importance] = field(default_factory=dict)
    """By the name of a parameter set. The features' own comes first."""
    curves: RemovalCurves | None = None
    problem: str = ""

    @property
    def features(self) -> Importance | None:
        return next(iter(self.layers.values()), None)

    def estimate(self, layer: str, label: str | None = None) -> Estimate | None:
        """For the whole task, or for one of its classes."""
        whole = self.layers.get(layer)
        if whole is None or label is None:
            return whole
        return next((each for each in whole.classes if each.name == label), None)


ByTask = dict[str, TaskImportance]


def measure_features(
    model: Model,
    tests: Sequence[HeldOut],
    draws: Draws,
    progress: OnProgress,
    per_class: int | None = None,
) -> ByTask:
    """Each feature's importance, and what is lost as the features are switched off."""
    results = measure_importance(model, tests, draws=draws, per_class=per_class, progress=progress)
    return {
        each.name: TaskImportance(test, {each.layer: each}, removal_curves(test, each, draws.seed))
        for test, each in zip(tests, results, strict=True)
    }


def with_layer(found: ByTask, results: Sequence[Importance]) -> ByTask:
    """With a further parameter set's results."""
    return found | {
        each.name: replace(found[each.name], layers={**found[each.name].layers, each.layer: each})
        for each in results
    }


def measure_tasks(
    model: Model,
    chosen: Sequence[Path],
    known: Sequence[Path],
    draws: Draws,
    progress: OnProgress,
    drawings: Callable[[Task], Sequence[Sample]] = lambda _: (),
    matches: Mapping[str, Matches] | None = None,
    edits: LabelEdits | None = None,
) -> ByTask:
    """As `measure_features`, finding the pictures too.

    Each task takes the first `chosen` folder that has its pictures; failing that, the `known` one
    that it was trained from; failing that, `drawings` of its classes. `matches` is by task.
    """
    found: ByTask = {}
    for task in model.tasks:
        test, problem = None, ""
        try:
            folders, corrections = [*chosen, *_homes(task, known)], (matches or {}).get(task.name)
            for folder in filter(os.path.isdir, folders):
                with suppress(NoTestPicturesError):
                    test = find_held_out(model, folder, task.name, progress, corrections, edits)
                    break
            if test is None and (drawn := drawings(task)):
                test = held_out_among(model, drawn, task.name, DRAWINGS, progress)
            if test is None:
                problem = f"Choose a folder with test pictures of “{task.name}”."
            elif not model.network.parameter_sets:
                problem = (
                    f"Its {model.network.feature_noun}s share weights, so none can be drawn alone."
                )
            else:
                test.usable()
        except DatasetError as error:
            problem = str(error)
        found[task.name] = TaskImportance(test, problem=problem)
    tests = [each.test for each in found.values() if each.test and not each.problem]
    found |= measure_features(model, tests, draws, progress) if tests else {}
    return found


def _homes(task: Task, known: Sequence[Path]) -> list[Path]:
    """The folders that hold a picture which the task held out."""
    names = [entry.name for entry in task.split if entry.held_out][:1]
    return [
        folder
        for place in filter(None, [*known, installed_caltech()])
        for folder in (place, data_set_root(place))
        if any(os.path.isfile(folder / name) for name in names)  # noqa: PTH113 - it never raises.
    ]
