"""Where a composition is stored, and whether it has changed since."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.suffixes import SCENE_SUFFIX
from core.base.text import printable
from core.scene import Scene, export_scene, load_scene, save_scene
from core.scene.render import SceneRenderer
from core.scene.values import ModelMark
from explorer.jobs.worker import Channel, Worker
from explorer.session.autosave import Autosave
from explorer.session.composition import Composition
from explorer.session.messages import Messages
from explorer.session.models import Models
from explorer.session.workspace import Workspace
from explorer.state.model_selection import ModelSelection
from explorer.state.settings import RECENT_FILES, Settings


class SceneFile(QObject):
    changed = pyqtSignal()

    def __init__(
        self,
        composition: Composition,
        models: Models,
        settings: Settings,
        worker: Worker,
        messages: Messages,
        workspace: Workspace,
    ) -> None:
        super().__init__()
        self.path: Path | None = None
        self._composition, self._worker, self._messages = composition, worker, messages
        self._models, self._settings = models, settings
        self._opening, self._comparing = Channel(worker, self), Channel(worker, self)
        self._own_model: ModelMark | None = None
        self._warning = ""
        self._saved: Scene | None = composition.scene
        self._autosave = Autosave(
            workspace, SCENE_SUFFIX, save_scene, lambda: composition.scene if self.unsaved else None
        )
        composition.changed.connect(self._autosave.write_soon)
        composition.changed.connect(self.changed)
        models.changed.connect(self._compare_models)

    @property
    def unsaved(self) -> bool:
        return self._composition.scene != self._saved

    @property
    def name(self) -> str:
        return self.path.stem if self.path else self._composition.scene.title or "Untitled scene"

    def begin(self, scene: Scene, path: Path | None = None) -> None:
        """Replace the open scene by one that is stored, or that can be made again."""
        self.path, self._saved = path, scene
        self._composition.load(scene)
        self._belong_to(scene.model if path else None)
        self.back_up()

    def prepare(self, make: Callable[[], Scene], ready: Callable[[Scene], None]) -> None:
        """Make a scene off this thread. Only the one last asked for arrives."""

        def drawn() -> Scene:
            scene = make()
            SceneRenderer().render(scene)  # So that the window's thread finds its layers ready.
            return scene

        self._opening.request(drawn, ready)

    def recover_or(self, make: Callable[[], Scene]) -> None:
        """Begin with what a crash left, or else with a scene that is made off this thread."""

        def refused(error: Exception) -> None:
            self._messages.fail(error)
            self._worker.run(make, self._begin_if_empty)

        def first() -> tuple[Scene, Path | None]:
            return self._autosave.read_left(load_scene) or (make(), None)

        self._worker.run(first, lambda found: self._begin_with(*found), refused)

    def save(self, path: Path, ended: Callable[[bool], object] = bool) -> None:
        """`ended` is told whether it worked. The user is told either way."""
        scene, opened = self._composition.scene, self._composition.loads
        selection = self._models.current

        def write() -> None:
            save_scene(replace(scene, model=_mark_of(selection)), path)

        def saved(_: None) -> None:
            self._settings.remember(RECENT_FILES, path)
            if self._composition.loads == opened:
                self.path, self._saved = path, scene
                self._belong_to(None)
                self.back_up()
                self.changed.emit()
            self._messages.tell(f"Saved {path.name}.")
            ended(True)

        def failed(error: Exception) -> None:
            self._messages.fail(error)
            ended(False)

        self._worker.run(write, saved, failed)

    def export(self, path: Path) -> None:
        """Save the scene as a picture."""
        work = partial(export_scene, self._composition.scene, path)
        self._worker.run(work, lambda _: self._messages.tell(f"Exported {path.name}."))

    def back_up(self) -> None:
        self._autosave.write()

    def close(self) -> None:
        """The user has saved the scene, or let it go."""
        self._autosave.drop()

    def _belong_to(self, mark: ModelMark | None) -> None:
        self._own_model = mark
        self._compare_models()

    def _compare_models(self) -> None:
        """Until the scene has been seen under its own model; later switches are deliberate."""
        if mark := self._own_model:
            selection = self._models.current
            self._comparing.request(lambda: mark.contrast(_mark_of(selection)), self._warn)
        else:
            self._comparing.cancel()
            self._warn("")

    def _warn(self, contrast: str) -> None:
        if self._warning:
            self._messages.withdrawn.emit(self._warning)
        self._warning = contrast and f"The scene “{self.name}” {contrast}."
        if contrast:
            self._messages.warn(self._warning)
        else:
            self._own_model = None

    def _begin_with(self, scene: Scene, left: Path | None) -> None:
        if left:
            self._autosave.adopt(left)
            self._saved = None
            self._composition.load(scene)
            self._messages.tell("Your unsaved scene from last time was recovered.")
        else:
            self.begin(scene)

    def _begin_if_empty(self, scene: Scene) -> None:
        if self._composition.inspection.source is None:
            self.begin(scene)


def _mark_of(selection: ModelSelection) -> ModelMark:
    model = selection.whole_model
    task = f" ({selection.task.name})" if len(model.tasks) > 1 else ""
    return ModelMark.of(printable(selection.name + task), model, selection.task_name)
