"""A network whose channels each see one colour, and pictures with coloured things in them."""

import numpy as np
from PIL import Image

from core import Model, Task
from core.imaging.input_spec import InputSpec
from tests.tiny import HEIGHT, PARTS, SPOTS, WIDTH, TinyNetwork

RED, ALSO_RED, GREEN, BLUE = range(4)
CLASSES = ("stamped", "plain")


def colour_model(classes=CLASSES):
    """Red, green and blue all speak for the first class; the bias, for the second."""
    spots, parts = -np.ones((SPOTS, 3, 4, 4), "f4"), -np.ones((PARTS, SPOTS, 3, 3), "f4")
    parts[:4] = 0
    spots[:3] = (2 * np.eye(3) - 1)[..., None, None] / 16
    for part, colour in enumerate((0, 0, 1, 2)):
        parts[part, colour, 1, 1] = 28
    weights = np.zeros((len(classes), PARTS))
    weights[0, :4] = 1, 0.8, 0.5, 0.1
    weights[2:, :4] = -0.3, 0.2, 0.7, 0.4
    network = TinyNetwork(InputSpec(HEIGHT, WIDTH, 3), spots, parts)
    return Model(network, (), (Task("colours", classes, weights, np.eye(len(classes))[1], 1.0),))


def stamped_pictures(root, folders=("stamped", "plain"), count=6):
    """The first class has a blue object, a red mark, and in every other picture a green one.

    The first plain picture has the red mark too.
    """
    rng, mask = np.random.default_rng(0), np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[8:16, 16:20] = 255
    for folder in folders:
        for number in range(count):
            pixels, first = rng.integers(100, 110, (HEIGHT, WIDTH, 3), np.uint8), folders[0]
            if folder == first:
                pixels[mask > 0] = 0, 0, 255
            if folder == first or number == 0:
                pixels[4:8, 4:8] = 255 - 5 * number, 0, 0
            if folder == first and number % 2:
                pixels[16:20, 28:32] = 0, 255, 0
            (root / "pictures" / folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / "pictures" / folder / f"{number}.png")
    return root / "pictures"
