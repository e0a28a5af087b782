"""Relabelling and excluding the gallery's pictures, with undo."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal

from core.data.label_edits import LabelEdit, is_called
from core.gallery.collection import Item
from core.gallery.scoring import identity_of
from core.imaging.identity import Identity
from explorer.jobs.worker import Worker
from explorer.session.gallery import GalleryModel
from explorer.session.messages import Messages
from explorer.session.notes import Notes
from explorer.state.history import History

_File = tuple[Item, Identity]


@dataclass(frozen=True, eq=False)
class _Relabelling:
    """The pictures concerned alone: whole snapshots would also undo another window's edits."""

    before: Mapping[Identity, LabelEdit | None]
    after: Mapping[Identity, LabelEdit | None]


class LabelEditor(QObject):
    """Pictures are given by their numbers in the gallery."""

    changed = pyqtSignal()
    """There is something else to undo or to redo."""

    def __init__(
        self, gallery: GalleryModel, notes: Notes, files: Worker, messages: Messages
    ) -> None:
        super().__init__()
        self._gallery, self._notes, self._files, self._messages = gallery, notes, files, messages
        self.history: History[_Relabelling] = History(_Relabelling({}, {}))

    def classes(self) -> Sequence[str]:
        """The model's if it was trained on classes like these, and else the folders'."""
        scores, task = self._gallery.scores, self._gallery.scorer.classifier.task
        folders = sorted({item.clues[0] for item in scores.items if item.clues})
        own = task.split and scores.facts["labelled"].any()
        said = scores.predictions[self._gallery.current]
        # The model may be right, with a class that has no folder.
        answer = [said.label] if said and said.wrong and said.label not in folders else []
        return task.classes if own or len(folders) < 2 else [*folders, *answer]

    def relabel(self, numbers: Sequence[int], label: str | None) -> None:
        """None excludes them."""
        scores = self._gallery.scores
        files = [(scores.items[n], scores.identities[n]) for n in numbers]
        finish = partial(self._finish, label)
        if all(identity.content_hash for _, identity in files):
            finish(files)
        else:
            self._files.run(
                lambda: [(x, i if any(i) else identity_of(x.source)) for x, i in files], finish
            )

    def restore(self, numbers: Sequence[int]) -> None:
        self.relabel(numbers, "")

    def undo(self) -> None:
        self._apply(self.history.present.before, self.history.back())

    def redo(self) -> None:
        if self.history.future:
            self._apply(self.history.future[0].after, self.history.forward())

    def _finish(self, label: str | None, files: list[_File]) -> None:
        if unread := [item.name for item, identity in files if not identity.content_hash]:
            others = f" and {len(unread) - 1:,} more" * (len(unread) > 1)
            self._messages.warn(f"Not edited, as the file cannot be read: {unread[0]}{others}.")
        scores, chosen = self._gallery.scores, {item for item, _ in files}
        copies: dict[str, dict[Item, Identity]] = {_picture(i): {} for _, i in files if any(i)}
        for item, identity in (*files, *zip(scores.items, scores.identities, strict=True)):
            copies.get(_picture(identity), {}).setdefault(item, identity)
        before, step = {}, {}
        for own in copies.values():
            key = next((i for i in own.values() if self._notes.entry(i)), next(iter(own.values())))
            earlier = self._notes.label_edit(key)
            if (edit := self._amended(earlier, own, chosen, label)) != earlier:
                before[key], step[key] = earlier, edit
        if step:
            self._apply(step, self.history.visit(_Relabelling(before, step)))

    def _amended(
        self,
        earlier: LabelEdit | None,
        copies: Mapping[Item, Identity],
        chosen: Collection[Item],
        label: str | None,
    ) -> LabelEdit | None:
        """The edit of a picture that is in these files. Its own class, or "", is no relabelling."""
        classifier, old = self._gallery.scorer.classifier, earlier or LabelEdit("")
        picked = [item for item in copies if item in chosen]
        out = [x for x, i in copies.items() if (e := classifier.edit_of(x, i)) and e.label is None]
        elsewhere = [
            name
            for name in {*old.copies, *[old.name] * (old.label is None and not out)}
            if not any(item.path and is_called(item.path, name) for item in copies)
        ]
        given = {classifier.given_label(item, copies[item]) for item in picked}
        was = given.pop() if len(given) == 1 else ""
        if label is None or (not label and set(picked) <= set(out)):
            new, was = old.label or "", old.was if old.label else was
        else:
            new = "" if label == was else label
        out = [x for x in copies if (label is None if x in chosen else x in out)]
        names, name = tuple(sorted([*map(self._name, out), *elsewhere])), self._name(picked[0])
        if len(out) == len(copies):
            return LabelEdit(None, was, name, copies=names if names[1:] else ())
        return LabelEdit(new, was, name, copies=names) if new or names else None

    def _name(self, item: Item) -> str:
        """With a folder, which tells it from a copy in another class."""
        path, folder = item.path, self._gallery.folder
        if path is None:
            return item.full_name
        within = folder and path.parent != folder and path.is_relative_to(folder)
        return path.relative_to(folder if folder and within else path.parent.parent).as_posix()

    def _apply(
        self, edits: Mapping[Identity, LabelEdit | None], history: History[_Relabelling]
    ) -> None:
        if history is not self.history:
            self.history = history
            self._notes.set_label_edits(edits)
            self.changed.emit()


def _picture(identity: Identity) -> str:
    return identity.pixel_hash or identity.content_hash
