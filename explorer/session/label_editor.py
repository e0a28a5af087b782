"""Relabelling and excluding the gallery's pictures, with undo."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.data.label_edits import LabelEdit
from core.gallery.collection import Item
from core.gallery.scoring import GalleryClassifier, hash_of
from explorer.jobs.worker import Worker
from explorer.session.gallery import GalleryModel
from explorer.session.messages import Messages
from explorer.session.notes import Notes
from explorer.state.history import History

_Decide = Callable[[Item, str], LabelEdit | None]


@dataclass(frozen=True, eq=False)
class _Step:
    """The pictures concerned alone: whole snapshots would also undo another window's edits."""

    before: Mapping[str, LabelEdit | None]
    after: Mapping[str, LabelEdit | None]


class LabelEditor(QObject):
    """Pictures are given by their numbers in the gallery."""

    changed = pyqtSignal()
    """There is something else to undo or to redo."""

    def __init__(
        self, gallery: GalleryModel, notes: Notes, files: Worker, messages: Messages
    ) -> None:
        super().__init__()
        self._gallery, self._notes, self._files, self._messages = gallery, notes, files, messages
        self.history: History[_Step] = History(_Step({}, {}))

    def classes(self) -> Sequence[str]:
        """The model's if it was trained on classes like these, and else the folders'."""
        scores, task = self._gallery.scores, self._gallery.scorer.classifier.task
        folders = sorted({item.clues[0] for item in scores.items if item.clues})
        own = task.split and scores.facts["labelled"].any()
        return task.classes if own or len(folders) < 2 else folders

    def relabel(self, numbers: Sequence[int], label: str | None) -> None:
        """None excludes them."""
        self._edit(numbers, partial(self._edit_for, self._gallery.scorer.classifier, label))

    def restore(self, numbers: Sequence[int]) -> None:
        self._edit(numbers, lambda item, digest: None)

    def undo(self) -> None:
        self._apply(self.history.present.before, self.history.back())

    def redo(self) -> None:
        if self.history.future:
            self._apply(self.history.future[0].after, self.history.forward())

    def _edit_for(
        self, classifier: GalleryClassifier, label: str | None, item: Item, digest: str
    ) -> LabelEdit | None:
        """Giving a picture its own class is no edit."""
        earlier = self._notes.label_edit(digest)
        was = earlier.was if earlier else classifier.given_label(item, digest)
        path, folder, name = item.source, self._gallery.folder, item.full_name
        if isinstance(path, Path) and folder and path.is_relative_to(folder):
            name = path.relative_to(folder).as_posix()
        return None if label == was else LabelEdit(label, was, earlier.name if earlier else name)

    def _edit(self, numbers: Sequence[int], decide: _Decide) -> None:
        scores = self._gallery.scores
        items, hashes = [scores.items[n] for n in numbers], [scores.hashes[n] for n in numbers]
        finish = partial(self._finish, items, decide)
        if all(hashes):
            finish(hashes)
        else:
            pairs = list(zip(items, hashes, strict=True))
            self._files.run(lambda: [h or hash_of(item.source) for item, h in pairs], finish)

    def _finish(self, items: list[Item], decide: _Decide, hashes: list[str]) -> None:
        pairs = list(zip(items, hashes, strict=True))
        if unread := [item.name for item, digest in pairs if not digest]:
            others = f" and {len(unread) - 1:,} more" * (len(unread) > 1)
            self._messages.warn(f"Not edited, as the file cannot be read: {unread[0]}{others}.")
        wanted = {digest: decide(item, digest) for item, digest in pairs if digest}
        if step := {h: edit for h, edit in wanted.items() if edit != self._notes.label_edit(h)}:
            before = {digest: self._notes.label_edit(digest) for digest in step}
            self._apply(step, self.history.visit(_Step(before, step)))

    def _apply(self, edits: Mapping[str, LabelEdit | None], history: History[_Step]) -> None:
        if history is not self.history:
            self.history = history
            self._notes.set_label_edits(edits)
            self.changed.emit()
