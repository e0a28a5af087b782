"""The sessions that run one definition. All networks of a process that have it share them."""

import threading
from weakref import WeakValueDictionary

import numpy as np

from core.base.arrays import Floats, frozen
from core.base.onnx_sessions import GraphSession
from core.families.onnx.backward import Stretch, Tensors
from core.families.onnx.blocking import unblocked
from core.families.onnx.graph import INPUT
from core.families.onnx.layers import ShownLayer, shown_layers
from core.families.onnx.perturbation import Perturbation
from core.families.onnx.rules import Rules
from core.families.onnx.runtime import GraphWriter, Program
from core.families.onnx.storage import Definition, ForeignGraph

_LEAST_PROBABILITY = 1e-30

_lock = threading.Lock()
_in_use: "WeakValueDictionary[str, PlainPasses | ForeignPasses]" = WeakValueDictionary()


def passes_of(definition: Definition) -> "PlainPasses | ForeignPasses":
    foreign = definition.structure.foreign
    with _lock:
        if (passes := _in_use.get(definition.digest)) is None:
            passes = ForeignPasses(definition, foreign) if foreign else PlainPasses(definition)
            _in_use[definition.digest] = passes
        return passes


class PlainPasses:
    """Forward and back through a graph that we can look inside. Sessions start at first use."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.graph = definition, definition.graph
        self.layers: list[ShownLayer] = shown_layers(self.graph)
        rules = Rules.of(self.graph)
        self.stretches = [
            Stretch(rules, beneath.tensor, layer.operations)
            for layer, beneath in zip(self.layers, self.layers[1:], strict=False)
        ]
        """From each layer to the next beneath."""
        self.perturbation = Perturbation.of(self.graph)
        self._kept = sorted(set().union(*(each.reads() for each in self.stretches)) - {INPUT})
        self._program: Program | None = None
        self._lock = threading.Lock()

    def features(self, planes: Floats) -> Floats:
        return self.value(self.tensors(planes), self.graph.output).flatten()

    def value(self, tensors: Tensors, name: str) -> Floats:
        return unblocked(tensors[name], self.graph.shapes[name])

    def tensors(self, planes: Floats) -> Tensors:
        """All that the way back reads, which includes each shown layer."""
        inputs = {INPUT: planes[None]}
        return inputs | dict(zip(self._kept, map(frozen, self._forward()(inputs)), strict=True))

    def _forward(self) -> Program:
        with self._lock:
            if self._program is None:
                writer = GraphWriter(self.graph, {INPUT: None})
                for operation in self.graph.operations:
                    writer.write(operation)
                outputs = [writer.value(name) for name in self._kept]
                self._program = writer.program(outputs, may_stay_blocked=True)
            return self._program


class ForeignPasses:
    """Forward only, through a file's own graph."""

    def __init__(self, definition: Definition, foreign: ForeignGraph) -> None:
        self.definition, self._foreign = definition, foreign
        self._session: GraphSession | None = None
        self._lock = threading.Lock()

    def features(self, planes: Floats) -> Floats:
        with self._lock:
            self._session = self._session or GraphSession(self.definition.foreign_file)
        picture = self._foreign.picture
        inputs = {picture.name: picture.arranged(planes)}
        (values,) = self._session.run([self._foreign.features], inputs)
        features: Floats = values.reshape(picture.batch, -1)[0].astype(np.float32)
        if self._foreign.probabilities:  # Logits but for a constant, which no score depends on.
            return np.log(np.maximum(features, _LEAST_PROBABILITY))
        return features
