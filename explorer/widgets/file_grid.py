"""A grid of tiles whose pictures are read from their files as they come into view."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from core.base.arrays import Bytes
from core.base.errors import PictureError
from core.imaging.pictures import open_picture
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from explorer.widgets.tile_grid import Tile, TileGrid

_SIDE, _GAP, _MOST_KEPT = 256, 4, 200


class FileGrid(TileGrid):
    def __init__(
        self, name: str, jobs: Jobs, side: int, lines: int = 2, rows: int | None = None
    ) -> None:
        super().__init__(name, side, lines, rows)
        self._channel, self._report = Channel(jobs.details, self), jobs.details.on_failure
        self._images: dict[tuple[Path, ...], Bytes] = {}
        self._reading = False

    def show_files(self, tiles: Sequence[tuple[Tile, Sequence[Path]]]) -> None:
        """Each tile gets a picture of up to four of its files, spread through them."""
        files = [tuple(paths[:: max(len(paths) // 4, 1)][:4]) for _, paths in tiles]
        self._images = {each: self._images[each] for each in files if each in self._images}
        self.show_tiles(len(tiles), lambda n: replace(tiles[n][0], image=self._image(files[n])))

    def _image(self, paths: tuple[Path, ...]) -> Bytes | None:
        """One at a time, so that none is read that has been scrolled away."""
        if paths not in self._images and not self._reading:
            self._reading = True
            take, fail = partial(self._take, paths), partial(self._fail, paths)
            self._channel.request(partial(_collage, paths), take, fail)
        return self._images.get(paths)

    def _fail(self, paths: tuple[Path, ...], error: Exception) -> None:
        self._take(paths, _collage(()))
        self._report(error)

    def _take(self, paths: tuple[Path, ...], image: Bytes) -> None:
        in_view = self.columns * (self.height() // self.side + 2)  # Or they would be read for ever.
        self._images = dict([*self._images.items(), (paths, image)][-max(_MOST_KEPT, in_view) :])
        self._reading = False
        self.refresh()


def _collage(paths: tuple[Path, ...]) -> Bytes:
    """Several pictures leave a clear margin, so that the grid puts them on one ground."""
    across, gap = (2, _GAP) if len(paths) > 1 else (1, 0)
    sheet, step = Image.new("RGBA", (_SIDE + gap, _SIDE + gap)), _SIDE // across
    top = gap + (step // 2 if len(paths) == 2 else 0)
    for place, path in enumerate(paths):
        with suppress(PictureError):  # The work itself names it; here it leaves a gap.
            cell = ImageOps.fit(Image.fromarray(open_picture(path, 16).rgba), (step - gap,) * 2)
            sheet.paste(cell, (gap + place % 2 * step, top + place // 2 * step))
    return np.asarray(sheet)
