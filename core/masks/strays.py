"""Telling masks that lie within a data set from its pictures, by their contents."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from core.base.errors import PictureError
from core.data import folder_names as names
from core.data.datasets import list_pictures
from core.imaging.decoding import open_upright
from core.masks.readings import MaskLevels

_LOOKED_AT = 5


def pictures_in(root: Path) -> list[Path]:
    """Those in and below a folder, less any masks. Raises `DatasetError`."""
    paths = list_pictures(root).paths
    masks = masks_among(paths, {root: ""})
    return [path for path in paths if path not in masks]


def masks_among(paths: Sequence[Path], homes: Mapping[Path, str]) -> dict[Path, Path]:
    """For each of `paths` that is a mask, its folder of masks, or itself if it lies among pictures.

    `homes` gives each class folder's class. Names and places only raise the suspicion, since a
    class of photos may be called masks.
    """
    suspects, pictures = defaultdict[Path, list[Path]](list), defaultdict[Path, list[Path]](list)
    places = {folder: _place(folder, homes) for folder in {path.parent for path in paths}}
    for path in paths:
        home, within = places[path.parent]
        (suspects[within] if within else pictures[home]).append(path)
    stems = Counter(path.stem for each in pictures.values() for path in each)
    masks: dict[Path, Path] = {}
    for folder, own in suspects.items():
        if _mostly([_stem(path) in stems for path in own]) and look_like_masks(own):
            masks |= dict.fromkeys(own, folder)
    for home, own in pictures.items():
        twins = [path for path in own if _stem(path) != path.stem and _stem(path) in stems]
        if len(twins) < len(own) and look_like_masks(twins):
            masks |= {path: path for path in twins}
        elif _holds_masks(home, pictures, stems, homes):
            masks |= dict.fromkeys(own, home)
    return masks


def _place(folder: Path, homes: Mapping[Path, str]) -> tuple[Path, Path | None]:
    """Its class folder, and any folder below that with a name such as masks or labels."""
    within = None
    for each in (folder, *folder.parents):
        if each in homes:
            return each, within
        if not names.meaning_of(each.name) and names.names_markup(each.name):
            within = each
    return folder, None


def _holds_masks(
    home: Path, pictures: Mapping[Path, list[Path]], stems: Counter[str], homes: Mapping[Path, str]
) -> bool:
    """Whether what stands where a class would is masks of the other classes' pictures."""
    own, named = pictures[home], not names.meaning_of(home.name)
    others = {other for other in pictures if homes.get(other) != homes.get(home)}
    classes = {homes.get(other) for other in others}
    mirrors = _mostly([names.composed(path.parent.name) in classes for path in own])
    # A stem that only one other picture has, unlike the 1.png of every class.
    paired = _mostly([stems[_stem(path)] - (_stem(path) == path.stem) == 1 for path in own])
    paired &= named or len(classes) > 1
    if not others or not (named or mirrors or paired) or not look_like_masks(own):
        return False
    if mirrors or (named and paired):
        return True
    return not look_like_masks([pictures[other][0] for other in sorted(others)])


def _stem(path: Path) -> str:
    return names.without_mask_ending(path.stem)


def _mostly(answers: Sequence[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def look_like_masks(paths: Sequence[Path]) -> bool:
    """Whether most of a few of them do."""

    def is_mask(path: Path) -> bool:
        try:
            return MaskLevels(open_upright(path).image).is_unmistakable
        except (PictureError, ValueError):
            return False

    return _mostly([is_mask(path) for path in paths[:: -(-len(paths) // _LOOKED_AT) or 1]])
