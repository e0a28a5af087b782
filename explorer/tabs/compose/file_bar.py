"""Opening, saving and exporting the scene, without ever losing unsaved work."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QMenu, QWidget

from core import scene as sc
from core.base.suffixes import SCENE_SUFFIX
from core.base.text import printable
from core.scene import Scene
from core.scene.files import EXPORT_SUFFIXES
from core.scene.render import SceneRenderer
from core.scene.values import ModelMark
from explorer.jobs.worker import Channel
from explorer.session.composition import Composition
from explorer.session.session import Session
from explorer.state import shelf
from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from explorer.widgets.controls import ElidedLabel, action, described, row, tool_button
from explorer.widgets.document_file import DocumentFile

_PICTURES = f"Pictures ({' '.join(f'*{suffix}' for suffix in EXPORT_SUFFIXES)})"
_NEW: tuple[tuple[str, str, Callable[[], Scene]], ...] = (
    ("Empty", "Ctrl+N", Scene),
    ("Empty and Square", "", partial(Scene, (512, 512))),
    ("Chair and Dalmatian", "", shelf.chair_and_dalmatian),
    ("L and Inverted L", "", shelf.two_shapes),
)


class SceneFile(DocumentFile[Scene]):
    noun, suffix = "scene", SCENE_SUFFIX
    read, write = staticmethod(sc.load_scene), staticmethod(sc.save_scene)

    def __init__(self, session: Session, owner: QWidget, composition: Composition) -> None:
        super().__init__(session, owner, composition)
        self._composition = composition
        self._comparing = Channel(session.jobs.files, self)
        self._own_model: ModelMark | None = None
        self._warning = ""
        composition.changed.connect(self.changed)
        composition.loaded.connect(lambda: self._expect(self.document.model if self.path else None))
        session.models.changed.connect(lambda: self._expect(self._own_model))

    @property
    def name(self) -> str:
        return self.path.stem if self.path else self.document.title or "Untitled scene"

    def _prepared(self, document: Scene) -> Scene:
        SceneRenderer().render(document)  # So that the window's thread finds its layers ready.
        return document

    def _writing(self, path: Path) -> Callable[[], None]:
        self._composition.end_drag()
        scene, selection = self.document, self._session.models.current
        return lambda: sc.save_scene(replace(scene, model=_mark_of(selection)), path)

    def _mark_saved(self, document: Scene, path: Path) -> None:
        super()._mark_saved(document, path)
        self._expect(None)

    def may_discard(self) -> bool:
        self._composition.end_drag()
        return super().may_discard()

    def export(self) -> None:
        session, title, name = self._session, "Export as a Picture", f"{self.name}.png"
        if path := dialogs.ask_save_path(self._owner, session.settings, title, name, _PICTURES):
            session.save(partial(sc.export_scene, self.document, path), f"Exported {path.name}.")

    def _expect(self, mark: ModelMark | None) -> None:
        """Warn until the scene has been seen under its own model; later switches are deliberate."""
        self._own_model, selection = mark, self._session.models.current
        if mark:
            self._comparing.request(lambda: mark.contrast(_mark_of(selection)), self._warn)
        else:
            self._comparing.cancel()
            self._warn("")

    def _warn(self, contrast: str) -> None:
        if self._warning:
            self._session.messages.withdrawn.emit(self._warning)
        self._warning = contrast and f"The scene “{self.name}” {contrast}."
        if contrast:
            self._session.messages.warn(self._warning)
        else:
            self._own_model = None


def _mark_of(selection: ModelSelection) -> ModelMark:
    model = selection.whole_model
    task = f" ({selection.task.name})" if len(model.tasks) > 1 else ""
    return ModelMark.of(printable(selection.name + task), model, selection.task_name)


class SceneFileBar(QWidget):
    """Shows the scene's name, with buttons for its file."""

    def __init__(self, file: SceneFile) -> None:
        super().__init__()
        self.name = described(ElidedLabel(role="heading"), "The scene's name")
        menu = QMenu("&New Scene", self)
        for text, keys, make in _NEW:
            menu.addAction(action(self, text, partial(file.replace, make), keys))
        new = tool_button("file-plus-outline", "New scene")
        new.setMenu(menu)
        new.setPopupMode(new.ToolButtonPopupMode.InstantPopup)
        save = tool_button("content-save-outline", "Save", "Save the scene (Ctrl+S)", file.save)
        self.setLayout(row(self.name, new, save, spacing=0, grow=self.name))
        self.entries = [menu.menuAction(), *file.entries]
        file.changed.connect(lambda: self.name.setText("• " * file.unsaved + file.name))
