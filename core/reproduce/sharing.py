"""Do related tasks share more kernels than unrelated ones? (Scholte, Losch et al.)

Each generated picture shows one drawn object with a symbol stamped on it, and has three labels: the
kind of object (coarse), which object (fine), and the symbol, which is independent of the object.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from core.analysis.importance.evidence import Importance, Sharing
from core.analysis.importance.held_out import HeldOut
from core.analysis.importance.measuring import measure_importance
from core.base.arrays import Bytes, Floats
from core.base.errors import DatasetError
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import percent, signed
from core.data.datasets import Sample
from core.data.survey import Survey
from core.families.hmax.config import NetworkConfig
from core.families.hmax.imprinting import imprint
from core.imaging.identity import Identity
from core.imaging.pictures import as_bytes
from core.model.draws import Draws
from core.model.features import feature_matrix
from core.model.model import Model
from core.reproduce import shapes
from core.reproduce.experiment import Row
from core.training.classifier import SvmProblem

Objects = Mapping[str, Sequence[Path]]
"""For each coarse class, its cut-outs with transparency. The first two are its fine classes."""

EXPERIMENT = "Shared kernels (parameter contribution, appendix A)"
_SYMBOLS = ("L", "T", "X", "plus", "V", "level bar", "upright bar", "slanted bar")
_PAIRS = {"fine": "Related: coarse and fine labels", "symbol": "Unrelated: object and symbol"}


@dataclass(frozen=True)
class TaskPair:
    """The coarse task against another one."""

    sharing: Sharing
    accuracy: float
    """The other task's, on the held-out pictures."""
    shuffled: tuple[float, ...]
    """The rank correlation when the other task's labels are shuffled, for each shuffle."""


def rows(objects: Objects, progress: OnProgress = ignore_progress, seed: int = 0) -> list[Row]:
    found = []
    for name, pair in sharing_experiment(objects, seed, progress=progress).items():
        value = pair.sharing.rank_correlation or 0.0
        ours = (
            f"{signed(value)} ({pair.sharing.first.images} and "
            f"{pair.sharing.second.images} pictures; "
            f"the {name} task is {percent(pair.accuracy)} right)"
        )
        found.append(Row(EXPERIMENT, f"{_PAIRS[name]}, rank correlation", ours, value))
        mean, spread = float(np.mean(pair.shuffled)), float(np.std(pair.shuffled, ddof=1))
        ours = f"{signed(mean)} ± {spread:.2f} ({len(pair.shuffled)} shuffles)"
        found.append(Row(EXPERIMENT, f"The same with the {name} labels shuffled", ours, mean))
    return found


def sharing_experiment(
    objects: Objects,
    seed: int = 0,
    *,
    repeats: int = 8,
    kernels: int = 1000,
    shuffles: int = 5,
    config: NetworkConfig | None = None,
    progress: OnProgress = ignore_progress,
) -> dict[str, TaskPair]:
    """The pairs "fine" and "symbol". Each object meets each symbol `repeats` times for training,
    and as often for testing; there are as many symbols as objects, so the two tasks are of a size.
    """
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory(prefix="hmax-sharing-") as folder:
        pictures, labels = _generate(Path(folder), objects, 2 * repeats, rng, progress)
        half, config = len(pictures.samples) // 2, config or NetworkConfig()
        network, origins = imprint(config, pictures, [np.arange(half)], kernels, rng, progress)
        features = feature_matrix(network, [sample.path for sample in pictures.samples], progress)
        tests = {n: _trained(n, each, pictures, features, progress) for n, each in labels.items()}
        for name in _PAIRS:
            for number in range(shuffles):
                key = f"{name} {number}"
                tests[key] = _shuffled(key, labels[name], pictures, features, rng, progress)
        model = Model(network, origins, tuple(test.task for test in tests.values()))
        draws = Draws(seed=seed)
        results = measure_importance(model, list(tests.values()), draws=draws, progress=progress)
    by_name = dict(zip(tests, results, strict=True))
    return {name: _pair(name, by_name, tests[name], shuffles) for name in _PAIRS}


def stamped_picture(cutout: Image.Image, symbol: str, rng: np.random.Generator) -> Bytes:
    """The object, turned and placed at random on noise, with the symbol on a dark label."""
    canvas = Image.fromarray(as_bytes(255 * shapes.one_over_f_noise(rng)))
    thing = ImageOps.mirror(cutout) if rng.random() < 0.5 else cutout
    thing = thing.rotate(rng.uniform(-12, 12), Image.Resampling.BICUBIC, expand=True)
    thing = ImageOps.contain(thing, (int(rng.integers(180, 250)),) * 2)
    left, top = (int(rng.integers(canvas.width - side + 1)) for side in thing.size)
    canvas.paste(thing.convert("L"), (left, top), thing)
    stamp = Image.fromarray(shapes.draw_shape(symbol, rng.uniform(-5, 5)))
    x, y = (
        int(rng.integers(side - stamp.width + 1)) if side > stamp.width else 0
        for side in thing.size
    )
    canvas.paste(ImageOps.colorize(stamp, "#282828", "white").convert("L"), (left + x, top + y))
    return np.asarray(canvas)


def _generate(
    folder: Path, objects: Objects, repeats: int, rng: np.random.Generator, progress: OnProgress
) -> tuple[Survey, dict[str, list[str]]]:
    cutouts = {
        (kind, f"{kind} {n}"): _opened(p)
        for kind in objects
        for n, p in enumerate(objects[kind][:2])
    }
    plan = [(*names, symbol) for names in cutouts for symbol in _SYMBOLS[: len(cutouts)]] * repeats
    samples: list[Sample] = []
    for coarse, fine, symbol in tracked(plan, "Drawing pictures", len(plan), progress):
        path = folder / f"{len(samples)}.png"
        Image.fromarray(stamped_picture(cutouts[coarse, fine], symbol, rng)).save(
            path, compress_level=1
        )
        samples.append(Sample(path, path.name, coarse))
    identities = tuple(Identity(content_hash(sample.path)) for sample in samples)
    labels = dict(zip(("coarse", *_PAIRS), map(list, zip(*plan, strict=True)), strict=True))
    return Survey(tuple(samples), identities, (), ()), labels


def _opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return ImageOps.contain(image.convert("RGBA"), (320, 320))


def _trained(
    name: str, labels: list[str], pictures: Survey, features: Floats, progress: OnProgress
) -> HeldOut:
    """A task from the first half of the pictures, with the second half to test it."""
    half = len(labels) // 2
    task = SvmProblem.of(sorted(set(labels)), features[:half], labels[:half]).task(name, progress)
    samples = tuple(replace(s, label=x) for s, x in zip(pictures.samples, labels, strict=True))
    hashes = tuple(each.content_hash for each in pictures.identities)
    return HeldOut(task, "generated pictures", samples[half:], hashes[half:], features[half:])


def _shuffled(
    name: str,
    labels: list[str],
    pictures: Survey,
    features: Floats,
    rng: np.random.Generator,
    progress: OnProgress,
) -> HeldOut:
    """Such a task is right only by luck. Shuffle again if luck leaves a class with no picture."""
    half, tries = len(labels) // 2, 20
    while True:
        mixed = [*rng.permutation(labels[:half]).tolist(), *rng.permutation(labels[half:]).tolist()]
        try:
            return _trained(name, mixed, pictures, features, progress).usable()
        except DatasetError:
            if not (tries := tries - 1):
                raise


def _pair(name: str, results: dict[str, Importance], test: HeldOut, shuffles: int) -> TaskPair:
    controls = (Sharing(results["coarse"], results[f"{name} {n}"]) for n in range(shuffles))
    shuffled = tuple(control.rank_correlation or 0.0 for control in controls)
    return TaskPair(Sharing(results["coarse"], results[name]), float(test.correct.mean()), shuffled)
