"""Which of a network's classes a folder's name means.

A class's name may list synonyms, as ImageNet's do: "dalmatian, coach dog, carriage dog".
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_WORD = re.compile(r"[^\s_\-.'’/]+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMBERED_TWIN = re.compile(r" \(\d+\)$")
_PLURALS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("es", ""), ("s", ""))


@lru_cache(maxsize=4096)
def class_for(name: str, classes: tuple[str, ...], by_index: bool = False) -> str | None:
    """The one class that a name clearly means, if any. Case, separators and a plural do not matter.

    A number is a class's index only `by_index`: nobody numbers what they trained by name.
    """
    if name.isdecimal() and not by_index:
        return name if name in classes else None
    found = _namesakes(name, classes)
    return found[0] if len(found) == 1 else None


@lru_cache(maxsize=4096)
def names_for(label: str, names: tuple[str, ...]) -> frozenset[str]:
    """Those of an annotation's `names` that mean a class: by their spelling, or else its forms."""
    if same := frozenset(name for name in names if class_key(name) == class_key(label)):
        return same
    if label.isdecimal():
        return frozenset()
    found = (name for name in names if not name.isdecimal() and _namesakes(name, (label,)))
    return frozenset((*_namesakes(label, names), *found))


def class_key(label: str) -> str:
    """Equal for Potted_plant and potted plant."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", label).casefold())) or label


def candidate_classes(name: str, classes: Sequence[str]) -> tuple[str, ...]:
    """All that a name may mean: its namesakes, or else its kinds ("chair": "folding chair")."""
    endings = tuple(f" {form}" for form in _forms(name))
    return _namesakes(name, tuple(classes)) or tuple(
        label
        for label, synonyms in _synonyms(tuple(classes)).items()
        if any(synonym.endswith(endings) for synonym in synonyms)
    )


def _namesakes(name: str, classes: tuple[str, ...]) -> tuple[str, ...]:
    if name in classes:
        return (name,)
    for form in _forms(name):
        spelt = form.replace(" ", "")
        for rank in (slice(0, 2), slice(2, None)):  # A class's own name outranks another's synonym.
            if found := tuple(
                label
                for label, synonyms in _synonyms(classes).items()
                if any(synonym.replace(" ", "") == spelt for synonym in synonyms[rank])
            ):
                return found
    if plurals := tuple(label for label in classes if _plain(name) in _forms(label)):
        return plurals
    # Where the classes' own names are numbers, an index would mean another class.
    if name.isdecimal() and int(name) < len(classes) and not any(map(str.isdecimal, classes)):
        return (classes[int(name)],)
    return ()


@lru_cache(maxsize=4)
def _synonyms(classes: tuple[str, ...]) -> dict[str, list[str]]:
    """For each class: its whole name, and then each part between commas."""
    return {
        label: [_plain(part) for part in (label, *_NUMBERED_TWIN.sub("", label).split(","))]
        for label in classes
    }


def _forms(name: str) -> list[str]:
    """The name, and what its singular may be."""
    plain = _plain(name)
    stems = [plain.removesuffix(end) + new for end, new in _PLURALS if plain.endswith(end)]
    return [plain, *(stem for stem in reversed(stems) if len(stem) > 2)]


def _plain(name: str) -> str:
    if name.isdecimal():
        return str(int(name))
    if not any(map(str.isalpha, name)):  # In "-1" and "1.5", every character counts.
        return name
    spaced = _CAMEL_JOINT.sub(" ", unicodedata.normalize("NFKC", name))
    return " ".join(_WORD.findall(spaced.casefold()))
