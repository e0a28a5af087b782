"""Small summaries of pictures, from which copies can be recognised."""

import numpy as np
from PIL import Image

from core.arrays import Bytes, Floats

SIDE = 64


def fingerprint(image: Floats) -> Bytes:
    """A network input as a 64×64 uint8 miniature: all that `group_duplicates` needs of it."""
    full = Image.fromarray(np.asarray(image, dtype=np.float32))
    small = np.asarray(full.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return np.rint(small.clip(0, 1) * 255).astype(np.uint8)
