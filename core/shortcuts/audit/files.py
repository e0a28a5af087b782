"""Saving an audit, and opening it again without what has changed since."""

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.base.errors import DatasetError, FileError, PathLike, PictureError
from core.base.file_marks import GONE, FileMark, FileMarks, change_words, changed_files, mark_files
from core.base.progress import OnProgress, ignore_progress
from core.base.snapshots import SnapshotFormat
from core.data.datasets import list_pictures
from core.masks.search import mask_file_of
from core.model.model import Model, model_digest
from core.shortcuts.audit.cases import Audit, Case
from core.shortcuts.audit.exchanges import run_exchanges
from core.shortcuts.audit.inspection import failed_case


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
    def of(cls, audit: Audit, earlier: "AuditSources | None" = None) -> "AuditSources":
        """`earlier` is of the audit that this one revises."""
        read = [case for case in audit.cases if case.verdict]
        found = {
            case.name: mask_file_of(case.sample.path, audit.masks.plan)
            for case in read
            if case.mask_kind == "file" or case.boxed
        }
        masks = {name: path for name, path in found.items() if path}
        tables = earlier.tables if earlier else tuple(filter(Path.is_file, audit.labels))
        hashes = dict.fromkeys([*masks.values(), *tables], "")
        hashes |= {case.sample.path: case.content_hash for case in read}
        marks = mark_files(hashes, earlier.marks if earlier else {})
        return cls(marks, masks, tables, earlier.present if earlier else _present(audit))


@dataclass(frozen=True)
class AuditChanges:
    """What has become of an audit's files."""

    files: Mapping[Path, str]
    cases: Mapping[str, Path]
    """The file that outdates each case, by the case's name."""
    added: tuple[Path, ...]

    @classmethod
    def since(cls, audit: Audit, sources: AuditSources, progress: OnProgress) -> "AuditChanges":
        """Raises `DatasetError` if nothing of the audit still holds."""
        if not os.path.isdir(audit.root):  # noqa: PTH112 (never raises)
            raise DatasetError(audit.root, GONE)
        files = changed_files(sources.marks, progress)
        cases = {name: path for name, path in sources.masks.items() if path in files}
        cases |= {case.name: case.sample.path for case in audit.cases if case.sample.path in files}
        if tables := [path for path in sources.tables if path in files]:
            raise DatasetError(tables[0], files[tables[0]])
        if cases and all(case.name in cases for case in audit.cases if case.verdict):
            raise DatasetError(audit.root, change_words(files))
        return cls(files, cases, tuple(sorted(_present(audit) - sources.present)))

    @property
    def sentence(self) -> str:
        """Empty if all is as it was."""
        words = change_words({**self.files, **dict.fromkeys(self.added, "is new")})
        return words and f"Left out of the audit until it is run again: {words}."

    def left_out(self, audit: Audit, progress: OnProgress) -> Audit:
        """Only the exchanges that had one of those pictures as their donor are made anew."""

        def revised(case: Case) -> Case:
            if path := self.cases.get(case.name):
                return failed_case(case, PictureError(path, f"{self.files[path]} since the audit"))
            known = (*case.exchanges, *case.spare_exchanges)
            spare = tuple(each for each in known if each.donor not in self.cases)
            return replace(case, exchanges=(), spare_exchanges=spare)

        if not self.cases:
            return audit
        grounds = {name: x for name, x in audit.backgrounds.items() if name not in self.cases}
        cases = tuple(map(revised, audit.cases))
        return run_exchanges(replace(audit, cases=cases, backgrounds=grounds), progress)


@dataclass(frozen=True)
class _AuditFile:
    audit: Audit
    sources: AuditSources


AUDIT_FORMAT = SnapshotFormat("audit", _AuditFile, 1, Model)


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

    def find(digest: str) -> Model:
        if digest != model_digest(model):
            raise FileError(path, "is an audit of another model; give the one that was audited")
        return model

    stored = AUDIT_FORMAT.load(path, find)
    changes = AuditChanges.since(stored.audit, stored.sources, progress)
    if changes.sentence:
        warnings.warn(changes.sentence, stacklevel=2)
    return changes.left_out(stored.audit, progress)


def _present(audit: Audit) -> frozenset[Path]:
    found: set[Path] = set()
    for folder in filter(None, (audit.root, audit.masks.folder)):
        with suppress(DatasetError):  # The masks may be one annotation file.
            found.update(list_pictures(folder.absolute()).paths)
    return frozenset(found)
