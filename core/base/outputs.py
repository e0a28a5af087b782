"""The one guard for files that users name: writing never destroys what it did not write.

An output may replace only an earlier output of its own kind, and never an input of the same run.
Kinds are told by content, so a file that was moved or renamed is still known.
"""

import hashlib
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from core.base.errors import PathLike, SaveError, UsageError
from core.base.files import atomic_write, check_writable
from core.base.folders import cache_folder
from core.base.suffixes import MODEL_SUFFIX, SCENE_SUFFIX, TOUR_SUFFIX

_AN_INPUT = "is an input of this run, so it was not replaced; choose another name"
_HEAD_BYTES = 2**16
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")
_TELLING_SUFFIXES = {
    *(MODEL_SUFFIX, SCENE_SUFFIX, TOUR_SUFFIX, ".hmaxaudit", *_PICTURES, ".svg", ".pdf", ".html"),
    *(".onnx", ".ort", ".pt", ".pth", ".safetensors", ".h5", ".keras", ".tflite", ".pkl"),
    *(".csv", ".tsv", ".xlsx", ".json", ".yaml", ".npy", ".sqlite", ".py"),
}

_inputs: ContextVar[tuple[PathLike, ...]] = ContextVar("inputs", default=())


@dataclass(frozen=True)
class Output:
    """A kind of file. Its writer puts `mark` near the start, unless `shape` knows it without."""

    noun: str
    suffixes: tuple[str, ...]
    shape: Callable[[Path], bool] | None = None

    @property
    def mark(self) -> str:
        return f"HMAX Explorer {self.noun}"

    def wrote(self, path: PathLike) -> bool:
        """Whether the file is an earlier output of this kind."""
        with suppress(Exception):  # Whatever a foreign file raises, it is not ours.
            return self.shape(Path(path)) if self.shape else self.mark.encode() in head(path)
        return False


def head(path: PathLike) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(_HEAD_BYTES)


def zip_with(*members: str) -> Callable[[Path], bool]:
    def holds_them(path: Path) -> bool:
        with zipfile.ZipFile(path) as archive:
            return set(members) <= set(archive.namelist())

    return holds_them


MODEL = Output("model", (MODEL_SUFFIX,), zip_with("metadata.npy", "weights_0.npy", "biases_0.npy"))
FIGURE = Output("figure", (".png", ".svg"))
PICTURE = Output("picture of a scene", _PICTURES)
SCREENSHOT = Output("screenshot", (".png", ".jpg", ".jpeg"))
NETWORK = Output("exported network", (".onnx",))
REPORT = Output("report", (".html",))


def check_output(path: PathLike, kind: Output) -> None:
    """Refuse now, rather than after the long work whose result goes to `path`."""
    if _is_input(path):
        raise UsageError(f"{path}: {_AN_INPUT}")
    if objection := objection_to(path, kind):
        raise SaveError(path, objection)
    check_writable(path)


def write_output(path: PathLike, kind: Output) -> AbstractContextManager[BinaryIO]:
    """As `atomic_write`, for a file that the user named."""
    if objection := objection_to(path, kind):
        raise SaveError(path, objection)
    return atomic_write(path)


def objection_to(path: PathLike, kind: Output) -> str:
    """Why this kind may not be written there, in words that follow the name; "" if it may."""
    if _is_input(path):
        return _AN_INPUT
    if _has_content(path) and not kind.wrote(path):
        what = f"not known as an earlier {kind.noun} of this app"
        return f"is {what}, so it was not replaced; choose another name, or remove it"
    if (suffix := Path(path).suffix.lower()) in _TELLING_SUFFIXES - set(kind.suffixes):
        cure = f"end the name in {kind.suffixes[0]}"
        cure += ", or export the model" if (kind, suffix) == (MODEL, ".onnx") else ""
        return f"was not saved, as this {kind.noun} is no {suffix} file; {cure}"
    return ""


@contextmanager
def protecting(inputs: Iterable[PathLike]) -> Iterator[None]:
    """Within this, no output replaces these files, under whichever name."""
    token = _inputs.set((*_inputs.get(), *inputs))
    try:
        yield
    finally:
        _inputs.reset(token)


@contextmanager
def sole_writer(path: PathLike) -> Iterator[None]:
    """For reading a file and writing it back changed: other runs that do so wait their turn."""
    from filelock import FileLock

    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()
    with ExitStack() as stack:
        with suppress(OSError):  # A read-only cache must not stop the run.
            stack.enter_context(FileLock(cache_folder() / "locks" / name))
        yield


def _has_content(path: PathLike) -> bool:
    """`os.path.isfile` never raises: writing says what is wrong with a path."""
    return os.path.isfile(path) and os.path.getsize(path) > 0  # noqa: PTH113, PTH202


def _is_input(path: PathLike) -> bool:
    inputs = filter(os.path.exists, _inputs.get())
    return _has_content(path) and any(map(Path(path).samefile, inputs))
