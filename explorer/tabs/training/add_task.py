"""Add a Task: teach the model in use a further set of classes."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QLineEdit, QWidget

from core.base.text import counted, percent
from core.training.pipeline import TrainingResult, learn_task, task_name
from core.training.wording import edits_sentence
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.tabs.training.dataset_picker import DatasetPicker
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets.controls import Note, button, described, label, row, set_role

_ABOUT = "The network stays as it is. Only a new classifier is trained on its features."


class AddTaskDialog(WorkDialog):
    added = pyqtSignal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Add a Task", 800, 540)
        self._added: ModelSelection | None = None
        self.picker, self.report = DatasetPicker(session.jobs, session.settings), Note()
        self.name = described(QLineEdit(), "Name", "What the task is to be called")
        self.name.setMinimumWidth(260)
        self.start = button("Add the Task", "Train a classifier for it", self._start)
        tip = "Keep the model with its new task"
        self.save = button("Save Model…", tip, self._save, primary=True)
        foot = row(label("Name"), self.name, None, self.close_button, self.start, self.save)
        self.lay_out(label(_ABOUT, "muted"), self.picker, self.report, foot=foot, grow=self.picker)
        self.picker.changed.connect(self._follow_picker)
        session.kept_models.saved.connect(self._note_saved)
        self.refresh()

    def present(self) -> None:
        if not self.picker.dataset and (folder := self.session.gallery.folder):
            self.picker.suggest(folder)
        super().present()

    def refresh(self) -> None:
        dataset, ticked = self.picker.dataset, self.picker.classes.ticked
        ready = dataset is not None and len(ticked) >= 2
        name = (dataset.heading or task_name(ticked)) if dataset and ready else ""
        self.name.setPlaceholderText(name)
        self.picker.setEnabled(not self.busy)
        self.start.setEnabled(ready and not self.busy)
        set_role(self.start, "" if self._added else "primary")
        self.save.setVisible(self._added is not None)

    def _follow_picker(self) -> None:
        self._added = None
        self.report.setText(" ".join(self.picker.dataset.notes if self.picker.dataset else ()))
        self.problem.setText(self.picker.problem)
        self.refresh()

    def _start(self) -> None:
        if whole := self.picker.dataset:
            name = self.name.text().strip() or self.name.placeholderText()
            old, edits = self.session.models.current, self.session.notes.label_edits()
            dataset = whole.with_classes(self.picker.classes.ticked)
            work = partial(learn_task, old.whole_model, dataset, name, None, edits)
            self.session.gallery.remember_folder(dataset.root)
            self.run("Adding a task", work, lambda found: self._adopt(old.name, found[0]))

    def _adopt(self, name: str, result: TrainingResult) -> None:
        self._added = ModelSelection(result.model, name, None, result.task.name)
        self.session.models.choose(self._added)
        self.report.setText(_outcome_words(result))
        if dataset := self.picker.dataset:
            self.picker.issues.show_issues(dataset.root, dataset.skipped, result.failures)
        self.added.emit()

    def _save(self) -> None:
        if self._added:
            self.save_model(self._added)

    def _note_saved(self, saved: ModelSelection) -> None:
        if self._added and saved.whole_model is self._added.whole_model:
            self._follow_picker()
            self.hide()


def _outcome_words(result: TrainingResult) -> str:
    words = f"Added “{result.task.name}”. It is not in a file until you save the model."
    words = f"{words} {edits_sentence(result)}".rstrip()
    if result.accuracy is None or result.chance is None:
        return words
    tested = counted(len(result.outcomes), "held-out picture")
    return (
        f"{words} It gets {percent(result.accuracy)} of {tested} right. Always naming the largest "
        f"class would get {percent(result.chance)}."
    )
