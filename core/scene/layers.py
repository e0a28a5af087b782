"""A scene as finished layers, which rendering stacks and attribution measures.

Boxes here count from the object's anchor: its centre, rounded to a whole pixel.
"""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Generic, TypeVar

import numpy as np
from PIL import Image, ImageOps

from core.base.arrays import Ints
from core.base.geometry import Box, Size
from core.imaging.erasing import BLUR_SIGMA, picture_sigmas
from core.scene.backdrops import draw_backdrop
from core.scene.brushes import Marks, Trace, erasing_blur
from core.scene.geometry import orientation, to_canvas
from core.scene.values import Scene, SceneObject, Sprite

_BORDER = 2
"""Transparent pixels around a sprite that is turned, which smooth its straight edges."""

RIM = 10
"""How far an object's evidence is taken to spread beyond its outline, in network pixels."""
BEYOND_RIM = RIM**2 + 1
_SOLID = 0.25
"""A pixel belongs to a layer that covers it this much, as a part of the layer's fullest cover."""

LARGEST_WHOLE = 2
"""An object of up to this many canvases is drawn whole, so that moving it draws nothing anew."""

_Value = TypeVar("_Value", Image.Image, "Patch", Marks)


class PixelCache(Generic[_Value]):
    """Forgets the least recently used. Threads may share it, as values are never changed."""

    _ENTRY_COST = 4096  # keeps the number of tiny entries bounded too

    def __init__(self, most_pixels: int) -> None:
        self._room = most_pixels
        self._values: OrderedDict[Hashable, _Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = make()
        with self._lock:
            if self._values.setdefault(key, value) is value:
                self._room -= self._cost(value)
            while self._room < 0 and len(self._values) > 1:
                self._room += self._cost(self._values.popitem(last=False)[1])
            return self._values[key]

    def newest(self, suits: Callable[[_Value], bool]) -> _Value | None:
        with self._lock:
            return next(filter(suits, reversed(self._values.values())), None)

    def _cost(self, value: _Value) -> int:
        return value.size[0] * value.size[1] + self._ENTRY_COST


def anchor(item: SceneObject) -> tuple[int, int]:
    return math.floor(item.centre[0] + 0.5), math.floor(item.centre[1] + 0.5)


def extent(item: SceneObject) -> Box:
    """The box that holds the whole object."""
    width, height = _scaled_size(item)
    if _is_upright(item):
        return Box.of_edges(-width // 2, -height // 2, width // 2, height // 2)
    sides = np.array([width, height]) + _BORDER * max(item.scale, 1)
    x, y = (math.ceil(half) for half in sides @ np.abs(orientation(item)) / 2)
    return Box.of_edges(-x, -y, x, y)


def _is_upright(item: SceneObject) -> bool:
    return item.angle % 360 == 0


def _scaled_size(item: SceneObject) -> Size:
    width, height = item.sprite.size
    return max(round(width * item.scale), 1), max(round(height * item.scale), 1)


def _shrunk(sprite: Sprite, size: Size, cache: PixelCache[Image.Image]) -> Image.Image:
    def reduced(factor: int) -> Image.Image:
        if factor == 1:
            return cache.get((sprite.key, 1), lambda: Image.fromarray(sprite.rgba).convert("RGBa"))
        return cache.get((sprite.key, factor), lambda: reduced(1).reduce(factor))

    def resized() -> Image.Image:
        # Averaging blocks first is quick, and unseen while 1.4 pixels or more remain for each.
        factor = max(int(min(sprite.size[0] / size[0], sprite.size[1] / size[1]) / 1.4), 1)
        box = (0, 0, sprite.size[0] / factor, sprite.size[1] / factor)
        return reduced(factor).resize(size, Image.Resampling.BICUBIC, box)

    return reduced(1) if size == sprite.size else cache.get((sprite.key, size), resized)


def _upright(item: SceneObject, source: Image.Image, window: Box) -> Image.Image:
    whole = extent(item)
    part = window.seen_from(whole)
    source = ImageOps.mirror(source) if item.flipped else source
    if source.size == whole.size:
        return source.crop(part.edges)
    left, right = (x * source.width / whole.size[0] for x in (part.left, part.right))
    top, bottom = (y * source.height / whole.size[1] for y in (part.top, part.bottom))
    return source.resize(window.size, Image.Resampling.BICUBIC, (left, top, right, bottom))


def _turned(item: SceneObject, source: Image.Image, window: Box) -> Image.Image:
    padded = source.crop(Box.of_size(source.size).grown(_BORDER).edges)
    back = orientation(item) / max(item.scale, 1)
    origin = back @ (window.left, window.top) + np.array(padded.size) / 2
    matrix = np.column_stack([back, origin]).ravel().tolist()
    return padded.transform(window.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


Footprint = tuple[Ints, Box]
"""Squared distances to a layer, up to `BEYOND_RIM`, and their box in network pixels."""


def _spread_down(squared: Ints) -> Ints:
    """One axis of an exact Euclidean distance transform that stops at the rim."""
    nearest = squared.copy()
    for step in range(1, RIM + 1):
        farther = squared + step * step
        np.minimum(nearest[step:], farther[:-step], out=nearest[step:])
        np.minimum(nearest[:-step], farther[step:], out=nearest[:-step])
    return nearest


@dataclass(frozen=True, eq=False)
class Patch:
    """An RGBA image, and its box counted from the anchor of its object."""

    image: Image.Image
    box: Box
    canvas: Size
    _footprints: dict[Size, Footprint] = field(default_factory=dict)

    @property
    def size(self) -> Size:
        return self.image.size

    @cached_property
    def alpha(self) -> Image.Image:
        return self.image.getchannel("A")

    def footprint(self, size: Size) -> Footprint:
        """For a network's input of that size."""
        if size in self._footprints:
            return self._footprints[size]
        box, x, y = self.box, self.canvas[0] / size[0], self.canvas[1] / size[1]
        left, top = math.floor(box.left / x), math.floor(box.top / y)
        cells = Box.of_edges(left, top, math.ceil(box.right / x), math.ceil(box.bottom / y))
        padded = box.grown(math.ceil(max(x, y)) + 1)
        x0, x1 = (edge * x - padded.left for edge in (cells.left, cells.right))
        y0, y1 = (edge * y - padded.top for edge in (cells.top, cells.bottom))
        spread = self.alpha.crop(padded.seen_from(box).edges)
        cover = np.asarray(spread.resize(cells.size, Image.Resampling.BOX, (x0, y0, x1, y1)))
        inside = np.pad(cover > _SOLID * cover.max(), RIM)
        distances = np.where(inside, np.int16(0), np.int16(BEYOND_RIM))
        distances = _spread_down(_spread_down(distances.T.copy()).T.copy())
        return self._footprints.setdefault(size, (distances, cells.grown(RIM)))


@dataclass(frozen=True, eq=False)
class SceneLayer:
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
        box = Box.of_edges(*(paint.getbbox() or (0, 0, 1, 1)))
        key = (scene.strokes, scene.size)
        return self._patches.get(key, lambda: Patch(paint.crop(box.edges), box, scene.size))

    def layer(self, item: SceneObject, canvas: Size) -> SceneLayer | None:
        """None for an object of which nothing can be seen."""
        if not item.shows:
            return None
        window, (x, y) = extent(item), anchor(item)
        visible = window.within(Box.of_size(canvas).shifted(-x, -y))
        if not visible.area:
            return None
        if window.area > LARGEST_WHOLE * canvas[0] * canvas[1]:
            window = visible
        key = (_pose(item), window, canvas)
        patch = self._patches.get(key, partial(self._bare, item, window, canvas))
        if item.strokes:
            patch = self._patches.get((key, item.strokes), partial(self._marked, item, patch))
        return SceneLayer(item, patch)

    def _bare(self, item: SceneObject, window: Box, canvas: Size) -> Patch:
        """The part of the object within `window`, without its strokes."""
        if _is_upright(item) and _scaled_size(item) == item.sprite.size:
            # Premultiplying would round the colours, and nothing is resampled here.
            return Patch(_upright(item, Image.fromarray(item.sprite.rgba), window), window, canvas)
        size = _scaled_size(item) if item.scale < 1 else item.sprite.size
        source = _shrunk(item.sprite, size, self._sprites)
        resample = _upright if _is_upright(item) else _turned
        return Patch(resample(item, source, window).convert("RGBA"), window, canvas)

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
        image = bare.image.crop(box.seen_from(bare.box).edges)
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
