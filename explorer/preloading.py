"""Importing the other tabs while the user reads a map, so that no click waits for it."""

import gc
from functools import partial
from importlib import import_module

from PyQt6.QtCore import QTimer

from explorer.session.session import Session
from explorer.views.shell.tabs import TABS

MODULES = ("pyqtgraph", *(f"explorer.views.{name.lower()}.tab" for name in TABS))
_CALM_MS = 1000


class Preloader(QTimer):
    """Waits for a pause in browsing: an import holds the interpreter lock, and keys would lag."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.waiting = list(MODULES)
        self._session = session
        self.setSingleShot(True)
        self.timeout.connect(self._import_next)
        session.explored.changed.connect(self._put_off)
        self._put_off()

    def _put_off(self) -> None:
        if self.waiting:
            self.start(_CALM_MS)

    def _import_next(self) -> None:
        """One at a time, so that the user's own errands get in between."""
        if self.waiting and not self.isActive() and not self._session.closed:
            work = partial(import_module, self.waiting.pop(0))
            self._session.jobs.errands.run(work, self._imported)

    def _imported(self, _module: object) -> None:
        gc.freeze()  # Modules live for good, and scanning them would stall every full collection.
        self._import_next()
