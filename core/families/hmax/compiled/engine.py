"""The passes as jobs for the machine code, with their packed numbers and working memory."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from core.base.arrays import Floats, Ints
from core.families.hmax import c2
from core.families.hmax.activations import Activations, SparseS2
from core.families.hmax.compiled import team
from core.families.hmax.compiled.job import (
    BAND,
    BLOCK,
    CHANNELS,
    LEADER_COUNT,
    PANEL,
    S1_NUMBERS,
    S2_ROW,
    S2_ROW_USED,
    S2_SIZE,
    Fields,
    Processor,
)
from core.families.hmax.compiled.layouts import (
    DOWN,
    UP,
    aligned_copy,
    new_layers,
    search_memory,
    usual_view,
)
from core.families.hmax.compiled.machine import Machine
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.parameters import Parameters, gabor_filters
from core.families.hmax.rules import radial_response


@lru_cache(maxsize=8)
def _config_fields(config: NetworkConfig) -> Fields:
    """The constants, and the S1 filters both by pixel (`taps`) and by filter."""
    by_phase = gabor_filters(config).transpose(2, 0, 1, 3, 4).reshape(PHASES * CHANNELS, -1)
    return {
        "size": config.image_size,
        "whiten": config.whiten,
        "s1_beta": config.s1_beta,
        "s2_beta": config.s2_beta,
        "norm_floor": config.s2_norm_floor,
        "tolerance": config.tie_tolerance,
        "taps": aligned_copy(by_phase[:CHANNELS].T),
        "filters": aligned_copy(np.pad(by_phase, [(0, 0), (0, S1_NUMBERS - by_phase.shape[1])])),
    }


def _kernel_fields(network: Parameters, processor: Processor) -> Fields:
    """The kernels as (kernel, row, column and orientation), and rounded for the screening."""
    exact = network.kernels.transpose(0, 2, 3, 1).reshape(-1, S2_SIZE, S2_ROW_USED)
    rows = np.pad(exact.reshape(len(exact), -1), [(0, -len(exact) % PANEL), (0, 0)])
    steps, coarse, words = np.ones(len(rows), np.float32), rows, rows.view(np.int32)
    if processor.byte_products:
        steps = np.maximum(np.abs(rows).max(axis=1), 1e-3) / 127
        coarse = np.rint(rows / steps[:, None])
        words = coarse.astype(np.int8).view(np.int32)
    tiles = words.reshape(-1, processor.tile_kernels, words.shape[1])
    return {
        "kernel_count": len(exact),
        "kernels": aligned_copy(np.pad(exact, [(0, 0), (0, 0), (0, S2_ROW - S2_ROW_USED)])),
        "coarse_kernels": aligned_copy(tiles.transpose(0, 2, 1)),
        "kernel_steps": steps,
        "kernel_errors": np.linalg.norm(rows - coarse * steps[:, None], axis=1),
        # Patches are stored with 128 added, which this takes out of the sums again.
        "kernel_offsets": (-128 * coarse.sum(axis=1)).astype(np.int32),
    }


class PackedNetwork:
    """A network's numbers as the machine code reads them, and the tickets of its passes."""

    def __init__(self, network: Parameters, processor: Processor) -> None:
        config = network.config
        self.fields = _config_fields(config) | _kernel_fields(network, processor)
        self.panels = -(-network.kernel_count // PANEL)
        blocks = -(-config.places // BLOCK)
        self.screening = {"describe": config.s2_side, "group": 1, "screen": blocks}
        self.climbing = _front(config) | self.screening
        self._places = config.places
        self._idle: deque[Fields] = deque(maxlen=2)

    @contextmanager
    def search(self, layers: Fields) -> Iterator[Fields]:
        """A job on these layers, in memory that one call at a time uses.

        The next call finds their bounds there, and the layers themselves as the `old_` ones.
        """
        try:
            memory = self._idle.pop()
        except IndexError:
            memory = search_memory(self.panels, self._places)
        best = np.empty(self.fields["kernel_count"], np.float32)
        yield self.fields | memory | layers | {"best": best}
        # Not after an error, when the bounds may be half made.
        self._idle.append(memory | {f"old_{name}": layers[name] for name in UP})


class Engine:
    """Loaded code. Threads may share it. Images must have passed `InputSpec.checked`."""

    def __init__(self, machine: Machine, code: bytes) -> None:
        self.key = machine.key
        self._entry, self._processor = machine.load(code), machine.processor
        self._packed: WeakKeyDictionary[Parameters, PackedNetwork] = WeakKeyDictionary()
        self._stored: WeakKeyDictionary[SparseS2, Fields] = WeakKeyDictionary()
        """A run's layers as the machine code left them, for as long as its winners live."""

    def c1_of(self, config: NetworkConfig, image: Floats) -> Floats:
        job = _config_fields(config) | new_layers(config, UP) | {"image": image}
        team.run(self._entry, _front(config), job)
        return usual_view(job, "planes")

    def features(self, network: Parameters, image: Floats) -> Floats:
        config, packed = network.config, self._pack(network)
        with packed.search(new_layers(config, UP)) as job:
            team.run(
                self._entry, packed.climbing | {"decide": packed.panels}, job | {"image": image}
            )
        return radial_response(job["best"], config.s2_beta)

    def forward(self, network: Parameters, image: Floats) -> Activations:
        config, packed = network.config, self._pack(network)
        layers = new_layers(config, UP)
        with packed.search(layers) as job:
            tickets = packed.climbing | {"find_ties": packed.panels}
            team.run(self._entry, tickets, job | {"image": image})
            winners = SparseS2.shared(network, job["leader_of"].copy(), *_tied_pairs(job))
        self._stored[winners] = layers
        contrast, s1_dots, c1_dots, c1 = (usual_view(layers, name) for name in UP)
        top = radial_response(job["best"], config.s2_beta)
        return Activations(network, image, contrast, s1_dots, c1_dots, c1, winners, top)

    def made(self, run: Activations) -> bool:
        """Whether the run's layers lie in memory as the machine code needs them."""
        return run.winners in self._stored

    def runner_up_dots(self, run: Activations) -> Floats:
        """As `c2.runner_up_dots`, for a run that this engine `made`. The latest run is quickest."""
        packed = self._pack(run.network)
        rows, columns = places = np.zeros((2, packed.panels * PANEL), np.uint8)
        places[:, : len(run.features)] = c2.winning_places(run)
        with packed.search(self._stored[run.winners]) as job:
            tickets = {} if job.get("old_planes") is job["planes"] else packed.screening
            job |= {"winner_rows": rows, "winner_columns": columns}
            team.run(self._entry, tickets | {"span": 1, "runner_up": packed.panels}, job)
        return np.asarray(job["best"])

    def propagate(self, run: Activations, layer: str, amounts: Any, rule: str) -> dict[str, Any]:
        """As `passes.propagate`, from C1 or above, for a run that this engine `made`."""
        if layer == "c2":
            beneath = c2.propagate(run, amounts, rule)
            return {"c2": amounts} | self.propagate(run, "s2", beneath, rule)
        config = run.config
        job = self._pack(run.network).fields | self._stored[run.winners] | new_layers(config, DOWN)
        tickets = {"c1_split": config.c1_side // BAND, "s1_back": config.s1_side // BAND, "fold": 1}
        found = {name: usual_view(job, f"{name}_amounts") for name in ("c1", "s1", "pixels")}
        if layer == "s2":
            tickets["s2_back"] = 1
            job |= _pair_fields(amounts)
        else:
            found["c1"][...] = amounts
        team.run(self._entry, tickets, job | {"sharp": rule != "paper"})
        return {layer: amounts} | found

    def _pack(self, network: Parameters) -> PackedNetwork:
        if network not in self._packed:
            return self._packed.setdefault(network, PackedNetwork(network, self._processor))
        return self._packed[network]


def _front(config: NetworkConfig) -> dict[str, int]:
    """The tickets up to C1."""
    sides = {"contrast": config.image_size, "s1": config.s1_side, "c1": config.c1_side}
    return {stage: side // BAND for stage, side in sides.items()}


def _tied_pairs(job: Fields) -> tuple[Ints, Ints]:
    """The winners' kernels and leaders, from a bit for each."""
    some = job["has_ties"].view(bool)[:, : job["counts"][LEADER_COUNT]]
    panels, groups = np.divmod(np.flatnonzero(some), some.shape[1])
    bits = np.unpackbits(job["ties"][panels, groups].view(np.uint8), bitorder="little")
    which, lanes = np.divmod(np.flatnonzero(bits.view(bool)), PANEL)
    return panels[which] * PANEL + lanes, job["leaders"][groups[which]]


def _pair_fields(contributions: SparseS2) -> Fields:
    """Machine code checks no index: these are its own, or `ravel_multi_index` checked them."""
    return {
        "pair_count": len(contributions.kernels),
        "pair_kernels": contributions.kernels,
        "pair_leaders": contributions.leaders,
        "pair_amounts": contributions.amounts,
        "leader_of": contributions.leader_of,
        "links": np.empty(3 * len(contributions.leader_of) + len(contributions.kernels), np.int32),
    }
