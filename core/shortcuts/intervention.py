"""The seam between a kind of shortcut and all that tests, mends or shows one."""

import io
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from PIL import Image

from core.base.arrays import Bools, Bytes
from core.base.disk_cache import DiskCache
from core.base.errors import PictureError
from core.base.files import content_hash
from core.base.geometry import Region, Size
from core.data.datasets import Sample
from core.imaging.decoding import reading
from core.imaging.identity import read_identified
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import in_colour

Kind = Literal["mark", "background", "look"]

_LONGEST = 640


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture to edit: upright RGB in its own proportions, uncropped."""

    sample: Sample
    rgb: Bytes = field(repr=False)
    size: Size = (0, 0)
    """At full resolution."""
    pixel_hash: str = ""

    @classmethod
    def open(cls, sample: Sample, spec: InputSpec | None = None) -> Self:
        """A large one is shrunk, but stays ample for the input `spec`. Raises `PictureError`."""
        longest = max(_LONGEST, spec.height * 3 // 2, spec.width * 3 // 2) if spec else _LONGEST
        with reading(sample.path):
            cache, key = DiskCache("shrunk"), f"{content_hash(sample.path)} {longest}"
        if (stored := cache.read(key)) is None:
            identity, decoded = read_identified(sample.path)
            shown, size = decoded.image, decoded.image.size
            shown.thumbnail((longest, longest), reducing_gap=1.5)
            if shown.mode != "RGB":
                shown = Image.fromarray(in_colour(np.asarray(shown.convert("RGBA"))))
            if max(size) < 2 * longest:
                return cls(sample, np.asarray(shown), size, identity.pixel_hash)
            # A search reads each picture of its sample many times, and a large one is slow to read.
            about = f"{size[0]} {size[1]} {identity.pixel_hash}"
            shown.save(file := io.BytesIO(), "JPEG", quality=96, subsampling=0, comment=about)
            cache.write(key, stored := file.getvalue())
        small = Image.open(io.BytesIO(stored))
        width, height, digest = small.info["comment"].decode().split()
        return cls(sample, np.asarray(small), (int(width), int(height)), digest)

    @classmethod
    def if_readable(cls, sample: Sample, spec: InputSpec | None = None) -> Self | None:
        with suppress(PictureError):
            return cls.open(sample, spec)
        return None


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

    @property
    def doubt(self) -> float:
        """The effect that flaws in the edit may feign, as a share of the classes' distance."""
        return 0.0

    @abstractmethod
    def place(self, photo: Photo) -> Region | None:
        """Around it, if the photo shows it."""

    def shown_by(self, photo: Photo) -> bool:
        return self.place(photo) is not None

    @abstractmethod
    def twins(self, photo: Photo, rng: np.random.Generator) -> Twins | None:
        """Take it from a photo that shows it, or else add it. None if this photo will not do."""

    def region(self, photo: Photo) -> Bools | None:
        """(row, column) like `photo.rgb`: where it lies, if it is there and has a place."""
        return None

    def crop(self, photo: Photo) -> Bytes:
        """RGB: what to look at, in a photo that shows it."""
        return photo.rgb

    def cutout(self, size: Size) -> Bytes | None:
        """RGBA to lay on a picture of this (width, height), if it is a thing that can be moved."""
        return None


class Candidate(NamedTuple):
    """What a kind's own search proposes, before any experiment."""

    label: str
    intervention: Intervention
    foreign: float
    """As in a `Finding`."""
