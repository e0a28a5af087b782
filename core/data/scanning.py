"""Finding a folder's classes and splits, in the layouts that people keep them in."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.base.errors import DatasetError, PathLike, UsageError
from core.data import folder_names
from core.data.datasets import (
    Dataset,
    Part,
    Sample,
    Skipped,
    clutter_reason,
    data_set_root,
    entries_of,
    list_pictures,
    split_parts,
)
from core.data.flat_folders import scan_flat
from core.data.folder_names import composed, is_layout_name, split_of
from core.data.stray_masks import masks_among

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
    if all(map(is_layout_name, found)):
        dataset = scan_flat(root, labels, column, encoding)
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
        samples += [
            Sample(path, "/".join(path.parts[len(root.parts) :]), label, folder.part)
            for path in listing.paths
        ]
    return samples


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
