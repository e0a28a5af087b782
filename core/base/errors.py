"""Failures that a user can act on. Each message names the thing, the cause and any cure."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

PathLike = str | os.PathLike[str]


class HmaxError(Exception):
    """Base of every failure whose message is fit to show to a user as it is."""


class UsageError(HmaxError, ValueError):
    """An argument that cannot work, such as an unknown class, task or rule."""


class FileError(HmaxError):
    """A file or folder that cannot be used."""

    def __init__(self, path: PathLike, cause: str) -> None:
        super().__init__(os.fspath(path), cause)
        self.path = os.fspath(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class PictureError(FileError):
    """A picture that is missing, damaged, too large or no picture."""


class MaskError(FileError):
    """An object mask that is damaged or does not fit its picture."""


class DatasetError(FileError):
    """A folder that does not hold the classes or pictures needed."""


class ModelFileError(FileError):
    """A model file that is missing, damaged, foreign or from a newer version."""


class SceneError(FileError):
    """A scene or tour file that is missing, damaged, oversized or from a newer version."""


class SaveError(FileError):
    """A file that could not be written. Any earlier file of that name is untouched."""


class LibraryError(HmaxError, ImportError):
    """A library that cannot be loaded on this computer, which is no fault of any file."""


class WorkerError(HmaxError):
    """A worker process died."""


class Cancelled(HmaxError):
    """Raised by a progress callback to stop the work that called it."""


def os_cause(error: OSError) -> str:
    """The operating system's reason in lower case, without error number or path."""
    if isinstance(error, FileNotFoundError):  # Windows has several wordings for it.
        return "no such file or directory"
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]


@contextmanager
def os_errors_as(
    kind: type[FileError], path: PathLike, what: str = "could not be read"
) -> Iterator[None]:
    """Raise any `OSError` as a `kind` that says `what` happened to `path`, and why."""
    try:
        yield
    except OSError as error:
        raise kind(path, f"{what}: {os_cause(error)}") from error
