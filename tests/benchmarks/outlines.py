"""Automatic outlines, against the model's own forward pass and with ten times the pictures."""

import statistics
import tempfile
import threading
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

from core.base.workers import stop_workers
from core.imaging.pictures import open_picture
from core.masks.automatic.masking import outline_folder
from core.masks.automatic.outliner import Outliner
from core.masks.automatic.patches import grid_for
from core.masks.automatic.transformer import VisionTransformer
from core.masks.files import save_mask
from tests.benchmarks.harness import Row, caltech_folder, skipped, timed

_WORK = "Outline a picture, from its file to its mask's"
_FEW = 24


def rows(floor):
    if (folder := caltech_folder()) is None:
        return [skipped(_WORK, 3, 1.5, "passes")]
    if (outliner := Outliner.at_hand()).rough:
        return [skipped(_WORK, 3, 1.5, "passes", 'run "hmax-explorer outline" once, for the model')]
    paths = sorted((folder / "Motorbikes").glob("*.jpg"))
    with tempfile.TemporaryDirectory(prefix="hmax-outlines-") as scratch:
        first, again = _in_passes(outliner, paths[-13:], Path(scratch))
        few = _folder_cost(outliner, paths[:_FEW], Path(scratch, "few"))
        many = _folder_cost(outliner, paths[_FEW : 11 * _FEW], Path(scratch, "many"))
    return [
        Row(_WORK, first, 3, 1.5, "passes"),
        Row("The same, from the cache", again, unit="passes"),
        Row(
            f"Outline {10 * _FEW} pictures, against {_FEW}: time",
            many[0] / few[0],
            11,
            None,
            "times",
        ),
        Row("The same: peak memory of all processes", many[1] / few[1], 2, 1.1, "times"),
    ]


def _in_passes(outliner, paths, scratch):
    """On one thread, as in a worker. The median leaves out the building of the graph."""
    transformer = VisionTransformer(outliner.weights, outliner.config)

    def whole(path):
        picture = open_picture(path)
        if outline := outliner.outline(picture).outline:
            save_mask(outline.rasterise(*picture.size), scratch / "mask.png")

    ratios = []
    with threadpool_limits(1):
        for path in paths:
            rgb = open_picture(path).rgba[..., :3]
            forward = timed(transformer.run, rgb, grid_for(rgb))
            ratios.append((timed(whole, path) / forward, timed(whole, path) / forward))
    return tuple(map(statistics.median, zip(*ratios, strict=True)))


def _folder_cost(outliner, paths, scratch):
    """(seconds, peak bytes), with workers that start afresh."""
    (scratch / "pictures").mkdir(parents=True)
    for path in paths:
        (scratch / "pictures" / path.name).write_bytes(path.read_bytes())
    stop_workers()
    done, sizes, process = threading.Event(), [], psutil.Process()

    def watch():
        while not done.wait(0.05):
            sizes.append(sum(each.memory_info().rss for each in (process, *process.children())))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = timed(outline_folder, scratch / "pictures", scratch / "masks", outliner)
    finally:
        done.set()
        watcher.join()
    return seconds, max(sizes)
