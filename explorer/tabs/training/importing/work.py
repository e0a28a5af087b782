"""The import dialog's slow steps, which run off the window's thread."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import HmaxError, PathLike
from core.base.progress import OnProgress
from core.data import hub
from core.families.onnx.preprocessing import Preprocessing
from core.importing.class_names import IMAGENET_SOURCE, UnclearOrderError
from core.importing.presets import Choices
from core.scanning.layouts import scan_dataset

if TYPE_CHECKING:  # These load onnxruntime, which is left to a job's thread.
    from core.importing.checking import PreprocessingCheck
    from core.importing.opening import OpenedNetwork


def open_source(
    source: PathLike, choices: Choices, progress: OnProgress
) -> OpenedNetwork | dict[str, int]:
    """Or, if several outputs could be the class scores, the size of each."""
    from core.importing.opening import open_network
    from core.importing.outputs import UnclearOutputError

    try:
        opened = open_network(source, choices, progress)
    except HmaxError as error:
        if isinstance(error.__cause__, UnclearOutputError):
            return error.__cause__.sizes
        raise
    if not opened.stated.labels and knows_imagenet(source):
        with suppress(HmaxError):  # The classes are then numbered, and the user may name them.
            labels = opened.fitted_labels(IMAGENET_SOURCE, progress)
            return replace(opened, stated=replace(opened.stated, labels=labels))
    return opened


def knows_imagenet(source: PathLike) -> bool:
    """timm's names end in the data set of their classes, which its files do not list."""
    return (hub.hub_name(source) or "").endswith("in1k")


def read_names(
    opened: OpenedNetwork, source: PathLike, progress: OnProgress
) -> tuple[str, ...] | str:
    """Or the list's text, if its order is unclear."""
    try:
        return opened.fitted_labels(source, progress)
    except HmaxError as error:
        if isinstance(error.__cause__, UnclearOrderError):
            return "\n".join(error.__cause__.lines)
        raise


def check_on(
    opened: OpenedNetwork,
    labels: tuple[str, ...] | None,
    settings: Preprocessing,
    settled: tuple[bool, bool],
    folder: Path,
    progress: OnProgress,
) -> tuple[tuple[str, ...] | None, Path, PreprocessingCheck]:
    """The folders' names, if they are to name the classes; one of the pictures; and the check.

    `settled` says whether the scaling is, and whether the crop is.
    """
    from core.importing.checking import check_on_folder, folder_names

    names = None if labels else folder_names(folder, opened.network.class_count)
    check = check_on_folder(opened.model(labels or names, settings), folder, *settled, progress)
    return names, scan_dataset(folder, least_classes=1).samples[0].path, check
