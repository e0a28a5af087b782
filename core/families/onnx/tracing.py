"""Whether a network may be traced: our graph must give the file's scores, and a map that sees."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.blindness import drawings, is_blind
from core.families.onnx.graph import INPUT, Graph, Shape
from core.families.onnx.passes import Passes, passes_of
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signals import Signals
from core.families.onnx.signature import GraphError
from core.families.onnx.simplify import simplified
from core.families.onnx.storage import HEAD_BIASES, HEAD_WEIGHTS, Definition
from core.families.onnx.translation import Translation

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
        shape: Shape,
        logits: Callable[[Floats], Floats],
        rounds: bool = False,
    ) -> None:
        """A file that `rounds` to 16 or 8 bits may be missed by more."""
        self._preprocessing, self._tolerance = preprocessing, 2e-2 if rounds else 1e-3
        self._planes = drawings(shape, preprocessing)[:2]
        self.wanted = np.array([logits(planes) for planes in self._planes], np.float64)
        if not np.isfinite(self.wanted).all():
            raise GraphError("gives no numbers for a picture; check its weights and preprocessing")

    def agrees(self, passes: Passes) -> bool:
        allowed = self._tolerance * max(np.abs(self.wanted).max(), 1)
        return bool((np.abs(self._errors(passes.graph, passes.features)) <= allowed).all())

    def obstacle(self, passes: Passes) -> str:
        """Why a plain graph may not be traced, as a clause; empty if it may."""
        try:
            twin = self._errors(passes.graph, passes.plain_features) if passes.foreign else 0
            if not (self.agrees(passes) and np.std(twin) <= _MOST_ROUNDING * self.wanted.std()):
                return _NOT_REPRODUCED
            if not _adds_up(passes, self._planes[0]):
                return "its contributions did not add up on a trial picture"
            # The scaling may be a stand-in still, under which the network sees next to nothing.
            scalings = (self._preprocessing, *_OTHER_SCALINGS)
            return _BLIND if all(is_blind(passes, each) for each in scalings) else ""
        except (MemoryError, ImportError):
            raise
        except Exception:  # The file's own graph has run, so it can still score.
            return _NOT_REPRODUCED

    def _errors(self, graph: Graph, features: Callable[[Floats], Floats]) -> Floats:
        logits = np.array([_logits(graph, features(each)) for each in self._planes])
        return np.asarray(logits[:, -self.wanted.shape[1] :] - self.wanted)


def _logits(graph: Graph, features: Floats) -> Floats:
    return graph.constants[HEAD_WEIGHTS] @ features + graph.constants[HEAD_BIASES]


def _adds_up(passes: Passes, planes: Floats) -> bool:
    """From the anchor to the pixels."""
    found = passes.contributions(passes.tensors(planes), 1.0)
    anchor = found[sum(layer.info.signed for layer in passes.layers)]
    lost = found[-1].sum(dtype=float) - anchor.sum(dtype=float)
    return bool(abs(lost) <= 1e-3 * np.abs(anchor).sum())


def retraced(old: Definition, preprocessing: Preprocessing) -> Definition:
    """One that version 2 could only score: traced if it now can be, with the same features."""
    foreign, proto, features = old.structure.foreign, old.proto(), passes_of(old).features
    assert foreign
    stop = _NOT_REPRODUCED
    with suppress(Exception):  # Whatever goes wrong, it must open and score as it did.
        found = Translation(proto, foreign.picture, preprocessing)
        graph = simplified(found.graph.until(found.names[foreign.features]))
        whole = replace(graph, constants={**graph.constants, **old.graph.constants})
        twin = replace(foreign, obstacle="") if found.rounds and not foreign.probabilities else None
        new = Definition.of(whole, proto, foreign=twin, identity=old.digest)
        trial = TrialPictures(
            preprocessing, graph.shapes[INPUT], lambda x: _logits(old.graph, features(x))
        )
        if not (stop := Signals(graph).obstacle or trial.obstacle(passes_of(new))):
            return new
    unfit = replace(old.structure, foreign=replace(foreign, obstacle=stop), identity=old.digest)
    return Definition(unfit, old.data)
