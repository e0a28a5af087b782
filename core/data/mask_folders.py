"""What a folder of masks or annotations holds, and which of it belongs to which picture."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, get_args

from core.base.errors import DatasetError, MaskError, PathLike, PictureError
from core.base.files import open_ordinary
from core.base.progress import OnProgress, Progress, ignore_progress, tracked
from core.base.workers import call_in_worker
from core.data import folder_names as names
from core.data.annotations.cvat import index_cvat
from core.data.annotations.voc import map_classes
from core.data.annotations.yolo import yolo_classes
from core.data.caltech import OUTLINES, outline_files
from core.data.datasets import clutter_reason, entries_of
from core.data.mask_places import Format, MaskPlace
from core.data.stray_masks import look_like_masks
from core.imaging.decoding import PICTURE_SUFFIXES, open_upright
from core.imaging.mask_readings import MaskLevels, MaskReading, likely_readings

if TYPE_CHECKING:
    from core.data.annotations.coco import CocoRecord
    from core.data.annotations.cvat import CvatRecord

ANNOTATION_SUFFIXES = (".json", ".xml", ".txt", ".yaml", ".yml")

_MASK_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif", ".pgm", ".pbm")
_LABELME_KEYS = (b'"shapes"', b'"imagePath"', b'"imageData"')
_COCO_KEYS = (b'"images"', b'"annotations"', b'"categories"', b'"licenses"', b'"info"')
_COCO_WITHOUT_OUTLINES = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")
_SURVEYED = 32
_SETTLED_NS = 2_000_000_000  # File systems keep times no finer than this.
_LONG_READ = 20_000_000

_Stamp = tuple[int, int] | None


@dataclass(frozen=True, slots=True)
class _MaskEntry:
    """`folders` lead to it from the masks folder, or are part of its name in a record."""

    place: MaskPlace
    folders: tuple[str, ...]
    stem: str

    @property
    def rank(self) -> tuple[bool, int, bool, bool]:
        """Lower is better. A map of instances cannot tell their classes."""
        path, kind = self.place.path, self.place.format
        doubtful = kind == "mask images" and _among_pictures(self.folders)
        return (
            doubtful,
            get_args(Format).index(kind),
            _holds_instances(path),
            path.suffix.lower() != ".png",
        )


class MaskFolder:
    """A folder, or one annotation file, indexed by the stems of the pictures that it speaks of."""

    def __init__(self, path: Path, progress: OnProgress = ignore_progress) -> None:
        self.path = path
        self.problems: list[MaskError] = []
        """Files that may speak of any picture, and cannot be read."""
        self._entries: dict[str, list[_MaskEntry]] = defaultdict(list)
        self._listed_folders: set[str] = set()
        """The last folder of each name in a record."""
        self._stamps: dict[Path, _Stamp] = {}
        self._started = time.time_ns()
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            self._root = path
            self._walk(progress)
        elif path.suffix.lower() in (".yaml", ".yml") and os.path.lexists(path):
            self._root = path.parent
            self._walk(progress)
        else:
            self._root = path.parent
            self._take_alone(progress)

    def is_current(self) -> bool:
        return all(
            stamp and stamp == _stamp(path) and stamp[1] < self._started - _SETTLED_NS
            for path, stamp in list(self._stamps.items())
        )

    @cached_property
    def readings(self) -> list[MaskReading]:
        """The plausible ones for all its mask images, the likeliest first."""
        places = [entry.place for each in self._entries.values() for entry in each]
        self._stamps |= {place.path: _stamp(place.path) for place in _sample(places)}
        return readings_of(places)

    def places_of(
        self, pictures: Iterable[tuple[Path, str | None]]
    ) -> Iterator[MaskPlace | MaskError | None]:
        """For each (picture, class), where its mask is, or why that cannot be told."""
        neighbours = _Neighbours()
        for path, label in pictures:
            picture = Path(os.path.normpath(path.absolute()))
            try:
                place = self._place_of(picture, label, neighbours) or self._caltech(picture, label)
                yield place or next(iter(self.problems), None)
            except MaskError as error:
                yield error

    def _take_alone(self, progress: OnProgress) -> None:
        if not os.path.lexists(self.path):
            cause = (
                "is not a folder of masks or an annotation file: there is no such folder or file"
            )
            raise MaskError(self.path, cause)
        if (kind := format_of_file(self.path)) is None:
            raise MaskError(self.path, "is neither a folder of masks nor an annotation file")
        self._stamps[self.path] = _stamp(self.path)
        self._add({self.path: kind}, (), progress)
        if self.problems:
            raise self.problems[0]

    def _walk(self, progress: OnProgress) -> None:
        waiting, seen = [self._root], set[Path]()
        while waiting:
            folder = waiting.pop()
            if (real := folder.resolve()) in seen:
                continue
            seen.add(real)
            progress(Progress("Looking for masks", 0, 0))
            self._stamps[folder], within = _stamp(folder), folder.relative_to(self._root).parts
            try:
                entries = [each for each in entries_of(folder) if not clutter_reason(each.name)]
            except DatasetError as error:
                if folder == self._root:
                    raise MaskError(folder, error.cause) from error
                continue
            paths = {folder / each.name: os.path.isdir(each) for each in entries}  # noqa: PTH112
            # A link upwards is a loop.
            above = [p for p in paths if paths[p] and real.is_relative_to(p.resolve())]
            waiting += [path for path in paths if paths[path] and path not in above]
            files = [path for path in paths if not paths[path]]
            self._add(_formats(files, (self._root.name, *within)), within, progress)

    def _add(
        self, files: dict[Path, Format], within: tuple[str, ...], progress: OnProgress
    ) -> None:
        kinds, homes = set(files.values()), self._homes(within)
        try:
            yolo = yolo_classes(homes) if "YOLO" in kinds else None
            classes = map_classes(homes) if "mask images" in kinds else ()
        except MaskError as error:
            self.problems.append(error)
            return
        for path, kind in files.items():
            if kind in ("COCO", "CVAT"):
                progress(Progress(f"Reading {path.name}", 0, 0))
                self._add_records(path, kind, within)
                continue
            place = MaskPlace(path, kind, None, yolo, () if _holds_instances(path) else classes)
            stem = path.stem
            if stem.lower().endswith(PICTURE_SUFFIXES):  # As in tom.jpg.json.
                stem = stem.rpartition(".")[0]
            for each in {stem, names.without_mask_ending(stem)}:
                self._entries[_key(each)].append(_MaskEntry(place, within, stem))

    def _add_records(self, path: Path, kind: Format, within: tuple[str, ...]) -> None:
        self._stamps[path] = _stamp(path)
        try:
            records = _records(path, kind, self._stamps[path])
        except MaskError as error:
            self.problems.append(error)
            return
        split = names.split_within(path.stem)
        for record in records:
            *folders, name = record.name.replace("\\", "/").split("/")
            stem = name.rpartition(".")[0] if name.lower().endswith(PICTURE_SUFFIXES) else name
            entry = _MaskEntry(
                MaskPlace(path, kind, record), (*within, split or "", *folders), stem
            )
            self._entries[_key(stem)].append(entry)
            self._listed_folders.update(folders[-1:])

    def _homes(self, within: tuple[str, ...]) -> list[Path]:
        """Where a list of classes may lie: from the files' folder up to the data set's."""
        homes = [self._root.joinpath(*within[:depth]) for depth in range(len(within), -1, -1)]
        while names.is_layout_name(homes[-1].name) and len(homes) < len(within) + 3:
            homes.append(homes[-1].parent)
        return homes

    def _caltech(self, picture: Path, label: str | None) -> MaskPlace | None:
        for outlines in (self.path, self.path / OUTLINES):
            for category in dict.fromkeys([label or picture.parent.name, picture.parent.name]):
                for path in outline_files(outlines, category, picture.stem):
                    if os.path.lexists(path):
                        return MaskPlace(path, "Caltech101")
        return None

    def _place_of(self, picture: Path, label: str | None, near: "_Neighbours") -> MaskPlace | None:
        entries = self._candidates(picture, label)
        for entry in entries:
            claim, tied = _claim(entry, picture, label), list[Path]()
            for rival, rival_label in near.namesakes(picture, label, entry):
                if self._candidates(rival, rival_label)[:1] == [entry]:
                    rivals_claim = _claim(entry, rival, rival_label)
                    if rivals_claim > claim:
                        break
                    tied += [rival] * (rivals_claim == claim)
            else:
                _refuse_doubt(entry, entries, picture, label, tied)
                return entry.place
        return None

    def _candidates(self, picture: Path, label: str | None) -> list[_MaskEntry]:
        """Those that could be the picture's, the best first."""
        entries = [
            entry
            for entry in self._entries.get(_key(picture.stem), ())
            if _fits(entry, picture, label) and not _is_itself(entry, picture)
        ]
        folder = picture.parent.name
        if folder in self._listed_folders and not names.is_layout_name(folder):
            # The records know this folder, so one in another speaks of another picture.
            entries = [
                x
                for x in entries
                if x.folders[-1:] in ((), ("",), (folder,))
                or not x.place.record
                or names.is_layout_name(x.folders[-1])
            ]
        return sorted(entries, key=lambda entry: _preference(entry, picture, label))


def open_mask_folder(path: PathLike, progress: OnProgress = ignore_progress) -> MaskFolder:
    """The index from the last call, if nothing has changed since. Raises `MaskError`."""
    slot = _slot(Path(os.path.normpath(Path(path).absolute())))
    if not slot.folder or not slot.folder.is_current():
        slot.folder = MaskFolder(slot.path, progress)
    return slot.folder


@dataclass
class _Slot:
    path: Path
    folder: MaskFolder | None = field(default=None, init=False)


_slot = lru_cache(maxsize=4)(_Slot)


def readings_of(
    places: Sequence[MaskPlace], progress: OnProgress = ignore_progress
) -> list[MaskReading]:
    """The plausible readings of the mask images among `places`, judged by an even sample."""

    def levels() -> Iterator[MaskLevels]:
        sample = _sample(places)
        for place in tracked(sample, "Reading a few masks", len(sample), progress):
            with suppress(PictureError, ValueError):  # It is reported when its turn comes.
                yield MaskLevels(open_upright(place.path).image)

    return likely_readings(levels())


def format_of_file(path: Path) -> Format | None:
    """The annotation format that a file's suffix and first bytes suggest."""
    suffix, head = path.suffix.lower(), b""
    if suffix not in (".json", ".xml"):
        return "YOLO" if suffix == ".txt" else None
    with suppress(OSError), open_ordinary(path) as file:
        head = file.read(4096).replace(b"\0", b"")
    if suffix == ".xml":
        return "CVAT" if b"<annotations" in head or b"DOCTYPE annotations" in head else "Pascal VOC"
    many = any(key in head for key in _COCO_KEYS)
    return "COCO" if many and not any(key in head for key in _LABELME_KEYS) else "LabelMe"


def _formats(files: list[Path], folders: tuple[str, ...]) -> dict[Path, Format]:
    """Of one folder's files, those that may be masks or annotations."""
    found: dict[Path, Format] = {
        path: kind
        for path in files
        if (kind := format_of_file(path))
        and not (kind == "COCO" and path.name.startswith(_COCO_WITHOUT_OUTLINES))
    }
    of_pictures = _among_pictures(folders[1:])
    of_masks = not of_pictures and any(map(names.names_masks, folders))
    annotated = {path.stem for path in found}
    images = [
        path
        for path in files
        if path.suffix.lower() in PICTURE_SUFFIXES
        and (
            of_masks
            or names.without_mask_ending(path.stem) != path.stem
            # Beside an annotation of its name, it is what was annotated.
            or (path.suffix.lower() in _MASK_SUFFIXES and path.stem not in annotated)
        )
    ]
    if of_pictures and not look_like_masks(images[:1]):  # The masks of a class called photos do.
        images = [path for path in images if names.without_mask_ending(path.stem) != path.stem]
    return found | dict.fromkeys(images, "mask images")


def _among_pictures(folders: Sequence[str]) -> bool:
    """Whether the last of them that names pictures or masks names pictures."""
    said = [each for each in folders if names.names_masks(each) or names.names_pictures(each)]
    return any(map(names.names_pictures, said[-1:]))


def _sample(places: Sequence[MaskPlace]) -> list[MaskPlace]:
    images = [each for each in places if each.format == "mask images" and not each.map_classes]
    return sorted(images, key=lambda place: place.path)[:: -(-len(images) // _SURVEYED) or 1]


@lru_cache(maxsize=8)
def _records(path: Path, kind: Format, stamp: _Stamp) -> "Sequence[CocoRecord | CvatRecord]":
    from core.data.annotations.coco import index_coco

    index: Callable[[Path], Sequence[CocoRecord | CvatRecord]]
    index = index_coco if kind == "COCO" else index_cvat
    # Parsing holds the interpreter lock, which a window on the main thread cannot spare.
    if stamp and stamp[0] > _LONG_READ and threading.current_thread() != threading.main_thread():
        return call_in_worker(index, path)
    return index(path)


def _stamp(path: Path) -> _Stamp:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def _key(stem: str) -> str:
    return names.composed(stem).casefold()


def _holds_instances(path: Path) -> bool:
    return path.parent.name.lower().endswith(("object", "instance", "instances"))


def _meanings(folders: Iterable[str]) -> list[str]:
    return list(
        dict.fromkeys(m for each in folders if (m := names.meaning_of(each)) not in ("", ".", ".."))
    )


def _own_meanings(picture: Path) -> list[str]:
    return [meaning for each in picture.parent.parts[1:] if (meaning := names.meaning_of(each))]


def _fits(entry: _MaskEntry, picture: Path, label: str | None) -> bool:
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


def _is_itself(entry: _MaskEntry, picture: Path) -> bool:
    path = entry.place.path
    return path.name == picture.name and os.path.realpath(path) == os.path.realpath(picture)


def _claim(entry: _MaskEntry, picture: Path, label: str | None) -> tuple[int, int, int]:
    """How much of the picture's path the entry repeats: in meaning, in its name, and in folders."""
    own = {*_own_meanings(picture), names.meaning_of(label or "")}
    shared = sum(meaning in own for meaning in _meanings(entry.folders))
    record, name = entry.place.record, names.composed(picture.name)
    whole = record is not None and names.composed(PurePosixPath(record.name).name) == name
    same = whole + (names.composed(entry.stem) == names.composed(picture.stem))
    pairs = zip(reversed(entry.folders), reversed(picture.parent.parts), strict=False)
    equal = [_key(theirs) == _key(ours) for theirs, ours in pairs]
    return shared, same, [*equal, False].index(False)


def _preference(entry: _MaskEntry, picture: Path, label: str | None) -> tuple[object, ...]:
    """Lower is better."""
    shared, same, repeated = _claim(entry, picture, label)
    record = entry.place.record
    of_class = label in (record.labels if record else entry.folders)
    strangers = len(_meanings(entry.folders)) - shared
    filed_as_such = not record and label in entry.folders and not names.meaning_of(label)
    return -shared, not filed_as_such, entry.rank, strangers, not of_class, -same, -repeated


def _refuse_doubt(
    entry: _MaskEntry,
    entries: list[_MaskEntry],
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


class _Neighbours:
    """Pictures of the same stem in other classes and splits, which could claim the same mask."""

    def __init__(self) -> None:
        self._stems: dict[tuple[Path, bool], dict[str, list[Path]]] = {}
        self._folders: dict[Path, list[Path]] = {}

    def namesakes(
        self, picture: Path, label: str | None, entry: _MaskEntry
    ) -> Iterator[tuple[Path, str | None]]:
        """Each with its class."""
        if entry.place.record is None and entry.place.path.parent == picture.parent:
            return
        theirs, key = _meanings(entry.folders), _key(picture.stem)
        home = next(
            (each for each in picture.parents if _key(each.name) == _key(label or "/")), None
        )
        found: dict[Path, str | None] = {}
        if home and names.meaning_of(home.name) not in theirs:
            found |= {p: p.parent.name for p in self._below(home.parent, False).get(key, ())}
        if home and home != picture.parent:
            found |= dict.fromkeys(self._below(home, True).get(key, ()), label)
        if theirs and theirs[-1] != names.meaning_of(picture.parent.name):
            other = picture.parent.parent / next(x for x in entry.folders[::-1] if _meanings([x]))
            found |= dict.fromkeys(self._in(other).get(key, ()), other.name)
        if home and not theirs and entry.folders and entry.folders[-1]:  # A class called masks.
            other = home.with_name(entry.folders[-1]) if entry.place.record is None else home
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
            stamped = tuple((each, _stamp(each)) for each in folders())
            newest = max((stamp[1] for _, stamp in stamped if stamp), default=0)
            settled = newest < time.time_ns() - _SETTLED_NS
            self._stems[name] = (_by_stem if settled else _by_stem.__wrapped__)(stamped)
        return self._stems[name]


@lru_cache(maxsize=16)
def _by_stem(folders: tuple[tuple[Path, _Stamp], ...]) -> dict[str, list[Path]]:
    found = defaultdict[str, list[Path]](list)
    for folder, _ in folders:
        with suppress(DatasetError):
            for path in (folder / entry.name for entry in entries_of(folder)):
                if path.suffix.lower() in PICTURE_SUFFIXES:
                    found[_key(path.stem)].append(path)
    return found
