"""Do related tasks share more kernels than unrelated ones? (Scholte, Losch et al.)

Each generated picture shows one drawn object with a symbol stamped on it, and has three labels: the
kind of object (coarse), which object (fine), and the symbol, which is independent of the object.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from PIL import Image, ImageOps

from core.analysis.importance.evidence import Sharing
from core.analysis.importance.held_out import HeldOut
from core.analysis.importance.measuring import measure_importance
from core.base.arrays import Floats
from core.base.errors import DatasetError
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import percent, signed
from core.data.datasets import Sample
from core.data.survey import Survey
from core.families.hmax.config import NetworkConfig
from core.families.hmax.imprinting import imprint
from core.imaging.identity import Identity
from core.imaging.pictures import as_bytes, open_picture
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
_CONFIG, _KERNELS = NetworkConfig(), 1000
_REPEATS, _SHUFFLES, _MOST_TRIES = 8, 5, 20


def rows(objects: Objects, progress: OnProgress = ignore_progress) -> Iterator[Row]:
    """Each object meets each symbol `_REPEATS` times for training, and as often for testing.

    There are as many symbols as objects, so the two tasks are of a size.
    """
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory(prefix="hmax-sharing-") as folder:
        pictures, labels = _generate(Path(folder), objects, rng, progress)
        pool = np.arange(len(pictures.samples) // 2)
        network, origins = imprint(_CONFIG, pictures, [pool], _KERNELS, rng, progress)
        features = feature_matrix(network, [sample.path for sample in pictures.samples], progress)
        trained = partial(_trained, pictures, features, progress)
        tests = {name: trained(name, each) for name, each in labels.items()}
        controls = {name: [f"{name} {number}" for number in range(_SHUFFLES)] for name in _PAIRS}
        for name, keys in controls.items():
            tests |= {key: _shuffled(partial(trained, key), labels[name], rng) for key in keys}
        model = Model(network, origins, tuple(test.task for test in tests.values()))
        results = measure_importance(model, list(tests.values()), progress=progress)
    shared = {key: Sharing(results[0], each) for key, each in zip(tests, results, strict=True)}
    for name, keys in controls.items():
        yield from _pair_rows(name, tests[name], shared[name], [shared[key] for key in keys])


def _pair_rows(name: str, test: HeldOut, pair: Sharing, controls: list[Sharing]) -> Iterator[Row]:
    """The coarse task against another one, and against that with its labels shuffled."""
    value = pair.rank_correlation or 0.0
    ours = (
        f"{signed(value)} ({pair.first.images} and {pair.second.images} pictures; "
        f"the {name} task is {percent(float(test.correct.mean()))} right)"
    )
    yield Row(EXPERIMENT, f"{_PAIRS[name]}, rank correlation", ours, value)
    shuffled = [each.rank_correlation or 0.0 for each in controls]
    ours = f"{signed(fmean(shuffled))} ± {stdev(shuffled):.2f} ({len(shuffled)} shuffles)"
    yield Row(EXPERIMENT, f"The same with the {name} labels shuffled", ours, fmean(shuffled))


def stamped_picture(cutout: Image.Image, symbol: str, rng: np.random.Generator) -> Image.Image:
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
    return canvas


def _generate(
    folder: Path, objects: Objects, rng: np.random.Generator, progress: OnProgress
) -> tuple[Survey, dict[str, list[str]]]:
    """The pictures, and their labels in each task, the coarse one first."""
    cutouts: dict[tuple[str, str], Image.Image] = {}
    for kind, paths in objects.items():
        for number, path in enumerate(paths[:2]):
            drawing = Image.fromarray(open_picture(path).rgba)
            cutouts[kind, f"{kind} {number}"] = ImageOps.contain(drawing, (320, 320))
    plan = [(*names, symbol) for names in cutouts for symbol in _SYMBOLS[: len(cutouts)]]
    plan *= 2 * _REPEATS
    samples: list[Sample] = []
    for coarse, fine, symbol in tracked(plan, "Drawing pictures", len(plan), progress):
        path = folder / f"{len(samples)}.png"
        stamped_picture(cutouts[coarse, fine], symbol, rng).save(path, compress_level=1)
        samples.append(Sample(path, path.name, coarse))
    identities = tuple(Identity(content_hash(sample.path)) for sample in samples)
    labels = dict(zip(("coarse", *_PAIRS), map(list, zip(*plan, strict=True)), strict=True))
    return Survey(tuple(samples), identities, (), ()), labels


def _trained(
    pictures: Survey, features: Floats, progress: OnProgress, name: str, labels: list[str]
) -> HeldOut:
    """A task from the first half of the pictures, with the second half to test it."""
    half = len(labels) // 2
    task = SvmProblem.of(sorted(set(labels)), features[:half], labels[:half]).task(name, progress)
    samples = tuple(replace(s, label=x) for s, x in zip(pictures.samples, labels, strict=True))
    hashes = tuple(each.content_hash for each in pictures.identities)
    return HeldOut(task, "generated pictures", samples[half:], hashes[half:], features[half:])


def _shuffled(
    trained: Callable[[list[str]], HeldOut], labels: list[str], rng: np.random.Generator
) -> HeldOut:
    """Such a task is right only by luck. Shuffle again if luck leaves a class with no picture."""
    halves, tries = np.reshape(labels, (2, -1)), _MOST_TRIES
    while True:
        mixed = np.concatenate([rng.permutation(half) for half in halves])
        try:
            return trained(mixed.tolist()).usable()
        except DatasetError:
            if not (tries := tries - 1):
                raise
