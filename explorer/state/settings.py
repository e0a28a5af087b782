"""What the window remembers between runs: one versioned JSON file."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from core.base.documents import NewerFormatError, read_document, validated, write_document
from core.base.errors import UsageError
from core.base.folders import data_folder

VERSION = 1
RECENT_FILES = "recent_files"
_MOST_RECENT = 12

_Value = TypeVar("_Value", str, bool, int, float)


class _SettingsRecord(TypedDict):
    values: dict[str, Any]


class Settings:
    """A value of the wrong type reads as its default. `warning` tells of an unusable file."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_folder() / "settings.json"
        self.warning: str | None = None
        self._writable = True
        self._changed: dict[str, Any] = {}
        self._saved: dict[str, Any] = {}
        self._values = self._read()

    def get(self, key: str, default: _Value) -> _Value:
        value = self._values.get(key)
        return value if type(value) is type(default) else default

    def set(self, key: str, value: str | bool | float | list[str] | dict[str, list[str]]) -> None:
        self._values[key] = self._changed[key] = value

    def lists(self, key: str) -> dict[str, list[str]]:
        """Lists of names, by name."""
        with suppress(UsageError):
            return validated(self._values.get(key), dict[str, list[str]])
        return {}

    def recent(self, key: str) -> list[Path]:
        """Newest first."""
        entries = self._values.get(key)
        return [Path(e) for e in entries if isinstance(e, str)] if isinstance(entries, list) else []

    def remember(self, key: str, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent(key)])
        self.set(key, [str(each) for each in paths][:_MOST_RECENT])

    def save(self) -> None:
        """Write what changed here over what is on disk, which another window may have added to."""
        changed = dict(self._changed)
        if changed == self._saved:
            return
        values = self._read() | changed
        if self._writable:
            write_document(self.path, {"values": values}, VERSION)
        self._saved = changed

    def _read(self) -> dict[str, Any]:
        try:
            return read_document(self.path.read_bytes(), _SettingsRecord, VERSION)["values"]
        except NewerFormatError:
            self._writable = False
            self.warning = (
                f"{self.path} is from a newer version, so it is neither used nor changed."
            )
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, UsageError):
            aside = self.path.with_name(f"settings-damaged-{time.time_ns()}.json")
            self.warning = f"{self.path} cannot be read, so the default settings are used."
            with suppress(OSError):
                self.path.replace(aside)
                self.warning += f" It was kept as {aside.name}."
        return {}
