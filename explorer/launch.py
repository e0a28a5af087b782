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
from explorer.preloading import preload_tabs
from explorer.screenshot import Screenshot, unattended
from explorer.session.models import bundled_choice, file_choice
from explorer.session.session import Session

_SWITCH_SECONDS = 0.001
_COLLECT_MS = 500
_GALLERY_DELAY_MS = 50
_PRELOAD_DELAY_MS = 1500


def launch(paths: list[Path], model: Path | None, task: str | None, screenshot: Path | None) -> int:
    with unattended() if screenshot else nullcontext():
        return _live(paths, model, task, screenshot)


def _live(paths: list[Path], model: Path | None, task: str | None, screenshot: Path | None) -> int:
    choice = file_choice(model) if model else bundled_choice()
    if task:
        choice = choice.with_task(choice.model.task(task).name)
    # Python's default lets a busy thread keep the window's thread waiting for 5 ms at every call.
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = QApplication(["hmax-explorer"])
    if app.platformName() == "offscreen":
        qInstallMessageHandler(_print_unless_idle_talk)
    session = Session(choice=choice)
    if not paths:
        session.explored.show(bundled.welcome_picture_path())  # Computed while the window is built.
    window = MainWindow(session)
    _catch_errors(session)
    _collect_garbage_on(app)
    _warm_up_after_first_explanation(session)
    shot = Screenshot(window, screenshot) if screenshot else None
    window.opener.open(paths)
    if session.explored.source is None and session.library.listing is None:
        session.explored.show(bundled.welcome_picture_path())
    window.show()
    window.activateWindow()  # Without a window manager, no shortcut would work otherwise.
    status = _run_until_closed(app, window)
    stop_workers()
    return status or (shot.status if shot else 0)


def _run_until_closed(app: QApplication, window: MainWindow) -> int:
    # Unlike `quit`, `exit` asks nothing, and also ends any question that is open.
    with Interruption(lambda: QTimer.singleShot(0, app.exit)) as interruption:
        app.exec()
        if not window.session.closed:
            leave_keeping_work(window)
    return interruption.status if interruption.happened else 0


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
        QTimer.singleShot(_PRELOAD_DELAY_MS, lambda: preload_tabs(session))

    session.explored.changed.connect(once)
