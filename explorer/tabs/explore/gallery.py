"""The list of pictures. Only the rows in view cost anything, however many there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QRectF,
    Qt,
    pyqtSignal,
)
from PyQt6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PyQt6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from core.base.arrays import Ints
from core.base.text import percent, printable, signed
from core.data.label_edits import LabelEdit
from core.gallery.collection import Item
from core.gallery.scoring import Prediction
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import single_shot
from explorer.session.gallery import GalleryModel
from explorer.session.notes import Notes
from explorer.state.gallery import Order, arrange
from explorer.tabs.explore.thumbnails import Thumbnails
from explorer.widgets.controls import Restyler, described, plain_tip
from explorer.widgets.icons import icon
from explorer.widgets.painted_list import paint_ground
from explorer.widgets.painting import RIGHT, draw_fitted, smooth, write
from explorer.widgets.theme import theme

_ROOT = QModelIndex()
_LONGEST_NOTE = 300

_ROW_HEIGHT = 56
_MOST_PAINTED = 80
_LINE = 16

_ROWS_AHEAD = 8
_REARRANGE_MS = 400
_Key = Qt.Key
_SHIFT = Qt.KeyboardModifier.ShiftModifier
_STEPS: dict[int, int] = {_Key.Key_Up: -1, _Key.Key_Left: -1, _Key.Key_Down: 1, _Key.Key_Right: 1}
_PAGES: dict[int, int] = {_Key.Key_PageUp: -1, _Key.Key_PageDown: 1}
_ENDS: dict[int, int] = {_Key.Key_Home: -1, _Key.Key_End: 1}


@dataclass(frozen=True)
class GalleryRow:
    number: int
    item: Item
    prediction: Prediction | None
    failure: str
    starred: bool
    note: str
    edit: LabelEdit | None
    selected: bool
    colours: tuple[str, str]
    """The classes that are red and blue in every picture, if any are."""
    short_name: Callable[[str], str] = field(compare=False)
    """Of a class, without its synonyms."""

    @property
    def remark(self) -> str:
        """What the user did to its label, or else why it is listed."""
        if self.edit is None:
            return self.item.remark
        return "excluded" if self.edit.label is None else f"relabelled {self.edit.label}"

    def footnote(self) -> tuple[str, str]:
        """The row's last line, and the name of its colour."""
        said = self.prediction
        if self.remark:
            return self.remark, "accent" if self.edit else "warning"
        if said and said.truth and said.wrong:
            return f"wrong: is {self.short_name(said.filed)}", "warning"
        facts = []
        if said:
            verdict = ("", "undecided") if said.truth is None else ("right", "narrowly right")
            facts = [verdict[said.undecided], "trained on" * said.trained_on]
        return ", ".join(filter(None, facts)) or self.item.folder, "muted"

    def sentences(self) -> list[str]:
        """All that the row's marks stand for, in words."""
        source, prediction = self.item.source, self.prediction
        lines = [printable(str(source) if isinstance(source, Path) else self.item.name)]
        if prediction is None:
            lines.append(f"Cannot be used: {self.failure}" if self.failure else "Not scored yet")
        else:
            verb = "Undecided, leaning to" if prediction.undecided else "The model says"
            lines.append(f"{verb} {prediction.answer} ({percent(prediction.probability)})")
            lines.append(
                f"Score {signed(prediction.score)}: {' against '.join(prediction.classes)}"
            )
            if prediction.truth:
                lines.append(
                    f"{'Wrong' if prediction.wrong else 'Right'}: its class is {prediction.truth}"
                )
            if prediction.trained_on:
                lines.append("The model was trained on this picture")
        lines += [self.remark[:1].upper() + self.remark[1:]] * bool(self.remark)
        lines += ["Starred"] * self.starred
        return [*lines, f"Note: {self.note[:_LONGEST_NOTE]}"] if self.note else lines


class GalleryRows(QAbstractTableModel):
    def __init__(self, gallery: GalleryModel, notes: Notes, parent: QObject) -> None:
        super().__init__(parent)
        self._gallery, self._notes = gallery, notes
        self.numbers: Ints = np.arange(0)
        self.marked: set[int] = set()
        """The numbers of a selection of several; empty if only the current one is selected."""

    def list_these(self, numbers: Ints) -> None:
        """Only the change in length is announced: a reset would lose the place in the list."""
        old, new = len(self.numbers), len(numbers)
        if new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
        self.numbers = numbers
        if new != old:
            (self.endInsertRows if new > old else self.endRemoveRows)()

    def place_of(self, number: int) -> int | None:
        places = np.flatnonzero(self.numbers == number)
        return int(places[0]) if len(places) else None

    def at(self, place: int) -> GalleryRow:
        number, scores, notes = int(self.numbers[place]), self._gallery.scores, self._notes
        key, failure = scores.identities[number], scores.failures.get(number, "")
        item, prediction = scores.items[number], scores.predictions[number]
        classifier = self._gallery.scorer.classifier
        noted = notes.starred(key), notes.note(key), classifier.edit_of(item, key)
        marked, task = number in self.marked, classifier.task
        colours = task.fixed_pair or ("", "")
        return GalleryRow(
            number, item, prediction, failure, *noted, marked, colours, task.short_name
        )

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.numbers)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else 1

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip("\n".join(self.at(index.row()).sentences()))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return ". ".join(self.at(index.row()).sentences())
        return self.at(index.row()).item.name if role == Qt.ItemDataRole.DisplayRole else None


class RowPainter(QStyledItemDelegate):
    """Paints rows and keeps them: each call into Qt may have to wait for the interpreter lock."""

    def __init__(self, rows: GalleryRows, thumbnails: Thumbnails, parent: QObject) -> None:
        super().__init__(parent)
        self._rows, self._thumbnails = rows, thumbnails
        self._painted: dict[object, QPixmap] = {}

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        row, area = self._rows.at(index.row()), option.rect
        ratio = option.widget.devicePixelRatioF()
        image = self._thumbnails.get(row.number)
        key = (
            row,
            image and image.cacheKey(),
            option.state,
            area.width(),
            area.height(),
            ratio,
            theme.colours,
        )
        pixmap = self._painted.pop(key, None) or _painted(row, image, option, ratio)
        self._painted[key] = pixmap
        if len(self._painted) > _MOST_PAINTED:
            del self._painted[next(iter(self._painted))]
        painter.drawPixmap(area.topLeft(), pixmap)


def _painted(
    row: GalleryRow, image: QImage | None, option: QStyleOptionViewItem, ratio: float
) -> QPixmap:
    area = QRectF(0, 0, option.rect.width(), option.rect.height())
    pixmap = QPixmap(option.rect.size() * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(QColor(theme.colours.panel))
    frame = QRectF(5, 5, area.height() - 8, area.height() - 10)
    words = QRectF(frame.right() + 7, 4, area.width() - frame.right() - 13, theme.px(_LINE))
    with QPainter(pixmap) as painter:
        smooth(painter)
        selected = QStyle.StateFlag.State_Selected
        paint_ground(painter, area, option.state | selected if row.selected else option.state)
        painter.setOpacity(0.45 if row.edit and row.edit.label is None else 1)
        _paint_thumbnail(painter, frame, image, bool(row.failure))
        _paint_words(painter, words, row)
    return pixmap


def _paint_thumbnail(painter: QPainter, frame: QRectF, image: QImage | None, broken: bool) -> None:
    if image is None or image.isNull() or broken:
        painter.fillRect(frame, QColor(theme.colours.canvas))
        if broken:
            mark = icon("image-broken-variant", theme.colours.warning)
            mark.paint(painter, frame.adjusted(10, 10, -10, -10).toRect())
    else:
        draw_fitted(painter, frame, image)


def _paint_words(painter: QPainter, line: QRectF, row: GalleryRow) -> None:
    """The name, the answer with its probability, and a footnote."""
    colours, said, (footnote, tint) = theme.colours, row.prediction, row.footnote()
    step = line.height()
    line.translate(0, 0 if footnote or row.failure else step / 2)
    marks = ["star"] * row.starred + ["note-text-outline"] * bool(row.note)
    marks += ["school-outline"] * bool(said and said.trained_on)
    for place, name in enumerate(marks, start=1):
        square = QRectF(line.right() - place * step, line.top(), step, step).toRect()
        icon(name, colours.accent if name == "star" else colours.muted).paint(painter, square)
    room = line.adjusted(0, 0, -len(marks) * step, 0)
    write(painter, room, printable(row.item.name), colours.text, size=13)
    line.translate(0, step)
    if said:
        figure = percent(said.probability).replace("over ", ">").replace("under ", "<")
        write(painter, line, figure, colours.muted, RIGHT)
        room = line.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(f" {figure}"), 0)
        colour = colours.of_class(said.answer, row.colours, said.undecided)
        write(painter, room, printable(row.short_name(said.answer)), colour, bold=True, size=13)
    else:
        words, colour = ("Cannot be used", colours.warning) if row.failure else ("…", colours.muted)
        write(painter, line, words, colour)
    painter.setOpacity(1)
    colour = colours.warning if row.failure else getattr(colours, tint)
    write(painter, line.translated(0, step), printable(row.failure or footnote), colour, size=11)


class GalleryView(QTableView):
    """Lists the pictures, as a table of one column: a list view would lay out every row."""

    arranged = pyqtSignal()
    selection_changed = pyqtSignal()

    def __init__(self, gallery: GalleryModel, notes: Notes, jobs: Jobs) -> None:
        super().__init__()
        self._gallery, self._notes = gallery, notes
        self.order = Order()
        self.rows = GalleryRows(gallery, notes, self)
        self.thumbnails = Thumbnails(gallery, jobs, self)
        self._last_place = 0
        self._anchor: int | None = None
        """The picture from which Shift extends the selection."""
        self._soon = single_shot(self, self.rearrange)
        self._set_up()
        self._gallery.opened.connect(self._start_afresh)
        self._gallery.added.connect(self.rearrange)
        self._gallery.moved.connect(self._follow_current)
        self._gallery.scored.connect(self._follow_verdicts)
        self._notes.changed.connect(self.rearrange)
        self.thumbnails.arrived.connect(self._repaint)
        gallery.model_changed.connect(self.rearrange)
        self.rearrange()

    def set_order(self, order: Order) -> None:
        """If the current picture is left out, the first that is listed takes its place."""
        self.order = order
        self.rearrange()
        if self.rows.place_of(self._gallery.current) is None:
            self._go_to_place(0)
        self._follow_current()

    def rearrange(self) -> None:
        self._soon.stop()
        self.rows.list_these(arrange(self._gallery.scores, self.order, self._notes.entries))
        self._mark_current()
        self._repaint()
        self._ask_for_visible()
        self.arranged.emit()

    def selected(self) -> list[int]:
        """The numbers of the selected pictures. One that has left the list is not among them."""
        wanted = [] if self._gallery.visitor else list(self.rows.marked or [self._gallery.current])
        numbers: list[int] = self.rows.numbers[np.isin(self.rows.numbers, wanted)].tolist()
        return numbers

    def select_pictures(self, numbers: Sequence[int]) -> None:
        """The first of them becomes the current one, unless another of them is."""
        if self._gallery.current not in numbers or self._gallery.visitor:
            self._gallery.go_to(numbers[0])
        self._mark(set(numbers))

    def selectAll(self) -> None:
        self._mark(set(self.rows.numbers.tolist()))

    def move_by_key(self, event: QKeyEvent) -> bool:
        """Whether the key was one that moves through the pictures."""
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        page, everything = max(self.height() // theme.px(_ROW_HEIGHT), 1), len(self.rows.numbers)
        for keys, distance in ((_STEPS, 1), (_PAGES, page), (_ENDS, everything)):
            for key, direction in keys.items():
                if event.key() == key:
                    self.move_by(direction * distance)
                    return True
        return False

    def move_by(self, rows: int) -> None:
        place = self.rows.place_of(self._gallery.current)
        if place is None:  # It has just left the list, and the next one has moved up.
            place = self._last_place - (rows > 0)
        self._go_to_place(place + rows)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is None:
            return
        place, step = self.rows.place_of(self._gallery.current), _STEPS.get(event.key())
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        elif event.modifiers() & _SHIFT and step and place is not None:
            self._extend_to(min(max(place + step, 0), len(self.rows.numbers) - 1))
        elif not self.move_by_key(event):
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """The model says which row is current, so a click only asks it to move."""
        if not event or not (index := self.indexAt(event.position().toPoint())).isValid():
            return
        number = int(self.rows.numbers[index.row()])
        if event.modifiers() & _SHIFT:
            self._extend_to(index.row())
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            if marked := set(self.selected()) ^ {number}:
                stays = number not in marked and self._gallery.current in marked
                shown = number if number in marked else min(marked)
                self._gallery.go_to(self._gallery.current if stays else shown)
                self._mark(marked)
        elif event.button() != Qt.MouseButton.RightButton or number not in self.selected():
            self._gallery.go_to(number)
            self._mark(set())

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        """Dragging would select rows without showing them."""

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        """As for moves."""

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._ask_for_visible()

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self.scrollTo(self.currentIndex())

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
            words = "No picture matches" + (" so far" if self._gallery.scores.waiting else "")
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
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setShowGrid(False)
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None
        assert down is not None
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        Restyler(self, lambda: down.setDefaultSectionSize(theme.px(_ROW_HEIGHT)))
        across.hide()
        down.hide()

    def _go_to_place(self, place: int) -> None:
        if len(numbers := self.rows.numbers):
            number = int(numbers[min(max(place, 0), len(numbers) - 1)])
            if number != self._gallery.current or self._gallery.visitor:
                self._gallery.go_to(number)
            self._mark(set())

    def _extend_to(self, place: int) -> None:
        anchor = self._gallery.current if self._anchor is None else self._anchor
        start = self.rows.place_of(anchor)
        first, last = sorted((place, place if start is None else start))
        self._gallery.go_to(int(self.rows.numbers[place]))
        self._mark(set(self.rows.numbers[first : last + 1].tolist()), anchor)

    def _mark(self, numbers: set[int], anchor: int | None = None) -> None:
        self.rows.marked, self._anchor = numbers, anchor
        self._repaint()
        self.selection_changed.emit()

    def _start_afresh(self) -> None:
        ranked = any(item.remark for item in self._gallery.scores.items)
        self.order = Order(self.order.sort if self.order.fixed and not ranked else "listed")
        self._mark(set())
        self.rearrange()

    def _follow_verdicts(self) -> None:
        self._repaint()
        self._ask_for_visible()
        if not self.order.fixed and not self._soon.isActive():
            self._soon.start(_REARRANGE_MS)
        if self._soon.isActive() and not self._gallery.scores.waiting:
            self.rearrange()

    def _follow_current(self) -> None:
        if self._gallery.visitor or self._gallery.current not in self.rows.marked:
            self._mark(set())
        self._mark_current()
        self.scrollTo(self.currentIndex())

    def _mark_current(self) -> None:
        place = None if self._gallery.visitor else self.rows.place_of(self._gallery.current)
        if place is None:
            self.clearSelection()
            self.setCurrentIndex(QModelIndex())
        else:
            self._last_place = place
            self.setCurrentIndex(self.rows.index(place, 0))

    def _ask_for_visible(self) -> None:
        first = max(self.rowAt(0), 0)
        last = first + self.height() // theme.px(_ROW_HEIGHT) + _ROWS_AHEAD
        numbers = self.rows.numbers[first:last].tolist()
        self._gallery.scorer.prefer(numbers)
        self.thumbnails.want(numbers)

    def _repaint(self) -> None:
        if viewport := self.viewport():
            viewport.update()
