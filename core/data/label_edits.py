"""The user's relabellings and exclusions. They go by a picture's content, and change no file."""

import csv
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from core.base.documents import validated
from core.base.errors import FileError, PathLike, UsageError, os_cause
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.tables import unguarded, write_csv
from core.base.text import counted

if TYPE_CHECKING:
    from core.data.datasets import Dataset

_HEADER = ("name", "label", "was", "excluded", "content_hash")
_VERSION = 1


@dataclass(frozen=True)
class LabelEdit:
    """A picture's new class, or with None its exclusion."""

    label: str | None
    was: str = ""
    """The class that its folder or table gave it."""
    name: str = ""
    """What it was called then, for people who read an export."""

    def applied(self, label: str, classes: Collection[str]) -> str | None:
        """The class among `classes` of a picture filed as `label`, or None to leave it out.

        A picture may be labelled for several tasks, and a relabelling for one leaves the others be.
        """
        if self.label is None or self.label in classes:
            return self.label
        return None if label == self.was else label

    def to_json(self) -> str:
        """It has no version of its own: the notebook's covers it."""
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Raises `ValueError` for any other text."""
        return validated(json.loads(text), cls)


LabelEdits = Mapping[str, LabelEdit]
"""By content hash."""


def edited_label(
    edits: LabelEdits, digest: str, label: str, classes: Collection[str]
) -> str | None:
    """As `LabelEdit.applied`, for a picture that may have no edit."""
    return edits[digest].applied(label, classes) if digest in edits else label


def edit_words(labels: Collection[str | None]) -> str:
    """Such as "3 pictures relabelled and 1 excluded", for the labels that edits gave."""
    excluded = sum(label is None for label in labels)
    if relabelled := len(labels) - excluded:
        rest = f" and {excluded:,} excluded" if excluded else ""
        return f"{counted(relabelled, 'picture')} relabelled{rest}"
    return f"{counted(excluded, 'picture')} excluded" if excluded else "no picture edited"


def with_label_edits(
    dataset: "Dataset", edits: LabelEdits, progress: OnProgress = ignore_progress
) -> "Dataset":
    """The data set as edited. Its last note says what changed."""
    samples, changes = [], []
    for sample in tracked(dataset.samples, "Applying label edits", len(dataset.samples), progress):
        label: str | None = sample.label
        with suppress(OSError):  # Whatever reads the picture reports it.
            label = edited_label(edits, content_hash(sample.path), sample.label, dataset.classes)
        if label != sample.label:
            changes.append(label)
        if label is not None:
            samples.append(replace(sample, label=label))
    samples.sort(key=lambda sample: dataset.classes.index(sample.label))
    notes = (*dataset.notes, f"Label edits: {edit_words(changes)}.")
    return replace(dataset, samples=tuple(samples), notes=notes)


def save_label_edits(edits: LabelEdits, path: PathLike) -> None:
    """A CSV file with a row for each picture. Raises `SaveError`."""
    ordered = sorted(edits.items(), key=lambda each: each[1].name)
    rows = ((e.name, e.label, e.was, e.label is None, digest, _VERSION) for digest, e in ordered)
    write_csv(path, (*_HEADER, "version"), rows)


def read_label_edits(path: PathLike) -> dict[str, LabelEdit]:
    """What `save_label_edits` wrote. Raises `FileError`."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            if not set(_HEADER) <= set(reader.fieldnames or ()):
                raise UsageError(f"it needs the columns {', '.join(_HEADER)}")
            return {row["content_hash"]: _from_row(row) for row in reader}
    except OSError as error:
        raise FileError(path, f"cannot be read: {os_cause(error)}") from error
    except UnicodeDecodeError as error:
        raise FileError(path, "is not a CSV file in UTF-8") from error
    except (UsageError, csv.Error) as error:
        raise FileError(path, f"is not an export of label edits: {error}") from error


def _from_row(row: Mapping[str, str]) -> LabelEdit:
    if (version := row.get("version") or "1") != str(_VERSION):
        raise UsageError(f"its version is {version!r}; update the app to open it")
    name, label, was, excluded, digest = (unguarded(row[key]) for key in _HEADER)
    if not digest or excluded not in ("yes", "no") or not (label or excluded == "yes"):
        raise UsageError(f"{name!r} needs its content hash, and either a label or excluded = yes")
    return LabelEdit(None if excluded == "yes" else label, was, name)
