"""Parameter contribution as charts, which the window draws too, as figures, CSV and JSON."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from core.analysis.importance.ablation import ORDERS, RemovalCurves
from core.analysis.importance.evidence import (
    Estimate,
    Evidence,
    Importance,
    Sharing,
    rank_correlation,
)
from core.analysis.importance.tasks import ByTask
from core.base.arrays import Bytes, Floats
from core.base.errors import PathLike
from core.base.files import written_together
from core.base.tables import write_csv
from core.base.text import counted, signed
from core.model.explanation import Explanation
from core.model.model import Model
from core.model.network import ParameterSet
from core.reports.figures import FAINT, INK, MUTED, new_figure, plain, save_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes


Measure = Literal["accuracy", "margin"]

_CURVES = (("#6a45d1", "-"), ("#c77700", "-"), (MUTED, "--"))
_WIDTH, _HEIGHT = 5.6, 4.4

_COLUMNS = ("task", "class", "layer", "index", "about", "bits", "error")
_DRAWS = ("draws", "sigma", "seed")


@dataclass(frozen=True, eq=False)
class Series:
    x: Floats
    y: Floats
    name: str = ""
    """Named series are curves. One without a name has a dot for each representation."""
    errors: Floats | None = None
    colours: Bytes | None = None
    """(dot, 3) RGB."""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    caption: str
    cells: Bytes | None = None
    """(row, column, 4) RGBA, shown in place of axes."""


def ranking_chart(importance: Importance, parameters: ParameterSet) -> Chart:
    ranks = np.argsort(importance.ranking) + 1.0
    return Chart(
        f"{parameters.plural}: {importance.name}",
        f"{parameters.noun}s, most important first",
        "importance (bits)",
        (Series(ranks, importance.bits, errors=importance.errors),),
        basis(importance),
    )


def sharing_chart(sharing: Sharing, noun: str) -> Chart:
    first, second = sharing.first, sharing.second
    return Chart(
        f"Importance of each {noun}",
        f"for {first.name} (bits)",
        f"for {second.name} (bits)",
        (Series(first.bits, second.bits, colours=sharing.colours()),),
        f"Rank correlation {_figure(sharing.rank_correlation)}, linear "
        f"{_figure(sharing.correlation)}; from {first.images:,} and {second.images:,} pictures.",
    )


def removal_chart(curves: RemovalCurves, measure: Measure, noun: str) -> Chart:
    values, unit = (curves.accuracy, 100) if measure == "accuracy" else (curves.margin, 1)
    return Chart(
        f"Test {measure} as {noun}s go",
        f"{noun}s switched off",
        "accuracy (%)" if measure == "accuracy" else "mean margin",
        tuple(Series(curves.removed.astype(float), values[o] * unit, o) for o in ORDERS),
        f"On {counted(curves.images, 'test picture')}, without retraining. It jumps when more "
        f"of one class's {noun}s are gone than of another's."
        if measure == "accuracy"
        else "The margin is how far the true class leads its best rival. It shows a loss of "
        "confidence before any answer turns wrong.",
    )


def evidence_chart(why: Explanation, evidence: Evidence) -> Chart:
    contributions = contributions_for(why, evidence.label)
    noun, hint = why.network.feature_noun, why.network.parameter_set().sigma_hint
    remark = (
        f"They may disagree: a silent {noun} adds nothing, yet with random weights it would fire."
        if hint
        else f"At σ = 1 the two nearly coincide by construction; a smaller σ asks how much a "
        f"{noun}'s exact shape matters."
    )
    agreement = _figure(rank_correlation(contributions, evidence.bits), 3)
    return Chart(
        f"Two measures of each {noun} in one picture",
        f"propagated contribution for {evidence.label}",
        f"weighted evidence for {evidence.label} (bits)",
        (Series(contributions, evidence.bits, errors=evidence.errors),),
        f"Rank correlation {agreement} at σ = {evidence.draws.sigma:g}. {remark}",
    )


def contributions_for(why: Explanation, label: str) -> Floats:
    """(feature,) eq. 10 for one class against its best rival."""
    return why.task.difference((label, why.verdict.rival(label)))[0] * why.run.features


def basis(importance: Importance) -> str:
    pictures = counted(importance.images, "correctly classified test picture")
    count, sigma, seed = astuple(importance.draws)
    return f"From {pictures}; {counted(count, 'draw')}, σ = {sigma:g}, seed {seed}."


def error_words(error: float) -> str:
    """A standard error, which never passes for zero through rounding."""
    if np.isnan(error):
        return "unknown"
    return "<0.001" if 0 < error < 0.001 else f"{error:.3f}"


def bits_words(found: Estimate | Evidence, index: int) -> str:
    """Such as "0.412 bits (error 0.003 from the draws, 0.020 from the pictures)"."""
    drawn = f"{error_words(found.errors[index])} from the draws"
    if isinstance(found, Evidence):
        return f"{signed(found.bits[index], 3)} bits (error {drawn})"
    chosen = f"{error_words(found.picture_errors[index])} from the pictures"
    return f"{found.bits[index]:.3f} bits (error {drawn}, {chosen})"


def _figure(correlation: float | None, digits: int = 2) -> str:
    return "undefined" if correlation is None else signed(correlation, digits)


def sharing_charts(sharing: Sharing, parameters: ParameterSet) -> list[Chart]:
    first, second = plain(sharing.first.name, 40), plain(sharing.second.name, 40)
    key = f"Yellow serves {first}; blue, {second}; white, both; black, neither."
    grid = Chart(parameters.plural, "", "", (), key, sharing.grid(parameters.columns))
    return [grid, sharing_chart(sharing, parameters.noun)]


def save_charts(path: PathLike, charts: Sequence[Chart]) -> None:
    """Two to a row, as PNG or SVG. Raises `SaveError`."""
    columns, rows = min(len(charts), 2), -(-len(charts) // 2)
    figure = new_figure(_WIDTH * columns, _HEIGHT * rows)
    figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.15)
    for number, chart in enumerate(charts, start=1):
        _draw_chart(figure.add_subplot(rows, columns, number), chart)
    save_figure(figure, path)


def _draw_chart(axes: "Axes", chart: Chart) -> None:
    _head(axes, chart.title, chart.caption)
    if chart.cells is not None:
        axes.imshow(chart.cells, interpolation="nearest")
        axes.set(xticks=[], yticks=[], anchor="N")
        return
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(color=FAINT, labelcolor=MUTED, labelsize=9)
    axes.set_xlabel(plain(chart.x_label, 60), color=MUTED)
    axes.set_ylabel(plain(chart.y_label, 45), color=MUTED)
    if not chart.series[0].name:
        _draw_dots(axes, chart.series[0])
        return
    for series, (colour, style) in zip(chart.series, _CURVES, strict=False):
        axes.plot(series.x, series.y, style, color=colour, label=series.name)
    axes.legend(frameon=False, fontsize=9)


def _draw_dots(axes: "Axes", series: Series) -> None:
    if series.errors is not None:
        low, high = series.y - series.errors, series.y + series.errors
        axes.vlines(series.x, low, high, color=MUTED, linewidth=0.6)
    if series.colours is None:
        axes.scatter(series.x, series.y, 9, _CURVES[0][0], alpha=0.7, linewidths=0)
    else:
        axes.scatter(series.x, series.y, 16, series.colours / 255, edgecolors=MUTED, linewidths=0.4)


def _head(axes: "Axes", title: str, caption: str) -> None:
    lines = textwrap.wrap(plain(caption, 300), 74)
    axes.set_title(plain(title, 50), loc="left", color=INK, weight="bold", pad=10 + 11 * len(lines))
    axes.annotate(
        "\n".join(lines),
        (0, 1),
        (0, 6),
        xycoords="axes fraction",
        textcoords="offset points",
        va="bottom",
        fontsize=8.5,
        color=MUTED,
    )


def save_importance_csv(path: PathLike, model: Model, results: Sequence[Importance]) -> None:
    """A row for each representation of each task (whose class is empty) and of each class."""
    header = (*_COLUMNS, "picture_error", "images")
    rows = (
        (
            *(result.name, label, result.layer, index, about_parameter(model, result.layer, index)),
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
    """One picture's evidence, by layer. The features have their propagated contribution too."""
    header = (*_COLUMNS, "contribution")
    rows = []
    for layer, each in found.items():
        of_features = layer == model.network.parameter_set().name
        parts = contributions_for(why, each.label) if of_features else [None] * len(each.bits)
        draws = astuple(each.draws)
        rows += [
            (why.task.name, each.label, layer, n, about_parameter(model, layer, n), *values, *draws)
            for n, values in enumerate(zip(each.bits, each.errors, parts, strict=True))
        ]
    write_csv(path, (*header, *_DRAWS), rows)


def about_parameter(model: Model, layer: str, index: int) -> str:
    """What tells one pattern from the others: its label, or the picture that it came from."""
    if labels := model.network.parameter_set(layer).labels:
        return labels[index]
    return model.feature_origins[index].name if model.feature_origins else ""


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
    network, results = model.network, list(itertools.chain(*_by_layer(found).values()))
    curves = {name: each.curves for name, each in found.items() if each.curves}
    rankings = (ranking_chart(each, network.parameter_set(each.layer)) for each in results)
    charts = []
    for each in curves.values():
        charts += [next(rankings), removal_chart(each, "accuracy", network.feature_noun)]
    for layer, sharing in task_sharings(found):
        charts += sharing_charts(sharing, network.parameter_set(layer))
    with written_together():
        save_importance_csv(folder / "importance.csv", model, results)
        save_removal_csv(folder / "removal.csv", curves)
        save_charts(folder / "importance.png", [*charts, *rankings])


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
