"""Train a Model: choose, wait, and see the result."""

from functools import partial
from pathlib import Path

from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QLayout, QStackedWidget, QWidget

from core.training.pipeline import TrainingResult, train
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.tabs.training.result_page import ResultPage
from explorer.tabs.training.setup_page import SetupPage
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets.controls import action, button, column, row
from explorer.widgets.images import local_paths
from explorer.widgets.model_saving import save_model_as


class TrainingDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Train a Model")
        self._root = Path()
        self.model_selection: ModelSelection | None = None
        """The model last trained."""
        self.setup = SetupPage(session.jobs, session.settings)
        self.outcome, self.pages = ResultPage(), QStackedWidget()
        self.pages.addWidget(self.setup)
        self.pages.addWidget(self.outcome)
        parts = (self.pages, self.problem, self.job_bar, self._buttons())
        self.setLayout(column(*parts, spacing=10, margin=14, grow=self.pages))
        self.resize(960, 620)
        self.setAcceptDrops(True)
        self.setup.changed.connect(self.refresh)
        self.pages.currentChanged.connect(self.refresh)
        self.outcome.opened.connect(self._open_pictures)
        session.kept_models.saved.connect(self._note_saved)
        session.models.changed.connect(self._offer_features)
        self._offer_features()
        self.refresh()

    def open_folder(self, folder: Path) -> None:
        if self.busy:
            self.show_problem("A model is being trained. Let it finish, or cancel it, first.")
        else:
            self._turn_to(self.setup)
            self.setup.open_folder(folder)

    def refresh(self) -> None:
        choosing = self.pages.currentWidget() is self.setup
        self.setup.setEnabled(not self.busy)
        self.train_button.setEnabled(self.setup.plan is not None and not self.busy and choosing)
        self.train_button.setVisible(choosing)
        self.result_button.setVisible(
            choosing and self.model_selection is not None and not self.busy
        )
        for each in (self.back_button, self.save_button, self.use_button):
            each.setVisible(not choosing)
            each.setEnabled(not choosing)
        self.close_button.setText("Hide" if self.busy else "Close")

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (mime := event.mimeData()) and local_paths(mime):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (mime := event.mimeData()) and (paths := local_paths(mime)):
            self.open_folder(paths[0])

    def _buttons(self) -> QLayout:
        back, forward = partial(self._turn_to, self.setup), partial(self._turn_to, self.outcome)
        self.back_button = button("Train Another", "This model stays in the Model menu", back)
        self.result_button = button("Last Result", "Return to the model last trained", forward)
        self.close_button = button("Close", "Ctrl+T brings this window back as it is", self.reject)
        self.train_button = button("Train", "Start training (Ctrl+R)", self._train, primary=True)
        self.save_button = button("Save…", "Save this model as a file (Ctrl+S)", self._save)
        tip = "Explain pictures with this model"
        self.use_button = button("Use This Model", tip, self._use, primary=True)
        self.addAction(action(self, "Train", self.train_button.click, "Ctrl+R"))
        self.addAction(action(self, "Save", self.save_button.click, "Ctrl+S"))
        right = (self.close_button, self.save_button, self.train_button, self.use_button)
        return row(self.back_button, self.result_button, None, *right)

    def _turn_to(self, page: QWidget) -> None:
        self.show_problem("")
        self.pages.setCurrentWidget(page)

    def _offer_features(self) -> None:
        self.setup.form.features.offer(self.session.models.current.whole_model)

    def _train(self) -> None:
        plan, dataset = self.setup.plan, self.setup.dataset
        if plan and dataset:
            classes = self.setup.form.ordered(list(plan.trained))
            chosen = dataset.with_classes(classes)
            self.session.gallery.remember_folder(dataset.root)
            network = self.setup.form.features.network
            work = partial(train, chosen, None, plan.options, network=network)
            self.run(
                "Training",
                # The plan knows the costs of HMAX's stages only.
                work if network else lambda progress: work(plan.overall(progress)),
                partial(self._show_result, dataset.root),
                overall=network is None,
            )

    def _show_result(self, root: Path, result: TrainingResult) -> None:
        self._root = root
        self._hold(self.session.kept_models.keep(ModelSelection(result.model, result.task.name)))
        self.outcome.show_result(result, root)
        self._turn_to(self.outcome)

    def _hold(self, model_selection: ModelSelection) -> None:
        self.model_selection = model_selection
        state = f"saved as {model_selection.path.name}" if model_selection.path else "not saved yet"
        self.outcome.title.setText(f"{model_selection.task.name} ({state})")

    def _note_saved(self, model_selection: ModelSelection) -> None:
        if self.model_selection and model_selection.whole_model is self.model_selection.whole_model:
            self._hold(
                ModelSelection(
                    model_selection.whole_model, model_selection.name, model_selection.path
                )
            )
            self.show_problem("")

    def _save(self) -> None:
        if self.model_selection:
            save_model_as(
                self.session.kept_models, self.model_selection, self, failed=self._show_unsaved
            )

    def _show_unsaved(self, error: Exception) -> None:
        self.show_problem(f"{describe_failure(error)}\nThe model is still here; save it elsewhere.")
        self.show()

    def _use(self) -> None:
        if self.model_selection:
            self.session.models.choose(self.model_selection)
            if self.session.gallery.shows_samples:  # Chairs and dogs would mean nothing to it.
                self.session.go(OpenPictures((self._root,)))
            self.hide()

    def _open_pictures(self, request: OpenPictures) -> None:
        if self.model_selection:
            self.session.models.choose(self.model_selection)
            self.open_in_gallery(request)
            self.session.messages.tell("Ctrl+T returns to the confusion matrix.")
