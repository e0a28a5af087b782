import re

import pytest

from core.data.label_edits import LabelEdit
from core.data.notebook import Notebook
from core.imaging.identity import Identity
from core.shortcuts.audit import inspection, running
from core.shortcuts.audit.cases import Case, summarise
from explorer.panels.map_check import MapCheckDialog
from explorer.state.requests import AddToTour, ComposePicture
from explorer.tabs.audit.donors import DonorReview
from explorer.widgets import dialogs
from explorer.widgets.outline_editor import OutlineEditor
from explorer.widgets.theme import apply_theme
from tests.explorer.driving import click, click_row, drag_along, hover_at, press, settle, wait_until
from tests.explorer.tabs.audit.steps import audit, detail, pick_more, planted, reject_first_donor


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "unseen/pictures"


@pytest.fixture
def tab(open_window, tmp_path):
    window = open_window(planted(tmp_path, "<b>planted"))
    window.tabs.switch_to("Audit")
    window.warnings = []
    window.session.messages.warned.connect(window.warnings.append)
    return window.tabs.current


@pytest.fixture
def audited(tab, folder, monkeypatch):
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: folder)
    assert tab.start.other_button.property("role") == "primary"
    click(tab.start.other_button)
    settle(tab)
    return detail(tab)


def headline(tab):
    return " ".join(tab.results.banner.headline.text().split())


def test_the_gallery_opens_pictures_and_never_mixes_them(audited):
    view = audited.results.case_view
    ranked = audited.run.shown.ranked()
    press(audited, "Right")
    assert view.name.text() == ranked[1].name
    assert view.map.layer_map is None
    assert not any(strip.donors for strip in view.strips)
    settle(audited)
    assert view.sums.text().count(f"{ranked[1].evidence.background:.2f}")
    click(view.explore_button)
    settle(audited)
    assert audited.session.explored.explained.why.score == pytest.approx(view.case.score, abs=1e-4)


def test_a_restored_audit_opens_on_the_picture_last_seen(audited, open_window):
    press(audited, "Right")
    name = audited.results.case_view.case.name
    audited.session.settings.save()
    later = open_window()
    later.tabs.switch_to("Audit")
    later.tabs.current.run.show(audited.run.results)
    assert (
        later.tabs.current.results.case_view.case.name == name != audited.run.shown.ranked()[0].name
    )


def test_a_positive_number_means_the_red_class_throughout_a_case(audited):
    view = audited.results.case_view
    for case in audited.run.shown.cases[::5]:
        audited.results.select_case(case.name)
        settle(audited)
        assert view.answer.text() == "+ is for chair, − for dalmatian"
        sums = re.findall(r"[+−]?\d+\.\d+", view.sums.text())
        assert sum(float(x.replace("−", "-")) for x in sums) == pytest.approx(case.score, abs=0.02)
        answers = (strip.grid.tile(n).caption for strip in view.strips for n in range(3))
        for words in (view.photo.title, *answers):
            assert "chair +" in words or "dalmatian −" in words
        assert view.strips[1].title.text() == f"On {case.rival} backgrounds: wrong on 5 of 5"


def test_a_rejected_donor_is_replaced_remembered_and_restored(audited):
    view = audited.results.case_view
    shown, donor = view.case.name, reject_first_donor(audited)
    assert view.case.name == shown
    assert donor not in view.strips[0].donors
    press(audited, "Ctrl+R")
    settle(audited)
    detail(audited)
    assert "1 donor rejected" in audited.results.banner.notes.text()

    second = reject_first_donor(audited)
    pick_more(audited, audited.results.banner, "Review Donors…")
    review = audited.findChild(DonorReview)
    assert review.rejected_names == {donor, second}
    for number in review.list.selected():
        click_row(review.list, number)
    click(review.apply_button)
    settle(audited)
    assert not audited.run.shown.rejected


def test_an_outline_drawn_on_the_spot_earns_a_verdict(tab, folder):
    sorted((folder.parent / "masks" / "chair").iterdir())[0].unlink()
    audit(tab.window(), folder / "chair")
    tab.results.select_case("chair/1.png")
    settle(tab)
    view = tab.results.case_view
    assert view.case.mask_kind != "file"
    pick_more(tab, view, "Draw Outline…")
    editor = tab.findChild(OutlineEditor)
    editor.activateWindow()
    wait_until(editor.isActiveWindow)
    settle(tab)
    press(editor, "B")
    drag_along(editor.canvas, [(0.2, 0.2), (0.5, 0.5), (0.8, 0.8)])
    press(editor, "Ctrl+S")
    wait_until(lambda: view.case.mask_kind == "drawn" and view.case.exchanges)
    assert summarise(tab.run.shown).without_mask == 0


def test_a_picture_goes_to_the_composer_and_the_tour_with_its_object(audited, monkeypatch):
    sent = []
    monkeypatch.setattr(audited.session, "go", sent.append)
    view = audited.results.case_view
    pick_more(audited, view, "Edit in Composer")
    pick_more(audited, view, "Add to Tour")
    settle(audited)
    assert [type(request) for request in sent] == [ComposePicture, AddToTour]
    assert (
        sent[0].mask.at_size(audited.run.shown.model.network.input) == view.case.mask.pixels
    ).all()
    assert [item.name for item in sent[1].scene.objects] == [view.case.sample.label]


def test_the_report_and_the_table_are_exported(audited, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *asked: tmp_path / asked[3])
    for keys in ("Ctrl+E", "Ctrl+Shift+E"):
        press(audited, keys)
        settle(audited)
    assert headline(audited) in (tmp_path / "audit.html").read_text("utf-8")
    assert len((tmp_path / "audit.csv").read_text("utf-8").splitlines()) == 11


def test_a_label_edit_costs_only_its_own_picture(audited, monkeypatch):
    window, first = audited.window(), audited.run.shown
    window.tabs.switch_to("Kernels")
    settle(window)
    study = window.tabs.current.study
    assert len(study.current.test.samples) == 10
    gone, moved = Identity.of(first.cases[-1]), Identity.of(first.cases[0])
    edits = {gone: LabelEdit(None), moved: LabelEdit("dalmatian", "chair")}
    window.session.notes.set_label_edits(edits)
    settle(window)
    assert (len(study.current.test.samples), audited.run.shown) == (9, first)
    whole = running.run_audit(
        first.root, first.model, masks=first.masks.folder, notebook=Notebook()
    )
    with monkeypatch.context() as patch:
        patch.setattr(running, "find_cases", None)
        window.tabs.switch_to("Audit")
        settle(window)
    for found, wanted in zip(audited.run.shown.cases, whole.cases, strict=True):
        assert (found.sample, found.outcome) == (wanted.sample, wanted.outcome)
        assert found.swing == pytest.approx(wanted.swing, abs=1e-5)
        assert [x.donor for x in found.exchanges] == [x.donor for x in wanted.exchanges] != []
    assert headline(audited).startswith("9 pictures")

    window.tabs.switch_to("Explore")
    window.session.notes.set_label_edits(dict.fromkeys(edits))
    given, run = [], inspection.map_in_workers
    monkeypatch.setattr(inspection, "map_in_workers", lambda *x: given.extend(x[1]) or run(*x))
    window.tabs.switch_to("Audit")
    settle(window)
    assert audited.run.shown.cases == first.cases
    explained = [each for each in given if not isinstance(each, Case)]
    assert explained == [first.cases[0].sample, first.cases[-1].sample]


def test_any_picture_can_have_its_map_checked(window):
    press(window, "K")
    assert window.tabs.current_name == "Explore"
    dialog = window.findChild(MapCheckDialog)
    settle(window)
    assert dialog.check.why.score == pytest.approx(window.session.explored.explained.why.score)
    dialog.rules.entries["sharp"].trigger()
    assert dialog.check.why.rule == "sharp"
    assert f"{dialog.check.prediction:.2f}" in dialog.headline.text()
    assert f"{dialog.check.agreement:.2f}" in dialog.sizes.text()
    hover_at(dialog.canvases[2], 0.25, 0.42)
    assert f"{abs(dialog.check.claimed[2, 1]):.2f} here" in dialog.detail.text()
    dot = max(range(30), key=lambda number: dialog.check.claims[number])
    assert dialog.dots[dot].x() == max(each.x() for each in dialog.dots)
    hover_at(dialog.plot, dialog.dots[dot].x(), dialog.dots[dot].y())
    assert f"{abs(dialog.check.claims[dot]):.2f} here" in dialog.detail.text()
    assert not dialog.grab().isNull()


def test_the_captions_of_exchanges_follow_the_theme(audited):
    def colours():
        shot = audited.results.case_view.strips[0].grid.grab().toImage()
        foot = range(shot.height() - 20, shot.height())
        return {shot.pixelColor(x, y).lightness() for x in range(shot.width()) for y in foot}

    apply_theme("dark")
    try:
        settle(audited)
        assert max(colours()) > 180
    finally:
        apply_theme("light")
