"""Importing a network in one call. Whatever is not stated or shown by pictures is refused."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.base.errors import PathLike, UsageError
from core.base.progress import OnProgress, ignore_progress
from core.families.onnx.preprocessing import Preprocessing
from core.importing.checking import PreprocessingCheck, check_on_folder, folder_names
from core.importing.configs import Framing
from core.importing.opening import OpenedNetwork, open_network
from core.importing.presets import Choices, with_scaling
from core.model.matching import listed
from core.model.model import Model

_UNSTATED = (
    "the network does not say how to scale pictures, and a wrong scaling gives wrong answers; "
    "find it with --check FOLDER, or give --preset (in Python, check= or preset=)"
)


@dataclass(frozen=True)
class Imported:
    model: Model
    preprocessing: Preprocessing
    check: PreprocessingCheck | None = None
    named: bool = True
    """Whether the classes have names, and not merely numbers."""
    objection: str = ""
    """What the check has against a choice that was nevertheless followed."""
    assumed: bool = False
    """Whether the scaling is only the most usual of those that the check left."""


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
    if imported.check and imported.assumed:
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
    stated, preprocessing = opened.stated, opened.network.preprocessing
    names = (
        stated.labels if labels is None else opened.fitted_labels(labels, progress, choices.order)
    )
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
        return Imported(
            opened.model(names, preprocessing, choices.multi_label),
            preprocessing,
            None,
            bool(names),
        )

    presumed = None if names else folder_names(folder, opened.network.class_count)
    model = opened.model(names or presumed, preprocessing, choices.multi_label)
    check = check_on_folder(model, folder, scaled, framed, progress)
    if check.order and choices.order == "answers":
        model = opened.model(check.order, preprocessing, choices.multi_label)
        check = check_on_folder(model, folder, scaled, framed, progress)
    objection = ""
    if check.order:
        objection = (
            f"the network's answers fit the classes in another order ({listed(check.order, 12)}); "
            "if the folders are right, take that with --order answers"
        )
    if not check.conclusive and (presumed or not scaled):
        cure = "give --labels" if scaled else "give --preset"
        raise UsageError(objection or f"{check.conclusion()} Or {cure}.")

    def as_asked(tried: Preprocessing) -> bool:
        same = with_scaling(preprocessing, tried) == preprocessing
        return same if choices.scales else choices.bgr in (None, tried.bgr)

    trial = next(each for each in (check.proposed, *check.trials) if as_asked(each.preprocessing))
    if check.conclusive and trial is not check.proposed and check.best.beats(trial):
        objection = f"the check rejects your choice; leave it out to get {check.best.name}"
    named, assumed = bool(names or presumed), bool(check.rivals) and not scaled
    return Imported(trial.model, trial.preprocessing, check, named, objection, assumed)
