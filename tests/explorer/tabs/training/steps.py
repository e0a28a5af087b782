"""Steps that the tests of models and training share."""

from PyQt6.QtTest import QTest

from explorer.tabs.training.dialog import TrainingDialog
from explorer.widgets import dialogs
from tests.explorer.driving import LEFT, click, click_row, press, settle


def entries(menu):
    return {entry.text().replace("&", "").split("\t")[0]: entry for entry in menu.actions()}


def pick(window, menu, text):
    menu.popup(window.pos())
    settle(window)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entries(menu)[text]).center())
    settle(window)


def command(window, text):
    pick(window, window.menu_bar.menus["Model"], text)


def answer(monkeypatch, question, value):
    """Returns the list of the questions asked."""
    asked = []
    monkeypatch.setattr(dialogs, question, lambda *words: asked.append(words) or value)
    return asked


def requests_of(window):
    requests = []
    window.session.requested.connect(requests.append)
    return requests


def click_item(view, item):
    QTest.mouseClick(view.viewport(), LEFT, pos=view.visualItemRect(item).center())


def toggle_class(dialog, name):
    picker = dialog.setup.classes
    click_row(picker.grid, list(picker.samples).index(name))


def open_training(window, folder, monkeypatch):
    press(window, "Ctrl+T")
    dialog = window.findChild(TrainingDialog)
    answer(monkeypatch, "ask_folder", folder)
    click(dialog.setup.chooser.button)
    settle(window)
    return dialog


def figures(page):
    """A training's percentages, by the first words of their captions."""
    shown = (each for each in page.figures if not each[0].isHidden())
    return {caption.text().split(":")[0]: number.text() for number, caption in shown}
