"""The seam between a kind of shortcut and all that tests, mends or shows one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np

from core.base.arrays import Bools, Bytes
from core.data.datasets import Sample
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import in_colour, open_picture, thumbnail

Kind = Literal["mark", "background", "look"]

_LONGEST = 640


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture to edit: upright RGB in its own proportions, uncropped."""

    sample: Sample
    rgb: Bytes = field(repr=False)

    @classmethod
    def open(cls, sample: Sample, spec: InputSpec | None = None) -> Self:
        """A large one is shrunk, but stays ample for the input `spec`. Raises `PictureError`."""
        longest = max(_LONGEST, 2 * spec.height, 2 * spec.width) if spec else _LONGEST
        return cls(sample, in_colour(thumbnail(open_picture(sample.path, 1), longest)))


@dataclass(frozen=True, eq=False)
class Twins:
    """Two edits of one photo, as RGB that `Model.features` and `Model.predict` take."""

    twin: Bytes = field(repr=False)
    """With the shortcut added, or taken away."""
    control: Bytes = field(repr=False)
    """After the same edit with harmless content. It is the photo's own `rgb` if that is no edit."""
    added: bool


class Intervention(ABC):
    """Adds something to a photo, or takes it away. It needs no model, and works on any photo.

    Each kind is a frozen dataclass, which snapshots store by its name and fields.
    """

    kind: ClassVar[Kind]

    @property
    @abstractmethod
    def name(self) -> str:
        """What it is, such as "A white margin"."""

    @abstractmethod
    def shown_by(self, photo: Photo) -> bool: ...

    @abstractmethod
    def twins(self, photo: Photo, rng: np.random.Generator) -> Twins | None:
        """Take it from a photo that shows it, or else add it. None if this photo will not do."""

    def region(self, photo: Photo) -> Bools | None:
        """(row, column) like `photo.rgb`: where it lies, if it is there and has a place."""
        return None

    def crop(self, photo: Photo) -> Bytes:
        """RGB: what to look at, in a photo that shows it."""
        return photo.rgb

    def cutout(self, size: tuple[int, int]) -> Bytes | None:
        """RGBA to lay on a picture of this (width, height), if it is a thing that can be moved."""
        return None
