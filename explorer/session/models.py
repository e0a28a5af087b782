"""The model in use, and those that must not be lost: the unsaved ones, and one to go back to."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

import core
from core.base.text import counted
from core.model.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.session.messages import Messages
from explorer.state.model_selection import ModelSelection, note_file
from explorer.state.settings import Settings

RECENT_MODELS = "recent_models"


def select_bundled(key: str = "default") -> ModelSelection:
    return select_file(bundled.model_path(key))


def select_file(path: Path) -> ModelSelection:
    """The model in a file. Raises `ModelFileError`."""
    key = bundled.model_key(path)
    model = bundled.load_model(key) if key else Model.load(path)
    note_file(model, path.absolute())
    return ModelSelection(model, bundled.model_name(path), path.absolute())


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
        then: Callable[[ModelSelection], object] = lambda _: None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """As it answers now, without what is switched off. After a failure it is still here."""
        if path.suffix.lower() == ".onnx":
            self.export(model_selection, path, failed=failed)
            return
        models, off = self._models, model_selection.switched_off
        model = model_selection.model

        def work() -> ModelSelection:
            model.save(path)
            note_file(model, path.absolute(), saved=True)
            return replace(model_selection, whole_model=model, switched_off=frozenset()).as_filed()

        def done(saved: ModelSelection) -> None:
            self._forget(model)
            self.settings.remember(RECENT_MODELS, path)
            self.earlier = self.earlier and self.earlier.as_filed()
            if models.current == model_selection:
                models.choose(saved)
            elif models.current.whole_model is model:
                models.choose(models.current.as_filed())
            without = f", with {counted(len(off), model.network.feature_noun)} switched off,"
            self._messages.tell(f"Saved the model{without if off else ''} as {saved.path}")
            self.saved.emit(saved)
            then(saved)

        self._files.run(work, done, failed)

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

    def _forget(self, model: Model) -> None:
        """Also forgets its earlier versions, to which it only adds tasks."""
        self.unsaved = [each for each in self.unsaved if not _holds(model, each.whole_model)]


def _holds(model: Model, other: Model) -> bool:
    return model.network is other.network and all(task in model.tasks for task in other.tasks)
