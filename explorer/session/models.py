"""The model in use, and those that must not be lost: the unsaved ones, and one to go back to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from PyQt6.QtCore import QObject, pyqtSignal

import core
from core.base.text import counted
from core.model.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.session.messages import Messages
from explorer.state.model_selection import ModelSelection
from explorer.state.settings import Settings

RECENT_MODELS = "recent_models"


def select_bundled(key: str = "default") -> ModelSelection:
    return ModelSelection(
        bundled.load_model(key), bundled.MODEL_TITLES[key], bundled.model_path(key)
    )


def select_file(path: Path) -> ModelSelection:
    """The model in a file. Raises `ModelFileError`."""
    if key := bundled.model_key(path):
        return select_bundled(key)
    return ModelSelection(Model.load(path), path.stem, path.absolute())


class Models(QObject):
    """Holds the `current` model, task and pair of classes, which every tab follows."""

    changed = pyqtSignal()

    def __init__(self, model_selection: ModelSelection, settings: Settings, files: Worker) -> None:
        super().__init__()
        self.current = model_selection
        self._settings = settings
        self._loading = Channel(files, self)
        self._remember()

    def choose(self, model_selection: ModelSelection) -> None:
        self._loading.cancel()
        if model_selection != self.current:
            self.current = model_selection
            self._remember()
            self.changed.emit()

    def open(self, path: Path) -> None:
        """If the file is refused, the user is told and the present model stays."""
        self._loading.request(lambda: select_file(path), self.choose)

    def choose_classes(self, classes: tuple[str, str] | None) -> None:
        self.choose(replace(self.current, classes=classes))

    def switch_off(self, kernels: frozenset[int]) -> None:
        self.choose(replace(self.current, switched_off=kernels))

    def _remember(self) -> None:
        path = self.current.path
        if path and not bundled.model_key(path):
            self._settings.remember(RECENT_MODELS, path)


class KeptModels(QObject):
    """Keeps the unsaved models, so that choosing another loses nothing and needs no question."""

    saved = pyqtSignal(object)
    """The `ModelSelection`, now with its path."""

    def __init__(
        self, models: Models, settings: Settings, files: Worker, messages: Messages
    ) -> None:
        super().__init__()
        self._models, self.settings = models, settings
        self._files, self._messages = files, messages
        self.unsaved: list[ModelSelection] = []
        self.earlier: ModelSelection | None = None
        """The user's own choice, for as long as a borrowed model stands in for it."""
        self.restorable: Callable[[Model], bool] = lambda _: False
        """Whether an unsaved model is in use, and will come back at the next start."""
        self._borrowed: Model | None = None
        self._filed: WeakKeyDictionary[Model, tuple[str, Path]] = WeakKeyDictionary()
        self._given = self._models.current.whole_model
        """Whoever opened the window with it still has it."""
        self._models.changed.connect(self._note_current)
        self._note_current()

    @property
    def at_risk(self) -> list[ModelSelection]:
        own = (each for each in self.unsaved if each.whole_model is not self._given)
        return [each for each in own if not self.restorable(each.whole_model)]

    def discard_at_risk(self) -> None:
        at_risk = self.at_risk
        self.unsaved = [each for each in self.unsaved if each not in at_risk]

    def keep(self, model_selection: ModelSelection) -> ModelSelection:
        """Returns it under a name that no other unsaved model has."""
        model = model_selection.whole_model
        if all(each.whole_model is not model for each in self.unsaved):
            self._forget(model)
            names = {each.name for each in self.unsaved}
            numbered = (f"{model_selection.name} ({number})" for number in range(2, len(names) + 2))
            name = next(each for each in (model_selection.name, *numbered) if each not in names)
            self.unsaved.append(ModelSelection(model, name, None, model_selection.task_name))
        return next(each for each in self.unsaved if each.whole_model is model)

    def as_filed(self, model_selection: ModelSelection) -> ModelSelection:
        """With its new name and path, if it has been saved since."""
        filed = self._filed.get(model_selection.whole_model)
        return replace(model_selection, name=filed[0], path=filed[1]) if filed else model_selection

    def borrow(self, model_selection: ModelSelection) -> None:
        """Switch models as a side effect of something else: say so, and keep the way back."""
        present = self._models.current
        if present.whole_model is not model_selection.whole_model:
            own = self.earlier or present
            self.earlier, self._borrowed = own, model_selection.whole_model
            if own.whole_model is model_selection.whole_model:
                self.earlier = None
            back = f" Switch Back, in the header, returns to “{own.name}”." if self.earlier else ""
            self._messages.tell(f"Now using the model “{model_selection.name}”.{back}")
        self._models.choose(model_selection)

    def switch_back(self) -> None:
        if self.earlier:
            self._models.choose(self.earlier)

    def save(
        self,
        model_selection: ModelSelection,
        path: Path,
        then: Callable[[ModelSelection], object] | None = None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """As it answers now, without what is switched off. After a failure it is still here."""
        if path.suffix.lower() == ".onnx":
            self.export(model_selection, path, failed=failed)
            return
        saved = replace(model_selection, name=path.stem, path=path.absolute())
        if saved.switched_off:
            saved = replace(saved, whole_model=saved.model, switched_off=frozenset())
        self._files.run(
            partial(saved.whole_model.save, path),
            lambda _: self._note_saved(model_selection, saved, then),
            failed,
        )

    def export(
        self,
        model_selection: ModelSelection,
        path: Path,
        then: Callable[[], object] = lambda: None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """As an ONNX file to deploy, which does not count as saving it."""

        def work() -> None:
            core.export_onnx(model_selection.model, path, model_selection.task_name)

        def done(_: None) -> None:
            self._messages.tell(f"Exported {path}. In onnxruntime it gives the same scores.")
            then()

        self._files.run(work, done, failed)

    def _note_current(self) -> None:
        model_selection = self._models.current
        if model_selection.whole_model is not self._borrowed:
            self.earlier = self._borrowed = None
        if model_selection.path:
            self._forget(model_selection.whole_model)
        else:
            self.keep(model_selection)

    def _note_saved(
        self,
        asked: ModelSelection,
        saved: ModelSelection,
        then: Callable[[ModelSelection], object] | None,
    ) -> None:
        assert saved.path
        self._forget(saved.whole_model)
        self.settings.remember(RECENT_MODELS, saved.path)
        self._filed[saved.whole_model] = saved.name, saved.path
        self.earlier = self.earlier and self.as_filed(self.earlier)
        if self._models.current == asked:
            self._models.choose(saved)
        elif self._models.current.whole_model is saved.whole_model:
            self._models.choose(self.as_filed(self._models.current))
        off = counted(len(asked.switched_off), saved.model.network.feature_noun)
        without = f", with {off} switched off," if asked.switched_off else ""
        self._messages.tell(f"Saved the model{without} as {saved.path}")
        self.saved.emit(saved)
        if then:
            then(saved)

    def _forget(self, model: Model) -> None:
        """Also forgets its earlier versions, to which it only adds tasks."""
        self.unsaved = [each for each in self.unsaved if not _holds(model, each.whole_model)]


def as_saved(model_selection: ModelSelection, saved: ModelSelection) -> ModelSelection:
    """With the new name and path, if it is the model that was saved."""
    same = model_selection.whole_model is saved.whole_model
    return replace(model_selection, name=saved.name, path=saved.path) if same else model_selection


def _holds(model: Model, other: Model) -> bool:
    return model.network is other.network and all(task in model.tasks for task in other.tasks)
