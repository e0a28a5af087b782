"""The welcome picture and the icon."""

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas, cut_out
from resources.drawing.coat import Markings, Part, paint_part
from resources.drawing.curves import box
from resources.drawing.heads import turned_head

WELCOME_COLOUR = "#b9cdd3"


def stand(picture: Image.Image, thing: Image.Image, x: float, foot: float, height: float) -> None:
    """Paste a cut-out. Its centre line, its foot and its height are shares of the picture."""
    rows = round(height * picture.height)
    size = (round(thing.width * rows / thing.height), rows)
    scaled = thing.resize(size, Image.Resampling.LANCZOS)
    corner = (round(x * picture.width - size[0] / 2), round(foot * picture.height) - rows)
    picture.paste(scaled, corner, scaled)


def welcome(chair: Image.Image, dalmatian: Image.Image) -> Image.Image:
    picture = Image.new("RGB", (768, 576), WELCOME_COLOUR)
    stand(picture, chair, 0.265, 0.935, 0.87)
    stand(picture, dalmatian, 0.745, 0.935, 0.77)
    return picture


def icon(rng: np.random.Generator) -> Image.Image:
    """The dalmatian, on a tile in the two colours of the evidence."""
    canvas = Canvas(480, 480, 2)
    tile = canvas.mask(box(100, 100, 380, 380), grow=96)
    canvas.paint(tile, "#3573d9")
    canvas.fill("0,0! 400,0! 0,470!", "#e2493f", within=tile)
    neck = Part(["350,200 392,320 450,500! 200,500! 216,300"], spot_radius=17)
    paint_part(canvas, neck, Markings(), rng)
    with canvas.placed(286, 246, 1.04, 4):
        turned_head(canvas, Markings(), rng)
    picture = canvas.image()
    picture.putalpha(tile)
    return cut_out(picture, 256)
