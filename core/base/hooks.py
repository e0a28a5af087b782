"""What low modules ask of high ones. The package's root stands above both, and fills these in."""

from collections.abc import Callable
from typing import Any

mime_bundle: Callable[[object], dict[str, str]]
"""How a value looks in Jupyter."""
load_family: Callable[[str], None]
"""Has a family of networks register itself, if there is one of that name."""


class Displayable:
    """Jupyter shows it as a picture or a table."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return mime_bundle(self)  # noqa: F821
