"""One picture at a time: scoring, explaining, and explaining again after an edit."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from core.analysis.measured_map import measure_map
from core.imaging.pictures import load_image, network_input, open_picture
from core.reports.arrays import save_arrays
from core.reports.map_figures import save_explanation_figure
from explorer import bundled
from tests.benchmarks.harness import Row, caltech_folder

RULES = ("paper", "sharp")
_PHOTOS = 12


def photos():
    """Caltech101's chairs and dalmatians; without the test data, our own drawn places."""
    if (folder := caltech_folder()) is None:
        paths = [bundled.welcome_picture_path(), *(p.path for p in bundled.places().values())]
    else:
        classes = (sorted((folder / name).glob("*.jpg")) for name in ("chair", "dalmatian"))
        paths = [path for members in classes for path in members[-_PHOTOS // 2 :]]
    return [load_image(path) for path in paths]


def backdrops():
    stripes = np.where(np.arange(256) % 16 < 8, 60, 200).astype(np.uint8)
    return {
        "plain": Image.new("RGBA", (256, 256), (128, 128, 128, 255)),
        "stripes": Image.fromarray(np.tile(stripes, (256, 1))).convert("RGBA"),
        "a beach": Image.open(bundled.places()["pebble-beach"].path)
        .convert("RGBA")
        .resize((256, 256)),
    }


def dog_on(backdrop, left=85, top=85):
    """A dalmatian a third of the canvas wide."""
    dog = Image.open(bundled.cutouts()["dalmatian"].path).convert("RGBA")
    canvas = backdrop.copy()
    canvas.alpha_composite(dog.resize((85, 85 * dog.height // dog.width)), (left, top))
    return network_input(np.array(canvas))


def full_of_ties():
    plain, stripes, _ = backdrops().values()
    return {
        "blank": network_input(np.array(plain)),
        "stripes": network_input(np.array(stripes)),
        "an object on a plain canvas": dog_on(plain),
    }


def edits(image, other, count=12):
    """Each picture differs from the one before in a 64×64 region, taken from another photo."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        top, left, y, x = rng.integers(0, 193, 4)
        image = image.copy()
        image[top : top + 64, left : left + 64] = other[y : y + 64, x : x + 64]
        yield image


def drag(backdrop):
    return [dog_on(backdrop, 20 + 7 * step, 40 + 3 * step) for step in range(16)]


def _again(floor, model, pictures, rule):
    """Each explanation is handed the one before it."""
    there_and_back = itertools.cycle(pictures[1:] + pictures[-2::-1])
    latest = [model.explain(pictures[0], rule)]

    def step(_):
        latest[0] = model.explain(next(there_and_back), rule, previous=latest[0])

    return floor.of_calls(step, pictures)


def _saving(floor, model):
    """What `explain --out` adds for each picture."""
    why = model.explain(picture := open_picture(bundled.welcome_picture_path()))
    with tempfile.TemporaryDirectory() as folder:

        def save(_):
            save_arrays(why, Path(folder, "why.npz"))
            save_explanation_figure(why, picture, Path(folder, "why.png"))

        return floor.of_calls(save, range(3))


def rows(floor):
    model, pictures = bundled.load_model(), photos()

    def explaining(images, rule):
        return floor.of_calls(lambda image: model.explain(image, rule), images)

    found = [Row("Score a new photo", floor.of_calls(model.score, pictures), 1.8, 1.2)]
    for rule in RULES:
        figure = explaining(pictures, rule)
        found.append(Row(f"Explain it down to the pixels, `{rule}`", figure, 2.5, 1.6))
    for name, image in full_of_ties().items():
        shifted = [np.roll(image, step, (0, 1)) for step in range(5)]  # Or its work is reused.
        figure = max(explaining(shifted, rule) for rule in RULES)
        found.append(Row(f"Explain ties, slower rule: {name}", figure, 4, 2))
    edited = list(edits(pictures[0], pictures[-1]))
    for rule in RULES:
        figure = _again(floor, model, edited, rule)
        found.append(Row(f"Explain again after a 64×64 region changed, `{rule}`", figure, 1.5, 0.7))
    versus = {
        "a new photo": lambda rule: explaining(pictures, rule),
        "after a 64×64 region changed": lambda rule: _again(floor, model, edited, rule),
    }
    for name, cost in versus.items():
        ratio = cost("decisive") / cost("sharp")
        found.append(Row(f"Explain with `decisive`, {name}", ratio, 1.5, 1.1, "times `sharp`"))
    found.append(Row("Save a picture's figure and arrays", _saving(floor, model)))
    found.append(Row("The measured map", floor.of_calls(partial(measure_map, model), pictures[:2])))
    for name, backdrop in backdrops().items():
        figure = _again(floor, model, drag(backdrop), "sharp")
        found.append(Row(f"Explain a step of a drag, `sharp`, without the window: {name}", figure))
    return found
