"""Automatic outlines as masks: for an audit's pictures that lack one, or for a whole folder."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from core.base.errors import DatasetError, FileError, PathLike, PictureError, SaveError, UsageError
from core.base.files import content_hash, make_folder, results_folder
from core.base.outputs import objection_to
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Skipped, list_pictures
from core.data.notebook import Entry, Notebook
from core.data.reviews import Review
from core.imaging.decoding import reading
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.outline import Outline
from core.imaging.pictures import Picture, open_picture
from core.masks.automatic.outliner import AutomaticOutline, Outliner
from core.masks.files import MASK, save_mask, source_of
from core.masks.mask import Mask
from core.masks.strays import look_like_masks

NO_OBJECT = "It has no clear object, so it is left out. Click one in the review, or draw it."
REJECTED = "Its automatic outline was rejected, so it is left out."
ROUGH = "rough automatic outline"

MaskOutcome = Literal["automatic", "drawn", "kept", "no object", "rejected", "failed"]


@dataclass(frozen=True)
class AutomaticMasks:
    """Makes the masks that an audit's pictures lack."""

    outliner: Outliner
    reviews: Mapping[str, Review] = field(default_factory=dict, repr=False)
    """As from `Notebook.reviews`."""
    boxes: bool = False
    """Whether an annotation's boxes are refined to the objects within them."""

    def in_place_of_none(self, picture: Picture) -> tuple[Mask | str, AutomaticOutline]:
        """The mask or why there is none, and what was proposed before any review."""
        found, review = self.outliner.outline(picture), found_in(self.reviews, picture)
        outline = review.outline if review else found.outline
        if outline is None:
            return REJECTED if review and found.outline else NO_OBJECT, found
        source = _name(review.rough if review else self.outliner.rough)
        return _mask(picture, outline, f"{source}, {review.decision}" if review else source), found

    def in_place_of_boxes(self, picture: Picture, mask: Mask) -> Mask:
        outline = self.outliner.refine_boxes(picture, mask.boxes)
        source = f"{_name(self.outliner.rough)} within the box from {mask.source}"
        return _mask(picture, outline, source)


def _name(rough: bool) -> str:
    return ROUGH if rough else "automatic outline"


def _mask(picture: Picture, outline: Outline, source: str) -> Mask:
    return Mask(outline.rasterise(picture.rgba.shape[1], picture.rgba.shape[0]), source)


@dataclass(frozen=True)
class WrittenMask:
    picture: Path
    mask: Path | None
    """None if the picture has no mask now."""
    outcome: MaskOutcome
    """"kept" is a file that was there before."""
    certainty: float | None = None
    error: FileError | None = None


@dataclass(frozen=True)
class OutlinedFolder:
    masks: tuple[WrittenMask, ...]
    skipped: tuple[Skipped, ...]


def outline_folder(
    folder: PathLike,
    masks_folder: PathLike,
    outliner: Outliner,
    *,
    notebook: Notebook | None = None,
    replace: bool = False,
    progress: OnProgress = ignore_progress,
) -> OutlinedFolder:
    """Write a mask for each picture below `folder`, in the same subfolders, as `<stem>.png`.

    Outlines that were drawn or reviewed in `notebook` are used as they are. A mask that is there
    stays, unless its photo has changed or `replace` is set; then it also goes if its picture is
    left out. Only this app's own masks are ever replaced. A bad picture costs only its own mask.
    """
    targets, skipped = mask_paths(folder, masks_folder)
    results_folder(masks_folder)
    noted = notebook.entries() if notebook else {}
    entries = keyed((Identity(key, entry.pixel_hash), entry) for key, entry in noted.items())
    sharing: dict[str, list[Path]] = {}
    for path, target in targets.items():
        sharing.setdefault(os.path.normcase(target), []).append(path)
    jobs = ((path, target, sharing[os.path.normcase(target)]) for path, target in targets.items())
    results = map_in_workers(_write, jobs, outliner, entries, replace, batch=2)
    written = tuple(tracked(results, "Outlining the objects", len(targets), progress))
    return OutlinedFolder(written, skipped)


def mask_paths(
    folder: PathLike, masks_folder: PathLike
) -> tuple[dict[Path, Path], tuple[Skipped, ...]]:
    """Each picture's mask file, and what is no picture. Refuses to put masks among the pictures."""
    root, masks = (Path(os.path.realpath(each)) for each in (folder, masks_folder))
    listing = list_pictures(folder)
    names = [path.relative_to(folder) for path in listing.paths]
    inside = masks != root and masks.is_relative_to(root)
    if not inside and any((masks / name).is_relative_to(root) for name in names):
        raise UsageError(f"{masks_folder} holds the pictures; give the masks a folder of their own")
    targets = {
        Path(folder, name): Path(masks_folder, name).with_suffix(".png")
        for name in names
        if not (inside and (root / name).is_relative_to(masks))
    }
    if not targets:
        raise DatasetError(folder, "holds no pictures")
    return targets, listing.skipped


def _write(
    job: tuple[Path, Path, list[Path]],
    outliner: Outliner,
    entries: Mapping[str, Entry],
    replace: bool,
) -> WrittenMask:
    """`job` is a picture, its mask file, and all the pictures that would get that file."""
    path, target, sharing = job
    try:
        if rival := next((each for each in sharing if each != path), None):
            raise PictureError(path, f"would share a mask with {rival.name}; rename one of them")
        foreign = objection_to(target, MASK)
        if foreign and (replace or not look_like_masks([target])):
            raise SaveError(target, foreign)
        if target.exists() and not replace:
            with reading(path):  # A mask may say that it was made for another photo of that name.
                if not (source := source_of(target)) or source == content_hash(path):
                    return WrittenMask(path, target, "kept")
        picture = open_picture(path)
    except FileError as error:
        return WrittenMask(path, None, "failed", error=error)
    outline, outcome, certainty = _chosen(picture, outliner, found_in(entries, picture) or Entry())
    if outline is None:
        try:
            target.unlink(missing_ok=True)
        except OSError as error:
            raise SaveError(target, "is out of date, and could not be removed") from error
        return WrittenMask(path, None, outcome)
    make_folder(target.parent)
    save_mask(outline.rasterise(*picture.size), target, picture.content_hash)
    return WrittenMask(path, target, outcome, certainty)


def _chosen(
    picture: Picture, outliner: Outliner, entry: Entry
) -> tuple[Outline | None, MaskOutcome, float | None]:
    if entry.outline:
        return entry.outline, "drawn", None
    if entry.review:
        return entry.review.outline, "automatic" if entry.review.outline else "rejected", None
    found = outliner.outline(picture)
    return found.outline, "automatic" if found.outline else "no object", found.certainty
