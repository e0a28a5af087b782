"""A second family, as unlike HMAX as can be: in colour, not square, other names, and a bias.

Its layers are dense matrices, so that the way back can be read off the page.
"""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from core import Model, Task
from core.base.geometry import Grid
from core.imaging.input_spec import InputSpec
from core.model.network import PIXELS, LayerInfo, Network, ParameterSet, Run, Shares

HEIGHT, WIDTH, SPOTS, PARTS = 24, 36, 6, 20


def tiny_model(classes=("chair", "dalmatian"), seed=0, crop=None, bias=0.2):
    rng = np.random.default_rng(seed)
    spots = rng.normal(0.05, 0.3, (SPOTS, 3, 4, 4)).astype(np.float32)
    parts = rng.normal(0.02, 0.15, (PARTS, SPOTS, 3, 3)).astype(np.float32)
    network = TinyNetwork(InputSpec(HEIGHT, WIDTH, 3, crop), spots, parts)
    weights = rng.normal(0, 0.3, (len(classes), PARTS))
    biases = bias * np.linspace(0.5, -0.5, len(classes))
    return Model(network, (), (Task("tiny", tuple(classes), weights, biases, 1.0),))


def scoring_model(**options):
    """The same network, with no way back through it."""
    model = tiny_model(**options)
    network = ScoringNetwork(model.network.spec, model.network.spots, model.network.parts)
    return Model(network, (), model.tasks)


def _matrix(filters, beneath, stride):
    """A convolution without padding, as (node, node beneath)."""
    size = filters.shape[-1]
    rows, columns = ((side - size) // stride + 1 for side in beneath[1:])
    matrix = np.zeros((len(filters), rows, columns, *beneath), np.float32)
    for row, column in np.ndindex(rows, columns):
        y, x = row * stride, column * stride
        matrix[:, row, column, :, y : y + size, x : x + size] = filters
    return matrix.reshape(len(filters) * rows * columns, -1)


@dataclass(frozen=True, eq=False)
class TinyNetwork(Network):
    spec: InputSpec
    spots: np.ndarray
    parts: np.ndarray

    family = "tiny"

    def __reduce__(self):
        return type(self), (self.spec, self.spots, self.parts)

    @property
    def input(self):
        return self.spec

    @cached_property
    def layers(self):
        pixels = Grid.of_pixels(HEIGHT, WIDTH)
        spots = pixels.above(4, 4, padding=0)
        parts = spots.above(3, 1, padding=0)
        place = ("row", "column")
        layers = [
            ("means", ("motif",), (PARTS,), Grid.whole(HEIGHT, WIDTH)),
            ("parts", ("motif", *place), (PARTS, 4, 7), parts),
            ("spots", ("tint", *place), (SPOTS, 6, 9), spots),
            (PIXELS, place, (HEIGHT, WIDTH), pixels),
        ]
        return tuple(
            LayerInfo(name, name.title(), *rest, f"{name} map", f"{name} responses", f"{name} node")
            for name, *rest in layers
        )

    @cached_property
    def matrices(self):
        """By layer, from the features down."""
        means = np.kron(np.eye(PARTS, dtype=np.float32), np.full((1, 28), 1 / 28, np.float32))
        spots = _matrix(self.spots, (3, HEIGHT, WIDTH), 4)
        return {"means": means, "parts": _matrix(self.parts, (SPOTS, 6, 9), 1), "spots": spots}

    @property
    def rules(self):
        return {"positive": "To what raised a node.", "even": "Equally to all that a node reads."}

    @property
    def feature_count(self):
        return PARTS

    @property
    def fingerprint(self):
        numbers = self.spots.tobytes() + self.parts.tobytes()
        return hashlib.sha256(repr(self.spec).encode() + numbers).hexdigest()

    def describe(self):
        return "a tiny network"

    def features(self, image):
        return self.run(image).features

    def run(self, image, previous=None):
        image = self.spec.checked(image)
        values = {PIXELS: image.transpose(2, 0, 1).ravel()}
        for name, beneath in (("spots", PIXELS), ("parts", "spots"), ("means", "parts")):
            values[name] = np.maximum(self.matrices[name] @ values[beneath], 0)
        return TinyRun(self, image, values["means"], values)

    def stored(self, origins):
        return {"input": asdict(self.spec)}, {"spots": self.spots, "parts": self.parts}

    @classmethod
    def restored(cls, metadata, array):
        return cls(InputSpec(**metadata["input"]), array("spots"), array("parts")), ()

    @property
    def parameter_sets(self):
        return (ParameterSet("parts", "Parts", "motif", PARTS, columns=5),)

    def feature_changes(self, image, draws):
        run, rows = self.run(image), self.parts.reshape(PARTS, -1)
        spots = run.values["spots"].reshape(SPOTS, 6, 9)
        patches = np.array([spots[:, y : y + 3, x : x + 3].ravel() for y, x in np.ndindex(4, 7)])
        drawn = rows[:, None] + draws.noise(rows.shape[1]) * rows.std()
        return run.features, np.maximum(drawn @ patches.T, 0).mean(axis=2) - run.features[:, None]


class ScoringNetwork(TinyNetwork):
    family, layers = "tiny, scoring", ()

    @property
    def rules(self):
        return {}


@dataclass(frozen=True, eq=False)
class TinyRun(Run):
    values: dict

    def _shares(self, layer, rule):
        """(node, node beneath), and that layer. A pixel gets the shares of its three colours."""
        names = [each.name for each in self.network.layers]
        beneath = self.network.layers[names.index(layer) + 1]
        matrix = self.network.matrices[layer]
        weights = np.maximum(matrix * self.values[beneath.name], 0) * (rule == "positive")
        weights = np.where(weights.any(axis=1, keepdims=True), weights, matrix != 0)
        weights = weights.reshape(len(weights), -1, np.prod(beneath.shape)).sum(axis=1)
        return weights / weights.sum(axis=1, keepdims=True), beneath

    def _reads(self, layer, size):
        matrix = self.network.matrices[layer]
        return matrix.reshape(len(matrix), -1, size).any(axis=1)

    def responses(self, layer, parts=None):
        whole = self.values[layer].reshape(-1, *self.network.layer(layer).shape).mean(axis=0)
        return whole if parts is None else whole[parts]

    def propagate(self, layer, amounts, rule):
        found = {layer: amounts}
        while layer != PIXELS:
            shares, beneath = self._shares(layer, rule)
            found[beneath.name] = (found[layer].ravel() @ shares).reshape(beneath.shape)
            layer = beneath.name
        return found

    def children(self, node, rule):
        if node.layer == PIXELS:
            return None
        shares, beneath = self._shares(node.layer, rule)
        own = np.ravel_multi_index(node.index, self.network.layer(node.layer).shape)
        reads = self._reads(node.layer, shares.shape[1])[own]
        return Shares(beneath.name, np.argwhere(reads.reshape(beneath.shape)), shares[own, reads])

    def parents(self, node, rule):
        layers = self.network.layers
        if (depth := [each.name for each in layers].index(node.layer)) == 0:
            return None
        above, own = layers[depth - 1], np.ravel_multi_index(node.index, layers[depth].shape)
        shares, _ = self._shares(above.name, rule)
        reads = self._reads(above.name, shares.shape[1])[:, own]
        return Shares(above.name, np.argwhere(reads.reshape(above.shape)), shares[reads, own])

    def fractions_inside(self, region, rule):
        fractions = region.ravel()
        for layer in ("spots", "parts", "means"):
            fractions = self._shares(layer, rule)[0] @ fractions
        return fractions
