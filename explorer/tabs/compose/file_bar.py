"""Opening, saving and exporting the scene, without ever losing unsaved work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QEventLoop
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from core import scene as sc
from core.base.suffixes import SCENE_SUFFIX
from core.scene import Scene
from core.scene.files import EXPORT_SUFFIXES
from explorer.session.composition import Composition
from explorer.session.scene_file import SceneFile
from explorer.state import shelf
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.controls import ElidedLabel, action, described, row, tool_button

_SCENES = f"Scenes (*{SCENE_SUFFIX})"
_PICTURES = f"Pictures ({' '.join(f'*{suffix}' for suffix in EXPORT_SUFFIXES)})"
_NEW: tuple[tuple[str, str, Callable[[], Scene]], ...] = (
    ("Empty", "Ctrl+N", Scene),
    ("Empty and Square", "", partial(Scene, (512, 512))),
    ("Chair and Dalmatian", "", shelf.chair_and_dalmatian),
    ("L and Inverted L", "", shelf.two_shapes),
)


class SceneFileBar(QWidget):
    """Shows the scene's name, with buttons for its file."""

    def __init__(self, composition: Composition, file: SceneFile, settings: Settings) -> None:
        super().__init__()
        self._composition, self.file, self._settings = composition, file, settings
        self.name = described(ElidedLabel(role="heading"), "The scene's name")
        self._new_menu = QMenu("&New Scene", self)
        for text, keys, make in _NEW:
            self._new_menu.addAction(action(self, text, partial(self.replace, make), keys))
        new = tool_button("file-plus-outline", "New scene")
        new.setMenu(self._new_menu)
        new.setPopupMode(new.ToolButtonPopupMode.InstantPopup)
        save = tool_button("content-save-outline", "Save", "Save the scene (Ctrl+S)", self.save)
        self.setLayout(row(self.name, new, save, spacing=0, grow=self.name))
        self.file.changed.connect(self._refresh)
        self.file.recover_or(shelf.chair_and_dalmatian)

    def menu_entries(self) -> list[QAction | None]:
        return [
            self._new_menu.menuAction(),
            action(self, "&Save the Scene", self.save, "Ctrl+S"),
            action(self, "Save the Scene &As…", self.save_as, "Ctrl+Shift+S"),
        ]

    def open(self, path: Path) -> None:
        self.replace(partial(sc.load_scene, path), path.absolute())

    def replace(
        self, make: Callable[[], Scene], path: Path | None = None, then: Callable[[], object] = bool
    ) -> None:
        """Make a scene off this thread. If that fails, or the user cancels, the open one stays."""

        def arrive(scene: Scene) -> None:
            if self.may_discard():
                self.file.begin(scene, path)
                then()

        self.file.prepare(make, arrive)

    def may_discard(self) -> bool:
        """Asks about unsaved work, and waits until it is saved if that is the answer."""
        self._composition.end_drag()
        if not self.file.unsaved:
            return True
        question = f"Save the changes to the scene “{self.file.name}”?"
        answer = dialogs.ask(self, "Unsaved Scene", question, "Save", "Discard")
        if answer == "Save" and (path := self.file.path or self._ask_path()):
            waiting = QEventLoop()
            self.file.save(path, lambda saved: waiting.exit(int(saved)))
            return waiting.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents) == 1
        return answer == "Discard"

    def save(self) -> None:
        if path := self.file.path or self._ask_path():
            self.file.save(path)

    def save_as(self) -> None:
        if path := self._ask_path():
            self.file.save(path)

    def export(self) -> None:
        title, suggestion = "Export as a Picture", f"{self.file.name}.png"
        if path := dialogs.ask_save_path(self, self._settings, title, suggestion, _PICTURES):
            self.file.export(path)

    def _ask_path(self) -> Path | None:
        settings, suggestion = self._settings, self.file.name + SCENE_SUFFIX
        path = dialogs.ask_save_path(self, settings, "Save the Scene", suggestion, _SCENES)
        if path is None or path.suffix.lower() == SCENE_SUFFIX:
            return path
        # The window knows a scene by its suffix, and a name such as "try 1.5" has none.
        path = path.with_name(path.name + SCENE_SUFFIX)
        if path.exists() and not dialogs.ask(self, "Save", f"Replace {path.name}?", "Replace"):
            return None
        return path

    def _refresh(self) -> None:
        self.name.setText(("• " if self.file.unsaved else "") + self.file.name)
