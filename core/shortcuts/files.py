"""Audits and findings as files: opening one leaves out what has changed since. Marks as masks."""

import os
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from core.base.errors import DatasetError, FileError, PathLike, PictureError
from core.base.file_marks import GONE, FileMark, FileMarks, change_words, changed_files, mark_files
from core.base.files import make_folder
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.snapshots import SnapshotFormat
from core.base.workers import map_in_workers
from core.data.datasets import Sample, list_pictures
from core.masks.files import save_mask
from core.masks.mask import resized
from core.masks.search import mask_file_of
from core.model.model import Model, model_digest
from core.shortcuts.audit.cases import Audit, Case
from core.shortcuts.audit.exchanges import revised
from core.shortcuts.audit.inspection import failed_case
from core.shortcuts.findings import Shortcuts
from core.shortcuts.intervention import Intervention, Photo


@dataclass(frozen=True)
class AuditSources:
    """The files that an audit rests on, as they were."""

    marks: FileMarks = field(default_factory=dict)
    masks: Mapping[str, Path] = field(default_factory=dict)
    """Each case's mask file, by the case's name."""
    tables: tuple[Path, ...] = ()
    """Those that gave the classes."""
    present: frozenset[Path] = frozenset()
    """All images among the pictures and masks, audited or not."""

    @classmethod
    def of(cls, audit: Audit, earlier: "AuditSources | None" = None) -> Self:
        """`earlier` is of the audit that this one revises."""
        read = [case for case in audit.cases if case.verdict]
        filed, plan = (c for c in read if c.mask_kind == "file" or c.boxed), audit.masks.plan
        masks = {c.name: path for c in filed if (path := mask_file_of(c.sample.path, plan))}
        tables = earlier.tables if earlier else tuple(filter(Path.is_file, audit.labels))
        hashes = dict.fromkeys([*masks.values(), *tables], "")
        hashes |= {case.sample.path: case.content_hash for case in read}
        marks = mark_files(hashes, earlier.marks if earlier else {})
        return cls(marks, masks, tables, earlier.present if earlier else _present(audit))

    def still_holding(self, audit: Audit, progress: OnProgress) -> tuple[Audit, str]:
        """The audit without the pictures whose files have changed, and a sentence on any change.

        Raises `DatasetError` if nothing of it still holds.
        """
        if not os.path.isdir(audit.root):  # noqa: PTH112 (never raises)
            raise DatasetError(audit.root, GONE)
        changes = changed_files(self.marks, progress)
        if tables := [path for path in self.tables if path in changes]:
            raise DatasetError(tables[0], changes[tables[0]])

        def checked(case: Case) -> Case:
            for path in (case.sample.path, self.masks.get(case.name)):
                if path in changes:
                    return failed_case(case, PictureError(path, f"{changes[path]} since the audit"))
            return case

        if (cases := tuple(map(checked, audit.cases))) != audit.cases:
            if not any(case.verdict for case in cases):
                raise DatasetError(audit.root, change_words(changes))
            audit = revised(audit, progress, cases=cases)
        added = dict.fromkeys(sorted(_present(audit) - self.present), "is new")
        words = change_words(changes | added)
        return audit, words and f"Left out of the audit until it is run again: {words}."


def _present(audit: Audit) -> frozenset[Path]:
    found: set[Path] = set()
    for folder in filter(None, (audit.root, audit.masks.folder)):
        with suppress(DatasetError):  # The masks may be one annotation file.
            found.update(list_pictures(folder.absolute()).paths)
    return frozenset(found)


@dataclass(frozen=True)
class _AuditFile:
    audit: Audit
    sources: AuditSources


AUDIT_FORMAT = SnapshotFormat("audit", _AuditFile, 1, Model)
SHORTCUTS_FORMAT = SnapshotFormat("shortcuts", Shortcuts, 1, Model)


def save_audit(audit: Audit, path: PathLike) -> None:
    """Write all of an audit but its model, whole or not at all. Raises `SaveError`."""
    sources = AuditSources.of(audit)
    # The audit may be hours old, so the files' present times vouch for nothing.
    marks = {file: FileMark(mark.content_hash) for file, mark in sources.marks.items()}
    AUDIT_FORMAT.save(_AuditFile(audit, replace(sources, marks=marks)), path, model_digest)


def load_audit(path: PathLike, model: Model, progress: OnProgress = ignore_progress) -> Audit:
    """What `save_audit` wrote for `model`.

    A picture whose file or mask has since changed becomes a failed case, and a warning names it.
    Raises `FileError` for an unusable file, another model, or a folder that has gone.
    """
    stored = AUDIT_FORMAT.load(path, _only(model, path))
    audit, sentence = stored.sources.still_holding(stored.audit, progress)
    if sentence:
        warnings.warn(sentence, stacklevel=2)
    return audit


def save_shortcuts(shortcuts: Shortcuts, path: PathLike) -> None:
    """Write all but the model, whole or not at all. Raises `SaveError`."""
    SHORTCUTS_FORMAT.save(shortcuts, path, model_digest)


def load_shortcuts(path: PathLike, model: Model) -> Shortcuts:
    """The findings as they were made. Raises `FileError` for an unusable file or another model."""
    return SHORTCUTS_FORMAT.load(path, _only(model, path))


def _only(model: Model, path: PathLike) -> Callable[[str], Model]:
    def find(digest: str) -> Model:
        if digest != model_digest(model):
            raise FileError(path, "was made with another model; give the one that was tested")
        return model

    return find


def save_masks(
    shortcuts: Shortcuts, folder: PathLike, progress: OnProgress = ignore_progress
) -> None:
    """For each mark, `<id>/<class>/<stem>.png` at each picture's size, white on the mark.

    Where two pictures of a class have one stem, the rest of their names tell them apart.
    """
    for finding in (each for each in shortcuts if each.kind == "mark"):
        stems = Counter((each.label, each.path.stem.casefold()) for each in finding.samples)
        jobs = []
        for sample in finding.samples:
            alone = stems[sample.label, sample.path.stem.casefold()] == 1
            stem = sample.path.stem if alone else _flat(sample.name)
            jobs.append((sample, Path(folder, finding.id, _flat(sample.label), f"{stem}.png")))
        results = map_in_workers(_save_mask, jobs, finding.intervention)
        deque(tracked(results, "Writing the masks", len(jobs), progress), 0)


def _flat(name: str) -> str:
    """As one file name: a table may give a class any text."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.+$', "_", name)


def _save_mask(job: tuple[Sample, Path], intervention: Intervention) -> None:
    sample, path = job
    if (photo := Photo.if_readable(sample)) and (region := intervention.region(photo)) is not None:
        make_folder(path.parent)
        save_mask(resized(region, *photo.size), path)
