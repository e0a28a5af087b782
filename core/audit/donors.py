"""Which pictures lend their backgrounds to which."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from core.audit.values import Case

DONORS_PER_SIDE = 3
LEAST_BACKGROUND = 0.25
_POOL = 60
"""Donors of a class at most, so that a user can look through them and memory stays small."""


class Donors:
    """Every picture puts the donors in a seeded order of its own and takes the first that will do.

    So rejecting a donor changes nothing for the pictures that did not use it. Training pictures
    lend only to training pictures, and unseen ones to unseen ones.
    """

    def __init__(self, cases: Sequence[Case], seed: int, rejected: Collection[str]) -> None:
        self._seed = seed
        self._rejected = {case.content_hash for case in cases if case.name in rejected}
        groups: dict[tuple[str, bool], list[Case]] = defaultdict(list)
        for case in cases:
            if case.background_share >= LEAST_BACKGROUND:
                groups[case.sample.label, case.seen].append(case)
        self._pools = {key: self._shuffled(group, "")[:_POOL] for key, group in groups.items()}

    def choose(self, case: Case, label: str, count: int) -> list[Case]:
        """Up to `count` donors of a class: never the picture, a copy of it, or two of a kind."""
        chosen: dict[str, Case] = {}
        for donor in self._shuffled(self._pools.get((label, case.seen), ()), case.content_hash):
            if donor.family != case.family and donor.content_hash not in self._rejected:
                chosen.setdefault(donor.family, donor)
        return list(chosen.values())[:count]

    def _shuffled(self, cases: Iterable[Case], salt: str) -> list[Case]:
        def place(case: Case) -> bytes:
            return hashlib.sha256(f"{self._seed} {salt} {case.content_hash}".encode()).digest()

        return sorted(cases, key=place)


def shortage(label: str, found: int, seen: bool) -> str:
    return (
        f"Too few donors: it needs {DONORS_PER_SIDE} other {'training' if seen else 'unseen'} "
        f"pictures of {label} with a mask and a quarter of background, and has {found}."
    )
