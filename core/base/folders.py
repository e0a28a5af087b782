"""Where user data and caches live. `HMAX_EXPLORER_HOME` gathers them in one folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

_APP = "hmax-explorer"

_stand_ins: list[Path] = []


def data_folder() -> Path:
    """Notes, outlines, settings, logs and downloads: what a user would miss. May not exist."""
    if _stand_ins:
        return _stand_ins[-1]
    return _private(_override("data") or platformdirs.user_data_path(_APP, appauthor=False))


@contextmanager
def data_folder_at(folder: Path) -> Iterator[None]:
    """Use another data folder for a while, in every thread of this process."""
    _stand_ins.append(folder)
    try:
        yield
    finally:
        _stand_ins.pop()


def cache_folder() -> Path:
    """Whatever can be computed again. May not exist yet."""
    return _private(_override("cache") or platformdirs.user_cache_path(_APP, appauthor=False))


def _private(folder: Path) -> Path:
    """Both hold parts of users' pictures and networks, which other accounts must not read."""
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if (mode := folder.stat().st_mode) & 0o077 and os.name != "nt":
            folder.chmod(mode & 0o700)
    return folder


def _override(name: str) -> Path | None:
    home = os.environ.get("HMAX_EXPLORER_HOME")
    return Path(home) / name if home else None
