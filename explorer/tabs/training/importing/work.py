"""The import dialog's slow steps, which run off the window's thread."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import HmaxError
from core.base.progress import OnProgress
from core.data import hub
from core.families.onnx.preprocessing import Preprocessing
from core.importing.class_names import IMAGENET_SOURCE
from core.scanning.layouts import scan_dataset

if TYPE_CHECKING:  # These load onnxruntime, which is left to a job's thread.
    from core.importing.checking import PreprocessingCheck
    from core.importing.opening import OpenedNetwork


def open_source(
    source: Path, size: tuple[int, int] | None, may_download: bool, progress: OnProgress
) -> OpenedNetwork | None:
    """None if it would have to be downloaded, and may not."""
    from core.importing.opening import open_network
    from core.importing.sources import needs_download

    if needs_download(source) and not may_download:
        return None
    opened = open_network(source, size, progress)
    if not opened.labels and knows_imagenet(source) and (may_download or names_at_hand()):
        with suppress(HmaxError):  # The classes are then numbered, and the user may name them.
            return replace(opened, labels=opened.fitted_labels(IMAGENET_SOURCE, progress))
    return opened


def knows_imagenet(source: Path) -> bool:
    """timm's names end in the data set of their classes, which its files do not list."""
    return source.name.endswith("in1k")


def names_at_hand() -> bool:
    return not hub.needs_download(IMAGENET_SOURCE, ["config.json"])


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
