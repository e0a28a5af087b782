"""Small seeded models and images on which the slow loops are affordable."""

import numpy as np

from core import KernelOrigin, Model, Task
from core.families.hmax.network import HmaxNetwork
from tests.core.families.hmax.slow import SMALL


def random_model(seed=0, config=SMALL, kernels=5, classes="ab", bias=False):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(kernels, config.s2_length))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    network = HmaxNetwork(config, rows.reshape(kernels, -1, config.s2_size, config.s2_size))
    # Random kernels respond faintly, so the weights are large.
    weights, biases = rng.normal(size=(len(classes), kernels)), rng.normal(size=len(classes))
    task = Task("random", tuple(classes), 100 * weights, biases * bias, 1.0)
    return Model(network, (KernelOrigin("none", "", "a", 0, 0, 0),) * kernels, (task,))


def image_of(kind, size=SMALL.image_size, seed=0):
    """Noise has no ties; the other kinds are full of them."""
    image = np.random.default_rng(seed).random((size, size), np.float32)
    if kind == "stripes":
        image[:] = np.where(np.arange(size) % 8 < 4, 0.3, 0.7)[:, None]
    if kind == "spot":
        image[7:], image[:, 9:] = 0.5, 0.5
    if kind == "blank":
        image[:] = 0.5
    return image
