from dataclasses import replace

import pytest

from core.base.text import signed
from core.model.maps import fitting_limit
from tests.drawn import drawn_folder
from tests.explorer.driving import press, settle
from tests.explorer.tabs.explore.browsing import browse, core_score, small_selection


def sides(window):
    """The pinned view, then the current one."""
    return window.tabs.current.stage.views[::-1]


def test_two_pictures_share_scale_layer_rule_and_camera(open_window):
    window = browse(open_window, drawn_folder())
    tab = window.tabs.current
    for keys in ("P", "End", "3", "R", "Ctrl++"):
        press(window, keys)
    settle(window)
    answers = [view.inspection.explained for view in sides(window)]
    assert [shown.picture.name for shown in answers] == ["00.png", "07.png"]
    assert {(s.maps[0].layer, s.why.rule) for s in answers} == {("c1", "decisive")}
    assert tab.stage.scales["c1"].high == max(fitting_limit(s.maps) for s in answers)
    for view, caption, shown in zip(sides(window), tab.comparison.captions, answers, strict=True):
        assert view.canvases[0].layer_map is shown.maps[0]
        assert view.canvases[0].camera.zoom == 1.5
        assert caption.picture.text().endswith(shown.picture.name)
        assert caption.verdict.text().endswith(signed(shown.why.score))
    assert abs(sides(window)[0].width() - sides(window)[1].width()) <= 1
    press(window, "P")
    settle(window)
    assert sides(window) == [tab.stage.view]
    assert tab.stage.view.width() == tab.stage.width()
    press(window, "P")
    settle(window)
    assert sides(window)[0].inspection.explained.picture.name == "07.png"


def test_the_pinned_picture_keeps_its_model_and_follows_the_pair(open_window):
    window = browse(open_window, drawn_folder())
    comparison, models = window.tabs.current.comparison, window.session.models
    press(window, "P")
    models.choose(replace(small_selection(3), classes=("rings", "bars")))
    settle(window)
    pinned, current = (view.inspection.explained for view in sides(window))
    assert pinned.why.classes == current.why.classes == ("rings", "bars")
    expected = -core_score(small_selection(2), pinned.picture.path)
    assert pinned.why.score == pytest.approx(expected, abs=1e-4)
    assert [caption.model.text() for caption in comparison.captions] == ["Model of 2", "Model of 3"]
    assert not comparison.warning.isVisible()
    models.choose_classes(("slants", "bars"))
    settle(window)
    assert comparison.warning.isVisible()
    assert "red means rings and blue means bars" in comparison.warning.text()


def test_a_lagging_map_is_never_read_by_the_new_legend(open_window):
    window = browse(open_window, drawn_folder(3), model_selection=small_selection(3))
    press(window, "P")
    settle(window)
    pinned, current = sides(window)
    mismatches = []

    def check():
        own, other = pinned.inspection.explained, current.inspection.explained
        if own and other and pinned.canvases and pinned.canvases[0].layer_map:
            same = own.why.classes == other.why.classes and own.request.view == other.request.view
            mismatches.append(not same)

    window.tabs.current.stage.refreshed.connect(check)
    for keys in ("End", "A", "4", "A", "Home"):
        press(window, keys)
        settle(window)
    assert mismatches
    assert not any(mismatches)
