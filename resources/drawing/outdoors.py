"""Places under the sky."""

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas, mix
from resources.drawing.curves import Floats, blob, box, oval, ribbon, turned
from resources.drawing.scenery import HEIGHT, WIDTH, band, finished, new_sheet, wash

PEBBLE_RADII = (8, 17)
DARK_SHARE = 0.36
DARK_STONES = ["#26272e", "#33343c", "#3a3532", "#2b3038"]
PALE_STONES = ["#f3efe6", "#e9e2d4", "#dfdcd8", "#e6d5bd", "#f7f5f0", "#cfc8bd"]


def pebble_beach(rng: np.random.Generator) -> Image.Image:
    """Dark pebbles among pale ones. A horizon would say "chair", so we look down at the shore."""
    canvas = new_sheet()
    wash(canvas, 0, 250, "#58b4cc", "#c2e6dc")
    shore = np.column_stack([np.linspace(-10, WIDTH + 10, 90), np.zeros(90)])
    shore[:, 1] = _waterline(shore[:, 0])
    canvas.fill(np.vstack([shore, [[WIDTH, HEIGHT], [0, HEIGHT]]]), "#ddd4c2")
    for rise, size, opacity in [(95, 4, 0.4), (50, 6, 0.6), (0, 11, 0.95)]:
        foam = [
            blob(rng, size * rng.uniform(0.4, 1.4)) * [1.7, 1] + rng.normal(p, 4) for p in shore
        ]
        with canvas.placed(0, -rise):
            canvas.paint(canvas.mask(*foam), "white", opacity)
    for x, y, radius in _shingle(rng):
        _pebble(canvas, x, y, radius, rng)
    return finished(canvas)


def _waterline(x: Floats) -> Floats:
    return np.asarray(205 - 0.12 * x + 13 * np.sin(x / 62) + 5 * np.sin(x / 27))


def _shingle(rng: np.random.Generator) -> Floats:
    """Places and sizes of pebbles that touch but hardly overlap, from far to near."""
    placed = np.empty((0, 3))
    for size in np.linspace(1.3, 0.55, 12000):
        x, y = rng.uniform((-10, 80), (WIDTH + 10, HEIGHT + 10))
        radius = size * np.interp(y, [80, HEIGHT], PEBBLE_RADII)
        distances = np.hypot(placed[:, 0] - x, (placed[:, 1] - y) * 1.1)
        if y > _waterline(x) + 12 and np.all(distances > 0.9 * (placed[:, 2] + radius)):
            placed = np.vstack([placed, [x, y, radius]])
    return placed[np.argsort(placed[:, 1])]


def _pebble(canvas: Canvas, x: float, y: float, radius: float, rng: np.random.Generator) -> None:
    colour = str(rng.choice(DARK_STONES if rng.random() < DARK_SHARE else PALE_STONES))
    stone = turned(blob(rng, radius) * [1, 0.85], rng.normal(0, 50))
    with canvas.placed(x, y):
        canvas.fill(stone + np.array([0.1, 0.16]) * radius, "#6b5f52", 0.3)
        inside = canvas.fill(stone, mix(colour, "#3c3a48", 0.14))
        canvas.fill(stone - np.array([0.12, 0.2]) * radius, colour, within=inside)
        canvas.fill(stone * [0.42, 0.26] - np.array([0.25, 0.36]) * radius, "white", 0.16)


def _cloud(canvas: Canvas, x: float, y: float, scale: float) -> None:
    puffs = [(-90, 0, 52, 28), (-36, -22, 52, 46), (30, -12, 50, 38), (88, 2, 58, 22)]
    with canvas.placed(x, y, scale):
        above = canvas.mask(box(-200, -100, 200, 16))
        canvas.paint(canvas.mask(*(oval(*puff) for puff in puffs)), "white", 0.92, above)


def lawn_with_fence(rng: np.random.Generator) -> Image.Image:
    canvas = new_sheet()
    wash(canvas, 0, 400, "#86bfe6", "#e6f3f2")
    _cloud(canvas, 420, 100, 0.9)
    _cloud(canvas, 130, 170, 0.55)
    canvas.fill("-10,270! 160,236 380,272 620,244 970,280! 970,460! -10,460!", "#a9cba6")
    canvas.fill(
        "786,450! 796,300 770,200! 786,196! 812,262! 846,190! 858,198! 826,300 836,450!", "#6b4a33"
    )
    band(canvas, 400, 460, "#35704a")
    _foliage(canvas, 815, 140, 135, rng)
    for x in range(20, WIDTH + 60, 130):
        _foliage(canvas, x, rng.uniform(365, 395), 85, rng)
    wash(canvas, 440, HEIGHT, "#74ad55", "#93c462")
    canvas.fill(box(-20, 440, WIDTH + 20, 476), "#2f6338", 0.35, blur=6)
    _fence(canvas, 312, 460)
    _grass(canvas, rng)
    return finished(canvas)


def _foliage(canvas: Canvas, x: float, y: float, radius: float, rng: np.random.Generator) -> None:
    """Three layers of leafy clumps, each smaller, lighter and nearer the sun."""
    for layer, green in enumerate(["#35704a", "#47875a", "#62a066"]):
        ring = oval(x, y, radius, radius * 0.75)[::3]
        centre = np.array([x, y]) - layer * radius * np.array([0.12, 0.14])
        ring = centre + (ring - [x, y]) * (0.85 - 0.25 * layer)
        clumps = [blob(rng, radius * rng.uniform(0.16, 0.27)) + point for point in ring]
        canvas.paint(canvas.mask(ring, *clumps), green)


def _fence(canvas: Canvas, top: float, foot: float) -> None:
    for y in (top + 38, foot - 44):
        band(canvas, y, y + 14, "#cfd2cb")
    for x in range(18, WIDTH, 44):
        with canvas.placed(x, 0):
            outline = f"-14,{foot}! -14,{top + 18}! 0,{top}! 14,{top + 18}! 14,{foot}!"
            picket = canvas.fill(outline, "#fbf9f2")
            canvas.fill(box(9, top, 15, foot), "#d9dbd6", within=picket)


def _grass(canvas: Canvas, rng: np.random.Generator) -> None:
    roots = np.vstack([
        rng.uniform((0, 461), (WIDTH, 466), (110, 2)),
        rng.uniform((0, 480), (WIDTH, HEIGHT), (70, 2)),
    ])  # fmt: skip
    blades = [
        ribbon(
            root + np.array([[lean, 0], [2 * lean, -7], [5 * lean, -13]]) * root[1] / 520, [3, 0]
        )
        for root in roots
        for lean in rng.normal([-1.5, 0, 1.5], 0.4)
    ]
    canvas.paint(canvas.mask(*blades), "#5a9848")
    for x, y in rng.uniform((0, 520), (WIDTH, HEIGHT), (26, 2)):
        if abs(x - WIDTH / 2) > 220:
            with canvas.placed(x, y, y / 620):
                petals = [turned(oval(5, 0, 4, 2), a) * [1, 0.7] for a in range(0, 360, 45)]
                canvas.paint(canvas.mask(*petals), "white")
                canvas.fill(oval(0, 0, 2.8, 2.2), "#f2c23c")
