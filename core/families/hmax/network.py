"""HMAX as one family: its runs, and its part of a model file.

Compiled code serves when it is ready and fits the network, and otherwise NumPy's `passes`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bytes, Floats, Ints, blocks, frozen
from core.base.documents import validated
from core.base.geometry import Box, combinations
from core.base.text import counted
from core.families.hmax import c2, passes
from core.families.hmax.activations import Activations, SparseS2
from core.families.hmax.compiled.loader import engine_for, engine_of
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.glyphs import stroke_glyph
from core.families.hmax.layers import layers_of
from core.families.hmax.parameters import Parameters
from core.families.hmax.passes import BENEATH, WAYS_BACK
from core.families.hmax.perturbation import filter_changes, kernel_changes
from core.families.hmax.rules import RULE_HINTS, radial_response
from core.families.hmax.s2 import s2_responses
from core.imaging.input_spec import InputSpec
from core.model.draws import Draws
from core.model.network import Contributions, LayerInfo, Network, Origin, ParameterSet, Run, Shares
from core.model.nodes import Node

_ABOVE = {beneath: layer for layer, beneath in BENEATH.items()}


def c1_of(config: NetworkConfig, image: Floats) -> Floats:
    """C1 as S2 reads it. It needs no kernels, so imprinting starts here."""
    image = InputSpec.of(config.image_size).checked(image)
    return (engine_for(config) or passes).c1_of(config, image)


@dataclass(frozen=True)
class KernelOrigin(Origin):
    """The training picture, and the S2 node in it, from which a kernel was imprinted."""

    scale: int
    row: int
    column: int


class HmaxNetwork(Parameters, Network):
    """The paper's network: S1, C1, S2 and C2 over a grey square."""

    family = "hmax"
    imprinted = True
    format_version = 1
    rules = RULE_HINTS
    predictive_rules = ("decisive",)

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    @cached_property
    def input(self) -> InputSpec:
        return InputSpec.of(self.config.image_size)

    @cached_property
    def layers(self) -> tuple[LayerInfo, ...]:
        return layers_of(self.config, self.kernel_count)

    @property
    def feature_count(self) -> int:
        return self.kernel_count

    def describe(self) -> str:
        return f"HMAX with {counted(self.kernel_count, 'kernel')}"

    def features(self, image: Floats) -> Floats:
        return (engine_for(self.config) or passes).features(self, self.input.checked(image))

    def run(self, image: Floats, previous: Run | None = None) -> "HmaxRun":
        """The compiled code reuses its own latest work, whichever run is given as `previous`."""
        engine = engine_for(self.config) or passes
        return HmaxRun(**vars(engine.forward(self, self.input.checked(image))))

    def stored(self, origins: Sequence[Origin]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        entries = {"config": asdict(self.config), "origins": [asdict(each) for each in origins]}
        return entries, {"kernels": self.kernels}

    @classmethod
    def restored(
        cls, metadata: Mapping[str, Any], array: Callable[[str], NDArray[Any]]
    ) -> tuple[Network, tuple[Origin, ...]]:
        # No setting may fall back on its default, or change its type: the fingerprint hashes both.
        config = NetworkConfig(*(metadata["config"][each.name] for each in fields(NetworkConfig)))
        origins = validated(metadata["origins"], tuple[KernelOrigin, ...])
        places = np.array([(each.scale, each.row, each.column) for each in origins]).reshape(-1, 3)
        if (places < 0).any() or (places >= config.place_shape).any():
            raise ValueError("a kernel's origin lies outside the picture")
        return cls(config, array("kernels")), origins

    def settings(self) -> dict[str, Any]:
        return asdict(self.config)

    def summary(self) -> str:
        config = self.config
        return (
            f"{config.image_size}×{config.image_size} input, {counted(config.scales, 'scale')}, "
            f"{config.orientations} orientations, {counted(self.kernel_count, 'S2 kernel')}, "
            f"whitening {'on' if config.whiten else 'off'}"
        )

    def engine(self) -> str:
        engine = engine_for(self.config)
        return engine.key if engine else "numpy"

    def identity(self) -> bytes:
        return self.kernels.astype("<f4").tobytes()

    def feature_picture(self, index: int, side: int) -> Bytes:
        return stroke_glyph(self.kernels[index], self.config, max(side // self.config.s2_size, 1))

    def origin_field(self, origin: Origin) -> Box:
        assert isinstance(origin, KernelOrigin)
        return self.layer("s2").grid.field(origin.row, origin.column)

    @cached_property
    def parameter_sets(self) -> tuple[ParameterSet, ...]:
        angles, count = self.layer("s1").labels["orientation"], self.kernel_count
        filters = [
            f"scale {scale}, orientation {orientation} ({angles[orientation]}), phase {phase}"
            for scale, orientation, phase in np.ndindex(self.filters.shape[:3])
        ]
        return (
            ParameterSet("s2", "S2", "kernel", count, int(np.ceil(np.sqrt(1.6 * count)))),
            ParameterSet("s1", "S1", "filter", len(filters), len(angles) * PHASES, filters),
        )

    def feature_changes(self, image: Floats, draws: Draws) -> tuple[Floats, Floats]:
        return kernel_changes(self, c1_of(self.config, image), draws)

    def shared_changes(self, image: Floats, index: int, draws: Draws) -> tuple[Floats, Floats]:
        run = self.run(image)
        return run.features, filter_changes(run, index, draws)


@dataclass(frozen=True, eq=False)
class HmaxRun(Activations, Run):
    """The layers form a chain, so each node's links come from its own layer or the one above."""

    network: HmaxNetwork

    def __repr__(self) -> str:
        return f"<A run of {self.network.describe()}>"

    def responses(self, layer: str, parts: Ints | None = None) -> Floats:
        chosen = slice(None) if parts is None else parts
        if layer == "s2":
            return s2_responses(self, chosen).reshape(-1, *self.config.place_shape)
        if layer == "s1":
            return radial_response(self.signed_dots()[chosen], self.config.s1_beta)
        return {"c2": self.features, "c1": self.c1, "pixels": self.contrast}[layer][chosen]

    def peaks(self) -> Ints:
        return np.stack(c2.winning_places(self), axis=1)

    def value(self, node: Node) -> float:
        """The S layers are not kept as responses, so only the one node is worked out."""
        if node.layer == "s2":
            nodes = np.array([node.index])
            return s2_responses(self, nodes[:, 0], self.config.places_of(nodes)).item()
        if node.layer == "s1":
            scale, orientation, phase, row, column = node.index
            dot = self.s1_dots[scale, orientation, row, column] * (1 - 2 * phase)
            return float(radial_response(dot, self.config.s1_beta))
        return super().value(node)

    def placed(self, rule: str) -> Floats:
        return self._margins if rule == "decisive" else self.features

    @cached_property
    def _margins(self) -> Floats:
        """(kernel,): how far each C2 value would fall if its best match were gone."""
        dots, beta = (engine_of(self) or c2).runner_up_dots(self), self.config.s2_beta
        tied = radial_response(dots + np.float32(self.config.tie_tolerance), beta) >= self.features
        return frozen(np.where(tied, 0, self.features - radial_response(dots, beta)))

    def propagate(self, layer: str, amounts: Floats | SparseS2, rule: str) -> Contributions:
        engine = engine_of(self) if layer in ("c2", "s2", "c1") else None
        return (engine or passes).propagate(self, layer, amounts, rule)

    def propagate_node(self, node: Node, amount: float, rule: str) -> Contributions:
        if node.layer != "s2":
            return super().propagate_node(node, amount, rule)
        number = np.ravel_multi_index(node.index, self.network.layer("s2").shape)
        kernels, places = np.divmod([number], count := self.config.places)
        alone = SparseS2(self.network, np.arange(count), kernels, places, np.array([amount]))
        return self.propagate("s2", alone, rule)

    def children(self, node: Node, rule: str) -> Shares:
        beneath = self.network.layer(BENEATH[node.layer])
        numbers, parts = WAYS_BACK[node.layer].links(self, np.array([node.index]), rule)
        flat, which = np.unique(numbers[numbers > 0] - 1, return_inverse=True)
        shares = np.asarray(np.bincount(which, parts[numbers > 0]), np.float64)
        return Shares(beneath.name, np.stack(np.unravel_index(flat, beneath.shape), 1), shares)

    def parents(self, node: Node, rule: str) -> Shares:
        own, above = self.network.layer(node.layer), self.network.layer(_ABOVE[node.layer])
        number = np.ravel_multi_index(node.index, own.shape) + 1
        indices = _readers(node, own, above)
        shares = np.zeros(len(indices))
        for block in blocks(len(indices)):
            numbers, parts = WAYS_BACK[above.name].links(self, indices[block], rule)
            shares[block] = (parts * (numbers == number)).sum(axis=1)
        return Shares(above.name, indices, shares)

    def fractions_inside(self, region: Floats, rule: str) -> Floats:
        for way_back in reversed(WAYS_BACK.values()):
            region = way_back.gather(self, region, rule)
        return region

    def seen(self) -> Floats:
        return (0.5 + self.contrast).clip(0, 1)


def _readers(node: Node, own: LayerInfo, above: LayerInfo) -> Ints:
    """A node's parents: at its own index on each axis that both layers have, and within reach."""
    choices = {axis: np.array([index]) for axis, index in zip(own.axes, node.index, strict=True)}
    fine, coarse = own.grid.rows, above.grid.rows
    for axis in choices.keys() & {"row", "column"}:
        apart = np.abs(np.arange(coarse.count) * coarse.stride - choices[axis] * fine.stride)
        choices[axis] = np.flatnonzero(apart <= coarse.reach - fine.reach)
    sizes = zip(above.axes, above.shape, strict=True)
    return combinations(*(choices.get(axis, range(size)) for axis, size in sizes))
