"""What the tests of the Audit tab share: a tiny model with a shortcut, and ways to drive it."""

import shutil

from PyQt6.QtWidgets import QPushButton

from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AuditFolder
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.explorer.driving import click_row, settle
from tests.explorer.tabs.training.steps import pick
from tests.tiny import tiny_model


def planted(root, name="planted", saved=True):
    """Writes all/pictures, and as unseen/pictures the held-out half, each beside its masks."""
    model = colour_shortcut(root / "all", tiny_model())
    shutil.copytree(root / "all", root / "unseen", ignore=shutil.ignore_patterns("[02468].png"))
    return ModelSelection(model, name, root / "planted.hmax" if saved else None)


def search(window, folder):
    window.session.go(AuditFolder(folder))
    settle(window)
    return window.tabs.current


def detail(tab):
    pick_more(tab, tab.findings, "Backgrounds, Picture by Picture")
    settle(tab)
    return tab


def audit(window, folder):
    return detail(search(window, folder))


def pick_more(tab, owner, text):
    assert owner.more_button.isVisible()
    pick(tab.window(), owner.more_button.menu(), text)


def next_steps(tab):
    """The buttons that stand out."""
    buttons = tab.findChildren(QPushButton)
    return [b.text() for b in buttons if b.isVisible() and b.property("role") == "primary"]


def reject_first_donor(tab):
    view = tab.results.case_view
    name, donor = view.case.name, view.strips[0].donors[0]
    click_row(view.strips[0].grid, 0)
    pick_more(tab, view, "Reject as a Donor")
    tab.results.select_case(name)
    settle(tab)
    return donor
