import pytest

from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from tests.drawn import small_model
from tests.explorer.driving import settle


@pytest.fixture
def open_composer(open_window):
    """By default with a small model, which is quick."""

    def opened(model=None, bundled=False, keeps_work=False):
        selection = None if bundled else ModelSelection(model or small_model(), "small")
        window = open_window(selection, keeps_work=keeps_work)
        window.tabs.switch_to("Compose")
        settle(window)
        return window.tabs.current

    return opened


@pytest.fixture
def tab(open_composer):
    return open_composer()


@pytest.fixture
def answers(monkeypatch):
    """The replies that dialogs will get, in order. An unexpected dialog fails the test."""
    replies = []
    for name in ("ask", "ask_save_path", "ask_file", "ask_files"):
        monkeypatch.setattr(dialogs, name, lambda *_: replies.pop(0))
    yield replies
    assert not replies
