"""Flat maps: a layer, whole or split along an axis, and where one feature responds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, Floats
from core.base.errors import UsageError
from core.base.geometry import Grid, Region, Size
from core.imaging.colours import RESPONSE_PALETTE, ColourScale, contribution_scale, under_map
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import as_bytes, in_colour
from core.model.explanation import Explanation, part_totals
from core.model.network import LayerInfo, Run
from core.model.nodes import Node

PARTS_SHOWN = 12
_MOST_UNRANKED = 16
_UNSATURATED = 0.99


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
    spec: InputSpec | None = None

    def region(self, picture: Size) -> Region:
        """The part of the picture that the map lies on: all of it, unless the network crops."""
        return self.spec.region(picture) if self.spec else Region()

    def covering(self, scale: ColourScale) -> Bytes:
        """Its RGBA colours, laid out to be stretched over its `region`; see `Grid.cover`."""
        return self.grid.cover(scale.colours(self.values))

    def over(
        self, rgba: Bytes, scale: ColourScale, opacity: float, zoom: Region, longest: int
    ) -> Bytes:
        """RGB: part of a picture under this map, with a `longest` side of so many pixels."""
        plain = closeup(rgba, zoom, longest)
        size = (plain.shape[1], len(plain))
        ground = Image.fromarray(as_bytes(under_map(plain.astype(np.float32), opacity)))
        colours = Image.fromarray(self.covering(scale))
        on = self.region((rgba.shape[1], len(rgba)))
        across, down = colours.width / (on.right - on.left), colours.height / (on.bottom - on.top)
        extent = (
            *((zoom.left - on.left) * across, (zoom.top - on.top) * down),
            *((zoom.right - on.left) * across, (zoom.bottom - on.top) * down),
        )
        laid = colours.transform(size, Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR)
        ground.paste(laid, mask=laid.getchannel("A").point(lambda alpha: round(alpha * opacity)))
        return np.asarray(ground)

    def per_pixel(self) -> Floats:
        """Each contribution spread evenly over its cell of the input, so that the total stays."""
        rows, columns = (
            axis.nearest(np.arange(axis.length) + 0.5)
            for axis in (self.grid.rows, self.grid.columns)
        )
        sides = zip((rows, columns), self.values.shape, strict=True)
        areas = np.outer(*(np.bincount(n, minlength=c).clip(1) for n, c in sides))
        return np.asarray((self.values / areas).take(columns, axis=1).take(rows, axis=0))


def closeup(rgba: Bytes, zoom: Region, longest: int) -> Bytes:
    """RGB: part of a picture, with a `longest` side of so many pixels."""
    height, width = rgba.shape[:2]
    box = (zoom.left * width, zoom.top * height, zoom.right * width, zoom.bottom * height)
    sides = np.array([box[2] - box[0], box[3] - box[1]])
    across, down = np.maximum(np.rint(sides * longest / sides.max()), 1).astype(int).tolist()
    return in_colour(
        np.asarray(Image.fromarray(rgba).resize((across, down), box=box).convert("RGBA"))
    )


def layer_maps(
    why: Explanation, layer: str, split: str | None = None, responses: bool = False
) -> list[LayerMap]:
    """Contributions are summed over the other axes; of responses, the strongest is taken.

    A split along a long first axis gives the parts that contribute most, then all the others.
    """
    info = next((each for each in why.network.map_layers if each.name == layer), None)
    if info is None or split not in (None, *info.split_axes):
        raise UsageError(f"there is no map of {layer!r} split by {split!r}")
    whole = LayerMap(layer, info.title, np.zeros(0), info.grid, responses, spec=why.network.input)
    if split == info.axes[0] and (info.sparse or info.shape[0] > _MOST_UNRANKED):
        return _ranked_maps(why, info, whole)
    values = why.run.responses(layer) if responses else why.contributions(layer)
    if split is None:
        return [replace(whole, values=_flat(values, responses))]
    parts = np.moveaxis(values, info.axes[-values.ndim :].index(split), 0)
    return [_part_map(info, whole, split, index, part) for index, part in enumerate(parts)]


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


def _part_map(layer: LayerInfo, whole: LayerMap, axis: str, index: int, values: Floats) -> LayerMap:
    flat = _flat(values, whole.responses)
    return replace(whole, title=layer.label(axis, index), values=flat, part=(axis, index))


def _ranked_maps(why: Explanation, layer: LayerInfo, whole: LayerMap) -> list[LayerMap]:
    ranked = np.argsort(-np.abs(part_totals(why, layer.name)), kind="stable")
    top = ranked if len(ranked) <= PARTS_SHOWN else ranked[: PARTS_SHOWN - 1]
    parts = (
        why.run.responses(layer.name, top)
        if whole.responses
        else [why.contributions(layer.name, index) for index in top]
    )
    maps = [
        _part_map(layer, whole, layer.axes[0], int(index), part)
        for index, part in zip(top, parts, strict=True)
    ]
    if len(top) < len(ranked) and not whole.responses:
        rest = _flat(why.contributions(layer.name), False) - np.sum(
            [m.values for m in maps], axis=0
        )
        maps.append(replace(whole, title=f"the other {len(ranked) - len(top):,}", values=rest))
    return maps


@dataclass(frozen=True, eq=False)
class Firing:
    """A feature's responses over the picture, and the place of the strongest."""

    map: LayerMap
    box: tuple[float, float, float, float]
    """In pixels of the input, in the order of a `Box`."""
    ties: int
    """How many places are the strongest."""


def find_firing(run: Run, feature: int) -> Firing | None:
    """None unless each feature pools one part of the layer beneath, as a hidden layer's do not."""
    top, beneath = run.network.layers[0], run.network.pooled_layer
    if beneath is None:
        return None
    strongest = _flat(run.responses(beneath.name, np.array([feature])), strongest=True)
    title = beneath.label(top.axes[0], feature)
    found = LayerMap(beneath.name, title, strongest, beneath.grid, True, spec=run.network.input)
    if top.takes_maximum:
        links = run.children(Node(top.name, (feature,)), run.network.checked_rule(None))
        places = np.unique(links.indices[links.shares > 0, -2:], axis=0)
        return Firing(found, found.grid.field(*places[0].tolist()), len(places))
    # A deep node's receptive field may span the picture, so its own cell says more.
    places = np.argwhere(found.values == found.values.max())
    return Firing(found, found.grid.cell(*places[0].tolist()), len(places))
