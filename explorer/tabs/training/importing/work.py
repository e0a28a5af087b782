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
from core.importing.class_names import IMAGENET_SOURCE
from core.scanning.layouts import scan_dataset

if TYPE_CHECKING:  # These load onnxruntime, which is left to a job's thread.
    from core.importing.checking import PreprocessingCheck
    from core.importing.opening import OpenedNetwork


def open_source(
    source: PathLike, size: tuple[int, int] | None, progress: OnProgress
) -> OpenedNetwork:
    from core.importing.opening import open_network

    opened = open_network(source, size, progress)
    if not opened.labels and knows_imagenet(source):
        with suppress(HmaxError):  # The classes are then numbered, and the user may name them.
            return replace(opened, labels=opened.fitted_labels(IMAGENET_SOURCE, progress))
    return opened


def knows_imagenet(source: PathLike) -> bool:
    """timm's names end in the data set of their classes, which its files do not list."""
    return (hub.hub_name(source) or "").endswith("in1k")


def check_on(
    opened: OpenedNetwork,
    labels: tuple[str, ...] | None,
    settings: Preprocessing,
    folder: Path,
    progress: OnProgress,
) -> tuple[tuple[str, ...], Path, PreprocessingCheck]:
    """The folders' names, if they are to name the classes; one of the pictures; and the check."""
    from core.importing.checking import check_preprocessing

    dataset = scan_dataset(folder, least_classes=1)
    fit = len(dataset.classes) == opened.network.class_count
    names = tuple(sorted(dataset.classes)) if fit and not labels else ()
    numbers = tuple(map(str, range(opened.network.class_count)))
    names = () if set(names) == set(numbers) else names
    check = check_preprocessing(
        opened.model(labels or names or numbers, settings), folder, progress
    )
    return names, dataset.samples[0].path, check
