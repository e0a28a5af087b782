"""A scene as finished layers, which rendering stacks and ownership measures."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PIL import Image

from core.erasing import BLUR_SIGMA, picture_sigmas
from core.scene.backdrops import draw_backdrop
from core.scene.boxes import Box
from core.scene.brushes import Marks, Trace, erasing_blur
from core.scene.cache import PixelCache
from core.scene.footprints import Footprint, footprint
from core.scene.geometry import to_canvas
from core.scene.transforms import anchor, extent, transformed
from core.scene.values import Scene, SceneObject, Size

LARGEST_WHOLE = 2
"""An object of up to this many canvases is drawn whole, so that moving it draws nothing anew."""


@dataclass(frozen=True, eq=False)
class Patch:
    """An RGBA image, and its box counted from the anchor of its object."""

    image: Image.Image
    box: Box
    canvas: Size
    _footprints: dict[int, Footprint] = field(default_factory=dict)

    @property
    def size(self) -> Size:
        return self.image.size

    @cached_property
    def alpha(self) -> Image.Image:
        return self.image.getchannel("A")

    def footprint(self, side: int) -> Footprint:
        if side not in self._footprints:
            self._footprints[side] = footprint(self.alpha, self.box, self.canvas, side)
        return self._footprints[side]


@dataclass(frozen=True, eq=False)
class Layer:
    """An object as it lies on the canvas."""

    item: SceneObject
    patch: Patch

    @cached_property
    def box(self) -> Box:
        return self.patch.box.shifted(*anchor(self.item))

    @cached_property
    def mask(self) -> Image.Image:
        if self.item.opacity == 1:
            return self.patch.alpha
        return self.patch.alpha.point((np.arange(256) * self.item.opacity).round().tolist())


class LayerStore:
    """Draws layers, and keeps the recent ones in at most about 100 MB. Threads may share it."""

    def __init__(self) -> None:
        self._sprites: PixelCache[Image.Image] = PixelCache(8_000_000)
        self._backdrops: PixelCache[Image.Image] = PixelCache(2_000_000)
        self._patches: PixelCache[Patch] = PixelCache(8_000_000)
        self._marks: PixelCache[Marks] = PixelCache(2_000_000)

    def backdrop(self, scene: Scene) -> Image.Image:
        key = (scene.backdrop, scene.size)
        return self._backdrops.get(key, lambda: draw_backdrop(*key))

    def blurred_backdrop(self, scene: Scene) -> Image.Image:
        key = (scene.backdrop, scene.size, "blurred")
        return self._backdrops.get(key, lambda: erasing_blur(self.backdrop(scene), scene.size))

    def canvas_marks(self, scene: Scene) -> Marks:
        def draw() -> Marks:
            traces = tuple(
                Trace.of(stroke.tool, stroke.colour, stroke.radius, np.array(stroke.points))
                for stroke in scene.strokes
            )
            return self._redraw(scene.size, scene.size, traces)

        if not scene.strokes:
            return Marks(scene.size, scene.size)
        return self._marks.get((scene.strokes, scene.size), draw)

    def paint(self, scene: Scene) -> Patch | None:
        """The paint on the canvas, anchored at its top left corner."""
        paint = self.canvas_marks(scene).paint
        if paint is None:
            return None
        box = Box(*(paint.getbbox() or (0, 0, 1, 1)))
        key = (scene.strokes, scene.size)
        return self._patches.get(key, lambda: Patch(paint.crop(box), box, scene.size))

    def layer(self, item: SceneObject, canvas: Size) -> Layer | None:
        """None for an object of which nothing can be seen."""
        if not item.shows:
            return None
        window, (x, y) = extent(item), anchor(item)
        visible = window.within(Box(0, 0, *canvas).shifted(-x, -y))
        if not visible.area:
            return None
        if window.area > LARGEST_WHOLE * canvas[0] * canvas[1]:
            window = visible
        key = (_pose(item), window, canvas)
        bare = self._patches.get(key, lambda: self._bare(item, window, canvas))
        if not item.strokes:
            return Layer(item, bare)
        return Layer(item, self._patches.get((key, item.strokes), lambda: self._marked(item, bare)))

    def _bare(self, item: SceneObject, window: Box, canvas: Size) -> Patch:
        return Patch(transformed(item, window, self._sprites), window, canvas)

    def _marked(self, item: SceneObject, bare: Patch) -> Patch:
        box = bare.box
        if any(stroke.tool == "erase" for stroke in item.strokes):  # the blur spills over the edge
            box = box.grown(math.ceil(2.5 * max(picture_sigmas(BLUR_SIGMA, bare.canvas))))
        local = replace(item, centre=(-box.left, -box.top))
        traces = tuple(
            Trace.of(s.tool, s.colour, s.radius * item.scale, to_canvas(local, s.points))
            for s in item.strokes
        )
        key = (_pose(item), box, bare.canvas, item.strokes)
        marks = self._marks.get(key, lambda: self._redraw(box.size, bare.canvas, traces))
        image = bare.image.crop(box.seen_from(bare.box))
        if marks.erased:
            self._erase(image, marks.erased, bare)
        if marks.paint:
            alpha = image.getchannel("A")
            image.paste(marks.paint, mask=marks.paint)
            image.putalpha(alpha)
        return Patch(image, box, bare.canvas)

    def _erase(self, image: Image.Image, erased: Image.Image, bare: Patch) -> None:
        """Blend `image`, which is `bare` with a margin, into its own blur."""
        if box := erased.getbbox():
            blurred = self._sprites.get(
                bare, lambda: erasing_blur(image.convert("RGBa"), bare.canvas)
            )
            part, weight = image.crop(box).convert("RGBa"), erased.crop(box)
            part.paste(blurred.crop(box), mask=weight)
            touched = weight.point([0] + [255] * 255)
            image.paste(part.convert("RGBA"), box, touched)

    def _redraw(self, size: Size, canvas: Size, traces: tuple[Trace, ...]) -> Marks:
        recent = self._marks.newest(lambda marks: (marks.size, marks.canvas) == (size, canvas))
        return (recent or Marks(size, canvas)).redrawn(traces)


def _pose(item: SceneObject) -> tuple[str, float, float, bool]:
    return item.sprite.key, item.scale, item.angle, item.flipped


SHARED_STORE = LayerStore()
"""Lets the thread that sums shares use the layers that the window's thread has just drawn."""
