"""Stored JSON: the one way to check a document's version, and then its fields against a type."""

import json
from pathlib import Path
from typing import Annotated, Any, TypedDict, TypeVar

import msgspec

from core.base.errors import UsageError
from core.base.files import atomic_write, make_folder

_Document = TypeVar("_Document")


class NewerFormatError(Exception):
    """A later release wrote the document. It may well be whole, so it must be left alone."""

    def __init__(self, version: int) -> None:
        super().__init__(version)
        self.version = version

    def cause(self, format_name: str, newest: int) -> str:
        """What to say after the file's name."""
        return (
            f"was saved by a newer HMAX Explorer ({format_name} {self.version}; this one reads up "
            f"to {newest}); update the app to open it"
        )


class _Versioned(TypedDict):
    version: Annotated[int, msgspec.Meta(ge=1)]


def read_document(text: str | bytes, kind: type[_Document], newest: int) -> _Document:
    """Raises `NewerFormatError` past version `newest`, and `UsageError` if it is damaged."""
    try:
        # msgspec's own parser refuses the lone surrogates that undecodable file names hold.
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError("its text is not JSON") from error
    checked_version(document, newest)
    return validated(document, kind)


def write_document(path: Path, record: dict[str, Any], version: int) -> None:
    """For the app's own files. Paths are stored whole. Raises `SaveError`."""
    text = json.dumps({"version": version, **record}, indent=1, default=lambda x: str(x.absolute()))
    make_folder(path.parent)
    with atomic_write(path) as file:
        file.write(text.encode())


def checked_version(document: Any, newest: int) -> int:
    if (version := validated(document, _Versioned, strict=True)["version"]) > newest:
        raise NewerFormatError(version)
    return version


def validated(value: Any, kind: type[_Document], strict: bool = False) -> _Document:
    """Part of a document as `kind`, or a `UsageError` that names the field.

    Unless `strict`, 1 passes for true: scripts could store that, and their files must still open.
    """
    try:
        return msgspec.convert(value, kind, strict=strict, dec_hook=lambda _, text: Path(text))
    except (msgspec.ValidationError, UnicodeError) as error:  # The latter for a lone surrogate.
        raise UsageError(str(error)) from error


def record_of(value: object, kind: type, **given: Any) -> dict[str, Any]:
    """The fields that `kind` lists, ready to store: as `given`, or else the value's attributes."""
    return {
        name: given[name] if name in given else getattr(value, name)
        for name in kind.__annotations__
    }
