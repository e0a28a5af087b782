"""A seeded monkey for the whole window: python -m tests.explorer.monkey [STEPS] [SEED]

It clicks, types, drags, changes tabs and models and cancels at random, on drawn pictures in a
temporary home. After every step, whatever is on show must be true.
"""

import gc
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PyQt6 import sip
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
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
from explorer import bundled
from explorer.panels.stage.map_view import MapView
from explorer.state.explained import Frame
from explorer.widgets import dialogs
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.outline_model import DOWNLOAD
from tests import drawn
from tests.explorer.driving import LEFT, NO_BUTTON, PLAIN, mouse, wait_until

Key = Qt.Key
_KEYS = [
    *(Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down, Key.Key_PageDown, Key.Key_PageUp),
    *(Key.Key_Home, Key.Key_End, Key.Key_Tab, Key.Key_Escape, Key.Key_Delete, Key.Key_Return),
    *(Key(ord(letter)) for letter in "123456ABEHNOPRSWX,.[]+-"),
]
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
    def __init__(self, window, folder, seed, patch=setattr):
        self.window, self.session, self.random = window, window.session, random.Random(seed)
        self.trail, self.checked = [], 0
        self._folder = Path(folder)
        self._pictures = _pictures(self._folder / "pictures")
        self._models = [
            bundled.model_path(),
            bundled.model_path("shapes"),
            _small_model(self._folder),
        ]
        self._answer_dialogs(patch)
        moves = {
            self.use_control: 28, self.click_canvas: 10, self.drag: 12, self.press_key: 17,
            self.use_menu: 17, self.click_anywhere: 5, self.change_tab: 5, self.wheel: 2,
            self.change_model: 1.5, self.open_something: 1.5, self.cancel: 1,
        }  # fmt: skip
        self._moves, self._odds = list(moves), list(moves.values())

    def run(self, steps):
        for step in range(steps):
            (move,) = self.random.choices(self._moves, self._odds)
            self.trail = [*self.trail[-14:], move.__name__]
            move()
            QTest.qWait(self.random.choice([0, 0, 1, 5]))
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            for popup in QApplication.topLevelWidgets():
                if popup.isVisible() and popup.windowType() == Qt.WindowType.Popup:
                    popup.close()
            self._check_views()
            if step % 25 == 24:
                self._check_against_core()
            if self.window.crashes:
                raise AssertionError(f"step {step}, after {self.trail}") from self.window.crashes[0]
        self.cancel()
        wait_until(lambda: self.session.jobs.idle)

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
            click(control.viewport(), LEFT, pos=self._point(control.viewport()))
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
        self.window.opener.open([self.random.choice([*self._models, self._models[0]])])

    def open_something(self):
        self.window.opener.open(
            [self._any_file() if self.random.random() < 0.5 else self._pictures]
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
            entry = self.random.choice(entries)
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
        return self.random.choice(usable) if usable else None

    def _point(self, widget):
        return QPoint(
            self.random.randrange(max(widget.width(), 1)),
            self.random.randrange(max(widget.height(), 1)),
        )

    def _any_file(self):
        saved = sorted((self._folder / "saved").glob("*"))
        return self.random.choice(
            saved if saved and self.random.random() < 0.6 else sorted(self._pictures.glob("*/*"))
        )

    def _answer_dialogs(self, patch):
        (saved := self._folder / "saved").mkdir()
        choose = self.random.choice
        patch(dialogs, "ask_file", lambda *_: choose([None, self._any_file(), self._any_file()]))
        patch(dialogs, "ask_files", lambda *_: [self._any_file()])
        patch(dialogs, "ask_folder", lambda *_: choose([None, saved, *[self._pictures] * 4]))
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
            if inspection.view.measured:  # It waits for a drag to rest.
                wait_until(lambda waiting=inspection: not waiting.busy)
            assert not inspection.busy, self.trail
            if (shown := inspection.explained) is None:
                continue
            source, choice = inspection.source, inspection.model_selection
            size = choice.model.config.image_size
            if isinstance(source, Frame):
                image = core.picture_from_array(source.pixels, "", size).image
            else:
                image = shown.picture.image
                assert shown.request.source is source
            rule = None if inspection.view.measured else inspection.view.rule
            fresh = choice.model.explain(image, rule, choice.task_name, choice.classes)
            if shown.measured:
                assert (shown.measured.image == fresh.image).all(), self.trail
            assert abs(fresh.score - shown.why.score) < 1e-4, self.trail
            assert (
                np.abs(fresh.pixels - shown.why.pixels).sum() <= 0.02 * np.abs(fresh.pixels).sum()
            )
            self.checked += 1


def _pictures(folder):
    for kind in ("chair", "dalmatian"):
        (folder / kind).mkdir(parents=True)
        for number in range(5):
            source = bundled.resource_path(f"variety/{kind}-{number:02}.png")
            (folder / kind / f"<b>{number}.png").write_bytes(source.read_bytes())
    (folder / "chair" / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    return folder


def _small_model(folder):
    """Three classes, a bias and another input size: unlike the bundled ones in every way."""
    drawn.small_model(classes=3, bias=True).save(folder / "small.hmax")
    return folder / "small.hmax"


def main(steps=10_000, seed=0):
    from explorer.session.session import Session
    from explorer.shell.main_window import MainWindow

    app = QApplication(["monkey"])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["HMAX_EXPLORER_HOME"] = f"{folder}/home"
        window = MainWindow(Session())
        window.crashes = []
        window.session.messages.crashed.connect(window.crashes.append)
        sys.excepthook = lambda _kind, error, _trace: window.crashes.append(error)
        window.session.explored.show(bundled.welcome_picture_path())
        window.show()
        monkey, start = Monkey(window, folder, seed), time.monotonic()
        for done in range(0, steps, 500):
            monkey.run(min(500, steps - done))
            gc.collect()
            megabytes = psutil.Process().memory_info().rss / 2**20
            sys.stdout.write(
                f"{min(done + 500, steps):6} steps {time.monotonic() - start:5.0f} s "
                f"{megabytes:5.0f} MB {len(app.allWidgets()):5} widgets "
                f"{monkey.checked} maps checked\n"
            )
            sys.stdout.flush()
        window.session.close()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["HMAX_EXPLORER_CALTECH_URL"] = "off"
    try:
        main(*map(int, sys.argv[1:]))
    finally:
        sys.excepthook = sys.__excepthook__
