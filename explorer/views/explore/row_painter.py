"""How one row of the gallery looks."""

from PyQt6.QtCore import QModelIndex, QObject, QPoint, QRect, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPen, QPixmap
from PyQt6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from core.gallery.judging import Judgement
from core.phrases import signed
from core.printable import printable
from explorer.views.common.icons import icon
from explorer.views.common.images import MID_GREY
from explorer.views.common.theme import theme
from explorer.views.explore.rows import Row, Rows
from explorer.views.explore.thumbnails import Thumbnails

ROW_HEIGHT = 56
_THUMBNAIL = QSize(56, 46)
_MOST_PAINTED = 80
_MARK, _LINE = 14, 16
_MIDDLE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class RowPainter(QStyledItemDelegate):
    """Painted rows are kept: each call into Qt may have to wait for the interpreter lock."""

    def __init__(self, rows: Rows, thumbnails: Thumbnails, parent: QObject) -> None:
        super().__init__(parent)
        self._rows, self._thumbnails = rows, thumbnails
        self._painted: dict[object, QPixmap] = {}

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        row, area, ratio = (
            self._rows.at(index.row()),
            option.rect,
            option.widget.devicePixelRatioF(),
        )
        image = self._thumbnails.get(row.number)
        key = (row, image and image.cacheKey(), option.state, area.width(), ratio, theme.colours)
        pixmap = self._painted.pop(key, None) or _painted(row, image, option, ratio)
        self._painted[key] = pixmap
        if len(self._painted) > _MOST_PAINTED:
            del self._painted[next(iter(self._painted))]
        painter.drawPixmap(area.topLeft(), pixmap)


def _painted(row: Row, image: QImage | None, option: QStyleOptionViewItem, ratio: float) -> QPixmap:
    area = QRect(QPoint(), option.rect.size())
    pixmap = QPixmap(area.size() * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(QColor(theme.colours.panel))
    frame = QRect(QPoint(5, 5), _THUMBNAIL)
    words = QRect(frame.right() + 8, 4, area.right() - frame.right() - 13, _LINE)
    if not _has_third_line(row):
        words.translate(0, _LINE // 2)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        _paint_ground(painter, area, option.state)
        _paint_thumbnail(painter, frame, image, bool(row.failure))
        _paint_words(painter, words, row, option.font)
    return pixmap


def _class_colour(said: Judgement) -> str:
    """The colour that the winner's evidence has on the map, if it is one of the pair."""
    colours = theme.colours
    pair = dict(zip(said.classes, (colours.red, colours.blue), strict=True))
    return colours.muted if said.undecided else pair.get(said.label, colours.text)


def _has_third_line(row: Row) -> bool:
    remark = row.said and (row.said.truth or row.said.trained_on)
    return bool(row.failure or row.item.folder or remark)


def _paint_ground(painter: QPainter, area: QRect, state: QStyle.StateFlag) -> None:
    colours, flags = theme.colours, QStyle.StateFlag
    if state & (flags.State_Selected | flags.State_MouseOver):
        focused = state & flags.State_HasFocus
        painter.setPen(QPen(QColor(colours.accent)) if focused else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(
            QColor(colours.selected if state & flags.State_Selected else colours.hover)
        )
        painter.drawRoundedRect(QRectF(area).adjusted(0.5, 1.5, -0.5, -1.5), 6, 6)


def _paint_thumbnail(painter: QPainter, frame: QRect, image: QImage | None, broken: bool) -> None:
    if image is None or image.isNull() or broken:
        painter.fillRect(frame, QColor(theme.colours.canvas))
        if broken:
            mark = icon("image-broken-variant", theme.colours.warning)
            mark.paint(painter, frame.adjusted(12, 10, -12, -10))
        return
    size = image.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
    place = QRect(frame.topLeft(), size.expandedTo(QSize(1, 1)))
    place.moveCenter(frame.center())
    painter.fillRect(place, QColor(MID_GREY))
    painter.drawImage(place, image)


def _paint_words(painter: QPainter, line: QRect, row: Row, font: QFont) -> None:
    colours, said = theme.colours, row.said
    marks = [("star", colours.accent)] * row.starred
    marks += [("note-text-outline", colours.muted)] * bool(row.note)
    painter.setFont(font)
    name_room = _paint_marks(painter, line, marks)
    _write(painter, name_room, row.item.name, colours.text, Qt.TextElideMode.ElideMiddle)
    second, third = line.translated(0, _LINE), line.translated(0, 2 * _LINE)
    small, bold = QFont(font), QFont(font)
    small.setPixelSize(11)
    bold.setWeight(QFont.Weight.DemiBold)
    if row.failure:
        painter.setFont(small)
        painter.setPen(QColor(colours.warning))
        painter.drawText(second.united(third), Qt.TextFlag.TextWordWrap, _fit(painter, row, line))
        return
    painter.setFont(bold)
    if said:
        score = signed(said.score)
        side = colours.muted if said.undecided else colours.of_sign(said.score)
        painter.setPen(QColor(side))
        painter.drawText(second, _MIDDLE | Qt.AlignmentFlag.AlignRight, score)
        second.setRight(second.right() - painter.fontMetrics().horizontalAdvance(score) - 4)
    _write(painter, second, row.verdict, _class_colour(said) if said else colours.muted)
    painter.setFont(small)
    _paint_truth(painter, third, row)


def _paint_truth(painter: QPainter, line: QRect, row: Row) -> None:
    colours, said = theme.colours, row.said
    trained = [("school-outline", colours.muted)] if said and said.trained_on else []
    room = _paint_marks(painter, line, trained)
    if said and said.wrong:
        _write(painter, room, f"wrong: it is {said.truth}", colours.warning)
    elif said and (said.truth or said.trained_on):
        right = ["narrowly right" if said.undecided else "right"] if said.truth else []
        _write(painter, room, ", ".join(right + ["trained on"] * said.trained_on), colours.muted)
    else:
        _write(painter, room, row.item.folder, colours.muted, Qt.TextElideMode.ElideLeft)


def _fit(painter: QPainter, row: Row, line: QRect) -> str:
    """As much of the failure as two lines hold. The tooltip has it all."""
    room = int(1.6 * line.width())
    return painter.fontMetrics().elidedText(row.failure, Qt.TextElideMode.ElideRight, room)


def _paint_marks(painter: QPainter, line: QRect, marks: list[tuple[str, str]]) -> QRect:
    """From the right. Returns what is left of the line."""
    for place, (name, colour) in enumerate(marks, start=1):
        left = line.right() + 2 - place * (_MARK + 1)
        icon(name, colour).paint(painter, QRect(left, line.top() + 1, _MARK, _MARK))
    return line.adjusted(0, 0, -len(marks) * (_MARK + 1), 0)


def _write(
    painter: QPainter,
    room: QRect,
    text: str,
    colour: str,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    painter.setPen(QColor(colour))
    shown = painter.fontMetrics().elidedText(printable(text), cut, room.width())
    painter.drawText(room, _MIDDLE, shown)
