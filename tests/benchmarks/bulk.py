"""Whole folders, in worker processes, each time from an empty cache and with no workers running."""

import os
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil

import core
from core.base.workers import stop_workers
from core.families.hmax.compiled import store
from core.model.features import stream_features
from explorer import bundled
from tests.benchmarks.harness import Row, caltech_folder, skipped, timed

_EVALUATE = "`evaluate`, 10 splits, empty cache"
_FEW = 60


@contextmanager
def fresh_home(keep_code):
    with tempfile.TemporaryDirectory() as home:
        code = str(store.folder()) if keep_code else ""
        with mock.patch.dict(os.environ, {"HMAX_EXPLORER_HOME": home, store.FOLDER: code}):
            try:
                yield
            finally:
                stop_workers()


def time_and_memory(work, *arguments):
    """Seconds, and the peak resident bytes of this process and its workers together."""
    done, totals = threading.Event(), []

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                totals.append(sum(process.memory_info().rss for process in family))

    watcher = threading.Thread(target=watch)
    with fresh_home(keep_code=True):
        watcher.start()
        try:
            return timed(work, *arguments), max(totals)
        finally:
            done.set()
            watcher.join()


def two_classes(caltech, folder, count):
    """`count` different photos of each, from the two classes that have enough."""
    for name in ("airplanes", "Motorbikes"):
        (folder / name).mkdir(parents=True)
        for photo in sorted((caltech / name).glob("*.jpg"))[:count]:
            (folder / name / photo.name).write_bytes(photo.read_bytes())
    return folder


def score_all(folder):
    model, paths = bundled.load_model(), sorted(folder.glob("*/*.jpg"))
    return [model.task().verdict(each).label for each in stream_features(model.network, paths)]


def scaling(caltech):
    with tempfile.TemporaryDirectory() as root:
        few, many = (two_classes(caltech, Path(root, str(n)), n) for n in (_FEW, 10 * _FEW))
        for name, work in (("Scoring", score_all), ("Training on", core.train)):
            (short, low), (long, high) = time_and_memory(work, few), time_and_memory(work, many)
            title = f"{name} {20 * _FEW:,} pictures against {2 * _FEW}"
            yield Row(f"{title}: time", long / short, 11, None, "times")
            note = f"{low / 1e6:.0f} and {high / 1e6:.0f} MB with the workers"
            yield Row(f"{title}: memory", round(high / low, 2), 2, 1, "times", note)


def rows(floor):
    if (caltech := caltech_folder()) is None:
        return [skipped(_EVALUATE, 2000, 1300), skipped("Ten times the pictures")]
    found = list(scaling(caltech))
    with fresh_home(keep_code=False):
        seconds = timed(core.evaluate, caltech, ["chair", "dalmatian"])
    return [Row(_EVALUATE, floor.of_seconds(seconds), 2000, 1300, note="compiling too"), *found]
