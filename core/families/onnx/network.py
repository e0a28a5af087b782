"""ONNX networks as one family: their runs, and their part of a model file."""

import hashlib
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints, frozen
from core.base.documents import validated
from core.base.errors import UsageError
from core.base.text import counted
from core.families.onnx.backward import Amounts, Tensors
from core.families.onnx.blocking import unblocked
from core.families.onnx.graph import INPUT
from core.families.onnx.head import classifying_convolution, mean_of_input
from core.families.onnx.passes import PlainPasses, passes_of
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.rules import RULE_HINTS
from core.families.onnx.runtime import runtime_version
from core.families.onnx.storage import HEAD_BIASES, Definition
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


class OnnxNetwork(Network):
    """A graph up to its features, and what it wants done to a picture first."""

    family = "onnx"
    slow_way_back = True
    soft_margin = True

    def __init__(self, definition: Definition, preprocessing: Preprocessing, name: str) -> None:
        self._passes = passes_of(definition)
        self.definition, self.name = self._passes.definition, name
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
        """Each holds about two and a half times the weights, in onnxruntime's own layout."""
        return max(int(_WORKERS_BYTES / (2.5 * self.definition.data.nbytes + 1)), 2)

    def with_preprocessing(self, preprocessing: Preprocessing) -> "OnnxNetwork":
        """At no cost, but only for the same size."""
        return OnnxNetwork(self.definition, preprocessing, self.name)

    @property
    def class_count(self) -> int:
        """Of the classifier that the graph came with."""
        return len(self.definition.graph.constants.get(HEAD_BIASES, ()))

    @property
    def obstacle(self) -> str | None:
        foreign = self.definition.structure.foreign
        return foreign.obstacle if foreign else None

    @property
    def input(self) -> InputSpec:
        return self._input

    @cached_property
    def layers(self) -> tuple[LayerInfo, ...]:
        return () if self.obstacle else tuple(layer.info for layer in self.plain.layers)

    @property
    def plain(self) -> PlainPasses:
        if not isinstance(self._passes, PlainPasses):
            raise UsageError(f"{self.name} can only score: it uses {self.obstacle}")
        return self._passes

    @property
    def rules(self) -> Mapping[str, str]:
        return {} if self.obstacle else RULE_HINTS

    @property
    def feature_count(self) -> int:
        foreign = self.definition.structure.foreign
        return foreign.feature_count if foreign else self.layers[0].shape[0]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.definition.digest} {self.preprocessing}".encode()).hexdigest()

    def describe(self) -> str:
        if self.obstacle:
            return f"{self.name}, which can only score because it uses {self.obstacle}"
        return f"{self.name} with {counted(self.feature_count, self.feature_noun)}"

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"preprocessing": asdict(self.preprocessing)}

    def engine(self) -> str:
        return f"onnxruntime {runtime_version()}"

    @cached_property
    def backbone(self) -> "OnnxNetwork":
        graph = self.definition.graph
        last = self.definition.structure.scores_as_features and classifying_convolution(graph)
        if not last:
            return self
        return OnnxNetwork(Definition.of(mean_of_input(graph, last)), self.preprocessing, self.name)

    def features(self, image: Floats) -> Floats:
        planes = self.preprocessing.apply(self.input.checked(image))
        return self._finite(self._passes.features(planes))

    def run(self, image: Floats, previous: Run | None = None) -> "OnnxRun":
        image = frozen(self.input.checked(image))
        same_network = isinstance(previous, OnnxRun) and previous.network is self
        if isinstance(previous, OnnxRun) and same_network and np.array_equal(previous.image, image):
            return previous
        if self.obstacle:
            return OnnxRun(self, image, frozen(self.features(image)), {})
        tensors = self.plain.tensors(self.preprocessing.apply(image))
        features = self._finite(self.plain.value(tensors, self.plain.graph.output).flatten())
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
        return cls(definition, preprocessing, validated(metadata["name"], str, strict=True)), ()

    @property
    def parameter_sets(self) -> tuple[ParameterSet, ...]:
        if self.obstacle or not self.plain.perturbation:
            return ()
        count = self.feature_count
        columns = math.ceil(math.sqrt(1.6 * count))
        name, noun, size = self.layers[0].name, self.feature_noun, self.plain.perturbation.size
        hint = (
            f"σ is the noise on each of a {noun}'s {size:,} incoming weights, taken at length 1. "
            f"At {size**-0.5:.2g} it is as long as they are; at 1 they could be anything."
        )
        return (ParameterSet(name, "Last-layer", noun, count, columns, size=size, sigma_hint=hint),)

    def feature_changes(self, image: Floats, draws: Draws) -> tuple[Floats, Floats]:
        self.parameter_set()
        run, perturbation = self.run(image), self.plain.perturbation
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
            shown = self.network.plain.layers[self._depth(layer)]
            whole = self.network.plain.value(self.tensors, shown.tensor).reshape(shown.info.shape)
        return whole if parts is None else whole[parts]

    def propagate(self, layer: str, amounts: Floats, rule: str) -> Contributions:
        return _LazyContributions(self, self._depth(layer), amounts)

    def children(self, node: Node, rule: str) -> Shares | None:
        if node.layer == PIXELS:
            return None
        depth = self._depth(node.layer)
        beneath = self.network.layers[depth + 1].name
        return self._shares(depth + 1, _LazyContributions(self, depth, self._alone(node))[beneath])

    def parents(self, node: Node, rule: str) -> Shares | None:
        depth = self._depth(node.layer)
        return self._shares(depth - 1, self._up(depth, self._alone(node))) if depth else None

    def fractions_inside(self, region: Floats, rule: str) -> Floats:
        for depth in range(self._depth(PIXELS), 0, -1):
            region = self._up(depth, region)
        return region

    def _up(self, depth: int, values: Floats) -> Floats:
        if self.network.layers[depth].name == PIXELS:
            values = np.broadcast_to(values, self.tensors[INPUT].shape)
        result = self.network.plain.stretches[depth - 1].up(self.tensors, values)
        return result.reshape(self.network.layers[depth - 1].shape)

    def _depth(self, layer: str) -> int:
        return self.network.layers.index(self.network.layer(layer))

    def _alone(self, node: Node) -> Floats:
        values = np.zeros(self.network.layer(node.layer).shape, np.float32)
        values[node.index] = 1
        return values

    def _shares(self, depth: int, shares: Floats) -> Shares:
        """Only the links that carry something: a stage's node reads most of the stage beneath."""
        linked = shares != 0
        layer = self.network.layers[depth].name
        return Shares(layer, np.argwhere(linked), shares[linked].astype(np.float64))


class _LazyContributions(Mapping[str, Floats]):
    """A layer is worked out when it is first asked for, so the last map costs no way back."""

    def __init__(self, run: OnnxRun, depth: int, amounts: Floats) -> None:
        self._tensors, self._shapes = run.tensors, run.network.plain.graph.shapes
        self._stretches = run.network.plain.stretches[depth:]
        self._layers = {each.info.name: each for each in run.network.plain.layers[depth:]}
        self._known = [Amounts.of(np.array(amounts))]
        self._lock = threading.Lock()

    def __getitem__(self, layer: str) -> Floats:
        shown, position = self._layers[layer], list(self._layers).index(layer)
        while position >= len(self._known):  # What is known never waits for what is under way.
            with self._lock:
                if position >= (count := len(self._known)):
                    stretch = self._stretches[count - 1]
                    self._known.append(stretch.down(self._tensors, self._known[-1]))
        known = self._known[position]
        if known.values.shape != shown.info.shape:
            values = unblocked(known.values, self._shapes[shown.tensor])
            values = values[0].sum(axis=0) if layer == PIXELS else values.reshape(shown.info.shape)
            self._known[position] = known = known._replace(values=values)
        return frozen(known.values)

    def __contains__(self, layer: object) -> bool:
        return layer in self._layers

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
