"""A folder's mistakes: counted, explained against the true class, and acted on."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest

import core
from core.base.geometry import Region
from core.gallery.overview import usual_answers
from explorer.panels.match_dialog import MatchDialog
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AuditFolder, FindMark, UseCounterexamples
from tests.explorer.driving import click, click_row, drag_along, press, settle, wait_until
from tests.explorer.tabs.explore.browsing import browse, heard, rows_of
from tests.explorer.tabs.training.steps import pick
from tests.imported import CHAIRS, DOG, coloured_grounds, many_class_model


@pytest.fixture
def folder(tmp_path):
    return coloured_grounds(tmp_path)


@pytest.fixture
def model(folder):
    """Afterwards, three of its chairs are filed as dalmatians."""
    model = many_class_model(folder)
    for number in range(3):
        shutil.move(folder / f"chair/{number}.png", folder / f"Dalmatians/c{number}.png")
    return model


def opened(open_window, folder, model):
    window = browse(open_window, folder, model_selection=ModelSelection(model, "many"))
    window.session.gallery.corrections.amend(model.task(), {"chair": list(CHAIRS)})
    settle(window)
    click(window.tabs.current.browser.summary.overview_button)
    settle(window)
    return window, window.tabs.current.overview


def listed(tallies):
    return [tallies.words(row) for row in range(tallies.count)]


def test_it_counts_and_leads_to_a_mistake_against_its_true_class(open_window, folder, model):
    window, page = opened(open_window, folder, model)
    assert listed(page.classes) == ["All classes: 13 of 16", "Dalmatians: 8 of 11", "chair: 5 of 5"]
    assert listed(page.confusions) == ["Dalmatians → folding chair: 3"]
    assert page.basis.text() == "13 of 16 pictures.\nLeft out, with no class: 1."
    click_row(page.confusions, 0)
    wait_until(lambda: page.grid.tile(1).image is not None)
    click_row(page.grid, 1)
    name = page.grid.words(1).split()[0]
    click(page.show_button)
    settle(window)
    shown, verdict = window.session.explored.explained, window.tabs.current.verdict
    assert (shown.picture.path, page.isVisible()) == (folder / name, False)
    assert shown.why.classes == (CHAIRS[0], DOG)
    assert shown.why.verdict.runner_up == CHAIRS[1]
    assert shown.why.score == pytest.approx(
        model.score(folder / name, None, (CHAIRS[0], DOG)), 1e-4
    )
    assert verdict.remark.text() == "Wrong: it is dalmatian."
    assert "now means" not in window.tabs.current.stage.hint.text()


def test_an_answer_that_no_other_folder_has_can_count_as_right(open_window, folder, model):
    window, page = opened(open_window, folder, model)
    click_row(page.confusions, 0)
    assert not page.accept_button.isVisible()
    window.session.gallery.corrections.amend(model.task(), {"chair": CHAIRS[1:]})
    settle(window)
    wait_until(page.accept_button.isVisible)
    click(page.accept_button)
    wait_until(lambda: "Dalmatians: 11 of 11" in listed(page.classes))


def test_mistakes_are_relabelled_or_offered_as_counterexamples(open_window, folder, model):
    window, page = opened(open_window, folder, model)
    window.session.requested.disconnect()
    requests = heard(window.session.requested)
    click(page.use_button)
    assert isinstance(requests[0], UseCounterexamples)
    assert sorted(path.name for path in requests[0].paths) == ["c0.png", "c1.png", "c2.png"]
    assert requests[0].truths == ("Dalmatians",) * 3
    pick(window, page.relabel_button.menu(), "chair")
    wait_until(lambda: page.grid.count == 2)
    assert listed(page.classes)[1:] == ["Dalmatians: 8 of 10", "chair: 6 of 6"]
    press(window, "Ctrl+Z")
    wait_until(lambda: page.grid.count == 3)


def test_training_pictures_are_counted_apart(open_window, folder, model):
    seen = core.open_picture(folder / "Dalmatians/c0.png").content_hash
    split = (core.SplitEntry("a.png", DOG, seen, held_out=False),)
    _, page = opened(open_window, folder, model.with_task(replace(model.task(), split=split)))
    assert (listed(page.classes)[0], page.grid.count) == ("All classes: 13 of 15", 2)
    click(page.parts.buttons["trained"])
    assert (listed(page.classes)[0], page.grid.count) == ("All classes: 0 of 1", 1)


def test_a_pair_leaves_the_list_alone_and_a_clicked_one_holds_for_one_picture(
    open_window, folder, model
):
    window = browse(open_window, folder, model_selection=ModelSelection(model, "many"))
    tab, explored = window.tabs.current, window.session.explored
    before, usual = rows_of(window), explored.explained.why.classes
    click_row(tab.top_classes, 3)
    settle(window)
    assert explored.explained.why.classes == (usual[0], tab.top_classes.names[3])
    assert "now means" in tab.stage.hint.text()
    for key in ("End", "Home"):
        press(window, key)
        settle(window)
        assert "now means" not in tab.stage.hint.text()
    assert explored.explained.why.classes == usual
    window.session.models.choose_classes(("thing 1", "thing 2"))
    settle(window)
    assert [(r.item, r.prediction.classes) for r in rows_of(window)] == [
        (r.item, r.prediction.classes) for r in before
    ]


def test_a_box_is_looked_for_across_the_folder(open_window, folder, model):
    window = browse(open_window, folder, model_selection=ModelSelection(model, "many"))
    window.session.requested.disconnect()
    requests, tab = heard(window.session.requested), window.tabs.current
    drag_along(tab.stage.view.canvases[0], [(0.26, 0.26), (0.74, 0.49)])
    settle(window)
    click(tab.inspector.evidence_page.test_button)
    path = window.session.explored.explained.picture.path
    assert requests == [FindMark(folder, path, Region(0.25, 0.25, 0.75, 0.5))]


def test_a_folder_whose_name_tells_nothing_is_matched_by_the_answers(open_window, folder):
    model = many_class_model(folder)
    (folder / "chair").rename(folder / "seats")
    window = browse(open_window, folder, model_selection=ModelSelection(model, "many"))
    window.session.requested.disconnect()
    requests = heard(window.session.requested)
    click(window.tabs.current.browser.invitation.button)
    settle(window)
    click(window.findChild(MatchDialog).apply_button)
    assert window.session.gallery.corrections.of(model.task()) == {"seats": [CHAIRS[0]]}
    assert requests == [AuditFolder(folder)]


def test_an_answer_that_is_rare_taken_or_as_common_elsewhere_is_not_suggested():
    planes = Counter(airliner=12, warplane=6, wing=1, sky=6, lion=5)
    answers = {"planes": planes, "birds": Counter(sky=5, crane=5), "junk": Counter("abcdefghijkk")}
    assert usual_answers("planes", answers, taken={"lion"}) == ("airliner", "warplane")
    assert usual_answers("junk", answers) == ()


def test_confusions_have_a_heading_only_while_there_are_some(open_window, folder, model):
    window, page = opened(open_window, folder, model)
    assert page.confused.text() == "Most frequent confusions"
    page.grid.selectAll()
    click(page.exclude_button)
    settle(window)
    wait_until(lambda: not page.confusions.count)
    assert not page.confused.text()
