"""The working memory of the search for each kernel's maximum."""

import numpy as np

from core.arrays import Floats, Ints
from core.network.compiled.job import BLOCK, PAIR_COUNT, PANEL
from core.network.compiled.layouts import aligned
from core.network.compiled.packing import KERNELS_AT_ONCE, Fields
from core.network.config import NetworkConfig

_PANELS = KERNELS_AT_ONCE // PANEL
_USUAL_ROOM = 32 * PANEL
"""Nodes that a panel can list. On a blank picture each kernel ties in 16 groups."""


class Search:
    """One call at a time uses it. The bounds that it leaves behind can serve the next."""

    def __init__(self, config: NetworkConfig) -> None:
        self.config, places = config, config.places
        self._screened_for: tuple[Fields, Floats] | None = None
        self._lists = _lists(_USUAL_ROOM)
        self._arrays = {
            "bounds": aligned((_PANELS, places, PANEL), np.uint8),
            "screened": np.zeros(places, np.uint8),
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

    def tickets(self, batch: Fields) -> dict[str, int]:
        screening = {"group": 1, "screen": -(-self.config.places // BLOCK)}
        return {"describe": self.config.s2_side} | screening | self.deciding(batch)

    def deciding(self, batch: Fields) -> dict[str, int]:
        return {"decide": -(-batch["kernel_count"] // PANEL), "collect": 1}

    def more_room(self, batch: Fields) -> Fields | None:
        """Longer lists, if the ties did not fit."""
        needed = max(self._arrays["near_counts"][: self.deciding(batch)["decide"]].tolist())
        if needed <= self._lists["room"]:
            return None
        self._lists = _lists(needed)
        return self._lists

    def pairs(self) -> tuple[Ints, Ints]:
        """The winners' kernels and leaders."""
        count = self._arrays["counts"][PAIR_COUNT]
        return self._lists["pair_kernels"][:count].copy(), self._lists["pair_leaders"][
            :count
        ].copy()


def _lists(room: int) -> Fields:
    return {
        "room": room,
        "near_nodes": np.empty(_PANELS * room, np.int32),
        "near_dots": np.empty(_PANELS * room, np.float32),
        "pair_kernels": np.empty(_PANELS * room, np.int64),
        "pair_leaders": np.empty(_PANELS * room, np.int64),
    }
