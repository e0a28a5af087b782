"""Drawn pictures with shortcuts in them, and a model whose reliance on each can be set."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from core import Model, Task
from core.imaging.input_spec import InputSpec
from tests.tiny import ScoringNetwork, TinyRun

CLASSES, SIZE = ("light", "dark"), (176, 144)


class Gauges(ScoringNetwork):
    """The grey of the middle, the share of red pixels, and how much bluer than green all is."""

    family, feature_count = "gauges", 3

    def features(self, image):
        red = (image[..., 0] - image[..., 1] > 0.5).mean()
        return np.float32(
            [image[38:58, 38:58, 1].mean(), red, (image[..., 2] - image[..., 1]).mean()]
        )

    def run(self, image, previous=None):
        return TinyRun(self, image, self.features(image), {})


def gauge_model(stamp=0.0, blue=0.0, classes=CLASSES):
    weights = np.outer([0.5, -0.5], [4, 200 * stamp, 20 * blue])
    network = Gauges(InputSpec(96, 96, 3), np.zeros(1), np.zeros(1))
    return Model(network, (), (Task("gauges", classes, weights, np.array([-1.0, 1.0]), 1.0),))


def stamp(opacity=255, text="OK!"):
    sprite = Image.new("RGBA", (52, 26), (230, 20, 20, 0))
    ink, font = (230, 20, 20, opacity), ImageFont.load_default(24)
    ImageDraw.Draw(sprite).text((26, 13), text, ink, font, "mm", stroke_width=1)
    return sprite


def scenery(rng):
    noise = ndimage.gaussian_filter(rng.normal(size=(*SIZE[::-1], 3)), (2.5, 2.5, 1))
    return Image.fromarray(
        np.uint8((128 + 24 * noise / noise.std() + rng.normal(0, 6, noise.shape)).clip(0, 255))
    )


def write(root, count=16, stamped=range(12), blue=0):
    """Light and dark discs, in `root`/pictures and masks. Gives each stamp's (left, top)."""
    rng, corners = np.random.default_rng(0), {}
    y, x = np.ogrid[-72:72, -88:88]
    disc = Image.fromarray(np.uint8(255 * (2 - np.hypot(x, y) / 22).clip(0, 1)))
    mask = disc.point(lambda level: 255 * (level > 0))
    for label, grey in zip(CLASSES, (180, 75), strict=True):
        for number in range(count):
            name, picture = f"{label}/{number}.png", scenery(rng)
            picture.paste((grey + int(rng.integers(-9, 9)),) * 3, mask=disc)
            if label == "light" and number in stamped:
                corners[name] = int(rng.integers(4, 120)), int(rng.choice([6, 110]))
                picture.paste(stamp(), corners[name], stamp())
            cast = np.asarray(picture) + np.array([0, 0, blue * (label == "dark")])
            for kind, image in (
                ("pictures", Image.fromarray(np.uint8(cast.clip(0, 255)))),
                ("masks", mask),
            ):
                (root / kind / label).mkdir(parents=True, exist_ok=True)
                image.save(root / kind / name, compress_level=1)
    return corners
