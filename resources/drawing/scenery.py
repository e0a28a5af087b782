"""What the places share: their size, washes of colour and a floor in perspective."""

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
    """Boards that run away from us, to a vanishing point in the middle of the wall."""
    spread = (HEIGHT - 250) / (top - 250)
    for x in np.arange(-528, 528, 66):
        far = np.array([[x, top], [x + 66, top]]) + np.array([WIDTH / 2, 0])
        near = np.array([[x * spread, HEIGHT], [(x + 66) * spread, HEIGHT]]) + np.array(
            [WIDTH / 2, 0]
        )
        canvas.fill(np.vstack([far, near[::-1]]), mix("#b98550", "#d2a46c", rng.random()))
        canvas.stroke(np.array([far[0], near[0]]), "#6d4526", [2.5, 4.5])
        for share in rng.uniform(0.1, 0.9, 4):
            ends = np.array([edge[0] + share * (edge[1] - edge[0]) for edge in (far, near)])
            canvas.stroke(np.linspace(ends[0], ends[1], 5), "#8a5a30", rng.uniform(0, 2, 5), 0.3)
