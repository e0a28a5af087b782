import pytest

from tests.explorer.driving import settle


@pytest.fixture
def tab(window):
    window.tabs.switch_to("Tour")
    settle(window)
    return window.tabs.current
