"""Rooms."""

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas
from resources.drawing.curves import box, oval
from resources.drawing.scenery import HEIGHT, WIDTH, band, finished, floorboards, new_sheet, wash


def room_with_blinds(rng: np.random.Generator) -> Image.Image:
    """Full of long, straight rails, as chairs are."""
    canvas = new_sheet()
    wash(canvas, 0, 570, "#d8cdb8", "#e6dcc8")
    _panelling(canvas, 430, 570)
    floorboards(canvas, 570, rng)
    band(canvas, 570, 580, "#3b2414", 0.22)
    for left in (62, 352, 642):
        _window(canvas, left, left + 256, 40, 396)
    return finished(canvas)


def _panelling(canvas: Canvas, top: float, floor: float) -> None:
    band(canvas, top, floor, "#6f8f8a")
    for x in range(0, WIDTH, 48):
        canvas.fill(box(x + 21, top, x + 27, floor), "#3f5a58")
        canvas.fill(box(x + 27, top, x + 30, floor), "#93b0aa")
    band(canvas, top, top + 19, "#2c403f", 0.45)
    band(canvas, top - 2, top + 12, "#f4efe4")
    band(canvas, floor - 26, floor, "#f4efe4")
    band(canvas, floor - 20, floor - 18, "#c9c0ae")


def _window(canvas: Canvas, left: float, right: float, top: float, sill: float) -> None:
    canvas.fill(box(left - 6, top - 6, right + 16, sill + 20), "#4b3a28", 0.25, blur=4)
    canvas.fill(box(left - 10, top - 12, right + 10, sill), "#f7f3ea")
    glass = canvas.fill(box(left + 4, top, right - 4, sill - 6), "#e3f2f8")
    canvas.fill(oval(250, 400, 330, 120), "#cbe3c0", within=glass)
    canvas.fill(oval(780, 410, 300, 100), "#bcdab4", within=glass)
    for y in np.arange(top + 30, sill - 20, 28):
        canvas.fill(box(left, y, right, y + 15), "#7a4c2a")
        canvas.fill(box(left, y, right, y + 3), "#b07c4a")
        canvas.fill(box(left, y + 12, right, y + 15), "#53311a")
    for x in (left + 44, right - 44):
        canvas.fill(box(x - 4, top, x + 4, sill - 16), "#53311a")
    canvas.fill(box(left - 3, top - 3, right + 3, top + 19), "#6a4023")
    canvas.fill(box(left - 3, top - 3, right + 3, top + 1), "#a87444")
    canvas.fill(box(left - 15, sill - 2, right + 15, sill + 11), "#fffdf7")
    canvas.fill(box(left - 15, sill + 8, right + 15, sill + 11), "#c9c0ae")


def studio(_rng: np.random.Generator) -> Image.Image:
    """A quiet wall and floor under one soft light."""
    canvas = new_sheet()
    wash(canvas, 0, 520, "#9fb2bd", "#b4c3c9")
    canvas.fill(oval(480, 330, 300, 260), "#f4f1e6", 0.5, blur=70)
    wash(canvas, 520, HEIGHT, "#b9ab98", "#d3c7b4")
    canvas.fill(oval(480, 630, 330, 55), "#fff8e8", 0.5, blur=28)
    canvas.fill(box(-20, 512, WIDTH + 20, 528), "#4b4238", 0.3, blur=6)
    band(canvas, 494, 520, "#e6e6e0")
    band(canvas, 499, 501, "#c5c8c6")
    return finished(canvas)
