"""A row of small pictures. It is made in worker processes, so there is no Qt here."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from core.base.arrays import Bytes
from core.base.errors import PictureError
from core.imaging.pictures import open_picture

PLACES, SIDE, GAP = 4, 44, 3
_DENSITY = 2


def strip(paths: Sequence[Path], places: int) -> Bytes:
    """RGBA, with a square for each of a few pictures spread through `paths`."""
    side, step = SIDE * _DENSITY, (SIDE + GAP) * _DENSITY
    sheet = Image.new("RGBA", (places * step, side))
    for place, path in enumerate(paths[:: max(len(paths) // places, 1)][:places]):
        with suppress(PictureError):  # Training names it; here it leaves a gap.
            whole = Image.fromarray(open_picture(path, 16).rgba)
            sheet.paste(ImageOps.fit(whole, (side, side)), (place * step, 0))
    return np.asarray(sheet)
