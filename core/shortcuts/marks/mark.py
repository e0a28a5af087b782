"""A mark as an intervention: finding it in a photo, stamping it on, and erasing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from core.base.arrays import Bools, Bytes, Floats
from core.base.geometry import Region, Size
from core.data.datasets import Sample
from core.imaging.inpainting import fill_in
from core.imaging.pictures import as_bytes
from core.shortcuts.frames import Bands, unframed
from core.shortcuts.intervention import Candidate, Intervention, Photo, Twins
from core.shortcuts.marks.descriptors import CELL, SIDE, Describer, edges, grid_of
from core.shortcuts.marks.discovery import LEAST_SHOWING, Recurrence, discover, follow
from core.shortcuts.marks.mattes import MARGIN, cropped, inkiness, lift
from core.shortcuts.marks.templates import Template

_MOST_EXAMPLES, _MOST_A_CLASS = 20, 6


@dataclass(frozen=True, eq=False)
class PictureMark(Intervention):
    kind = "mark"

    describer: Describer = field(repr=False)
    template: Template = field(repr=False)
    threshold: float
    sprites: tuple[Bytes, ...] = field(repr=False)
    """RGBA, each spanning the template's region with a margin."""
    middles: Floats = field(repr=False)
    """(example, 2): (x, y) where it was seen, in fractions of the picture."""
    harmless: tuple[Bytes, ...] = field(repr=False)
    """RGB of the sprites' size, from elsewhere in the pictures that show it."""
    ink: Floats | None = field(repr=False)
    """The colour of a mark whose shape changes. A match must have some of it."""

    @classmethod
    def of(
        cls, found: Recurrence, describer: Describer, photos: Sequence[Photo]
    ) -> tuple[Self, float]:
        """With how `foreign` it is: in one ink, or alike to the pixel and intricate or fixed."""
        down, across = np.add(found.template.reach, MARGIN / CELL).tolist()
        template = replace(found.template, reach=(down, across))
        shown = sorted(
            np.flatnonzero(found.showing[: len(photos)]).tolist(),
            key=lambda n: -found.matches[n].score,
        )
        examples = [
            (photos[n].rgb, template.region(found.matches[n], grid_of(photos[n].rgb)))
            for n in shown[:_MOST_EXAMPLES]
        ]
        size = (round(2 * CELL * template.reach[1]), round(2 * CELL * template.reach[0]))
        lifted = lift(examples, size)
        middles = np.array([np.reshape(region, (2, 2)).mean(axis=0) for _, region in examples])
        harmless = tuple(cropped(rgb, _elsewhere(region), size) for rgb, region in examples[:8])
        mark = cls(
            describer, template, found.threshold, lifted.sprites, middles, harmless, lifted.ink
        )
        wandering = np.median(np.abs(middles - np.median(middles, axis=0)), axis=0).max()
        telling = max(min(template.intricacy / 16, 1) ** 1.5, min(2 - wandering / 0.008, 1))
        stamped = np.clip((lifted.alike - 0.35) / 0.35, 0.25, 1) * telling
        return mark, float(max(stamped, lifted.inked) * np.clip(found.clarity / 7, 0.3, 1))

    @property
    def name(self) -> str:
        return "A mark"

    def place(self, photo: Photo) -> Region | None:
        grid = _grid(photo, self.describer)
        match = self.template.best(grid)
        place = self.template.region(match, grid.shape)
        return place if match.score > self.threshold and self._has_ink(photo, place) else None

    def _has_ink(self, photo: Photo, place: Region) -> bool:
        if self.ink is None:
            return True
        height, width = self.sprites[0].shape[:2]
        usual = np.median([each[..., 3].mean() / 255 for each in self.sprites])
        return bool(
            inkiness(cropped(photo.rgb, place, (width, height)), self.ink).mean() > usual / 4
        )

    def region(self, photo: Photo) -> Bools | None:
        if (place := self.place(photo)) is None:
            return None
        strokes = np.mean([each[..., 3] > 48 for each in self.sprites], axis=0) > 0.2
        shape = Image.fromarray(strokes).convert("L")
        blank = np.zeros(photo.rgb.shape[:2], np.uint8)
        # A match is a cell or so out, and a changing mark has other strokes each time.
        reach = max(round(1.2 * CELL * _zoom(photo.rgb.shape[1::-1])), 1)
        grown = ndimage.maximum_filter(_laid(blank, shape, place) > 127, 2 * reach + 1)
        return np.asarray(ndimage.binary_fill_holes(grown))

    def crop(self, photo: Photo) -> Bytes:
        if (place := self.place(photo)) is None:
            return photo.rgb
        corners = np.reshape(place, (2, 2)) * photo.rgb.shape[1::-1]
        side = min((corners[1] - corners[0]).max(), *photo.rgb.shape[:2])
        start = (corners.mean(axis=0) - side / 2).clip(0, np.subtract(photo.rgb.shape[1::-1], side))
        left, top = start.astype(int)
        return photo.rgb[top : top + max(int(side), 1), left : left + max(int(side), 1)]

    def cutout(self, size: Size) -> Bytes:
        sprite = Image.fromarray(self.sprites[0])
        sprite = sprite.crop(sprite.getbbox())
        width, height = (max(round(side * _zoom(size)), 1) for side in sprite.size)
        return np.asarray(sprite.resize((width, height), Image.Resampling.BICUBIC))

    def twins(self, photo: Photo, rng: np.random.Generator) -> Twins:
        sprite = Image.fromarray(self.sprites[rng.integers(len(self.sprites))])
        if (place := self.place(photo)) and (region := self.region(photo)) is not None:
            erased = as_bytes(255 * fill_in(photo.rgb / np.float32(255), region))
            return Twins(erased, _laid(erased, sprite, place), added=False)
        size = photo.rgb.shape[1::-1]
        half = np.multiply(sprite.size, _zoom(size) / 2) / size
        inset = (half - 2 * MARGIN * _zoom(size) / np.array(size)).clip(0, 0.5)
        middle = rng.choice(self.middles).clip(inset, 1 - inset)
        place = Region(*(middle - half), *(middle + half))
        # Through the mark's own outline, other content would still spell it out.
        patch = Image.fromarray(self.harmless[rng.integers(len(self.harmless))])
        patch.putalpha(sprite.getchannel("A").filter(ImageFilter.GaussianBlur(3)))
        return Twins(_laid(photo.rgb, sprite, place), _laid(photo.rgb, patch, place), added=True)


def _zoom(size: Sequence[int]) -> float:
    """A picture's pixels to one of a sprite."""
    return float((size[0] * size[1]) ** 0.5 / SIDE)


def _elsewhere(region: Region) -> Region:
    """As large, and half the picture away."""
    corners = np.reshape(region, (2, 2))
    middle, half = corners.mean(axis=0), ((corners[1] - corners[0]) / 2).clip(0, 0.5)
    return Region(*(corners - middle + ((middle + 0.5) % 1).clip(half, 1 - half)).ravel())


def _laid(pixels: Bytes, sprite: Image.Image, place: Region) -> Bytes:
    """A copy, with the sprite stretched over a place."""
    image = Image.fromarray(pixels)
    left, top, right, bottom = np.rint(np.multiply(place, image.size * 2)).astype(int).tolist()
    sprite = sprite.resize((max(right - left, 1), max(bottom - top, 1)), Image.Resampling.BICUBIC)
    image.paste(sprite, (left, top), sprite)
    return np.asarray(image)


def _edges(photo: Photo) -> Floats:
    """A frame is a finding of its own, so its edges are left out."""
    return edges(unframed(photo.rgb, Bands.of(photo.rgb).widths))


@lru_cache(maxsize=1)
def _grid(photo: Photo, describer: Describer) -> Floats:
    return describer.vectors(_edges(photo))


def _opened(samples: Sequence[Sample]) -> list[Photo]:
    return list(filter(None, map(Photo.if_readable, samples)))


def fit_describer(samples: Sequence[Sample]) -> Describer:
    return Describer.fitted(map(_edges, _opened(samples)))


def find_marks(
    sides: tuple[Sequence[Sample], Sequence[Sample]], describer: Describer
) -> list[Candidate]:
    """From some pictures of one class, and some of the others."""
    own, others = map(_opened, sides)
    if min(len(own), len(others)) < LEAST_SHOWING:  # They have gone since they were drawn.
        return []
    grids = [_grid(photo, describer) for photo in (*own, *others)]
    marks = (PictureMark.of(x, describer, own) for x in discover(grids, len(own))[:_MOST_A_CLASS])
    return [Candidate(own[0].sample.label, *each) for each in marks]


def follow_box(
    boxed: tuple[Sample, Region], samples: Sequence[Sample], describer: Describer
) -> PictureMark:
    """Raises `PictureError` if the boxed picture cannot be read."""
    photos = [Photo.open(boxed[0]), *_opened(samples)]
    found = follow([_grid(photo, describer) for photo in photos], boxed[1])
    return PictureMark.of(found, describer, photos)[0]
