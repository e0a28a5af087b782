"""What is measured for each task, and on which pictures. It runs off the window's thread."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from core.analysis.importance.ablation import RemovalCurves, removal_curves
from core.analysis.importance.evidence import Importance
from core.analysis.importance.held_out import (
    HeldOut,
    NoTestPicturesError,
    find_held_out,
    held_out_among,
)
from core.analysis.importance.measuring import measure_importance
from core.base.errors import DatasetError
from core.base.files import atomic_write, make_folder
from core.base.folders import cache_folder
from core.base.progress import OnProgress
from core.data.caltech import installed_caltech
from core.data.datasets import Sample, data_set_root
from core.model.draws import Draws
from core.model.model import Model
from core.model.task import Task
from core.reproduce import shapes
from explorer import bundled

DRAWINGS = "our own drawings"
_SHAPES_OF_EACH = 12


@dataclass(frozen=True, eq=False)
class TaskImportances:
    """One task's. Whatever has not been measured is None."""

    test: HeldOut | None = None
    s2: Importance | None = None
    s1: Importance | None = None
    curves: RemovalCurves | None = None
    problem: str = ""


def measure_tasks(
    model: Model,
    chosen: Sequence[Path],
    known: Sequence[Path],
    draws: Draws,
    progress: OnProgress,
) -> dict[str, TaskImportances]:
    """Each task takes the newest `chosen` folder that has its pictures; failing that, the `known`
    one that it was trained from; failing that, our own drawings of its classes."""
    found = {t.name: _with_pictures(model, t, chosen, known, progress) for t in model.tasks}
    tests = [each.test for each in found.values() if each.test and not each.problem]
    results = measure_importance(model, tests, draws=draws, progress=progress)
    for test, s2 in zip(tests, results, strict=True):
        found[s2.name] = TaskImportances(test, s2, curves=removal_curves(test, s2, draws.seed))
    return found


def with_s1(
    findings: dict[str, TaskImportances], results: Sequence[Importance]
) -> dict[str, TaskImportances]:
    return findings | {each.name: replace(findings[each.name], s1=each) for each in results}


def _with_pictures(
    model: Model, task: Task, chosen: Sequence[Path], known: Sequence[Path], progress: OnProgress
) -> TaskImportances:
    test = None
    try:
        test = _test_pictures(model, task, chosen, known, progress)
        if test is None:
            return TaskImportances(problem=f"Choose a folder with test pictures of “{task.name}”.")
        test.usable()
    except DatasetError as error:
        return TaskImportances(test, problem=str(error))
    return TaskImportances(test)


def _test_pictures(
    model: Model, task: Task, chosen: Sequence[Path], known: Sequence[Path], progress: OnProgress
) -> HeldOut | None:
    names = [entry.name for entry in task.split if entry.held_out][:1]
    homes = [
        folder
        for place in filter(None, [*known, installed_caltech()])
        for folder in (place, data_set_root(place))
        if any(os.path.isfile(folder / name) for name in names)  # noqa: PTH113 - it never raises.
    ]
    for folder in filter(os.path.isdir, [*chosen, *homes]):
        try:
            return find_held_out(model, folder, task.name, progress)
        except NoTestPicturesError:
            continue
    drawings = _drawings(task)
    return held_out_among(model, drawings, task.name, DRAWINGS, progress) if drawings else None


def _drawings(task: Task) -> list[Sample]:
    if task.classes == shapes.CLASSES:
        return [_shape(label, n) for label in task.classes for n in range(_SHAPES_OF_EACH)]
    paths = sorted(bundled.resource_path("variety").glob("*.png"))
    samples = [Sample(path, path.name, path.stem.rsplit("-", 1)[0]) for path in paths]
    return samples if {sample.label for sample in samples} == set(task.classes) else []


def _shape(label: str, number: int) -> Sample:
    rng = np.random.default_rng([number, shapes.CLASSES.index(label), 2])
    path, data = make_folder(cache_folder() / "shapes") / f"{label} {number}.png", io.BytesIO()
    Image.fromarray(shapes.single_shape_picture(label, rng)).save(data, "png")
    with atomic_write(path) as file:
        file.write(data.getvalue())
    return Sample(path, path.name, label)
