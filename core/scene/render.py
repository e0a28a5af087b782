"""The one render: what the user sees, what is exported and what the network gets."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, frozen
from core.base.geometry import Box, around
from core.scene.brushes import Marks
from core.scene.layers import SHARED_STORE, LayerStore, SceneLayer
from core.scene.values import Scene


def render_scene(scene: Scene) -> Bytes:
    """Read-only uint8 pixels (rows, columns, RGB), drawn from nothing."""
    return SceneRenderer(LayerStore()).render(scene)


@dataclass(frozen=True)
class _Stack:
    scene: Scene
    layers: dict[int, SceneLayer]
    marks: Marks


class SceneRenderer:
    """Gives the pixels of `render_scene`, redrawing only what differs from the scene before.

    Use one for each thread.
    """

    def __init__(self, store: LayerStore = SHARED_STORE) -> None:
        self._store = store
        self._last: tuple[_Stack, Bytes] | None = None

    def render(self, scene: Scene) -> Bytes:
        """Read-only uint8 pixels (rows, columns, RGB), which later calls never change."""
        last = self._last if self._last and self._last[0].scene.size == scene.size else None
        stack, whole = self._stack(scene, last[0] if last else None), Box.of_size(scene.size)
        dirty = _difference(last[0], stack).within(whole) if last else whole
        if last is None or dirty == whole:
            pixels = np.asarray(self._draw(stack, whole))
        elif dirty.area:
            pixels = last[1].copy()
            pixels[dirty.slices] = np.asarray(self._draw(stack, dirty))
        else:
            pixels = last[1]
        self._last = (stack, frozen(pixels))
        return pixels

    def _stack(self, scene: Scene, last: _Stack | None) -> _Stack:
        layers = {}
        for item in scene.objects:
            layer = last.layers.get(item.id) if last else None
            if layer is None or (layer.item is not item and layer.item != item):
                layer = self._store.layer(item, scene.size)
            if layer:
                layers[item.id] = layer
        same_marks = last and last.scene.strokes == scene.strokes
        marks = last.marks if last and same_marks else self._store.canvas_marks(scene)
        return _Stack(scene, layers, marks)

    def _draw(self, stack: _Stack, box: Box) -> Image.Image:
        tile, origin = self._store.backdrop(stack.scene).crop(box.edges), (-box.left, -box.top)
        if stack.marks.erased:
            tile.paste(self._store.blurred_backdrop(stack.scene), origin, stack.marks.erased)
        for layer in stack.layers.values():
            if layer.box.within(box).area:
                tile.paste(layer.patch.image, layer.box.seen_from(box).edges, layer.mask)
        if stack.marks.paint:
            tile.paste(stack.marks.paint, origin, stack.marks.paint)
        return tile


def _difference(old: _Stack, new: _Stack) -> Box:
    """A box outside which two scenes of one size look the same."""
    if old.scene.backdrop != new.scene.backdrop:
        return Box.of_size(new.scene.size)
    pairs = zip_longest(old.layers.values(), new.layers.values())
    changed = [(before, after) for before, after in pairs if before is not after]
    boxes = [layer.box for pair in changed for layer in pair if layer]
    return around([*boxes, old.marks.difference(new.marks.traces)])
