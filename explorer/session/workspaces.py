"""Which workspace a new window takes, and what becomes of those that other windows left."""

import secrets
from collections.abc import Iterator
from contextlib import suppress

from core.base.documents import NewerFormatError, read_document
from core.base.errors import SaveError, UsageError
from core.base.files import newest_first, open_ordinary
from core.base.folders import data_folder
from explorer.session.workspace_folder import FOLDER, RECORD, WorkspaceFolder, lock_of
from explorer.state.workspace import VERSION, WorkspaceRecord


def take_workspace() -> tuple[WorkspaceFolder, list[str]]:
    """The one last worked in that no window holds, with the others' work; and any warnings."""
    warnings: list[str] = []
    new = data_folder() / FOLDER / secrets.token_hex(4)
    free = _free_workspaces(warnings)
    taken = next(free, None) or WorkspaceFolder(new, WorkspaceRecord(), lock_of(new))
    for other in free:
        with suppress(OSError, ValueError, SaveError):  # Its work then waits where it is.
            taken.take_over(other)
        other.release()
    return taken, warnings


def other_work_waits() -> bool:
    """Whether a workspace that no window holds has unsaved models or results."""
    waits = False
    for other in _free_workspaces([]):
        waits |= bool(other.record.unsaved or other.record.results)
        other.release()
    return waits


def _free_workspaces(warnings: list[str]) -> Iterator[WorkspaceFolder]:
    """Each is locked until it is released."""
    for path in newest_first(data_folder() / FOLDER, f"*/{RECORD}"):
        if not (lock := lock_of(path.parent)).tryLock(0):
            continue
        try:
            with open_ordinary(path) as file:
                record = read_document(file.read(), WorkspaceRecord, VERSION)
        except NewerFormatError as error:
            warnings.append(f"{path} {error.cause('workspace format', VERSION)}.")
        except (OSError, UsageError):
            warnings.append(f"{path} cannot be read. Any unsaved models are still in that folder.")
            with suppress(OSError):
                path.replace(path.with_name("workspace-damaged.json"))
        else:
            yield WorkspaceFolder(path.parent, record, lock)
            continue
        lock.unlock()
