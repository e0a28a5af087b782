"""A request to explain a picture, and its whole answer: picture, explanation and maps."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.arrays import Bytes, Floats
from core.gallery.scoring import picture_of
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, made_for, network_input
from core.model.explanation import Explanation, explain
from core.model.maps import LayerMap, layer_maps
from core.model.network import PIXELS, Network
from core.model.nodes import Node
from explorer.state.model_selection import ModelSelection
from explorer.state.view import (
    View,
    mapped_layers,
)

if TYPE_CHECKING:
    from core.scene import PartValues, Scene


@dataclass(frozen=True, eq=False)
class Frame:
    """A rendered scene."""

    pixels: Bytes
    name: str
    scene: "Scene"


Source = Picture | Path | Frame


@dataclass(frozen=True, eq=False)
class ExplainRequest:
    source: Source
    model_selection: ModelSelection
    view: View
    only: Node | None = None
    """Map this node's contribution alone."""
    draft: bool = False
    """Go no further back than the last map, which stands in for the pixels and gives the shares."""

    def explains_as(self, other: "ExplainRequest") -> bool:
        """Whether both have the same explanation, however they map it."""
        same_model = (
            self.model_selection == other.model_selection and self.view.rule == other.view.rule
        )
        return self.source is other.source and same_model


@dataclass(frozen=True, eq=False)
class ExplainedPicture:
    request: ExplainRequest
    picture: Picture
    why: Explanation
    maps: tuple[LayerMap, ...]
    trained_on: bool
    shares: "PartValues | None" = None
    """For a scene: the evidence on each of its parts, unless the network can only score."""


def may_draft(network: Network, view: View) -> bool:
    """Whether the last map would come sooner than the pixels, and can stand in for this view."""
    plain = network.slow_way_back and network.layers and not (view.split or view.responses)
    return bool(plain) and view.layer in (PIXELS, network.map_layers[0].name)


def explain_picture(request: ExplainRequest, earlier: ExplainedPicture | None) -> ExplainedPicture:
    """Runs off the window's thread, and keeps whatever of `earlier` still holds."""
    source, model_selection, view = request.source, request.model_selection, request.view
    network = model_selection.model.network
    same = earlier if earlier and earlier.request.source is source else None
    if same and not made_for(same.picture, network.input):
        same = None
    picture = same.picture if same else _picture(source, network.input)
    why = _explanation(request, picture, same, earlier)
    mapped = why.only(request.only) if request.only and not view.responses else why
    layer = network.map_layers[0].name if request.draft else view.layer
    maps = [
        m
        for n in mapped_layers(network, layer)
        for m in layer_maps(mapped, n, view.split, view.responses)
    ]
    if not isinstance(source, Frame):
        _ = why.totals  # Cached here, so that the window's thread need not sum a million nodes.
    trained_on = model_selection.model.trained_on(picture.content_hash, model_selection.task_name)
    shares = None
    if isinstance(source, Frame) and network.layers:
        shares = _shares(source.scene, why, maps[0].per_pixel() if request.draft else why.pixels)
    return ExplainedPicture(request, picture, why, tuple(maps), trained_on, shares)


def _shares(scene: "Scene", why: Explanation, pixels: Floats) -> "PartValues":
    from core.scene import shares  # Slow to import, and not needed at launch.

    return shares(scene, pixels, why.network.input)


def _picture(source: Source, spec: InputSpec) -> Picture:
    if isinstance(source, Frame):
        # A frame is no file: it needs neither a hash nor a copy, and both would slow a drag.
        height, width = source.pixels.shape[:2]
        image = network_input(source.pixels, spec)
        return Picture(source.name, None, "", (width, height), source.pixels, image, spec=spec)
    return picture_of(source, spec)


def _explanation(
    request: ExplainRequest,
    picture: Picture,
    same: ExplainedPicture | None,
    earlier: ExplainedPicture | None,
) -> Explanation:
    model_selection, rule = request.model_selection, request.view.rule
    if same and same.why.network is model_selection.model.network:
        if request.explains_as(same.request):
            return same.why
        return explain(same.why.activations, model_selection.task, rule, model_selection.classes)
    previous = earlier.why if earlier and isinstance(request.source, Frame) else None
    return model_selection.model.explain(
        picture.image, rule, model_selection.task_name, model_selection.classes, previous
    )
