"""A model as if imported: many classes, and none named quite as the folders are."""

from dataclasses import replace

import numpy as np
from PIL import Image

from tests.tiny import tiny_model

CHAIRS, DOG = ("folding chair", "rocking chair"), "dalmatian, coach dog"


def many_class_model(folder):
    """Of its thirty classes, it takes "chair" pictures for `CHAIRS` and "Dalmatians" for `DOG`."""
    classes = (*CHAIRS, DOG)
    model = tiny_model((*classes, *(f"thing {number}" for number in range(27))))
    chairs, dogs = (
        np.mean([model.features(path) for path in (folder / name).iterdir()], axis=0)
        for name in ("chair", "Dalmatians")
    )
    task, axis = model.task(), 10 * (chairs - dogs) / np.square(chairs - dogs).sum()
    weights, biases = task.weights / 100, task.biases / 100
    weights[:3] += np.outer([1, 0.9, -1], axis)
    biases[:3] -= np.array([1, 0.9, -1]) * (axis @ (chairs + dogs) / 2)
    return model.with_task(replace(task, weights=weights, biases=biases))


def coloured_grounds(folder, count=8):
    """pictures/ and masks/: light squares on red in "chair", dark on green in "Dalmatians"."""
    rng, mask = np.random.default_rng(0), np.zeros((60, 80), np.uint8)
    mask[18:42, 28:52] = 255
    kinds = (
        ("chair", 200, (220, 30, 30)),
        ("Dalmatians", 60, (30, 220, 30)),
        ("sky", 0, (0, 0, 200)),
    )
    for label, thing, ground in kinds:
        for number in range(1 if label == "sky" else count):
            blotches = np.kron(rng.normal(0, 14, (6, 8, 1)), np.ones((10, 10, 1)))
            pixels = (np.where(mask[..., None], thing, ground) + blotches).clip(0, 255)
            for kind, content in (("masks", mask), ("pictures", pixels.astype(np.uint8))):
                (folder / kind / label).mkdir(parents=True, exist_ok=True)
                Image.fromarray(content).save(folder / kind / label / f"{number}.png")
    return folder / "pictures"
