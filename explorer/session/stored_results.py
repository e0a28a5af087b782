"""A workspace's results as files, and what still holds of each when it is opened again.

Import it only when there is such a result: launch must not wait for the audit.
"""

import os
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from core.base.errors import DatasetError
from core.base.file_marks import GONE, FileMarks, change_words, changed_files, mark_files
from core.base.progress import OnProgress
from core.base.snapshots import SnapshotFormat
from core.model.model import Model
from core.shortcuts.files import AuditSources
from explorer.session.audit import AuditResults
from explorer.session.shortcuts import SearchResults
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
        found = self.value
        holding = cache(partial(self.sources.still_holding, progress=progress))
        audit, sentence = holding(found.audit)
        found = replace(
            found.revised(lambda each: holding(each)[0]),
            model_selection=found.model_selection.as_filed(),
            mended_model=found.mended_model and found.mended_model.as_filed(),
        )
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
        paths = dict.fromkeys(
            [*(x.path for x in value.found.samples), *filter(Path.is_file, value.found.labels)], ""
        )
        return cls(value, mark_files(paths, earlier))

    def current(self, progress: OnProgress) -> tuple[SearchResults, str, bool]:
        """A finding holds its own pictures, so it stays true of the folder as it was."""
        last, root = self.value, self.value.found.root
        if not os.path.isdir(root):  # noqa: PTH112 (never raises)
            raise DatasetError(root, GONE)
        words = change_words(changed_files(self.marks, progress))
        selection = last.request.model_selection.as_filed()
        last = replace(
            last,
            request=replace(last.request, model_selection=selection),
            mended_model=last.mended_model and last.mended_model.as_filed(),
        )
        return last, words and f"Since the search for shortcuts, {words}.", False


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
        if not os.path.isdir(root):  # noqa: PTH112 (never raises)
            raise DatasetError(root, GONE)
        changes = changed_files(self.marks, progress)
        outcomes = tuple(each for each in result.outcomes if each.sample.path not in changes)
        if {each.sample.label for each in outcomes} != {x.sample.label for x in result.outcomes}:
            raise DatasetError(root, change_words(changes))
        checks = tuple(each for each in result.label_checks if each.sample.path not in changes)
        task = result.model.task(result.task.name)
        last = replace(
            last,
            result=replace(result, task=task, outcomes=outcomes, label_checks=checks),
            model_selection=last.model_selection.as_filed(),
            previous=last.previous and last.previous.as_filed(),
        )
        words = change_words(changes)
        return last, words and f"Left out of the last training's result: {words}.", False


StoredResult = StoredSearch | StoredAudit | StoredTraining

_KINDS: dict[str, type[StoredResult]] = {
    SEARCH: StoredSearch,
    AUDIT: StoredAudit,
    TRAINING: StoredTraining,
}


def format_of(name: str) -> SnapshotFormat[StoredResult]:
    return SnapshotFormat(f"window's {name}", _KINDS[name], 1, Model)


def stored_form(value: object, before: StoredResult | None) -> StoredResult:
    if isinstance(value, SearchResults):
        return StoredSearch.of(value, before)
    if isinstance(value, AuditResults):
        return StoredAudit.of(value, before)
    assert isinstance(value, LastTraining)
    return StoredTraining.of(value, before)


def _revises(new: AuditResults, old: AuditResults) -> bool:
    return new.inputs is old.inputs and new.audit.masks.plan is old.audit.masks.plan
