"""Finding a folder's classes and splits: in class folders, a CSV of labels, or annotations."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from core.base.errors import DatasetError, FileError, PathLike, UsageError
from core.base.files import absolute
from core.base.text import counted
from core.data import datasets, folder_names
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
    root, skipped, notes = datasets.data_set_root(folder), list[Skipped](), list[str]()
    folders = _class_folders(root, skipped, notes) if labels is None else {}
    found, dataset = sorted({composed(path.name) for path in folders}), None
    named = (path for path in folders if not is_layout_name(path.name))
    if labels is not None:
        dataset = _from_labels(root, Path(labels), column, encoding)
    # Beside loose files, a folder without pictures, such as notebooks/, is no sign of classes.
    elif not any(not skipped or datasets.pictures_below(path, []) for path in named):
        dataset = _from_own_labels(root, column, encoding)
    if dataset:
        found = list(dataset.classes)
    elif not classes and least_classes and len(found) > 1 and all(map(split_of, found)):
        raise DatasetError(root, f"has splits but no classes within them; {_LAYOUT}")
    names = _checked_names(root, classes, found) if classes else found
    if dataset is None:
        chosen = {path: part for path, part in folders.items() if composed(path.name) in names}
        dataset = _from_class_folders(root, chosen, skipped, notes, bool(classes))
    dataset = dataset.with_classes(classes or names)
    empty = [label for label in classes or names if label not in dataset.classes]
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


def _class_folders(root: Path, skipped: list[Skipped], notes: list[str]) -> dict[Path, Part | None]:
    """Each with its side of any split."""
    top = _picture_folders(root, skipped)
    sides = {path: split for path in top if (split := split_of(path.name))}
    # With no folders in it, "train" is a class: the vehicle.
    filled = {split: path.name for path, split in sides.items() if contents(path, [])[0]}
    if len(filled) < 2 and not ("train" in filled and len(sides) > 1):
        return dict.fromkeys(top)
    parts = _split_parts(filled, notes)
    used = {path: part for split, part in parts.items() for path in sides if sides[path] == split}
    outside = f"outside {' and '.join(path.name for path in used)}"
    skipped += [Skipped(path, outside) for path in top if path not in used]
    return {path: part for side, part in used.items() for path in _picture_folders(side, skipped)}


def _split_parts(splits: Mapping[str, str], notes: list[str]) -> dict[str, Part]:
    """The side of each split that is used, with a note that says so.

    `splits` has the user's own name for each of "train", "val" and "test" that is there.
    """
    if len(splits) == 1:
        return {"train": "train"}
    first, *unused, last = (each for each in ("train", "val", "test") if each in splits)
    sentence = f"{splits[first]} is trained on, and {splits[last]} is held out"
    sentence += "".join(f"; {splits[each]} is not used" for each in unused)
    notes.append(f"{datasets.GIVEN_SPLIT}: {sentence}.")
    return {first: "train", last: "test"}


def _picture_folders(folder: Path, skipped: list[Skipped]) -> list[Path]:
    """Its folders, or those of its images/ if only the likes of masks/ lie beside that."""
    top = _subfolders(folder, skipped)
    within = [path for path in top if folder_names.names_pictures(path.name)]
    if len(within) != 1 or any(folder_names.meaning_of(path.name) for path in top):
        return top
    if len(contents(within[0], [])[0]) < 2:
        return top
    skipped += [Skipped(path, f"outside {within[0].name}") for path in top if path != within[0]]
    return _subfolders(within[0], skipped)


def _subfolders(folder: Path, skipped: list[Skipped]) -> list[Path]:
    folders, files = contents(folder, skipped)
    skipped += [Skipped(folder / each.name, "not in a class's folder") for each in files]
    return folders


def _from_class_folders(
    root: Path,
    folders: Mapping[Path, Part | None],
    skipped: list[Skipped],
    notes: list[str],
    named: bool,
) -> Dataset:
    """Classes that the user `named` are classes, whatever they look like."""
    beside = [each.path for each in skipped if each.reason.startswith("outside")]
    homes = {folder: composed(folder.name) for folder in folders}
    samples = [
        Sample(path, name_within(root, path), homes[folder], part)
        for folder, part in folders.items()
        for path in datasets.pictures_below(folder, skipped)
    ]
    filled = {sample.label for sample in samples}
    skipped += [Skipped(each, "holds no pictures") for each in homes if homes[each] not in filled]
    masks = masks_among([sample.path for sample in samples], homes)
    masks = {path: place for path, place in masks.items() if not (named and place in homes)}
    skipped += [Skipped(path, "masks, not pictures") for path in dict.fromkeys(masks.values())]
    samples = [sample for sample in samples if sample.path not in masks]
    own = {path for path in beside if is_layout_name(path.name) and not split_of(path.name)}
    own |= set(masks.values())
    source = next(iter(own)) if len(own) == 1 and os.path.isdir(*own) else root
    return _dataset(root, samples, skipped, notes, source if own else None)


def _dataset(
    root: Path, samples: list[Sample], skipped: list[Skipped], notes: list[str], masks: Path | None
) -> Dataset:
    classes = sorted({sample.label for sample in samples}, key=datasets.natural_key)
    return Dataset(root, tuple(classes), tuple(samples), tuple(skipped), tuple(notes), masks)


def _from_labels(root: Path, path: Path, column: str | None, encoding: str | None) -> Dataset:
    """By a table or by annotations that the user named."""
    annotates = path.suffix.lower() in (".json", ".xml", *YAML_SUFFIXES)
    if is_table(path) or not (annotates or os.path.isdir(path)):  # noqa: PTH112 (never raises)
        return _from_tables(root, {path: read_labels(path, root, encoding).labels(column)})
    if dataset := _from_annotations(root, path):
        return dataset
    raise DatasetError(path, f"annotates no picture in {root} with a class")


def _from_own_labels(root: Path, column: str | None, encoding: str | None) -> Dataset | None:
    """By its annotations, its one table, or a table for each split. None if it has no such."""
    failure = None
    for source in (root, *_beside(root)):
        try:
            if dataset := _from_annotations(root, source):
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
        if len((dataset := _from_tables(root, found)).classes) > 1:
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
    if not folder_names.names_pictures(folder.name):
        return []
    usual = ("SegmentationClass", "annotations", "Annotations", "labels")
    paths = [folder.parent / each for each in (*usual, "annotations.json", "annotations.xml")]
    return [path for path in paths if os.path.lexists(path)]


def _from_tables(root: Path, tables: dict[Path, Labels]) -> Dataset:
    listed = [(path, sample) for path, each in tables.items() for sample in each.dataset.samples]
    files = {sample.path: path for path, sample in listed if len(tables) > 1}
    samples = one_spelling([Sample(x.path, name_within(root, x.path), x.label) for _, x in listed])
    names = (name_within(root, path) if len(tables) > 1 else path.name for path in tables)
    notes = [f"The classes come from {' and '.join(names)}."]
    notes += [note for each in tables.values() for note in each.dataset.notes]
    pictures = {x.dataset.root: x.unlabelled + len(x.dataset.samples) for x in tables.values()}
    if (unlabelled := sum(pictures.values()) - len(samples)) > 0:
        notes.append(f"Left out for want of a label: {counted(unlabelled, 'picture')}.")
    skipped = [Skipped(path, str(x)) for path, each in tables.items() for x in each.problems]
    times = Counter(sample.path for sample in samples)
    skipped += [Skipped(path, "is in several tables") for path in times if times[path] > 1]
    once = {sample: files.get(sample.path) for sample in samples if times[sample.path] == 1}
    inside = (path.name for path in contents(root, [])[0] if is_layout_name(path.name))
    masks = root if any(map(folder_names.names_markup, inside)) else None
    encoding = max((each.dataset.encoding for each in tables.values()), default="")
    heading = max((each.dataset.heading for each in tables.values()), default="")
    found = _flat_dataset(root, once, skipped, notes, masks)
    return replace(found, labels=tuple(tables), encoding=encoding, heading=heading)


def _from_annotations(root: Path, source: Path) -> Dataset | None:
    if not (paths := [path for path in pictures_in(root) if not _is_preview(path, root)]):
        return None
    folder, near, samples = open_mask_folder(source), Neighbours(), dict[Sample, Path | None]()
    skipped, spellings, errors = list[Skipped](), dict[str, str](), list[FileError]()
    for path in paths:
        try:
            found = place.labels() if (place := folder.place_of(path, None, near)) else []
        except FileError as error:
            errors.append(error)
            skipped.append(Skipped(path, str(error)))
            continue
        classes = {spellings.setdefault(class_key(x), composed(x)) for x in found}
        if place and len(classes) == 1:
            sample = Sample(path, name_within(root, path), classes.pop())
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
        parts = _split_parts(splits, notes)
        sides = {sample: parts.get(each[0]) for sample, each in told.items() if each}
        kept = [replace(sample, part=part) for sample, part in sides.items() if part]
    return _dataset(root, kept, skipped, notes, masks)


def _split(sample: Sample, file: Path | None) -> tuple[str, str] | None:
    """The split that its folders or its file's name give, and that name."""
    folders = filter(is_layout_name, sample.name.split("/")[:-1])
    for name in (*folders, file.stem if file else ""):
        if split := split_within(name):
            return split, name
    return None


def _checked_names(root: Path, classes: Sequence[str], found: Sequence[str]) -> list[str]:
    if isinstance(classes, str):
        raise UsageError(f"Give the classes as a list of names, not the single text {classes!r}.")
    if twice := [label for label, count in Counter(classes).items() if count > 1]:
        raise UsageError(f"Name each class once; {_quoted(twice)} came more than once.")
    if unknown := [label for label in classes if composed(label) not in map(composed, found)]:
        cure = f"the classes here are {_quoted(found)}" if found else _LAYOUT
        raise DatasetError(root, f"has no class {_quoted(unknown)}; {cure}")
    return list(map(composed, classes))


def _too_few(kept: Sequence[str], empty: Sequence[str], least: int, *, named: bool) -> str:
    needed = "at least 1 class is needed" if least == 1 else f"at least {least} classes are needed"
    if named:
        return f"{needed}, and only {_quoted(kept)} was chosen"
    there = f"only {_quoted(kept)} has pictures" if kept else "no folder here has pictures"
    none_in = f" (none in {_quoted(empty)})" if empty else ""
    return f"{needed}, and {there}{none_in}; {_LAYOUT}"


def _quoted(labels: Iterable[str]) -> str:
    return ", ".join(f"'{label}'" for label in labels)
