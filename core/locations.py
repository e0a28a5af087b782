"""Where user data and caches live. `HMAX_EXPLORER_HOME` gathers them in one folder."""

import os
from pathlib import Path

import platformdirs

_APP = "hmax-explorer"


def data_folder() -> Path:
    """Notes, outlines, settings, logs and downloads: what a user would miss. May not exist."""
    return _override("data") or platformdirs.user_data_path(_APP, appauthor=False)


def cache_folder() -> Path:
    """Whatever can be computed again. May not exist yet."""
    return _override("cache") or platformdirs.user_cache_path(_APP, appauthor=False)


def _override(name: str) -> Path | None:
    home = os.environ.get("HMAX_EXPLORER_HOME")
    return Path(home) / name if home else None
