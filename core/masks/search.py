"""Finding a picture's mask among the places where one can be."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.arrays import Bools
from core.base.errors import MaskError, PathLike
from core.base.progress import OnProgress, ignore_progress, tracked
from core.data.datasets import Sample
from core.imaging.outline import Outline
from core.imaging.pictures import Picture
from core.masks.folders import open_mask_folder, readings_of
from core.masks.mask import Mask
from core.masks.matching import Neighbours, ambiguity
from core.masks.places import FILES_OF_MASKS, MaskPlace, format_of_file, place_beside
from core.masks.readings import MaskReading

if TYPE_CHECKING:
    from core.data.notebook import Notebook

DRAWN = "drawn outline"


class AmbiguousMasksError(MaskError):
    """A folder's mask images can be read in two ways, and the user must say which."""


@dataclass(frozen=True)
class MaskPlan:
    """Where each picture of a data set has its mask, and how mask images are read.

    It is made once, so that no worker searches a folder or parses a whole annotation file.
    """

    source: Path
    places: Mapping[Path, MaskPlace | MaskError | None] = field(repr=False)
    plausible: tuple[MaskReading, ...]
    """The likeliest first."""
    chosen: MaskReading | None = None
    nothing_found: str = ""
    """What was looked for, if no picture has a mask there."""

    @property
    def readings(self) -> tuple[MaskReading, ...]:
        """The one in use, then any rivals that the user has not ruled out."""
        return (self.chosen,) if self.chosen else self.plausible

    @property
    def is_plain(self) -> bool:
        """Whether it found only masks that are white on black, or Caltech101's outlines."""
        plain = all(
            isinstance(x, MaskPlace) and x.format in FILES_OF_MASKS and not x.map_classes
            for x in filter(None, self.places.values())
        )
        return plain and not self.nothing_found and self.readings == (MaskReading(),)

    @property
    def has_images(self) -> bool:
        """Whether any mask is an image, to which a reading applies."""
        return any(each.format == "mask images" for each in _usable(self.places))

    @property
    def sentence(self) -> str:
        """What was found, and how it is read."""
        if self.nothing_found:
            return self.nothing_found
        found = Counter(each.format for each in _usable(self.places))
        kinds = " and ".join(kind for kind, _ in found.most_common())
        text = f"Masks for {found.total():,} of {len(self.places):,} pictures"
        text += f"{f' ({kinds})' * bool(kinds)} come from “{self.source.name}”."
        if len(self.readings) > 1:
            return text
        images = [each for each in _usable(self.places) if each.format == "mask images"]
        if self.chosen or any(not each.map_classes for each in images):
            return f"{text} {self.readings[0].sentence}" if images else text
        if found.keys() - {"Caltech101"}:
            text += " The object is every instance of the picture's class."
        return text

    def check_settled(self) -> None:
        """Raise `AmbiguousMasksError` if a second reading is plausible."""
        if len(self.readings) > 1:
            ways = " ".join(f"[{each.text}] {each.sentence}" for each in self.readings)
            raise AmbiguousMasksError(
                self.source,
                f"its masks can be read in more than one way. {ways} Give the values that are not "
                f"the object, as in --mask-background {self.readings[0].text!r} "
                "(in Python, mask_background=)",
            )


def plan_masks(
    source: PathLike,
    samples: Sequence[Sample],
    background: str | None = None,
    progress: OnProgress = ignore_progress,
) -> MaskPlan:
    """Search a folder of masks or an annotation file for all of `samples`. Raises `MaskError`."""
    chosen = None if background is None else MaskReading.parse(background)
    folder, near = open_mask_folder(source, progress), Neighbours()
    places: dict[Path, MaskPlace | MaskError | None] = {}
    for sample in tracked(samples, "Looking for masks", len(samples), progress):
        try:
            places[sample.path] = folder.place_of(sample.path, sample.label, near)
        except MaskError as error:
            places[sample.path] = error
    places |= _shared(places)
    usable = _usable(places)
    if folder.problems and not usable:
        raise folder.problems[0]
    nothing = _looked_for(folder.path, samples[0]) if samples and not any(places.values()) else ""
    return MaskPlan(folder.path, places, tuple(readings_of(usable, progress)), chosen, nothing)


def find_mask(
    picture: Picture,
    *,
    label: str | None = None,
    masks_folder: PathLike | MaskPlan | None = None,
    notebook: "Notebook | None" = None,
    outline: Outline | None = None,
    mask_background: str | None = None,
) -> Mask | None:
    """A picture's mask, or None. The first of these counts:

    1. `outline`, or else the one drawn in `notebook` (which cannot be sent to a worker process).
    2. What `masks_folder` has for it. That is a folder of mask images, such as
       `<label>/<stem>.png`, or any annotation file or folder. Without `label`, the picture's
       folders name its class, and every annotated object counts.
    3. A LabelMe or Pascal VOC file beside the picture, or its outline in Caltech101.

    `mask_background` lists the values of mask images that are not the object, as in "0,255";
    without it they are judged from the folder. A mask that is there but unusable raises
    `MaskError`, and is never passed over for the next.
    """
    if outline is None and notebook is not None:
        outline = notebook.entry(picture).outline
    if outline is not None:
        return _drawn(outline, picture, label, masks_folder)
    place = _place(picture, label, masks_folder)
    if place is None:
        return None
    if isinstance(masks_folder, MaskPlan):
        return place.read(picture, label, masks_folder.readings[0])
    if mask_background is not None:
        return place.read(picture, label, MaskReading.parse(mask_background))
    if masks_folder is None or place.format != "mask images" or place.map_classes:
        return place.read(picture, label, MaskReading())
    reading, *rivals = open_mask_folder(masks_folder).readings
    mask = place.read(picture, label, reading)
    said = [f"In this folder, {reading.sentence[:-1]}"] * bool(reading.background)
    said += [f"Or perhaps: {each.sentence[:-1]}" for each in rivals]
    return mask and replace(mask, notes=(*said, *mask.notes))


def mask_file_of(picture: Path, plan: MaskPlan | None) -> Path | None:
    """The file that `find_mask` reads for a picture, if it has no drawn outline."""
    place = plan.places.get(picture) if plan else None
    place = place or place_beside(picture)
    return Path(place.path) if place else None


def open_mask(path: PathLike, picture: Picture, mask_background: str | None = None) -> Mask:
    """As `load_mask`, with its notes."""
    reading = MaskReading() if mask_background is None else MaskReading.parse(mask_background)
    place: MaskPlace | None = MaskPlace(Path(path), "mask images")
    kind = format_of_file(Path(path)) if os.path.isfile(path) else None  # noqa: PTH113
    if kind in ("COCO", "CVAT"):
        own = picture.path or Path(picture.name)
        place = open_mask_folder(path).place_of(own, None, Neighbours())
    elif kind:
        (place,) = open_mask_folder(path).index.places
    if place is None or (mask := place.read(picture, None, reading)) is None:
        raise MaskError(path, f"annotates no object in {picture.name}")
    return mask


def load_mask(path: PathLike, picture: Picture, mask_background: str | None = None) -> Bools:
    """One mask image or annotation file as bool (row, column), aligned with `picture.rgba`.

    It takes the likeliest reading, and issues any notes on that as warnings. Raises `MaskError`
    for a file that is damaged, marks no object, or has other proportions than the picture.
    """
    mask = open_mask(path, picture, mask_background)
    for note in mask.notes:
        warnings.warn(f"{os.fspath(path)}: {note}", stacklevel=2)
    return mask.pixels.copy()


def _usable(places: Mapping[Path, MaskPlace | MaskError | None]) -> list[MaskPlace]:
    return [each for each in places.values() if isinstance(each, MaskPlace)]


def _shared(places: Mapping[Path, MaskPlace | MaskError | None]) -> dict[Path, MaskError]:
    """For pictures that took one mask, from folders too far apart to be `Neighbours`."""
    takers, errors = defaultdict[tuple[Path, str], list[Path]](list), {}
    for picture, place in places.items():
        if isinstance(place, MaskPlace):
            takers[place.path, place.record.name if place.record else ""].append(picture)
    for (path, record), pictures in takers.items():
        for picture in pictures:
            if rival := next((each for each in pictures if each.parent != picture.parent), None):
                errors[picture] = ambiguity(path, record, picture, rival)
    return errors


def _drawn(
    outline: Outline, picture: Picture, label: str | None, source: PathLike | MaskPlan | None
) -> Mask:
    height, width = picture.rgba.shape[:2]
    pixels = outline.rasterise(width, height)
    if not pixels.any():
        raise MaskError(picture.path or picture.name, "its outline encloses nothing; draw it again")
    with suppress(MaskError):
        if _place(picture, label, source):
            return Mask(pixels, DRAWN, ("A drawn outline overrides the mask in a file",))
    return Mask(pixels, DRAWN)


def _place(
    picture: Picture, label: str | None, source: PathLike | MaskPlan | None
) -> MaskPlace | None:
    folder = None if source is None or isinstance(source, MaskPlan) else open_mask_folder(source)
    if (path := picture.path) is None:
        return None
    place = source.places.get(path) if isinstance(source, MaskPlan) else None
    if isinstance(place, MaskError):
        raise MaskError(place.path, place.cause)
    if folder is not None:
        place = folder.place_of(path, label, Neighbours())
    return place or place_beside(path)


def _looked_for(source: Path, sample: Sample) -> str:
    stem = sample.path.stem
    return (
        f"No picture has a mask in {source}. For {sample.name}, these were looked for: an image "
        f"({sample.label}/{stem}.png, {stem}.png or {stem}_mask.png), {stem}.json from LabelMe, "
        f"{stem}.xml from Pascal VOC, {stem}.txt from YOLO, and the name {sample.path.name} in a "
        "COCO or CVAT file."
    )
