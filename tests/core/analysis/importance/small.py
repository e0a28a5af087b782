"""A network small enough to run again for every parameter and draw."""

import numpy as np
from PIL import Image

from core.families.hmax.config import NetworkConfig
from core.families.hmax.network import HmaxNetwork, KernelOrigin, c1_of
from core.families.hmax.s2 import raw_patches
from core.model.model import Model
from core.model.task import Task
from core.training.options import TrainingOptions
from core.training.pipeline import add_task, train
from tests.tiny import tiny_model

SIZES = {"image_size": 32, "wavelengths": (3.0, 6.0), "orientations": 4, "s1_size": 5, "s2_size": 3}
CONFIG = NetworkConfig(**SIZES)


def blotches(rng):
    """Strong enough that whitening's norm passes its floor in places."""
    return np.kron(rng.integers(0, 2, (8, 8)), np.ones((4, 4))) * 0.9 + rng.random((32, 32)) * 0.1


def random_model(rng, classes=2, kernels=6, config=CONFIG, temperature=0.3):
    patches = raw_patches(c1_of(config, blotches(rng)), config)
    rows = patches[rng.choice(len(patches), kernels, replace=False)]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    network = HmaxNetwork(config, rows.reshape(kernels, config.orientations, 3, 3))
    weights, biases = rng.normal(size=(classes, kernels)), rng.normal(size=classes) / 4
    task = Task("task", tuple("abcdef"[:classes]), weights, biases, temperature)
    return Model(network, (KernelOrigin("none", "", "a", 0, 0, 0),) * kernels, (task,))


def stripes_folder(folder, count=8):
    """Classes "level" and "upright"; within each, odd pictures have wider stripes."""
    rng = np.random.default_rng(0)
    for label in ("level", "upright"):
        (folder / label).mkdir(parents=True)
        for number in range(count):
            wave = np.sin(np.arange(32) * (0.9 if number % 2 else 1.9) + rng.random() * 6)
            grey = 0.5 + 0.25 * np.tile(wave, (32, 1)) + rng.normal(0, 0.12, (32, 32))
            pixels = (grey.clip(0, 1) * 255).astype(np.uint8)
            picture = Image.fromarray(pixels.T if label == "level" else pixels)
            picture.save(folder / label / f"{label[0]}{number}.png")
    return folder


def stripes_model(folder, kernels=30):
    return train(folder, options=TrainingOptions(kernels=kernels, per_class=4, config=CONFIG)).model


def tiny_stripes_model(folder):
    """The same task, on a network of another family."""
    result = add_task(tiny_model(crop=0.9), folder, options=TrainingOptions(per_class=4, bias=True))
    return result.model.with_tasks([result.task])


def width_labels(folder, path):
    lines = [
        f"{p.parent.name}/{p.name},{'wide' if int(p.stem[1:]) % 2 else 'narrow'}"
        for p in sorted(folder.glob("*/*.png"))
    ]
    path.write_text("\n".join(["picture,width", *lines]))
    return path
