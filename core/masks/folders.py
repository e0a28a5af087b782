"""What a folder of masks or annotations holds: its index, and how its images are read."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from core.base.errors import MaskError, PathLike, PictureError
from core.base.files import Stamp, absolute, file_stamp
from core.base.progress import OnProgress, Progress, ignore_progress, tracked
from core.base.workers import call_in_worker
from core.data import folder_names as names
from core.data.class_matching import names_for
from core.data.datasets import Skipped, walk
from core.imaging.decoding import PICTURE_SUFFIXES, open_upright
from core.masks.annotations.coco import index_coco
from core.masks.annotations.cvat import index_cvat
from core.masks.annotations.voc import map_class_files, map_classes
from core.masks.annotations.yolo import YAML_SUFFIXES, yolo_class_files, yolo_classes
from core.masks.matching import SETTLED_NS, MaskIndex, Neighbours
from core.masks.places import Format, MaskPlace, Record, caltech_place, format_of_file
from core.masks.readings import MaskLevels, MaskReading, likely_readings
from core.masks.strays import look_like_masks

ANNOTATION_SUFFIXES = (".json", ".xml", ".txt", *YAML_SUFFIXES)

_MASK_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif", ".pgm", ".pbm")
_COCO_WITHOUT_OUTLINES = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")
_SURVEYED = 32
_LONG_READ = 20_000_000
_Listed = tuple[Sequence[Record], set[str]]


class MaskFolder:
    """A folder, or one annotation file, indexed by the stems of the pictures that it speaks of."""

    def __init__(self, path: Path, progress: OnProgress = ignore_progress) -> None:
        self.path = path
        self.index = MaskIndex()
        self.problems: list[MaskError] = []
        """Files that may speak of any picture, and cannot be read."""
        self._class_names: dict[Path, tuple[str, ...]] = {}
        self._stamps: dict[Path, Stamp | None] = {}
        self._started = time.time_ns()
        self._root = path if os.path.isdir(path) else path.parent  # noqa: PTH112 (never raises)
        self._yaml = [path] if path.suffix.lower() in YAML_SUFFIXES else []
        if not os.path.lexists(path):
            what = "is not a folder of masks or an annotation file"
            raise MaskError(path, f"{what}: there is no such folder or file")
        if self._root == path or self._yaml:
            self._walk(progress)
        elif kind := format_of_file(path):
            self._add({path: kind}, (), progress)
            if self.problems:
                raise self.problems[0]
        else:
            raise MaskError(path, "is neither a folder of masks nor an annotation file")

    def is_current(self) -> bool:
        return all(
            stamp and stamp == file_stamp(path) and stamp[1] < self._started - SETTLED_NS
            for path, stamp in list(self._stamps.items())
        )

    @cached_property
    def readings(self) -> list[MaskReading]:
        """The plausible ones for all its mask images, the likeliest first."""
        self._watch(place.path for place in _sample(self.index.places))
        return readings_of(self.index.places)

    def place_of(self, picture: Path, label: str | None, near: Neighbours) -> MaskPlace | None:
        """Where a picture of this class has its mask. Raises `MaskError` if that cannot be told."""
        picture = absolute(picture)
        place = self.index.place_of(picture, label, near)
        if place and place.record and label:
            known = names_for(label, self._class_names[place.path])
            return replace(place, class_names=tuple(sorted(known)))
        place = place or caltech_place(self.path, picture, label)
        if place is None and self.problems:
            raise MaskError(self.problems[0].path, self.problems[0].cause)
        return place

    def _watch(self, paths: Iterable[Path]) -> None:
        self._stamps |= {path: file_stamp(path) for path in paths}

    def _walk(self, progress: OnProgress) -> None:
        skipped: list[Skipped] = []
        for folder, entries in walk(self._root, skipped):
            progress(Progress("Looking for masks", 0, 0))
            self._watch([folder])
            files, within = list(map(Path, entries)), folder.relative_to(self._root).parts
            self._add(_formats(files, (self._root.name, *within)), within, progress)
        if self._root not in self._stamps:  # It could not be read.
            raise MaskError(self._root, skipped[0].reason)

    def _add(
        self, files: dict[Path, Format], within: tuple[str, ...], progress: OnProgress
    ) -> None:
        kinds, above = set(files.values()), _folders_up(self._root, within)
        lists = self._yaml + yolo_class_files(above) if "YOLO" in kinds else []
        # A file that is mended in place leaves its folder's stamp as it was.
        if len(self._stamps) + len(files) <= _SURVEYED:  # One may be COCO, too broken to tell.
            self._watch(files)
        self._watch(lists + (map_class_files(above) if "mask images" in kinds else []))
        try:
            yolo = yolo_classes(lists) if "YOLO" in kinds else None
            classes = map_classes(above) if "mask images" in kinds else ()
        except MaskError as error:
            self.problems.append(error)
            return
        for path, kind in files.items():
            if kind in ("COCO", "CVAT"):
                progress(Progress(f"Reading {path.name}", 0, 0))
                self._add_records(path, kind, within)
            else:
                named = () if names.names_instances(path.parent.name) else classes
                self.index.add(MaskPlace(path, kind, None, yolo, named), within)

    def _add_records(self, path: Path, kind: Format, within: tuple[str, ...]) -> None:
        self._watch([path])
        try:
            records, classes = _records(path, kind, self._stamps[path])
        except MaskError as error:
            self.problems.append(error)
            return
        self._class_names[path] = tuple(sorted(classes))
        for record in records:
            self.index.add(MaskPlace(path, kind, record), within)


def open_mask_folder(path: PathLike, progress: OnProgress = ignore_progress) -> MaskFolder:
    """The index from the last call, if nothing has changed since. Raises `MaskError`."""
    latest = _latest_index(path := absolute(path))
    if not latest or not latest[0].is_current():
        latest[:] = [MaskFolder(path, progress)]
    return latest[0]


@lru_cache(maxsize=4)
def _latest_index(path: Path) -> list[MaskFolder]:
    return []


def _folders_up(root: Path, within: tuple[str, ...]) -> list[Path]:
    """Where a list of classes may lie: from a folder within `root` up to the data set's."""
    found = [root.joinpath(*within[:depth]) for depth in range(len(within), -1, -1)]
    while names.is_layout_name(found[-1].name) and len(found) < len(within) + 3:
        found.append(found[-1].parent)
    return found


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


def _formats(files: list[Path], folders: tuple[str, ...]) -> dict[Path, Format]:
    """Of one folder's files, those that may be masks or annotations."""
    found: dict[Path, Format] = {
        path: kind
        for path in files
        if (kind := format_of_file(path))
        and not (kind == "COCO" and path.name.startswith(_COCO_WITHOUT_OUTLINES))
    }
    of_pictures = names.among_pictures(folders[1:])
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


def _sample(places: Sequence[MaskPlace]) -> list[MaskPlace]:
    images = [each for each in places if each.format == "mask images" and not each.map_classes]
    return sorted(images, key=lambda place: place.path)[:: -(-len(images) // _SURVEYED) or 1]


@lru_cache(maxsize=8)
def _records(path: Path, kind: Format, stamp: Stamp | None) -> _Listed:
    index: Callable[[Path], _Listed] = index_coco if kind == "COCO" else index_cvat
    # Parsing holds the interpreter lock, which a window on the main thread cannot spare.
    if stamp and stamp[0] > _LONG_READ and threading.current_thread() != threading.main_thread():
        return call_in_worker(index, path)
    return index(path)
