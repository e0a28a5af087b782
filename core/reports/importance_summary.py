"""All of a model's measured importance: as one record for JSON, and as a folder of files."""

import itertools
from pathlib import Path
from typing import Any

from core.analysis.importance.ablation import ORDERS
from core.analysis.importance.evidence import Estimate, Importance, Sharing
from core.analysis.importance.tasks import ByTask
from core.model.model import Model
from core.reports.importance import (
    Chart,
    SharingGrid,
    ranking_chart,
    removal_chart,
    save_charts,
    save_importance_csv,
    save_removal_csv,
    sharing_charts,
)


def task_sharings(found: ByTask) -> list[tuple[str, Sharing]]:
    """Each layer, with each pair of tasks."""
    return [
        (layer, Sharing(*pair))
        for layer, results in _by_layer(found).items()
        for pair in itertools.combinations(results, 2)
    ]


def importance_record(found: ByTask) -> dict[str, Any]:
    tasks: dict[str, Any] = {}
    for name, each in found.items():
        assert each.test
        assert each.curves
        tasks[name] = {
            "test_images": len(each.test.samples),
            "training_images_left_out": each.test.trained_on,
            "accuracy": each.test.correct.mean(),
            "without_a_tenth": {order: vars(each.curves.at(0.1, order)) for order in ORDERS},
            "classes": {part.name: {} for part in each.features.classes} if each.features else {},
        }
        for layer, result in each.layers.items():
            count_key = "images" if result is each.features else f"{layer}_images"
            tasks[name] |= _estimate_record(layer, result, count_key)
            for part in result.classes:
                tasks[name]["classes"][part.name] |= _estimate_record(layer, part, count_key)
    sharing = [
        {"tasks": [s.first.name, s.second.name], "layer": layer}
        | {"rank_correlation": s.rank_correlation, "correlation": s.correlation}
        for layer, s in task_sharings(found)
    ]
    return {"tasks": tasks, "sharing": sharing}


def save_importance(folder: Path, model: Model, found: ByTask) -> None:
    """Write importance.csv, removal.csv and importance.png."""
    network, (own, *shared) = model.network, _by_layer(found).values()
    curves = {name: each.curves for name, each in found.items() if each.curves}
    save_importance_csv(folder / "importance.csv", model, [*own, *itertools.chain(*shared)])
    save_removal_csv(folder / "removal.csv", curves)
    charts: list[Chart | SharingGrid] = []
    for each in own:
        charts.append(ranking_chart(each, network.parameter_set()))
        charts.append(removal_chart(curves[each.name], "accuracy", network.feature_noun))
    for layer, sharing in task_sharings(found):
        charts += sharing_charts(sharing, network.parameter_set(layer))
    charts += [ranking_chart(e, network.parameter_set(e.layer)) for e in itertools.chain(*shared)]
    save_charts(folder / "importance.png", charts)


def _by_layer(found: ByTask) -> dict[str, list[Importance]]:
    layers = next(iter(found.values())).layers
    return {layer: [each.layers[layer] for each in found.values()] for layer in layers}


def _estimate_record(layer: str, estimate: Estimate, count_key: str) -> dict[str, Any]:
    return {
        count_key: estimate.images,
        layer: estimate.bits,
        f"{layer}_error": estimate.errors,
        f"{layer}_picture_error": estimate.picture_errors,
    }
