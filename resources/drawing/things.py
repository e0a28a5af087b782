"""Things that are neither chair nor dalmatian."""

import numpy as np
from PIL import Image

from resources.drawing.camera import Viewpoint, photograph
from resources.drawing.canvas import Canvas, cut_out, mix
from resources.drawing.curves import curve, oval, ribbon, spline
from resources.drawing.solids import FRONT, Finish, Solid, rod, vessel

CREAM = Finish("#e6dcc8", gloss=0.25)


def mug(rng: np.random.Generator, long_side: int) -> Image.Image:
    glaze = Finish("#3f8fa3", gloss=0.35)
    handle = [(3.9, 7.7, 0), (6.2, 8, 0), (7.3, 5.8, 0), (6.1, 3.2, 0), (3.8, 2.3, 0)]
    solids = [
        vessel(curve("3,0 3.8,0.5 4.15,2 4.25,9.2"), glaze),
        vessel(curve("4.25,9.2 4.2,9.55 4,9.7 3.8,9.5 3.75,7"), CREAM),
        vessel(curve("3.8,8.2 0.01,8.2"), Finish("#4c2a18")),
        rod(handle, [1.3, 1.05, 1.05, 1.2], glaze, FRONT),
    ]
    return photograph(solids, Viewpoint(-12, 22), rng, long_side)


def lamp(rng: np.random.Generator, long_side: int) -> Image.Image:
    brass = Finish("#c79a45", gloss=0.4)
    solids = [
        vessel(curve("6.5,0 6.5,1.2! 4,1.6"), brass),
        vessel(curve("4.5,1.5 8.6,6 9.4,11 6.5,17.5 2.8,22 2.2,25"), Finish("#c8584a", gloss=0.4)),
        vessel(curve("2.5,25 2.5,26! 0.8,26.4! 0.8,40"), brass),
        vessel(curve("16,31 9.5,51"), Finish("#f7e6bb", gloss=0)),
        vessel(oval(16, 31, 0.3, 0.45), brass),
        vessel(oval(9.5, 51, 0.3, 0.45), brass),
    ]
    return photograph(solids, Viewpoint(0, 17), rng, long_side)


def ball(rng: np.random.Generator, long_side: int) -> Image.Image:
    globe = vessel(spline(oval(0, 0, 10, 10, -90)[:25])[::4], CREAM).grid
    colours = ["#dd4b3e", "#dcd8d0", "#2f7fc1", "#dcd8d0", "#f0b63a", "#dcd8d0"]
    panels = [
        Solid(globe[:80, 16 * i : 16 * i + 17], Finish(colour, gloss=0.12))
        for i, colour in enumerate(colours)
    ]
    tipped = np.array([[0.9, 0.436, 0], [-0.436, 0.9, 0], [0, 0, 1]])
    solids = [
        Solid(s.grid @ tipped, s.finish) for s in [*panels, Solid(globe[79:], Finish("#c9c5be"))]
    ]
    return photograph(solids, Viewpoint(20, 58), rng, long_side)


def plant(rng: np.random.Generator, long_side: int) -> Image.Image:
    canvas = Canvas(900, 1000, long_side / 300)
    with canvas.placed(450, 980):
        paint_plant(canvas, rng)
    return cut_out(canvas.image(), long_side)


def paint_plant(canvas: Canvas, rng: np.random.Generator) -> None:
    """About 850 units tall, standing on the origin."""
    canvas.fill(oval(0, -250, 142, 30), "#dd9166")
    canvas.fill(oval(0, -248, 126, 21), "#43291f")
    leaves = [
        (-20, -610, -6), (-120, -540, -38), (105, -570, 30), (-150, -400, -76), (150, -420, 68),
        (30, -470, 14), (-60, -410, -36), (75, -340, 100),
    ]  # fmt: skip
    for x, y, _ in leaves:
        canvas.stroke(f"{x * 0.3},-240 {x * 0.5},{(y - 240) * 0.56} {x},{y}", "#3c6b3c", [11, 7])
    for order, (x, y, lean) in enumerate(leaves):
        with canvas.placed(x, y, rng.uniform(0.9, 1.05) - order * 0.025, lean, mirror=x < 0):
            _leaf(canvas, order / len(leaves))
    pot = canvas.fill("-130,-210! 130,-210! 96,-18! 0,0 -96,-18!", "#c9744a")
    canvas.fill("-140,-200! 0,-172 140,-200! 140,-176! 0,-150 -140,-176!", "#6e3220", 0.35, pot)
    canvas.fill(
        "-142,-250! -90,-229 0,-222 90,-229 142,-250! 138,-196! 0,-168 -138,-196!", "#d68458"
    )
    canvas.fill("76,-226! 150,-250! 150,0! 44,0!", "#6e3220", 0.25, canvas.painted(), blur=2)


def _leaf(canvas: Canvas, nearness: float) -> None:
    green = mix("#2b6647", "#62a85c", nearness)
    outline = "0,0! -58,-36 -76,-110 -46,-196 14,-268! 62,-190 78,-104 54,-32"
    canvas.paint(canvas.mask(outline, grow=3), "#1f4a35")
    leaf = canvas.fill(outline, green)
    canvas.fill("0,0! -2,-130 14,-268! 120,-200! 120,0!", "#123a2a", 0.2, leaf)
    veins = [ribbon(curve("0,6 -2,-130 13,-256"), [7, 1])]
    for y in (-30, -80, -130):
        veins += [
            ribbon(curve(f"0,{y} {s * 30},{y - 22} {s * 52},{y - 58}"), [4, 0.5]) for s in (-1, 1)
        ]
    canvas.paint(canvas.mask(*veins), "#cfe8a8", 0.55, leaf)
