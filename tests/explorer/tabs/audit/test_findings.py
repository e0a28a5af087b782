"""From a folder to findings, calls, a mended model and a report."""

import threading

import numpy as np
import onnx
import onnxruntime
import pytest
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import core
from core.base.geometry import Region
from core.data.label_edits import LabelEdit
from core.imaging.identity import Identity
from core.model.model import Model, model_digest
from core.shortcuts import searching
from core.shortcuts.audit import planting
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AuditFolder, FindMark, UseCounterexamples
from tests.core.shortcuts import stamped
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.core.shortcuts.audit.test_report import Page
from tests.explorer.driving import click, press, settle, wait_until
from tests.explorer.tabs.audit.steps import next_steps, search
from tests.explorer.tabs.training.steps import answer, command
from tests.networks import COLOURS, colour_network, import_in_process, write_colours
from tests.tiny import tiny_model

NAME = "<b a='1'>Seal & co"
FIND_MARKS = searching._Search.test_marks


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "pictures"


@pytest.fixture
def own(open_window, tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(), 12)
    return open_window(ModelSelection(model, "mine", tmp_path / "mine.hmax"))


def cards(tab):
    return list(tab.findings.cards.values())


def test_a_stamp_is_found_named_tried_mended_and_reported(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(searching._Search, "test_marks", FIND_MARKS)
    stamped.write(tmp_path)
    (tmp_path / "pictures/dark/broken.png").write_text("")
    window = open_window(ModelSelection(stamped.gauge_model(stamp=1), "mine", tmp_path / "a.hmax"))
    tab = search(window, tmp_path / "pictures")
    card, panel = cards(tab)[0], tab.findings.panel
    assert card.where.text() == "in 12 of 16 light pictures, and no dark"
    assert "could not be read: broken.png" in tab.findings.scope.text()
    assert card.verdict.text() == "The model relies on it"
    assert "dark → light" in card.twins.toolTip().split("\n")[0]
    assert (next_steps(tab), panel.mend_button.isEnabled()) == ([], False)
    assert window.minimumSizeHint().width() <= 1260

    click(card.decisions["should_not_matter"])
    click(card.name)
    QTest.keyClicks(QApplication.focusWidget(), NAME)
    assert next_steps(tab) == ["Mend the Model"]
    click(card.compose_button)
    settle(window)
    composition = window.tabs.current.composition
    assert [each.name for each in composition.scene.objects] == [NAME]
    assert composition.inspection.explained.why.label == "light"
    assert abs(composition.scene.objects[0].centre[1] / composition.scene.size[1] - 0.5) > 0.25

    window.tabs.switch_to("Audit")
    click(panel.mend_button)
    settle(tab)
    mended = tab.search.results.mended
    assert tab.findings.advice.headline.text() == "Use the mended model"
    assert "had not learned from" in tab.findings.advice.method.text()
    click(tab.findings.advice.use_button)
    assert window.session.models.current.whole_model is mended.model
    assert next_steps(tab) == ["Save the Mended Model…"]
    answer(monkeypatch, "ask_save_path", tmp_path / "better.hmax")
    click(panel.save_button)
    settle(tab)
    saved = Model.load(tmp_path / "better.hmax")
    assert model_digest(saved) == model_digest(mended.model)
    assert next_steps(tab) == ["Export the Report…"]

    answer(monkeypatch, "ask_save_path", tmp_path / "shortcuts.html")
    press(tab, "Ctrl+E")
    settle(tab)
    page = Page((tmp_path / "shortcuts.html").read_text("utf-8"))
    said = [NAME, card.where.text(), card.proof.text(), "What to do", mended.judgement.sentence]
    assert sorted(said, key=page.text.index) == said
    added = card.finding.experiment.added
    assert page.text.count(f"{added.count} of {added.total}") >= 2  # The card and the table.
    assert not any("a" in attributes for _, attributes in page.tags)
    assert ("dark/broken.png" in page.text, str(tmp_path) in page.text) == (True, False)


def test_the_demo_runs_with_its_own_model_and_masks(window, monkeypatch):
    monkeypatch.setattr(planting, "_KERNELS", 10)
    monkeypatch.setattr(searching._Search, "has_enough", lambda _: False)
    found = search(window, None).search.results.found
    assert (len(found.samples), found.task.split != ()) == (96, True)
    assert all(found.masks.plan.places.values())
    assert not window.tabs.current.findings.again_button.isVisible()


def test_cards_come_as_they_are_found_and_stay_after_a_cancel(own, folder, monkeypatch):
    cancelled, real = threading.Event(), searching.search_shortcuts

    def slowly(*arguments, **options):
        for found in real(*arguments, **options):
            yield found
            cancelled.wait(60 * bool(found.findings))

    monkeypatch.setattr("explorer.session.shortcuts.search_shortcuts", slowly)
    own.session.go(AuditFolder(folder))
    tab = own.tabs.current
    wait_until(lambda: any(card.isVisible() for card in cards(tab)))
    click(cards(tab)[0].decisions["part_of_object"])
    first = cards(tab)[0].finding.id
    click(tab.job_bar.cancel_button)
    cancelled.set()
    settle(tab)
    assert first in tab.findings.cards
    assert "stopped" in tab.findings.outdated.text()

    click(tab.findings.again_button)
    settle(tab)
    assert tab.search.results.found.complete
    assert not tab.findings.again_button.isVisible()
    assert tab.findings.cards[first].decisions["part_of_object"].isChecked()
    assert not tab.findings.panel.mend_button.isEnabled()


def test_a_wrong_folder_leaves_the_findings_and_changes_are_pointed_out(own, folder, tmp_path):
    tab, session = search(own, folder), own.session
    results = tab.search.results
    (tmp_path / "empty").mkdir()
    search(own, tmp_path / "empty")
    assert "no folder of pictures" in own.toasts.texts[0]
    session.notes.set_label_edits({Identity.of(results.found.task.split[0]): LabelEdit(None)})
    settle(tab)
    assert tab.findings.outdated.text() == "Labels have changed since this search."
    session.models.choose(ModelSelection(tiny_model(), "other"))
    assert "“other”" in tab.findings.outdated.text()
    assert tab.search.results is results

    card = next(each for each in cards(tab) if each.finding.kind == "background")
    click(card.detail_button)
    settle(tab)
    assert (tab.results.isVisible(), len(tab.run.shown.cases)) == (True, 23)
    press(tab, "Esc")
    press(tab, "Esc")
    click(card.pictures_button)
    settle(tab)
    assert session.models.current.name == "mine"
    assert {each.item.source for each in session.gallery.scores.pictures} == set(
        card.finding.pictures
    )


def test_a_box_and_picked_mistakes_join_the_search(own, folder):
    picked = folder / "chair/1.png", folder / "dalmatian/1.png"
    own.session.go(UseCounterexamples(folder, picked, ("chair", "dalmatian")))
    settle(own)
    tab = own.tabs.current
    before = set(tab.findings.cards)
    own.session.go(FindMark(folder, picked[0], Region(0.3, 0.25, 0.7, 0.75)))
    settle(own)
    (boxed,) = (each.finding for each in cards(tab) if each.finding.id not in before)
    assert (boxed.boxed.picture, before < set(tab.findings.cards)) == (picked[0], True)

    panel = tab.findings.panel
    assert (panel.use.isChecked(), panel.strip.model().rowCount()) == (True, 2)
    click(panel.mend_button)
    settle(own)
    assert "2 counterexamples" in tab.findings.advice.method.text()
    assert "mine (mended)" in [each.name for each in own.session.kept_models.unsaved]


def test_a_mended_network_is_exported_and_so_is_any_by_save_as(open_window, tmp_path, monkeypatch):
    import_in_process(monkeypatch)
    onnx.save(colour_network(), tmp_path / "net.onnx")
    model = core.import_network(tmp_path / "net.onnx", COLOURS[::-1], "bytes", bgr=True)
    window = open_window(ModelSelection(model, "colours", tmp_path / "colours.hmax"))
    tab = search(window, write_colours(tmp_path / "pictures", 6))
    panel = tab.findings.panel
    answer(monkeypatch, "ask_folder", write_colours(tmp_path / "more", 7))
    click(panel.folder_button)
    click(panel.mend_button)
    settle(tab)
    assert next_steps(tab) == ["Export the Network…"]

    def named_for_red(name):
        red = np.zeros((1, 3, 12, 16), np.float32)
        red[:, 2] = 75
        session = onnxruntime.InferenceSession(tmp_path / name)
        return model.task().classes[session.run(["logits"], {"picture": red})[0].argmax()]

    for name in ("net.onnx", "mended.onnx"):
        answer(monkeypatch, "ask_save_path", tmp_path / name)
        click(panel.export_button)
        settle(tab)
    assert "was not replaced" in window.toasts.texts[0]
    assert next_steps(tab) == ["Export the Report…"]
    answer(monkeypatch, "ask_save_path", tmp_path / "same.onnx")
    command(window, "Save Model As…")
    settle(tab)
    assert [*map(named_for_red, ("net.onnx", "same.onnx", "mended.onnx"))] == [
        "blue",
        "blue",
        "red",
    ]
    assert window.session.models.current.path.name == "colours.hmax"
