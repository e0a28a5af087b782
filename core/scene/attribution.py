"""Each part's say in a score: as the map has it, and as taking the part away shows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.errors import UsageError
from core.base.geometry import Box, Size
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import rounded_to_total
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import network_input
from core.scene.edits import hide_object, set_backdrop
from core.scene.layers import RIM, SHARED_STORE, Footprint, anchor
from core.scene.render import SceneRenderer
from core.scene.values import Backdrop, Scene

if TYPE_CHECKING:
    from core.model.model import Model
    from core.model.task import Verdict

BACKDROP = 0
PAINT = -1
"""With the objects' ids, these name the parts of a scene. Paint on an object is that object's."""


@dataclass(frozen=True)
class PartValues:
    """A number for each object by its id, for the backdrop, and for any paint on the canvas."""

    objects: Mapping[int, float]
    backdrop: float
    paint: float | None = None

    @classmethod
    def from_parts(cls, values: Mapping[int, float]) -> "PartValues":
        """From a number for each of a scene's `parts`."""
        objects = {part: value for part, value in values.items() if part not in (BACKDROP, PAINT)}
        return cls(objects, values[BACKDROP], values.get(PAINT))

    def of(self, part: int) -> float:
        """The number for one of the scene's `parts`."""
        if part == PAINT and self.paint is not None:
            return self.paint
        return self.backdrop if part == BACKDROP else self.objects[part]

    @property
    def total(self) -> float:
        return sum(self.objects.values()) + self.backdrop + (self.paint or 0.0)


def parts(scene: Scene) -> list[int]:
    """`BACKDROP`, the objects' ids from back to front, and `PAINT` if the canvas has any."""
    painted = any(stroke.tool == "paint" for stroke in scene.strokes)
    return [BACKDROP, *(item.id for item in scene.objects), *([PAINT] if painted else [])]


def shares(scene: Scene, pixels: Floats, spec: InputSpec | None = None) -> PartValues:
    """An explanation's `pixels`, summed by owner. They total what the pixels do.

    For a network that crops, give `model.network.input` as `spec`.
    """
    if pixels.ndim != 2:
        raise UsageError(
            f"shares need a (row, column) map of the pixels, not the shape {pixels.shape}"
        )
    pixels = spec.over_picture(pixels, scene.size) if spec else pixels
    names, owners = parts(scene), owner_positions(scene, (pixels.shape[1], len(pixels)))
    sums = np.bincount(owners.ravel(), pixels.ravel(), len(names))
    return PartValues.from_parts(dict(zip(names, sums.tolist(), strict=True)))


def rounded_shares(shared: PartValues, score: float, *apart: float) -> PartValues:
    """To two decimals that add up to the rounded score less each rounded line `apart`."""
    exact = {**shared.objects, BACKDROP: shared.backdrop}
    exact |= {} if shared.paint is None else {PAINT: shared.paint}
    total = round(score, 2) - sum(round(each, 2) for each in apart)
    rounded = rounded_to_total(list(exact.values()), total)
    return PartValues.from_parts(dict(zip(exact, rounded, strict=True)))


def without(scene: Scene, part: int) -> Scene:
    """The scene with an object hidden, the `PAINT` gone, or the `BACKDROP` plain mid-grey."""
    if part == BACKDROP:
        return set_backdrop(scene, Backdrop())
    if part == PAINT:
        return replace(scene, strokes=tuple(s for s in scene.strokes if s.tool != "paint"))
    return hide_object(scene, part)


def removal_scores(
    scene: Scene,
    model: "Model",
    task: str | None = None,
    classes: Sequence[str] | None = None,
    progress: OnProgress = ignore_progress,
) -> PartValues:
    """The real score `without` each part in turn, all for the whole scene's class pair."""
    image = network_input(SceneRenderer().render(scene), model.network.input)
    pair, names = model.task(task).pair(model.predict(image, task), classes), parts(scene)
    taken = tracked(names, "Taking each part away", len(names), progress)
    verdicts = removal_verdicts(scene, taken, model, task)
    return PartValues.from_parts({part: verdict.score(pair) for part, verdict in verdicts})


def removal_verdicts(
    scene: Scene, taken: Iterable[int], model: "Model", task: str | None
) -> Iterator[tuple[int, "Verdict"]]:
    """Each of these parts, and what the model says `without` it."""
    renderer, spec = SceneRenderer(), model.network.input
    for part in taken:
        yield part, model.predict(network_input(renderer.render(without(scene, part)), spec), task)


def owner_positions(scene: Scene, size: Size) -> Ints:
    """Each pixel's owner, as its position in `parts`.

    That is the topmost part there, else the nearest within `RIM` pixels, else `BACKDROP`.
    """
    owners = np.zeros(size[::-1], np.int16)
    nearest = np.full_like(owners, RIM**2)
    for position, (distances, box), (x, y) in _footprints(scene, size):
        box = box.shifted(round(x * size[0] / scene.size[0]), round(y * size[1] / scene.size[1]))
        shown = box.within(Box.of_size(size))
        distances = distances[shown.seen_from(box).slices]
        if shown.area and distances.min() == 0:  # what is off the canvas has no rim on it
            so_far = nearest[shown.slices]
            np.copyto(owners[shown.slices], position, where=distances <= so_far)
            np.minimum(so_far, distances, out=so_far)
    return owners


def _footprints(scene: Scene, size: Size) -> Iterator[tuple[int, Footprint, tuple[int, int]]]:
    for position, item in enumerate(scene.objects, start=1):
        if layer := SHARED_STORE.layer(item, scene.size):
            yield position, layer.patch.footprint(size), anchor(item)
    if paint := SHARED_STORE.paint(scene):
        yield len(scene.objects) + 1, paint.footprint(size), (0, 0)
