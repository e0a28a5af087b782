"""HMAX as one family: its layers in words, its runs, and its part of a model file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bytes, Floats, Ints, frozen
from core.base.documents import validated
from core.base.geometry import Box
from core.base.text import counted
from core.families.hmax import passes
from core.families.hmax.activations import Activations, SparseS2
from core.families.hmax.c2 import winning_places
from core.families.hmax.compiled.loader import engine_for
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.glyphs import edge_angle, stroke_glyph
from core.families.hmax.parameters import Parameters
from core.families.hmax.passes import LAYERS, PARENT_LAYERS, depth_of
from core.families.hmax.perturbation import filter_changes, filter_shape, kernel_changes
from core.families.hmax.rules import RULE_HINTS, radial_response
from core.families.hmax.s1 import S1
from core.families.hmax.s2 import S2, s2_responses
from core.imaging.input_spec import InputSpec
from core.model.draws import Draws
from core.model.network import (
    Contributions,
    LayerInfo,
    Network,
    Origin,
    ParameterSet,
    Run,
    Shares,
)
from core.model.nodes import Node

_PARENTS_AT_ONCE = 1000

_HINTS = {  # Of the map, of the responses, and of one node.
    "c2": ("", "", "A kernel's best match anywhere in the picture; the classifier weighs it."),
    "s2": (
        "S2: the places where learned patterns (kernels) matched best, and what each added.",
        "S2 responses: how well the best kernel matches at each place, for whichever class.",
        "One kernel compared with one patch of pooled edges.",
    ),
    "c1": (
        "C1: the edges, pooled over small areas, that made up those patterns.",
        "C1 responses: the strongest pooled edge at each place, after whitening.",
        "The strongest edge of one size and direction in a small area.",
    ),
    "s1": (
        "S1: the single edges, each of one size and direction, that won those pools.",
        "S1 responses: the strongest edge filter at each place.",
        "One edge filter at one place.",
    ),
    "pixels": (
        "Pixels: how much each one pushed the decision, and which way.",
        "The pixels as S1 reads them, after local contrast enhancement.",
        "One pixel of the network's input. Click a kernel to see its origin.",
    ),
}


@dataclass(frozen=True)
class KernelOrigin(Origin):
    """The training picture, and the S2 node in it, from which a kernel was imprinted."""

    scale: int
    row: int
    column: int

    def box(self, config: NetworkConfig) -> Box:
        """The patch, in pixels of the network's input."""
        return S2().grid(config).field(self.row, self.column)


class HmaxNetwork(Parameters, Network):
    """The paper's network: S1, C1, S2 and C2 over a grey square."""

    family = "hmax"
    imprinted = True
    format_version = 1

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    @cached_property
    def input(self) -> InputSpec:
        return InputSpec.of(self.config.image_size)

    @cached_property
    def layers(self) -> tuple[LayerInfo, ...]:
        return tuple(
            LayerInfo(
                layer.name,
                layer.name.title(),
                layer.axes,
                layer.shape(self),
                layer.grid(self.config),
                *_HINTS[layer.name],
                labels=self._labels,
                takes_maximum=layer.name in ("c1", "c2"),
                sparse=layer.name == "s2",
            )
            for layer in LAYERS
        )

    @property
    def _labels(self) -> dict[str, list[str]]:
        config = self.config
        return {
            "scale": [f"{wavelength:.1f} px" for wavelength in config.wavelengths],
            "orientation": [f"{edge_angle(config, k):.0f}°" for k in range(config.orientations)],
        }

    @property
    def rules(self) -> Mapping[str, str]:
        return RULE_HINTS

    @property
    def predictive_rules(self) -> tuple[str, ...]:
        return ("decisive",)

    @property
    def feature_count(self) -> int:
        return self.kernel_count

    def describe(self) -> str:
        return f"HMAX with {counted(self.kernel_count, 'kernel')}"

    def features(self, image: Floats) -> Floats:
        return passes.features(self, image)

    def run(self, image: Floats, previous: Run | None = None) -> "HmaxRun":
        earlier = previous if isinstance(previous, HmaxRun) else None
        return HmaxRun(**vars(passes.forward(self, image, earlier)))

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
        network = cls(config, array("kernels"))
        if len(origins) != network.kernel_count:
            raise ValueError("each kernel needs an origin")
        return network, origins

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
        return origin.box(self.config)

    @cached_property
    def parameter_sets(self) -> tuple[ParameterSet, ...]:
        angles, count = self._labels["orientation"], self.kernel_count
        filters = [
            f"scale {scale}, orientation {orientation} ({angles[orientation]}), phase {phase}"
            for scale, orientation, phase in np.ndindex(filter_shape(self.config))
        ]
        return (
            ParameterSet("s2", "S2", "kernel", count, int(np.ceil(np.sqrt(1.6 * count)))),
            ParameterSet("s1", "S1", "filter", len(filters), len(angles) * PHASES, filters),
        )

    def feature_changes(self, image: Floats, draws: Draws) -> tuple[Floats, Floats]:
        return kernel_changes(self, passes.c1_of(self.config, image), draws)

    def shared_changes(
        self, image: Floats, layer: str, index: int, draws: Draws
    ) -> tuple[Floats, Floats]:
        run = passes.forward(self, image)
        return run.features, filter_changes(run, index, draws)


@dataclass(frozen=True, eq=False)
class HmaxRun(Activations, Run):
    """The layers form a chain, so each node's links come from its own layer or the one above."""

    network: HmaxNetwork

    def __repr__(self) -> str:
        return f"<A run of {self.network.describe()}>"

    def responses(self, layer: str, parts: Ints | None = None) -> Floats:
        if layer == "s2":
            return s2_responses(self, np.arange(len(self.features)) if parts is None else parts)
        if layer == "s1":
            whole = radial_response(np.stack([self.s1_dots, -self.s1_dots], 2), self.config.s1_beta)
        else:
            whole = {"c2": self.features, "c1": self.c1, "pixels": self.contrast}[layer]
        return whole if parts is None else whole[parts]

    def peaks(self) -> Ints:
        return np.stack(winning_places(self), axis=1)

    def value(self, node: Node) -> float:
        if node.layer not in ("s1", "s2"):  # Only these are not kept as responses.
            return super().value(node)
        return float((S1() if node.layer == "s1" else S2()).values(self, np.array([node.index]))[0])

    def placed(self, rule: str) -> Floats:
        return self._margins if rule == "decisive" else self.features

    @cached_property
    def _margins(self) -> Floats:
        return frozen(passes.margins(self))

    def propagate(self, layer: str, amounts: Floats, rule: str) -> Contributions:
        return passes.propagate(self, layer, amounts, rule)

    def propagate_node(self, node: Node, amount: float, rule: str) -> Contributions:
        if node.layer != "s2":
            return super().propagate_node(node, amount, rule)
        alone = SparseS2.single(S2().shape(self.network), node.index, amount)
        return passes.propagate(self, "s2", alone, rule)

    def children(self, node: Node, rule: str) -> Shares | None:
        depth = depth_of(node.layer)
        if depth == len(PARENT_LAYERS):
            return None
        cells, parts = PARENT_LAYERS[depth].links(self, np.array([node.index]), rule)
        flat, which = np.unique(cells[cells >= 0], return_inverse=True)
        shares = np.asarray(np.bincount(which, parts[cells >= 0]), np.float64)
        beneath = self.network.layers[depth + 1]
        return Shares(beneath.name, np.stack(np.unravel_index(flat, beneath.shape), 1), shares)

    def parents(self, node: Node, rule: str) -> Shares | None:
        depth = depth_of(node.layer)
        if depth == 0:
            return None
        above = PARENT_LAYERS[depth - 1]
        flat = np.ravel_multi_index(node.index, self.network.layers[depth].shape)
        indices = above.readers(self.network, node.index)
        shares = np.zeros(len(indices))
        for start in range(0, len(indices), _PARENTS_AT_ONCE):
            some = slice(start, start + _PARENTS_AT_ONCE)
            cells, parts = above.links(self, indices[some], rule)
            shares[some] = (parts * (cells == flat)).sum(axis=1)
        return Shares(above.name, indices, shares)

    def fractions_inside(self, region: Floats, rule: str) -> Floats:
        return passes.fractions_inside(self, region, rule)

    def seen(self) -> Floats:
        return (0.5 + self.contrast).clip(0, 1)
