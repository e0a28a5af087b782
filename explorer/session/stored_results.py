"""A workspace's results as files, and what still holds of each when it is opened again.

Import it only when there is such a result: launch must not wait for the audit.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from core.base.errors import DatasetError
from core.base.file_marks import GONE, FileMarks, change_words, changed_files, mark_files
from core.base.progress import OnProgress
from core.base.snapshots import SnapshotFormat
from core.model.model import Model
from core.shortcuts.files import AuditSources
from explorer.state.audit import AuditResults, SearchResults
from explorer.state.training import LastTraining
from explorer.state.workspace import AUDIT, SEARCH, TRAINING


@dataclass(frozen=True, eq=False)
class StoredAudit:
    value: AuditResults
    sources: AuditSources

    @classmethod
    def of(cls, value: AuditResults, before: "StoredResult | None") -> "StoredAudit":
        earlier = None
        if isinstance(before, StoredAudit) and _revises(value, before.value):
            earlier = before.sources
        return cls(value, AuditSources.of(value.audit, earlier))

    def current(self, progress: OnProgress) -> tuple[AuditResults, str, bool]:
        """What still holds, what to say of the rest, and whether any was left out."""
        holding = cache(partial(self.sources.still_holding, progress=progress))
        audit, sentence = holding(self.value.audit)
        found = self.value.revised(lambda each: holding(each)[0])
        return found, sentence, audit is not self.value.audit


@dataclass(frozen=True, eq=False)
class StoredSearch:
    value: SearchResults
    marks: FileMarks

    @classmethod
    def of(cls, value: SearchResults, before: "StoredResult | None") -> "StoredSearch":
        earlier: FileMarks = {}
        if isinstance(before, cls) and before.value.request.inputs is value.request.inputs:
            earlier = before.marks
        paths = [*(x.path for x in value.found.samples), *filter(Path.is_file, value.found.labels)]
        return cls(value, mark_files(dict.fromkeys(paths, ""), earlier))

    def current(self, progress: OnProgress) -> tuple[SearchResults, str, bool]:
        """A finding holds its own pictures, so it stays true of the folder as it was."""
        words = change_words(_changes(self.value.found.root, self.marks, progress))
        return self.value, words and f"Since the search for shortcuts, {words}.", False


@dataclass(frozen=True, eq=False)
class StoredTraining:
    value: LastTraining
    marks: FileMarks

    @classmethod
    def of(cls, value: LastTraining, before: "StoredResult | None") -> "StoredTraining":
        hashes = {entry.name: entry.content_hash for entry in value.result.task.split}
        used = {x.path: hashes[x.name] for x in value.recipe.dataset.samples if x.name in hashes}
        return cls(value, mark_files(used, before.marks if isinstance(before, cls) else {}))

    def current(self, progress: OnProgress) -> tuple[LastTraining, str, bool]:
        """The file stays whole, so that a picture that is put back counts again."""
        last, result, root = self.value, self.value.result, self.value.recipe.dataset.root
        changes = _changes(root, self.marks, progress)
        outcomes = tuple(each for each in result.outcomes if each.sample.path not in changes)
        if {each.sample.label for each in outcomes} != {x.sample.label for x in result.outcomes}:
            raise DatasetError(root, change_words(changes))
        checks = tuple(each for each in result.label_checks if each.sample.path not in changes)
        task, words = result.model.task(result.task.name), change_words(changes)
        result = replace(result, task=task, outcomes=outcomes, label_checks=checks)
        last = replace(last.as_filed(), result=result)
        return last, words and f"Left out of the last training's result: {words}.", False


StoredResult = StoredSearch | StoredAudit | StoredTraining

_KINDS: dict[str, type[StoredResult]] = {
    SEARCH: StoredSearch,
    AUDIT: StoredAudit,
    TRAINING: StoredTraining,
}


def format_of(name: str) -> SnapshotFormat[StoredResult]:
    return SnapshotFormat(f"window's {name}", _KINDS[name], 1, Model)


def _changes(root: Path, marks: FileMarks, progress: OnProgress) -> Mapping[Path, str]:
    if not os.path.isdir(root):  # noqa: PTH112 (never raises)
        raise DatasetError(root, GONE)
    return changed_files(marks, progress)


def _revises(new: AuditResults, old: AuditResults) -> bool:
    return new.inputs is old.inputs and new.audit.masks.plan is old.audit.masks.plan
