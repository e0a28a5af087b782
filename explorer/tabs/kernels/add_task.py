"""The dialog that teaches a model a further task."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from core.base.text import counted, percent
from core.training.further_task import TaskProposal, learn_task, propose_task
from core.training.pipeline import TrainingResult
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    Segments,
    button,
    column,
    described,
    holder,
    label,
    row,
)
from explorer.widgets.fields import combo_box, set_entries
from explorer.widgets.job_bar import JobBar
from explorer.widgets.labels_bar import encoding_box
from explorer.widgets.model_saving import save_model_as

_SOURCES = (
    ("folders", "Its Subfolders", "Each subfolder is a class"),
    ("table", "A CSV of Labels", "Each row gives a picture's name and its label"),
)
_CHECKED = Qt.CheckState.Checked


def _outcome_words(result: TrainingResult) -> str:
    lines = [f"Added “{result.task.name}”. It is not in a file until you save the model."]
    if result.accuracy is not None and result.chance is not None:
        tested = counted(len(result.outcomes), "held-out picture")
        lines.append(
            f"It gets {percent(result.accuracy)} of {tested} "
            f"right. Always naming the largest class would get {percent(result.chance)}."
        )
    return "\n".join([*lines, *(f"Left out: {failure}" for failure in result.failures)])


class AddTaskDialog(QDialog):
    added = pyqtSignal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._model_selection = session, session.models.current
        self._folder = session.gallery.folder
        self._table: Path | None = None
        self._proposal: TaskProposal | None = None
        self._reading = Channel(session.jobs.files, self)
        self.source = Segments(_SOURCES)
        self.folder_name, self.table_name = ElidedLabel(), ElidedLabel()
        self.folder_button = button("Choose…", "Choose the folder of pictures", self._ask_folder)
        self.table_button = button("Choose…", "Choose the CSV", self._ask_table)
        self.columns = combo_box("Column", "The column that holds the labels", self._choose_column)
        self.encoding = encoding_box(self._read)
        self.classes = described(QListWidget(), "Classes", "Tick two or more classes")
        self.name = described(QLineEdit(), "Name", "What the task is to be called")
        self.report = described(QPlainTextEdit(), "Report", "What was found, and what was left out")
        self.job_bar = JobBar()
        self.start = button("Add the Task", "Train a classifier for it", self._start, primary=True)
        self.save = button(
            "Save Model…", "Keep the model with its new task", self._save, primary=True
        )
        self.leave = button("Cancel", "Close this", self.reject)
        self._lay_out()
        self.source.chosen.connect(lambda: self._read())
        self.classes.itemChanged.connect(self._check)
        self.name.textChanged.connect(self._check)
        self.finished.connect(self.job_bar.cancel)
        self._read()

    def _lay_out(self) -> None:
        self.setWindowTitle("Add a Task")
        self.resize(560, 520)
        self.report.setReadOnly(True)
        self.report.setFixedHeight(104)
        self._table_row = holder(
            row(self.table_name, self.encoding, self.table_button, grow=self.table_name)
        )
        self._form = QFormLayout()
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(
            "Pictures", row(self.folder_name, self.folder_button, grow=self.folder_name)
        )
        self._form.addRow("Classes from", self.source)
        for words, field in (
            *(("CSV", self._table_row), ("Column", self.columns)),
            *(("Classes", self.classes), ("Name", self.name)),
        ):
            self._form.addRow(words, field)
        self._fields = holder(self._form)
        noun = self._model_selection.whole_model.network.feature_noun
        words = (
            f"The {noun}s stay as they are. Only a new classifier is trained on their responses."
        )
        buttons = row(None, self.leave, self.start, self.save)
        parts = label(words, "muted", wrap=True), self._fields, self.report, self.job_bar, buttons
        self.setLayout(column(*parts, spacing=10, margin=14, grow=self._fields))
        self.save.hide()

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, self._session.settings, "Choose the Pictures"):
            self._folder = folder
            self._read()

    def _ask_table(self) -> None:
        kinds = "Tables (*.csv *.tsv *.txt);;All files (*)"
        if table := dialogs.ask_file(self, self._session.settings, "Choose the Labels", kinds):
            self._table, self._folder = table, self._folder or table.parent
            self._read()

    def _choose_column(self) -> None:
        self._read(self.columns.currentText())

    def _read(self, heading: str | None = None) -> None:
        from_table = self.source.current == "table"
        self.folder_name.setText(str(self._folder or "No folder chosen"))
        self.table_name.setText(self._table.name if self._table else "No file chosen")
        self._form.setRowVisible(self._table_row, from_table)
        self._form.setRowVisible(self.columns, from_table and heading is not None)
        self._reading.cancel()
        self._show(None, "Choose the CSV." if from_table else "Choose a folder of class folders.")
        if self._folder and (self._table or not from_table):
            self.report.setPlainText("Reading…")
            table, encoding = self._table if from_table else None, self.encoding.currentData()
            work = partial(propose_task, self._folder, table, heading, encoding)
            self._reading.request(work, self._show, self._refuse)

    def _show(self, proposal: TaskProposal | None, words: str = "") -> None:
        self._proposal = None
        self.classes.clear()
        for name, count in proposal.counts.items() if proposal else ():
            item = QListWidgetItem(f"{name}  ({counted(count, 'picture')})", self.classes)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(_CHECKED if count > 2 else Qt.CheckState.Unchecked)
        if proposal:
            set_entries(self.columns, proposal.columns, max(proposal.column, 0))
            self._form.setRowVisible(self.columns, len(proposal.columns) > 1)
        self._proposal = proposal
        self.report.setPlainText(proposal.report if proposal else words)
        self._check()

    def _refuse(self, error: Exception) -> None:
        self._show(None, describe_failure(error))

    def _ticked(self) -> list[str]:
        items = filter(None, map(self.classes.item, range(self.classes.count())))
        return [i.data(Qt.ItemDataRole.UserRole) for i in items if i.checkState() == _CHECKED]

    def _check(self) -> None:
        ready = self._proposal is not None and len(self._ticked()) >= 2
        self.name.setPlaceholderText(
            self._proposal.name(self._ticked()) if self._proposal and ready else ""
        )
        self.start.setEnabled(ready and self._fields.isEnabled())

    def _start(self) -> None:
        assert self._proposal is not None
        name = self.name.text().strip() or self.name.placeholderText()
        dataset, model = self._proposal.narrowed(self._ticked()), self._model_selection.whole_model
        if any(task.name == name for task in model.tasks):
            self.report.setPlainText(f"The model already has a task “{name}”. Choose another name.")
            self.name.setFocus()
            return
        self._allow(False)
        job = self._session.jobs.start(
            "Adding a task",
            lambda progress: learn_task(model, dataset, name, None, progress)[0],
            self._adopt,
            self._report_failure,
        )
        job.cancelled.connect(self._allow)
        self.job_bar.follow(job)

    def _allow(self, allowed: bool = True) -> None:
        self._fields.setEnabled(allowed)
        self.leave.setVisible(allowed)
        self._check()

    def _report_failure(self, error: Exception) -> None:
        self.report.setPlainText(describe_failure(error))
        self._allow()

    def _adopt(self, result: TrainingResult) -> None:
        if self._folder:
            self._session.gallery.remember_folder(self._folder)
        self._model_selection = ModelSelection(
            result.model, self._model_selection.name, None, result.task.name
        )
        self._session.models.choose(self._model_selection)
        self.report.setPlainText(_outcome_words(result))
        self.start.hide()
        self.save.show()
        self.leave.setText("Close")
        self.leave.show()
        self.added.emit()

    def _save(self) -> None:
        save_model_as(
            self._session.kept_models, self._model_selection, self, lambda _: self.accept()
        )
