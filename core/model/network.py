"""The seam between a network and everything else: all that general code may ask of a family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bytes, Floats, Ints
from core.base.errors import UsageError
from core.base.geometry import Box, Grid
from core.imaging.input_spec import InputSpec
from core.model.draws import Draws
from core.model.nodes import Node

PIXELS = "pixels"
"""The name of every network's lowest layer, which is (row, column) whatever the colours."""

FAMILIES: dict[str, type["Network"]] = {}
"""The families that have been imported, by the name that their model files carry."""


@dataclass(frozen=True, eq=False)
class LayerInfo:
    """A layer as users meet it. Unless it has a single axis, the last two are row and column."""

    name: str
    title: str
    axes: tuple[str, ...]
    shape: tuple[int, ...]
    grid: Grid
    hint: str = ""
    """One line on what the layer's map shows."""
    response_hint: str = ""
    node_hint: str = ""
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For some axes, what each index stands for, such as "6.9 px"."""
    takes_maximum: bool = False
    """Whether a node's children compete, so that several with a share are a tie."""
    sparse: bool = False
    """Whether it is too large to hold whole. Its arrays then lack the first axis."""
    signed: bool = False
    """Whether its children's shares have signs. They total 1 less what has no place."""

    @property
    def split_axes(self) -> tuple[str, ...]:
        return self.axes[:-2]

    def label(self, axis: str, index: int) -> str:
        """Such as "scale 2 (6.9 px)". Indices count from 0, as in a `Node`."""
        meaning = f" ({self.labels[axis][index]})" if axis in self.labels else ""
        return f"{axis} {index}{meaning}"

    def place(self, node: Node) -> tuple[int, int]:
        """The node's row and column on the `grid`."""
        return (node.index[-2], node.index[-1]) if len(self.axes) > 1 else (0, 0)


@dataclass(frozen=True, eq=False)
class ParameterSet:
    """Learned patterns of one kind, which parameter contribution replaces one at a time."""

    name: str
    title: str
    noun: str
    count: int
    columns: int
    """Of a grid that has a cell for each."""
    labels: Sequence[str] = ()
    size: int = 400
    """Numbers in each pattern. Noise of deviation 1/√size is about as long as the pattern."""
    sigma_hint: str = ""
    """What σ means here, if the docs' account of kernels does not hold."""

    @property
    def plural(self) -> str:
        """Such as "S2 kernels"."""
        return f"{self.title} {self.noun}s"


@dataclass(frozen=True)
class Origin:
    """The training picture from which a feature's pattern was copied."""

    name: str
    content_hash: str
    label: str
    pixel_hash: str = field(default="", kw_only=True)


class Shares(NamedTuple):
    """A node's links into one neighbouring layer: (n, axes) indices and (n,) child's shares."""

    layer: str
    indices: Ints
    shares: Floats


class SparseAmounts(Protocol):
    """The contributions of a `sparse` layer."""

    def at(self, indices: Ints) -> Floats:
        """(n,) for (n, axes) indices."""

    def part(self, index: int | None) -> Floats:
        """At one index of the first axis, or summed over that axis."""

    def part_totals(self) -> Floats:
        """The sum at each index of the first axis."""


Contributions = Mapping[str, Floats | SparseAmounts]
"""By layer. A family may compute each only when it is first asked for."""


class Network(ABC):
    """A frozen function from a picture to the features that a `Task` weighs.

    It passes each `image` through `input.checked`. Threads share it, and workers get it pickled.
    """

    family: ClassVar[str]
    """Model files carry it, so it never changes. `core.families.<family>.network` defines it."""
    format_version: ClassVar[int] = 2
    imprinted: ClassVar[bool] = False
    """Whether each feature is copied from a picture, and so has an `Origin`."""
    slow_backward: ClassVar[bool] = False
    """Whether the `anchor` comes much sooner than the pixels."""
    soft_margin: ClassVar[bool] = False
    """Whether an SVM on its features takes the softest margin that costs it no accuracy."""
    predictive_rules: ClassVar[tuple[str, ...]] = ()
    """The rules that show what would be missed, rather than where the score came from."""

    def __init_subclass__(cls) -> None:
        if "family" in vars(cls):
            FAMILIES[cls.family] = cls

    @property
    @abstractmethod
    def input(self) -> InputSpec: ...

    @property
    @abstractmethod
    def layers(self) -> tuple[LayerInfo, ...]:
        """From the features down to `PIXELS`; none if the network can only score."""

    @property
    @abstractmethod
    def rules(self) -> Mapping[str, str]:
        """A one-line hint for each rule's name. The first is the default."""

    @property
    @abstractmethod
    def feature_count(self) -> int: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Equal for networks that compute the same features."""

    @abstractmethod
    def describe(self) -> str:
        """Such as "HMAX with 1,000 kernels"."""

    @abstractmethod
    def features(self, image: Floats) -> Floats:
        """(feature,) float32, when no explanation is wanted."""

    @abstractmethod
    def run(self, image: Floats, previous: "Run | None" = None) -> "Run":
        """Work that `previous`, of any network, holds may be reused; the result is the same."""

    @abstractmethod
    def stored(self, origins: Sequence[Origin]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The family's part of a model file: JSON entries, and float or unsigned arrays."""

    @classmethod
    @abstractmethod
    def restored(
        cls, metadata: Mapping[str, Any], array: Callable[[str], NDArray[Any]]
    ) -> tuple["Network", tuple[Origin, ...]]:
        """The inverse of `stored`. Any exception means that the file is damaged."""

    @property
    def map_layers(self) -> tuple[LayerInfo, ...]:
        """Those that lie on the picture: all but the features."""
        return self.layers[1:]

    @property
    def anchor(self) -> LayerInfo:
        """The highest map whose total every layer beneath it keeps."""
        return next(layer for layer in self.map_layers if not layer.signed)

    @property
    def pooled_layer(self) -> LayerInfo | None:
        """The map of which each feature pools one part. A hidden linear layer leaves none."""
        own = (self.feature_noun, self.feature_count)
        return next((e for e in self.layers[1:2] if (e.axes[0], e.shape[0]) == own), None)

    def layer(self, name: str) -> LayerInfo:
        for layer in self.layers:
            if layer.name == name:
                return layer
        known = ", ".join(layer.name for layer in self.layers)
        cure = f"choose from {known}" if known else "this network can only score"
        raise UsageError(f"there is no layer {name!r}; {cure}")

    def checked_rule(self, rule: str | None) -> str:
        """The rule, or for None the default. That is empty if the network can only score."""
        default = next(iter(self.rules), "")
        if rule in (None, default):
            return default
        if rule not in self.rules:
            cure = f"choose {' or '.join(self.rules)}" if default else "this network can only score"
            raise UsageError(f"there is no rule {rule!r}; {cure}")
        return rule

    # What follows is optional.

    @property
    def obstacle(self) -> str | None:
        """For a network that can only score: why, as a clause that follows "because"."""
        return None

    @property
    def backbone(self) -> "Network":
        """The one to fit a new classifier on: itself, unless its features are its old scores."""
        return self

    @property
    def feature_noun(self) -> str:
        """What users call a feature, such as "kernel"."""
        return self.layers[0].axes[0] if self.layers else "feature"

    def settings(self) -> dict[str, Any]:
        """How it is set up, as JSON has it."""
        return asdict(self.input)

    def summary(self) -> str:
        """The same, in one line."""
        return f"{self.describe()}, {self.input.describe()} input"

    def engine(self) -> str:
        """Names whatever outside the family's source can change the features' last bits."""
        return ""

    def identity(self) -> bytes:
        """What a tour hashes to know its model again. Tours are stored, so it never changes."""
        return self.fingerprint.encode()

    def feature_picture(self, index: int, side: int) -> Bytes | None:
        """RGB, about `side` pixels wide: the pattern that a feature looks for."""
        return None

    def origin_field(self, origin: Origin) -> Box:
        """The part of its picture, at the input's size, that a pattern was copied from."""
        return Box(0, 0, self.input.height, self.input.width)

    @property
    def parameter_sets(self) -> tuple[ParameterSet, ...]:
        """The first has a pattern for each feature; those of a second serve all features."""
        return ()

    def parameter_set(self, name: str | None = None) -> ParameterSet:
        """By default the first."""
        for each in self.parameter_sets:
            if name in (None, each.name):
                return each
        if not self.parameter_sets:
            raise UsageError(f"the parameters of {self.describe()} cannot be varied")
        known = " or ".join(repr(each.name) for each in self.parameter_sets)
        raise UsageError(f"layer {name!r} has no parameters; choose {known}")

    def feature_changes(self, image: Floats, draws: Draws) -> tuple[Floats, Floats]:
        """The features, and (feature, draw) what replacing its own pattern adds to each."""
        raise NotImplementedError

    def shared_changes(self, image: Floats, index: int, draws: Draws) -> tuple[Floats, Floats]:
        """The features, and (feature, draw) what replacing one pattern of the second set adds."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Run(ABC):
    """One forward pass, and the way back through it. Names and indices have been checked."""

    network: Network
    image: Floats
    features: Floats

    @abstractmethod
    def responses(self, layer: str, parts: Ints | None = None) -> Floats:
        """What a layer's nodes pass on: all of them, or some `parts` of the first axis."""

    @abstractmethod
    def propagate(self, layer: str, amounts: Floats, rule: str) -> Contributions:
        """Eq. 1: the contributions of `layer`, which are `amounts`, and of each layer beneath."""

    @abstractmethod
    def children(self, node: Node, rule: str) -> Shares:
        """For any node but a pixel: those that it reads, each once, with their shares."""

    @abstractmethod
    def parents(self, node: Node, rule: str) -> Shares:
        """For any node but a feature: those that read it, with its share in each."""

    @abstractmethod
    def fractions_inside(self, region: Floats, rule: str) -> Floats:
        """(feature,): how much of each one's contribution ends in a (row, column) region."""

    def placed(self, rule: str) -> Floats:
        """(feature,): the part of each that the rule traces. The rest is found elsewhere too."""
        return self.features

    def peaks(self) -> Ints | None:
        """(feature, 2): each one's strongest row and column of the `pooled_layer`, if any."""
        if (layer := self.network.pooled_layer) is None:
            return None
        strongest = self.responses(layer.name).reshape(len(self.features), -1).argmax(axis=1)
        return np.stack(np.unravel_index(strongest, layer.shape[1:])[-2:], axis=1)

    def value(self, node: Node) -> float:
        """One node's response. A family with a `sparse` layer has a quicker way."""
        return float(self.responses(node.layer)[node.index])

    def propagate_node(self, node: Node, amount: float, rule: str) -> Contributions:
        """As `propagate`, for one node alone. A family with a `sparse` layer has its own way."""
        amounts = np.zeros(self.network.layer(node.layer).shape, np.float32)
        amounts[node.index] = amount
        return self.propagate(node.layer, amounts, rule)

    def seen(self) -> Floats:
        """The input as the first layer reads it, fit to show: from 0 to 1, grey or RGB."""
        return self.image
