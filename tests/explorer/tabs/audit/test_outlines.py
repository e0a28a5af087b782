import json
from dataclasses import replace

import pytest
from PyQt6.QtWidgets import QApplication

from core.base.files import content_hash
from core.data.notebook import Notebook
from core.imaging.outline import Outline
from core.imaging.pictures import open_picture
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.masks.files import save_mask
from core.masks.mask import resized
from core.reports.audit import report_html
from core.shortcuts.audit.cases import summarise
from core.shortcuts.audit.running import run_audit, stale_cases, with_masks
from explorer.cli import main
from explorer.state.model_selection import ModelSelection
from explorer.tabs.audit.review import ReviewSheet
from explorer.widgets import dialogs, outline_model
from explorer.widgets.outline_editor import OutlineEditor
from tests.core.masks.automatic.scenes import RED, YELLOW, disc, overlap, save
from tests.drawn import small_model
from tests.explorer.driving import click, click_at, drag_along, press, settle, wait_until
from tests.explorer.tabs.audit import steps

BALL, CLUTTER = disc(0.3, 0.5, 0.2), disc(0.72, 0.5, 0.2)


@pytest.fixture
def folder(tmp_path):
    """Four balls a class; one also has clutter, and a ninth picture is only grass."""
    for number in range(8):
        things = [(disc(0.3 + number / 20, 0.5, 0.2 + number % 3 / 20), RED)]
        label = ("bars", "rings")[number % 2]
        things += [(CLUTTER, YELLOW)] * (number == 0)
        save(tmp_path / f"photos/{label}/{number}.png", *things, seed=number)
    save(tmp_path / "photos/bars/grass.png")
    return tmp_path / "photos"


def activated(dialog):
    dialog.activateWindow()
    wait_until(lambda: QApplication.activeWindow() is dialog)
    return dialog


def test_from_no_masks_through_a_review_to_a_report(open_window, folder, monkeypatch):
    monkeypatch.setattr(outline_model, "outliner_at_hand", lambda _: None)
    monkeypatch.setattr(dialogs, "ask", lambda *_: outline_model.ROUGH)
    window = open_window(ModelSelection(small_model(), "small"))
    tab = steps.audit(window, folder)
    bar = tab.results.banner.outlines
    assert bar.better_button.isVisible()
    assert "1 with no clear object. Masks: 8 automatic but rough" in tab.results.banner.notes.text()
    before = tab.run.shown
    click(bar.review_button)
    sheet = activated(window.findChild(ReviewSheet))
    names = [case.name for case in sheet.cases]
    certainties = [case.automatic.certainty for case in sheet.cases]
    assert (names[0], certainties) == ("bars/grass.png", sorted(certainties))

    for key in ("A", "R", "R", "Ctrl+Z", "Return"):
        press(sheet, key)
    states = [sheet.standing(case).state for case in sheet.cases]
    assert (states[:4], sheet.case.name) == (
        ["left out", "rejected", "accepted", "to review"],
        names[3],
    )
    settle(tab)
    assert tab.run.shown is before
    press(sheet, "D")
    click(activated(sheet.findChild(OutlineEditor)).save_button)
    settle(tab)
    assert (sheet.standing(sheet.cases[3]).state, sheet.case.name) == ("drawn", names[4])
    press(activated(sheet), "Ctrl+Z")
    press(sheet, "Ctrl+Z")
    sheet.sheet.select(names.index("bars/0.png"))
    settle(tab)
    click_at(sheet.canvas, 0.72, 0.5)
    click(sheet.done_button)  # Before the outline has come back.
    settle(tab)
    audit = tab.run.shown
    corrected = audit.case("bars/0.png")
    assert corrected.mask_source == "rough automatic outline, corrected"
    assert overlap(Notebook().entry(corrected.content_hash).review.outline, BALL) > 0.8
    assert corrected.mask != before.case("bars/0.png").mask
    assert "Mask: rough automatic outline, corrected." in report_html(audit)
    assert summarise(audit).without_object == 1


def test_an_annotations_box_is_refined_on_request(folder, tmp_path):
    shape = {"label": "bars", "shape_type": "rectangle", "points": [[20, 32], [76, 88]]}
    labelme = {"imagePath": "0.png", "imageWidth": 160, "imageHeight": 120, "shapes": [shape]}
    (tmp_path / "boxes").mkdir()
    (tmp_path / "boxes/0.json").write_text(json.dumps(labelme), "utf-8")
    audit = run_audit(folder, small_model(), masks=tmp_path / "boxes", auto_masks=Outliner())
    masks = replace(audit.masks, automatic=AutomaticMasks(Outliner(), boxes=True))
    assert [case.name for case in stale_cases(audit, masks)] == ["bars/0.png"]
    box, refined = (each.case("bars/0.png") for each in (audit, with_masks(audit, masks)))
    assert (box.mask_kind, refined.mask_kind) == ("file", "automatic")
    truth = resized(BALL, 64, 64)
    assert overlap(refined.mask.pixels, truth) > 0.85 > overlap(box.mask.pixels, truth)


def test_the_editor_fits_a_dragged_box_to_its_object(window, folder, monkeypatch):
    monkeypatch.setattr(outline_model, "outliner_at_hand", lambda _: Outliner())
    editor = OutlineEditor(open_picture(folder / "bars/0.png"), window.session, window)
    editor.open()
    press(activated(editor), "B")
    drag_along(editor.canvas, [(0.56, 0.28), (0.88, 0.72)])
    press(editor, "F")
    settle(window)
    assert overlap(editor.canvas.sketch.outline(), CLUTTER) > 0.85
    click(editor.save_button)
    settle(window)


def test_drawn_wins_over_a_file_and_that_over_automatic(folder, tmp_path, capsys):
    small_model().save(tmp_path / "small.hmax")
    (tmp_path / "masks/bars").mkdir(parents=True)
    for name in ("0.png", "2.png"):
        save_mask(BALL, tmp_path / "masks/bars" / name)
    Notebook().set_outline(content_hash(folder / "bars/0.png"), Outline.box(0.1, 0.2, 0.5, 0.8))
    options = ["--model", tmp_path / "small.hmax", "--masks", tmp_path / "masks", "--json"]
    automatic = ["--auto-masks", "--outline-model", "none"]
    assert main([*map(str, ["audit", folder, *options, *automatic])]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    sources = [line["mask_source"] for line in lines]
    assert sources == ["drawn", "file", "automatic", "automatic", None, *["automatic"] * 4]
    assert "no clear object" in lines[4]["reason"]
