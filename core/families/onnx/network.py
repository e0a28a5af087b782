"""ONNX networks as one family: their runs, and their part of a model file."""

import hashlib
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints, frozen
from core.base.documents import validated
from core.base.errors import UsageError
from core.base.text import counted
from core.families.onnx.backward import Tensors
from core.families.onnx.graph import INPUT
from core.families.onnx.head import classifying_convolution, mean_of_input
from core.families.onnx.passes import passes_of
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.rules import RULE_HINTS
from core.families.onnx.steps import PastRegisters
from core.families.onnx.storage import HEAD_BIASES, Definition
from core.families.onnx.tracing import retraced
from core.imaging.input_spec import InputSpec
from core.model.draws import Draws
from core.model.network import (
    PIXELS,
    Contributions,
    LayerInfo,
    Network,
    Origin,
    ParameterSet,
    Run,
    Shares,
)
from core.model.nodes import Node

_WORKERS_BYTES = 10**9
_LEAST_SHARE = 1e-7
"""Smaller ones come from the floor that the rule puts under every claim."""


class OnnxNetwork(Network):
    """A graph up to its features, and what it wants done to a picture first."""

    family = "onnx"
    format_version = 3
    slow_backward = True
    soft_margin = True

    def __init__(self, definition: Definition, preprocessing: Preprocessing, name: str) -> None:
        self.passes, self.definition, self.name = passes_of(definition), definition, name
        _, channels, height, width = self.definition.graph.shapes[INPUT]
        if preprocessing.size not in (None, (height, width)):
            raise UsageError(
                f"{name} was built for pictures {height} high and {width} wide; "
                f"import it again for {preprocessing.size[0]} by {preprocessing.size[1]}"
            )
        self.preprocessing = replace(preprocessing, size=(height, width))
        self._input = preprocessing.spec(height, width, channels)

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxNetwork, (self.definition, self.preprocessing, self.name)

    @property
    def most_workers(self) -> int:
        """Each holds about three times the weights, in onnxruntime's own layout."""
        return max(int(_WORKERS_BYTES / (3 * self.definition.data.nbytes + 1)), 2)

    def with_preprocessing(self, preprocessing: Preprocessing) -> "OnnxNetwork":
        """At no cost, but only for the same size."""
        return OnnxNetwork(self.definition, preprocessing, self.name)

    @property
    def class_count(self) -> int:
        """Of the classifier that the graph came with."""
        return len(self.definition.graph.constants.get(HEAD_BIASES, ()))

    @property
    def obstacle(self) -> str | None:
        return (self.passes.foreign and self.passes.foreign.obstacle) or None

    @property
    def input(self) -> InputSpec:
        return self._input

    @cached_property
    def layers(self) -> tuple[LayerInfo, ...]:
        return () if self.obstacle else tuple(layer.info for layer in self.passes.layers)

    @property
    def rules(self) -> Mapping[str, str]:
        return {} if self.obstacle else RULE_HINTS

    @property
    def feature_count(self) -> int:
        foreign = self.passes.foreign
        return foreign.feature_count if foreign else self.layers[0].shape[0]

    @cached_property
    def fingerprint(self) -> str:
        digest = self.definition.structure.identity or self.definition.digest
        return hashlib.sha256(f"{digest} {self.preprocessing}".encode()).hexdigest()

    def describe(self) -> str:
        if self.obstacle:
            return f"{self.name}, which can only score, because {self.obstacle}"
        return f"{self.name} with {counted(self.feature_count, self.feature_noun)}"

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"preprocessing": asdict(self.preprocessing)}

    def engine(self) -> str:
        return f"onnxruntime {version('onnxruntime')}"

    @cached_property
    def backbone(self) -> "OnnxNetwork":
        graph = self.definition.graph
        last = self.definition.structure.scores_as_features and classifying_convolution(graph)
        if not last:
            return self
        proto, names = self.definition.proto(), self.definition.structure.last_layer
        definition = Definition.of(mean_of_input(graph, last), proto, last_layer=names)
        return OnnxNetwork(definition, self.preprocessing, self.name)

    def features(self, image: Floats) -> Floats:
        planes = self.preprocessing.apply(self.input.checked(image))
        return self._finite(self.passes.features(planes))

    def run(self, image: Floats, previous: Run | None = None) -> "OnnxRun":
        image = frozen(self.input.checked(image))
        if previous and previous.network is self and np.array_equal(previous.image, image):
            return cast(OnnxRun, previous)
        if self.obstacle:
            return OnnxRun(self, image, frozen(self.features(image)), {})
        tensors = self.passes.tensors(self.preprocessing.apply(image))
        features = self._finite(tensors[self.passes.graph.output].flatten())
        return OnnxRun(self, image, frozen(features), tensors)

    def _finite(self, features: Floats) -> Floats:
        if not np.isfinite(features).all():
            raise UsageError(
                f"{self.name} overflows or divides by zero on this picture; "
                "import it again with the preprocessing that it was trained with"
            )
        return features

    def stored(self, origins: Sequence[Origin]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        entries = {
            "name": self.name,
            "preprocessing": asdict(self.preprocessing),
            "graph": self.definition.entries,
        }
        return entries, {"data": self.definition.data}

    @classmethod
    def restored(
        cls, metadata: Mapping[str, Any], array: Callable[[str], NDArray[Any]]
    ) -> tuple[Network, tuple[Origin, ...]]:
        definition = Definition.restored(metadata["graph"], array("data"))
        preprocessing = validated(metadata["preprocessing"], Preprocessing, strict=True)
        if metadata["version"] < 3 and definition.structure.foreign:
            definition = retraced(definition, preprocessing)
        return cls(definition, preprocessing, validated(metadata["name"], str, strict=True)), ()

    @property
    def parameter_sets(self) -> tuple[ParameterSet, ...]:
        if self.obstacle or not self.passes.perturbation:
            return ()
        count = self.feature_count
        columns = math.ceil(math.sqrt(1.6 * count))
        name, noun, size = self.layers[0].name, self.feature_noun, self.passes.perturbation.size
        hint = (
            f"σ is the noise on each of a {noun}'s {size:,} incoming weights, taken at length 1. "
            f"At {size**-0.5:.2g} it is as long as they are; at 1 they could be anything."
        )
        return (ParameterSet(name, "Last-layer", noun, count, columns, size=size, sigma_hint=hint),)

    def feature_changes(self, image: Floats, draws: Draws) -> tuple[Floats, Floats]:
        self.parameter_set()
        run, perturbation = self.run(image), self.passes.perturbation
        assert perturbation
        return run.features, perturbation.changes(run.tensors, draws)


@dataclass(frozen=True, eq=False)
class OnnxRun(Run):
    """Every path runs through each shown layer, so they form a chain whatever lies between."""

    network: OnnxNetwork
    tensors: Tensors

    def responses(self, layer: str, parts: Ints | None = None) -> Floats:
        if layer == PIXELS:
            whole = self.image.mean(axis=2) if self.image.ndim == 3 else self.image
        else:
            shown = self.network.passes.layers[self._depth(layer)]
            whole = shown.shown(self.tensors[shown.tensor])
        return whole if parts is None else whole[parts]

    def peaks(self) -> Ints | None:
        """A register outdoes every other token, whatever lies there."""
        layer = self.network.pooled_layer
        if not (layer and isinstance(first := self.network.passes.steps[0], PastRegisters)):
            return super().peaks()
        values = np.where(first.placed(self.tensors), self.responses(layer.name), -np.inf)
        strongest = values.reshape(len(values), -1).argmax(axis=1)
        return np.stack(np.unravel_index(strongest, layer.shape[1:]), axis=1)

    def propagate(self, layer: str, amounts: Floats, rule: str) -> Contributions:
        return _LazyContributions(self, self._depth(layer), amounts)

    def children(self, node: Node, rule: str) -> Shares:
        depth = self._depth(node.layer)
        step = self.network.passes.steps[depth]
        return self._shares(depth + 1, step.down(self.tensors, self._alone(node)))

    def parents(self, node: Node, rule: str) -> Shares:
        depth = self._depth(node.layer)
        step = self.network.passes.steps[depth - 1]
        return self._shares(depth - 1, step.up(self.tensors, self._alone(node)))

    def fractions_inside(self, region: Floats, rule: str) -> Floats:
        for step in reversed(self.network.passes.steps):
            region = step.up(self.tensors, region)
        return region

    def _depth(self, layer: str) -> int:
        return self.network.layers.index(self.network.layer(layer))

    def _alone(self, node: Node) -> Floats:
        values = np.zeros(self.network.layer(node.layer).shape, np.float32)
        values[node.index] = 1
        return values

    def _shares(self, depth: int, shares: Floats) -> Shares:
        """Only the links that carry something: a stage's node reads most of the stage beneath."""
        linked = np.abs(shares) > _LEAST_SHARE
        layer = self.network.layers[depth].name
        return Shares(layer, np.argwhere(linked), shares[linked].astype(np.float64))


class _LazyContributions(Mapping[str, Floats]):
    """A layer is worked out when it is first asked for, so the last map costs no way back."""

    def __init__(self, run: OnnxRun, depth: int, amounts: Floats) -> None:
        self._tensors, self._steps = run.tensors, run.network.passes.steps[depth:]
        self._layers = {each.name: n for n, each in enumerate(run.network.layers[depth:])}
        self._known = [frozen(np.array(amounts))]
        self._lock = threading.Lock()

    def __getitem__(self, layer: str) -> Floats:
        position = self._layers[layer]
        while position >= len(self._known):  # What is known never waits for what is under way.
            with self._lock:
                if position >= (count := len(self._known)):
                    beneath = self._steps[count - 1].down(self._tensors, self._known[-1])
                    self._known.append(frozen(beneath))
        return self._known[position]

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
