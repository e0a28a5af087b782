"""How much there is to learn, and the first minute."""

import re
import shutil
from collections import Counter

from PyQt6.QtWidgets import QLabel

from explorer import bundled
from explorer.shell.tabs import TABS
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AuditFolder
from explorer.tabs.training.importing.dialog import ImportDialog
from explorer.widgets import dialogs
from explorer.widgets.theme import theme
from tests.explorer.driving import click, click_at, settle
from tests.explorer.test_controls import own_controls
from tests.tiny import tiny_model


def menu_items(window):
    """A submenu counts as one."""
    entries = [each for menu in window.menu_bar.menus.values() for each in menu.actions()]
    return [each for each in entries if each.isVisible() and not each.isSeparator()]


def test_there_is_little_to_learn(window):
    assert sum(each.isVisible() for each in own_controls(window)) <= 18
    for name in TABS:
        window.tabs.switch_to(name)
        items = menu_items(window)
        assert len(items) <= 40, name
        items += [inner for each in items if each.menu() for inner in each.menu().actions()]
        items += window.model_controls.model_list.footer
        texts = Counter(each.text().replace("&", "") for each in items if each.text())
        assert max(texts.values()) == 1, texts.most_common(1)
    assert len(window.tabs.tab("Kernels").book.page_bar.buttons) <= 3


def test_no_exponent_shows_until_the_details_are_asked_for(window):
    tab = window.tabs.current
    page = tab.inspector.node_page

    def exponents():
        settle(window)
        texts = [each.text() for each in window.findChildren(QLabel) if each.isVisible()]
        texts += [*tab.stage.look_bar.legend.ticks(), page.child_table.rows.words(0)]
        return re.findall(r"\de[−-]\d", " ".join(texts))

    click_at(tab.stage.view.canvases[0], 0.68, 0.55)
    settle(window)
    click(page.step_button)
    for _ in range(2):
        assert not exponents()
        page.child_table.rows.chosen.emit(0)
    assert not exponents()
    click(tab.stage.look_bar.details)
    assert exponents()


def test_one_button_leads_from_a_network_through_a_folder_to_the_findings(
    window, tmp_path, monkeypatch
):
    invitation, session = window.tabs.current.browser.invitation, window.session
    click(invitation.button)
    assert window.findChild(ImportDialog).isVisible()
    window.findChild(ImportDialog).close()
    session.models.choose(ModelSelection(tiny_model(), "mine"))
    (tmp_path / "set" / "a").mkdir(parents=True)
    shutil.copy(bundled.welcome_picture_path(), tmp_path / "set" / "a")
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path / "set")
    click(invitation.button)
    settle(window)
    session.requested.disconnect()
    session.requested.connect((requests := []).append)
    assert invitation.button.text() == "Find Shortcuts"
    click(invitation.button)
    assert requests == [AuditFolder(tmp_path / "set")]


def test_the_text_size_changes_at_once_and_is_kept(window, open_window):
    word = window.tabs.current.verdict.word
    before = word.fontInfo().pixelSize()
    sizes = next(each.menu() for each in menu_items(window) if each.text() == "Text Size")
    sizes.actions()[1].trigger()
    settle(window)
    assert word.fontInfo().pixelSize() == round(1.25 * before)
    for name in ("Compose", "Explore"):
        window.tabs.switch_to(name)
        settle(window)
    assert (window.width(), window.height()) == (1280, 720)
    window.close()
    open_window()
    assert theme.scale == 1.25
