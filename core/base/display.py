"""The hook by which Jupyter shows a value as a picture or a table."""

from importlib import import_module
from typing import Any


class Displayable:
    """`core.reports.jupyter` registers how each subclass looks. It loads when one is shown."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        bundle: dict[str, str] = import_module("core.reports.jupyter").mime_bundle(self)
        return bundle
