"""The pictures that scenes are made of."""

import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from core.arrays import Bytes, frozen
from core.errors import UsageError

MAX_SPRITE_SIDE = 2048


@dataclass(frozen=True)
class Sprite:
    """Read-only uint8 pixels, (rows, columns, RGBA). Equal pixels make equal sprites."""

    rgba: Bytes = field(compare=False, repr=False)
    key: str = field(init=False)

    def __post_init__(self) -> None:
        rgba = np.array(self.rgba, order="C")
        if rgba.dtype != np.uint8 or rgba.ndim != 3 or rgba.shape[2] != 4:
            raise UsageError(f"a sprite needs uint8 RGBA pixels, not {rgba.dtype} {rgba.shape}")
        if not all(1 <= side <= MAX_SPRITE_SIDE for side in rgba.shape[:2]):
            raise UsageError(f"a sprite's sides must be 1 to {MAX_SPRITE_SIDE}: {rgba.shape[:2]}")
        # What was cut away must not travel on, unseen, in a file that is passed around.
        rgba[rgba[..., 3] == 0] = 0
        digest = hashlib.sha256(b"%d %d " % rgba.shape[:2] + rgba.tobytes())
        object.__setattr__(self, "rgba", frozen(rgba))
        object.__setattr__(self, "key", digest.hexdigest()[:32])

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.rgba.shape[1], self.rgba.shape[0]

    @cached_property
    def png(self) -> bytes:
        """Kept, so that saving a scene again costs next to nothing."""
        file = io.BytesIO()
        Image.fromarray(self.rgba).save(file, "PNG", compress_level=3)
        return file.getvalue()
