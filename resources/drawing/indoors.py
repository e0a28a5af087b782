"""Rooms."""

from itertools import pairwise

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas
from resources.drawing.curves import box, oval
from resources.drawing.scenery import HEIGHT, WIDTH, band, finished, floorboards, new_sheet, wash


def room_with_blinds(rng: np.random.Generator) -> Image.Image:
    """Long, clean rails say "chair" to the model. Corners say "dalmatian", so there are few."""
    canvas = new_sheet()
    band(canvas, 0, 540, "#a9bdb0")
    _window(canvas, 250, 374)
    floorboards(canvas, 540, rng)
    band(canvas, 508, 540, "#f7f3ea")
    band(canvas, 514, 516, "#ddd5c4")
    canvas.fill(box(-20, 540, WIDTH + 20, 548), "#3b2414", 0.25, blur=3)
    _curtain(canvas, 110, 262, 532)
    return finished(canvas)


def _curtain(canvas: Canvas, left: float, right: float, hem: float) -> None:
    canvas.fill(box(left + 8, -20, right + 8, hem + 8), "#2c3530", 0.2, blur=6)
    folds = np.linspace(left, right, 5)
    for start, end in pairwise(folds):
        middle = (start + end) / 2
        outline = f"{start},0! {end},0! {end},{hem}! {middle},{hem + 6} {start},{hem}!"
        fold = canvas.fill(outline, "#cf7f63")
        canvas.fill(box(end - 11, -20, end + 9, hem + 20), "#8f4636", 0.4, fold, blur=4)


def _window(canvas: Canvas, left: float, sill: float) -> None:
    """A wide one, which runs out of the picture at the top and on the right."""
    canvas.fill(box(left - 24, -20, WIDTH + 20, sill + 24), "#4b3a28", 0.2, blur=7)
    canvas.fill(box(left - 22, 0, WIDTH, sill + 14), "#f7f3ea")
    glass = canvas.fill(box(left, 0, WIDTH, sill - 4), "#dff0f8")
    canvas.fill(oval(420, sill, 380, 130), "#d5e9cc", within=glass)
    canvas.fill(oval(860, sill, 320, 100), "#c8e2bf", within=glass)
    for y in np.arange(sill - 22, -20, -34):
        canvas.fill(box(left, y, WIDTH, y + 18), "#a8743f")
        canvas.fill(box(left, y, WIDTH, y + 3), "#c99a60")
        canvas.fill(box(left, y + 15, WIDTH, y + 18), "#875a2e")
    for x in (left + 90, WIDTH - 150):
        canvas.fill(box(x - 1, 0, x + 1, sill - 4), "#e9dcc3", 0.7)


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
