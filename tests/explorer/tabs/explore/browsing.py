"""Opening drawn folders in Explore, and reading the gallery."""

from core.imaging.pictures import load_image
from explorer.state.model_selection import ModelSelection
from tests.drawn import small_model
from tests.explorer.driving import settle


def small_selection(classes=2):
    return ModelSelection(small_model(classes), f"Model of {classes}")


def browse(open_window, *paths, model_selection=None):
    window = open_window(model_selection or small_selection())
    window.opener.open(paths)
    settle(window)
    return window


def browser_of(window):
    return window.tabs.tab("Explore").browser


def rows_of(window):
    view = browser_of(window).view
    return [view.at(place) for place in range(view.count)]


def names_of(window):
    return [row.item.full_name for row in rows_of(window)]


def selected(window):
    (index,) = browser_of(window).view.selectedIndexes()
    return rows_of(window)[index.row()]


def core_score(model_selection, path, pair=None):
    image = load_image(path, model_selection.model.network.config.image_size)
    return model_selection.model.score(image, model_selection.task_name, pair)


def heard(signal):
    said = []
    signal.connect(said.append)
    return said


def choose(combo, text):
    combo.setCurrentText(text)
    assert combo.currentText() == text
    combo.activated.emit(combo.currentIndex())


def go_to(window, number):
    window.session.gallery.go_to(window.session.gallery.scores.pictures[number])


def current_number(window):
    return window.session.gallery.scores.pictures.index(window.session.gallery.current)
