"""A list whose rows each show a few of their pictures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSize, Qt, pyqtSignal
from PyQt6.QtGui import QIcon, QPixmap
from PyQt6.QtWidgets import QListWidget, QListWidgetItem

from core.base.arrays import Bytes
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.tabs.training.strips import GAP, PLACES, SIDE, strip
from explorer.widgets.controls import plain_tip
from explorer.widgets.images import to_qimage

_MOST_ILLUSTRATED = 500


class StripList(QListWidget):
    _drawn = pyqtSignal(object, int, object)

    def __init__(self, jobs: Jobs, places: int = PLACES) -> None:
        super().__init__()
        self._jobs, self._places = jobs, places
        self._job: LongJob | None = None
        self._filling = object()
        self.rows: list[QListWidgetItem] = []
        self.setIconSize(QSize(places * (SIDE + GAP), SIDE))
        self.setUniformItemSizes(True)
        self.setWordWrap(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._drawn.connect(self._show_strip)

    def fill(self, rows: Sequence[tuple[str, Sequence[Path]]]) -> None:
        """Each row is its text and its pictures, which appear as they are read."""
        if self._job:
            self._job.cancel()
        self.clear()
        blank = QPixmap(self.iconSize())
        blank.fill(Qt.GlobalColor.transparent)
        self.rows = [QListWidgetItem(QIcon(blank), text, self) for text, _ in rows]
        for item in self.rows:
            item.setToolTip(plain_tip(item.text()))
            item.setSizeHint(QSize(0, SIDE + 8))
        self._filling = object()
        if pictures := [paths for _, paths in rows[:_MOST_ILLUSTRATED]]:
            work = partial(self._draw, self._filling, pictures)
            self._job = self._jobs.start("Reading thumbnails", work)

    def _draw(self, filling: object, pictures: list[Sequence[Path]], progress: OnProgress) -> None:
        strips = map_in_workers(strip, pictures, self._places, batch=2)
        for index, pixels in enumerate(tracked(strips, "Thumbnails", len(pictures), progress)):
            self._drawn.emit(filling, index, pixels)

    def _show_strip(self, filling: object, index: int, pixels: Bytes) -> None:
        if filling is self._filling:
            pixmap = QPixmap.fromImage(to_qimage(pixels))
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Else Qt tints it.
            self.rows[index].setIcon(icon)
