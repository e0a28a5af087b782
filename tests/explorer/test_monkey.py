import pytest

from tests.explorer.monkey import Monkey


@pytest.mark.parametrize("seed", [1, 2])
def test_a_short_run_finds_no_fault(window, tmp_path, monkeypatch, seed):
    monkey = Monkey(window, tmp_path, seed, monkeypatch.setattr)
    monkey.run(300)
    assert monkey.checked
    assert len(window.tabs.built) > 2
