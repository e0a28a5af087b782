"""Finding a network's preprocessing by trial, on pictures whose classes are known."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.base.arrays import Floats
from core.base.errors import DatasetError, PathLike, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.data.class_matching import candidate_classes
from core.data.datasets import interleaved
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.pictures import load_image
from core.importing.presets import PRESETS, describe_scaling
from core.model.model import Model
from core.scanning.layouts import scan_dataset

MOST_PICTURES = 32
_CLEAR_ERRORS = 2.0
"""Standard errors by which a difference must exceed zero before it counts."""
_LEAST_GAIN = 0.02


@dataclass(frozen=True, eq=False)
class PreprocessingTrial:
    """How a model does with one preprocessing."""

    name: str
    preprocessing: Preprocessing
    model: Model = field(repr=False)
    right: int
    """The pictures whose top answer is their folder's class."""
    probabilities: Floats = field(repr=False)
    """For each picture, of its folder's class."""

    @property
    def probability(self) -> float:
        return float(self.probabilities.mean())


@dataclass(frozen=True, eq=False)
class PreprocessingCheck:
    """Trials of each preset in each order of the colours, all on the same pictures."""

    trials: tuple[PreprocessingTrial, ...]
    """The best first: by the mean probability of the right class, but `current` wins a tie."""
    current: PreprocessingTrial
    """The one of `trials` with the model's own preprocessing."""
    pictures: int
    chance: float
    """The share of them that guessing would get right."""
    unmatched: tuple[str, ...]
    """Folders whose names mean none of the classes."""
    failures: tuple[PictureError, ...]

    @property
    def best(self) -> PreprocessingTrial:
        return self.trials[0]

    @property
    def conclusive(self) -> bool:
        """Whether the best is clearly better than guessing. If not, the labels may be at fault."""
        error = math.sqrt(self.chance * (1 - self.chance) / self.pictures)
        return self.best.right / self.pictures > self.chance + _CLEAR_ERRORS * error

    @property
    def rejects_current(self) -> bool:
        """Whether the model's own preprocessing is worse than the best by more than luck."""
        return self.conclusive and self._is_beaten(self.current)

    def proposed(self, guessed: bool) -> PreprocessingTrial:
        """A guess gives way to any better trial; what someone stated, only to a clearly better."""
        return self.best if self.rejects_current or (guessed and self.conclusive) else self.current

    def conclusion(self) -> str:
        best, current = self.best, self.current
        if not self.conclusive:
            return (
                "No setting does clearly better than guessing. Check the order of the labels, "
                "or try more pictures."
            )
        text = f"Best: {best.name}, with {best.right} of {self.pictures} right."
        if rivals := [each.name for each in self.trials[1:] if not self._is_beaten(each)]:
            text += f" About as good on these pictures: {'; '.join(rivals)}."
        if self.rejects_current:
            text += f" Rejected: {current.name}, with {current.right}."
        return text

    def _is_beaten(self, trial: PreprocessingTrial) -> bool:
        gains = self.best.probabilities - trial.probabilities
        error = gains.std() / math.sqrt(max(len(gains) - 1, 1))
        return bool(gains.mean() > max(_CLEAR_ERRORS * error, _LEAST_GAIN))


def check_preprocessing(
    model: Model, folder: PathLike, progress: OnProgress = ignore_progress
) -> PreprocessingCheck:
    """Try an imported model on a folder that holds a folder for each of some of its classes.

    A folder such as "chair" stands for every kind of chair that the model knows.
    """
    network, task = model.network, model.task()
    if not isinstance(network, OnnxNetwork):
        raise UsageError(f"only an imported network has preprocessing, not {network.describe()}")
    dataset = scan_dataset(folder, least_classes=1)
    meant = {name: candidate_classes(name, task.classes) for name in dataset.classes}
    samples = interleaved((each for each in dataset.samples if meant[each.label]), MOST_PICTURES)
    if not samples:
        raise DatasetError(dataset.root, _why_unmatched(dataset.classes, task.classes))
    settings = _settings(network.preprocessing, network.input.channels)
    models = [Model(network.with_preprocessing(each), (), (task,)) for each in settings.values()]
    rows, shares, failures = [], [], []
    for sample in tracked(samples, "Trying each preprocessing", len(samples), progress):
        try:
            image = load_image(sample.path, network.input)
        except PictureError as error:
            failures.append(error)
            continue
        rows.append([_outcome(each, image, meant[sample.label]) for each in models])
        shares.append(len(meant[sample.label]) / len(task.classes))
    if not rows:
        raise failures[0]
    right, probabilities = np.transpose(rows)
    trials = [
        PreprocessingTrial(name, settings[name], models[n], int(right[n].sum()), probabilities[n])
        for n, name in enumerate(settings)
    ]
    ranked = sorted(trials, key=lambda trial: -trial.probability)
    # Values that are far too large make a network surer, though no more often right.
    if trials[0].right >= ranked[0].right:
        ranked.sort(key=lambda trial: trial is not trials[0])
    return PreprocessingCheck(
        trials=tuple(ranked),
        current=trials[0],
        pictures=len(rows),
        chance=float(np.mean(shares)),
        unmatched=tuple(name for name in meant if not meant[name]),
        failures=tuple(failures),
    )


def _settings(current: Preprocessing, channels: int) -> dict[str, Preprocessing]:
    """By name, the current one first."""
    settings = {describe_scaling(current, channels): current}
    for scaling, bgr in itertools.product((current, *PRESETS.values()), (False, True)):
        each = replace(scaling, bgr=bgr, size=current.size, crop=current.crop)
        settings.setdefault(describe_scaling(each, channels), each)
    return settings


def _outcome(model: Model, image: Floats, classes: Sequence[str]) -> tuple[float, float]:
    """Whether the answer is among these classes, and their probability."""
    try:
        verdict = model.predict(image)
    except UsageError:  # Values 255 times too large overflow some networks.
        return 0, 0
    return verdict.label in classes, sum(verdict.probabilities[name] for name in classes)


def _why_unmatched(folders: Sequence[str], classes: Sequence[str]) -> str:
    cure = "give the network's labels, or name the folders by class number"
    if not classes[0].isdecimal():
        cure = f"name the folders as it does, such as {classes[0]!r}, or by class number"
    return f"no folder in it, such as {folders[0]!r}, is named as a class of the network; {cure}"
