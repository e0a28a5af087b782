"""Which of a folder's masks belongs to which picture, where names alone leave doubt.

A mask goes to the picture whose path it repeats best. One that two pictures fit equally well is
refused, since a wrong mask would falsify an audit in silence.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import get_args

from core.base.errors import DatasetError, MaskError
from core.base.files import Stamp, file_stamp
from core.data import folder_names as names
from core.data.class_matching import names_for
from core.data.datasets import entries_of
from core.imaging.decoding import PICTURE_SUFFIXES
from core.masks.places import Format, MaskPlace

SETTLED_NS = 2_000_000_000
"""File systems keep times no finer than this, so a younger stamp vouches for nothing."""


@dataclass(frozen=True, slots=True)
class MaskEntry:
    """`folders` lead to it from the masks folder, or are part of its name in a record."""

    place: MaskPlace
    folders: tuple[str, ...]
    stem: str

    @property
    def rank(self) -> tuple[bool, int, bool, bool]:
        """Lower is better."""
        path, kind = self.place.path, self.place.format
        doubtful = kind == "mask images" and names.among_pictures(self.folders)
        return (
            doubtful,
            get_args(Format).index(kind),
            names.names_instances(path.parent.name),
            path.suffix.lower() != ".png",
        )


class MaskEntries:
    """By the stem of the picture that each speaks of."""

    def __init__(self) -> None:
        self.places: list[MaskPlace] = []
        self.listed_folders: set[str] = set()
        """The last folder of each name in a record."""
        self._entries: dict[str, list[MaskEntry]] = defaultdict(list)
        self._uploads: dict[str, list[MaskEntry]] = defaultdict(list)

    def add(self, entry: MaskEntry) -> None:
        self.places.append(entry.place)
        bare = entry.stem if entry.place.record else names.without_mask_ending(entry.stem)
        for stem in {entry.stem, bare}:
            self._entries[_key(stem)].append(entry)
        if key := names.key_before_upload(bare):
            self._uploads[key].append(entry)

    def place_of(self, picture: Path, label: str | None, near: "Neighbours") -> MaskPlace | None:
        entries = self._candidates(picture, label)
        for entry in entries:
            score, tied = _score(entry, picture, label), list[Path]()
            for rival, rival_label in near.namesakes(picture, label, entry):
                if self._candidates(rival, rival_label)[:1] == [entry]:
                    rivals_score = _score(entry, rival, rival_label)
                    if rivals_score > score:
                        break
                    tied += [rival] * (rivals_score == score)
            else:
                _refuse_doubt(entry, entries, picture, label, tied)
                return entry.place
        return None

    def _candidates(self, picture: Path, label: str | None) -> list[MaskEntry]:
        """Those that could be the picture's, the best first."""
        entries = [
            entry
            for entry in self._entries.get(_key(picture.stem), ())
            if _fits(entry, picture, label) and not _is_itself(entry, picture)
        ] or [
            entry
            for entry in self._uploads.get(names.upload_key(picture.stem), ())
            if _fits(entry, picture, label)
            and not os.path.lexists(picture.parent / f"{entry.stem}{picture.suffix}")
        ]
        folder = picture.parent.name
        if folder in self.listed_folders and not names.is_layout_name(folder):
            # The records know this folder, so one in another speaks of another picture.
            entries = [
                x
                for x in entries
                if x.folders[-1:] in ((), ("",), (folder,))
                or not x.place.record
                or names.is_layout_name(x.folders[-1])
            ]
        return sorted(entries, key=lambda entry: _preference(entry, picture, label))


def _key(stem: str) -> str:
    return names.composed(stem).casefold()


def _meanings(folders: Iterable[str]) -> list[str]:
    return list(
        dict.fromkeys(m for each in folders if (m := names.meaning_of(each)) not in ("", ".", ".."))
    )


def _own_meanings(picture: Path) -> list[str]:
    return [meaning for each in picture.parent.parts[1:] if (meaning := names.meaning_of(each))]


def _fits(entry: MaskEntry, picture: Path, label: str | None) -> bool:
    """Whether a file's folders repeat the picture's last ones, or those down to its class."""
    if entry.place.record is not None:  # Its name may be a path on another machine.
        return True
    theirs, own = _meanings(entry.folders), _own_meanings(picture)
    if not any(map(names.split_of, own[-3:])):
        theirs = [each for each in theirs if not names.split_of(each) or each == label]
    wanted, endings = names.meaning_of(label or ""), [own]
    if wanted:
        endings.append(
            own[: len(own) - own[::-1].index(wanted)] if wanted in own else [*own, wanted]
        )
    beside = entry.place.path.parent == picture.parent
    return beside or not theirs or any(each[-len(theirs) :] == theirs for each in endings)


def _is_itself(entry: MaskEntry, picture: Path) -> bool:
    path = entry.place.path
    return path.name == picture.name and os.path.realpath(path) == os.path.realpath(picture)


def _score(entry: MaskEntry, picture: Path, label: str | None) -> tuple[int, int, int]:
    """How much of the picture's path the entry repeats: in meaning, in its name, and in folders."""
    own = {*_own_meanings(picture), names.meaning_of(label or "")}
    shared = sum(meaning in own for meaning in _meanings(entry.folders))
    record, name = entry.place.record, names.composed(picture.name)
    whole = record is not None and names.composed(PurePosixPath(record.name).name) == name
    same = whole + (names.composed(entry.stem) == names.composed(picture.stem))
    pairs = zip(reversed(entry.folders), reversed(picture.parent.parts), strict=False)
    equal = [_key(theirs) == _key(ours) for theirs, ours in pairs]
    return shared, same, [*equal, False].index(False)


def _preference(entry: MaskEntry, picture: Path, label: str | None) -> tuple[object, ...]:
    """Lower is better."""
    shared, same, repeated = _score(entry, picture, label)
    record = entry.place.record
    of_class = names_for(label, record.labels) if record and label else label in entry.folders
    unshared = len(_meanings(entry.folders)) - shared
    filed_as_such = not record and label in entry.folders and not names.meaning_of(label)
    return -shared, not filed_as_such, entry.rank, unshared, not of_class, -same, -repeated


def _refuse_doubt(
    entry: MaskEntry,
    entries: list[MaskEntry],
    picture: Path,
    label: str | None,
    rivals: list[Path],
) -> None:
    path, record = entry.place.path, entry.place.record
    if rivals:
        cure = "give the masks the same folders as the pictures"
        if record:
            cure = "put the pictures' folders in its file names"
        what = f"its record of {record.name} " if record else ""
        raise MaskError(path, f"{what}could belong to {picture} or to {rivals[0]}; {cure}")
    preference = _preference(entry, picture, label)
    for other in entries:
        if other is not entry and _preference(other, picture, label) == preference:
            if other.place.path == path:
                raise MaskError(path, f"has two records that could be {picture.name}'s")
            cure = "choose the one file or folder that is meant"
            raise MaskError(path, f"and {other.place.path} both speak of {picture.name}; {cure}")


class Neighbours:
    """Pictures of the same stem in other classes and splits, which could claim the same mask."""

    def __init__(self) -> None:
        self._stems: dict[tuple[Path, bool], dict[str, list[Path]]] = {}
        self._folders: dict[Path, list[Path]] = {}

    def namesakes(
        self, picture: Path, label: str | None, entry: MaskEntry
    ) -> Iterator[tuple[Path, str | None]]:
        """Each with its class."""
        if entry.place.record is None and entry.place.path.parent == picture.parent:
            return
        theirs, key = _meanings(entry.folders), _key(picture.stem)
        class_dir = next(
            (each for each in picture.parents if _key(each.name) == _key(label or "/")), None
        )
        found: dict[Path, str | None] = {}
        if class_dir and names.meaning_of(class_dir.name) not in theirs:
            found |= {p: p.parent.name for p in self._below(class_dir.parent, False).get(key, ())}
        if class_dir and class_dir != picture.parent:
            found |= dict.fromkeys(self._below(class_dir, True).get(key, ()), label)
        if theirs and theirs[-1] != names.meaning_of(picture.parent.name):
            other = picture.parent.parent / next(x for x in entry.folders[::-1] if _meanings([x]))
            found |= dict.fromkeys(self._in(other).get(key, ()), other.name)
        if (
            class_dir and not theirs and entry.folders and entry.folders[-1]
        ):  # A class called masks.
            other = (
                class_dir.with_name(entry.folders[-1]) if entry.place.record is None else class_dir
            )
            found |= dict.fromkeys(self._in(other).get(key, ()), other.name)
        for side in picture.parents[:3]:
            if names.split_within(side.name) and names.is_layout_name(side.name):
                for other in self._subfolders(side.parent):
                    if names.split_within(other.name) and names.is_layout_name(other.name):
                        twin = other / picture.parent.relative_to(side)
                        found |= dict.fromkeys(self._in(twin).get(key, ()), label)
        for path, its_label in found.items():
            if path.parent != picture.parent and path != entry.place.path:
                yield path, its_label

    def _subfolders(self, folder: Path) -> list[Path]:
        if folder not in self._folders:
            self._folders[folder] = []
            with suppress(DatasetError, OSError):
                self._folders[folder] = [Path(x) for x in entries_of(folder) if x.is_dir()]
        return self._folders[folder]

    def _in(self, folder: Path) -> dict[str, list[Path]]:
        return self._indexed((folder, False), lambda: [folder])

    def _below(self, folder: Path, deep: bool) -> dict[str, list[Path]]:
        """In the class folders of `folder`, or if `deep` anywhere within it."""

        def folders() -> list[Path]:
            if deep:
                return [Path(each) for each, _, _ in os.walk(folder)]
            return [x for x in self._subfolders(folder) if names.meaning_of(x.name)]

        return self._indexed((folder / "*", deep), folders)

    def _indexed(
        self, name: tuple[Path, bool], folders: Callable[[], list[Path]]
    ) -> dict[str, list[Path]]:
        if name not in self._stems:
            stamped = tuple((each, file_stamp(each)) for each in folders())
            newest = max((stamp[1] for _, stamp in stamped if stamp), default=0)
            settled = newest < time.time_ns() - SETTLED_NS
            self._stems[name] = (_by_stem if settled else _by_stem.__wrapped__)(stamped)
        return self._stems[name]


@lru_cache(maxsize=16)
def _by_stem(folders: tuple[tuple[Path, Stamp | None], ...]) -> dict[str, list[Path]]:
    found = defaultdict[str, list[Path]](list)
    for folder, _ in folders:
        with suppress(DatasetError):
            for path in (folder / entry.name for entry in entries_of(folder)):
                if path.suffix.lower() in PICTURE_SUFFIXES:
                    found[_key(path.stem)].append(path)
    return found
