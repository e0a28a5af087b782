import shutil

import pytest
from PyQt6.QtCore import QPointF
from PyQt6.QtTest import QTest

from core.data.label_edits import LabelEdit
from core.model.model import Model
from core.shortcuts.audit.cases import summarise
from explorer.state.requests import AddToTour, AuditFolder, ComposePicture
from explorer.tabs.audit.donors import DonorReview
from explorer.tabs.audit.map_check import MapCheckDialog
from explorer.widgets import dialogs
from explorer.widgets.outline_editor import OutlineEditor
from tests.core.shortcuts.audit.planted import demo
from tests.explorer.driving import LEFT, click, drag_along, hover_at, press, settle, wait_until
from tests.explorer.tabs.audit.steps import next_steps, pick_more, planted, reject_first_donor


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
    return tab


def headline(tab):
    return " ".join(tab.results.banner.headline.text().split())


def click_item(view, row):
    QTest.mouseClick(
        view.viewport(), LEFT, pos=view.visualRect(view.model().index(row, 0)).center()
    )


def test_the_demo_finds_proves_and_mends(window, home, tmp_path, monkeypatch):
    made = demo().pictures.parent
    shutil.copytree(made, home / "cache" / made.name)
    window.session.go(AuditFolder(None))
    tab = window.tabs.current
    banner, view = tab.results.banner, tab.results.case_view
    settle(tab)
    assert headline(tab) == "24 pictures: 24 background-driven, 0 passing."
    assert banner.finding.text() == "The background decides the model's answers."
    assert next_steps(tab) == ["Mend the Model"]
    assert [tile.answer.split()[0] for tile in view.strip.tiles] == [
        *[view.case.sample.label] * 3,
        *[view.case.rival] * 3,
    ]
    click(view.explore_button)
    settle(tab)
    assert window.session.explored.explained.why.score == pytest.approx(view.case.score, abs=1e-4)

    window.tabs.switch_to("Audit")
    click(banner.mend_button)
    settle(tab)
    before, after = banner.bars.summaries.values()
    assert before.other.share < 0.1 < 0.9 < after.other.share
    assert banner.finding.text().startswith("Use the mended model")
    assert next_steps(tab) == ["Save Mended Model…"]
    assert window.minimumSizeHint().width() <= 1260
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "better.hmax")
    click(banner.save_button)
    settle(tab)
    assert window.session.models.current.name == "better"
    assert Model.load(tmp_path / "better.hmax").task().held_out_accuracy == after.right.share
    assert next_steps(tab) == ["Export Report…"]
    click(tab.results.which.buttons["before"])
    assert headline(tab).startswith("24 pictures: 24 back")


def test_the_gallery_and_the_plot_open_pictures_and_never_mix_them(audited):
    results, view = audited.results, audited.results.case_view
    ranked = audited.run.shown.ranked()
    press(audited, "Right")
    assert view.name.text() == ranked[1].name
    assert view.map.layer_map is None
    assert not any(tile.donor for tile in view.strip.tiles)
    settle(audited)
    assert abs(view.bars.values["Background"]) == ranked[1].evidence.background

    lone = min(ranked, key=lambda case: case.evidence.object + case.evidence.rim)
    click_item(results.gallery, (ranked.index(lone) + 1) % 3)
    click(results.views.buttons["plot"])
    settle(audited)
    plot, found = results.plot.view, lone.evidence
    at = plot.getViewBox().mapViewToScene(QPointF(found.object + found.rim, found.background))
    QTest.mouseClick(plot.viewport(), LEFT, pos=plot.mapFromScene(at))
    assert (view.case.name, view.isVisible()) == (lone.name, True)


def test_a_restored_audit_opens_on_the_picture_last_seen(audited, open_window):
    press(audited, "Right")
    name = audited.results.case_view.case.name
    audited.session.settings.save()
    later = open_window()
    later.tabs.switch_to("Audit")
    later.tabs.current.run.restore(audited.run.results, mended=False)
    assert (
        later.tabs.current.results.case_view.case.name == name != audited.run.shown.ranked()[0].name
    )


def test_a_positive_number_means_the_red_class_throughout_a_case(audited):
    view = audited.results.case_view
    for case in audited.run.shown.cases[::5]:
        audited.results.gallery.select_case(case.name)
        settle(audited)
        assert view.answer.text() == "+ is for chair, − for dalmatian"
        assert sum(view.bars.values.values()) == pytest.approx(case.score, abs=1e-4)
        for words in (view.photo.title, *(tile.answer for tile in view.strip.tiles)):
            assert "chair +" in words or "dalmatian −" in words
        assert view.strip.titles[1].text() == f"On {case.rival} backgrounds: wrong on 5 of 5"


def test_a_rejected_donor_is_replaced_remembered_and_restored(audited):
    view = audited.results.case_view
    shown, donor = view.case.name, reject_first_donor(audited)
    assert view.case.name == shown
    assert donor not in [tile.donor for tile in view.strip.tiles]
    press(audited, "Ctrl+R")
    settle(audited)
    assert "1 donor rejected" in audited.results.banner.notes.text()

    pick_more(audited, audited.results.banner, "Review Donors…")
    review = audited.findChild(DonorReview)
    click_item(review.list, review.list.selectedIndexes()[0].row())
    click(review.apply_button)
    settle(audited)
    assert not audited.run.shown.rejected


def test_an_outline_drawn_on_the_spot_earns_a_verdict(tab, folder):
    sorted((folder.parent / "masks" / "chair").iterdir())[0].unlink()
    tab.session.go(AuditFolder(folder / "chair"))
    settle(tab)
    assert "1 without a mask" in tab.results.banner.notes.text()
    press(tab, "End")
    settle(tab)
    view = tab.results.case_view
    assert "no mask" in view.reason.text()
    pick_more(tab, view, "Draw Outline…")
    editor = tab.findChild(OutlineEditor)
    editor.activateWindow()
    wait_until(editor.isActiveWindow)
    settle(tab)
    press(editor, "B")
    drag_along(editor.canvas, [(0.2, 0.2), (0.5, 0.5), (0.8, 0.8)])
    press(editor, "Ctrl+S")
    wait_until(lambda: view.case.exchanges)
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


def test_mending_asks_for_the_training_pictures(audited, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(dialogs, "ask", lambda *question: asked.append(question[2]) or "yes")
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path / "all/pictures")
    click(audited.results.banner.mend_button)
    settle(audited)
    assert "10 pictures" in asked[0]
    assert audited.run.shows_mended

    click(audited.results.case_view.explore_button)
    assert audited.session.models.current.name == "<b>planted (mended)"
    del asked[:]
    monkeypatch.setattr(dialogs, "ask", lambda *question: asked.append(question[2]) or "Discard")
    assert audited.window().close()
    assert asked == ["The model “<b>planted (mended)” has not been saved."]


def test_a_wrong_folder_or_a_cancel_leaves_the_findings(audited, tmp_path):
    results = audited.run.results
    (tmp_path / "empty").mkdir()
    audited.session.go(AuditFolder(tmp_path / "empty"))
    settle(audited)
    assert "no folder of pictures" in audited.window().warnings[0]
    assert audited.window().toasts.texts
    audited.session.go(AuditFolder(tmp_path / "all/pictures"))
    assert not audited.window().toasts.texts
    click(audited.job_bar.cancel_button)
    settle(audited)
    assert audited.run.results is results
    assert audited.results.banner.mend_button.isEnabled()


def test_label_edits_count_once_the_tab_is_shown_again(audited):
    window, first = audited.window(), audited.run.shown
    window.tabs.switch_to("Kernels")
    settle(window)
    study = window.tabs.current.study
    assert len(study.current.test.samples) == 10
    window.session.notes.set_label_edits({first.cases[0].content_hash: LabelEdit(None)})
    settle(window)
    assert (len(study.current.test.samples), audited.run.shown) == (9, first)
    window.tabs.switch_to("Audit")
    settle(window)
    assert headline(audited).startswith("9 pictures")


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
    assert not dialog.grab().isNull()
