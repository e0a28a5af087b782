"""Finding a folder's classes and splits: in class folders, a CSV of labels, or annotations."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from core.base.errors import DatasetError, FileError, PathLike, UsageError
from core.base.files import absolute
from core.base.text import counted
from core.data import datasets
from core.data import folder_names as names
from core.data.class_matching import class_key
from core.data.datasets import Dataset, Part, Sample, Skipped, contents
from core.data.folder_names import composed, is_layout_name, split_of, split_within
from core.data.tables import EncodingError, LabelsError, is_table
from core.masks.annotations.yolo import YAML_SUFFIXES
from core.masks.folders import open_mask_folder
from core.masks.matching import Neighbours
from core.masks.strays import masks_among, pictures_in
from core.scanning.labels import ColumnError, Labels, name_within, one_spelling, read_labels

_SEVERAL = "has objects of several classes"
_LAYOUT = (
    "put each class's pictures in a folder of its own, such as chair/ and dalmatian/, "
    "or give a CSV of labels or annotations"
)


def scan_dataset(
    folder: PathLike,
    classes: Sequence[str] | None = None,
    *,
    least_classes: int = 2,
    labels: PathLike | None = None,
    column: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Find the classes in `folder` and their pictures. Only a few that may be masks are decoded.

    The classes are its folders, or come from `labels`: a CSV (see `read_labels` for `column` and
    `encoding`), or an annotation file or folder. A flat folder is searched for those.
    `classes` picks and orders them; otherwise all that have pictures are taken, in sorted order.
    Raises `DatasetError` for an unknown or empty class, or for fewer than `least_classes`.
    """
    root = datasets.data_set_root(folder)
    scan, dataset = _FolderScan(root), None
    folders = scan.class_folders() if labels is None else {}
    named = (path for path in folders if not is_layout_name(path.name))
    if labels is not None:
        dataset = _from_labels(root, Path(labels), column, encoding)
    # Beside loose files, a folder without pictures, such as notebooks/, is no sign of classes.
    elif not any(not scan.skipped or datasets.pictures_below(path, []) for path in named):
        dataset = _from_own_labels(root, column, encoding)
    found = dataset.classes if dataset else sorted({composed(path.name) for path in folders})
    if classes:
        _check_names(root, classes, found)
    elif not dataset and least_classes and len(found) > 1 and all(map(split_of, found)):
        raise DatasetError(root, f"has splits but no classes within them; {_LAYOUT}")
    dataset = dataset or scan.by_folders(folders, classes)
    dataset = dataset.with_classes(classes or found)
    empty = [label for label in classes or found if label not in dataset.classes]
    if classes and empty:
        raise DatasetError(root, f"no pictures in {_quoted(empty)}; every class needs some")
    if len(dataset.classes) < least_classes:
        cause = _too_few(dataset.classes, empty, least_classes, named=bool(classes))
        raise DatasetError(root, ". ".join([cause, *dataset.notes]))
    return dataset


def told_by_layout(root: Path, paths: Sequence[Path]) -> dict[Path, Sample]:
    """Those of a folder's pictures to which splits, tables or annotations give a class or a side.

    Plain class folders tell no more than their names, and are not read again. Raises `FileError`.
    """
    places = {path.parts[len(root.parts) : -1] for path in paths}
    flat = all(is_layout_name(name) for place in places for name in place)
    if not flat and not any(split_of(place[0]) for place in places if place):
        return {}
    return {sample.path: sample for sample in scan_dataset(root, least_classes=0).samples}


class _FolderScan:
    """One try at reading a folder, with what it has left out and what it has to say."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []

    def class_folders(self) -> dict[Path, Part | None]:
        """Each with its side of any split."""
        top = self._picture_folders(self.root)
        sides = {path: split for path in top if (split := split_of(path.name))}
        # With no folders in it, "train" is a class: the vehicle.
        filled = {split: path.name for path, split in sides.items() if contents(path, [])[0]}
        if len(filled) < 2 and not ("train" in filled and len(sides) > 1):
            return dict.fromkeys(top)
        parts: dict[str, Part] = self._parts(filled) if len(filled) > 1 else {"train": "train"}
        used = {path: parts[split] for split in parts for path in sides if sides[path] == split}
        outside = f"outside {' and '.join(path.name for path in used)}"
        self._skip((path for path in top if path not in used), outside)
        return {path: part for side, part in used.items() for path in self._picture_folders(side)}

    def by_folders(self, sides: Mapping[Path, Part | None], named: Sequence[str] | None) -> Dataset:
        """Classes that the user `named` are classes, whatever they look like."""
        beside = [each.path for each in self.skipped if each.reason.startswith("outside")]
        wanted = set(map(composed, named or (folder.name for folder in sides)))
        homes = {folder: label for folder in sides if (label := composed(folder.name)) in wanted}
        samples = [
            Sample(path, name_within(self.root, path), label, sides[folder])
            for folder, label in homes.items()
            for path in datasets.pictures_below(folder, self.skipped)
        ]
        filled = {sample.label for sample in samples}
        self._skip((folder for folder in homes if homes[folder] not in filled), "holds no pictures")
        masks = masks_among([sample.path for sample in samples], homes)
        masks = {path: place for path, place in masks.items() if not (named and place in homes)}
        self._skip(dict.fromkeys(masks.values()), "masks, not pictures")
        own = {path for path in beside if is_layout_name(path.name) and not split_of(path.name)}
        own |= set(masks.values())
        source = next(iter(own)) if len(own) == 1 and os.path.isdir(*own) else self.root
        return self._dataset([x for x in samples if x.path not in masks], source if own else None)

    def by_tables(self, tables: Mapping[Path, Labels]) -> Dataset:
        root, read = self.root, [each.dataset for each in tables.values()]
        listed = [replace(x, name=name_within(root, x.path)) for one in read for x in one.samples]
        said = (name_within(root, path) if len(tables) > 1 else path.name for path in tables)
        self.notes.append(f"The classes come from {' and '.join(said)}.")
        pictures, files = dict[Path, int](), dict[Path, Path]()
        for path, each in tables.items():
            self.notes += each.dataset.notes
            self.skipped += [Skipped(path, str(problem)) for problem in each.problems]
            pictures[each.dataset.root] = each.unlabelled + len(each.dataset.samples)
            files |= {sample.path: path for sample in each.dataset.samples if len(tables) > 1}
        if (unlabelled := sum(pictures.values()) - len(listed)) > 0:
            self.notes.append(f"Left out for want of a label: {counted(unlabelled, 'picture')}.")
        times = Counter(sample.path for sample in listed)
        self._skip((path for path in times if times[path] > 1), "is in several tables")
        once = [sample for sample in one_spelling(listed) if times[sample.path] == 1]
        inside = (path.name for path in contents(root, [])[0] if is_layout_name(path.name))
        masks = root if any(map(names.names_markup, inside)) else None
        encoding = max((each.encoding for each in read), default="")
        heading = max((each.heading for each in read), default="")
        found = self._dataset(self._sided(once, files), masks)
        return replace(found, labels=tuple(tables), encoding=encoding, heading=heading)

    def by_annotations(self, source: Path) -> Dataset | None:
        if not (paths := [x for x in pictures_in(self.root) if not _is_preview(x, self.root)]):
            return None
        folder, near, samples = open_mask_folder(source), Neighbours(), []
        files, spellings, errors = dict[Path, Path](), dict[str, str](), list[FileError]()
        for path in paths:
            try:
                found = place.labels() if (place := folder.place_of(path, None, near)) else []
            except FileError as error:
                errors.append(error)
                self._skip([path], str(error))
                continue
            classes = {spellings.setdefault(class_key(x), composed(x)) for x in found}
            if len(classes) == 1:
                samples.append(Sample(path, name_within(self.root, path), classes.pop()))
                if place and place.record:
                    files[path] = place.path
            else:
                self._skip([path], _SEVERAL if classes else "has no annotated object")
        if not spellings:
            if errors:
                raise DatasetError(errors[0].path, errors[0].cause)
            return None
        self.notes.append("The classes come from the annotations.")
        if several := sum(each.reason == _SEVERAL for each in self.skipped):
            count = counted(several, "picture")
            self.notes.append(f"Left out for having objects of several classes: {count}.")
        return replace(self._dataset(self._sided(samples, files), source), labels=(source,))

    def _picture_folders(self, folder: Path) -> list[Path]:
        """Its folders, or those of its images/ if only the likes of masks/ lie beside that."""
        top = self._subfolders(folder)
        within = [path for path in top if names.names_pictures(path.name)]
        if len(within) != 1 or any(names.meaning_of(path.name) for path in top):
            return top
        if len(contents(within[0], [])[0]) < 2:
            return top
        self._skip((path for path in top if path != within[0]), f"outside {within[0].name}")
        return self._subfolders(within[0])

    def _subfolders(self, folder: Path) -> list[Path]:
        folders, files = contents(folder, self.skipped)
        self._skip((folder / each.name for each in files), "not in a class's folder")
        return folders

    def _sided(self, samples: list[Sample], files: Mapping[Path, Path]) -> list[Sample]:
        """With the splits that their folders name, or else the `files` that list them."""
        splits, found = {}, []
        for sample in samples:
            folders, file = sample.name.split("/")[:-1], files.get(sample.path, Path())
            for name in (*filter(is_layout_name, folders), file.stem):
                if split := split_within(name):
                    splits[split] = name
                    found.append((sample, split))
                    break
        if len(splits) < 2 or len(found) < len(samples):
            return samples
        parts = self._parts(splits)
        return [replace(sample, part=parts[split]) for sample, split in found if split in parts]

    def _parts(self, splits: Mapping[str, str]) -> dict[str, Part]:
        """The side of each of two or three splits that is used. `splits` has the user's names."""
        first, *unused, last = (each for each in ("train", "val", "test") if each in splits)
        sentence = f"{splits[first]} is trained on, and {splits[last]} is held out"
        sentence += "".join(f"; {splits[each]} is not used" for each in unused)
        self.notes.append(f"{datasets.GIVEN_SPLIT}: {sentence}.")
        return {first: "train", last: "test"}

    def _skip(self, paths: Iterable[Path], reason: str) -> None:
        self.skipped += [Skipped(path, reason) for path in paths]

    def _dataset(self, samples: list[Sample], masks: Path | None) -> Dataset:
        classes = tuple(sorted({sample.label for sample in samples}, key=datasets.natural_key))
        skipped, notes = tuple(self.skipped), tuple(self.notes)
        return Dataset(self.root, classes, tuple(samples), skipped, notes, masks)


def _from_labels(root: Path, path: Path, column: str | None, encoding: str | None) -> Dataset:
    """By a table or by annotations that the user named."""
    annotates = path.suffix.lower() in (".json", ".xml", *YAML_SUFFIXES)
    if is_table(path) or not (annotates or os.path.isdir(path)):  # noqa: PTH112 (never raises)
        return _FolderScan(root).by_tables({path: read_labels(path, root, encoding).labels(column)})
    if dataset := _FolderScan(root).by_annotations(path):
        return dataset
    raise DatasetError(path, f"annotates no picture in {root} with a class")


def _from_own_labels(root: Path, column: str | None, encoding: str | None) -> Dataset | None:
    """By its annotations, its one table, or a table for each split. None if it has no such."""
    failure = None
    for source in (root, *_beside(root)):
        try:
            if dataset := _FolderScan(root).by_annotations(source):
                return dataset
        except DatasetError as error:  # Files of the pictures' names may be something else.
            failure = failure or error
    inside = (path for path in contents(root, [])[0] if is_layout_name(path.name))
    splits = {split: path for path in inside if (split := split_within(path.name))}
    for folders in ([root], splits.values()):
        found: dict[Path, Labels] = {}
        for path, split in (each for folder in folders for each in _tables_in(folder).items()):
            try:
                table = read_labels(path, splits.get(split, path.parent), encoding)
                found[path] = table.labels(column, least_classes=0)
            except (EncodingError, ColumnError):
                raise
            except (LabelsError, DatasetError):
                continue  # Nobody said that it holds labels.
        if len((dataset := _FolderScan(root).by_tables(found)).classes) > 1:
            return dataset
    if failure:
        raise failure
    return None


def _tables_in(folder: Path) -> dict[Path, str]:
    """Its only one, or else those such as train.csv and test.csv. Each with any split it names."""
    found = [folder / each.name for each in contents(folder, [])[1] if is_table(Path(each))]
    found = [path for path in found if path.suffix.lower() != ".json"] or found
    tables = {path: split_within(path.stem) or "" for path in found}
    named = {path: split for path, split in tables.items() if split or len(tables) == 1}
    return named if len(set(named.values())) == len(named) else {}


def _beside(root: Path) -> list[Path]:
    """Where tools keep the annotations of their folder of pictures, or of one split in that."""
    folder = absolute(root)
    folder = folder.parent if split_within(folder.name) else folder
    if not names.names_pictures(folder.name):
        return []
    usual = ("SegmentationClass", "annotations", "Annotations", "labels")
    paths = [folder.parent / each for each in (*usual, "annotations.json", "annotations.xml")]
    return [path for path in paths if os.path.lexists(path)]


def _is_preview(path: Path, root: Path) -> bool:
    return any("visuali" in each.lower() for each in path.parts[len(root.parts) : -1])


def _check_names(root: Path, classes: Sequence[str], found: Sequence[str]) -> None:
    if isinstance(classes, str):
        raise UsageError(f"Give the classes as a list of names, not the single text {classes!r}.")
    if twice := [label for label, count in Counter(classes).items() if count > 1]:
        raise UsageError(f"Name each class once; {_quoted(twice)} came more than once.")
    if unknown := [label for label in classes if composed(label) not in map(composed, found)]:
        cure = f"the classes here are {_quoted(found)}" if found else _LAYOUT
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
