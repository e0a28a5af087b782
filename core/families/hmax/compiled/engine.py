"""The passes as jobs for the machine code, with their packed numbers and working memory."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints
from core.families.hmax.activations import Activations, S2Set, SparseS2
from core.families.hmax.c2 import C2, winning_places
from core.families.hmax.compiled import job, layouts, team
from core.families.hmax.compiled.job import (
    BAND,
    BLOCK,
    CHANNELS,
    PAIR_COUNT,
    PANEL,
    S2_ROW,
    S2_ROW_USED,
    S2_SIZE,
    SPARE_COLUMNS,
    STRIP,
    Processor,
)
from core.families.hmax.compiled.layouts import aligned
from core.families.hmax.compiled.machine import Machine
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.parameters import Parameters, gabor_filters
from core.families.hmax.rules import radial_response

KERNELS_AT_ONCE = 1024
"""As many as stay in a core's own cache when rounded to bytes."""

Fields = dict[str, Any]

_PANELS = KERNELS_AT_ONCE // PANEL
_USUAL_ROOM = 32 * PANEL
"""Nodes that a panel can list. On a blank picture each kernel ties in 16 groups."""

_LAYERS = ("contrast", "s1_dots", "c1_dots", "planes")


@lru_cache(maxsize=8)
def config_fields(config: NetworkConfig) -> Fields:
    """The constants, and the S1 filters both by pixel (`taps`) and by filter."""
    by_phase = gabor_filters(config).transpose(2, 0, 1, 3, 4).reshape(PHASES * CHANNELS, -1)
    return {
        "size": config.image_size,
        "whiten": config.whiten,
        "s1_beta": config.s1_beta,
        "s2_beta": config.s2_beta,
        "norm_floor": config.s2_norm_floor,
        "tolerance": config.tie_tolerance,
        "taps": _copy(by_phase[:CHANNELS].T),
        "filters": _copy(np.pad(by_phase, [(0, 0), (0, job.S1_NUMBERS - by_phase.shape[1])])),
    }


class PackedKernels:
    """`exact` is (kernel, row, column and orientation); `batches` are the fields of each search."""

    def __init__(self, network: Parameters, processor: Processor) -> None:
        count = network.kernel_count
        self.exact = aligned((count, S2_SIZE, S2_ROW))
        self.exact[..., S2_ROW_USED:] = 0
        by_row = network.kernels.transpose(0, 2, 3, 1)
        self.exact[..., :S2_ROW_USED] = by_row.reshape(count, S2_SIZE, -1)
        self.batches = [
            {"first_kernel": first} | _batch(self.exact[first : first + KERNELS_AT_ONCE], processor)
            for first in range(0, count, KERNELS_AT_ONCE)
        ]


def _batch(exact: Floats, processor: Processor) -> Fields:
    rows = exact[..., :S2_ROW_USED].reshape(len(exact), -1)
    rows = np.pad(rows, [(0, -len(rows) % PANEL), (0, 0)])
    steps, coarse, words = np.ones(len(rows), np.float32), rows, rows.view(np.int32)
    if processor.byte_products:
        steps = np.maximum(np.abs(rows).max(axis=1), 1e-3) / 127
        coarse = np.rint(rows / steps[:, None])
        words = coarse.astype(np.int8).view(np.int32)
    tiles = words.reshape(-1, processor.tile_kernels, words.shape[1])
    return {
        "kernel_count": len(exact),
        "kernels": exact,
        "coarse_kernels": _copy(tiles.transpose(0, 2, 1)),
        "kernel_steps": steps,
        "kernel_errors": np.linalg.norm(rows - coarse * steps[:, None], axis=1),
        # Patches are stored with 128 added, which this takes out of the sums again.
        "kernel_offsets": (-128 * coarse.sum(axis=1)).astype(np.int32),
    }


def _copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned(array.shape, array.dtype.type)
    copy[...] = array
    return copy


class WinnerSearch:
    """One call at a time uses it. The bounds that it leaves behind can serve the next."""

    def __init__(self, config: NetworkConfig) -> None:
        self.config, places = config, config.places
        self._screened_for: tuple[Fields, Floats] | None = None
        self._lists = _lists(_USUAL_ROOM)
        self._arrays = {
            "bounds": aligned((_PANELS, places, PANEL), np.uint8),
            "screened": np.zeros(places, np.uint8),
            "spans": np.empty(4 * places, np.uint8),
            "links": np.empty(4 * places, np.int32),
            "counts": np.empty(PAIR_COUNT + 1, np.int64),
            "near_counts": np.empty(_PANELS, np.int64),
            **{name: np.empty(places, np.float32) for name in ("gains", "lengths")},
            **{name: np.empty(places, np.int32) for name in ("corners", "hashes")},
            **{name: np.empty(places, np.int32) for name in ("leaders", "unscreened")},
        }

    def begin(self, batch: Fields, planes: Floats, reuse: bool) -> Fields:
        """The fields of a search. With `reuse`, patches that are as they were keep their bounds."""
        last, self._screened_for = self._screened_for, (batch, planes)
        old_planes = last[1] if reuse and last and last[0] is batch else None
        if self._lists["room"] > _USUAL_ROOM:
            self._lists = _lists(_USUAL_ROOM)
        return batch | self._arrays | self._lists | {"old_planes": old_planes}

    def holds(self, batch: Fields, planes: Floats) -> bool:
        """Whether the latest search was this very one."""
        last = self._screened_for
        return last is not None and last[0] is batch and last[1] is planes

    def screening(self) -> dict[str, int]:
        blocks = -(-self.config.places // BLOCK)
        return {"describe": self.config.s2_side, "group": 1, "screen": blocks}

    def deciding(self, batch: Fields) -> dict[str, int]:
        return {"decide": _panels(batch), "collect": 1}

    def more_room(self, batch: Fields) -> Fields | None:
        """Longer lists, if the ties did not fit."""
        needed = max(self._arrays["near_counts"][: _panels(batch)].tolist())
        if needed <= self._lists["room"]:
            return None
        self._lists = _lists(needed)
        return self._lists

    def pairs(self) -> tuple[Ints, Ints]:
        """The winners' kernels and leaders."""
        count = self._arrays["counts"][PAIR_COUNT]
        kernels, leaders = self._lists["pair_kernels"], self._lists["pair_leaders"]
        return kernels[:count].copy(), leaders[:count].copy()


def _panels(batch: Fields) -> int:
    return -(-int(batch["kernel_count"]) // PANEL)


def _lists(room: int) -> Fields:
    return {
        "room": room,
        "near_nodes": np.empty(_PANELS * room, np.int32),
        "near_dots": np.empty(_PANELS * room, np.float32),
        "pair_kernels": np.empty(_PANELS * room, np.int64),
        "pair_leaders": np.empty(_PANELS * room, np.int64),
    }


class Engine:
    """Loaded code. Threads may share it. Images must have passed `InputSpec.checked`."""

    def __init__(self, machine: Machine, code: bytes) -> None:
        self.key = machine.key
        self._entry, self._processor = machine.load(code), machine.processor
        self._packed: WeakKeyDictionary[Parameters, PackedKernels] = WeakKeyDictionary()
        self._stored: WeakKeyDictionary[S2Set, Fields] = WeakKeyDictionary()
        """A run's layers as the machine code left them, for as long as its winners live."""
        self._idle: deque[WinnerSearch] = deque(maxlen=2)

    def c1_of(self, config: NetworkConfig, image: Floats) -> Floats:
        fields = _front_fields(config, image)
        self._run(_front_tickets(config), fields)
        return layouts.planes_view(fields["planes"])

    def features(self, network: Parameters, image: Floats) -> Floats:
        best, _ = self._climb(network, _front_fields(network.config, image), ties=False)
        return radial_response(best, network.config.s2_beta)

    def forward(
        self, network: Parameters, image: Floats, previous: Activations | None
    ) -> Activations:
        fields = _front_fields(network.config, image)
        if previous is not None and previous.config == network.config and self.made(previous):
            old = self._stored[previous.winners]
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
        self._stored[run.winners] = {name: fields[name] for name in _LAYERS}
        return run

    def made(self, run: Activations) -> bool:
        """Whether the run's layers lie in memory as the machine code needs them."""
        return run.winners in self._stored

    def runner_up_dots(self, run: Activations) -> Floats:
        """As `c2.runner_up_dots`, for a run that this engine `made`. The latest run is quickest."""
        planes, best = self._stored[run.winners]["planes"], np.empty_like(run.features)
        rows, columns = (
            np.append(each, [0] * PANEL).astype(np.uint8) for each in winning_places(run)
        )
        # Screening again writes the groups again, so it gets a copy.
        fields = {"planes": planes, "leader_of": run.winners.leader_of.copy()}
        fields |= config_fields(run.config)
        with self._search(run.config) as search:
            for batch in reversed(self._pack(run.network).batches):
                tickets = {} if search.holds(batch, planes) else search.screening()
                first = batch["first_kernel"]
                job = fields | search.begin(batch, planes, reuse=True) | {"best": best[first:]}
                job |= {"winner_rows": rows[first:], "winner_columns": columns[first:]}
                self._run(tickets | {"span": 1, "runner_up": _panels(batch)}, job)
        return best

    def propagate(self, run: Activations, layer: str, amounts: Any, rule: str) -> dict[str, Any]:
        """For a run that this engine `made`, from any layer above the pixels."""
        if layer == "c2":
            beneath = C2().propagate(run, amounts, rule)
            return {"c2": amounts} | self.propagate(run, "s2", beneath, rule)
        config = run.config
        fields = config_fields(config) | self._stored[run.winners] | _back_fields(config, layer)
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
        self._run(tickets, fields | {"sharp": rule != "paper"})
        return {layer: amounts} | found

    def _climb(
        self, network: Parameters, fields: Fields, ties: bool, reuse: bool = False
    ) -> tuple[Floats, list[Any]]:
        """Each kernel's best dot product and, if `ties` are wanted, each batch's winners."""
        best, pairs = np.empty(network.kernel_count, np.float32), []
        front = _front_tickets(network.config)
        with self._search(network.config) as search:
            for batch in self._pack(network).batches:
                job = fields | search.begin(batch, fields["planes"], reuse)
                job["best"] = best[batch["first_kernel"] :]
                self._run(front | search.screening() | search.deciding(batch), job)
                front = {}
                if ties and (longer := search.more_room(batch)):
                    self._run(search.deciding(batch), job | longer)
                if ties:
                    pairs.append(search.pairs())
        return best, pairs

    @contextmanager
    def _search(self, config: NetworkConfig) -> Iterator[WinnerSearch]:
        search = None
        with suppress(IndexError):
            search = self._idle.pop()
        if search is None or search.config != config:
            search = WinnerSearch(config)
        yield search
        self._idle.append(search)  # Not after an error, when its bounds may be half made.

    def _pack(self, network: Parameters) -> PackedKernels:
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


def _pair_fields(network: Parameters, contributions: SparseS2) -> Fields:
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
