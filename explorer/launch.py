"""The application's life: from the first explanation to the last worker."""

import gc
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

from PyQt6.QtCore import QTimer, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from core.workers import stop_workers
from explorer import bundled
from explorer.forced_exit import leave_keeping_work
from explorer.interruption import Interruption
from explorer.main_window import MainWindow
from explorer.preloading import Preloader
from explorer.screenshot import Screenshot, unattended
from explorer.session.models import bundled_choice, file_choice
from explorer.session.session import Session
from explorer.state.choice import Choice

_SWITCH_SECONDS = 0.001
_COLLECT_MS = 500
_GALLERY_DELAY_MS = 50


def launch(paths: list[Path], model: Path | None, task: str | None, screenshot: Path | None) -> int:
    choice = file_choice(model) if model else bundled_choice()
    if task:
        choice = choice.with_task(choice.model.task(task).name)
    app = _application()
    # Qt aborts if KeyboardInterrupt passes through it. Unlike `quit`, `exit` asks no questions.
    interruption = Interruption(lambda: QTimer.singleShot(0, app.exit))
    with interruption, unattended() if screenshot else nullcontext():
        window = _window(app, choice, welcome=not paths)
        shot = Screenshot(window, screenshot) if screenshot else None
        _open(window, paths)
        app.exec()
        if not window.session.closed:
            leave_keeping_work(window)
        stop_workers()
    if interruption.happened:
        return interruption.status
    return shot.status if shot else 0


def _application() -> QApplication:
    # Python's default lets a busy thread keep the window's thread waiting for 5 ms at every call.
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = QApplication(["hmax-explorer"])
    if app.platformName() == "offscreen":
        qInstallMessageHandler(_print_unless_idle_talk)
    return app


def _window(app: QApplication, choice: Choice, welcome: bool) -> MainWindow:
    session = Session(choice=choice)
    if welcome:
        session.explored.show(bundled.welcome_picture_path())  # Computed while the window is built.
    window = MainWindow(session)
    _catch_errors(session)
    _collect_garbage_on(app)
    _warm_up_after_first_explanation(session)
    return window


def _open(window: MainWindow, paths: list[Path]) -> None:
    session = window.session
    window.opener.open(paths)
    if session.explored.source is None and session.library.listing is None:
        session.explored.show(bundled.welcome_picture_path())
    window.show()
    window.activateWindow()  # Without a window manager, no shortcut would work otherwise.


def _print_unless_idle_talk(_kind: object, _context: object, words: str | None) -> None:
    if words and not words.startswith("This plugin does not support"):
        print(words, file=sys.stderr)  # noqa: T201


def _catch_errors(session: Session) -> None:
    """Otherwise PyQt aborts on an error in a slot, or pyqtgraph merely prints it."""
    sys.excepthook = lambda _kind, error, _trace: session.messages.fail(error)
    threading.excepthook = lambda report: session.messages.crashed.emit(report.exc_value)


def _collect_garbage_on(app: QApplication) -> None:
    """A widget that the collector frees on another thread crashes Qt, so collect on this one."""

    def collect() -> None:
        counts, limits = gc.get_count(), gc.get_threshold()
        due = [age for age in range(3) if counts[age] > limits[age]]
        if due:
            gc.collect(max(due))

    gc.disable()
    gc.freeze()
    timer = QTimer(app)
    timer.timeout.connect(collect)
    timer.start(_COLLECT_MS)


def _warm_up_after_first_explanation(session: Session) -> None:
    from core.network.compiled import warm_up

    def once() -> None:
        session.explored.changed.disconnect(once)
        warm_up(wait=False)
        QTimer.singleShot(_GALLERY_DELAY_MS, session.library.start)
        Preloader(session)

    session.explored.changed.connect(once)
