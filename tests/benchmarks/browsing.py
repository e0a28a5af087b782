"""Picture after picture, through the real window: opening a huge folder, stalls, and memory.

The window runs in a process of its own, started as the app starts, and is driven by a timer.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import Row, caltech_folder, skipped

_HUGE, _BROWSED = 10_000, 1_000
_KEY_SECONDS = 1 / 30
"""A key that is held down repeats about this often."""
_SCORING_SECONDS = 8
_STALLS = {
    "browsing": "browsing (an arrow key held down)",
    "scoring": "scoring 10,000 pictures, sorted by score",
    "training": "training",
}


class Driver:
    """Steps through `script` once a millisecond. A longer gap between two steps is a stall."""

    def __init__(self, window, scratch):
        from PyQt6.QtCore import Qt, QTimer

        self.window, self.session, self.scratch = window, window.session, scratch
        self.browser = window.tabs.current.browser
        self.figures, self.phase = {}, None
        self._script, self._last = self.script(), (0.0, 0.0)
        self._timer = QTimer(window)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._step)
        self._timer.start(1)

    def _step(self):
        now = time.perf_counter(), time.thread_time()
        if self.phase:
            gaps = [a - b for a, b in zip(now, self._last, strict=True)]
            worst = self.figures.get(self.phase, gaps)
            self.figures[self.phase] = list(map(max, gaps, worst))
        self._last = now
        try:
            next(self._script)
        except StopIteration:
            print(json.dumps(self.figures), flush=True)
            self.window.model_controls.may_close = lambda: True
            self._timer.stop()
            self.window.close()
        except Exception:
            import traceback

            traceback.print_exc()
            os._exit(1)

    def script(self):
        library = self.session.gallery
        yield from until(lambda: library.scores.started and self.session.jobs.idle)
        yield from self.browse()
        yield from self.open_huge_folder()
        yield from self.train()

    def open(self, name):
        library, explored = self.session.gallery, self.session.explored
        self.window.opener.open([self.scratch / name])
        yield from until(lambda: library.collection.title == name and not explored.busy)

    def browse(self):
        from tests.explorer.driving import press

        yield from self.open("browsed")
        self.phase = "browsing"
        for number in range(1, _BROWSED):
            press(self.window, "Down")
            yield from pause(_KEY_SECONDS)
            yield from until(lambda: not self.session.explored.busy)
            if number == _BROWSED // 5:
                self.figures["early memory"] = peak_megabytes()
        assert self.session.gallery.current is self.session.gallery.scores.pictures[_BROWSED - 1]
        self.phase, self.figures["memory"] = None, peak_megabytes()

    def open_huge_folder(self):
        from tests.explorer.tabs.explore.browsing import choose

        start, view = time.perf_counter(), self.browser.view
        yield from self.open("huge")
        self.window.repaint()
        self.figures["usable"] = time.perf_counter() - start
        yield from until(lambda: getattr(view.at(5).small, "thumbnail", None) is not None)
        yield from until(lambda: all(each.prediction for each in view.listed[:6]))
        self.figures["filled"] = time.perf_counter() - start
        self.phase = "scoring"
        choose(self.browser.order_bar.sort, "Highest score")
        yield from pause(_SCORING_SECONDS)
        self.phase = None
        self.session.gallery.scores.set_paused(True)

    def train(self):
        from explorer.tabs.training.dialog import TrainingDialog
        from explorer.widgets import dialogs
        from tests.explorer.driving import click, press

        dialogs.ask_folder = lambda *_: self.scratch / "training"
        press(self.window, "Ctrl+T")
        dialog = self.window.findChild(TrainingDialog)
        click(dialog.setup.chooser.button)
        yield from until(lambda: self.session.jobs.idle and dialog.train_button.isEnabled())
        self.phase = "training"
        click(dialog.train_button)
        assert self.session.jobs.running
        yield from until(lambda: self.session.jobs.idle)
        self.phase = None


def until(condition):
    while not condition():
        yield


def pause(seconds):
    end = time.perf_counter() + seconds
    yield from until(lambda: time.perf_counter() >= end)


def peak_megabytes():
    """Not `getrusage`, whose peak is inherited from the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def drive(scratch, driver=Driver, model=None):
    from explorer.app import launch

    class Driven(launch.MainWindow):
        def show(self):
            super().show()
            self.driver = driver(self, scratch)

    launch.MainWindow = Driven
    launch.launch([], model, None, None)


def write_folders(scratch, caltech):
    """Bytes after a JPEG's end change its hash, so that no copy is answered from the cache."""
    photos = [p for name in ("chair", "dalmatian") for p in sorted((caltech / name).glob("*.jpg"))]
    contents = [path.read_bytes() for path in photos]
    for name, count in (("browsed", _BROWSED), ("huge", _HUGE), ("training", len(photos))):
        for number in range(count):
            folder = scratch / name / photos[number % len(photos)].parent.name
            folder.mkdir(parents=True, exist_ok=True)
            content = contents[number % len(photos)] + f"{name}{number}".encode()
            (folder / f"{number}.jpg").write_bytes(content)


def measured(caltech):
    with tempfile.TemporaryDirectory(prefix="hmax-browsing-") as scratch:
        write_folders(Path(scratch), caltech)
        done = subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.browsing", scratch],
            env={"QT_QPA_PLATFORM": "offscreen"} | dict(os.environ),
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(done.stdout)


def rows(floor):
    if (caltech := caltech_folder()) is None or sys.platform != "linux":
        return [skipped("Browsing, scoring and training in the window (Linux only)")]
    figures, second = measured(caltech), floor.of_seconds(1)
    filled = f"the rows in view filled after {figures['filled']:.2f} s"
    found = [Row("A folder of 10,000 pictures is usable", figures["usable"], 1, None, "s", filled)]
    for phase, words in _STALLS.items():
        stall, busy = figures[phase]
        note = f"its own work took at most {busy * 1000:.0f} ms"
        found.append(Row(f"Longest stall: {words}", stall * second, 5, 1.6, note=note))
    early = f"{figures['early memory']:.0f} MB after 200"
    work = "Peak memory of the window while browsing 1,000 pictures"
    return [*found, Row(work, figures["memory"], 600, 350, "MB", early)]


if __name__ == "__main__":
    drive(Path(sys.argv[1]))
