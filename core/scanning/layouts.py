"""Finding a folder's classes and splits: in class folders, a CSV of labels, or annotations."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.errors import DatasetError, FileError, PathLike, UsageError
from core.base.files import absolute
from core.base.text import counted
from core.data import folder_names
from core.data.class_matching import class_key
from core.data.datasets import (
    Dataset,
    Part,
    Sample,
    Skipped,
    clutter_reason,
    data_set_root,
    entries_of,
    list_pictures,
    natural_key,
    split_parts,
)
from core.data.folder_names import composed, is_layout_name, split_of
from core.data.tables import EncodingError, LabelsError, is_table
from core.masks.annotations.yolo import YAML_SUFFIXES
from core.masks.folders import open_mask_folder
from core.masks.places import MaskPlace
from core.masks.strays import masks_among
from core.scanning.labels import ColumnError, Labels, one_spelling, read_labels

_SEVERAL = "has objects of several classes"
_LAYOUT = (
    "put each class's pictures in a folder of its own, such as chair/ and dalmatian/, "
    "or give a CSV of labels or annotations"
)


@dataclass(frozen=True)
class _ClassFolder:
    path: Path
    part: Part | None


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
    root, skipped, notes = data_set_root(folder), list[Skipped](), list[str]()
    found = {} if labels is not None else _class_folders(root, skipped, notes)
    dataset = None
    named = (x for name in found if not is_layout_name(name) for x in found[name])
    # Beside loose files, a folder without pictures, such as notebooks/, is no sign of classes.
    if not any(not skipped or _samples(root, "", [folder], []) for folder in named):
        dataset = _scan_flat(root, labels, column, encoding)
    if classes:
        _check_names(root, classes, dataset.classes if dataset else sorted(found))
    elif not dataset and least_classes and len(found) > 1 and all(map(split_of, found)):
        raise DatasetError(root, f"has splits but no classes within them; {_LAYOUT}")
    names = [composed(label) for label in classes or sorted(found)]
    if dataset is None:
        dataset = _from_class_folders(
            root, {name: found[name] for name in names}, skipped, notes, bool(classes)
        )
    empty = [label for label in names if label not in map(composed, dataset.classes)]
    if classes and empty:
        raise DatasetError(root, f"no pictures in {_quoted(empty)}; every class needs some")
    dataset = dataset.with_classes(classes) if classes else dataset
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


def _class_folders(
    root: Path, skipped: list[Skipped], notes: list[str]
) -> dict[str, list[_ClassFolder]]:
    top = _picture_folders(root, skipped)
    # With no folders in it, "train" is a class: the vehicle.
    sides = {path: split for path in top if (split := split_of(path.name))}
    filled = {split: path.name for path, split in sides.items() if _subfolders(path, [])}
    folders = [_ClassFolder(path, None) for path in top]
    if len(filled) > 1 or ("train" in filled and len(sides) > 1):
        parts: dict[str, Part] = {"train": "train"}
        if len(filled) > 1:
            parts, sentence = split_parts(filled)
            notes.append(sentence)
        used = [path for path in sides if sides[path] in parts]
        used.sort(key=lambda path: parts[sides[path]] == "test")
        outside = f"outside {' and '.join(path.name for path in used)}"
        skipped += [Skipped(path, outside) for path in top if path not in used]
        folders = [
            _ClassFolder(path, parts[sides[side]])
            for side in used
            for path in _picture_folders(side, skipped)
        ]
    found: dict[str, list[_ClassFolder]] = {}
    for each in folders:
        found.setdefault(composed(each.path.name), []).append(each)
    return found


def _picture_folders(folder: Path, skipped: list[Skipped]) -> list[Path]:
    """Its folders, or those of its images/ if only the likes of masks/ lie beside that."""
    top = _subfolders(folder, skipped)
    within = [path for path in top if folder_names.names_pictures(path.name)]
    if len(within) != 1 or any(folder_names.meaning_of(path.name) for path in top):
        return top
    if len(_subfolders(within[0], [])) < 2:
        return top
    skipped += [Skipped(path, f"outside {within[0].name}") for path in top if path != within[0]]
    return _subfolders(within[0], skipped)


def _from_class_folders(
    root: Path,
    found: dict[str, list[_ClassFolder]],
    skipped: list[Skipped],
    notes: list[str],
    named: bool,
) -> Dataset:
    """Classes that the user `named` are classes, whatever they look like."""
    beside = [each.path for each in skipped if each.reason.startswith("outside")]
    samples = [each for label in found for each in _samples(root, label, found[label], skipped)]
    filled = {sample.label for sample in samples}
    skipped += [
        Skipped(each.path, "holds no pictures")
        for label in found
        if label not in filled
        for each in found[label]
    ]
    homes = {each.path: label for label in found for each in found[label]}
    masks = masks_among([sample.path for sample in samples], homes)
    masks = {path: place for path, place in masks.items() if not (named and place in homes)}
    skipped += [Skipped(path, "masks, not pictures") for path in dict.fromkeys(masks.values())]
    samples = [sample for sample in samples if sample.path not in masks]
    own = {path for path in beside if is_layout_name(path.name) and not split_of(path.name)}
    own |= set(masks.values())
    source = next(iter(own)) if len(own) == 1 and os.path.isdir(*own) else root
    kept = tuple(dict.fromkeys(sample.label for sample in samples))
    return Dataset(
        root, kept, tuple(samples), tuple(skipped), tuple(notes), source if own else None
    )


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


def _samples(
    root: Path, label: str, folders: list[_ClassFolder], skipped: list[Skipped]
) -> list[Sample]:
    samples = []
    for folder in folders:
        try:
            listing = list_pictures(folder.path)
        except DatasetError as error:
            skipped.append(Skipped(folder.path, error.cause))
            continue
        skipped += listing.skipped
        samples += [Sample(path, _name(path, root), label, folder.part) for path in listing.paths]
    return samples


def _scan_flat(
    root: Path, labels: PathLike | None, column: str | None, encoding: str | None
) -> Dataset | None:
    """By `labels`, or else by the annotations or the tables in `root`; None if it has neither."""
    if labels is not None:
        path = Path(labels)
        annotates = path.suffix.lower() in (".json", ".xml", *YAML_SUFFIXES)
        if is_table(path) or not (annotates or os.path.isdir(path)):  # noqa: PTH112 (never raises)
            return _from_tables(root, {path: read_labels(path, root, encoding).labels(column)})
        if dataset := _from_annotations(root, path):
            return dataset
        raise DatasetError(path, f"annotates no picture in {root} with a class")
    failure = None
    for source in (root, *_beside(root)):
        try:
            if dataset := _from_annotations(root, source):
                return dataset
        except DatasetError as error:  # Files of the pictures' names may be something else.
            failure = failure or error
    if (dataset := _from_own_tables(root, column, encoding)) is None and failure:
        raise failure
    return dataset


def _from_own_tables(root: Path, column: str | None, encoding: str | None) -> Dataset | None:
    """By its one table of labels, or by one for each split. None if it has no such."""
    splits = {
        split: root / x.name
        for x in entries_of(root)
        if x.is_dir() and is_layout_name(x.name) and (split := folder_names.split_within(x.name))
    }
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
        if len((dataset := _from_tables(root, found)).classes) > 1:
            return dataset
    return None


def _tables_in(folder: Path) -> dict[Path, str]:
    """Its only one, or else those such as train.csv and test.csv. Each with any split it names."""
    paths = (folder / each.name for each in entries_of(folder) if not clutter_reason(each.name))
    found = list(filter(is_table, paths))
    found = [path for path in found if path.suffix.lower() != ".json"] or found
    tables = {path: folder_names.split_within(path.stem) or "" for path in found}
    named = {path: split for path, split in tables.items() if split or len(tables) == 1}
    return named if len(set(named.values())) == len(named) else {}


def _beside(root: Path) -> list[Path]:
    """Where tools keep the annotations of their folder of pictures, or of one split in that."""
    folder = absolute(root)
    folder = folder.parent if folder_names.split_within(folder.name) else folder
    if not folder_names.names_pictures(folder.name):
        return []
    usual = ("SegmentationClass", "annotations", "Annotations", "labels")
    paths = [folder.parent / each for each in (*usual, "annotations.json", "annotations.xml")]
    return [path for path in paths if os.path.lexists(path)]


def _from_tables(root: Path, tables: dict[Path, Labels]) -> Dataset:
    listed = [(path, sample) for path, each in tables.items() for sample in each.dataset.samples]
    files = {sample.path: path for path, sample in listed if len(tables) > 1}
    samples = one_spelling([Sample(x.path, _name(x.path, root), x.label) for _, x in listed])
    names = (_name(path, root) if len(tables) > 1 else path.name for path in tables)
    notes = [f"The classes come from {' and '.join(names)}."]
    notes += [note for each in tables.values() for note in each.dataset.notes]
    pictures = {x.dataset.root: x.unlabelled + len(x.dataset.samples) for x in tables.values()}
    if (unlabelled := sum(pictures.values()) - len(samples)) > 0:
        notes.append(f"Left out for want of a label: {counted(unlabelled, 'picture')}.")
    skipped = [Skipped(path, str(x)) for path, each in tables.items() for x in each.problems]
    times = Counter(sample.path for sample in samples)
    skipped += [Skipped(path, "is in several tables") for path in times if times[path] > 1]
    once = {sample: files.get(sample.path) for sample in samples if times[sample.path] == 1}
    inside = (x.name for x in entries_of(root) if is_layout_name(x.name) and x.is_dir())
    masks = root if any(map(folder_names.names_markup, inside)) else None
    encoding = max((each.dataset.encoding for each in tables.values()), default="")
    heading = max((each.dataset.heading for each in tables.values()), default="")
    found = _flat_dataset(root, once, skipped, notes, masks)
    return replace(found, labels=tuple(tables), encoding=encoding, heading=heading)


def _name(path: Path, root: Path) -> str:
    return "/".join(path.parts[len(root.parts) :])


def _from_annotations(root: Path, source: Path) -> Dataset | None:
    listing = list_pictures(root)
    masks = masks_among(listing.paths, {root: ""})
    paths = [path for path in listing.paths if path not in masks and not _is_preview(path, root)]
    if not paths:
        return None
    folder = open_mask_folder(source)
    samples: dict[Sample, Path | None] = {}
    skipped, spellings, errors = list[Skipped](), dict[str, str](), list[FileError]()
    for path, place in zip(paths, folder.places_of((path, None) for path in paths), strict=True):
        try:
            if isinstance(place, FileError):
                raise FileError(place.path, place.cause)
            found = place.labels() if place else []
        except FileError as error:
            errors.append(error)
            skipped.append(Skipped(path, str(error)))
            continue
        classes = {spellings.setdefault(class_key(x), composed(x)) for x in found}
        if len(classes) == 1 and isinstance(place, MaskPlace):
            sample = Sample(path, _name(path, root), classes.pop())
            samples[sample] = place.path if place.record else None
        else:
            skipped.append(Skipped(path, _SEVERAL if classes else "has no annotated object"))
    if not spellings:
        if errors:
            raise DatasetError(errors[0].path, errors[0].cause)
        return None
    notes = ["The classes come from the annotations."]
    if several := sum(each.reason == _SEVERAL for each in skipped):
        notes.append(
            f"Left out for having objects of several classes: {counted(several, 'picture')}."
        )
    return replace(_flat_dataset(root, samples, skipped, notes, source), labels=(source,))


def _is_preview(path: Path, root: Path) -> bool:
    return any("visuali" in each.lower() for each in path.parts[len(root.parts) : -1])


def _flat_dataset(
    root: Path,
    samples: dict[Sample, Path | None],
    skipped: list[Skipped],
    notes: list[str],
    masks: Path | None,
) -> Dataset:
    """`samples` come with the file that lists them, whose name may tell their split."""
    told = {sample: _split(sample, file) for sample, file in samples.items()}
    splits, kept = dict(each for each in told.values() if each), list(samples)
    if len(splits) > 1 and all(told.values()):
        parts, sentence = split_parts(splits)
        sides = {sample: parts.get(each[0]) for sample, each in told.items() if each}
        kept = [replace(sample, part=part) for sample, part in sides.items() if part]
        notes.append(sentence)
    kept.sort(key=lambda sample: natural_key(sample.label))
    classes = tuple(dict.fromkeys(sample.label for sample in kept))
    return Dataset(root, classes, tuple(kept), tuple(skipped), tuple(notes), masks)


def _split(sample: Sample, file: Path | None) -> tuple[str, str] | None:
    """The split that its folders or its file's name give, and that name."""
    folders = filter(is_layout_name, sample.name.split("/")[:-1])
    for name in (*folders, file.stem if file else ""):
        if split := folder_names.split_within(name):
            return split, name
    return None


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
