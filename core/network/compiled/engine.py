"""The passes of `core.network.passes`, as jobs for the machine code."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from core.arrays import Floats
from core.network.activations import Activations
from core.network.c2 import C2
from core.network.compiled import layouts, team
from core.network.compiled.job import BAND, SPARE_COLUMNS, STRIP
from core.network.compiled.machine import Machine
from core.network.compiled.packing import Fields, PackedKernels, config_fields
from core.network.compiled.search import Search
from core.network.config import NetworkConfig
from core.network.network import Network
from core.network.rules import Rule, radial_response
from core.network.sparse import S2Set, SparseS2

_LAYERS = ("contrast", "s1_dots", "c1_dots", "planes")


class Engine:
    """Loaded code. Threads may share it. Images must have passed `pixels.checked_image`."""

    RULES = ("paper", "sharp")
    """Any other rule is left to NumPy."""

    def __init__(self, machine: Machine, code: bytes) -> None:
        self.key = machine.key
        self._entry, self._processor = machine.load(code), machine.processor
        self._packed: WeakKeyDictionary[Network, PackedKernels] = WeakKeyDictionary()
        self._stored: WeakKeyDictionary[Activations, Fields] = WeakKeyDictionary()
        self._idle: deque[Search] = deque(maxlen=2)

    def c1_of(self, config: NetworkConfig, image: Floats) -> Floats:
        fields = _front_fields(config, image)
        self._run(_front_tickets(config), fields)
        return layouts.planes_view(fields["planes"])

    def features(self, network: Network, image: Floats) -> Floats:
        best, _ = self._climb(network, _front_fields(network.config, image), ties=False)
        return radial_response(best, network.config.s2_beta)

    def forward(self, network: Network, image: Floats, previous: Activations | None) -> Activations:
        fields = _front_fields(network.config, image)
        if previous is not None and previous.config == network.config and self.made(previous):
            old = self._stored[previous]
            fields |= {"old_contrast": old["contrast"], "old_s1_dots": old["s1_dots"]}
        best, pairs = self._climb(network, fields, ties=True, reuse=previous is not None)
        run = Activations(
            network,
            image,
            layouts.contrast_view(fields["contrast"]),
            layouts.channels_view(fields["s1_dots"]),
            layouts.channels_view(fields["c1_dots"]),
            layouts.planes_view(fields["planes"]),
            S2Set(fields["leader_of"], *map(np.concatenate, zip(*pairs, strict=True))),
            radial_response(best, network.config.s2_beta),
        )
        self._stored[run] = {name: fields[name] for name in _LAYERS}
        return run

    def made(self, run: Activations) -> bool:
        """Whether the run's layers lie in memory as the machine code needs them."""
        return run in self._stored

    def propagate(self, run: Activations, layer: str, amounts: Any, rule: Rule) -> dict[str, Any]:
        """For a run that this engine `made`, from any layer above the pixels."""
        if layer == "c2":
            beneath = C2().propagate(run, amounts, rule)
            return {"c2": amounts} | self.propagate(run, "s2", beneath, rule)
        config = run.config
        fields = config_fields(config) | self._stored[run] | _back_fields(config, layer)
        tickets = {"s1_back": config.s1_side // BAND, "fold": 1}
        found = {"s1": layouts.phases_view(fields["s1_amounts"]), "pixels": fields["pixels"]}
        if layer != "s1":
            tickets["c1_split"] = config.c1_side // BAND
            found = {"c1": layouts.planes_view(fields["c1_amounts"])} | found
        if layer == "s2":
            tickets["s2_back"] = 1
            fields |= _pair_fields(run.network, amounts) | {
                "kernels": self._pack(run.network).exact
            }
        else:
            found[layer][...] = amounts
        self._run(tickets, fields | {"sharp": rule == "sharp"})
        return {layer: amounts} | found

    def _climb(
        self, network: Network, fields: Fields, ties: bool, reuse: bool = False
    ) -> tuple[Floats, list[Any]]:
        """Each kernel's best dot product and, if `ties` are wanted, each batch's winners."""
        best, pairs = np.empty(network.kernel_count, np.float32), []
        front = _front_tickets(network.config)
        with self._search(network.config) as search:
            for batch in self._pack(network).batches:
                job = fields | search.begin(batch, fields["planes"], reuse)
                job["best"] = best[batch["first_kernel"] :]
                self._run(front | search.tickets(batch), job)
                front = {}
                if ties and (longer := search.more_room(batch)):
                    self._run(search.deciding(batch), job | longer)
                if ties:
                    pairs.append(search.pairs())
        return best, pairs

    @contextmanager
    def _search(self, config: NetworkConfig) -> Iterator[Search]:
        search = None
        with suppress(IndexError):
            search = self._idle.pop()
        if search is None or search.config != config:
            search = Search(config)
        yield search
        self._idle.append(search)  # Not after an error, when its bounds may be half made.

    def _pack(self, network: Network) -> PackedKernels:
        if network not in self._packed:
            return self._packed.setdefault(network, PackedKernels(network, self._processor))
        return self._packed[network]

    def _run(self, tickets: dict[str, int], fields: Fields) -> None:
        team.run(self._entry, tickets, fields)


def _front_tickets(config: NetworkConfig) -> dict[str, int]:
    sides = {"contrast": config.image_size, "s1": config.s1_side, "c1": config.c1_side}
    return {stage: side // BAND for stage, side in sides.items()}


def _front_fields(config: NetworkConfig, image: Floats) -> Fields:
    return config_fields(config) | {
        "image": image,
        "contrast": layouts.new_contrast(config),
        "s1_dots": layouts.new_channels(config.s1_side),
        "c1_dots": layouts.new_channels(config.c1_side),
        "planes": layouts.new_planes(config),
        "leader_of": np.empty(config.places, np.int64),
    }


def _back_fields(config: NetworkConfig, layer: str) -> Fields:
    size = config.image_size
    fields = {
        "s1_amounts": layouts.new_phases(config.s1_side),
        "strips": layouts.recycled(config.s1_side // BAND, STRIP, size + SPARE_COLUMNS),
        "pixels": layouts.recycled(size, size),
    }
    if layer != "s1":
        fields["c1_amounts"] = layouts.new_planes(config)
        fields["c1_each"] = layouts.new_channels(config.c1_side)
    return fields


def _pair_fields(network: Network, contributions: SparseS2) -> Fields:
    """Machine code checks no index, so they are checked here."""
    nodes, places = contributions.nodes, network.config.places
    count = len(nodes.kernels)
    return {
        "pair_count": count,
        "pair_kernels": _indices(nodes.kernels, count, network.kernel_count),
        "pair_leaders": _indices(nodes.leaders, count, places),
        "leader_of": _indices(nodes.leader_of, places, places),
        "pair_amounts": np.ascontiguousarray(contributions.amounts, np.float64).reshape(count),
        "links": np.empty(3 * places + count, np.int32),
    }


def _indices(given: Any, count: int, limit: int) -> Any:
    indices = np.ascontiguousarray(given, np.int64).reshape(count)
    if indices.view(np.uint64).max(initial=0) >= limit:
        raise IndexError("an S2 node lies outside the layer")
    return indices
