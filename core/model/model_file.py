"""The model file: an npz archive of plain arrays, with JSON metadata in one of them."""

import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from core.base import hooks
from core.base.documents import (
    NewerFormatError,
    checked_version,
    record_of,
    validated,
)
from core.base.errors import ModelFileError, PathLike, os_errors_as
from core.base.files import open_ordinary
from core.base.outputs import MODEL, write_output
from core.model.network import FAMILIES, Network, Origin
from core.model.task import SplitEntry, Task

FORMAT = "hmax-explorer model"
VERSION = 3
"""From version 2 on, a file names the network's family. Version 1 is still written for HMAX."""

_FIRST_FAMILY = "hmax"
_MOST_BYTES = 512 * 2**20
"""That unpacking may add to a file's size."""
_MOST_COMPRESSED = 32 * 2**20
"""Beyond that it is learned weights, which would take seconds to shrink by a tenth."""
_FOREIGN = "is not an HMAX Explorer model"

_Model = TypeVar("_Model")
_Build = Callable[[Network, Any, tuple[Task, ...]], _Model]


class _TaskRecord(TypedDict):
    """A task without its arrays."""

    name: str
    classes: tuple[str, ...]
    temperature: float
    seed: int
    source: str
    held_out_accuracy: Annotated[float, msgspec.Meta(ge=0, le=1)] | None
    split: tuple[SplitEntry, ...]
    multi_label: NotRequired[bool]
    mirrored: NotRequired[bool]
    mended_on: NotRequired[tuple[SplitEntry, ...]]


def write_model(
    network: Network, origins: Sequence[Origin], tasks: Sequence[Task], path: PathLike
) -> None:
    entries, network_arrays = network.stored(origins)
    metadata = {
        "format": FORMAT,
        "version": network.format_version,
        **({"family": network.family} if network.format_version > 1 else {}),
        **entries,
        "tasks": [msgspec.to_builtins(record_of(task, _TaskRecord)) for task in tasks],
    }
    arrays: dict[str, Any] = {"metadata": np.frombuffer(json.dumps(metadata).encode(), np.uint8)}
    arrays |= network_arrays
    for number, task in enumerate(tasks):
        arrays |= {f"weights_{number}": task.weights, f"biases_{number}": task.biases}
    small = sum(array.nbytes for array in arrays.values()) <= _MOST_COMPRESSED
    with write_output(path, MODEL) as file:
        (np.savez_compressed if small else np.savez)(file, **arrays)


def read_model(path: PathLike, build: _Build[_Model]) -> _Model:
    """What `build` makes of the network, origins and tasks. Raises `ModelFileError`."""
    with os_errors_as(ModelFileError, path, "cannot be read"):
        file = open_ordinary(path)  # Only a failure to open is the system's fault.
    with file:
        try:
            if (start := file.read(2)) != b"PK":
                raise ModelFileError(path, _FOREIGN if start else "is empty")
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, os.fstat(file.fileno()).st_size, path, build)
        except (ModelFileError, MemoryError):
            raise
        except ImportError as error:
            cause = f"needs a library that cannot be loaded ({error}); install the app again"
            raise ModelFileError(path, cause) from error
        except NewerFormatError as error:
            raise ModelFileError(path, error.cause("format", VERSION)) from error
        except zipfile.BadZipFile as error:
            raise ModelFileError(path, "is damaged or cut off; use another copy") from error
        except Exception as error:  # zipfile, zlib, json and NumPy each have their own kinds.
            detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ModelFileError(path, f"is damaged ({detail[:200]}); use another copy") from error


def _read_archive(
    archive: zipfile.ZipFile, size: int, path: PathLike, build: _Build[_Model]
) -> _Model:
    if "metadata.npy" not in archive.namelist():
        raise ModelFileError(path, _FOREIGN)
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > _MOST_BYTES + size:
        raise ModelFileError(path, f"unpacks to over {_MOST_BYTES >> 20} MB, more than any model")
    metadata = _read_metadata(archive)
    if not isinstance(metadata, dict) or metadata.get("format") != FORMAT:
        raise ModelFileError(path, _FOREIGN)
    version = checked_version(metadata, VERSION)
    name = _FIRST_FAMILY if version < 2 else validated(metadata["family"], str)
    hooks.load_family(name)
    if (family := FAMILIES.get(name)) is None:
        raise ModelFileError(path, f"holds an unknown kind of network, {name!r}; update the app")
    array = partial(_read_array, archive)
    records = validated(metadata["tasks"], list[_TaskRecord])
    tasks = tuple(
        Task(weights=array(f"weights_{number}"), biases=array(f"biases_{number}"), **record)
        for number, record in enumerate(records)
    )
    return build(*family.restored(metadata, array), tasks)


def _read_metadata(archive: zipfile.ZipFile) -> object:
    """None where another program's archive merely has an entry of the same name."""
    try:
        return json.loads(_read_array(archive, "metadata").tobytes())
    except ValueError:
        return None


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """Unlike `np.load`, this never allocates what a header merely claims."""
    with archive.open(f"{name}.npy") as entry:
        data = entry.read(archive.getinfo(f"{name}.npy").file_size + 1)
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "fu" or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError(f"{name} does not match its header")
    numbers = np.frombuffer(data, dtype, offset=stream.tell())
    return numbers.reshape(shape, order="F" if fortran_order else "C")
