"""Finding a picture's mask among the places where one can be."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import MaskError, PathLike
from core.data.caltech import OUTLINES, PICTURES, outline_files
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.mask_files import load_mask
from core.imaging.masks import Mask, Outline
from core.imaging.pictures import Picture

if TYPE_CHECKING:
    from core.data.notebook import Notebook

DRAWN = "drawn outline"

_OTHER_SIDE = {"train": "test", "test": "train"}


def find_mask(
    picture: Picture,
    *,
    label: str | None = None,
    masks_folder: PathLike | None = None,
    notebook: "Notebook | None" = None,
    outline: Outline | None = None,
) -> Mask | None:
    """A picture's mask, or None. The first of these counts:

    1. `outline`, or else the one drawn in `notebook` (which cannot be sent to a worker process).
    2. `<masks_folder>/<label>/<stem>.png`, with any folders that the picture is nested in, or a
       Caltech101 outline in `masks_folder`. Without `label`, the picture's folders name its class.
    3. The outline in the Annotations folder beside the picture's 101_ObjectCategories.

    A mask that is there but unusable raises `MaskError`, and is never passed over for the next.
    """
    if outline is None and notebook is not None:
        outline = notebook.entry(picture.content_hash).outline
    if outline is not None:
        return _drawn(outline, picture)
    if masks_folder is not None and not os.path.isdir(masks_folder):  # noqa: PTH112 (never raises)
        raise MaskError(masks_folder, "is not a folder of masks: there is no such folder")
    if picture.path is not None:
        for path in _places(Path(os.path.normpath(picture.path.absolute())), label, masks_folder):
            if os.path.lexists(path):
                return Mask(load_mask(path, picture), path.name)
    return None


def _drawn(outline: Outline, picture: Picture) -> Mask:
    height, width = picture.rgba.shape[:2]
    pixels = outline.rasterise(width, height)
    if not pixels.any():
        raise MaskError(picture.path or picture.name, "its outline encloses nothing; draw it again")
    return Mask(pixels, DRAWN)


def _places(picture: Path, label: str | None, masks_folder: PathLike | None) -> Iterator[Path]:
    if masks_folder is not None:
        masks = Path(masks_folder)
        yield from _mask_images(picture, label, masks)
        for outlines in (masks, masks / OUTLINES):
            yield from outline_files(outlines, label or picture.parent.name, picture.stem)
    if picture.parent.parent.name == PICTURES:
        yield from outline_files(picture.parents[2] / OUTLINES, picture.parent.name, picture.stem)


def _mask_images(picture: Path, label: str | None, masks: Path) -> Iterator[Path]:
    """The mask that repeats most of the picture's folders comes first."""
    folders = picture.parent.parts[1:]
    for start in range(len(folders)):
        if label is None or label in folders[start:]:
            for path in _pngs(masks.joinpath(*folders[start:]), picture):
                _refuse_if_shared(path, picture, _on_other_side(picture, len(folders) - start))
                yield path
    if label is not None:
        for path in _pngs(masks / label, picture):
            classes = [folder for folder in picture.parents if folder.name == label]
            rivals = [each for folder in classes[:1] for each in _namesakes(folder, picture, "**/")]
            if not any(rival.parent == classes[0] for rival in rivals):  # Else it is that one's.
                _refuse_if_shared(path, picture, rivals)
                yield path


def _pngs(folder: Path, picture: Path) -> Iterator[Path]:
    for suffix in (".png", ".PNG"):
        path = folder / f"{picture.stem}{suffix}"
        if os.path.lexists(path) and os.path.realpath(path) != os.path.realpath(picture):
            yield path


def _on_other_side(picture: Path, depth: int) -> list[Path]:
    """Namesakes across a train and test pair, if the last `depth` folders do not tell the side."""
    side = picture.parents[depth]
    if side.name not in _OTHER_SIDE:
        return []
    other = side.with_name(_OTHER_SIDE[side.name]) / picture.parent.relative_to(side)
    return _namesakes(other, picture)


def _namesakes(folder: Path, picture: Path, within: str = "") -> list[Path]:
    return [
        path
        for path in sorted(folder.glob(f"{within}{glob.escape(picture.stem)}.*"))
        if path.stem == picture.stem
        and path.suffix.lower() in PICTURE_SUFFIXES
        and path.parent != picture.parent
    ]


def _refuse_if_shared(mask: Path, picture: Path, rivals: list[Path]) -> None:
    if rivals:
        cure = "give the masks the same folders as the pictures"
        raise MaskError(mask, f"could belong to {picture} or to {rivals[0]}; {cure}")
