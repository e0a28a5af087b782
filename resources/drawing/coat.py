"""A dalmatian's coat: white parts with an ink line, cool shadows and scattered spots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops

from resources.drawing.canvas import Canvas, Shape
from resources.drawing.curves import Floats, blob, curve, loop, turned

WHITE, SHADOW, LINE = "#fdfbf6", "#5d6488", "#3a3540"
LINE_WIDTH = 3.2


@dataclass(frozen=True)
class Markings:
    spots: str = "#222027"
    spot_size: float = 1
    collar: str = "#d8453a"
    eye_patch: bool = False


@dataclass(frozen=True)
class Part:
    """Shapes that merge into one piece of the body, and the lines and shadows within it."""

    shapes: Sequence[Shape]
    shadows: Sequence[str] = ()
    creases: Sequence[str] = ()
    spot_radius: float = 16.5
    far: bool = False


def paint_part(
    canvas: Canvas, part: Part, markings: Markings, rng: np.random.Generator
) -> Image.Image:
    inside = canvas.mask(*part.shapes)
    canvas.paint(canvas.mask(*part.shapes, grow=LINE_WIDTH), LINE)
    canvas.paint(inside, WHITE)
    canvas.paint(_turning_away(canvas, inside), SHADOW, 0.17)
    canvas.paint(canvas.mask(*part.shadows, blur=1.5), SHADOW, 0.2, inside)
    if part.far:
        canvas.paint(inside, SHADOW, 0.16)
    if part.spot_radius:
        spots = _scatter(canvas, part, inside, part.spot_radius * markings.spot_size, rng)
        canvas.paint(canvas.mask(*spots), markings.spots, within=inside)
    for crease in part.creases:
        canvas.stroke(crease, LINE, [0.5, 3.4, 3.6, 3, 0.5])
    return inside


def _turning_away(canvas: Canvas, inside: Image.Image) -> Image.Image:
    """The crescent that a light from the upper left doesn't reach."""
    shift = (-round(17 * canvas.zoom), -round(8 * canvas.zoom))
    return ImageChops.subtract(inside, ImageChops.offset(inside, *shift))


def _scatter(
    canvas: Canvas, part: Part, inside: Image.Image, radius: float, rng: np.random.Generator
) -> list[Floats]:
    """Spots that keep apart, the large ones first, and smaller where the body is slender."""
    outline = np.vstack([loop(s) if isinstance(s, str) else s for s in part.shapes])
    low, high = outline.min(0), outline.max(0)
    tries = int(np.prod(high - low) / radius**2 * 1.2)
    # Creases count as tiny spots, so that no spot hides a toe or crosses from limb to trunk.
    lines = np.vstack([np.empty((0, 2)), *(curve(crease)[::3] for crease in part.creases)])
    placed = np.column_stack([lines, np.full(len(lines), -0.85 * radius)])
    for size in np.linspace(1.35, 0.4, tries):
        centre = rng.uniform(low, high)
        girth = _covered(canvas, inside, centre + rng.uniform(-55, 55, (40, 2)))
        reach = radius * size * (0.35 + 0.65 * girth)
        gaps = np.hypot(*(placed[:, :2] - centre).T) - placed[:, 2] - reach
        if _covered(canvas, inside, centre[None]) and np.all(gaps > radius * 1.05):
            placed = np.vstack([placed, [*centre, reach]])
    spots = placed[len(lines) :]
    return [
        turned(blob(rng, r) * [0.92, 1.1], rng.normal(-15, 25)) + np.array([x, y])
        for x, y, r in spots
    ]


def _covered(canvas: Canvas, mask: Image.Image, points: Floats) -> float:
    """The share of the points that lie on the mask."""
    pixels = np.clip(canvas.to_pixels(points), 0, np.array(mask.size) - 1).astype(int).tolist()
    return float(np.mean([mask.getpixel((x, y)) != 0 for x, y in pixels]))
