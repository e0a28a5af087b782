"""Choices that are kept in the settings, and that every tab follows at once."""

import hashlib
from collections.abc import Sequence

from PyQt6.QtCore import QObject, pyqtSignal

from core.data.class_matching import candidate_classes
from core.gallery.overview import Answers, usual_answers
from core.imaging.colours import PALETTES
from core.model.matching import Matches, match_folders
from core.model.task import Task
from explorer.state.settings import Settings


class MapPalette(QObject):
    """The colours in which every map is painted."""

    changed = pyqtSignal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    @property
    def name(self) -> str:
        name = self._settings.get("palette", "paper")
        return name if name in PALETTES else "paper"

    def choose(self, name: str) -> None:
        self._settings.set("palette", name)
        self.changed.emit()


class ClassCorrections(QObject):
    """Which folder is which class. Kept by the task's classes, so ImageNet models share them."""

    changed = pyqtSignal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def of(self, task: Task) -> Matches:
        stored = self._settings.lists(_key(task))
        return {
            folder: classes
            for folder, classes in stored.items()
            if set(classes) <= set(task.classes)
        }

    def amend(self, task: Task, corrections: Matches) -> None:
        before = self.of(task)
        after = {folder: list(classes) for folder, classes in {**before, **corrections}.items()}
        if after != before:
            self._settings.set(_key(task), after)
            self.changed.emit()


def suggested_matches(
    folders: Sequence[str], task: Task, corrections: Matches, answers: Answers | None = None
) -> Matches:
    """For the folders whose class is still open: "chair" may mean every kind of chair.

    Where the name tells nothing, the model's own `answers` may.
    """
    settled = {**match_folders(folders, task, corrections), **corrections}
    kinds = {name: candidate_classes(name, task.classes) for name in folders if name not in settled}
    taken = {label for name in folders for label in settled.get(name) or kinds.get(name, ())}
    kinds = {
        name: found or usual_answers(name, answers or {}, taken) for name, found in kinds.items()
    }
    return {name: classes for name, classes in kinds.items() if classes}


def _key(task: Task) -> str:
    return f"class_matches_{hashlib.sha256(ascii(sorted(task.classes)).encode()).hexdigest()[:16]}"
