"""Importing a network in one call. Whatever is not stated or shown by pictures is refused."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.base.errors import PathLike, UsageError
from core.base.progress import OnProgress, ignore_progress
from core.importing.checking import PreprocessingCheck, PreprocessingTrial, check_preprocessing
from core.importing.class_names import distinct_names, fitted_names, read_class_names
from core.importing.configs import Framing
from core.importing.opening import OpenedNetwork, open_network
from core.importing.presets import Choices
from core.model.matching import listed
from core.model.model import Model

_UNSTATED = (
    "the network does not say how to scale pictures, and a wrong scaling gives wrong answers; "
    "find it with --check FOLDER, or give --preset (in Python, check= or preset=)"
)


@dataclass(frozen=True)
class Imported:
    model: Model
    named: bool
    """Whether the classes have names, and not merely numbers."""
    check: PreprocessingCheck | None = None
    objection: str = ""
    """What the check has against a choice that was nevertheless followed."""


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
    stretch: bool = False,
    filter: str | None = None,
    output: str | None = None,
    multi_label: bool = False,
    order: str | None = None,
    check: PathLike | None = None,
    progress: OnProgress = ignore_progress,
) -> Model:
    """A model of an .onnx file, a hub name or its folder, or a `torch.nn.Module`.

    The arguments are the flags of `import-network`. What is not given comes from the network's own
    files, or else from trials on the `check` folder. `size` is (height, width).
    Raises `NetworkError`, `LabelsError` or `DownloadError`; `UsageError` for a scaling that nothing
    settles, or a choice that the check rejects. Warns where the pictures leave several scalings.
    """
    choices = Choices(
        preset, mean, std, bgr, size, crop, stretch, filter, output, multi_label, order
    )
    imported = settle(open_network(source, choices, progress), labels, choices, check, progress)
    if imported.objection:
        raise UsageError(imported.objection)
    if imported.check and imported.check.assumed:
        warnings.warn(imported.check.conclusion("give preset="), stacklevel=2)
    return imported.model


def settle(
    opened: OpenedNetwork,
    labels: PathLike | Sequence[str] | None,
    choices: Choices,
    folder: PathLike | None,
    progress: OnProgress,
) -> Imported:
    """Of a network that was opened with these choices."""
    stated, own, count = opened.stated, opened.network.preprocessing, opened.network.class_count
    if isinstance(labels, str | os.PathLike):
        names: Sequence[str] | None = read_class_names(labels, count, choices.order, progress)
    else:
        names = stated.labels if labels is None else _given_names(labels, count)
    scaled = choices.scales or stated.scaling is not None
    framed = choices.frames or isinstance(stated.framing, Framing)
    if isinstance(stated.framing, str) and not framed:
        raise UsageError(
            f"the network's files ask to {stated.framing}, which cannot be done here; "
            "to use it all the same, give --crop or --stretch"
        )
    if folder is None:
        if choices.order == "answers":
            raise UsageError("--order answers needs pictures to answer; give --check")
        if not scaled:
            raise UsageError(_UNSTATED)
        return Imported(opened.model(names, own, choices.multi_label), bool(names))

    def checked(names: Sequence[str] | None) -> PreprocessingCheck:
        model = opened.model(names, own, choices.multi_label)
        settled = {"named": bool(names), "scaled": scaled, "framed": framed}
        return check_preprocessing(model, folder, progress, **settled)

    check = checked(names)
    presumed = check.folder_names
    if check.order and choices.order == "answers":
        check = checked(check.order)
    objection = ""
    if check.order:
        objection = (
            f"the network's answers fit the classes in another order ({listed(check.order, 12)}); "
            "if the folders are right, take that with --order answers"
        )
    if not check.conclusive and (presumed or not scaled):
        cure = "give --labels" if scaled else "give --preset"
        raise UsageError(objection or f"{check.conclusion()} Or {cure}.")

    def as_asked(trial: PreprocessingTrial) -> bool:
        colours = choices.bgr in (None, trial.preprocessing.bgr)
        return trial.scales_as(own) if choices.scales else colours

    trial = next(filter(as_asked, (check.proposed, *check.trials)))
    if check.conclusive and trial is not check.proposed and check.best.beats(trial):
        objection = f"the check rejects your choice; leave it out to get {check.best.name}"
    return Imported(trial.model, bool(names or presumed), check, objection)


def _given_names(labels: Sequence[str], count: int) -> tuple[str, ...]:
    try:
        return fitted_names(distinct_names(labels), count)
    except UsageError as error:
        raise UsageError(f"the list of labels {error}") from error
