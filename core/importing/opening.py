"""Importing a network: trying it in a process of its own, and making a model of it."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx

from core.base.errors import FileError, PathLike, UsageError, WorkerError
from core.base.progress import OnProgress, Progress, ignore_progress
from core.base.worker_pool import OwnProcess
from core.data.tables import LabelsError
from core.families.onnx.building import build_network, classifier_model
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError, PictureInput, picture_input
from core.importing import class_names, presets
from core.importing.onnx_files import check_limits
from core.importing.sources import NetworkSource, file_source, module_source
from core.model.model import Model

_CRASHED = (
    "crashed onnxruntime, or ran it out of memory, when it was tried; "
    "export it again, perhaps with another opset"
)


class NetworkError(FileError):
    """A network that cannot be imported. `path` is its file, folder, hub name or class name."""


class GuessedPreprocessingWarning(UserWarning):
    """Neither the user nor the network's files said how to scale pictures for it."""


@dataclass(frozen=True, eq=False)
class OpenedNetwork:
    """A network that is known to run, with the labels and the preprocessing of its own files."""

    network: OnnxNetwork
    labels: tuple[str, ...] | None
    guessed: bool
    """Whether those files name no preprocessing, so that the network has merely a usual one."""
    any_size: bool

    def model(self, labels: Sequence[str] | None, preprocessing: Preprocessing) -> Model:
        """Instant, as long as the size stays."""
        network = self.network.with_preprocessing(preprocessing)
        return classifier_model(network, labels or self.labels)

    def fitted_labels(
        self, labels: PathLike | Sequence[str], progress: OnProgress = ignore_progress
    ) -> tuple[str, ...]:
        """A name for each class, from a list, a file or a hub model."""
        count = self.network.class_count
        try:
            if isinstance(labels, str | os.PathLike):
                return class_names.fitted_names(
                    class_names.read_class_names(labels, progress), count
                )
            return class_names.fitted_names(class_names.distinct_names(labels), count)
        except UsageError as error:
            if isinstance(labels, str | os.PathLike):
                raise LabelsError(labels, str(error)) from error
            raise UsageError(f"the list of labels {error}") from error


def import_network(
    source: Any,
    labels: PathLike | Sequence[str] | None = None,
    preset: str | None = None,
    *,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    bgr: bool | None = None,
    size: tuple[int, int] | None = None,
    crop: float | None = None,
    progress: OnProgress = ignore_progress,
) -> Model:
    """A model of an .onnx file, a ResNet's hub name or folder, or a `torch.nn.Module`.

    What is not given comes from the network's own files; if they do not say how to scale pictures
    either, there is a warning. `mean` and `std` are for red, green and blue, and `size` is
    (height, width). Pictures are stretched, unless `crop` is the central fraction to take.
    Raises `NetworkError`, `LabelsError` or `DownloadError`.
    """
    presets.check_settings(preset, mean, std, size, crop)
    opened = open_network(source, size, progress)
    stated = replace(opened.network.preprocessing, crop=crop)
    names = None if labels is None else opened.fitted_labels(labels, progress)
    if opened.guessed and preset is None and mean is None and std is None:
        guess = f"{presets.preset_name(stated)!r} is a guess, and a wrong one fails silently"
        message = f"the network does not say how to scale pictures: {guess}; give a preset"
        warnings.warn(message, GuessedPreprocessingWarning, stacklevel=2)
    return opened.model(names, presets.adjusted(stated, preset, mean, std, bgr))


def open_network(
    source: Any, size: tuple[int, int] | None = None, progress: OnProgress = ignore_progress
) -> OpenedNetwork:
    """The slow part of importing. A network that crashes takes only its own process down."""
    named = isinstance(source, str | os.PathLike)
    try:
        found = file_source(source, progress) if named else module_source(source, size)
        return _try_apart(found, size, progress)
    except GraphError as error:
        raise NetworkError(source if named else type(source).__name__, str(error)) from error


def _try_apart(
    source: NetworkSource, size: tuple[int, int] | None, progress: OnProgress
) -> OpenedNetwork:
    """Not among the shared workers, since only ending the process cancels an endless network."""
    try:
        with OwnProcess() as process:
            return process.run(
                lambda: progress(Progress("Trying the network", 0, 0)), _try, source, size
            )
    except (WorkerError, MemoryError) as error:
        raise GraphError(_CRASHED) from error
    except GraphError:
        raise
    except ValueError as error:  # A name that is no text, a weight that is no number.
        raise GraphError(f"is damaged: {error}") from error


def _try(source: NetworkSource, size: tuple[int, int] | None) -> OpenedNetwork:
    proto = source.graph()
    picture = picture_input(proto)
    metadata = {entry.key: entry.value for entry in proto.metadata_props}
    stated = source.preprocessing or presets.from_metadata(metadata)
    any_size = picture.height is None or picture.width is None
    size = size or (stated.size if stated and any_size else None)
    check_limits(proto, size)
    network = build_network(proto, replace(stated or _usual(picture), size=size), source.name)
    labels = source.labels or class_names.stated_class_names(metadata)
    labels = labels if labels and len(labels) == network.class_count else None
    noise = np.random.default_rng(0).random(network.input.shape, np.float32)
    classifier_model(network, labels).explain(noise).totals  # noqa: B018 - the way back runs too.
    return OpenedNetwork(network, labels, stated is None, any_size)


def _usual(picture: PictureInput) -> Preprocessing:
    if picture.element_type == onnx.TensorProto.UINT8:
        return presets.PRESETS["bytes"]
    return presets.PRESETS["imagenet" if picture.channels == 3 else "unit"]
