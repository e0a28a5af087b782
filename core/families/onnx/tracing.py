"""Whether a network may be traced: our graph must give the file's scores, and a map that sees."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.blindness import drawings, is_blind
from core.families.onnx.graph import Graph
from core.families.onnx.passes import passes_of
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signals import Signals
from core.families.onnx.simplify import simplified
from core.families.onnx.storage import HEAD_BIASES, HEAD_WEIGHTS, Definition
from core.families.onnx.translation import translate
from core.model.network import PIXELS, Network

Maker = Callable[[Definition, Preprocessing], Network]

_NOT_REPRODUCED = "the app could not reproduce its scores step by step"
_BLIND = "its traced map failed a test of telling two things apart"
_MOST_ROUNDING = 0.5
"""The part of the logits' spread by which a quantised graph may miss its float twin's."""
_OTHER_SCALINGS = (Preprocessing((0.45,) * 3, (0.225,) * 3), Preprocessing(scale=255))


class TrialPictures:
    """A file's own logits on pictures other than the one that it was translated with."""

    def __init__(
        self,
        preprocessing: Preprocessing,
        shape: tuple[int, ...],
        logits: Callable[[Floats], Floats],
        rounds: bool,
    ) -> None:
        """A file that `rounds` to 16 or 8 bits may be missed by more."""
        self._preprocessing, self._tolerance = preprocessing, 2e-2 if rounds else 1e-3
        self._images = drawings(shape)[:2]
        self._planes = [preprocessing.apply(image) for image in self._images]
        self.wanted = np.array([logits(planes) for planes in self._planes])

    def agrees(self, definition: Definition) -> bool:
        features = map(passes_of(definition).features, self._planes)
        allowed = self._tolerance * max(np.abs(self.wanted).max(), 1)
        return bool((np.abs(self._errors(definition, list(features))) <= allowed).all())

    def obstacle(self, definition: Definition, make: Maker) -> str | None:
        """Why a definition with a plain graph may not be traced, as a clause."""
        try:
            network = make(definition, self._preprocessing)  # It keeps the sessions alive.
            if not (self.agrees(definition) and self._twin_agrees(definition)):
                return _NOT_REPRODUCED
            if not _adds_up(network, self._images[0]):
                return "its contributions did not add up on a trial picture"
            # The scaling may be a stand-in still, under which the network sees next to nothing.
            scalings = (self._preprocessing, *_OTHER_SCALINGS)
            return _BLIND if all(is_blind(make(definition, each)) for each in scalings) else None
        except (MemoryError, ImportError):
            raise
        except Exception:  # The file's own graph has run, so it can still score.
            return _NOT_REPRODUCED

    def _twin_agrees(self, definition: Definition) -> bool:
        if not definition.structure.foreign:
            return True
        features = [passes_of(definition).plain_features(planes) for planes in self._planes]
        return bool(self._errors(definition, features).std() <= _MOST_ROUNDING * self.wanted.std())

    def _errors(self, definition: Definition, features: Sequence[Floats]) -> Floats:
        logits = np.array([own_logits(definition, each) for each in features])
        return np.asarray(logits[:, -self.wanted.shape[1] :] - self.wanted)


def own_logits(definition: Definition, features: Floats) -> Floats:
    constants = definition.graph.constants
    return np.asarray(constants[HEAD_WEIGHTS] @ features + constants[HEAD_BIASES], np.float64)


def operator_obstacle(graph: Graph) -> str | None:
    name = Signals(graph).obstacle
    return name and f"one of its steps, {name}, has no rule for tracing"


def _adds_up(network: Network, image: Floats) -> bool:
    """From the anchor to the pixels."""
    run = network.run(image)
    found = run.propagate(network.layers[0].name, run.features, network.checked_rule(None))
    anchor = np.asarray(found[network.anchor.name])
    lost = np.sum(np.asarray(found[PIXELS]), dtype=float) - anchor.sum(dtype=float)
    return bool(abs(lost) <= 1e-3 * np.abs(anchor).sum())


def retraced(old: Definition, preprocessing: Preprocessing, make: Maker) -> Definition:
    """One that version 2 could only score: traced if it now can be, with the same features."""
    foreign, proto, network = old.structure.foreign, old.proto(), make(old, preprocessing)
    assert foreign
    noise = np.random.default_rng(0).random(network.input.shape, np.float32)
    stop = _NOT_REPRODUCED
    with suppress(Exception):  # Whatever goes wrong, it must open and score as it did.
        found = translate(proto, foreign.picture, preprocessing.apply(noise))
        graph = simplified(found.graph.until(found.names[foreign.features]))
        whole = replace(graph, constants={**graph.constants, **old.graph.constants})
        twin = replace(foreign, obstacle="") if found.rounds and not foreign.probabilities else None
        new = Definition.of(whole, proto, foreign=twin, identity=old.digest)
        features = passes_of(old).features
        trial = TrialPictures(
            preprocessing, noise.shape, lambda x: own_logits(old, features(x)), False
        )
        if not (stop := operator_obstacle(graph) or trial.obstacle(new, make) or ""):
            return new
    return old.with_structure(foreign=replace(foreign, obstacle=stop), identity=old.digest)
