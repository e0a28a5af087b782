from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from core.base.files import content_hash
from core.data.notebook import Entry, Notebook
from explorer.widgets import dialogs
from tests.drawn import drawn_folder, write_folder
from tests.explorer.driving import press, settle
from tests.explorer.tabs.explore.browsing import (
    browse,
    browser_of,
    choose,
    current_number,
    go_to,
    heard,
    names_of,
    rows_of,
)


def key(number):
    return content_hash(drawn_folder() / "bars" / f"{number:02}.png")


def type_note(window, text):
    press(window, "T")
    QTest.keyClicks(QApplication.focusWidget(), text)


def test_stars_and_notes_survive_quitting_and_a_moved_folder(open_window, tmp_path):
    folder = write_folder(tmp_path / "here", {"bars": 3})
    window = browse(open_window, folder)
    press(window, "Down")
    press(window, "S")
    type_note(window, "sees <b>pattern</b> 1")
    assert window.close()
    window = browse(open_window, folder.rename(tmp_path / "there"))
    marks = [(row.starred, row.note) for row in rows_of(window)]
    assert marks == [(False, ""), (True, "sees <b>pattern</b> 1"), (False, "")]
    choose(browser_of(window).order_bar.keep, "Starred")
    assert names_of(window) == ["bars/01.png"]
    assert browser_of(window).panel.note.toPlainText() == "sees <b>pattern</b> 1"


def test_text_stays_with_its_picture_when_the_user_moves_on(open_window):
    window = browse(open_window, drawn_folder())
    type_note(window, "first")
    press(window, "Down")
    assert current_number(window) == 0
    go_to(window, 1)
    QTest.keyClicks(QApplication.focusWidget(), "second")
    press(window, "Esc")
    press(window, "Down")
    press(window, "S")
    settle(window)
    stored = {key(0): Entry(note="first"), key(1): Entry(note="second"), key(2): Entry(True)}
    assert Notebook().entries() == window.session.notes.entries == stored


def test_another_windows_edit_is_kept(open_window):
    window = browse(open_window, drawn_folder())
    type_note(window, "mine")
    Notebook().set_note(key(0), "theirs")
    press(window, "Esc")
    settle(window)
    assert browser_of(window).panel.note.toPlainText() == "mine\n\ntheirs"
    assert Notebook().entry(key(0)).note == "mine\n\ntheirs"


def test_unsaved_notes_are_offered_for_export_and_import(open_window, home, tmp_path, monkeypatch):
    (home / "notebook.sqlite").mkdir(parents=True)
    monkeypatch.setattr("core.data.notebook.data_folder", lambda: home)
    window = browse(open_window, drawn_folder())
    warnings = heard(window.session.messages.warned)
    press(window, "S")
    settle(window)
    assert "could not be saved" in warnings[-1]
    type_note(window, "keep me")
    monkeypatch.setattr(dialogs, "ask", lambda *_: None)
    assert not window.close()
    monkeypatch.setattr(dialogs, "ask", lambda *_: "Export Notes…")
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "kept.sqlite")
    assert window.close()
    (home / "notebook.sqlite").rmdir()
    window = browse(open_window, drawn_folder())
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: tmp_path / "kept.sqlite")
    next(a for a in window.menu_bar.menus["File"].actions() if "Import N" in a.text()).trigger()
    settle(window)
    assert window.session.notes.entries == {key(0): Entry(True, "keep me")}
    assert browser_of(window).panel.note.toPlainText() == "keep me"


def test_a_damaged_notebook_is_reported(open_window, monkeypatch, home):
    home.mkdir(exist_ok=True)
    monkeypatch.setattr("core.data.notebook.data_folder", lambda: home)
    Notebook().set_star(key(0), True)
    whole = (home / "notebook.sqlite").read_bytes()
    (home / "notebook.sqlite").write_bytes(whole[:100] + b"\xff" * (len(whole) - 100))
    window = open_window()
    warnings = heard(window.session.messages.warned)
    window.session.notes.load()
    settle(window)
    assert "damaged" in warnings[0]
