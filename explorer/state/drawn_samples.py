"""Our own drawings, as test pictures for the bundled models."""

import numpy as np
from PIL import Image

from core.base.files import atomic_write, make_folder
from core.base.folders import cache_folder
from core.data.datasets import Sample
from core.model.task import Task
from core.reproduce import shapes
from explorer import bundled

_SHAPES_OF_EACH = 12


def drawn_samples(task: Task) -> list[Sample]:
    """Empty unless we have drawn the task's classes."""
    if task.classes == shapes.CLASSES:
        return [_shape(label, n) for label in task.classes for n in range(_SHAPES_OF_EACH)]
    paths = sorted(bundled.resource_path("variety").glob("*.png"))
    samples = [Sample(path, path.name, path.stem.rsplit("-", 1)[0]) for path in paths]
    return samples if {sample.label for sample in samples} == set(task.classes) else []


def _shape(label: str, number: int) -> Sample:
    rng = np.random.default_rng([number, shapes.CLASSES.index(label), 2])
    path = make_folder(cache_folder() / "shapes") / f"{label} {number}.png"
    with atomic_write(path) as file:
        Image.fromarray(shapes.single_shape_picture(label, rng)).save(file, "png")
    return Sample(path, path.name, label)
