"""The kinds of network. Only a family knows its own layers, rules and input."""

from importlib import import_module
from importlib.util import find_spec


def load(name: str) -> None:
    """Importing a family registers it, so one that no model needs is never loaded."""
    if name.isidentifier() and find_spec(f"{__name__}.{name}"):
        import_module(f"{__name__}.{name}.network")
