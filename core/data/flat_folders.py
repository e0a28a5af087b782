"""Data sets without class folders, whose classes come from a CSV or from annotations."""

import os
from dataclasses import replace
from pathlib import Path

from core.base.errors import DatasetError, FileError, PathLike
from core.base.text import counted
from core.data import folder_names as names
from core.data.annotations.shapes import class_key
from core.data.datasets import (
    Dataset,
    Sample,
    Skipped,
    clutter_reason,
    entries_of,
    list_pictures,
    natural_key,
    split_parts,
)
from core.data.labels import ColumnError, EncodingError, LabelsError, read_labels
from core.data.mask_folders import open_mask_folder
from core.data.mask_places import MaskPlace
from core.data.stray_masks import masks_among

_SEVERAL = "has objects of several classes"
_TABLES = (".csv", ".tsv")


def scan_flat(
    root: Path, labels: PathLike | None, column: str | None, encoding: str | None
) -> Dataset | None:
    """By `labels`, or else by the annotations or the one CSV in `root`; None if it has neither."""
    if labels is not None:
        path = Path(labels)
        annotates = path.suffix.lower() in (".json", ".xml", ".yaml", ".yml")
        if not annotates and not os.path.isdir(path):  # noqa: PTH112 (never raises)
            return _from_table(root, path, column, encoding)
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
    if (dataset := _from_only_table(root, column, encoding)) is None and failure:
        raise failure
    return dataset


def _from_only_table(root: Path, column: str | None, encoding: str | None) -> Dataset | None:
    tables = [root / x.name for x in entries_of(root) if x.name.lower().endswith(_TABLES)]
    tables = [path for path in tables if not clutter_reason(path.name)]
    try:
        return _from_table(root, tables[0], column, encoding) if len(tables) == 1 else None
    except (EncodingError, ColumnError):
        raise
    except (LabelsError, DatasetError):
        return None  # Nobody said that it holds labels.


def _beside(root: Path) -> list[Path]:
    """Where tools keep the annotations of their folder of pictures, or of one split in that."""
    folder = Path(os.path.normpath(root.absolute()))
    folder = folder.parent if names.split_within(folder.name) else folder
    if not names.names_pictures(folder.name):
        return []
    usual = ("SegmentationClass", "annotations", "Annotations", "labels")
    paths = [folder.parent / each for each in (*usual, "annotations.json", "annotations.xml")]
    return [path for path in paths if os.path.lexists(path)]


def _from_table(root: Path, path: Path, column: str | None, encoding: str | None) -> Dataset:
    labels = read_labels(path, root, encoding).labels(column)
    notes = [f"The classes come from {path.name}.", *labels.dataset.notes]
    if labels.unlabelled:
        notes.append(f"Left out for want of a label: {counted(labels.unlabelled, 'picture')}.")
    skipped = [Skipped(path, str(problem)) for problem in labels.problems]
    inside = (x.name for x in entries_of(root) if names.is_layout_name(x.name) and x.is_dir())
    masks = root if any(map(names.names_markup, inside)) else None
    return _dataset(root, dict.fromkeys(labels.dataset.samples), skipped, notes, masks)


def _from_annotations(root: Path, source: Path) -> Dataset | None:
    listing = list_pictures(root)
    masks = masks_among(listing.paths, {root: ""})
    paths = [path for path in listing.paths if path not in masks and not _is_preview(path, root)]
    folder = open_mask_folder(source) if paths else None
    if folder is None:
        return None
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
        classes = {spellings.setdefault(class_key(x), names.composed(x)) for x in found}
        if len(classes) == 1 and isinstance(place, MaskPlace):
            name = "/".join(path.parts[len(root.parts) :])
            samples[Sample(path, name, classes.pop())] = place.path if place.record else None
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
    return _dataset(root, samples, skipped, notes, source)


def _is_preview(path: Path, root: Path) -> bool:
    return any("visuali" in each.lower() for each in path.parts[len(root.parts) : -1])


def _dataset(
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
    folders = filter(names.is_layout_name, sample.name.split("/")[:-1])
    for name in (*folders, file.stem if file else ""):
        if split := names.split_within(name):
            return split, name
    return None
