"""Data sets: a folder for each class, or a `train` and `test` pair of such folders."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from core.datasets.listing import Skipped, clutter_reason, entries_of, list_pictures
from core.errors import DatasetError, PathLike, UsageError

Part = Literal["train", "test"]

_PARTS: tuple[Part, ...] = ("train", "test")
_CALTECH_PICTURES = "101_ObjectCategories"
_LAYOUT = "put each class's pictures in a folder of its own, such as chair/ and dalmatian/"


@dataclass(frozen=True)
class Sample:
    """A picture of a data set.

    `name` is its path from the data set's root, with forward slashes. `part` is the side of the
    split that its folder gives it, if any.
    """

    path: Path
    name: str
    label: str
    part: Part | None = None


@dataclass(frozen=True)
class Dataset:
    """The pictures of some classes, class by class and in natural order within each."""

    root: Path
    classes: tuple[str, ...]
    samples: tuple[Sample, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)

    def of_class(self, label: str) -> tuple[Sample, ...]:
        """The pictures of one class."""
        return tuple(sample for sample in self.samples if sample.label == label)

    @property
    def counts(self) -> dict[str, int]:
        """How many pictures each class has, in the order of `classes`."""
        counts = Counter(sample.label for sample in self.samples)
        return {label: counts[label] for label in self.classes}

    @property
    def has_given_split(self) -> bool:
        """Whether `train` and `test` folders say which pictures are held out."""
        return any(sample.part is not None for sample in self.samples)


@dataclass(frozen=True)
class _ClassFolder:
    path: Path
    part: Part | None


def scan_dataset(
    folder: PathLike, classes: Sequence[str] | None = None, *, least_classes: int = 2
) -> Dataset:
    """Find the classes in `folder` and their pictures, without decoding any.

    `classes` picks and orders them; otherwise all that have pictures are taken, in sorted order.
    Raises `DatasetError` for an unknown or empty class, or for fewer than `least_classes`.
    """
    root = data_set_root(folder)
    skipped: list[Skipped] = []
    found = _class_folders(root, skipped)
    if classes:
        _check_names(root, classes, found)
    samples = {label: _samples(root, found[label], skipped) for label in classes or sorted(found)}
    empty = [label for label in samples if not samples[label]]
    if classes and empty:
        raise DatasetError(root, f"no pictures in {_quoted(empty)}; every class needs some")
    skipped += [Skipped(each.path, "holds no pictures") for name in empty for each in found[name]]
    kept = tuple(label for label in samples if samples[label])
    if len(kept) < least_classes:
        raise DatasetError(root, _too_few(kept, empty, least_classes, named=bool(classes)))
    return Dataset(root, kept, tuple(s for label in kept for s in samples[label]), tuple(skipped))


def data_set_root(folder: PathLike) -> Path:
    """`folder` itself, unless it is Caltech101's, whose classes lie one level down."""
    within = Path(folder) / _CALTECH_PICTURES
    return within if os.path.isdir(within) else Path(folder)  # noqa: PTH112 - it never raises.


def _class_folders(root: Path, skipped: list[Skipped]) -> dict[str, list[_ClassFolder]]:
    top = _subfolders(root, skipped)
    sides = {part: path for part in _PARTS for path in top if path.name.lower() == part}
    # With no folders in it, "train" is a class: the vehicle.
    if len(sides) < len(_PARTS) or not _subfolders(sides["train"], []):
        return {path.name: [_ClassFolder(path, None)] for path in top}
    skipped += [
        Skipped(path, "outside train and test") for path in top if path not in sides.values()
    ]
    found: dict[str, list[_ClassFolder]] = {}
    for part, side in sides.items():
        for path in _subfolders(side, skipped):
            found.setdefault(path.name, []).append(_ClassFolder(path, part))
    return found


def _subfolders(folder: Path, skipped: list[Skipped]) -> list[Path]:
    folders = []
    for entry in entries_of(folder):
        path = folder / entry.name
        if reason := clutter_reason(entry.name) or _why_no_class(path):
            skipped.append(Skipped(path, reason))
        else:
            folders.append(path)
    return folders


def _why_no_class(path: Path) -> str | None:
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where access is denied.
        return "not in a class's folder"
    if path.parent.resolve().is_relative_to(path.resolve()):
        return "a link back to a folder that is already covered"
    return None


def _samples(root: Path, folders: list[_ClassFolder], skipped: list[Skipped]) -> list[Sample]:
    samples = []
    for folder in folders:
        try:
            listing = list_pictures(folder.path)
        except DatasetError as error:
            skipped.append(Skipped(folder.path, error.cause))
            continue
        skipped += listing.skipped
        samples += [
            Sample(path, "/".join(path.parts[len(root.parts) :]), folder.path.name, folder.part)
            for path in listing.paths
        ]
    return samples


def _check_names(root: Path, classes: Sequence[str], found: dict[str, list[_ClassFolder]]) -> None:
    if isinstance(classes, str):
        raise UsageError(f"Give the classes as a list of names, not the single text {classes!r}.")
    if twice := [label for label, count in Counter(classes).items() if count > 1]:
        raise UsageError(f"Name each class once; {_quoted(twice)} came more than once.")
    if unknown := [label for label in classes if label not in found]:
        cure = f"the classes here are {_quoted(sorted(found))}" if found else _LAYOUT
        raise DatasetError(root, f"has no class {_quoted(unknown)}; {cure}")


def _too_few(kept: Sequence[str], empty: Sequence[str], least: int, *, named: bool) -> str:
    needed = "at least 1 class is needed" if least == 1 else f"at least {least} classes are needed"
    if named:
        return f"{needed}, and only {_quoted(kept)} was chosen"
    there = f"only {_quoted(kept)} has pictures" if kept else "no folder here has pictures"
    none_in = f" (none in {_quoted(empty)})" if empty else ""
    return f"{needed}, and {there}{none_in}; {_LAYOUT}"


def _quoted(labels: Iterable[str]) -> str:
    return ", ".join(f"'{label}'" for label in labels)
