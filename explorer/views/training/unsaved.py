"""The models that exist only in this window, and saving them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from core.model import Model
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.state.choice import Choice
from explorer.views.common import dialogs

MODEL_FILES = "HMAX models (*.hmax);;All files (*)"


class UnsavedModels(QObject):
    """Keeps every model without a file, so that choosing another one loses nothing."""

    saved = pyqtSignal(object)
    """The `Choice`, now with its path."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.choices: list[Choice] = []
        self._given = session.models.choice.whole_model
        """Whoever opened the window with it still has it."""
        session.models.changed.connect(self._note_choice)
        self._note_choice()

    def keep(self, choice: Choice) -> None:
        if all(each.whole_model is not choice.whole_model for each in self.choices):
            self._forget(choice.whole_model)
            names = {each.name for each in self.choices}
            numbered = (f"{choice.name} ({number})" for number in range(2, len(names) + 2))
            name = next(each for each in (choice.name, *numbered) if each not in names)
            self.choices.append(Choice(choice.whole_model, name, None, choice.task_name))

    def kept(self, model: Model) -> Choice:
        return next(each for each in self.choices if each.whole_model is model)

    def save_as(
        self,
        choice: Choice,
        parent: QWidget,
        then: Callable[[], object] | None = None,
        complain: Callable[[Exception], None] | None = None,
    ) -> None:
        """Ask where. After a failure the model is still here, to be saved elsewhere."""
        settings, suggestion = self._session.settings, f"{choice.name[:80]}.hmax"
        if path := dialogs.ask_save_path(parent, settings, "Save Model", suggestion, MODEL_FILES):
            self._session.jobs.errands.run(
                partial(choice.whole_model.save, path),
                lambda _: self._note_saved(choice, path, then),
                complain,
            )

    def may_close(self, window: QWidget) -> bool:
        """Saving takes a moment, so it answers no, and closes the window again afterwards."""
        at_risk = [each for each in self.choices if each.whole_model is not self._given]
        if not at_risk:
            return True
        names = ", ".join(f"“{each.name}”" for each in at_risk)
        several = len(at_risk) > 1
        text = f"The models {names} have" if several else f"The model {names} has"
        answers = ("Save Each…", "Discard All") if several else ("Save…", "Discard")
        answer = dialogs.ask(window, "Unsaved Model", f"{text} not been saved.", *answers)
        if answer == answers[0]:
            self._save_each(at_risk, window)
        return answer == answers[1]

    def _save_each(self, choices: list[Choice], window: QWidget) -> None:
        if choices:
            self.save_as(choices[0], window, partial(self._save_each, choices[1:], window))
        else:
            window.close()

    def _note_choice(self) -> None:
        choice = self._session.models.choice
        if choice.path:
            self._forget(choice.whole_model)
        else:
            self.keep(choice)

    def _note_saved(self, choice: Choice, path: Path, then: Callable[[], object] | None) -> None:
        session, current = self._session, self._session.models.choice
        self._forget(choice.whole_model)
        session.settings.remember(RECENT_MODELS, path)
        if current.whole_model is choice.whole_model:
            session.models.choose(replace(current, name=path.stem, path=path.absolute()))
        session.messages.tell(f"Saved the model as {path}")
        self.saved.emit(replace(choice, name=path.stem, path=path.absolute()))
        if then:
            then()

    def _forget(self, model: Model) -> None:
        """Also forgets its forerunners, to which it only adds tasks."""
        self.choices = [each for each in self.choices if not _holds(model, each.whole_model)]


def _holds(model: Model, other: Model) -> bool:
    return model.network is other.network and all(task in model.tasks for task in other.tasks)
