"""Driving the window as a user does."""

import time

from PyQt6.QtCore import QEvent, QPointF, Qt
from PyQt6.QtGui import QKeySequence, QMouseEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        QTest.qWait(2)


def settle(window):
    """Wait until every worker and job is done, and nothing that they set off is left."""
    for _ in range(2):
        QTest.qWait(1)
        wait_until(lambda: window.session.jobs.idle)


def press(window, keys):
    """Type a shortcut, such as "Ctrl+Z", into whatever has the focus."""
    QTest.keySequence(QApplication.focusWidget() or window, QKeySequence(keys))


def click(widget):
    assert widget.isVisible()
    QTest.mouseClick(widget, LEFT)


def mouse(widget, kind, position, button=LEFT, held=LEFT, modifiers=PLAIN):
    """Unlike QTest, this keeps fractions of a pixel, as a scaled screen does."""
    position = QPointF(position)
    event = QMouseEvent(kind, position, widget.mapToGlobal(position), button, held, modifiers)
    QApplication.sendEvent(widget, event)


def hover_at(canvas, x, y):
    """`x` and `y` are in picture units, from 0 to 1."""
    mouse(canvas, QEvent.Type.MouseMove, canvas.to_widget(QPointF(x, y)), NO_BUTTON, NO_BUTTON)


def click_at(canvas, x, y):
    drag_along(canvas, [(x, y)])


def drag_along(canvas, points, release=True, modifiers=PLAIN):
    first, *rest = [canvas.to_widget(QPointF(*point)) for point in points]
    mouse(canvas, QEvent.Type.MouseButtonPress, first, modifiers=modifiers)
    for position in rest:
        mouse(canvas, QEvent.Type.MouseMove, position, NO_BUTTON, modifiers=modifiers)
    if release:
        mouse(
            canvas, QEvent.Type.MouseButtonRelease, (first, *rest)[-1], LEFT, NO_BUTTON, modifiers
        )


def click_row(view, row):
    """Of a list or a grid of tiles."""
    assert view.isVisible()
    view.scrollTo(view.model().index(row, 0))
    place = view.visualRect(view.model().index(row, 0)).center()
    QTest.mouseClick(view.viewport(), LEFT, pos=place)


def choose_entry(box, text):
    """In a combo box, as the user's own choice."""
    place = box.findText(text)
    assert place >= 0
    box.setCurrentIndex(place)
    box.activated.emit(place)


def place_of(grid, caption):
    return [grid.tile(place).caption for place in range(grid.count)].index(caption)
