import shutil
from functools import partial

import pytest

from core.data.caltech import download_caltech, installed_caltech
from explorer.tabs.training import caltech
from explorer.tabs.training.caltech import CaltechDialog
from explorer.tabs.training.dialog import TrainingDialog
from explorer.tabs.training.duplicates import DuplicatesDialog
from tests.core.data.test_caltech import (
    SHA256,
    ZIP,
    no_way_out,  # noqa: F401
    server,  # noqa: F401
)
from tests.drawn import write_folder
from tests.explorer.driving import click, click_row, settle, wait_until
from tests.explorer.tabs.training.steps import answer, command, requests_of


@pytest.fixture
def fetch(open_window, server, monkeypatch):  # noqa: F811
    """Clicks Download, with the loopback server as the source."""

    def clicked(route):
        monkeypatch.setenv("HMAX_EXPLORER_CALTECH_URL", server + route)
        monkeypatch.setattr(caltech, "download_caltech", partial(download_caltech, sha256=SHA256))
        window = open_window()
        command(window, "Get Caltech101…")
        dialog = window.findChild(CaltechDialog)
        click(dialog.download_button)
        return window, dialog

    return clicked


def test_a_download_leads_on_to_the_gallery(fetch):
    window, dialog = fetch("/moved")
    requests = requests_of(window)
    settle(window)
    click(dialog.open_button)
    assert requests[0].paths == (installed_caltech(),)
    assert installed_caltech() in window.session.gallery.known_folders()


def test_a_cut_off_download_says_so_and_can_be_tried_again(fetch):
    window, dialog = fetch("/cut")
    settle(window)
    assert "cut off" in dialog.problem.text()
    assert dialog.download_button.isEnabled()


def test_a_stalled_download_can_be_cancelled(fetch):
    window, dialog = fetch("/stalled")
    wait_until(lambda: "Downloading" in dialog.job_bar.text.text())
    click(dialog.job_bar.cancel_button)
    settle(window)
    assert installed_caltech() is None
    assert not dialog.problem.isVisible()


def test_an_imported_archive_leads_on_to_training(open_window, tmp_path, monkeypatch):
    (tmp_path / "caltech-101.zip").write_bytes(ZIP)
    window = open_window()
    command(window, "Get Caltech101…")
    answer(monkeypatch, "ask_file", tmp_path / "caltech-101.zip")
    click(window.findChild(CaltechDialog).import_button)
    settle(window)
    click(window.findChild(CaltechDialog).train_button)
    assert window.findChild(TrainingDialog).isVisible()
    assert window.findChild(TrainingDialog).setup.chooser.name.text() == str(installed_caltech())


def test_duplicates_open_in_the_gallery(open_window, tmp_path, monkeypatch):
    root = write_folder(tmp_path / "set", {"bars": 3, "rings": 3})
    shutil.copy(root / "bars/01.png", root / "rings/stray.png")
    window = open_window()
    command(window, "Find Duplicates…")
    requests, dialog = requests_of(window), window.findChild(DuplicatesDialog)
    answer(monkeypatch, "ask_folder", root)
    click(dialog.chooser.button)
    settle(window)
    assert dialog.summary.text().startswith("1 group of duplicates among 7 pictures")
    tile = dialog.groups.tile(0)
    assert (tile.caption, tile.note) == ("bars/01.png", "rings/stray.png")
    wait_until(lambda: dialog.groups.tile(0).image is not None)
    click_row(dialog.groups, 0)
    assert requests[0].paths == (root / "bars/01.png", root / "rings/stray.png")
