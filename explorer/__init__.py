"""The window and the command line."""

import warnings
from importlib import import_module
from types import ModuleType

# Damaged metadata either does not matter, or ends in a message of ours that names the file.
warnings.filterwarnings("ignore", module=r"PIL\.")


def __getattr__(name: str) -> ModuleType:
    """`import explorer` is enough for `explorer.bundled`, which `--help` should not wait for."""
    if name == "bundled":
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
