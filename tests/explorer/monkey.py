"""A seeded monkey for the whole window: python -m tests.explorer.monkey [STEPS] [SEED]

It clicks, types, drags, imports, trains, audits, changes tabs and models, cancels, quits and starts
again, on drawn pictures in a temporary home. It prefers what it has tried least. After every step,
whatever is on show must be true. At the end it lists the jobs, dialogs and maps that it reached.
"""

import gc
import os
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PyQt6 import sip
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QAction, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QWidget,
)

import core
from core.gallery.scoring import picture_of
from core.model.model import model_digest
from core.model.network import Network
from explorer.app import launch
from explorer.jobs.pool import _return_free_memory
from explorer.panels.stage.map_view import MapView
from explorer.session.session import Session
from explorer.shell.main_window import MainWindow
from explorer.state.explained import Frame
from explorer.state.requests import AuditFolder
from explorer.widgets import dialogs
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.outline_model import DOWNLOAD, ROUGH
from tests.explorer.driving import LEFT, NO_BUTTON, PLAIN, mouse, settle, wait_until

Key = Qt.Key
_KEYS = [
    *(Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down, Key.Key_PageDown, Key.Key_PageUp),
    *(Key.Key_Home, Key.Key_End, Key.Key_Tab, Key.Key_Escape, Key.Key_Delete, Key.Key_Return),
    *(Key(ord(letter)) for letter in "123456ABEHNOPRSWX,.[]+-"),
]
_SELECTING = [Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier]
_MOST_FAULTS = 10
_TEXTS = ["", "a", "<b>x</b>", "=1+1", "{score} {", "é & 椅子", "0", "long " * 40]
_CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
)


class Monkey:
    def __init__(self, files, folder, seed, patch=setattr, patience=20):
        """It saves into `folder`, and waits at most `patience` seconds for work to end."""
        self.random, self.trail, self.crashes = random.Random(seed), [], []
        self.steps = self.checked = 0
        self.reached, self._tried = Counter(), Counter()
        self.files, self._saved, self._patience = files, Path(folder) / "saved", patience
        self._answer_dialogs(patch)
        self.odds = {
            self.use_control: 28, self.click_canvas: 7, self.drag: 9, self.press_key: 14,
            self.use_menu: 17, self.go_on: 7, self.click_anywhere: 4, self.change_tab: 4,
            self.wheel: 1, self.change_model: 2.5, self.open_something: 2,
            self.start_long_work: 1.5, self.cancel: 1, self.quit_and_return: 0.15,
        }  # fmt: skip
        self._start()

    def run(self, steps):
        for _ in range(steps):
            self.step(*self.random.choices(list(self.odds), list(self.odds.values())))
        self.cancel()
        wait_until(lambda: self.session.jobs.idle)

    def step(self, move):
        self.trail = [*self.trail[-14:], move.__name__]
        self.steps += 1
        move()
        QTest.qWait(self.random.choice([0, 0, 1, 5]))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for popup in QApplication.topLevelWidgets():
            if popup.isVisible() and popup.windowType() == Qt.WindowType.Popup:
                popup.close()
        self._check_views()
        if self.steps % 25 == 0:
            self._check_against_core()
            self._check_gallery()
        if self.crashes:
            raise AssertionError(f"step {self.steps}, after {self.trail}") from self.crashes[0]

    def _start(self):
        """As a launch does."""
        session = self.session = Session()
        session.messages.crashed.connect(self.crashes.append)
        start = session.jobs.start

        def noted(title, *work, **more):
            job = start(title, *work, **more)
            job.succeeded.connect(partial(self._note, f"job: {title}"))
            return job

        session.jobs.start = noted
        session.workspace.begin(restore=True)
        self.window = MainWindow(session)
        launch._open(self.window, [])
        settle(self.window)
        session.gallery.scores.start()

    def _note(self, what, *_):
        self.reached[what] += 1

    def quit_and_return(self):
        """The place, the last results and the notes come back, unless a warning says why not."""
        self.cancel()
        settle(self.window)
        before, old = self._work(), self.window
        old.close()  # It may ask, and save models first.
        wait_until(lambda: self.session.closed or self.session.jobs.files.idle)
        if not self.session.closed:
            return
        for top in QApplication.topLevelWidgets():
            top.hide()
        old.deleteLater()
        self._start()
        if before["audit"]:
            self.window.tabs.tab("Audit")
        settle(self.window)
        after = self._work()
        lost = {key: (each, after[key]) for key, each in before.items() if after[key] != each}
        said = " ".join(self.window.toasts.texts)
        assert not lost or "has changed" in said, (lost, said, self.trail)
        self._note("quit and returned")

    def _work(self):
        session, tabs = self.session, self.window.tabs
        chosen, gallery = session.models.current, session.gallery
        source = gallery.current.item.source
        audit = tabs.built["Audit"].search.results if "Audit" in tabs.built else None
        return {
            "model": (model_digest(chosen.whole_model), chosen.task.name, chosen.switched_off),
            "pictures": gallery.request,
            "picture": source if isinstance(source, Path) else source.content_hash,
            "view": session.explored.view,
            "tab": tabs.current_name,
            "training": session.training.last and session.training.last.result.accuracy,
            "audit": audit and (audit.found.root, model_digest(audit.found.model)),
            "label edits": session.notes.label_edits(),
        }

    def go_on(self):
        """Take the step that the page offers, and see it through, to get deep into long work."""
        if offered := self._pick(QAbstractButton, lambda x: x.property("role") == "primary"):
            self._click(offered)
        self._wait()

    def _wait(self):
        until = time.monotonic() + self._patience
        wait_until(lambda: self.session.jobs.idle or time.monotonic() > until)

    def start_long_work(self):
        """Few walks at random would get as far as the results."""
        while (top := self._top()) is not self.window and top.close():
            pass
        launcher, pictures = self.window.model_controls.launcher, self.files.pictures
        starts = [
            *[partial(self.session.go, AuditFolder(pictures))] * 4,
            partial(self.window.opener.open, [self._any_file("*.onnx")]),
            partial(launcher.train, pictures),
            launcher.compare,
        ]
        self.random.choice(starts)()
        self._wait()
        if call := self._pick(QAbstractButton, lambda x: x.text() == "Shouldn't matter"):
            self._click(call)
        for _ in range(self.random.randint(1, 3)):
            self.go_on()
        for _ in range(8):
            self.use_control()
            QTest.qWait(1)

    def use_control(self):
        control = self._pick(_CONTROLS)
        if isinstance(control, QLineEdit | QPlainTextEdit):
            control.setFocus()
            control.selectAll()
            insert = control.insert if isinstance(control, QLineEdit) else control.insertPlainText
            if not control.isReadOnly() and not isinstance(control.parent(), QAbstractSpinBox):
                insert(self.random.choice(_TEXTS))
        elif isinstance(control, QComboBox | QAbstractSpinBox):
            QTest.keyClick(control, self.random.choice([Key.Key_Up, Key.Key_Down]))
        elif isinstance(control, QAbstractItemView):
            click = self.random.choice([QTest.mouseClick, QTest.mouseClick, QTest.mouseDClick])
            held = self.random.choice([PLAIN] * 6 + _SELECTING)
            click(control.viewport(), LEFT, held, self._point(control.viewport()))
        elif control:
            self._click(control)

    def click_canvas(self):
        if canvas := self._pick(PictureCanvas):
            self._click(canvas)

    def click_anywhere(self):
        if widget := self._pick(QWidget, lambda each: not each.findChild(QWidget)):
            self._click(widget)

    def drag(self):
        if not (widget := self._pick((PictureCanvas, QAbstractSlider))):
            return
        position = QPointF(self._point(widget))
        mouse(widget, QEvent.Type.MouseButtonPress, position)
        for _ in range(self.random.randint(1, 6)):
            position += QPointF(self.random.gauss(0, 50), self.random.gauss(0, 50))
            mouse(widget, QEvent.Type.MouseMove, position, NO_BUTTON)
            QTest.qWait(1)
            if self.random.random() < 0.03:
                self.press_key()
            if sip.isdeleted(widget):
                return
        mouse(widget, QEvent.Type.MouseButtonRelease, position, LEFT, NO_BUTTON)

    def wheel(self):
        if widget := self._pick(PictureCanvas):
            at, turn = QPointF(self._point(widget)), QPoint(0, self.random.choice([-480, 120, 360]))
            phase = Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(
                widget, QWheelEvent(at, at, QPoint(), turn, NO_BUTTON, PLAIN, phase, False)
            )

    def press_key(self):
        top = self._top()
        key = self.random.choice(_KEYS)
        self.trail[-1] += f" {key.name}"
        QTest.keyClick(top.focusWidget() or top, key)

    def use_menu(self):
        if self._top() is not self.window:
            return self.press_key()
        menus = [
            menu
            for name, menu in self.window.menu_bar.menus.items()
            if name != "Help" or self.random.random() < 0.1
        ]
        return self._trigger(self.random.choice(menus))

    def change_tab(self):
        if self._top() is self.window:
            self._click(self.random.choice(list(self.window.tab_bar.buttons.values())))

    def change_model(self):
        self.window.opener.open([self.random.choice(self.files.models)])

    def open_something(self):
        self.window.opener.open(
            [self._any_file() if self.random.random() < 0.5 else self.files.pictures]
        )

    def cancel(self):
        for job in self.session.jobs.running:
            job.cancel()

    def _trigger(self, menu):
        menu.aboutToShow.emit()
        entries = [
            e
            for e in menu.actions()
            if e.isEnabled() and not e.isSeparator() and "Quit" not in e.text()
        ]
        if entries:
            entry = self._least_tried(entries, QAction.text)
            self.trail[-1] += f" {entry.text()}"
            self._trigger(entry.menu()) if entry.menu() else entry.trigger()

    def _click(self, widget):
        self.trail[-1] += f" {type(widget).__name__} {widget.accessibleName()!r}"
        if isinstance(menu := getattr(widget, "menu", lambda: None)(), QMenu):
            self._trigger(menu)  # Showing it would wait for a hand.
        else:
            QTest.mouseClick(widget, LEFT, pos=self._point(widget))

    def _top(self):
        """The window that a user would be working in. Dialogs do not stay for long."""
        others = [
            w for w in QApplication.topLevelWidgets() if w.isVisible() and w is not self.window
        ]
        others = [w for w in others if isinstance(w, QDialog) or w.isFullScreen()]
        top = QApplication.activeModalWidget() or min(
            others, key=lambda w: w.windowTitle(), default=None
        )
        if top and self.random.random() < 0.05:
            top.close()
            return self._top()
        top = top or self.window
        self._note(f"window: {type(top).__name__}")
        if not top.isActiveWindow():
            top.activateWindow()
            QTest.qWait(0)
        return top

    def _pick(self, kinds, wanted=lambda _: True):
        top = self._top()
        usable = [
            w
            for w in top.findChildren(kinds)
            if w.isVisible() and w.isEnabled() and w.window() is top
        ]
        usable = [w for w in usable if wanted(w) and w.width() > 0 and w.height() > 0]
        return self._least_tried(usable, QWidget.accessibleName) if usable else None

    def _least_tried(self, options, name_of):
        keys = [(type(each).__name__, name_of(each)) for each in options]
        alike = Counter(keys)
        odds = [1 / (1 + self._tried[key]) / alike[key] for key in keys]
        (place,) = self.random.choices(range(len(options)), odds)
        self._tried[keys[place]] += 1
        return options[place]

    def _point(self, widget):
        return QPoint(
            self.random.randrange(max(widget.width(), 1)),
            self.random.randrange(max(widget.height(), 1)),
        )

    def _any_file(self, kinds=""):
        """Mostly one of the `kinds` that a dialog asks for."""
        files = [*self.files.files, *self.files.models, *sorted(self._saved.glob("*"))]
        suffixes = sorted({path.suffix for path in files})
        fitting = [each for each in suffixes if f"*{each}" in kinds and self.random.random() < 0.9]
        suffix = self.random.choice(fitting or suffixes)
        return self.random.choice([path for path in files if path.suffix == suffix])

    def _answer_dialogs(self, patch):
        (saved := self._saved).mkdir()
        choose, files = self.random.choice, self.files
        folders = [None, saved, *files.folders, *[files.pictures] * 8]
        patch(dialogs, "ask_file", lambda *asked: choose([None, *[self._any_file(asked[-1])] * 4]))
        patch(dialogs, "ask_files", lambda *asked: [self._any_file(asked[-1])])
        patch(dialogs, "ask_folder", lambda *_: choose(folders))
        patch(
            dialogs,
            "ask_save_path",
            lambda _p, _s, _t, name, _k: (
                choose([saved, saved, saved / "gone"]) / f"file{Path(name).suffix}"
            ),
        )
        patch(
            dialogs,
            "ask",
            lambda _p, _t, _x, *answers: choose(
                [None, *(each for each in answers if each != DOWNLOAD)]
                + [ROUGH] * 4 * (ROUGH in answers)
            ),
        )

    def _views(self):
        tops = [top for top in QApplication.topLevelWidgets() if top.isVisible()]
        return dict.fromkeys(v for top in tops for v in top.findChildren(MapView) if v.isVisible())

    def _check_views(self):
        for view in self._views():
            shown = view.inspection.explained
            for canvas in view.canvases:
                assert canvas.layer_map is None or (shown and canvas.layer_map in shown.maps), (
                    self.trail
                )
                if (
                    shown
                    and view.inspection.live_pixels is None
                    and not view.inspection.look.network_view
                ):
                    assert canvas._pixels is shown.picture.rgba, self.trail
            if shown:
                wanted = shown.why.score - shown.why.bias - shown.why.elsewhere
                assert all(abs(total - wanted) < 1e-4 for total in shown.why.totals.values())

    def _check_against_core(self):
        """Once it has caught up, each map is what a fresh explanation of its source gives."""
        wait_until(lambda: self.session.jobs.interaction.idle)
        for inspection in (view.inspection for view in self._views()):
            wait_until(lambda each=inspection: not each.busy)  # A draft waits for a drag to rest.
            if (shown := inspection.explained) is None:
                continue
            source, choice = inspection.source, inspection.model_selection
            size = choice.model.network.input
            if isinstance(source, Frame):
                image = core.picture_from_array(source.pixels, "", size).image
            else:
                image = shown.picture.image
                assert shown.request.source is source
            rule = None if inspection.view.measured else inspection.view.rule
            own = shown.request.pair or shown.request.truths
            pair = shown.why.classes if own else choice.classes
            fresh = choice.model.explain(image, rule, choice.task_name, pair)
            if shown.measured:
                assert (shown.measured.image == fresh.image).all(), self.trail
            assert abs(fresh.score - shown.why.score) < 1e-4, self.trail
            if fresh.network.layers:
                apart = np.abs(fresh.pixels - shown.why.pixels).sum()
                assert apart <= 0.02 * np.abs(fresh.pixels).sum(), self.trail
            family = type(fresh.network).__name__ + ", score only" * (not fresh.network.layers)
            self._note(f"map: {family}, {inspection.view.rule}")
            self.checked += 1

    def _check_gallery(self):
        """A row's score is what the model in use gives for that row's picture."""
        scores, chosen = self.session.gallery.scores, self.session.models.current
        picture = self.random.choice(scores.pictures)
        source, row = picture.item.source, picture.prediction
        if row and not (isinstance(source, Path) and self._saved in source.parents):
            image = picture_of(source, chosen.model.network.input).image
            fresh = chosen.model.score(image, chosen.task_name, row.classes)
            assert abs(fresh - row.score) < 1e-3, (source, row, fresh, self.trail)


def _memory():
    """What is in use: neither garbage, nor freed memory that the allocator still holds."""
    gc.collect()
    _return_free_memory()
    megabytes = psutil.Process().memory_info().rss / 2**20
    networks = sum(issubclass(type(each), Network) for each in gc.get_objects())
    return f"{megabytes:5.0f} MB {len(QApplication.allWidgets()):5} widgets {networks:3} networks"


def _say(line):
    print(line, flush=True)  # noqa: T201


def main(steps=10_000, seed=0):
    from tests.explorer.monkey_files import write_files

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["HMAX_EXPLORER_HOME"] = os.environ["HF_HOME"] = f"{folder}/home"
        files, app = write_files(Path(folder, "files")), launch._application()
        launch._collect_garbage_on(app)
        monkey, start = Monkey(files, folder, seed), time.monotonic()
        sys.excepthook = lambda _kind, error, _trace: monkey.crashes.append(error)
        faults = 0
        while monkey.steps < steps and faults < _MOST_FAULTS:
            try:
                monkey.run(min(500 - monkey.steps % 500, steps - monkey.steps))
            except Exception:
                _say(f"FAULT at step {monkey.steps}\n{traceback.format_exc()}")
                monkey.crashes.clear()
                faults += 1
            else:
                seconds = time.monotonic() - start
                _say(f"{monkey.steps:6} steps {seconds:5.0f} s {_memory()} {monkey.checked} maps")
        for what, count in [*sorted(monkey.reached.items()), ("faults", faults)]:
            _say(f"{count:6} {what}")
        monkey.session.close()
    return 1 if faults else 0


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["HMAX_EXPLORER_CALTECH_URL"] = "off"
    os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        sys.exit(main(*map(int, sys.argv[1:])))
    finally:
        sys.excepthook = sys.__excepthook__
