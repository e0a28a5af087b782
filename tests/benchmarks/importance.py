"""Parameter contribution: its cost, and the checks that need real photos."""

import os
import threading
import time
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from core.analysis.importance.ablation import ORDERS, removal_curves
from core.analysis.importance.held_out import find_held_out
from core.analysis.importance.measuring import measure_importance, picture_evidence
from core.families.hmax.perturbation import filter_changes
from core.imaging.pictures import load_image
from core.model.draws import Draws
from core.scanning.layouts import scan_dataset
from core.training.options import TrainingOptions
from core.training.pipeline import train
from explorer import bundled
from tests.benchmarks.explaining import photos
from tests.benchmarks.harness import Row, caltech_folder, skipped

_PAIRS = 16


def rows(floor):
    model = bundled.load_model()
    found = list(speeds(floor, model))
    if (folder := caltech_folder()) is None:
        return [*found, skipped("Importance on Caltech101")]
    test = find_held_out(model, folder)
    return [*found, *_seeds(model, test), *_removal(model, test), *_at_scale(folder)]


def speeds(floor, model):
    pictures = photos()[::2]

    def weighing(sigma):
        return partial(picture_evidence, model, label="chair", draws=Draws(sigma=sigma))

    yield Row(
        "Weigh all 1,000 S2 kernels in a picture, 100 draws",
        floor.of_calls(weighing(1), pictures),
        6,
    )
    for sigma in (1, 0.25, 0.05):
        yield _on_one_core(f"The same on one core, σ = {sigma}", weighing(sigma), pictures)
    a_filter = partial(filter_changes, model.network.run(pictures[0]), draws=Draws())
    yield _on_one_core("Weigh one S1 filter on one core, 100 draws", a_filter, range(3, 64, 8))


def _on_one_core(title, work, inputs):
    """As in a worker. Processor time against the floor's, which a busy machine hardly changes."""

    def seconds(call, *arguments):
        start = time.process_time()
        call(*arguments)
        return time.process_time() - start

    kernels, patches = np.ones((1000, 392), np.float32), np.ones((392, 4096), np.float32)
    with threadpool_limits(1):
        product = kernels @ patches
        least = min(seconds(np.matmul, kernels, patches, product) for _ in range(7))
        mean = np.mean([seconds(work, each) for each in inputs])
    return Row(title, float(mean / least), unit="core-floors", note=f"{mean * 1000:.0f} ms")


def _seeds(model, test):
    """If the stated errors are right, these ratios are near 1.

    All kernels share the draws, so one pair of seeds is little more than one sample: take many.
    """
    image = load_image(test.samples[0].path)
    for sigma in (1, 0.05):
        seeds = [Draws(100, sigma, seed) for seed in range(2 * _PAIRS)]
        by_subject = {
            "task": [measure_importance(model, [test], draws=d, per_class=4)[0] for d in seeds],
            "picture": [picture_evidence(model, image, draws=d) for d in seeds],
        }
        for subject, runs in by_subject.items():
            squares = [
                np.mean((a.bits - b.bits) ** 2 / (a.errors**2 + b.errors**2))
                for a, b in zip(runs[::2], runs[1::2], strict=True)
            ]
            note = f"{_PAIRS} pairs, from {min(squares) ** 0.5:.2f} to {max(squares) ** 0.5:.2f}"
            work = f"Two seeds' difference over its stated error: {subject}, σ = {sigma}"
            yield Row(work, float(np.mean(squares) ** 0.5), unit="", note=note)


def _removal(model, test):
    """Kernels are ranked on one half of the test pictures, and removed on the other."""
    ranking, judging = (test.select(np.arange(half, len(test.samples), 2)) for half in (0, 1))
    curves = removal_curves(judging, measure_importance(model, [ranking])[0])
    whole = curves.at(0, ORDERS[0])
    for order in ORDERS:
        rest = curves.at(0.1, order)
        note = (
            f"margin {whole.margin:.3f} to {rest.margin:.3f}, accuracy {whole.accuracy:.1%} to "
            f"{rest.accuracy:.1%}, {curves.images} pictures"
        )
        fall = whole.margin - rest.margin
        yield Row(f"Fall in margin without a tenth, {order}", fall, unit="", note=note)


def _at_scale(folder):
    """Training sees only its own pictures, so that no test picture's features are cached."""
    dataset = scan_dataset(folder, ("airplanes", "Motorbikes"))
    first = tuple(
        sample for label in dataset.classes for sample in dataset.of_class(label)[::26][:30]
    )
    model = train(replace(dataset, samples=first), options=TrainingOptions(per_class=30)).model
    peak, done = [0], threading.Event()
    watcher = threading.Thread(target=_watch_memory, args=(peak, done))
    watcher.start()
    start = time.perf_counter()
    try:
        (found,) = measure_importance(model, [find_held_out(model, folder)])
    finally:
        done.set()
        watcher.join()
    seconds, note = time.perf_counter() - start, f"{found.images:,} correctly classified pictures"
    yield Row("Importance for airplanes against Motorbikes", seconds, unit="s", note=note)
    yield Row("Its peak memory, with the workers", peak[0] / 1e6, unit="MB")


def _watch_memory(peak, done):
    me = psutil.Process(os.getpid())
    while not done.wait(0.2):
        peak[0] = max(peak[0], sum(p.memory_info().rss for p in [me, *me.children(recursive=True)]))
