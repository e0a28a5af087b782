"""Results as CSV. Each function raises `SaveError`."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

from core.ablation import ORDERS, RemovalCurves
from core.errors import PathLike
from core.explanation import Explanation
from core.importance.charts import contributions_for, filter_name
from core.importance.evidence import Evidence
from core.importance.result import Importance
from core.model import Model
from core.tables import write_csv

_DRAWS = ("draws", "sigma", "seed")


def save_importance_csv(path: PathLike, model: Model, results: Sequence[Importance]) -> None:
    """A row for each representation of each task (whose class is empty) and of each class."""
    header = (
        "task",
        "class",
        "layer",
        "index",
        "about",
        "bits",
        "error",
        "picture_error",
        "images",
    )
    rows = (
        (
            *(result.name, label, result.layer, index, _about(model, result.layer, index)),
            *(each.bits[index], each.errors[index], each.picture_errors[index], each.images),
            *astuple(result.draws),
        )
        for result in results
        for label, each in [("", result), *((c.name, c) for c in result.classes)]
        for index in range(len(each.bits))
    )
    write_csv(path, (*header, *_DRAWS), rows)


def save_removal_csv(path: PathLike, curves: Mapping[str, RemovalCurves]) -> None:
    """`curves` is by task."""
    rows = (
        (task, order, removed, each.accuracy[order][n], each.margin[order][n], each.images)
        for task, each in curves.items()
        for order in ORDERS
        for n, removed in enumerate(each.removed)
    )
    write_csv(path, ("task", "order", "removed", "accuracy", "margin", "images"), rows)


def save_evidence_csv(
    path: PathLike, model: Model, why: Explanation, found: Mapping[str, Evidence]
) -> None:
    """One picture's evidence, by layer. S2 kernels have their propagated contribution too."""
    header = ("task", "class", "layer", "index", "about", "bits", "error", "contribution")
    rows = []
    for layer, each in found.items():
        parts = contributions_for(why, each.label) if layer == "s2" else [None] * len(each.bits)
        draws = astuple(each.draws)
        rows += [
            (why.task.name, each.label, layer, n, _about(model, layer, n), *values, *draws)
            for n, values in enumerate(zip(each.bits, each.errors, parts, strict=True))
        ]
    write_csv(path, (*header, *_DRAWS), rows)


def _about(model: Model, layer: str, index: int) -> str:
    return model.origins[index].name if layer == "s2" else filter_name(model.config, index)
