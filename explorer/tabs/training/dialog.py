"""Train a Model: choose, wait, and see the result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QLayout, QWidget

from core.base.progress import OnProgress
from core.training.pipeline import TrainingResult, train
from core.training.plan import TrainingPlan
from explorer.session.session import Session
from explorer.session.training import TRAINING_JOB
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.state.training import LastTraining, TrainingRecipe, recipe_of
from explorer.tabs.training.comparing import CompareDialog
from explorer.tabs.training.result_page import ResultPage
from explorer.tabs.training.setup_page import SetupPage
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets.controls import action, button, native_keys, row, stack

_UNTRAINED = "No model was trained on these pictures yet. Your edits will apply."


class TrainingDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Train a Model", 960, 620)
        self._opened = session.gallery.folder
        """The folder that was opened in the gallery since one was last chosen here."""
        self.setup = SetupPage(session.jobs, session.settings)
        self.outcome = ResultPage(self._open_pictures, partial(self._repeat, True))
        self.pages = stack(self.setup, self.outcome)
        self._shown: TrainingResult | None = None
        self.lay_out(self.pages, foot=self._buttons(), grow=self.pages)
        self.setAcceptDrops(True)
        self.setup.planned.connect(self.refresh)
        self.setup.chooser.chosen.connect(self._forget_opened)
        session.gallery.opened.connect(self._note_opened)
        session.training.changed.connect(self._show_last)
        session.models.changed.connect(self._offer)
        session.notes.changed.connect(self._offer)
        session.notes.load()
        self._offer()
        self._show_last()

    @property
    def model_selection(self) -> ModelSelection | None:
        """The model last trained."""
        last = self.session.training.last
        return last.model_selection if last else None

    def take_dropped(self, path: Path) -> None:
        self.start_from(path)

    def start_from(self, folder: Path | None) -> None:
        """Without one, from the gallery's, if that holds classes."""
        if folder and self.is_free():
            self._turn_to(self.setup)
            self.setup.open_folder(folder)
            self._forget_opened()
        elif self._opened and not self.busy and self.pages.currentWidget() is self.setup:
            self.setup.suggest(self._opened)
            self._forget_opened()

    def train_again(self) -> None:
        """With the label edits: the model in use if it knows these pictures, else the last one."""
        gallery, last = self.session.gallery, self.session.training.last
        current, folder = self.session.models.current, gallery.folder
        known = any(current.task.recorded(each.identity) for each in gallery.scores.pictures)
        if not self.is_free():
            return
        if last and _within(folder, last) and (not known or _concerns(last, current)):
            self._repeat()
        elif folder and known:
            self._start(partial(recipe_of, current, folder), current)
        else:
            self._train_another()
            self.problem.setText(_UNTRAINED)

    def refresh(self) -> None:
        choosing, last = self.pages.currentWidget() is self.setup, self.session.training.last
        self.setup.setEnabled(not self.busy)
        self.train_button.setEnabled(self.setup.plan is not None and not self.busy)
        self.train_button.setVisible(choosing)
        self.result_button.setVisible(choosing and last is not None and not self.busy)
        for each in (self.back_button, self.again_button, self.save_button, self.use_button):
            each.setVisible(not choosing)
        self.compare_button.setVisible(not choosing and bool(last and last.previous))
        self.again_button.setEnabled(not self.busy)

    def _buttons(self) -> QLayout:
        tip = "This model stays in the Model menu"
        self.back_button = button("Train Another", tip, self._train_another)
        tip = "Train as before, with your label edits, and hold out the same pictures"
        self.again_button = button("Train Again", tip, self._repeat)
        tip = "See what this model mends and breaks, against the one before it"
        self.compare_button = button("Compare", tip, self._compare)
        tip = "Return to the model last trained"
        self.result_button = button("Last Result", tip, lambda: self._turn_to(self.outcome))
        self.train_button = button("Train", "Start training (Ctrl+R)", self._train, primary=True)
        self.save_button = button("Save…", "Save this model as a file (Ctrl+S)", self._save)
        tip = "Explain pictures with this model"
        self.use_button = button("Use This Model", tip, self._use, primary=True)
        for each, key in ((self.train_button, "Ctrl+R"), (self.save_button, "Ctrl+S")):
            each.addAction(action(each, each.text(), each.click, key))  # Only while it is shown.
        right = (self.close_button, self.save_button, self.train_button, self.use_button)
        left = (self.back_button, self.again_button, self.compare_button, self.result_button)
        return row(*left, None, *right)

    def _turn_to(self, page: QWidget | None) -> None:
        self.problem.setText("")
        self.pages.setCurrentWidget(page)
        self.refresh()

    def _offer(self) -> None:
        self.setup.form.features.offer(self.session.models.current.whole_model)
        self.setup.form.edits.setVisible(bool(self.session.notes.label_edits()))

    def _note_opened(self) -> None:
        """A list of mistakes has a folder too, but nobody chose it."""
        if self.session.gallery.collection.folders:
            self._opened = self.session.gallery.folder

    def _forget_opened(self) -> None:
        self._opened = None

    def _train_another(self) -> None:
        self._turn_to(self.setup)
        self.start_from(None)

    def _train(self) -> None:
        plan, dataset, form = self.setup.plan, self.setup.dataset, self.setup.form
        if plan and dataset:
            chosen = dataset.with_classes(form.ordered(list(plan.trained)))
            recipe = TrainingRecipe(chosen, plan.options, form.features.network)
            alike = (
                each
                for each in (self.model_selection, self.session.models.current)
                if each and set(each.task.classes) == set(chosen.classes)
            )
            self._start(lambda _: recipe, next(alike, None), form.edits.isChecked())

    def _repeat(self, remedies: bool = False) -> None:
        if (last := self.session.training.last) and self.is_free():
            recipe = last.recipe
            if remedies:
                options = replace(recipe.options, regularise=True, mirrored=True)
                recipe = replace(recipe, options=options)
            self._start(lambda _: recipe, last.model_selection)

    def _start(
        self,
        make_recipe: Callable[[OnProgress], TrainingRecipe],
        previous: ModelSelection | None,
        edited: bool = True,
    ) -> None:
        edits = self.session.notes.label_edits() if edited else {}

        def work(progress: OnProgress) -> tuple[TrainingRecipe, TrainingResult]:
            recipe = make_recipe(progress)
            dataset, options, network = recipe.dataset, recipe.options, recipe.network
            overall = _plan(recipe).overall(progress)
            return recipe, train(dataset, None, options, overall, network=network, edits=edits)

        self.run(TRAINING_JOB, work, partial(self._keep, previous), overall=True)

    def _keep(
        self, previous: ModelSelection | None, found: tuple[TrainingRecipe, TrainingResult]
    ) -> None:
        recipe, result = found
        self.session.gallery.remember_folder(recipe.dataset.root)
        kept = self.session.kept_models.keep(ModelSelection(result.model, result.task.name))
        self.session.training.show(LastTraining(recipe, result, kept, previous))

    def _show_last(self) -> None:
        if last := self.session.training.last:
            if last.result is not self._shown:
                self._shown = last.result
                self.outcome.show_result(last.result, last.recipe.dataset.root)
                self.pages.setCurrentWidget(self.outcome)
            path = last.model_selection.path
            name = last.result.task.name if path else last.model_selection.name
            state = f"saved as {path.name}" if path else "not saved yet"
            self.outcome.title.setText(f"{name} ({state})")
        self._turn_to(self.pages.currentWidget())

    def _compare(self) -> None:
        if self.model_selection:
            CompareDialog.shown(self.session, self.main_window).compare(self.model_selection)

    def _save(self) -> None:
        if self.model_selection:
            self.save_model(self.model_selection)

    def _use(self) -> None:
        if last := self.session.training.last:
            self.session.models.choose(last.model_selection)
            if self.session.gallery.shows_samples:  # Chairs and dogs would mean nothing to it.
                self.session.go(OpenPictures((last.recipe.dataset.root,)))
            self.hide()

    def _open_pictures(self, request: OpenPictures) -> None:
        if self.model_selection:
            self.session.models.choose(self.model_selection)
            self.open_in_gallery(request)
            self.session.messages.tell(f"{native_keys('Ctrl+T')} returns to the confusion matrix.")


def _plan(recipe: TrainingRecipe) -> TrainingPlan:
    classes = {label: recipe.dataset.of_class(label) for label in recipe.dataset.classes}
    return replace(TrainingPlan.of(classes, recipe.options), imprinting=recipe.network is None)


def _within(folder: Path | None, last: LastTraining) -> bool:
    """Whether the gallery may hold pictures of that training."""
    root = last.recipe.dataset.root
    return folder is None or folder.is_relative_to(root) or root.is_relative_to(folder)


def _concerns(last: LastTraining, selection: ModelSelection) -> bool:
    models = (each.whole_model for each in (last.model_selection, last.previous) if each)
    return selection.whole_model in models
