"""Flat maps of an explanation: a layer, whole or split along an axis, or one node's links."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.errors import UsageError
from core.base.geometry import Grid
from core.families.hmax.config import NetworkConfig
from core.families.hmax.passes import layer_named
from core.families.hmax.rules import radial_response
from core.families.hmax.s2 import s2_responses
from core.imaging.colours import RESPONSE_PALETTE, ColourScale, contribution_scale
from core.model.explanation import Explanation
from core.model.nodes import Links

MAP_LAYERS = ("s2", "c1", "s1", "pixels")
LAYER_TITLES = {"c2": "C2", "s2": "S2", "c1": "C1", "s1": "S1", "pixels": "Pixels"}

KERNELS_SHOWN = 12
_UNSATURATED = 0.99

_MOST_PANELS = 8


@dataclass(frozen=True, eq=False)
class LayerMap:
    layer: str
    title: str
    values: Floats
    """(row, column), a number for each position of the layer."""
    grid: Grid
    responses: bool = False
    part: tuple[str, int] | None = None
    """The axis and index that this map is confined to, if the layer was split."""

    def covering(self) -> Floats:
        """The values laid out to be stretched over the whole picture; see `Grid.cover`."""
        return self.grid.cover(self.values)


def split_axes(layer: str) -> tuple[str, ...]:
    return layer_named(layer).axes[:-2]


def layer_maps(
    why: Explanation, layer: str, split: str | None = None, responses: bool = False
) -> list[LayerMap]:
    """Contributions are summed over the other axes; of responses, the strongest is taken.

    A split by kernel gives the kernels that contribute most, then one map for all the others.
    """
    if layer not in MAP_LAYERS or split not in (None, *split_axes(layer)):
        raise UsageError(f"there is no map of {layer!r} split by {split!r}")
    config = why.activations.config
    grid = layer_named(layer).grid(config)
    if split == "kernel":
        return _kernel_maps(why, grid, responses)
    values = _responses(why, layer) if responses else why.contributions(layer)
    if split is None:
        return [LayerMap(layer, LAYER_TITLES[layer], _flat(values, responses), grid, responses)]
    parts = np.moveaxis(values, layer_named(layer).axes[-values.ndim :].index(split), 0)
    return [
        LayerMap(
            layer, axis_title(config, split, n), _flat(v, responses), grid, responses, (split, n)
        )
        for n, v in enumerate(parts)
    ]


def axis_title(config: NetworkConfig, axis: str, index: int) -> str:
    """Such as "scale 2 (6.9 px)". Indices count from 0, as in a `Node`."""
    if axis == "scale":
        return f"scale {index} ({config.wavelengths[index]:.1f} px)"
    if axis == "orientation":
        return f"orientation {index} ({edge_angle(config, index):.0f}°)"
    return f"{axis} {index}"


def edge_angle(config: NetworkConfig, orientation: int) -> float:
    """The slope of the edge that a filter answers to, in degrees anticlockwise from level."""
    return (90 - config.angle(orientation)) % 180


def fitting_limit(maps: Iterable[LayerMap], least_total: float = 1.0) -> float:
    """The end of a symmetric scale that suits contributions: only a few outliers lie beyond it.

    It is never below `least_total` spread evenly, so that next to no evidence stays faint.
    """
    parts = [each.values.ravel() for each in maps]
    sizes = np.abs(np.concatenate(parts))
    sizes = sizes[sizes > 0]
    rank = int(len(sizes) * _UNSATURATED)
    top = float(np.partition(sizes, rank)[rank]) if len(sizes) else 0.0
    return max(top, least_total / sum(map(len, parts)))


def fitting_scale(maps: Sequence[LayerMap], palette: str = "paper") -> ColourScale:
    """One scale for all of these maps."""
    if not maps[0].responses:
        return contribution_scale(fitting_limit(maps), palette)
    low = min(float(each.values.min()) for each in maps)
    high = max(float(each.values.max()) for each in maps)
    return ColourScale(RESPONSE_PALETTE, low, max(high, low + 1e-3))


def _flat(values: Floats, strongest: bool) -> Floats:
    stack = values.reshape(-1, *values.shape[-2:])
    flat: Floats = stack.max(axis=0) if strongest else stack.sum(axis=0)
    return flat


def _responses(why: Explanation, layer: str) -> Floats:
    run = why.activations
    if layer == "s2":
        strongest: Floats = s2_responses(run, np.arange(run.network.kernel_count)).max(axis=0)
        return strongest
    if layer == "s1":
        return radial_response(np.stack([run.s1_dots, -run.s1_dots], axis=2), run.config.s1_beta)
    return run.c1 if layer == "c1" else run.contrast


def _kernel_maps(why: Explanation, grid: Grid, responses: bool) -> list[LayerMap]:
    ranked = np.argsort(-np.abs(why.c2), kind="stable")
    top = ranked if len(ranked) <= KERNELS_SHOWN else ranked[: KERNELS_SHOWN - 1]
    parts = s2_responses(why.activations, top) if responses else [why.s2_of(k) for k in top]
    maps = [
        LayerMap("s2", f"kernel {k}", _flat(part, responses), grid, responses, ("kernel", int(k)))
        for k, part in zip(top, parts, strict=True)
    ]
    if len(top) < len(ranked) and not responses:
        rest = _flat(why.s2, False) - np.sum([each.values for each in maps], axis=0)
        maps.append(LayerMap("s2", f"the other {len(ranked) - len(top):,}", rest, grid))
    return maps


@dataclass(frozen=True, eq=False)
class LinkMaps:
    titles: tuple[str, ...]
    values: Floats
    """(panel, row, column), cropped to where the links lie."""
    rows: Ints
    """The same shape: the first of the links in each cell."""


def link_maps(links: Links, values: Floats) -> LinkMaps:
    """A panel for each index of the one axis that varies; if several vary, their sum."""
    indices = links.indices if links.indices.shape[1] > 1 else np.zeros((len(links), 2), int)
    axes = layer_named(links.layer).axes
    varying = [axis for axis in range(indices.shape[1] - 2) if np.ptp(indices[:, axis])]
    panel, titles = np.zeros(len(links), int), ["all"]
    if len(varying) == 1 and indices[:, varying[0]].max() < _MOST_PANELS:
        panel = indices[:, varying[0]]
        titles = [f"{axes[varying[0]]} {index}" for index in range(panel.max() + 1)]
    cells = (panel, *(indices[:, -2:] - indices[:, -2:].min(axis=0)).T)
    shape = tuple(int(axis.max()) + 1 for axis in cells)
    totals, rows = np.zeros(shape), np.full(shape, len(links))
    np.add.at(totals, cells, values)
    np.minimum.at(rows, cells, np.arange(len(links)))
    return LinkMaps(tuple(titles), totals, rows)
