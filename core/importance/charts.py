"""What each plot shows, apart from how it is drawn: the window and the figures both use these."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.ablation import ORDERS, RemovalCurves
from core.arrays import Bytes, Floats
from core.explanation import Explanation
from core.importance.evidence import Evidence
from core.importance.result import Estimate, Importance
from core.importance.sharing import Sharing, rank_correlation
from core.maps import edge_angle
from core.network.config import PHASES, NetworkConfig
from core.phrases import counted, signed

Measure = Literal["accuracy", "margin"]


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


def ranking_chart(importance: Importance) -> Chart:
    ranks = np.argsort(importance.ranking) + 1.0
    noun = "kernel" if importance.layer == "s2" else "filter"
    return Chart(
        f"{importance.layer.upper()} {noun}s: {importance.name}",
        f"{noun}s, most important first",
        "importance (bits)",
        (Series(ranks, importance.bits, errors=importance.errors),),
        basis(importance),
    )


def sharing_chart(sharing: Sharing, noun: str = "kernel") -> Chart:
    first, second = sharing.first, sharing.second
    return Chart(
        f"Importance of each {noun}",
        f"for {first.name} (bits)",
        f"for {second.name} (bits)",
        (Series(first.bits, second.bits, colours=sharing.colours()),),
        f"Rank correlation {_figure(sharing.rank_correlation)}, linear "
        f"{_figure(sharing.correlation)}; from {first.images:,} and {second.images:,} pictures.",
    )


def removal_chart(curves: RemovalCurves, measure: Measure) -> Chart:
    values, unit = (curves.accuracy, 100) if measure == "accuracy" else (curves.margin, 1)
    return Chart(
        f"Test {measure} as kernels go",
        "kernels switched off",
        "accuracy (%)" if measure == "accuracy" else "mean margin",
        tuple(Series(curves.removed.astype(float), values[o] * unit, o) for o in ORDERS),
        f"On {counted(curves.images, 'test picture')}, without retraining. It jumps when more "
        "of one class's kernels are gone than of another's."
        if measure == "accuracy"
        else "The margin is how far the true class leads its best rival. It shows a loss of "
        "confidence before any answer turns wrong.",
    )


def evidence_chart(why: Explanation, evidence: Evidence) -> Chart:
    contributions = contributions_for(why, evidence.label)
    agreement = _figure(rank_correlation(contributions, evidence.bits), 3)
    return Chart(
        "Two measures of each kernel in one picture",
        f"propagated contribution for {evidence.label}",
        f"weighted evidence for {evidence.label} (bits)",
        (Series(contributions, evidence.bits, errors=evidence.errors),),
        f"Rank correlation {agreement} at σ = {evidence.draws.sigma:g}. At σ = 1 the two nearly "
        "coincide by construction; a smaller σ asks how much a kernel's exact shape matters.",
    )


def filter_evidence_chart(evidence: Evidence) -> Chart:
    numbers, draws = np.arange(len(evidence.bits), dtype=float), evidence.draws
    return Chart(
        "S1 filters in one picture",
        "filter, by scale, then orientation, then phase",
        f"weighted evidence for {evidence.label} (bits)",
        (Series(numbers, evidence.bits, errors=evidence.errors),),
        f"{counted(draws.count, 'draw')}, σ = {draws.sigma:g}, seed {draws.seed}.",
    )


def contributions_for(why: Explanation, label: str) -> Floats:
    """(kernel,) eq. 10 for one class against its best rival."""
    rival = why.verdict.runner_up if label == why.label else why.label
    return why.task.difference((label, rival))[0] * why.activations.c2


def basis(importance: Importance) -> str:
    pictures, draws = (
        counted(importance.images, "correctly classified test picture"),
        importance.draws,
    )
    return (
        f"From {pictures}; {counted(draws.count, 'draw')}, σ = {draws.sigma:g}, seed {draws.seed}."
    )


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


def filter_name(config: NetworkConfig, index: int) -> str:
    scale, rest = divmod(index, config.orientations * PHASES)
    orientation, phase = divmod(rest, PHASES)
    angle = edge_angle(config, orientation)
    return f"scale {scale}, orientation {orientation} ({angle:.0f}°), phase {phase}"


def grid_columns(config: NetworkConfig, layer: str, count: int) -> int:
    """S1 has a row for each scale; S2 is a landscape block."""
    return config.orientations * PHASES if layer == "s1" else int(np.ceil(np.sqrt(1.6 * count)))


def _figure(correlation: float | None, digits: int = 2) -> str:
    return "undefined" if correlation is None else signed(correlation, digits)
