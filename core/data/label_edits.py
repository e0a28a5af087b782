"""The user's relabellings and exclusions. They go by a picture's identity, and change no file."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from core.base.progress import OnProgress, ignore_progress
from core.base.text import counted
from core.data.class_matching import class_for
from core.data.datasets import Dataset, locate_picture
from core.data.folder_names import composed
from core.imaging.identity import Identified, Identity, found_in, identify_all, keyed


@dataclass(frozen=True)
class LabelEdit:
    """A picture's new class, or with None its exclusion."""

    label: str | None
    """Empty leaves its class as it is, where only `copies` are excluded."""
    was: str = ""
    """The class that its folder or table gave it."""
    name: str = ""
    """The end of its path then."""
    pixel_hash: str = field(default="", compare=False)
    copies: tuple[str, ...] = ()
    """Of a picture that is in several files, the names of those that are excluded."""


LabelEdits = Mapping[str, LabelEdit]
"""By content hash."""


class EditedLabels:
    """Applies edits, and counts what they change. `match` gives the classes that a name means."""

    def __init__(self, edits: LabelEdits | None, match: Callable[[str], Sequence[str]]) -> None:
        self._edits = keyed((Identity(k, e.pixel_hash), e) for k, e in (edits or {}).items())
        self._match = match
        self._changes: dict[object, str | None] = {}
        self.unknown: set[str] = set()
        """New labels that are no class here, so that their pictures were left out."""

    @classmethod
    def among(cls, classes: tuple[str, ...], edits: LabelEdits | None) -> Self:
        return cls(edits, lambda name: tuple(filter(None, [class_for(name, classes)])))

    def edit_of(self, picture: Identified | str, path: Path | None) -> LabelEdit | None:
        """As it concerns this file. Excluding one copy of a picture leaves the others be."""
        if (edit := found_in(self._edits, picture)) is None:
            return None
        if path and any(is_called(path, name) for name in edit.copies):
            return replace(edit, label=None)
        if path and edit.label is None and not is_called(path, edit.name):
            excluded = locate_picture(edit.name, picture, [path.absolute().parent])
            return edit if excluded in (None, path.absolute()) else None
        return None if edit.label == "" else edit

    def classes(
        self, picture: Identified | str, path: Path | None, filed: str, given: Sequence[str]
    ) -> Sequence[str]:
        """What is right for a picture that is `filed` under a name, and so is `given` some classes.

        None at all leaves it out. A relabelling does not count if it was made for another task, or
        if the picture has since been filed under another class.
        """
        if (edit := self.edit_of(picture, path)) is None:
            return given
        was, now = set(self._match(edit.was)), self._match(filed)
        if edit.label is None:
            classes: Sequence[str] = ()
        elif was and now and was.isdisjoint(now):
            return given
        elif not (classes := self._match(edit.label)):
            if was.isdisjoint(given):
                return given
            self.unknown.add(edit.label)
        if not set(classes) <= set(given) or (given and not classes):
            self._changes[path or picture] = edit.label if classes else None
        return classes

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence, if any edit has changed anything."""
        labels = list(self._changes.values())
        return (edits_note(labels, self.unknown),) if labels else ()


def is_called(path: Path, name: str) -> bool:
    return composed(path.absolute().as_posix()).endswith(f"/{composed(name)}")


def edits_of(pictures: Iterable[Identified | str], edits: LabelEdits) -> dict[str, LabelEdit]:
    """Those of the edits that concern these pictures."""
    wanted = keyed((picture, True) for picture in pictures)
    return {k: e for k, e in edits.items() if found_in(wanted, Identity(k, e.pixel_hash))}


def edit_words(labels: Collection[str | None]) -> str:
    """Such as "3 pictures relabelled and 1 excluded", for the labels that edits gave."""
    excluded = sum(label is None for label in labels)
    if relabelled := len(labels) - excluded:
        rest = f" and {excluded:,} excluded" if excluded else ""
        return f"{counted(relabelled, 'picture')} relabelled{rest}"
    return f"{counted(excluded, 'picture')} excluded" if excluded else "no picture edited"


def edits_note(labels: Collection[str | None], unknown: Collection[str] = ()) -> str:
    names = " or ".join(map(repr, sorted(unknown)))
    cause = f", counting any relabelled {names}, which is no class here" * bool(unknown)
    return f"Label edits: {edit_words(labels)}{cause}."


def with_label_edits(
    dataset: Dataset, edits: LabelEdits, progress: OnProgress = ignore_progress
) -> Dataset:
    """The data set as edited. Its last note says what changed."""
    labels = EditedLabels.among(dataset.classes, edits)
    identities = identify_all([sample.path for sample in dataset.samples], progress)
    samples = [
        replace(sample, label=label)
        for sample, identity in zip(dataset.samples, identities, strict=True)
        for label in labels.classes(identity, sample.path, sample.label, [sample.label])
    ]
    samples.sort(key=lambda sample: dataset.classes.index(sample.label))
    notes = (*dataset.notes, *(labels.notes or [edits_note(())]))
    return replace(dataset, samples=tuple(samples), notes=notes)
