"""Turning brush strokes into pixels.

Everything here is whole-number arithmetic on a pixel's near neighbours, so redrawing only a box
gives the very same pixels as redrawing everything.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from core.base.arrays import Floats, Ints
from core.base.geometry import Box, Size, around
from core.imaging.erasing import BLUR_SIGMA, FEATHER_SIGMA, blur, picture_sigmas
from core.scene.values import Colour, Tool

_SMOOTHING = ImageFilter.GaussianBlur(0.6)
_RUBBING_EXTRA = 3
"""Paint is rubbed out this much wider than the brush, so that no trace of its edge is left."""
_LARGEST_RADIUS = 8192
_FARTHEST = 1 << 20


@dataclass(frozen=True, eq=False)
class Trace:
    """A stroke in whole pixels of the layer that it is drawn on."""

    tool: Tool
    colour: Colour
    radius: int
    points: Ints

    @classmethod
    def of(cls, tool: Tool, colour: Colour, radius: float, points: Floats) -> "Trace":
        whole = np.floor(points).clip(-_FARTHEST, _FARTHEST).astype(int)
        return cls(tool, colour, round(min(radius, _LARGEST_RADIUS)), whole)

    @cached_property
    def box(self) -> Box:
        return self.box_from(0)

    def box_from(self, start: int) -> Box:
        """Around the points from `start` on, with the brush and its soft edge."""
        points = self.points[start:]
        box = Box.of_edges(*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist())
        return box.grown(self.radius + _RUBBING_EXTRA + 5)

    def points_shared_with(self, other: "Trace") -> int:
        if (self.tool, self.colour, self.radius) != (other.tool, other.colour, other.radius):
            return 0
        count = min(len(self.points), len(other.points))
        differing = np.flatnonzero((self.points[:count] != other.points[:count]).any(axis=1))
        return int(differing[0]) if len(differing) else count


@dataclass(frozen=True, eq=False)
class Marks:
    """What strokes leave on a layer: how far each pixel is `erased` (L), and `paint` (RGBA)."""

    size: Size
    canvas: Size
    traces: tuple[Trace, ...] = ()
    erased: Image.Image | None = None
    paint: Image.Image | None = None

    def redrawn(self, traces: tuple[Trace, ...]) -> "Marks":
        """The marks of other strokes on the same layer, drawing only where they differ."""
        tools, box = {trace.tool for trace in traces}, self.difference(traces)
        erased = paint = None
        if "erase" in tools:
            erased = self.erased.copy() if self.erased else Image.new("L", self.size)
        if "paint" in tools:
            paint = self.paint.copy() if self.paint else Image.new("RGBA", self.size)
        if box.area:
            region = box.grown(self._feather_reach).within(Box.of_size(self.size))
            near = [trace for trace in traces if trace.box.within(region).area]
            for image, draw in ((erased, self._erased), (paint, self._paint)):
                if image:
                    image.paste(draw(near, region).crop(box.seen_from(region).edges), box.edges)
        return Marks(self.size, self.canvas, traces, erased, paint)

    def difference(self, traces: tuple[Trace, ...]) -> Box:
        """A box outside which these strokes leave the same marks."""
        changed = around(_differing_boxes(self.traces, traces))
        if not changed.area:
            return changed
        return changed.grown(self._feather_reach).within(Box.of_size(self.size))

    @property
    def _feather_reach(self) -> int:
        return 3 * math.ceil(max(picture_sigmas(FEATHER_SIGMA, self.canvas))) + 4

    def _erased(self, traces: list[Trace], region: Box) -> Image.Image:
        mask = Image.new("L", self.size)
        for trace in traces:
            if trace.tool != "paint":
                draw_trace(mask, trace, region, 255 if trace.tool == "erase" else 0)
        feather = ImageFilter.GaussianBlur(picture_sigmas(FEATHER_SIGMA, self.canvas))
        return mask.crop(region.edges).filter(feather)

    def _paint(self, traces: list[Trace], region: Box) -> Image.Image:
        paint = Image.new("RGBa", region.size)
        for trace in traces:
            paints, box = trace.tool == "paint", trace.box.within(region)
            mask = Image.new("L", self.size)
            draw_trace(mask, trace, box, 255, extra=0 if paints else _RUBBING_EXTRA)
            colour = (*trace.colour, 255) if paints else (0, 0, 0, 0)
            paint.paste(
                colour, box.seen_from(region).edges, mask.crop(box.edges).filter(_SMOOTHING)
            )
        return paint.convert("RGBA")


def _differing_boxes(old: tuple[Trace, ...], new: tuple[Trace, ...]) -> Iterator[Box]:
    for before, after in zip(old, new, strict=False):
        if before is not after:
            shared = before.points_shared_with(after)
            if shared < max(len(before.points), len(after.points)):
                yield from (trace.box_from(max(shared - 1, 0)) for trace in (before, after))
    yield from (trace.box for trace in old[len(new) :] + new[len(old) :])


def draw_trace(mask: Image.Image, trace: Trace, box: Box, ink: int, extra: int = 0) -> None:
    """Draw the segments of a stroke that come near `box`."""
    radius, ends = trace.radius + extra, trace.points
    starts, reach = np.concatenate([ends[:1], ends[:-1]]), box.grown(radius + 2).edges
    near = (np.maximum(starts, ends) >= reach[:2]) & (np.minimum(starts, ends) <= reach[2:])
    pen = ImageDraw.Draw(mask)
    for x0, y0, x, y in np.hstack([starts, ends])[near.all(axis=1)].tolist():
        pen.line((x0, y0, x, y), ink, 2 * radius + 1)
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), ink)


def erasing_blur(image: Image.Image, canvas: Size) -> Image.Image:
    """The blur of `erase`, made on a coarser grid, as it has no fine detail."""
    sigmas = picture_sigmas(BLUR_SIGMA, canvas)
    width, height = (
        min(math.ceil(side * 4 / sigma), side)
        for side, sigma in zip(image.size, sigmas, strict=True)
    )
    coarse = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float64)
    blurred = blur(coarse, (sigmas[0] * width / image.width, sigmas[1] * height / image.height))
    # Not 0.5: the mean of two levels would sit on the rounding boundary, and flicker.
    whole = (blurred + 0.49).astype(np.uint8)
    small = Image.frombytes(image.mode, (width, height), whole.tobytes())
    return small.resize(image.size, Image.Resampling.BILINEAR)
