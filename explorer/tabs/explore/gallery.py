"""The list of pictures. Only the rows in view cost anything, however many there are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from PyQt6.QtCore import QModelIndex, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QAbstractItemView, QStyle

from core.base.text import capitalised, percent, printable, signed
from core.data.label_edits import LabelEdit
from core.gallery.collection import Item
from core.gallery.scoring import PictureData, Prediction
from core.model.task import Task
from explorer.jobs.worker import single_shot
from explorer.session.session import Session
from explorer.state.gallery import GalleryPicture, Order, arrange
from explorer.tabs.explore.thumbnails import Thumbnails
from explorer.widgets.controls import Restyler
from explorer.widgets.icons import icon
from explorer.widgets.images import to_qimage
from explorer.widgets.painted_list import PaintedList, paint_ground
from explorer.widgets.painting import MIDDLE, RIGHT, draw_fitted, smooth, write
from explorer.widgets.theme import theme

_LONGEST_NOTE = 300
_ROW_HEIGHT, _LINE = 56, 16
_MOST_PAINTED, _ROWS_AHEAD = 80, 8
_REARRANGE_MS = 400
_Move = QAbstractItemView.CursorAction
_STEPS = {_Move.MoveUp: -1, _Move.MoveLeft: -1, _Move.MoveDown: 1, _Move.MoveRight: 1}


@dataclass(frozen=True)
class GalleryRow:
    """All that a row shows."""

    item: Item
    prediction: Prediction | None
    failure: str
    starred: bool
    note: str
    edit: LabelEdit | None
    task: Task
    small: PictureData | None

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
            return f"wrong: is {self.task.short_name(said.filed)}", "warning"
        facts = []
        if said:
            verdict = ("", "undecided") if said.truth is None else ("right", "narrowly right")
            facts = [verdict[said.undecided], "trained on" * said.trained_on]
        return ", ".join(filter(None, facts)) or self.item.folder, "muted"

    def sentences(self) -> list[str]:
        """All that the row's marks stand for, in words."""
        lines, prediction = [printable(str(self.item.path or self.item.name))], self.prediction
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
        lines += [capitalised(self.remark)] * bool(self.remark)
        lines += ["Starred"] * self.starred
        return [*lines, f"Note: {self.note[:_LONGEST_NOTE]}"] if self.note else lines


def _painted(row: GalleryRow, state: QStyle.StateFlag, size: QSize, ratio: float) -> QPixmap:
    area, colours = QRectF(0, 0, size.width(), size.height()), theme.colours
    pixmap = QPixmap(size * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(QColor(colours.panel))
    frame = QRectF(5, 5, area.height() - 8, area.height() - 10)
    words = QRectF(frame.right() + 7, 4, area.width() - frame.right() - 13, theme.px(_LINE))
    with QPainter(pixmap) as painter:
        smooth(painter)
        paint_ground(painter, area, state)
        painter.setOpacity(0.45 if row.edit and row.edit.label is None else 1)
        if row.small and row.small.thumbnail is not None and not row.failure:
            draw_fitted(painter, frame, to_qimage(row.small.thumbnail))
        else:
            painter.fillRect(frame, QColor(colours.canvas))
        if row.failure:
            mark = icon("image-broken-variant", colours.warning)
            mark.paint(painter, frame.adjusted(10, 10, -10, -10).toRect())
        _paint_words(painter, words, row)
    return pixmap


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
        colour = colours.of_class(said.answer, row.task.fixed_pair or ("", ""), said.undecided)
        write(
            painter, room, printable(row.task.short_name(said.answer)), colour, bold=True, size=13
        )
    else:
        words, colour = ("Cannot be used", colours.warning) if row.failure else ("…", colours.muted)
        write(painter, line, words, colour)
    painter.setOpacity(1)
    colour = colours.warning if row.failure else getattr(colours, tint)
    write(painter, line.translated(0, step), printable(row.failure or footnote), colour, size=11)


class GalleryView(PaintedList):
    """The picture on show is among the selected ones; if it is not listed, none is selected."""

    arranged = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__("Pictures", "Click a picture, or use the arrow keys")
        self._gallery, self._notes = session.gallery, session.notes
        self._scores = session.gallery.scores
        self.order = Order()
        self.listed: list[GalleryPicture] = []
        self.thumbnails = Thumbnails(session, self)
        self._last_row = 0
        # Rows are kept as painted, as each call into Qt may have to wait for the interpreter lock.
        self._painted = lru_cache(_MOST_PAINTED)(_painted)
        self._soon = single_shot(self, self.rearrange)
        self.setSelectionMode(PaintedList.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(PaintedList.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setAutoScroll(False)
        self._gallery.moved.connect(self._follow_current)
        self._scores.changed.connect(self._follow_verdicts)
        self._scores.model_changed.connect(self.rearrange)
        self._notes.changed.connect(self.rearrange)
        self.chosen.connect(self._retry)
        self.selection_changed.connect(self._follow_selection)
        Restyler(self, self._painted.cache_clear)
        self.rearrange()

    def set_order(self, order: Order) -> None:
        """If the current picture is left out, the first that is listed takes its place."""
        self.order = order
        self.rearrange()
        if not self.selected():
            self.select(0)
        self.scrollTo(self.currentIndex())

    def rearrange(self) -> None:
        self._soon.stop()
        listed = arrange(self._scores.pictures, self.order, self._notes.entries)
        if listed != self.listed:
            selected, self.listed = self.selected_pictures(), listed
            self.set_count(len(listed))
            self._keep_selected(selected)
        self.refresh()
        self.arranged.emit()

    def selected_pictures(self) -> list[GalleryPicture]:
        return [self.listed[row] for row in self.selected()]

    def select_pictures(self, pictures: Sequence[GalleryPicture]) -> None:
        """The first of them becomes the current one, unless another of them is."""
        if self._gallery.current not in pictures:
            self._gallery.go_to(pictures[0])
        self._keep_selected(pictures)

    def at(self, row: int) -> GalleryRow:
        picture, scores = self.listed[row], self._scores
        entry, small = self._notes.entry(picture.identity), self.thumbnails.get(picture)
        known = picture.item, picture.prediction, picture.data.failure
        noted = entry.starred, entry.note, scores.edit_of(picture)
        return GalleryRow(*known, *noted, scores.classifier.task, small)

    def row_size(self) -> QSize:
        return QSize(0, theme.px(_ROW_HEIGHT))

    def words(self, row: int) -> str:
        return "\n".join(self.at(row).sentences())

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        pixmap = self._painted(self.at(row), state, area.size().toSize(), self.devicePixelRatioF())
        painter.drawPixmap(area.topLeft(), pixmap)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        rows = self.rows_in_view()
        self._scores.urgent[:] = wanted = self.listed[rows.start : rows.stop + _ROWS_AHEAD]
        self.thumbnails.want(wanted)
        if not self.listed and (viewport := self.viewport()):
            words = "No picture matches" + (" so far" if self._scores.count("waiting") else "")
            with QPainter(viewport) as painter:
                write(painter, QRectF(viewport.rect()), words, theme.colours.muted, MIDDLE, size=13)

    def moveCursor(self, cursorAction: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        page = max(self.height() // self.row_size().height(), 1)
        far = {_Move.MovePageUp: -page, _Move.MovePageDown: page}
        far |= {_Move.MoveHome: -self.count, _Move.MoveEnd: self.count}
        if (step := (_STEPS | far).get(cursorAction)) is None:
            return super().moveCursor(cursorAction, modifiers)
        if (row := self.currentIndex().row()) < 0:  # It has left the list, and the next moved up.
            row = self._last_row - (step > 0)
        return self._model.index(min(max(row + step, 0), self.count - 1), 0)

    def _follow_selection(self) -> None:
        rows, row = self.selected(), self.currentIndex().row()
        pictures = [self.listed[row]] if row in rows else self.selected_pictures()
        if pictures and self._gallery.current not in pictures:
            self._gallery.go_to(pictures[0])
        elif not pictures and row >= 0:  # The last one was deselected, or the click met no row.
            self._keep_selected(())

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

    def _keep_selected(self, pictures: Iterable[GalleryPicture]) -> None:
        """The current one, and these with it."""
        if self._gallery.current not in self.listed:
            self.select(-1)
            self.setCurrentIndex(QModelIndex())  # Or Qt would pick a row when the focus comes.
        else:
            self._last_row, wanted = self.listed.index(self._gallery.current), set(pictures)
            rows = [row for row, each in enumerate(self.listed) if each in wanted]
            self.select(self._last_row, *rows)

    def _retry(self, row: int) -> None:
        if self.listed[row] is self._gallery.current and self.listed[row].data.failure:
            self._gallery.go_to(self.listed[row])

    def _follow_verdicts(self) -> None:
        self.refresh()
        if not self.order.fixed and not self._soon.isActive():
            self._soon.start(_REARRANGE_MS)
        if self._soon.isActive() and not self._scores.count("waiting"):
            self.rearrange()

    def _follow_current(self) -> None:
        if self._gallery.current in self.selected_pictures():
            self._last_row = self.currentIndex().row()
        else:
            if self._gallery.current not in self.listed:  # It may just have joined.
                self.rearrange()
            self._keep_selected(())
        self.scrollTo(self.currentIndex())
