"""About This Model: its tasks, its pictures and its network."""

import html
from collections.abc import Iterable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QTextBrowser, QWidget

from core.phrases import counted
from core.task import Task
from explorer.state.choice import Choice
from explorer.views.common.widgets import button, column, described, row
from explorer.views.shell.model_words import picture_counts, task_facts
from explorer.views.training.network_form import settings_of


class AboutModel(QDialog):
    def __init__(self, choice: Choice, parent: QWidget) -> None:
        super().__init__(parent)
        self.page = described(QTextBrowser(), "About this model")
        self.page.setToolTip("")
        self.page.setHtml(_page(choice))
        close = button("Close", "Close this window", self.reject)
        self.setLayout(column(self.page, row(None, close), margin=12, spacing=10))
        self.setWindowTitle("About This Model")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(620, 580)


def _page(choice: Choice) -> str:
    model = choice.whole_model
    kernels = ("S2 kernels", f"{model.network.kernel_count:,}")
    settings = [kernels, *settings_of(model.config)]
    half = (len(settings) + 1) // 2
    columns = "".join(f"<td>{_table(part)}</td>" for part in (settings[:half], settings[half:]))
    return (
        f"<h2>{html.escape(choice.name)}</h2>"
        f"<p>{html.escape(str(choice.path or 'Not saved yet'))}</p>"
        f"{''.join(map(_task, model.tasks))}<h3>Network</h3><table><tr>{columns}</tr></table>"
    )


def _task(task: Task) -> str:
    trained, held = picture_counts(task, held_out=False), picture_counts(task, held_out=True)
    classes = counted(len(task.classes), "class", "classes")
    build = f"{classes}, {'with a' if task.has_bias else 'no'} bias, seed {task.seed}"
    facts = "<br>".join(map(html.escape, [*task_facts(task), build]))
    rows = [(name, f"{trained[name]:,}", f"{held[name]:,}") for name in task.classes]
    table = _table(rows, ("Class", "Trained on", "Held out"))
    return f"<h3>Task: {html.escape(task.name)}</h3><p>{facts}</p>{table}"


def _table(rows: Iterable[Sequence[str]], heads: Sequence[str] = ()) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        start = f'<{tag} align="left" style="padding-right: 18px">'
        return f"<tr>{''.join(f'{start}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    head = line(heads, "th") if heads else ""
    return f"<table>{head}{''.join(line(cells, 'td') for cells in rows)}</table>"
