"""What a network wants done to a picture before it reads it."""

import math
from dataclasses import dataclass, fields

import numpy as np

from core.base.arrays import Floats
from core.base.errors import UsageError
from core.imaging.input_spec import InputSpec
from core.imaging.resizing import Resizing

_LARGEST = 1e30
"""A value that still fits float32."""


@dataclass(frozen=True)
class Preprocessing:
    """The network reads `(value * scale - mean) / std`, for values from 0 to 1.

    `mean` and `std` are in the order red, green, blue even with `bgr`, which reverses the colours
    last of all. A grey network takes the average of each.
    """

    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[float, float, float] = (1.0, 1.0, 1.0)
    scale: float = 1.0
    bgr: bool = False
    size: tuple[int, int] | None = None
    """(height, width). By default the graph's own, or 224 where the graph takes any."""
    crop: float | None = None
    """The central fraction of the picture that the network sees. None stretches all of it."""
    resizing: Resizing | None = None
    """None in models of format 2; see `InputSpec`."""

    def __repr__(self) -> str:
        """Fingerprints hash this, so it names `resizing` only where a model has one."""
        names = (each.name for each in fields(self) if each.name != "resizing" or self.resizing)
        return f"Preprocessing({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

    def __post_init__(self) -> None:
        for name in ("mean", "std"):
            values = tuple(map(float, getattr(self, name)))
            if len(values) != 3 or not all(map(math.isfinite, values)):
                raise UsageError(f"{name} needs three numbers (red, green, blue), not {values}")
            object.__setattr__(self, name, values)
        if min(self.std) <= 0 or not 0 < self.scale < math.inf:
            raise UsageError(f"std and scale must be above 0, not {self.std} and {self.scale}")
        if max(self.scale, *map(abs, self.mean)) > _LARGEST * min(self.std):
            raise UsageError(f"mean {self.mean} or scale {self.scale} is huge for std {self.std}")
        if self.size is not None:
            object.__setattr__(self, "size", tuple(map(int, self.size)))
            if len(self.size) != 2 or min(self.size) < 1:
                raise UsageError(f"size needs a height and a width in pixels, not {self.size}")
        if self.crop is not None and not 0.1 <= self.crop <= 1:
            raise UsageError(f"crop is a fraction from 0.1 to 1, not {self.crop}")
        object.__setattr__(self, "scale", float(self.scale))  # The fingerprint tells 1 from 1.0.
        object.__setattr__(self, "bgr", bool(self.bgr))
        object.__setattr__(self, "crop", self.crop and float(self.crop))

    @property
    def gain(self) -> float:
        """About how far apart black and white are for the network."""
        return self.scale / max(self.std)

    def spec(self, height: int, width: int, channels: int) -> InputSpec:
        return InputSpec(height, width, channels, self.crop, self.resizing)

    def apply(self, image: Floats) -> Floats:
        """(colour, row, column) values for the network, of a (row, column[, colour]) image."""
        mean, std = np.array(self.mean), np.array(self.std)
        if image.ndim == 2:
            planes, mean, std = image[None], mean.mean(keepdims=True), std.mean(keepdims=True)
        else:
            order = slice(None, None, -1 if self.bgr else 1)
            planes, mean, std = image.transpose(2, 0, 1)[order], mean[order], std[order]
        values = np.array(planes, np.float32, order="C")
        values *= (self.scale / std).astype(np.float32)[:, None, None]
        values -= (mean / std).astype(np.float32)[:, None, None]
        return values
