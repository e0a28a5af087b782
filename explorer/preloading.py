"""Importing the other tabs while the user reads the first map, so that no click waits for it."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module

from explorer.session.session import Session
from explorer.views.shell.tabs import TABS

MODULES = ("pyqtgraph", *(f"explorer.views.{name.lower()}.tab" for name in TABS))


def preload_tabs(session: Session, modules: Sequence[str] = MODULES) -> None:
    """One at a time, so that the user's own errands get in between."""
    if modules and not session.closed:
        session.jobs.errands.run(
            partial(import_module, modules[0]), lambda _: preload_tabs(session, modules[1:])
        )
