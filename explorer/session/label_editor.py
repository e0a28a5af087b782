"""Relabelling and excluding the gallery's pictures, with undo."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from PyQt6.QtGui import QUndoCommand, QUndoStack

from core.data.label_edits import LabelEdit, is_called
from core.imaging.identity import Identity
from explorer.session.notes import Notes
from explorer.session.session import Session
from explorer.state.gallery import GalleryPicture


class _Relabelling(QUndoCommand):
    """The pictures concerned alone: whole snapshots would also undo another window's edits."""

    def __init__(self, notes: Notes, edits: Mapping[Identity, LabelEdit | None]) -> None:
        super().__init__()
        self._notes, self._after = notes, edits
        self._before = {key: notes.entry(key).label_edit for key in edits}

    def redo(self) -> None:
        self._notes.set_label_edits(self._after)

    def undo(self) -> None:
        self._notes.set_label_edits(self._before)


class LabelEditor(QUndoStack):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._gallery, self._scores = session.gallery, session.gallery.scores
        self._notes, self._messages = session.notes, session.messages

    def classes(self) -> Sequence[str]:
        """The model's if it was trained on classes like these, and else the folders'."""
        task, said = self._scores.classifier.task, self._gallery.current.prediction
        folders = sorted({clue for each in self._scores.pictures for clue in each.item.clues[:1]})
        own = task.split and self._scores.count("labelled")
        # The model may be right, with a class that has no folder.
        answer = [said.label] if said and said.wrong and said.label not in folders else []
        return task.classes if own or len(folders) < 2 else [*folders, *answer]

    def relabel(self, pictures: Sequence[GalleryPicture], label: str | None) -> None:
        """None excludes them, and "" restores them."""
        self._scores.identify(pictures, partial(self._finish, pictures, label))

    def _finish(self, pictures: Sequence[GalleryPicture], label: str | None) -> None:
        if unread := [each.item.name for each in pictures if not each.identity.content_hash]:
            others = f" and {len(unread) - 1:,} more" * (len(unread) > 1)
            self._messages.warn(f"Not edited, as the file cannot be read: {unread[0]}{others}.")
        copies: dict[str, list[GalleryPicture]] = {_pixels(x): [] for x in pictures if _pixels(x)}
        for each in dict.fromkeys([*pictures, *self._scores.pictures]):
            copies.get(_pixels(each), []).append(each)
        edits, chosen = {}, set(pictures)
        for own in copies.values():
            key = next((each for each in own if self._notes.entry(each.identity)), own[0]).identity
            earlier = self._notes.entry(key).label_edit
            if (edit := self._amended(earlier or LabelEdit(""), own, chosen, label)) != earlier:
                edits[key] = edit
        if edits:
            self.push(_Relabelling(self._notes, edits))

    def _amended(
        self,
        old: LabelEdit,
        copies: Sequence[GalleryPicture],
        chosen: Collection[GalleryPicture],
        label: str | None,
    ) -> LabelEdit | None:
        """The edit of a picture that is in these files. Its own class, or "", is no relabelling."""
        picked = [each for each in copies if each in chosen]
        out = [x for x in copies if (edit := self._scores.edit_of(x)) and edit.label is None]
        elsewhere = [
            name
            for name in {*old.copies, *[old.name] * (old.label is None and not out)}
            if not any(each.item.path and is_called(each.item.path, name) for each in copies)
        ]
        given = {self._scores.classifier.given_label(each.item, each.identity) for each in picked}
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

    def _name(self, picture: GalleryPicture) -> str:
        """With a folder, which tells it from a copy in another class."""
        path, folder = picture.item.path, self._gallery.folder
        if path is None:
            return picture.item.full_name
        within = folder and path.parent != folder and path.is_relative_to(folder)
        return path.relative_to(folder if folder and within else path.parent.parent).as_posix()


def _pixels(picture: GalleryPicture) -> str:
    return picture.identity.pixel_hash or picture.identity.content_hash
