"""The model file: an npz archive of plain arrays, with JSON metadata in one of them."""

import io
import json
import math
import zipfile
from dataclasses import asdict, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.base.errors import ModelFileError, PathLike, os_cause
from core.base.files import atomic_write, open_ordinary
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.model.model import KernelOrigin, Model
from core.model.task import SplitEntry, Task

FORMAT = "hmax-explorer model"
VERSION = 1

_MOST_BYTES = 512 * 2**20
_FOREIGN = "is not an HMAX Explorer model"

_Value = TypeVar("_Value")


def write_model(model: Model, path: PathLike) -> None:
    metadata = {
        "format": FORMAT,
        "version": VERSION,
        "config": asdict(model.config),
        "origins": [asdict(origin) for origin in model.origins],
        "tasks": [_task_metadata(task) for task in model.tasks],
    }
    arrays: dict[str, Any] = {
        "metadata": np.frombuffer(json.dumps(metadata).encode(), np.uint8),
        "kernels": model.network.kernels,
    }
    for number, task in enumerate(model.tasks):
        arrays |= {f"weights_{number}": task.weights, f"biases_{number}": task.biases}
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def _task_metadata(task: Task) -> dict[str, Any]:
    return {
        "name": task.name,
        "classes": task.classes,
        "temperature": task.temperature,
        "seed": task.seed,
        "source": task.source,
        "held_out_accuracy": task.held_out_accuracy,
        "split": [asdict(entry) for entry in task.split],
    }


def read_model(path: PathLike) -> Model:
    try:
        file = open_ordinary(path)  # Only a failure to open is the system's fault.
    except OSError as error:
        raise ModelFileError(path, f"cannot be read: {os_cause(error)}") from error
    with file:
        try:
            if (start := file.read(2)) != b"PK":
                raise ModelFileError(path, _FOREIGN if start else "is empty")
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, path)
        except ModelFileError:
            raise
        except zipfile.BadZipFile as error:
            raise ModelFileError(path, "is damaged or cut off; use another copy") from error
        except Exception as error:  # zipfile, zlib, json and NumPy each have their own kinds.
            detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ModelFileError(path, f"is damaged ({detail[:200]}); use another copy") from error


def _read_archive(archive: zipfile.ZipFile, path: PathLike) -> Model:
    if "metadata.npy" not in archive.namelist():
        raise ModelFileError(path, _FOREIGN)
    if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
        raise ModelFileError(path, f"unpacks to over {_MOST_BYTES >> 20} MB, more than any model")
    metadata = _read_metadata(archive)
    if not isinstance(metadata, dict) or metadata.get("format") != FORMAT:
        raise ModelFileError(path, _FOREIGN)
    if (version := _typed(metadata["version"], int)) > VERSION:
        raise ModelFileError(
            path,
            f"was saved by a newer HMAX Explorer (format {version}; this one reads up to "
            f"{VERSION}); update the app to open it",
        )
    settings = {field.name: metadata["config"][field.name] for field in fields(NetworkConfig)}
    network = Parameters(NetworkConfig(**settings), _read_array(archive, "kernels"))
    origins = tuple(_read_origin(entry, network.config) for entry in metadata["origins"])
    tasks = tuple(_read_task(archive, *numbered) for numbered in enumerate(metadata["tasks"]))
    return Model(network, origins, tasks)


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


def _read_origin(entry: dict[str, Any], config: NetworkConfig) -> KernelOrigin:
    origin = _record(KernelOrigin, entry)
    place = (origin.scale, origin.row, origin.column)
    if not all(0 <= index < size for index, size in zip(place, config.place_shape, strict=True)):
        raise ValueError("a kernel's origin lies outside the picture")
    return origin


def _read_task(archive: zipfile.ZipFile, number: int, entry: dict[str, Any]) -> Task:
    accuracy = entry["held_out_accuracy"]
    if accuracy is not None and not 0 <= accuracy <= 1:
        raise ValueError("a task's accuracy is not a fraction")
    return Task(
        name=_typed(entry["name"], str),
        classes=tuple(_typed(name, str) for name in _typed(entry["classes"], list)),
        weights=_read_array(archive, f"weights_{number}"),
        biases=_read_array(archive, f"biases_{number}"),
        temperature=float(entry["temperature"]),
        split=tuple(_record(SplitEntry, picture) for picture in entry["split"]),
        seed=_typed(entry["seed"], int),
        source=_typed(entry["source"], str),
        held_out_accuracy=None if accuracy is None else float(accuracy),
    )


def _record(kind: type[_Value], entry: dict[str, Any]) -> _Value:
    return kind(**{name: _typed(entry[name], of) for name, of in kind.__annotations__.items()})


def _typed(value: object, kind: type[_Value]) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r} should be of type {kind.__name__}")
    return value
