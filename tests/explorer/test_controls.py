"""What holds for every control of every tab."""

from collections import Counter

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from explorer.shell.help import shortcuts_of
from explorer.shell.tabs import TABS
from explorer.widgets import controls
from tests.explorer.driving import press, settle

CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
)


def own_controls(window):
    """Those that we made, rather than the parts that Qt builds them from."""
    for control in window.findChildren(CONTROLS):
        ancestors, parent = [], control.parent()
        while parent is not None:
            ancestors.append(parent)
            parent = parent.parent()
        if not isinstance(control, QHeaderView) and not any(
            isinstance(each, (*CONTROLS, QMenuBar)) for each in ancestors
        ):
            yield control


def test_every_tab_keeps_the_rules_for_controls(window):
    for number, name in enumerate(TABS, start=1):
        press(window, f"Ctrl+{number}")
        assert window.tabs.current_name == name
        settle(window)
        assert_every_control_has_a_name_a_tooltip_and_a_way_in_by_keyboard(window)
        assert_no_label_guesses_that_text_is_html(window)
        assert_no_two_entries_share_a_shortcut(window)
        assert_the_window_fits_a_small_screen(window)


def assert_every_control_has_a_name_a_tooltip_and_a_way_in_by_keyboard(window):
    for control in own_controls(window):
        which = (type(control).__name__, control.accessibleName(), control.parent())
        assert control.accessibleName(), which
        assert control.toolTip(), which
        grouped = isinstance(control, QAbstractButton) and control.group()  # Reached by arrows.
        assert grouped or control.focusPolicy().value & Qt.FocusPolicy.TabFocus.value, which


def assert_no_label_guesses_that_text_is_html(window):
    guessing = [
        each.text()
        for each in window.findChildren(QLabel)
        if each.textFormat() == Qt.TextFormat.AutoText
    ]
    assert not guessing


def assert_no_two_entries_share_a_shortcut(window):
    listed = shortcuts_of([*window.menu_bar.actions(), *window.actions()])
    counts = Counter(key for keys, _ in listed for key in keys.split("  or  "))
    assert [key for key, count in counts.items() if count > 1] == []


def assert_the_window_fits_a_small_screen(window):
    assert window.minimumSizeHint().width() <= 1280
    assert window.minimumSizeHint().height() <= 690


def test_a_mac_gets_its_own_keys_and_one_about_entry(open_window, monkeypatch):
    monkeypatch.setattr(controls, "native_keys", lambda keys: keys.replace("Ctrl+", "⌘"))
    window = open_window()
    for name in TABS:
        window.tabs.switch_to(name)
        settle(window)
    tips = [each.toolTip() for each in window.findChildren(QWidget)]
    assert [tip for tip in tips if "Ctrl" in tip] == []
    assert any("(⌘S)" in tip for tip in tips)
    entries = window.findChildren(QAction)
    heuristic, roles = QAction.MenuRole.TextHeuristicRole, QAction.MenuRole
    abouts = [each for each in entries if each.text().replace("&", "").startswith("About")]
    assert sorted(each.menuRole().name for each in abouts) == ["AboutRole", "NoRole"]
    assert not [each for each in entries if each.shortcuts() and each.menuRole() == heuristic]
    assert [each.text() for each in entries if each.menuRole() == roles.QuitRole] == ["&Quit"]
    deleting = [each for each in entries if QKeySequence("Del") in each.shortcuts()]
    assert len(deleting) > 1
    assert all(QKeySequence("Backspace") in each.shortcuts() for each in deleting)
