"""The one protocol through which explanations walk a network."""

from typing import Any, Protocol

from core.arrays import Floats, Ints
from core.network.activations import Activations
from core.network.config import NetworkConfig
from core.network.geometry import Grid
from core.network.network import Network
from core.network.rules import Rule


class Layer(Protocol):
    """A stateless layer. `nodes` is always an (n, len(axes)) array of indices."""

    name: str
    axes: tuple[str, ...]

    def shape(self, network: Network) -> tuple[int, ...]: ...

    def grid(self, config: NetworkConfig) -> Grid:
        """Where the last two axes lie on the picture, and how far each node sees."""

    def values(self, run: Activations, nodes: Ints) -> Floats:
        """What the nodes pass on to their parents."""


class ParentLayer(Layer, Protocol):
    """A layer that reads the one beneath. Contributions are arrays, or `SparseS2` for S2."""

    takes_maximum: bool

    def links(self, run: Activations, nodes: Ints, rule: Rule) -> tuple[Ints, Floats]:
        """(n, m) flat indices of the nodes' children, and the children's shares.

        An index may repeat, and is -1 where no child exists. This defines the layer's way back;
        `propagate` and `gather` are quick ways to apply it to all nodes.
        """

    def readers(self, network: Network, child: tuple[int, ...]) -> Ints:
        """The nodes that have `child` among their children."""

    def propagate(self, run: Activations, contributions: Any, rule: Rule) -> Any:
        """Eq. 1: the contributions of the layer beneath."""

    def gather(self, run: Activations, beneath: Any, rule: Rule) -> Any:
        """The transpose of `propagate`: each node's mean of `beneath`, weighted by its shares."""
