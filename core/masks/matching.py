"""Which of a folder's masks belongs to which picture, where names alone leave doubt.

A mask goes to the picture whose path it repeats best. One that two pictures fit equally well is
refused, since a wrong mask would falsify an audit in silence.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple, get_args

from core.base.errors import DatasetError, MaskError
from core.base.files import Stamp, file_stamp
from core.data import folder_names as names
from core.data.class_matching import names_for
from core.data.datasets import contents, walk
from core.imaging.decoding import PICTURE_SUFFIXES
from core.masks.places import Format, MaskPlace

SETTLED_NS = 2_000_000_000
"""File systems keep times no finer than this, so a younger stamp vouches for nothing."""

_Scope = Literal["itself", "its classes", "all below"]


class MaskEntry(NamedTuple):
    """`folders` lead to it from the masks folder, or are part of its name in a record."""

    place: MaskPlace
    folders: tuple[str, ...]
    stem: str


class _Claimant(NamedTuple):
    """A picture, with its class if that is known, as it judges the masks of its stem."""

    path: Path
    label: str | None

    @property
    def meanings(self) -> list[str]:
        return [found for each in self.path.parent.parts[1:] if (found := names.meaning_of(each))]

    def fits(self, entry: MaskEntry) -> bool:
        """Whether a file's folders repeat the picture's last ones, or those down to its class."""
        if entry.place.record is not None:  # Its name may be a path on another machine.
            return True
        theirs, own = _meanings(entry.folders), self.meanings
        if not any(map(names.split_of, own[-3:])):
            theirs = [each for each in theirs if not names.split_of(each) or each == self.label]
        wanted, endings = names.meaning_of(self.label or ""), [own]
        if wanted in own:
            endings.append(own[: len(own) - own[::-1].index(wanted)])
        elif wanted:
            endings.append([*own, wanted])
        beside = entry.place.path.parent == self.path.parent
        return beside or not theirs or any(each[-len(theirs) :] == theirs for each in endings)

    def score(self, entry: MaskEntry) -> tuple[int, int, int]:
        """How much of the path the entry repeats: in meaning, in its name, and in folders."""
        own = {*self.meanings, names.meaning_of(self.label or "")}
        shared = sum(meaning in own for meaning in _meanings(entry.folders))
        record, name = entry.place.record, names.composed(self.path.name)
        whole = record is not None and names.composed(PurePosixPath(record.name).name) == name
        same = whole + (names.composed(entry.stem) == names.composed(self.path.stem))
        pairs = zip(reversed(entry.folders), reversed(self.path.parent.parts), strict=False)
        equal = [_key(theirs) == _key(ours) for theirs, ours in pairs]
        return shared, same, [*equal, False].index(False)

    def preference(self, entry: MaskEntry) -> tuple[object, ...]:
        """Lower is better."""
        shared, same, repeated = self.score(entry)
        label = self.label
        path, kind, record = entry.place.path, entry.place.format, entry.place.record
        filed_as_such = not record and label in entry.folders and not names.meaning_of(label)
        doubtful = kind == "mask images" and names.among_pictures(entry.folders)
        lesser = names.names_instances(path.parent.name), path.suffix.lower() != ".png"
        rank = doubtful, get_args(Format).index(kind), lesser
        unshared = len(_meanings(entry.folders)) - shared
        of_class = names_for(label, record.labels) if record and label else label in entry.folders
        return -shared, not filed_as_such, rank, unshared, not of_class, -same, -repeated

    def refuse_doubt(self, entry: MaskEntry, others: list[MaskEntry], rivals: list[Path]) -> None:
        """Raise `MaskError` if it has `rivals` for the entry, or likes one of `others` as well."""
        path, record, name = entry.place.path, entry.place.record, self.path.name
        if rivals:
            raise ambiguity(path, record.name if record else "", self.path, rivals[0])
        for other in others:
            if other is not entry and self.preference(other) == self.preference(entry):
                if other.place.path == path:
                    raise MaskError(path, f"has two records that could be {name}'s")
                cure = "choose the one file or folder that is meant"
                raise MaskError(path, f"and {other.place.path} both speak of {name}; {cure}")


def ambiguity(path: Path, record: str, picture: Path, rival: Path) -> MaskError:
    """For a mask file, or a named `record` in one, that two pictures could claim."""
    cure = "give the masks the same folders as the pictures"
    if record:
        cure = "put the pictures' folders in its file names"
    what = f"its record of {record} " if record else ""
    return MaskError(path, f"{what}could belong to {picture} or to {rival}; {cure}")


class MaskIndex:
    """By the stem of the picture that each speaks of."""

    def __init__(self) -> None:
        self.places: list[MaskPlace] = []
        self._listed_folders: set[str] = set()
        """The last folder of each name in a record."""
        self._entries: dict[str, list[MaskEntry]] = defaultdict(list)
        self._uploads: dict[str, list[MaskEntry]] = defaultdict(list)

    def add(self, place: MaskPlace, within: tuple[str, ...]) -> None:
        """`within` are the folders from the masks folder down to its file."""
        name = place.path.stem  # Which may be tom.jpg, as in tom.jpg.json.
        if place.record:
            *folders, name = place.record.name.replace("\\", "/").replace("?d=", "").split("/")
            within = (*within, names.split_within(place.path.stem) or "", *folders)
            self._listed_folders.update(folders[-1:])
        stem = name.rpartition(".")[0] if name.lower().endswith(PICTURE_SUFFIXES) else name
        bare = stem if place.record else names.without_mask_ending(stem)
        entry = MaskEntry(place, within, stem)
        self.places.append(place)
        for each in {stem, bare}:
            self._entries[_key(each)].append(entry)
        if key := names.key_before_upload(bare):
            self._uploads[key].append(entry)

    def place_of(self, picture: Path, label: str | None, near: "Neighbours") -> MaskPlace | None:
        own = _Claimant(picture, label)
        for entry in (entries := self._candidates(own)):
            rivals = [x for x in near.namesakes(own, entry) if self._candidates(x)[:1] == [entry]]
            if all(each.score(entry) <= own.score(entry) for each in rivals):
                tied = [each.path for each in rivals if each.score(entry) == own.score(entry)]
                own.refuse_doubt(entry, entries, tied)
                return entry.place
        return None

    def _candidates(self, claimant: _Claimant) -> list[MaskEntry]:
        """Those that could be the picture's, the best first."""
        picture = claimant.path
        entries = [
            entry
            for entry in self._entries.get(_key(picture.stem), ())
            if claimant.fits(entry) and not _is_itself(entry, picture)
        ] or [
            entry
            for entry in self._uploads.get(names.upload_key(picture.stem), ())
            if claimant.fits(entry)
            and not os.path.lexists(picture.parent / f"{entry.stem}{picture.suffix}")
        ]
        folder = picture.parent.name
        if folder in self._listed_folders and not names.is_layout_name(folder):
            # The records know this folder, so one in another speaks of another picture.
            entries = [
                x
                for x in entries
                if not x.place.record
                or x.folders[-1] in ("", folder)
                or names.is_layout_name(x.folders[-1])
            ]
        return sorted(entries, key=claimant.preference)


def _key(stem: str) -> str:
    return names.composed(stem).casefold()


def _meanings(folders: Iterable[str]) -> list[str]:
    return list(
        dict.fromkeys(m for each in folders if (m := names.meaning_of(each)) not in ("", ".", ".."))
    )


def _is_itself(entry: MaskEntry, picture: Path) -> bool:
    path = entry.place.path
    return path.name == picture.name and os.path.realpath(path) == os.path.realpath(picture)


class Neighbours:
    """Pictures of the same stem in other classes and splits, which could claim the same mask."""

    def __init__(self) -> None:
        """Each folder is looked at once, so use one of these for one batch of pictures."""
        self._subfolders, self._pictures = cache(_subfolders), cache(_pictures)

    def namesakes(self, own: _Claimant, entry: MaskEntry) -> list[_Claimant]:
        if entry.place.record is None and entry.place.path.parent == own.path.parent:
            return []
        found = {
            path: _Claimant(path, own.label if same_class else path.parent.name)
            for folder, scope, same_class in self._where(own, entry)
            for path in self._pictures(folder, scope).get(_key(own.path.stem), ())
            if path.parent != own.path.parent and path != entry.place.path
        }
        return list(found.values())

    def _where(self, own: _Claimant, entry: MaskEntry) -> Iterator[tuple[Path, _Scope, bool]]:
        """The folders to look in, and whether their pictures are of the same class."""
        picture, label = own
        theirs = _meanings(entry.folders)
        home = next((x for x in picture.parents if _key(x.name) == _key(label or "/")), None)
        if home and names.meaning_of(home.name) not in theirs:
            yield home.parent, "its classes", False
        if home and home != picture.parent:
            yield home, "all below", True
        if theirs and theirs[-1] != names.meaning_of(picture.parent.name):
            named = next(each for each in reversed(entry.folders) if _meanings([each]))
            yield picture.parent.parent / named, "itself", False
        if home and not theirs and any(entry.folders[-1:]):  # A class called masks.
            yield home if entry.place.record else home.with_name(entry.folders[-1]), "itself", False
        for side in filter(_is_split, picture.parents[:3]):
            for other in filter(_is_split, self._subfolders(side.parent)):
                yield other / picture.parent.relative_to(side), "itself", True


def _is_split(folder: Path) -> bool:
    return bool(names.split_within(folder.name)) and names.is_layout_name(folder.name)


def _subfolders(folder: Path) -> list[Path]:
    with suppress(DatasetError):
        return contents(folder, [])[0]
    return []


def _pictures(folder: Path, scope: _Scope) -> dict[str, list[Path]]:
    folders = [each for each, _ in walk(folder, [])] if scope == "all below" else [folder]
    if scope == "its classes":
        folders = [each for each in _subfolders(folder) if names.meaning_of(each.name)]
    stamped = tuple((each, stamp) for each in folders if (stamp := file_stamp(each)))
    settled = all(changed < time.time_ns() - SETTLED_NS for _, (_, changed) in stamped)
    return (_by_stem if settled else _by_stem.__wrapped__)(stamped)


@lru_cache(maxsize=16)
def _by_stem(folders: tuple[tuple[Path, Stamp], ...]) -> dict[str, list[Path]]:
    found = defaultdict[str, list[Path]](list)
    for folder, _ in folders:
        with suppress(DatasetError):
            for path in (folder / entry.name for entry in contents(folder, [])[1]):
                if path.suffix.lower() in PICTURE_SUFFIXES:
                    found[_key(path.stem)].append(path)
    return found
