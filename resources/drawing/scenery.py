"""What the places share: their size, washes of colour and a floor in perspective."""

from itertools import pairwise

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas, Colour, mix
from resources.drawing.curves import box

WIDTH, HEIGHT = 960, 720


def new_sheet() -> Canvas:
    return Canvas(WIDTH, HEIGHT, 2)


def finished(canvas: Canvas) -> Image.Image:
    return canvas.image().convert("RGB").resize((WIDTH, HEIGHT), Image.Resampling.HAMMING)


def band(canvas: Canvas, top: float, bottom: float, colour: Colour, opacity: float = 1) -> None:
    canvas.fill(box(0, top, WIDTH, bottom), colour, opacity)


def wash(canvas: Canvas, top: float, bottom: float, upper: Colour, lower: Colour) -> None:
    """A band that fades from one colour to another."""
    area = canvas.fill(box(0, top, WIDTH, bottom), upper)
    rows = np.interp(np.arange(canvas.size[1]) / canvas.zoom, [top, bottom], [0, 255])
    ramp = Image.fromarray(rows.astype(np.uint8)[:, None]).resize(canvas.size)
    canvas.paint(ramp, lower, within=area)


def floorboards(canvas: Canvas, top: float, rng: np.random.Generator) -> None:
    """Boards that lie along the wall, wider as they come nearer."""
    for far, near in pairwise(top - 130 + np.geomspace(130, HEIGHT - top + 130, 7)):
        band(canvas, far, near, mix("#bf8c56", "#d0a169", rng.random()))
        band(canvas, far, far + 2, "#8a5a30", 0.7)
        for x, y in rng.uniform((-200, far + 4), (WIDTH, near - 2), (12, 2)):
            streak = f"{x},{y} {x + 150},{y + rng.normal(0, 1)} {x + 340},{y}"
            canvas.stroke(streak, "#8a5a30", [0, 1.6, 0], 0.22)
