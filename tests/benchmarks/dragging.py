"""Dragging in the composer, through the real window: from mouse events to painted maps."""

import gc
import math
import os
import statistics
import sys
import time
from dataclasses import replace
from itertools import pairwise

from PyQt6.QtCore import QEvent, QEventLoop, QObject, QPointF, Qt, QTimer
from PyQt6.QtWidgets import QApplication

from core import scene as sc
from explorer.app import launch
from explorer.session.composition import scene_of
from explorer.session.session import Session
from explorer.shell.main_window import MainWindow
from explorer.state import shelf
from tests.benchmarks.harness import Row
from tests.explorer.driving import LEFT, NO_BUTTON, click_row, mouse, place_of, settle

_MOUSE_MS = 8
"""An ordinary mouse reports 125 times a second."""
_MOVES, _ROUNDS = 250, 3


class Stopwatch(QObject):
    """Notes when each scene was asked for, and when its map had been painted."""

    def __init__(self, window, composition, canvas):
        super().__init__()
        self._composition, self._canvas = composition, canvas
        self.moved_at = 0.0
        self.asked, self.painted = {}, {}
        self._window, self._drawn, self._painting = window, None, False
        composition.changed.connect(self._note_scene)
        canvas.marks.append(self._note_map)
        window.installEventFilter(self)

    def eventFilter(self, watched, event):
        """The window paints all that changed, and puts it on the screen, within this one event."""
        if event.type() != QEvent.Type.UpdateRequest or self._painting:
            return False
        self._painting = True
        QApplication.sendEvent(watched, event)  # Like the event loop, it frees the interpreter.
        self._painting = False
        if self._drawn in self.asked:
            self.painted.setdefault(self._drawn, time.perf_counter())
        return True

    def _note_scene(self):
        self.asked.setdefault(self._composition.inspection.source, self.moved_at)

    def _note_map(self, canvas, painter):
        shown = self._composition.inspection.explained
        if shown and shown.maps and canvas.layer_map is shown.maps[0]:
            self._drawn = shown.request.source

    def drag(self, widget, path):
        """Seconds between fresh maps (their mean), and from a move to its map (the median)."""
        mouse(widget, QEvent.Type.MouseButtonPress, path(0))
        self.asked, self.painted = {}, {}
        loop, timer, start = QEventLoop(), QTimer(), time.perf_counter()

        def move():
            # As with a real mouse, a busy window gets only the latest move, and gets it late.
            number = int((time.perf_counter() - start) * 1000 / _MOUSE_MS)
            self.moved_at = start + number * _MOUSE_MS / 1000
            mouse(widget, QEvent.Type.MouseMove, path(number), NO_BUTTON)
            if number >= _MOVES:
                loop.quit()

        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(move)
        timer.start(_MOUSE_MS)
        loop.exec()
        timer.stop()
        gaps = [b - a for a, b in pairwise(self.painted.values())]
        delays = [when - self.asked[frame] for frame, when in self.painted.items()]
        mouse(widget, QEvent.Type.MouseButtonRelease, path(_MOVES), LEFT, NO_BUTTON)
        settle(self._window)
        assert scene_of(self._composition.inspection.explained) == self._composition.scene
        self._composition.undo()
        settle(self._window)
        return statistics.mean(gaps), statistics.median(delays)


def open_composer(model_selection=None):
    """The application, the Compose tab and a `Stopwatch` on that."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication.instance() or QApplication([])
    sys.setswitchinterval(launch._SWITCH_SECONDS)
    window = MainWindow(Session(model_selection=model_selection))
    window.resize(1280, 720)
    window.show()
    window.tabs.switch_to("Compose")
    settle(window)
    gc.freeze()
    tab = window.tabs.current
    tab.may_close = window.model_controls.may_close = lambda: True
    return app, tab, Stopwatch(window, tab.composition, tab.stage.view.canvases[0])


def rows(floor):
    app, tab, watch = open_composer()
    window = tab.window()
    between, delay = _in_floors(floor, watch, *object_drag(window, tab))
    sliding, _ = _in_floors(floor, watch, *_slider_drag(window, tab))
    window.close()
    rate = f"{1 / (between * min(floor.history)):.0f} a second, on {app.platformName()}"
    return [
        Row("Between fresh maps, dragging an object a third as wide", between, 3, 1.6, note=rate),
        Row("Between fresh maps, moving a backdrop's slider", sliding, 6, 3),
        Row("From a mouse move to the map that shows it", delay, 7, 3),
    ]


def _in_floors(floor, watch, widget, path):
    """The median of a few drags, each between timings of the floor."""
    floors, results = [floor.seconds()], []
    for _ in range(_ROUNDS):
        results.append(watch.drag(widget, path))
        floors.append(floor.seconds())
    return [statistics.median(each) / min(floors) for each in zip(*results, strict=True)]


def object_drag(window, tab):
    scene = shelf.chair_and_dalmatian()
    dog, (width, height) = scene.objects[-1], scene.size
    scene = sc.scale_object(scene, dog.id, width / 3 / dog.sprite.size[0])
    tab.file.begin(replace(scene, title="Benchmark"))
    settle(window)
    canvas, start = (
        tab.stage.view.canvases[0],
        QPointF(dog.centre[0] / width, dog.centre[1] / height),
    )

    def path(number):
        turn = number / 20
        return canvas.to_widget(start + QPointF(0.2 * (math.cos(turn) - 1), 0.1 * math.sin(turn)))

    return canvas, path


def _slider_drag(window, tab):
    click_row(tab.backdrops.grid, place_of(tab.backdrops.grid, "Dots"))
    settle(window)
    slider = tab.backdrops.grain
    start = 7 + (slider.width() - 14) * slider.value() / slider.maximum()

    def path(number):
        return QPointF(start - 60 + abs((number + 120) % 120 - 60), slider.height() / 2)

    return slider, path
