"""The sessions that run one definition. All networks of a process that have it share them."""

import threading
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from weakref import WeakValueDictionary

import numpy as np

from core.base.arrays import Floats, frozen
from core.base.onnx_graphs import Program
from core.families.onnx.backward import Tensors
from core.families.onnx.graph import INPUT
from core.families.onnx.layers import ShownLayer, shown_layers
from core.families.onnx.perturbation import Perturbation
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals
from core.families.onnx.steps import Step, step_between
from core.families.onnx.storage import Definition

LEAST_PROBABILITY = 1e-30

_lock = threading.Lock()
_in_use: "WeakValueDictionary[str, Passes]" = WeakValueDictionary()


def passes_of(definition: Definition) -> "Passes":
    with _lock:
        return _in_use.setdefault(definition.digest, Passes(definition))


class Passes:
    """Forward, and back if the graph can be traced. Everything is made at its first use."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.graph = definition, definition.graph
        self.foreign, self._signals = definition.structure.foreign, Signals(self.graph)

    @cached_property
    def layers(self) -> list[ShownLayer]:
        return shown_layers(self._signals)

    @cached_property
    def steps(self) -> list[Step]:
        """From each layer to the next beneath."""
        return [step_between(self._signals, *pair) for pair in pairwise(self.layers)]

    @cached_property
    def perturbation(self) -> Perturbation | None:
        return Perturbation.of(self.graph)

    def features(self, planes: Floats) -> Floats:
        """As quickly as the file's own graph gives them."""
        if not self.foreign:
            return self.plain_features(planes)
        features = self._foreign_features(planes)
        if self.foreign.probabilities:  # Logits but for a constant, which no score depends on.
            return np.log(np.maximum(features, LEAST_PROBABILITY))
        return features

    def plain_features(self, planes: Floats) -> Floats:
        return self._to_features({INPUT: planes[None]})[0].ravel()

    def tensors(self, planes: Floats) -> Tensors:
        """All that the way back reads, which includes each shown layer."""
        found = {INPUT: planes[None]}
        found |= zip(self._kept, map(frozen, self._to_tensors(found)), strict=True)
        if self.foreign:  # What rounding adds to them has no place.
            output = self.graph.output
            found[output] = self.features(planes).reshape(self.graph.shapes[output])
        return found

    def contributions(self, tensors: Tensors, weights: Floats | float) -> list[Floats]:
        """Of every layer from the features down, to a sum of the features with these weights."""
        found = [weights * tensors[self.graph.output].ravel()]
        for step in self.steps:
            found.append(step.down(tensors, found[-1]))
        return found

    @cached_property
    def _kept(self) -> list[str]:
        return sorted(set().union(*(each.reads() for each in self.steps)) - {INPUT})

    @cached_property
    def _to_features(self) -> Program:
        writer = TensorWriter(self.graph)
        return writer.program([writer.value(self.graph.output)])

    @cached_property
    def _to_tensors(self) -> Program:
        writer = TensorWriter(self.graph)
        writer.value(self.graph.output)
        return writer.program([writer.value(name) for name in self._kept])

    @cached_property
    def _foreign_features(self) -> Callable[[Floats], Floats]:
        assert self.foreign
        return self.foreign.picture.reader(self.definition.proto(), self.foreign.features)
