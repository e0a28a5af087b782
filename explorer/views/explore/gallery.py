"""The list of pictures. Only the rows in view cost anything, however many there are."""

from PyQt6.QtCore import QModelIndex, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QHeaderView, QTableView

from explorer.session.session import Session
from explorer.state.gallery_order import Order, arrange
from explorer.views.common.theme import theme
from explorer.views.common.widgets import described
from explorer.views.explore.row_painter import ROW_HEIGHT, RowPainter
from explorer.views.explore.rows import Rows
from explorer.views.explore.thumbnails import Thumbnails

_ROWS_AHEAD = 8
_REARRANGE_MS = 400
_Key = Qt.Key
_STEPS = {_Key.Key_Up: -1, _Key.Key_Left: -1, _Key.Key_Down: 1, _Key.Key_Right: 1}
_PAGES = {_Key.Key_PageUp: -1, _Key.Key_PageDown: 1}
_ENDS = {_Key.Key_Home: -1, _Key.Key_End: 1}


class Gallery(QTableView):
    """A table of one column: a list view would lay out every row."""

    arranged = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._library, self._notes = session.library, session.notes
        self.order = Order()
        self.rows, self.thumbnails = Rows(session, self), Thumbnails(session, self)
        self._last_place = 0
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self.rearrange)
        self._set_up()
        self._library.opened.connect(self._start_afresh)
        self._library.added.connect(self.rearrange)
        self._library.moved.connect(self._follow_current)
        self._library.scored.connect(self._follow_verdicts)
        self._notes.changed.connect(self.rearrange)
        self.thumbnails.arrived.connect(self._repaint)
        session.models.changed.connect(self.rearrange)
        self.rearrange()

    def set_order(self, order: Order) -> None:
        """If the current picture is left out, the first that is listed takes its place."""
        self.order = order
        self.rearrange()
        if self.rows.place_of(self._library.current) is None:
            self._go_to_place(0)
        self._follow_current()

    def rearrange(self) -> None:
        self._soon.stop()
        self.rows.list_these(arrange(self._library.ledger, self.order, self._notes.entries))
        self._mark_current()
        self._repaint()
        self._ask_for_visible()
        self.arranged.emit()

    def move_by_key(self, event: QKeyEvent) -> bool:
        """Whether the key was one that moves through the pictures."""
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        page, everything = max(self.height() // ROW_HEIGHT, 1), len(self.rows.numbers)
        for keys, distance in ((_STEPS, 1), (_PAGES, page), (_ENDS, everything)):
            for key, direction in keys.items():
                if event.key() == key:
                    self.move_by(direction * distance)
                    return True
        return False

    def move_by(self, rows: int) -> None:
        place = self.rows.place_of(self._library.current)
        if place is None:  # It has just left the list, and the next one has moved up.
            place = self._last_place - (rows > 0)
        self._go_to_place(place + rows)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and not self.move_by_key(event):
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """The library says which row is selected, so a click only asks it to move."""
        if event and (index := self.indexAt(event.position().toPoint())).isValid():
            self._library.go_to(int(self.rows.numbers[index.row()]))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        """Dragging would select rows without showing them."""

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        """As for moves."""

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._ask_for_visible()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """The summary beneath grows and shrinks, which must not push the current row out."""
        row = self.visualRect(self.currentIndex())
        was_whole = event and row.top() >= 0 and row.bottom() < event.oldSize().height()
        super().resizeEvent(event)
        if was_whole:
            self.scrollTo(self.currentIndex())
        self._ask_for_visible()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not len(self.rows.numbers) and (viewport := self.viewport()):
            words = "No picture matches" + (" so far" if self._library.ledger.waiting else "")
            with QPainter(viewport) as painter:
                painter.setPen(QColor(theme.colours.muted))
                painter.drawText(viewport.rect(), Qt.AlignmentFlag.AlignCenter, words)

    def _set_up(self) -> None:
        described(self, "Pictures", "Click a picture, or use the arrow keys")
        self.setModel(self.rows)
        self.setItemDelegate(RowPainter(self.rows, self.thumbnails, self))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setShowGrid(False)
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None
        assert down is not None
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        down.setDefaultSectionSize(ROW_HEIGHT)
        across.hide()
        down.hide()

    def _go_to_place(self, place: int) -> None:
        if len(numbers := self.rows.numbers):
            number = int(numbers[min(max(place, 0), len(numbers) - 1)])
            if number != self._library.current:
                self._library.go_to(number)

    def _start_afresh(self) -> None:
        self.order = Order(self.order.sort if self.order.fixed else "listed")
        self.rearrange()

    def _follow_verdicts(self) -> None:
        self._repaint()
        self._ask_for_visible()
        if not self.order.fixed and not self._soon.isActive():
            self._soon.start(_REARRANGE_MS)
        if self._soon.isActive() and not self._library.ledger.waiting:
            self.rearrange()

    def _follow_current(self) -> None:
        self._mark_current()
        self.scrollTo(self.currentIndex())

    def _mark_current(self) -> None:
        place = self.rows.place_of(self._library.current)
        if place is None:
            self.clearSelection()
            self.setCurrentIndex(QModelIndex())
        else:
            self._last_place = place
            self.setCurrentIndex(self.rows.index(place, 0))

    def _ask_for_visible(self) -> None:
        first = max(self.rowAt(0), 0)
        last = first + self.height() // ROW_HEIGHT + _ROWS_AHEAD
        numbers = self.rows.numbers[first:last].tolist()
        self._library.scorer.prefer(numbers)
        self.thumbnails.want(numbers)

    def _repaint(self) -> None:
        if viewport := self.viewport():
            viewport.update()
