"""What an imported network needs of the tabs: many classes, other names, and a slow way back."""

import pytest

from tests.explorer.driving import wait_until
from tests.explorer.tabs.compose.steps import assert_true_to_the_export, drag
from tests.explorer.tabs.test_second_family import open_tab
from tests.tiny import TinyNetwork, tiny_model


def test_a_slow_way_back_waits_for_the_drag_to_rest(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(TinyNetwork, "slow_way_back", True)
    tab, answers = open_tab(open_window, tiny_model(), "Compose"), []
    inspection = tab.composition.inspection
    inspection.changed.connect(lambda: answers.append(inspection.explained))
    drag(tab, (470, 288), (400, 260), release=False)
    wait_until(lambda: not inspection.busy)
    draft, exact = answers[-2:]
    assert [each.maps[0].layer for each in (draft, exact)] == ["parts", "pixels"]
    total = draft.shares.backdrop + sum(draft.shares.objects.values())
    assert total == pytest.approx(draft.why.score - draft.why.bias, abs=1e-4)
    tab.composition.end_drag()
    assert_true_to_the_export(tab, tmp_path)
