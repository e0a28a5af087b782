"""The user's call on a finding, and their name for it. Both outlive the search and the model.

A finding is known again by its pictures, and for a mark by where it lies in them. Each call is a
file of its own, so that two windows never overwrite each other's.
"""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from core.base.documents import NewerFormatError, read_document, write_document
from core.base.errors import UsageError
from core.base.folders import data_folder
from core.shortcuts.findings import Anchors, Finding, Shortcuts, agreement

Decision = Literal["should_not_matter", "part_of_object"]

_VERSION = 1


@dataclass(frozen=True)
class Call:
    decision: Decision | None = None
    name: str = ""


def read_calls(shortcuts: Shortcuts) -> dict[str, Call]:
    """By id, for every finding. One that the user has said nothing of has an empty call."""
    records = dict(_records())
    paths = {finding.id: _path_of(finding, records) for finding in shortcuts}
    return {id: records[path].call if path else Call() for id, path in paths.items()}


def any_unwanted() -> bool:
    """Whether any finding at all, of whichever folder, is marked "Shouldn't matter"."""
    return any(record.call.decision == "should_not_matter" for _, record in _records())


def save_call(finding: Finding, call: Call) -> None:
    """Raises `SaveError`."""
    path = _path_of(finding, dict(_records()))
    path = path or data_folder() / "calls" / f"{secrets.token_hex(8)}.json"
    record = _Record(call, finding.label, finding.intervention.name, finding.anchors)
    write_document(path, asdict(record), _VERSION)


@dataclass(frozen=True)
class _Record:
    call: Call
    label: str
    what: str
    anchors: Anchors


def _records() -> Iterator[tuple[Path, _Record]]:
    """A file that is damaged, or from a later release, is left as it is."""
    for path in sorted((data_folder() / "calls").glob("*.json")):
        with suppress(OSError, UsageError, NewerFormatError):
            yield path, read_document(path.read_bytes(), _Record, _VERSION)


def _path_of(finding: Finding, records: dict[Path, _Record]) -> Path | None:
    own = (finding.label, finding.intervention.name)
    agreements = {
        path: agreement(finding.anchors, record.anchors)
        for path, record in records.items()
        if (record.label, record.what) == own
    }
    best = max(agreements, key=agreements.__getitem__, default=None)
    return best if best and agreements[best] > 0.5 else None
