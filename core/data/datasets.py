"""Folders of pictures: listing them, their classes, their splits, and finding a picture again."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from core.base.arrays import Bools
from core.base.errors import DatasetError, PathLike, os_cause, os_errors_as
from core.data.folder_names import composed
from core.imaging.decoding import HEAD_BYTES, PICTURE_SUFFIXES, format_of
from core.imaging.identity import Identified, identify, same_picture

_NUMBER = re.compile(r"([0-9]+)")
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
_LOOP = "a link back to a folder that is already covered"

Part = Literal["train", "test"]

GIVEN_SPLIT = "The split is given"

CALTECH_PICTURES = "101_ObjectCategories"

_PASSES = 10


@dataclass(frozen=True)
class Skipped:
    """A file or folder that was left out, and why."""

    path: Path
    reason: str


@dataclass(frozen=True)
class Listing:
    """The pictures below a folder in natural order (2 before 10), and what was left out."""

    paths: tuple[Path, ...]
    skipped: tuple[Skipped, ...]


def list_pictures(folder: PathLike) -> Listing:
    """List the pictures in `folder` and below it. Raises `DatasetError` if it cannot be read.

    A file with a picture's suffix is listed unopened, so that a broken one can be shown with its
    cause. Any other file is listed if its first bytes are a picture's.
    """
    skipped: list[Skipped] = []
    paths = pictures_below(Path(folder), skipped)
    if skipped and skipped[0].path == Path(folder):
        raise DatasetError(folder, skipped[0].reason)
    return Listing(tuple(paths), tuple(sorted(skipped, key=lambda each: _path_key(each.path))))


def pictures_below(root: Path, skipped: list[Skipped]) -> list[Path]:
    """As `list_pictures`, but an unreadable `root` is only one more thing that is `skipped`."""
    paths = []
    for folder, files in walk(root, skipped):
        for file in files:
            if reason := _why_no_picture(file):
                skipped.append(Skipped(folder / file.name, reason))
            else:
                paths.append(folder / file.name)
    return sorted(paths, key=_path_key)


def walk(root: Path, skipped: list[Skipped]) -> Iterator[tuple[Path, list[os.DirEntry[str]]]]:
    """Each real folder once, with its files. Links wait until last, so a folder keeps its name."""
    waiting, seen = deque([root]), set(Path(os.path.realpath(root)).parents)
    while waiting:
        folder = waiting.popleft()
        try:
            if (real := Path(os.path.realpath(folder))) in seen:
                raise DatasetError(folder, _LOOP)
            seen.add(real)
            folders, files = contents(folder, skipped)
        except DatasetError as error:
            skipped.append(Skipped(folder, error.cause))
            continue
        for each in folders:
            (waiting.append if os.path.islink(each) else waiting.appendleft)(each)  # noqa: PTH114
        yield folder, files


def contents(folder: Path, skipped: list[Skipped]) -> tuple[list[Path], list[os.DirEntry[str]]]:
    """Its folders and its files, by name and without clutter. Raises `DatasetError`."""
    if os.path.isfile(folder):  # noqa: PTH113 (never raises)
        raise DatasetError(folder, "is a file, and a folder is needed")
    with os_errors_as(DatasetError, folder), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    folders, files = [], []
    for entry in entries:
        if entry.name.startswith("."):
            skipped.append(Skipped(folder / entry.name, "hidden"))
        elif entry.name.lower() in _SYSTEM_NAMES:
            skipped.append(Skipped(folder / entry.name, "made by the operating system"))
        elif not (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()):  # noqa: PTH112
            files.append(entry)
        elif entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve()):
            skipped.append(Skipped(folder / entry.name, _LOOP))
        else:
            folders.append(folder / entry.name)
    return folders, files


def natural_key(name: str) -> tuple[str, str]:
    """Sorts names as people do: whatever their case, and numbers by value."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold()), name


def _path_key(path: Path) -> list[tuple[str, str]]:
    return [natural_key(part) for part in path.parts]


def _why_no_picture(file: os.DirEntry[str]) -> str | None:
    try:
        if not file.is_file():
            return "not an ordinary file" if Path(file).exists() else "a broken link"
        if file.name.lower().endswith(PICTURE_SUFFIXES):
            return None
        with Path(file).open("rb", buffering=0) as opened:
            return None if format_of(opened.read(HEAD_BYTES)) else "not a picture"
    except OSError as error:
        return f"could not be read: {os_cause(error)}"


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
    """The pictures of some classes, class by class and in natural order within each.

    `notes` say how the folder was read, such as which split is held out. `masks` is where it
    keeps masks or annotations of its own, if it does. `labels` are the tables or annotations that
    gave the classes, unless class folders did. `encoding` is a table's, if it had to be guessed,
    and `heading` that of its column, if it says more than "label".
    """

    root: Path
    classes: tuple[str, ...]
    samples: tuple[Sample, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    masks: Path | None = field(default=None, repr=False)
    labels: tuple[Path, ...] = field(default=(), repr=False)
    encoding: str = field(default="", repr=False)
    heading: str = field(default="", repr=False)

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
        """Whether split folders, such as `train` and `val`, say which pictures are held out."""
        return any(sample.part is not None for sample in self.samples)

    def with_classes(self, classes: Sequence[str]) -> "Dataset":
        """Those of `classes` that it has, in their order and their spelling of accents."""
        own = {composed(label): list[Sample]() for label in self.classes}
        for sample in self.samples:
            own.get(composed(sample.label), []).append(sample)
        kept = tuple(label for label in classes if composed(label) in own)
        samples = (
            sample if sample.label == label else replace(sample, label=label)
            for label in kept
            for sample in own[composed(label)]
        )
        return replace(self, classes=kept, samples=tuple(samples))


def data_set_root(folder: PathLike) -> Path:
    """`folder` itself, unless it is Caltech101's, whose classes lie one level down."""
    within = Path(folder) / CALTECH_PICTURES
    return within if os.path.isdir(within) else Path(folder)  # noqa: PTH112 - it never raises.


def split_samples(
    labels: Sequence[str],
    groups: Sequence[Sequence[int]],
    rng: np.random.Generator,
    *,
    train_counts: Mapping[str, int],
) -> Bools:
    """Choose the training samples (True) at random, with each group of indices on one side.

    Each class gets as close to its `train_counts` as whole groups allow; a class left out of them
    gets none. Groups must not overlap, and may span classes.
    """
    grouped = {index for group in groups for index in group}
    units = [list(group) for group in groups if group]
    units += [[index] for index in range(len(labels)) if index not in grouped]
    own: dict[str, list[list[int]]] = {label: [] for label in labels}
    spanning: list[list[int]] = []
    for unit in (units[index] for index in rng.permutation(len(units))):
        mixed = len({labels[index] for index in unit}) > 1
        (spanning if mixed else own[labels[unit[0]]]).append(unit)
    wanted = Counter({label: train_counts.get(label, 0) for label in own})
    train = np.zeros(len(labels), dtype=bool)
    for unit in _choose_spanning(spanning, labels, own, wanted, rng):
        train[unit] = True
    wanted.subtract(labels[index] for index in np.flatnonzero(train).tolist())
    for label, class_units in own.items():
        train[_fill(class_units, wanted[label])] = True
    return train


def _totals(units: list[list[int]]) -> list[int]:
    """For each i, a bit set of the totals that some choice from `units[i:]` makes."""
    totals = [1]
    for unit in reversed(units):
        totals.append(totals[-1] | totals[-1] << len(unit))
    return totals[::-1]


def _nearest(totals: int, wanted: int) -> int:
    """The total in a bit set that is nearest to `wanted`; the larger of two, to train on some."""
    wanted = min(max(wanted, 0), totals.bit_length() - 1)
    above = totals >> wanted
    up = (above & -above).bit_length() - 1
    down = wanted + 1 - (totals & ((2 << wanted) - 1)).bit_length()
    return wanted + up if up <= down else wanted - down


def _fill(units: list[list[int]], wanted: int) -> list[int]:
    """Take units in order, passing over only those that would put the best total out of reach."""
    totals = _totals(units)
    left = _nearest(totals[0], wanted)
    taken = []
    for unit, later in zip(units, totals[1:], strict=True):
        if len(unit) <= left and later >> (left - len(unit)) & 1:
            taken += unit
            left -= len(unit)
    return taken


def _choose_spanning(
    spanning: list[list[int]],
    labels: Sequence[str],
    own: dict[str, list[list[int]]],
    wanted: Counter[str],
    rng: np.random.Generator,
) -> list[list[int]]:
    """Side the groups that span classes at random, then move those that spoil a class's count."""
    totals = {label: _totals(units)[0] for label, units in own.items()}
    sizes = np.array(
        [[sum(labels[i] == label for i in unit) for label in own] for unit in spanning]
    )
    sizes = sizes.reshape(len(spanning), len(own)).astype(int)

    def miss(chosen: Bools) -> int:
        left = [wanted[label] - int(n) for label, n in zip(own, chosen @ sizes, strict=True)]
        return sum(abs(_nearest(totals[label], n) - n) for label, n in zip(own, left, strict=True))

    share = wanted.total() / max(len(labels), 1)
    best = np.zeros(len(spanning), dtype=bool)
    for attempt in range(_PASSES if spanning else 0):
        chosen = rng.random(len(spanning)) < share
        current = miss(chosen)
        for index in rng.permutation(len(spanning)):
            if current == 0:
                break
            chosen[index] ^= True
            if (moved := miss(chosen)) < current:
                current = moved
            else:
                chosen[index] ^= True
        if attempt == 0 or current < miss(best):
            best = chosen
        if current == 0:
            break
    return [unit for unit, taken in zip(spanning, best, strict=True) if taken]


def locate_picture(name: str, picture: Identified | str, folders: Iterable[Path]) -> Path | None:
    """The file with this relative name and content in, or near, one of the folders."""
    parts = [part for part in PurePosixPath(name).parts if part not in ("/", "..")]
    for folder in folders:
        # The user may have opened the data set, one class of it, or the folder that holds it.
        roots = (folder, folder.parent, folder.parent.parent, folder / CALTECH_PICTURES)
        tails = [folder.joinpath(*parts[start:]) for start in range(1, len(parts))]
        for path in (*(root.joinpath(*parts) for root in roots), *tails):
            if same_picture(picture, identify(path)):
                return path
    return None


def interleaved(samples: Iterable[Sample], most: int) -> list[Sample]:
    """The first of each class, then the second, and so on. A path counts once."""
    by_class: dict[str, list[Sample]] = {}
    by_path: dict[Path, Sample] = {}
    for sample in samples:
        if by_path.setdefault(sample.path, sample) is sample:
            by_class.setdefault(sample.label, []).append(sample)
    return list(filter(None, chain.from_iterable(zip_longest(*by_class.values()))))[:most]
