import shutil

import numpy as np
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent, QGuiApplication

import core
from core.base.text import signed
from explorer import bundled
from explorer.shell.help import HelpPage
from explorer.widgets import dialogs
from explorer.widgets.images import to_qimage
from explorer.widgets.theme import DARK, theme
from tests.explorer.driving import LEFT, PLAIN, click, press, settle


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    window.dropEvent(QDropEvent(QPointF(600, 300), Qt.DropAction.CopyAction, mime, LEFT, PLAIN))
    settle(window)


def test_a_dropped_picture_is_explained(window, tmp_path):
    path = shutil.copy(bundled.cutouts()["dalmatian"].path, tmp_path / "dog & <b>.png")
    drop(window, path)
    verdict = window.tabs.current.verdict
    assert verdict.word.text() == "dalmatian"
    assert verdict.score.text() == signed(bundled.load_model().score(core.load_image(path)))


def test_a_dropped_model_is_used_and_a_foreign_one_refused(window, tmp_path):
    (tmp_path / "letter.hmax").write_text("Dear reader")
    drop(window, tmp_path / "letter.hmax")
    assert "letter.hmax: is not an HMAX Explorer model" in window.toasts.texts[0]
    assert window.session.explored.explained.why.classes == ("chair", "dalmatian")
    press(window, "Esc")
    assert not window.toasts.texts
    drop(window, shutil.copy(bundled.model_path("shapes"), tmp_path))
    assert window.session.explored.explained.why.classes == ("L", "inverted L")


def test_pasted_pixels_are_explained(window):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 7, 3), np.uint8)
    QGuiApplication.clipboard().setImage(to_qimage(pixels))
    press(window, "Ctrl+V")
    settle(window)
    QGuiApplication.clipboard().clear()
    np.testing.assert_array_equal(window.session.explored.explained.picture.rgba[..., :3], pixels)


def test_recent_files_theme_and_layout_are_remembered(window, open_window, monkeypatch):
    path = bundled.cutouts()["chair"].path
    monkeypatch.setattr(dialogs, "ask_files", lambda *_: [path])
    press(window, "Ctrl+O")
    window.menu_bar.set_look("theme", "dark")
    window.tabs.current.splitter.setSizes([0, 800, 450])
    settle(window)
    window.close()
    again = open_window()
    assert theme.colours is DARK
    assert again.tabs.current.splitter.sizes()[0] == 0
    again.opener.recent_menu.aboutToShow.emit()
    again.opener.recent_menu.actions()[0].trigger()
    settle(again)
    assert again.session.explored.explained.picture.path == path


def test_the_shortcut_list_is_read_from_the_menus(window):
    press(window, "Ctrl+/")
    text = window.findChild(HelpPage).page.toPlainText()
    assert all(words in text for words in ("Only This Part", "Ctrl+O", "Present the Tour", "Wheel"))


def test_an_unexpected_error_is_shown_logged_and_can_be_copied(window, home):
    window.session.jobs.details.run(lambda: {}["no such key"])
    settle(window)
    assert isinstance(window.crashes.pop(), KeyError)
    click(window.error_dialog.copy_button)
    assert "KeyError: 'no such key'" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()
    assert "Traceback" in (home / "data" / "errors.log").read_text()
    assert window.session.explored.explained is not None


def test_the_three_newest_messages_show_once_each(window):
    for text in "abcbd":
        window.session.messages.warn(text)
    assert window.toasts.texts == ["c", "b", "d"]


def test_the_list_of_models_keeps_its_highlight_while_it_reads_them(window):
    menu = window.model_controls.model_list
    menu.popup(window.pos())
    menu.setActiveAction(menu.actions()[2])
    settle(window)
    assert "reading" not in menu.actions()[2].text()
    assert menu.activeAction() is menu.actions()[2]
    menu.close()
