import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

from explorer.state.model_selection import ModelSelection
from tests.core.masks.encodings import IMAGES, OUTLINES
from tests.core.shortcuts.audit.test_inputs import MODEL, pets
from tests.explorer.driving import LEFT, click, press, settle
from tests.explorer.tabs.audit.steps import detail
from tests.explorer.tabs.training.steps import answer, open_training


@pytest.fixture
def audit(open_window, monkeypatch):
    window = open_window(ModelSelection(MODEL, "pets"))
    window.tabs.switch_to("Audit")

    def begin(folder):
        answer(monkeypatch, "ask_folder", folder)
        click(window.tabs.current.start.other_button)
        settle(window)
        return window.tabs.current

    return begin


def covered(page):
    return [each.mask.pixels.mean() for each in page.prepared.previews]


def test_two_readings_are_shown_and_one_must_be_chosen(audit, tmp_path):
    for number, each in enumerate(pets(tmp_path / "pets")):
        values = np.uint8([[1, 7], [7, 1]][number // 4])[each.pixels() * 1]
        Image.fromarray(values).save(each.file(tmp_path / "masks", ".png"))
    tab = audit(tmp_path / "pets")
    page = tab.masks
    assert page.isVisible()
    assert "more than one way" in page.problem.text()
    assert not page.start_button.isEnabled()
    assert max(covered(page)) > 0.75

    QTest.mouseClick(page.choices[2], LEFT, pos=QPoint(8, page.choices[2].height() // 2))
    settle(tab)
    assert (tab.search.results, page.choices[2].isChecked()) == (None, True)
    assert max(covered(page)) < 0.25
    click(page.start_button)
    settle(tab)
    assert detail(tab).results.isVisible()
    assert all(case.mask.pixels.mean() < 0.25 for case in tab.run.results.audit.cases)

    first = tab.search.results
    press(tab, "Ctrl+R")  # It does not ask again.
    settle(tab)
    assert tab.search.results is not first


def test_the_reading_is_said_and_other_masks_can_be_chosen(audit, tmp_path, monkeypatch):
    drawings = pets(tmp_path / "pets")
    IMAGES["ignored border"](drawings, tmp_path / "masks")
    tab = audit(tmp_path / "pets")
    page = tab.masks
    assert "255 is taken as an ignored border" in page.finding.text()
    before = covered(page)
    QTest.keyClicks(page.values, "0")
    QTest.keyClick(page.values, Qt.Key.Key_Return)
    settle(tab)
    assert all(np.greater(covered(page), before))

    (tmp_path / "empty").mkdir()
    answer(monkeypatch, "ask_folder", tmp_path / "empty")
    click(page.folder_button)
    settle(tab)
    assert "were looked for" in page.problem.text()
    answer(monkeypatch, "ask_file", OUTLINES["COCO runs"](drawings, tmp_path))
    click(page.file_button)
    settle(tab)
    assert "8 of 8 pictures (COCO) come from “instances.json”" in page.finding.text()
    assert covered(page) == before
    click(page.back_button)
    assert tab.start.isVisible()


def test_a_flat_folder_asks_for_its_labels(audit, tmp_path, monkeypatch):
    drawings = pets(tmp_path / "flat", "{number}.png")
    tab = audit(tmp_path / "flat")
    assert not tab.masks.start_button.isEnabled()
    answer(monkeypatch, "ask_file", OUTLINES["COCO polygons"](drawings, tmp_path))
    click(tab.masks.labels.button)
    settle(tab)
    click(tab.masks.start_button)
    settle(tab)
    assert sum(bool(case.exchanges) for case in detail(tab).run.shown.cases) == 8


def test_training_offers_a_csvs_column_and_encoding(open_window, tmp_path, monkeypatch):
    pets(tmp_path, "{number}.png")
    rows = [f"{n}.png;{('кошка', 'собака')[n // 4]};{n % 2}" for n in range(8)]
    (tmp_path / "l.csv").write_text("\n".join(["file;kind;odd", *rows]), "cp1251")
    window = open_window()
    setup = open_training(window, tmp_path, monkeypatch).setup
    for box, keys in ((setup.labels.column, "k"), (setup.labels.encoding, "Cy")):
        assert (box.isVisible(), setup.plan) == (True, None)
        QTest.keyClicks(box, keys)
        settle(window)
    assert setup.classes.ticked == ("кошка", "собака")
    assert "come from l.csv" in setup.summary.text()
