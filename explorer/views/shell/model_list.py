"""The menu of bundled, unsaved and recent models, each with what it was trained on."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from core.errors import FileError, os_cause
from core.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.views.common.widgets import plain_tip
from explorer.views.shell.menu_button import add_choice, fitted
from explorer.views.shell.model_words import Summary, summarise

_NAME_WIDTH, _LINE_WIDTH = 260, 440


class ModelList(QMenu):
    def __init__(self, session: Session, parent: QWidget, footer: Sequence[QAction] = ()) -> None:
        super().__init__("Switch &Model", parent)
        self._session, self._footer = session, footer
        self._known: dict[Path, Summary] = {}
        self._files: dict[Path, tuple[str, QAction]] = {}
        self._reading = Channel(session.jobs.errands, self)
        self.setToolTipsVisible(True)
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        self._files = {}
        titles = {bundled.model_path(key): title for key, title in bundled.MODEL_TITLES.items()}
        recent = self._session.settings.recent(RECENT_MODELS)
        self._add_files("Bundled", titles)
        self._add_unsaved()
        self._add_files("Recent", {path: path.stem for path in recent if path not in titles})
        self.addSeparator()
        self.addActions(self._footer)
        paths = list(self._files)
        self._reading.request(lambda: {path: _look_at(path) for path in paths}, self._show_read)

    def _add_heading(self, text: str) -> None:
        self.addSeparator()
        heading = QAction(text, self)
        heading.setEnabled(False)
        self.addAction(heading)

    def _add_files(self, heading: str, names: dict[Path, str]) -> None:
        models = self._session.models
        if names:
            self._add_heading(heading)
        for path, name in names.items():
            entry = add_choice(self, name, path == models.choice.path, partial(models.open, path))
            self._files[path] = (name, entry)
            self._label(entry, name, self._known.get(path, Summary("reading…")), str(path))

    def _add_unsaved(self) -> None:
        models, unsaved = self._session.models, self._session.kept_models.unsaved
        if unsaved:
            self._add_heading("Not saved")
        for choice in unsaved:
            in_use = choice.whole_model is models.choice.whole_model
            entry = add_choice(self, choice.name, in_use, partial(models.choose, choice))
            self._label(entry, choice.name, summarise(choice.whole_model), choice.name)

    def _label(self, entry: QAction, name: str, summary: Summary, place: str) -> None:
        # What follows a tab goes in the menu's second column.
        line = fitted(self, summary.line, _LINE_WIDTH, Qt.TextElideMode.ElideRight)
        entry.setText(f"{fitted(self, name, _NAME_WIDTH)}\t{line}")
        entry.setToolTip(plain_tip(f"{place}\n{summary.details}".strip()))
        entry.setEnabled(summary.usable)

    def _show_read(self, summaries: dict[Path, Summary]) -> None:
        self._known = summaries
        for path, (name, entry) in self._files.items():
            self._label(entry, name, summaries[path], str(path))
        if self.isVisible() and (screen := self.screen()):  # It has grown since it was placed.
            room = screen.availableGeometry()
            self.move(max(min(self.x(), room.right() - self.width()), room.left()), self.y())


def _look_at(path: Path) -> Summary:
    try:
        status = path.stat()
        return _summary_of(path, status.st_mtime_ns, status.st_size)
    except (FileNotFoundError, NotADirectoryError):
        return Summary("missing: moved or deleted", usable=False)
    except (OSError, FileError) as error:
        cause = os_cause(error) if isinstance(error, OSError) else error.cause
        return Summary(f"cannot be opened: {cause}", cause, usable=False)


@lru_cache(maxsize=64)
def _summary_of(path: Path, *_version: int) -> Summary:
    return summarise(Model.load(path))
