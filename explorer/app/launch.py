"""The application's life: from the first explanation to the last worker."""

import gc
import secrets
import sys
import tempfile
import threading
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path

from PyQt6.QtCore import QTimer, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from core.base.errors import SaveError
from core.base.workers import stop_workers
from core.model.model import Model, rescue_model
from explorer import bundled
from explorer.app.interruption import Interruption
from explorer.app.screenshot import Screenshot, say, unattended
from explorer.jobs.worker import single_shot
from explorer.panels.families.table import panels_of
from explorer.session.models import RECENT_MODELS, select_bundled, select_file
from explorer.session.session import Session
from explorer.shell.main_window import MainWindow
from explorer.shell.tabs import TABS

MODULES = ("pyqtgraph", *(f"explorer.tabs.{name.lower()}.tab" for name in TABS))
_CALM_MS = 1000
_SWITCH_SECONDS = 0.001
_COLLECT_MS = 500
_GALLERY_DELAY_MS = 50


def leave_keeping_work(window: MainWindow) -> None:
    """All comes back as after a crash. Models that the workspace lacks join the recent ones."""
    if (session := window.session).closed:
        return
    window.hide()
    for tab in window.tabs.built.values():
        tab.rescue()
    session.workspace.write_now()
    for selection in session.kept_models.unsaved:
        if not session.workspace.holds(selection.whole_model):
            _keep_model(session, selection.whole_model)
    if not session.notes.settle():
        path = Path(tempfile.gettempdir()) / f"rescued-notes-{secrets.token_hex(4)}.sqlite"
        if session.notes.export_now(path):
            say(f"the unsaved notes were kept at {path}")
    session.close()


def _keep_model(session: Session, model: Model) -> None:
    try:
        path = rescue_model(model)
    except SaveError as error:
        say(error)
    else:
        session.settings.remember(RECENT_MODELS, path)
        say(f"the unsaved model was kept at {path}")


def launch(paths: list[Path], model: Path | None, task: str | None, screenshot: Path | None) -> int:
    model_selection = select_file(model) if model else select_bundled()
    if task:
        model_selection = model_selection.with_task(model_selection.model.task(task).name)
    with ExitStack() as stack:
        if screenshot:
            stack.enter_context(unattended())
        app = _application()
        # Qt aborts if KeyboardInterrupt passes through it. Unlike `quit`, `exit` asks no questions.
        interruption = Interruption(lambda: QTimer.singleShot(0, app.exit))
        stack.enter_context(interruption)
        session = Session(model_selection=model_selection)
        if not screenshot:
            session.workspace.begin(restore=not (paths or model or task))
        if not (paths or session.workspace.returning):  # Computed while the window is built.
            session.explored.show(bundled.welcome_picture_path())
        window = MainWindow(session)
        _catch_errors(session)
        _collect_garbage_on(app)
        _warm_up_after_first_explanation(session)
        shot = Screenshot(window, screenshot) if screenshot else None
        _open(window, paths)
        # At a logout, Windows ends the process without letting `exec` return.
        app.aboutToQuit.connect(partial(leave_keeping_work, window))
        app.exec()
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


def _open(window: MainWindow, paths: list[Path]) -> None:
    session = window.session
    window.opener.open(paths)
    if not (session.explored.source or session.gallery.listing or session.workspace.returning):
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
    def once() -> None:
        session.explored.changed.disconnect(once)
        panels_of(session.explored.network).warm_up()
        QTimer.singleShot(_GALLERY_DELAY_MS, session.gallery.scores.start)
        _preload_tabs(session)

    session.explored.changed.connect(once)


def _preload_tabs(session: Session) -> None:
    """Only in pauses: an import holds the interpreter lock, and keys lag."""
    waiting = list(MODULES)

    def import_next() -> None:
        if waiting and not calm.isActive():  # One at a time, so the user's files get in between.
            session.jobs.files.run(partial(import_module, waiting.pop(0)), imported)

    def imported(_module: object) -> None:
        gc.freeze()  # Modules live for good, and scanning them would stall every full collection.
        import_next()

    calm = single_shot(session, import_next)
    session.explored.changed.connect(calm.start)
    calm.start(_CALM_MS)
