"""A copy of the unsaved tour on disk, for after a crash."""

import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer

from core.files import make_folder
from core.locations import data_folder
from core.tour import TOUR_SUFFIX, Tour, save_tour
from explorer.session.session import Session
from explorer.session.touring import Touring

_DELAY_MS = 2000


class TourBackup(QObject):
    """It is never opened unasked: a speaker who presses F5 must get the tour they expect."""

    def __init__(self, session: Session, touring: Touring) -> None:
        super().__init__()
        self._session, self._touring = session, touring
        self._path = data_folder() / "unsaved-tours" / f"{secrets.token_hex(8)}{TOUR_SUFFIX}"
        self._copied: Tour | None = None
        self._warned = False
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.write)
        touring.changed.connect(self._follow_edit)

    def left_behind(self) -> Path | None:
        """The newest copy that another run made. Reads the disk."""
        with suppress(OSError):
            others = set(self._path.parent.glob(f"*{TOUR_SUFFIX}")) - {self._path}
            return max(others, key=lambda path: path.stat().st_mtime, default=None)
        return None

    def adopt(self, path: Path) -> None:
        """The open tour came from this copy, which now lasts until it is saved or let go."""
        self.drop()
        self._path, self._copied = path, self._touring.tour

    def write(self) -> None:
        self._timer.stop()
        if not self._touring.unsaved:
            self.drop()
        elif self._touring.tour != self._copied:
            self._copied = self._touring.tour
            work = partial(_keep, self._copied, self._path)
            self._session.jobs.errands.run(work, failed=self._failed)

    def drop(self) -> None:
        self._timer.stop()
        if self._copied is not None:
            self._copied = None
            self._session.jobs.errands.run(partial(_remove, self._path))

    def _follow_edit(self) -> None:
        if not self._timer.isActive():
            self._timer.start(_DELAY_MS)

    def _failed(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            self._session.messages.warn(f"The tour is not protected against a crash. {error}")


def _keep(tour: Tour, path: Path) -> None:
    make_folder(path.parent)
    save_tour(tour, path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
