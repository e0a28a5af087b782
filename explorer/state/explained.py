"""A request to explain a picture, and its whole answer: picture, explanation and maps."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.analysis.measured_map import MeasuredMap, measure_further
from core.base.arrays import Bytes, Floats
from core.gallery.scoring import picture_of
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, made_for, network_input
from core.model.explanation import Explanation, explain
from core.model.maps import LayerMap, layer_maps
from core.model.network import PIXELS, Network
from core.model.nodes import Node
from core.model.pairs import pair_against
from explorer.state.model_selection import ModelSelection
from explorer.state.view import IMAGE, View, mapped_layers

if TYPE_CHECKING:
    from core.scene import PartValues, Scene

_SLICE_SECONDS, _LONGEST_REST = 0.06, 1.0

_PER_FIT = 16
"""Windows between two drawings of a measured map. The first 16 tile the picture."""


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
    """Go no further back than the anchor, which stands in for the pixels and gives the shares.
    A measured map waits."""
    truths: tuple[str, ...] = ()
    """The picture's true classes. A wrong answer is explained against them."""
    pair: tuple[str, str] | None = None
    """Chosen for this picture alone. It comes before the selection's, and that before `truths`."""

    def explains_as(self, other: "ExplainRequest") -> bool:
        """Whether both have the same explanation, however they map it."""
        same_model = (
            self.model_selection == other.model_selection and self.view.rule == other.view.rule
        )
        same_pair = (self.truths, self.pair) == (other.truths, other.pair)
        return self.source is other.source and same_model and same_pair


@dataclass(frozen=True, eq=False)
class ExplainedPicture:
    request: ExplainRequest
    picture: Picture
    why: Explanation
    maps: tuple[LayerMap, ...]
    trained_on: bool
    shares: "PartValues | None" = None
    """For a scene: the evidence on each of its parts, unless the map is unfinished."""
    measured: MeasuredMap | None = None
    """In a view of the measured map, as much as is known of it. `why` then has the default rule."""

    @property
    def model_selection(self) -> ModelSelection:
        """With the pair on show, for whatever else is to be said of this picture."""
        return replace(self.request.model_selection, classes=self.why.classes)

    @property
    def unfinished(self) -> bool:
        """Whether a measured map is on show that still lacks windows."""
        wanted = self.request.view.layer != IMAGE and not self.request.draft
        return wanted and self.measured is not None and not self.measured.complete


def may_draft(network: Network, view: View) -> bool:
    """Whether the anchor would come sooner than the pixels, and can stand in for this view.

    The measured map has no stand-in, but is too slow for a drag.
    """
    if view.measured:
        return True
    plain = network.slow_backward and network.layers and not (view.split or view.responses)
    return bool(plain) and view.layer in (PIXELS, network.anchor.name)


def explain_picture(request: ExplainRequest, earlier: ExplainedPicture | None) -> ExplainedPicture:
    """Runs off the window's thread, and keeps whatever of `earlier` still holds."""
    source, model_selection, view = request.source, request.model_selection, request.view
    network = model_selection.model.network
    same = earlier if earlier and earlier.request.source is source else None
    if same and not made_for(same.picture, network.input):
        same = None
    picture = same.picture if same else _picture(source, network.input, earlier)
    why = _explanation(request, picture, same, earlier)
    trained_on = model_selection.model.trained_on(picture, model_selection.task_name)
    if view.measured:
        nothing = MeasuredMap(why.image, why.classes, why.score)
        return ExplainedPicture(request, picture, why, (), trained_on, measured=nothing)
    mapped = why.only(request.only) if request.only and not view.responses else why
    layer = network.anchor.name if request.draft else view.layer
    maps = [
        m
        for n in mapped_layers(network, layer)
        for m in layer_maps(mapped, n, view.split, view.responses)
    ]
    _ = why.unplaced  # Cached here, as it may need the way back to the anchor.
    if not isinstance(source, Frame):
        _ = why.totals  # Cached here, so that the window's thread need not sum a million nodes.
    shares = None
    if isinstance(source, Frame):
        shares = _shares(source.scene, why, maps[0].per_pixel() if request.draft else why.pixels)
    return ExplainedPicture(request, picture, why, tuple(maps), trained_on, shares)


def measure_more(
    explained: ExplainedPicture, known: MeasuredMap, taking_turns: bool
) -> ExplainedPicture:
    """The answer with `known` carried on for a moment.

    Worker processes yield to this one, so in `taking_turns` with them it rests as long as it ran.
    """
    source, selection = explained.request.source, explained.request.model_selection
    why, start = explained.why, time.monotonic()
    found = known
    for found in measure_further(known, selection.model, selection.task_name):
        if (spent := time.monotonic() - start) >= _SLICE_SECONDS:
            time.sleep(min(spent, _LONGEST_REST) if taking_turns and not found.complete else 0)
            break
    shares = None
    if isinstance(source, Frame) and found.complete:
        shares = _shares(source.scene, why, found.pixels)
    # A fit costs as much as several passes of a network.
    due = found.complete or len(found.falls) // _PER_FIT > len(known.falls) // _PER_FIT
    maps = (found.layer_map(why.network.input),) if due or not explained.maps else explained.maps
    return replace(explained, maps=maps, shares=shares, measured=found)


def _shares(scene: "Scene", why: Explanation, pixels: Floats) -> "PartValues":
    from core.scene import shares  # Slow to import, and not needed at launch.

    return shares(scene, pixels, why.network.input)


def _picture(source: Source, spec: InputSpec, earlier: ExplainedPicture | None) -> Picture:
    if not isinstance(source, Frame):
        return picture_of(source, spec)
    pixels = source.pixels
    last = earlier.picture if earlier and isinstance(earlier.request.source, Frame) else None
    if last and made_for(last, spec) and last.rgba.shape == pixels.shape:
        image = spec.prepare_again(pixels, last.rgba, last.image)
    else:
        image = network_input(pixels, spec)
    # A frame is no file: it needs neither a hash nor a copy, and both would slow a drag.
    size = (pixels.shape[1], len(pixels))
    return Picture(source.name, None, "", size, pixels, image, spec=spec)


def _explanation(
    request: ExplainRequest,
    picture: Picture,
    same: ExplainedPicture | None,
    earlier: ExplainedPicture | None,
) -> Explanation:
    model_selection, view = request.model_selection, request.view
    rule = model_selection.model.network.checked_rule(None if view.measured else view.rule)
    if same and same.why.network is model_selection.model.network:
        if request.explains_as(same.request):
            return same.why
        run = same.why.run
    else:
        previous = earlier.why.run if earlier and isinstance(request.source, Frame) else None
        run = model_selection.model.network.run(picture.image, previous)
    task, pair = model_selection.task, request.pair or model_selection.classes
    if request.truths and not pair:
        pair = pair_against(task, task.verdict(run.features), request.truths)
    return explain(run, task, rule, pair)
