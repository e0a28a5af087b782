"""Frames and margins: plain bands along a picture's sides, which end in a straight edge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from core.base.arrays import Bools, Bytes, Floats
from core.base.geometry import Region, Size
from core.shortcuts.intervention import Candidate, Intervention, Photo, Twins

_PLAIN = 24
"""Levels by which a band's pixels may stray from its colour."""
_SAME_COLOUR = 48
_THINNEST, _WIDEST = 0.008, 0.35
_LEAST_AREA = 0.015
_LEAST_SHOWING, _LEAST_SHARE, _LEAST_RATIO = 4, 0.1, 3
_FOREIGN = 0.95


class Bands(NamedTuple):
    """For the top, left, bottom and right."""

    widths: Floats
    """(side,) in fractions of the picture: 0 where there is none."""
    colours: Floats
    """(side, 3)."""

    @classmethod
    def of(cls, rgb: Bytes) -> "Bands":
        across = rgb.swapaxes(0, 1)
        widths, colours = zip(*map(_band, (rgb, across, rgb[::-1], across[::-1])), strict=True)
        return cls(np.array(widths), np.array(colours))

    def coloured(self, colour: Floats) -> Floats:
        """The widths of those of about this colour, or zeros if they amount to nothing."""
        widths = self.widths * (np.abs(self.colours - colour).max(axis=1) <= _SAME_COLOUR)
        return np.asarray(widths * (widths.sum() >= _LEAST_AREA))


def _band(rgb: Bytes) -> tuple[float, Floats]:
    """Along the top. The outermost line is often a scanner's or a resampler's, so it is ignored."""
    lines = rgb[: int(_WIDEST * len(rgb)) + 1, :: max(rgb.shape[1] // 48, 1)].astype(np.int16)
    colour = np.median(lines[min(1, len(lines) - 1)], axis=0)
    off = np.abs(lines - colour.astype(np.int16))
    strays = (np.maximum(np.maximum(off[..., 0], off[..., 1]), off[..., 2]) > _PLAIN).mean(axis=1)
    width = 1 + int(np.argmax(np.append(strays[1:] > 0.15, True)))
    edge = strays[width : width + max(len(rgb) // 100, 2)]
    found = width >= max(_THINNEST * len(rgb), 2) and edge.max(initial=0) > 0.6
    return found * width / len(rgb), colour


def _inside(widths: Floats, shape: tuple[int, ...], slack: int = 0) -> tuple[slice, slice]:
    top, left, bottom, right = np.rint(widths * (shape[:2] * 2)).astype(int) + slack * (widths > 0)
    return slice(top, max(shape[0] - bottom, top + 1)), slice(left, max(shape[1] - right, left + 1))


def unframed(rgb: Bytes, widths: Floats) -> Bytes:
    """With the bands, and their soft edge, replaced by a mirror image of what lies within."""
    if not widths.any() or min(rgb.shape[:2]) < 16:
        return rgb
    inside = _inside(widths, rgb.shape, slack=2)
    margins = [
        (part.start, side - part.stop) for part, side in zip(inside, rgb.shape, strict=False)
    ]
    return np.pad(rgb[inside], [*margins, (0, 0)], "symmetric")


@dataclass(frozen=True, eq=False)
class PlainBorder(Intervention):
    kind = "mark"

    colour: Floats
    examples: Floats = field(repr=False)
    """(picture, side): the widths that it has."""

    @property
    def name(self) -> str:
        shade = (
            "white" if self.colour.min() > 215 else "dark" if self.colour.max() < 60 else "plain"
        )
        sides = np.median(np.count_nonzero(self.examples, axis=1))
        return f"A {shade} {'frame' if sides > 2 else 'margin'}"

    def place(self, photo: Photo) -> Region | None:
        return Region() if self._widths(photo).any() else None

    def region(self, photo: Photo) -> Bools | None:
        widths = self._widths(photo)
        return _outside(widths, photo.rgb.shape) if widths.any() else None

    def twins(self, photo: Photo, rng: np.random.Generator) -> Twins:
        if (widths := self._widths(photo)).any():
            return Twins(unframed(photo.rgb, widths), photo.rgb, added=False)
        widths, twin = rng.choice(self.examples), photo.rgb.copy()
        twin[_outside(widths, twin.shape)] = self.colour
        return Twins(twin, unframed(photo.rgb, widths), added=True)

    def cutout(self, size: Size) -> Bytes:
        typical = self.examples[np.argsort(self.examples.sum(axis=1))[len(self.examples) // 2]]
        opaque = _outside(typical, size[::-1])[..., None]
        return np.asarray(opaque * np.append(self.colour, 255), np.uint8)

    def _widths(self, photo: Photo) -> Floats:
        return Bands.of(photo.rgb).coloured(self.colour)


def _outside(widths: Floats, shape: tuple[int, ...]) -> Bools:
    outside = np.ones(shape[:2], bool)
    outside[_inside(widths, shape)] = False
    return outside


def find_frame(label: str, own: Sequence[Bands], others: Sequence[Bands]) -> Iterator[Candidate]:
    """The commonest colour of band in a class's pictures, if it is much rarer in the others'."""
    if not len(seen := np.concatenate([each.colours[each.widths > 0] for each in own])):
        return
    near = np.abs(seen[:, None] - seen).max(axis=2) <= _PLAIN
    colour = np.median(seen[near[near.sum(axis=1).argmax()]], axis=0)
    examples = [widths for each in own if (widths := each.coloured(colour)).any()]
    elsewhere = float(np.mean([each.coloured(colour).any() for each in others]))
    least = max(_LEAST_SHARE, min(_LEAST_RATIO * elsewhere, elsewhere + 0.4)) * len(own)
    if len(examples) >= max(_LEAST_SHOWING, least):
        yield Candidate(label, PlainBorder(colour, np.array(examples)), _FOREIGN)
