"""Opening a network: reading what it takes and gives, and trying it in a process of its own."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import onnx
import onnx.inliner

from core.base.errors import FileError, UsageError, WorkerError
from core.base.progress import OnProgress, Progress, ignore_progress
from core.base.worker_pool import OwnProcess
from core.families.onnx.building import build_network, classifier_model
from core.families.onnx.metadata import Metadata, write_metadata
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError, PictureInput, only_input, picture_input
from core.families.onnx.wiring import keep_ends
from core.imaging.resizing import LINEAR, Resizing
from core.importing.configs import Framing, Stated, from_metadata
from core.importing.inputs import EIGHT_BITS, fit_input
from core.importing.onnx_files import check_limits
from core.importing.outputs import cut_at_logits
from core.importing.presets import PRESETS, Choices, with_scaling
from core.importing.sources import NetworkSource, file_source, module_source
from core.model.model import Model
from core.model.task import absence

_CRASHED = (
    "crashed onnxruntime, or ran it out of memory, when it was tried; "
    "export it again, perhaps with another opset"
)


class NetworkError(FileError):
    """A network that cannot be imported. `path` is its file, folder, hub name or class name."""


@dataclass(frozen=True, eq=False)
class OpenedNetwork:
    """A network that is known to run. Where `stated` is silent, its preprocessing is a stand-in."""

    network: OnnxNetwork
    stated: Stated
    """By its own files."""
    any_size: bool
    takes_bytes: bool

    def model(
        self, labels: Sequence[str] | None, preprocessing: Preprocessing, multi_label: bool = False
    ) -> Model:
        """Instant, as long as the size stays."""
        if self.takes_bytes and preprocessing.gain < 100:
            raise UsageError("the network takes whole numbers up to 255; use the preset bytes")
        if multi_label and self.stated.multi_label is False:
            raise UsageError("the network's classes exclude each other, so it is not multi-label")
        return classifier_model(
            self.network.with_preprocessing(preprocessing),
            labels or self.stated.labels,
            multi_label or bool(self.stated.multi_label),
            self.stated.temperature or 1.0,
        )


def open_network(
    source: Any, choices: Choices, progress: OnProgress = ignore_progress
) -> OpenedNetwork:
    """The slow part of importing. A network that crashes takes only its own process down."""
    named = isinstance(source, str | os.PathLike)
    try:
        found = file_source(source, progress) if named else module_source(source, choices.size)
        return _try_apart(found, choices, progress)
    except GraphError as error:
        raise NetworkError(source if named else type(source).__name__, str(error)) from error


def _try_apart(source: NetworkSource, choices: Choices, progress: OnProgress) -> OpenedNetwork:
    """Not among the shared workers, since only ending the process cancels an endless network."""
    stage = "Building the network" if source.config else "Trying the network"
    try:
        with OwnProcess() as process:
            return process.run(partial(progress, Progress(stage, 0, 0)), _try, source, choices)
    except (WorkerError, MemoryError) as error:
        raise GraphError(_CRASHED) from error
    except GraphError:
        raise
    except (ValueError, LookupError) as error:  # A name that is no text, a node without inputs.
        raise GraphError(f"is damaged: {error}") from error


def _try(source: NetworkSource, choices: Choices) -> OpenedNetwork:
    proto = source.graph(choices.size)
    proto = onnx.inliner.inline_local_functions(proto) if proto.functions else proto
    takes_bytes = only_input(proto).type.tensor_type.elem_type in EIGHT_BITS
    keep_ends(proto)
    own = from_metadata(proto, source.metadata) | Stated(fit_input(proto))
    picture, stated = picture_input(proto), own | source.stated
    any_size = picture.height is None or picture.width is None
    size = picture.size(choices.size or (stated.size if any_size else None))
    check_limits(proto, size)

    preprocessing = choices.applied(_preprocessing(stated, picture, size))
    count = len(stated.labels or ()) or stated.class_count
    ours = stated.temperature and any(each.name == "logits" for each in proto.graph.output)
    output = choices.output or ("logits" if ours else None)
    scores = cut_at_logits(proto, preprocessing, output, count)
    if source.stated.class_count not in (None, scores.class_count) and not source.config:
        stated = own  # The configs beside it are another network's.
        preprocessing = choices.applied(_preprocessing(stated, picture, size))
    if not source.own_file:
        write_metadata(proto, Metadata((), preprocessing))
    network = build_network(proto, preprocessing, source.name)

    stated = scores | stated
    labels = stated.labels or ()
    if len(labels) == scores.class_count == 1:
        labels = (absence(labels[0], labels), *labels)
    count = network.class_count
    fitting = labels if len(labels) == count else source.names_beside(count)
    return OpenedNetwork(network, replace(stated, labels=fitting), any_size, takes_bytes)


def _preprocessing(stated: Stated, picture: PictureInput, size: tuple[int, int]) -> Preprocessing:
    # The usual filter of Keras, whose colours come last, or else of torchvision.
    usual = Framing(None, Resizing(LINEAR if picture.axes.endswith("c") else "bilinear"))
    crop, resizing = stated.framing if isinstance(stated.framing, Framing) else usual
    stand_in = PRESETS["imagenet" if picture.channels == 3 else "unit"]
    return with_scaling(
        Preprocessing(size=size, crop=crop, resizing=resizing), stated.scaling or stand_in
    )
