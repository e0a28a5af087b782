"""Small drawn data sets, and models that train on them in a moment. Any test may use them."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from core.families.hmax.config import NetworkConfig
from core.training.options import TrainingOptions
from core.training.pipeline import train

CLASSES = ("bars", "rings", "slants")
SMALL_CONFIG = NetworkConfig(
    image_size=64, wavelengths=(2.75, 6.875), orientations=4, s1_size=7, s2_size=5
)
_kept = []


def draw(label, seed, size=(96, 96)):
    """A grey Pillow picture of one class's marks, scattered on faint noise."""
    rng = np.random.default_rng([CLASSES.index(label), seed])
    picture = Image.fromarray(rng.normal(128, 3, size[::-1]).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for _ in range(6):
        x, y = rng.uniform(0.1, 0.9, 2) * size
        reach, ink = rng.uniform(7, 13), int(rng.choice([10, 245]))
        if label == "rings":
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), outline=ink, width=3)
        else:
            rise = reach * (label == "slants")
            pen.line((x - 1.4 * reach, y - rise, x + 1.4 * reach, y + rise), fill=ink, width=3)
    return picture


def write_folder(root, counts=None, first_seed=0):
    """A folder for each class of `counts`, by default 8 bars and 8 rings. Returns `root`."""
    for label, count in (counts or {"bars": 8, "rings": 8}).items():
        (root / label).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            draw(label, first_seed + number).save(root / label / f"{number:02}.png")
    return root


@cache
def drawn_folder(classes=2):
    """8 pictures of each of two or three classes. It is shared, so leave it as it is."""
    _kept.append(tempfile.TemporaryDirectory(prefix="hmax-drawn-"))
    return write_folder(Path(_kept[-1].name) / "drawn", dict.fromkeys(CLASSES[:classes], 8))


def small_options(**changes):
    return TrainingOptions(**{"kernels": 24, "config": SMALL_CONFIG} | changes)


@cache
def small_model(classes=2, bias=False, config=SMALL_CONFIG):
    """24 kernels, trained on `drawn_folder(classes)`. It reads 64×64 images by default."""
    return train(drawn_folder(classes), options=small_options(bias=bias, config=config)).model
