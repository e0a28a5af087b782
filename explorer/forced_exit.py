"""Leaving when nobody can be asked about unsaved work: all of it is kept."""

import secrets
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from core.errors import SaveError
from core.model import Model
from core.rescue import rescue_model
from explorer.main_window import MainWindow
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session


def leave_keeping_work(window: MainWindow) -> None:
    """Scenes and tours are recovered as after a crash. Models join the recent ones."""
    window.hide()
    for tab in window.tabs.built.values():
        tab.rescue()
    for choice in window.session.kept_models.unsaved:
        _keep_model(window.session, choice.whole_model)
    _keep_notes(window.session)
    window.session.close()


def _keep_model(session: Session, model: Model) -> None:
    try:
        path = rescue_model(model)
    except SaveError as error:
        _say(str(error))
    else:
        session.settings.remember(RECENT_MODELS, path)
        _say(f"the unsaved model was kept at {path}")


def _keep_notes(session: Session) -> None:
    if not session.notes.settle():
        path = Path(tempfile.gettempdir()) / f"rescued-notes-{secrets.token_hex(4)}.sqlite"
        if session.notes.export_now(path):
            _say(f"the unsaved notes were kept at {path}")


def _say(words: str) -> None:
    with suppress(OSError):  # The terminal may be what has gone.
        print(f"hmax-explorer: {words}", file=sys.stderr)  # noqa: T201
