"""The model in use, and those that must not be lost: the unsaved ones, and one to go back to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from core.model.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.state.model_selection import ModelSelection
from explorer.state.settings import Settings

if TYPE_CHECKING:
    from explorer.session.session import Session


RECENT_MODELS = "recent_models"


def bundled_choice(key: str = "default") -> ModelSelection:
    return ModelSelection(
        bundled.load_model(key), bundled.MODEL_TITLES[key], bundled.model_path(key)
    )


def file_choice(path: Path) -> ModelSelection:
    """Raises `ModelFileError`."""
    for key in bundled.MODEL_TITLES:
        if path == bundled.model_path(key):
            return bundled_choice(key)
    return ModelSelection(Model.load(path), path.stem, path.absolute())


class Models(QObject):
    changed = pyqtSignal()

    def __init__(self, choice: ModelSelection, settings: Settings, errands: Worker) -> None:
        super().__init__()
        self.choice = choice
        self._settings = settings
        self._loading = Channel(errands, self)
        self._remember()

    def choose(self, choice: ModelSelection) -> None:
        self._loading.cancel()
        if choice != self.choice:
            self.choice = choice
            self._remember()
            self.changed.emit()

    def open(self, path: Path) -> None:
        """If the file is refused, the user is told and the present model stays."""
        self._loading.request(lambda: file_choice(path), self.choose)

    def choose_classes(self, classes: tuple[str, str] | None) -> None:
        self.choose(replace(self.choice, classes=classes))

    def switch_off(self, kernels: frozenset[int]) -> None:
        self.choose(replace(self.choice, switched_off=kernels))

    def _remember(self) -> None:
        path = self.choice.path
        if path and path not in map(bundled.model_path, bundled.MODEL_TITLES):
            self._settings.remember(RECENT_MODELS, path)


class KeptModels(QObject):
    """Choosing another model loses nothing, so nobody need ask before doing it."""

    saved = pyqtSignal(object)
    """The `ModelSelection`, now with its path."""

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session, self._models = session, session.models
        self.unsaved: list[ModelSelection] = []
        self.earlier: ModelSelection | None = None
        """The user's own choice, for as long as a borrowed model stands in for it."""
        self._borrowed: Model | None = None
        self._given = self._models.choice.whole_model
        """Whoever opened the window with it still has it."""
        self._models.changed.connect(self._note_choice)
        self._note_choice()

    @property
    def at_risk(self) -> list[ModelSelection]:
        return [each for each in self.unsaved if each.whole_model is not self._given]

    def keep(self, choice: ModelSelection) -> ModelSelection:
        """Returns it under a name that no other unsaved model has."""
        if all(each.whole_model is not choice.whole_model for each in self.unsaved):
            self._forget(choice.whole_model)
            names = {each.name for each in self.unsaved}
            numbered = (f"{choice.name} ({number})" for number in range(2, len(names) + 2))
            name = next(each for each in (choice.name, *numbered) if each not in names)
            self.unsaved.append(ModelSelection(choice.whole_model, name, None, choice.task_name))
        return next(each for each in self.unsaved if each.whole_model is choice.whole_model)

    def borrow(self, choice: ModelSelection) -> None:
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
        choice: ModelSelection,
        path: Path,
        then: Callable[[ModelSelection], object] | None = None,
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

    def _note_saved(
        self, filed: ModelSelection, then: Callable[[ModelSelection], object] | None
    ) -> None:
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


def as_saved(choice: ModelSelection, filed: ModelSelection) -> ModelSelection:
    """With the new name and path, if it is the model that was saved."""
    same = choice.whole_model is filed.whole_model
    return replace(choice, name=filed.name, path=filed.path) if same else choice


def _holds(model: Model, other: Model) -> bool:
    return model.network is other.network and all(task in model.tasks for task in other.tasks)
