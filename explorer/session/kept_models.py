"""The models that are not in use but must not be lost: the unsaved ones, and one to go back to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from core.model import Model
from explorer.session.models import RECENT_MODELS
from explorer.state.choice import Choice

if TYPE_CHECKING:
    from explorer.session.session import Session


class KeptModels(QObject):
    """Choosing another model loses nothing, so nobody need ask before doing it."""

    saved = pyqtSignal(object)
    """The `Choice`, now with its path."""

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session, self._models = session, session.models
        self.unsaved: list[Choice] = []
        self.earlier: Choice | None = None
        """The user's own choice, for as long as a borrowed model stands in for it."""
        self._borrowed: Model | None = None
        self._given = self._models.choice.whole_model
        """Whoever opened the window with it still has it."""
        self._models.changed.connect(self._note_choice)
        self._note_choice()

    @property
    def at_risk(self) -> list[Choice]:
        return [each for each in self.unsaved if each.whole_model is not self._given]

    def keep(self, choice: Choice) -> Choice:
        """Returns it under a name that no other unsaved model has."""
        if all(each.whole_model is not choice.whole_model for each in self.unsaved):
            self._forget(choice.whole_model)
            names = {each.name for each in self.unsaved}
            numbered = (f"{choice.name} ({number})" for number in range(2, len(names) + 2))
            name = next(each for each in (choice.name, *numbered) if each not in names)
            self.unsaved.append(Choice(choice.whole_model, name, None, choice.task_name))
        return next(each for each in self.unsaved if each.whole_model is choice.whole_model)

    def borrow(self, choice: Choice) -> None:
        """Switch models as a side effect of something else: say so, and keep the way back."""
        present = self._models.choice
        if present.whole_model is not choice.whole_model:
            own = self.earlier or present
            self.earlier, self._borrowed = own, choice.whole_model
            if own.whole_model is choice.whole_model:
                self.earlier = None
            back = f" Switch Back, in the header, returns to “{own.name}”." if self.earlier else ""
            self._session.messages.tell(f"Now using the model “{choice.name}”.{back}")
        self._models.choose(choice)

    def switch_back(self) -> None:
        if self.earlier:
            self._models.choose(self.earlier)

    def save(
        self,
        choice: Choice,
        path: Path,
        then: Callable[[Choice], object] | None = None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """After a failure the model is still here, to be saved elsewhere."""
        filed = replace(choice, name=path.stem, path=path.absolute())
        self._session.jobs.errands.run(
            partial(choice.whole_model.save, path), lambda _: self._note_saved(filed, then), failed
        )

    def _note_choice(self) -> None:
        choice = self._models.choice
        if choice.whole_model is not self._borrowed:
            self.earlier = self._borrowed = None
        if choice.path:
            self._forget(choice.whole_model)
        else:
            self.keep(choice)

    def _note_saved(self, filed: Choice, then: Callable[[Choice], object] | None) -> None:
        assert filed.path
        self._forget(filed.whole_model)
        self._session.settings.remember(RECENT_MODELS, filed.path)
        self.earlier = self.earlier and as_saved(self.earlier, filed)
        if self._models.choice.whole_model is filed.whole_model:
            self._models.choose(as_saved(self._models.choice, filed))
        self._session.messages.tell(f"Saved the model as {filed.path}")
        self.saved.emit(filed)
        if then:
            then(filed)

    def _forget(self, model: Model) -> None:
        """Also forgets its forerunners, to which it only adds tasks."""
        self.unsaved = [each for each in self.unsaved if not _holds(model, each.whole_model)]


def as_saved(choice: Choice, filed: Choice) -> Choice:
    """With the new name and path, if it is the model that was saved."""
    same = choice.whole_model is filed.whole_model
    return replace(choice, name=filed.name, path=filed.path) if same else choice


def _holds(model: Model, other: Model) -> bool:
    return model.network is other.network and all(task in model.tasks for task in other.tasks)
