"""A bar for each part of a scene, and beside it the real score without that part."""

from dataclasses import dataclass

from PyQt6.QtCore import QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFont, QImage, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.text import signed
from core.scene import BACKDROP, PAINT, PartValues
from core.scene.attribution import parts
from explorer.panels.families.table import panels_of
from explorer.panels.scene.thumbnails import backdrop_thumbnail, paint_thumbnail, sprite_thumbnail
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.state.explained import ExplainedPicture
from explorer.widgets.controls import Note, Restyler, column, described, label, plain_tip, scrolling
from explorer.widgets.painting import LEFT, RIGHT
from explorer.widgets.theme import theme

_MOST_LINES_SHOWN = 6
_LEAST_LIMIT, _HEADROOM = 0.1, 1.15
_DRAFT = "While it moves, map and shares come from {}, which is coarse. The pixels follow."
_DIFFERENCE = (
    "“Without” is the real score with a part gone. Other parts can stand in, whatever its share."
)
_SHARE, _MEASURED_SHARE = "Share of the score", "Share of the map"
_BRIEFLY = "Without: real score with it gone (backdrop: mid-grey)"
_NO_SUM = "These shares do not add up to the score."
_CLOSE, _CLOSE_PART = 0.05, 0.25
"""A share agrees with a removal within this much, or within this part of it."""

_USUAL = 14


@dataclass(frozen=True)
class ShareLine:
    name: str
    share: float
    written: float | None
    """The share, rounded so that the column adds up. None while the map is unfinished."""
    part: int | None = None
    """None for a line that is no part of the scene."""
    without: float | None = None
    flips: bool = False
    """Whether the score without it favours the other class."""
    image: QImage | None = None
    hidden: bool = False

    @property
    def tested(self) -> bool:
        """Whether it has both a share and a score without it."""
        return not (self.hidden or self.written is None or self.without is None)


class ShareRows(QWidget):
    """Lines of one height, in columns that line up with those of an equally wide widget."""

    clicked = pyqtSignal(object)

    def __init__(self, font_size: int, heading: bool = False, bold: bool = False) -> None:
        super().__init__()
        self.lines: list[ShareLine] = []
        self.selected: int | None = None
        self.limit, self.title = 1.0, _SHARE
        self.spare = 0
        """Room to leave on the right, where the lines above have a scroll bar."""
        self._font_size, self._heading, self._bold = font_size, heading, bold
        Restyler(self, self._fit)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMouseTracking(True)

    def _fit(self) -> None:
        """A slide's large type is scaled with the slide instead."""
        self._unit = self._font_size if self._font_size > _USUAL else theme.px(self._font_size)
        self.line_height = round(self._unit * (1.4 if self._heading else 2))
        self.setFixedHeight(max(len(self.lines), 1) * self.line_height)

    def sizeHint(self) -> QSize:
        return QSize(22 * self._unit, self.height())

    def set_lines(self, lines: list[ShareLine], limit: float) -> None:
        if (lines, limit) != (self.lines, self.limit):
            same_names = _names(lines) == _names(self.lines)
            self.lines, self.limit = lines, limit
            self.setFixedHeight(max(len(lines), 1) * self.line_height)
            left = self._bars_left() if same_names else 0  # In a drag, only the numbers change.
            self.update(left, 0, self.width() - left, self.height())

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if event is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._heading:
                self._paint_heading(painter)
            for number, line in enumerate(self.lines):
                rect = self._rect(number)
                if rect.intersects(QRectF(event.rect())):
                    self._paint_line(painter, rect, line, event.rect().left() < self._bars_left())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if line := self._line_at(event):
            self.clicked.emit(line.part)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        line = self._line_at(event)
        self.setToolTip(plain_tip(describe(line) if line else ""))

    def _line_at(self, event: QMouseEvent | None) -> ShareLine | None:
        number = int(event.position().y() // self.line_height) if event else -1
        return self.lines[number] if 0 <= number < len(self.lines) else None

    def _rect(self, number: int) -> QRectF:
        return QRectF(0, number * self.line_height, self.width() - self.spare, self.line_height)

    def _columns(self, rect: QRectF) -> list[QRectF]:
        """Picture, name, bar, share, and the score without."""
        unit = self._unit
        free = rect.width() - 10.4 * unit
        columns, left = [], rect.left()
        for width in (2.1 * unit, 0.63 * free, 0.37 * free, 3.6 * unit, 4.4 * unit):
            columns.append(QRectF(left, rect.top(), width, rect.height()))
            left += width
        return columns

    def _bars_left(self) -> int:
        return int(self._columns(self._rect(0))[2].left())

    def _set_text(self, painter: QPainter, colour: str, bold: bool, size: float = 1) -> None:
        font = QFont(self.font())
        font.setPixelSize(round(self._unit * size))
        font.setBold(bold)
        painter.setFont(font)
        painter.setPen(QColor(colour))

    def _paint_heading(self, painter: QPainter) -> None:
        _, name, _, share, without = self._columns(self._rect(0))
        self._set_text(painter, theme.colours.muted, False, 0.88)
        painter.drawText(name.united(share), RIGHT, self.title)
        painter.drawText(without.adjusted(-9, 0, 0, 0), RIGHT, "If hidden")

    def _paint_line(self, painter: QPainter, rect: QRectF, line: ShareLine, named: bool) -> None:
        colours = theme.colours
        picture, name, bar, share, without = self._columns(rect)
        if self._bold:
            painter.fillRect(QRectF(0, 0, rect.width(), 1), QColor(colours.border))
        if line.part is not None and line.part == self.selected:
            _fill(painter, rect, colours.selected, 5)
        if named:
            name = name if line.part is not None or self._bold else name.united(picture)
            self._paint_name(painter, picture, name, line)
        self._paint_bar(painter, bar, line.share)
        self._set_text(painter, colours.of_sign(round(line.written or 0, 2)), True)
        painter.drawText(share, RIGHT, "–" if line.written is None else signed(line.written))
        if line.part is not None:
            self._paint_without(painter, without, line)

    def _paint_name(
        self, painter: QPainter, picture: QRectF, name: QRectF, line: ShareLine
    ) -> None:
        colours, size = theme.colours, 0.88 if line.part is None and not self._bold else 1
        if line.image is not None:
            side = picture.height() - 4
            tile = QRectF(picture.left() + 2, picture.top() + 2, side, side)
            paint_thumbnail(painter, tile, line.image)
        self._set_text(painter, colours.muted if line.hidden else colours.text, self._bold, size)
        room = int(name.width()) - 4
        text = painter.fontMetrics().elidedText(line.name, Qt.TextElideMode.ElideRight, room)
        painter.drawText(name.adjusted(2, 0, 0, 0), LEFT | Qt.TextFlag.TextSingleLine, text)

    def _paint_bar(self, painter: QPainter, room: QRectF, share: float) -> None:
        colours, middle = theme.colours, room.center()
        painter.fillRect(QRectF(middle.x(), room.top(), 1, room.height()), QColor(colours.border))
        length, thickness = share / self.limit * (room.width() / 2 - 1), 0.9 * self._unit
        bar = QRectF(middle.x() + 0.5, middle.y() - thickness / 2, length, thickness)
        _fill(painter, bar.normalized(), colours.of_sign(share), 2)

    def _paint_without(self, painter: QPainter, room: QRectF, line: ShareLine) -> None:
        colours = theme.colours
        if line.hidden or line.without is None:
            self._set_text(painter, colours.muted, False)
            painter.drawText(room, RIGHT, "hidden" if line.hidden else "…")
            return
        colour = colours.of_sign(line.without) if line.flips else colours.muted
        self._set_text(painter, colour, line.flips)
        painter.drawText(room, RIGHT, signed(line.without))


def describe(line: ShareLine) -> str:
    text = line.name if line.written is None else f"{line.name}: {signed(line.written)}"
    if line.without is None or line.hidden:
        return text
    change = "With plain mid-grey instead" if line.part == BACKDROP else "Without it"
    turn = ", which favours the other class" if line.flips else ""
    text += " of the score" * (line.written is not None)
    return f"{text}. {change}, the score is {signed(line.without)}{turn}."


def difference_words(line: ShareLine, score: float) -> str:
    """How a part's share differs from what taking it away does."""
    fall, gone = _fall(line, score), "on mid-grey" if line.part == BACKDROP else "without it"
    name = line.name if len(line.name) <= 24 else f"{line.name[:23]}…"
    opening, size = f"“{name}” has a share of {signed(line.written or 0)}", f"{abs(fall):.2f}"
    moves = f"{gone} the score moves"
    if _agrees(line, score):
        return f"{opening}, and {moves} about that far: by {size}, to {signed(line.without or 0)}."
    if abs(fall) <= _CLOSE or 0 < fall * line.share < line.share**2:
        return f"{opening}, but {moves} only {size}: what is left stands in for it."
    how = "" if fall * line.share > 0 or abs(line.share) <= _CLOSE else " the other way"
    return f"{opening}, but {moves} {size}{how}: the rest counts differently once it is gone."


def _fall(line: ShareLine, score: float) -> float:
    """Between the numbers as they are written."""
    return round(score, 2) - round(line.without or 0, 2)


def _agrees(line: ShareLine, score: float) -> bool:
    return abs(line.share - _fall(line, score)) <= max(_CLOSE, _CLOSE_PART * abs(line.share))


def _names(lines: list[ShareLine]) -> list[object]:
    return [(line.name, line.part, id(line.image), line.hidden) for line in lines]


def _fill(painter: QPainter, rect: QRectF, colour: str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(rect, radius, radius)


class ShareBars(QWidget):
    """Each part's share, and their sum. A click selects an object; `large` is for a projector."""

    def __init__(self, composition: Composition, large: bool = False) -> None:
        super().__init__()
        self._composition = composition
        self._limit = _LEAST_LIMIT
        size = 20 if large else _USUAL
        self.heading = ShareRows(size, heading=True)
        self.rows, self.total = ShareRows(size), ShareRows(size, bold=True)
        self.note = label(_DIFFERENCE, "muted" if large else "hint", wrap=True)
        self._large = large
        self.caution = Note("warning")
        self._area = scrolling(column(self.rows, None))
        table = column(self.heading, self._area, self.total, spacing=0)
        self.setLayout(column(table, self.note, self.caution, spacing=4))
        described(self, "Shares of the score", "Each part's share of the map, and their sum")
        self.rows.clicked.connect(self._select)
        composition.began.connect(self._forget_limit)
        composition.measured.connect(self._refresh)
        theme.changed.connect(self._refresh)
        composition.selected_changed.connect(self._show_selected)
        if bar := self._area.verticalScrollBar():
            bar.rangeChanged.connect(self._align_columns)
        self._refresh()

    def _forget_limit(self) -> None:
        self._limit = _LEAST_LIMIT

    def _refresh(self) -> None:
        explained = self._composition.inspection.explained
        lines = share_lines(explained, self._composition.removal_scores) if explained else []
        total = [ShareLine("Score", explained.why.score, explained.why.score)] if explained else []
        if lines:
            self._fit_limit(max(abs(line.share) for line in lines + total))
            self._area.setFixedHeight(min(len(lines), _MOST_LINES_SHOWN) * self.rows.line_height)
        self.rows.set_lines(lines, self._limit)
        self.total.set_lines(total, self._limit)
        why = explained.why if explained else None
        caution = panels_of(why.network).share_cautions.get(why.rule, "") if why else ""
        measured = explained is not None and explained.measured is not None
        caution = _NO_SUM if measured else caution
        if (title := _MEASURED_SHARE if measured else _SHARE) != self.heading.title:
            self.heading.title = title
            self.heading.update()
        self._explain()
        self.caution.setText(caution)

    def _explain(self) -> None:
        """In words, for the selected object, or else for the part whose share misleads most."""
        explained, words = self._composition.inspection.explained, ""
        if explained and explained.request.draft and explained.maps:
            words = _DRAFT.format(explained.maps[0].title)
        elif explained:
            score, lines = explained.why.score, [line for line in self.rows.lines if line.tested]
            chosen = [line for line in lines if line.part == self._composition.selected]
            unlike = [] if self._large else [line for line in lines if not _agrees(line, score)]
            if candidates := chosen or unlike:
                line = max(candidates, key=lambda each: abs(each.share - _fall(each, score)))
                words = difference_words(line, score)
        self.note.setText(words or (_BRIEFLY if self._large else _DIFFERENCE))

    def _fit_limit(self, longest: float) -> None:
        """As seldom as may be, so that a bar's length keeps its meaning."""
        if self._composition.dragging:
            self._limit = max(self._limit, longest)
        elif not self._limit / 2 <= longest <= self._limit:
            self._limit = max(longest * _HEADROOM, _LEAST_LIMIT)

    def _align_columns(self, _least: int, most: int) -> None:
        bar = self._area.verticalScrollBar()
        for rows in (self.heading, self.total):
            rows.spare = bar.sizeHint().width() if bar and most else 0
            rows.update()

    def _select(self, part: int | None) -> None:
        known = any(item.id == part for item in self._composition.scene.objects)
        self._composition.select(part if known else None)

    def _show_selected(self) -> None:
        rows = self.rows
        rows.selected = self._composition.selected
        self._explain()
        rows.update()
        for number, line in enumerate(rows.lines):
            if rows.selected is not None and line.part == rows.selected:
                half = rows.line_height // 2
                self._area.ensureVisible(0, number * rows.line_height + half, 0, half)


def share_lines(explained: ExplainedPicture, removal_scores: PartValues | None) -> list[ShareLine]:
    """From front to back, and then what lies on no pixel: together they make the score."""
    scene, why, shares = scene_of(explained), explained.why, explained.shares
    named = [
        *([(PAINT, "Paint", None, False)] if PAINT in parts(scene) else []),
        *((o.id, o.name, sprite_thumbnail(o.sprite), not o.visible) for o in scene.objects[::-1]),
        (BACKDROP, "Backdrop", backdrop_thumbnail(scene.backdrop), False),
    ]
    lines, written = [], written_shares(explained)
    for part, name, image, hidden in named:
        without = removal_scores.of(part) if removal_scores else None
        flips = without is not None and round(without, 2) * round(why.score, 2) < 0
        share, rounded = (shares.of(part), written.of(part)) if shares and written else (0, None)
        lines.append(ShareLine(name, share, rounded, part, without, flips, image, hidden))
    apart = {
        "Found elsewhere too": why.elsewhere,
        "No one spot": why.unplaced,
        "Model's bias": why.bias,
    }
    extra = [ShareLine(name, amount, amount) for name, amount in apart.items() if amount]
    return lines if explained.measured else lines + extra
