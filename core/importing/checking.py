"""Finding a network's preprocessing, and the order of its classes, on labelled pictures."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import DatasetError, PathLike, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.data.class_matching import candidate_classes
from core.data.datasets import Dataset, interleaved, natural_key
from core.data.folder_names import composed
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.pictures import load_image
from core.importing.presets import PRESETS, describe_framing, describe_scaling, with_scaling
from core.model.matching import listed
from core.model.model import Model
from core.model.task import Task
from core.scanning.layouts import scan_dataset

MOST_PICTURES = 32
"""Twice as many where that gives each of many classes four, to confirm their order."""
CROPS = (None, 1.0, 0.875)

_CLEAR_ERRORS = 2.0
"""Standard errors by which a difference must exceed zero before it counts."""
_LEAST_GAIN = 0.02
_FAR_LARGER = 20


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
    answers: Ints = field(repr=False)
    """For each picture, the number of the class that won."""

    @property
    def probability(self) -> float:
        return float(self.probabilities.mean())

    def scales_as(self, other: Preprocessing) -> bool:
        return with_scaling(other, self.preprocessing) == other

    def beats(
        self, other: "PreprocessingTrial", errors: float = _CLEAR_ERRORS, least: float = _LEAST_GAIN
    ) -> bool:
        """By more than luck."""
        gains = self.probabilities - other.probabilities
        error = gains.std() / math.sqrt(max(len(gains) - 1, 1))
        return bool(gains.mean() > max(errors * error, least))

    def tells_from(self, other: "PreprocessingTrial") -> bool:
        """Being a little surer counts only together with more right answers."""
        more_right = self.right - other.right > len(self.answers) / 25
        return self.beats(other) or (more_right and self.beats(other, 1, 0))


@dataclass(frozen=True, eq=False)
class PreprocessingCheck:
    """Trials of each preset in each order of the colours, and of crops, on the same pictures."""

    trials: tuple[PreprocessingTrial, ...]
    """The best first: by the mean probability of the right class; the more usual wins a tie."""
    current: PreprocessingTrial | None
    """The one of `trials` with the model's own preprocessing; None if nothing stated that."""
    pictures: int
    chance: float
    """The share of them that guessing would get right."""
    unmatched: tuple[str, ...]
    """Folders whose names mean none of the classes."""
    failures: tuple[PictureError, ...]
    order: tuple[str, ...] | None = None
    """The classes' names in another order, if that clearly fits the network's answers better."""
    folder_names: tuple[str, ...] | None = None
    """The names that nameless classes took from the folders."""
    example: Path | None = None
    """One of the pictures."""

    @property
    def best(self) -> PreprocessingTrial:
        return self.trials[0]

    @property
    def conclusive(self) -> bool:
        """Whether the best is clearly better than guessing, with the classes as they are named."""
        error = math.sqrt(self.chance * (1 - self.chance) / self.pictures)
        lead = self.best.right / self.pictures - self.chance
        return not self.order and lead > _CLEAR_ERRORS * error

    @property
    def rejects_current(self) -> bool:
        """Whether the model's own scaling is worse than the best by more than luck."""
        return self.conclusive and any(map(self.best.beats, self._as_stated()[:1]))

    @property
    def proposed(self) -> PreprocessingTrial:
        """The best; but a scaling that was stated gives way only to a clearly better one."""
        return self.best if self.rejects_current or not self.current else self._as_stated()[0]

    @property
    def rivals(self) -> list[str]:
        """The other scalings that these pictures cannot tell from the proposed one."""
        alike = (each for each in self.trials if not self.proposed.tells_from(each))
        return [each.name for each in alike if not each.scales_as(self.proposed.preprocessing)]

    @property
    def assumed(self) -> bool:
        """Whether the proposed scaling is only the most usual of several that would do."""
        return bool(self.rivals) and not self.current

    def conclusion(self, by_hand: str = "give --preset") -> str:
        best = self.proposed
        if self.order:
            return f"Its answers fit the classes in another order: {listed(self.order, 12)}."
        if not self.conclusive:
            cure = "Check the labels, or try more pictures"
            return f"No setting does clearly better than guessing. {cure}."
        text = f"Best: {best.name}, with {best.right} of {self.pictures} right."
        if self.rivals and best in self._as_stated():
            text = f"As stated: {best.name}, with {best.right} of {self.pictures} right."
        elif self.rivals:
            text = (
                "These pictures cannot settle how it scales its input: several ways do about as "
                f"well. Assumed, the most usual of them: {best.name} ({best.right} of "
                f"{self.pictures} right). If you know how it was trained, {by_hand}."
            )
        if self.current and self.rejects_current:
            text += f" Rejected: {self.current.name}, with {self.current.right}."
        return text

    def _as_stated(self) -> list[PreprocessingTrial]:
        own = self.current
        return [each for each in self.trials if own and each.scales_as(own.preprocessing)]


def check_preprocessing(
    model: Model,
    folder: PathLike,
    progress: OnProgress = ignore_progress,
    *,
    named: bool = True,
    scaled: bool = True,
    framed: bool = True,
) -> PreprocessingCheck:
    """Try an imported model on a folder that holds a folder for each of some of its classes.

    A folder such as "chair" stands for every kind of chair that the model knows. Unless `named`,
    the folders may name the classes; unless `scaled`, the model's own scaling is a stand-in; and
    unless `framed`, crops are tried.
    """
    network, task = model.network, model.task()
    if not isinstance(network, OnnxNetwork):
        raise UsageError(f"only an imported network has preprocessing, not {network.describe()}")
    dataset = scan_dataset(folder, least_classes=1)
    names = None if named else _folder_names(dataset, len(task.classes))
    task = replace(task, classes=(classes := names or task.classes))
    meant = {name: candidate_classes(name, classes) for name in dataset.classes}
    most = int(np.clip(4 * sum(map(bool, meant.values())), MOST_PICTURES, 2 * MOST_PICTURES))
    samples = interleaved((each for each in dataset.samples if meant[each.label]), most)
    if not samples:
        raise DatasetError(dataset.root, _why_unmatched(dataset.classes, classes))

    own, channels = network.preprocessing, network.input.channels
    settings: dict[str, Preprocessing] = {}
    for flipped, scaling in itertools.product((False, True), (own, *PRESETS.values())):
        each = replace(with_scaling(own, scaling), bgr=scaling.bgr != flipped)
        settings.setdefault(describe_scaling(each, channels), each)
    wanted = {sample.path: np.isin(classes, meant[sample.label]) for sample in samples}
    trials, failures = _trials(network, task, settings, wanted, progress)
    truths = np.array(list(wanted.values()))
    check = PreprocessingCheck(
        trials=_ranked(trials, scaled),
        current=trials[0] if scaled else None,
        pictures=len(wanted),
        chance=float(truths.mean()),
        unmatched=tuple(name for name in meant if not meant[name]),
        failures=failures,
        order=_better_order(classes, np.array([trial.answers for trial in trials]), truths),
        folder_names=names,
        example=next(iter(wanted)),
    )
    if framed or not check.conclusive:
        return check
    start = check.proposed
    crops = (replace(start.preprocessing, crop=crop) for crop in CROPS if crop != own.crop)
    settings = {f"{start.name}, {describe_framing(each)}": each for each in crops}
    cropped = _trials(network, task, settings, wanted, progress)[0]
    others = (trial for trial in trials if trial is not start)
    return replace(check, trials=_ranked([start, *cropped, *others], scaled))


def _folder_names(dataset: Dataset, count: int) -> tuple[str, ...] | None:
    """If there are `count` classes: their names, in the order of torchvision's `ImageFolder`."""
    stored = {
        s.label: part for s in dataset.samples for part in s.path.parts if composed(part) == s.label
    }
    names = sorted(dataset.classes, key=lambda name: stored.get(name, name))
    return tuple(names) if len(names) == count else None


def _trials(
    network: OnnxNetwork,
    task: Task,
    settings: dict[str, Preprocessing],
    wanted: dict[Path, Bools],
    progress: OnProgress,
) -> tuple[list[PreprocessingTrial], tuple[PictureError, ...]]:
    """`wanted` has the right classes of each picture, and loses those that cannot be read."""
    models = [Model(network.with_preprocessing(each), (), (task,)) for each in settings.values()]
    specs, rows, failures = {model.network.input for model in models}, [], []
    for path in tracked(list(wanted), "Trying each preprocessing", len(wanted), progress):
        try:
            images = {spec: load_image(path, spec) for spec in specs}
            rows.append([_shares(model, images[model.network.input]) for model in models])
        except PictureError as error:
            failures.append(error)
            del wanted[path]
    if not rows:
        raise failures[0]
    trials, truths = [], np.array(list(wanted.values()))
    for name, model, shares in zip(settings, models, np.swapaxes(rows, 0, 1), strict=True):
        answers = shares.argmax(axis=1)
        right = int((truths[np.arange(len(rows)), answers] & shares.any(axis=1)).sum())
        own = (shares * truths).sum(axis=1)
        trials.append(PreprocessingTrial(name, settings[name], model, right, own, answers))
    return trials, tuple(failures)


def _shares(model: Model, image: Floats) -> Floats:
    """(class,) probabilities. The labels of a multi-label task compete here too."""
    task = model.task()
    try:
        return np.asarray(softmax(task.class_scores(model.features(image)) / task.temperature))
    except UsageError:  # Values 255 times too large overflow some networks.
        return np.zeros(len(task.classes))


def _ranked(
    trials: list[PreprocessingTrial], stated: bool = False
) -> tuple[PreprocessingTrial, ...]:
    """`trials` come most usual first. The earliest that is as good as the surest leads."""
    ranked = sorted(trials, key=lambda trial: -trial.probability)
    surest = ranked[0]

    def will_do(trial: PreprocessingTrial) -> bool:
        # Values that are far too large make a network surer, though no more often right.
        inflated = surest.preprocessing.gain > _FAR_LARGER * trial.preprocessing.gain
        favoured = inflated or (stated and trial is trials[0])
        return (favoured and trial.right >= surest.right) or not surest.tells_from(trial)

    best = next(filter(will_do, trials))
    return best, *(trial for trial in ranked if trial is not best)


def _better_order(classes: tuple[str, ...], answers: Ints, wanted: Bools) -> tuple[str, ...] | None:
    """`answers` is (trial, picture), and `wanted` (picture, class)."""

    def hits(order: Ints) -> Bools:
        """In the trial that suits this order best."""
        each = wanted[np.arange(len(wanted)), order[answers]]
        return np.asarray(each[each.sum(axis=1).argmax()])

    def lead(order: Ints, luck: int) -> float:
        """A sign test against the order as it is."""
        changes = hits(order).astype(int) - hits(places)
        return float(changes.sum() - luck - _CLEAR_ERRORS * math.sqrt(np.abs(changes).sum()))

    places = np.arange(len(classes))
    keys: list[Callable[[str], Any]] = [str, natural_key, str.casefold]
    orders = [(np.array(sorted(places, key=lambda n: key(classes[n]))), 0) for key in keys]
    if wanted.any(axis=0).all():
        from scipy.optimize import linear_sum_assignment

        for each in answers:
            # Where the pictures say nothing, a class keeps its place.
            votes = (each == places[:, None]) @ wanted.astype(float) + np.eye(len(classes)) / 10
            order = linear_sum_assignment(votes, maximize=True)[1]
            orders.append((order, int((order != places).sum())))  # Each move wins one for free.
    order, luck = max(orders, key=lambda each: lead(*each))
    return tuple(classes[n] for n in order) if lead(order, luck) > 0 else None


def _why_unmatched(folders: Sequence[str], classes: Sequence[str]) -> str:
    cure = "give the network's labels, or name the folders by class number"
    if not classes[0].isdecimal():
        cure = f"name the folders as it does, such as {classes[0]!r}, or by class number"
    return f"no folder in it, such as {folders[0]!r}, is named as a class of the network; {cure}"
