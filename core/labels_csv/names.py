"""Which of a folder's pictures a name in a table means."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from core.labels_csv.text import folded


class NameIndex:
    """A name may leave out leading folders or the suffix, or start above the folder."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._endings: dict[str, list[int]] = defaultdict(list)
        self._bare_endings: dict[str, list[int]] = defaultdict(list)
        self._whole: dict[str, list[int]] = defaultdict(list)
        for number, name in enumerate(names):
            self._whole[folded(name)].append(number)
            for ending in _endings(folded(name)):
                self._endings[ending].append(number)
                self._bare_endings[ending.removesuffix(PurePosixPath(ending).suffix)].append(number)

    def find(self, cell: str) -> list[int]:
        """The numbers of the pictures that fit. Letter case decides only between several."""
        name = "/".join(
            part for part in cell.replace("\\", "/").split("/") if part not in ("", ".")
        )
        key = folded(name)
        found = self._whole.get(key) or self._endings.get(key) or self._bare_endings.get(key)
        found = found or next((self._whole[e] for e in _endings(key) if e in self._whole), [])
        exact = [number for number in found if f"/{self._names[number]}".endswith(f"/{name}")]
        same_but_for_case = len({folded(self._names[number]) for number in found}) == 1
        return exact if exact and same_but_for_case else found


def _endings(name: str) -> list[str]:
    """Longest first."""
    parts = name.split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]
