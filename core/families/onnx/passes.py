"""The sessions that run one definition. All networks of a process that have it share them."""

import threading
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from core.base.arrays import Floats, frozen
from core.base.onnx_graphs import Program
from core.base.onnx_sessions import GraphSession
from core.families.onnx.backward import Tensors
from core.families.onnx.graph import INPUT
from core.families.onnx.layers import ShownLayer, shown_layers
from core.families.onnx.perturbation import Perturbation
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals
from core.families.onnx.steps import Step, step_between
from core.families.onnx.storage import Definition
from core.families.onnx.translation import with_outputs

_Made = TypeVar("_Made")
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
        self._signals = Signals(self.graph)
        self._made: dict[str, Any] = {}
        self._lock = threading.Lock()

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
        if not (foreign := self.definition.structure.foreign):
            return self.plain_features(planes)
        inputs = {foreign.picture.name: foreign.picture.arranged(planes)}
        (values,) = self._once(self._foreign).run([foreign.features], inputs)
        features: Floats = values.reshape(foreign.picture.batch, -1)[0].astype(np.float32)
        if foreign.probabilities:  # Logits but for a constant, which no score depends on.
            return np.log(np.maximum(features, LEAST_PROBABILITY))
        return features

    def plain_features(self, planes: Floats) -> Floats:
        return self._once(self._to_features)({INPUT: planes[None]})[0].ravel()

    def tensors(self, planes: Floats) -> Tensors:
        """All that the way back reads, which includes each shown layer."""
        program, found = self._once(self._to_tensors), {INPUT: planes[None]}
        found |= zip(self._kept, map(frozen, program(found)), strict=True)
        if self.definition.structure.foreign:  # What rounding adds to them has no place.
            output = self.graph.output
            found[output] = self.features(planes).reshape(self.graph.shapes[output])
        return found

    def _once(self, make: Callable[[], _Made]) -> _Made:
        with self._lock:
            if make.__name__ not in self._made:
                self._made[make.__name__] = make()
            made: _Made = self._made[make.__name__]
            return made

    @cached_property
    def _kept(self) -> list[str]:
        return sorted(set().union(*(each.reads() for each in self.steps)) - {INPUT})

    def _to_features(self) -> Program:
        writer = TensorWriter(self.graph)
        return writer.program([writer.value(self.graph.output)])

    def _to_tensors(self) -> Program:
        writer = TensorWriter(self.graph)
        writer.value(self.graph.output)
        return writer.program([writer.value(name) for name in self._kept])

    def _foreign(self) -> GraphSession:
        foreign = self.definition.structure.foreign
        assert foreign
        return GraphSession(with_outputs(self.definition.proto(), [foreign.features]))
