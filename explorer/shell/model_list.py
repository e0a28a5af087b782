"""Describing models: the menu of bundled, unsaved and recent ones, and About This Model."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from core.base.errors import FileError, os_cause
from core.base.text import counted, percent
from core.model.matching import listed
from core.model.model import Model
from core.model.task import Task
from explorer import bundled
from explorer.jobs.worker import Channel
from explorer.panels.families.table import panels_of
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.widgets.controls import action, plain_tip
from explorer.widgets.menu_button import add_choice, fitted

_MOST_NAMED = 8

_NAME_WIDTH, _LINE_WIDTH = 260, 440


@dataclass(frozen=True)
class ModelSummary:
    line: str
    details: str = ""
    usable: bool = True


def summarise(model: Model) -> ModelSummary:
    task = model.task()
    parts = (
        model.network.describe(),
        ", ".join(task.classes) if len(task.classes) <= 3 else f"{len(task.classes):,} classes",
        "" if task.held_out_accuracy is None else f"{percent(task.held_out_accuracy)} right",
        f"{len(model.tasks)} tasks" if len(model.tasks) > 1 else "",
    )
    details = "\n\n".join(task_details(each) for each in model.tasks[:4])
    return ModelSummary(" · ".join(filter(None, parts)), details)


def task_details(task: Task) -> str:
    counts = task.counts(held_out=False)
    names = [f"{name} ({counts[name]:,})" if task.split else name for name in task.classes]
    lines = (f"Trained on {listed(names, _MOST_NAMED)}", *task_facts(task))
    return "\n".join(lines)


def task_facts(task: Task) -> list[str]:
    return [*([f"Pictures from {task.source}"] if task.source else []), _accuracy(task)]


def _accuracy(task: Task) -> str:
    held = task.counts(held_out=True).values()
    if task.held_out_accuracy is None:
        return "No picture was held out, so the accuracy is unknown"
    right = f"Right on {percent(task.held_out_accuracy)} of"
    if not any(held):
        return f"{right} the held-out pictures"
    chance = percent(max(held) / sum(held))
    return f"{right} {counted(sum(held), 'held-out picture')} (chance {chance})"


class ModelList(QMenu):
    def __init__(self, session: Session, parent: QWidget, footer: Sequence[QAction]) -> None:
        super().__init__("Switch &Model", parent)
        self._session, self.footer = session, footer
        self._known: dict[Path, ModelSummary] = {}
        self._reading = Channel(session.jobs.files, self)
        self.setToolTipsVisible(True)
        self.aboutToShow.connect(self._read)

    def _read(self) -> None:
        paths = self._fill()
        self._reading.request(lambda: {path: _look_at(path) for path in paths}, self._show_read)

    def _show_read(self, summaries: dict[Path, ModelSummary]) -> None:
        if summaries != self._known:
            self._known = summaries
            highlighted = [entry is self.activeAction() for entry in self.actions()]
            self._fill()
            for entry in compress(self.actions(), highlighted):
                self.setActiveAction(entry)
        if self.isVisible() and (screen := self.screen()):  # It has grown since it was placed.
            room = screen.availableGeometry()
            self.move(max(min(self.x(), room.right() - self.width()), room.left()), self.y())

    def _fill(self) -> list[Path]:
        """Returns the files that it lists."""
        session, own = self._session, list(map(bundled.model_path, bundled.MODEL_TITLES))
        recent = [path for path in session.settings.recent(RECENT_MODELS) if path not in own]
        self.clear()
        self._add_group("Bundled", own)
        self._add_group("Not saved", session.kept_models.unsaved)
        self._add_group("Recent", recent)
        self.addActions(self.footer)
        return own + recent

    def _add_group(self, heading: str, members: Sequence[Path | ModelSelection]) -> None:
        if members:
            self.addAction(title := action(self, heading, lambda: None))
            title.setEnabled(False)
            for each in members:
                self._add_model(each)
            self.addSeparator()

    def _add_model(self, model: Path | ModelSelection) -> None:
        models = self._session.models
        if isinstance(model, Path):
            name, place = bundled.model_name(model), str(model)
            summary = self._known.get(model, ModelSummary("reading…"))
            entry = add_choice(self, "", model == models.current.path, partial(models.open, model))
        else:
            name, place, summary = model.name, model.name, summarise(model.whole_model)
            in_use = model.whole_model is models.current.whole_model
            entry = add_choice(self, "", in_use, partial(models.choose, model))
        # What follows a tab goes in the menu's second column.
        line = fitted(self, summary.line, _LINE_WIDTH, Qt.TextElideMode.ElideRight)
        entry.setText(f"{fitted(self, name, _NAME_WIDTH)}\t{line}")
        entry.setToolTip(plain_tip(f"{place}\n{summary.details}".strip()))
        entry.setEnabled(summary.usable)


def _look_at(path: Path) -> ModelSummary:
    try:
        status = path.stat()
        return _summary_of(path, status.st_mtime_ns, status.st_size)
    except (FileNotFoundError, NotADirectoryError):
        return ModelSummary("missing: moved or deleted", usable=False)
    except (OSError, FileError) as error:
        cause = os_cause(error) if isinstance(error, OSError) else error.cause
        return ModelSummary(f"cannot be opened: {cause}", cause, usable=False)


@lru_cache(maxsize=64)
def _summary_of(path: Path, *_version: int) -> ModelSummary:
    return summarise(Model.load(path))


def about_model(model_selection: ModelSelection) -> str:
    """As HTML."""
    model = model_selection.whole_model
    settings = panels_of(model.network).settings(model.network)
    half = (len(settings) + 1) // 2
    columns = "".join(f"<td>{_table(part)}</td>" for part in (settings[:half], settings[half:]))
    return (
        f"<h2>{html.escape(model_selection.name)}</h2>"
        f"<p>{html.escape(str(model_selection.path or 'Not saved yet'))}</p>"
        f"{''.join(map(_task, model.tasks))}<h3>Network</h3><table><tr>{columns}</tr></table>"
    )


def _task(task: Task) -> str:
    trained, held = task.counts(held_out=False), task.counts(held_out=True)
    classes = counted(len(task.classes), "class", "classes")
    build = f"{classes}, {'with a' if task.has_bias else 'no'} bias, seed {task.seed}"
    facts = "<br>".join(map(html.escape, [*task_facts(task), build]))
    rows = [(name, f"{trained[name]:,}", f"{held[name]:,}") for name in task.classes]
    table = _table(rows, ("Class", "Trained on", "Held out"))
    if not task.split:  # It was trained elsewhere, so there is nothing to count.
        table = f"<p>{html.escape(listed(task.classes, 3 * _MOST_NAMED))}</p>"
    return f"<h3>Task: {html.escape(task.name)}</h3><p>{facts}</p>{table}"


def _table(rows: Iterable[Sequence[str]], heads: Sequence[str] = ()) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        start = f'<{tag} align="left" style="padding-right: 18px">'
        return f"<tr>{''.join(f'{start}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    head = line(heads, "th") if heads else ""
    return f"<table>{head}{''.join(line(cells, 'td') for cells in rows)}</table>"
