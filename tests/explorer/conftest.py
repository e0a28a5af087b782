import gc
import threading

import pytest
from PyQt6.QtCore import QCoreApplication, QEvent

from explorer import bundled
from explorer.session import atlas
from explorer.session.session import Session
from explorer.shell.main_window import MainWindow
from tests.explorer.driving import settle

_OUR_THREADS = {"interaction", "details", "files"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has settings and notes of its own."""
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def crops_wait(monkeypatch):
    """Cutting them costs a second in every window. A test that wants them sets this to 0."""
    monkeypatch.setattr(atlas, "DELAY_MS", 10**8)


@pytest.fixture(autouse=True)
def no_collecting_elsewhere():
    """As in the app: a widget that the collector frees on another thread crashes Qt."""
    gc.collect(1)
    gc.disable()
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()


@pytest.fixture
def no_marks(monkeypatch):
    """Looking for them costs seconds in every search."""
    monkeypatch.setattr("core.shortcuts.searching._Search.test_marks", lambda _: ())


@pytest.fixture
def open_window(qtbot, no_marks):
    """Opens real windows. A test fails on an unexpected error, or on a thread left running."""
    windows, crashes = [], []

    def opened(model_selection=None, size=(1280, 720), keeps_work=False):
        session = Session(model_selection=model_selection)
        if keeps_work:
            session.workspace.begin(restore=False)
        session.messages.crashed.connect(crashes.append)
        window = MainWindow(session)
        windows.append(window)
        window.crashes = crashes
        window.resize(*size)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return window

    yield opened
    for window in windows:
        for tab in window.tabs.built.values():
            tab.may_close = lambda: True
        window.model_controls.may_close = lambda: True
        window.close()
        window.deleteLater()
    qtbot.wait(1)
    assert not _OUR_THREADS & {thread.name.partition("_")[0] for thread in threading.enumerate()}
    if crashes:
        raise crashes[0]


@pytest.fixture
def window(open_window):
    """As at launch: the bundled model, with the welcome picture explained."""
    window = open_window()
    window.session.explored.show(bundled.welcome_picture_path())
    settle(window)
    return window
