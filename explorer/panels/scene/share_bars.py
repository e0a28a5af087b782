"""A bar for each part of a scene, and beside it the real score without that part."""

from collections.abc import Mapping
from dataclasses import dataclass

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QStyle, QWidget

from core.base.text import printable, signed
from core.model.task import Verdict
from core.scene import BACKDROP, PAINT
from core.scene.attribution import parts
from explorer.panels.families.table import panels_of
from explorer.panels.scene.thumbnails import backdrop_thumbnail, sprite_thumbnail
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.state.explained import ExplainedPicture
from explorer.widgets.controls import Note, column, described, keep_fresh, label
from explorer.widgets.painted_list import PaintedList, paint_ground
from explorer.widgets.painting import LEFT, RIGHT, rounded, smooth, write
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, paint_tile

_MOST_LINES_SHOWN = 6
_LEAST_LIMIT, _HEADROOM = 0.1, 1.15
_DRAFT = "While it moves, map and shares come from {}, which is coarse. The pixels follow."
_DIFFERENCE = "“If hidden” is the real score with a part gone. Others can stand in for it."
_BRIEFLY = "If hidden: the real score (backdrop: mid-grey)"
_NO_SUM = "These shares do not add up to the score."
_CLOSE, _CLOSE_PART = 0.05, 0.25
"""A share agrees with a removal within this much, or within this part of it."""
_RIGHT_MARGIN = 14
"""For the scroll bar, and the frame of the selected line."""
_SMALL = 0.88
"""The type of headings, and of lines that are no part of the scene."""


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


class ShareRows(PaintedList):
    """A click selects an object. It scrolls when there are many lines, or little room."""

    def __init__(self, composition: Composition, large: bool) -> None:
        super().__init__("Parts of the scene")
        self._composition, self._large, self._shown = composition, large, 1
        self.lines: list[ShareLine] = []
        self.limit = _LEAST_LIMIT
        """The share that fills a bar."""
        self.only_offer()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.chosen.connect(self._select)
        composition.selected_changed.connect(self._show_selected)

    @property
    def unit(self) -> int:
        """The size of the type. A slide's is scaled with the slide instead."""
        return 20 if self._large else theme.px(14)

    def row_size(self) -> QSize:
        return QSize(10 * self.unit, 2 * self.unit)

    def sizeHint(self) -> QSize:
        return QSize(22 * self.unit, self._shown * 2 * self.unit)

    def minimumSizeHint(self) -> QSize:
        return self.row_size()

    def words(self, row: int) -> str:
        return describe(self.lines[row])

    def set_lines(self, lines: list[ShareLine]) -> None:
        """Without any it keeps its height, as they are about to come back."""
        self.lines = lines
        self.set_count(len(lines))
        if lines and (shown := min(len(lines), _MOST_LINES_SHOWN)) != self._shown:
            self._shown = shown
            self.updateGeometry()

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        if (line := self.lines[row]).part is not None and line.part == self._composition.selected:
            state |= QStyle.StateFlag.State_Selected
        paint_ground(painter, area, state)
        self.paint_line(painter, area, line)

    def paint_line(
        self, painter: QPainter, area: QRectF, line: ShareLine, bold: bool = False
    ) -> None:
        colours, apart = theme.colours, line.part is None and not bold
        picture, name, bar, share, without = self._columns(area)
        if line.image is not None:
            paint_tile(painter, picture.adjusted(3, 3, -3, -3), Tile(line.image))
        name = (name.united(picture) if apart else name).adjusted(2, 0, -2, 0)
        ink = colours.muted if line.hidden else colours.text
        self._write(painter, name, line.name, ink, bold, small=apart, align=LEFT)
        self._paint_bar(painter, bar, line.share)
        number = "–" if line.written is None else signed(line.written)
        ink = colours.of_sign(round(line.written or 0, 2))
        self._write(painter, share.united(bar), number, ink, bold=True)
        if line.without is not None and not line.hidden:
            ink = colours.of_sign(line.without) if line.flips else colours.muted
            self._write(painter, without, signed(line.without), ink, line.flips)
        elif line.part is not None:
            self._write(painter, without, "hidden" if line.hidden else "…", colours.muted)

    def paint_heading(self, painter: QPainter, area: QRectF, title: str) -> None:
        _, name, _, share, without = self._columns(area)
        self._write(painter, name.united(share), title, theme.colours.muted, small=True)
        self._write(painter, without.united(share), "If hidden", theme.colours.muted, small=True)

    def _paint_bar(self, painter: QPainter, bar: QRectF, share: float) -> None:
        colours, middle = theme.colours, bar.center()
        length = share / self.limit * (bar.width() / 2 - 1)
        painter.fillRect(QRectF(middle.x(), bar.top(), 1, bar.height()), QColor(colours.border))
        filled = QRectF(middle.x() + 0.5, middle.y() - 0.45 * self.unit, length, 0.9 * self.unit)
        painter.fillPath(rounded(filled.normalized(), 2), QColor(colours.of_sign(share)))

    def _columns(self, area: QRectF) -> list[QRectF]:
        """Picture, name, bar, share, and the score without."""
        unit = self.unit
        free = self.width() - _RIGHT_MARGIN - 10.2 * unit
        columns, left = [], area.left()
        for width in (2 * unit, 0.63 * free, 0.37 * free, 3.6 * unit, 4.6 * unit):
            columns.append(QRectF(left, area.top(), width, area.height()))
            left += width
        return columns

    def _write(
        self,
        painter: QPainter,
        area: QRectF,
        text: str,
        ink: str,
        bold: bool = False,
        small: bool = False,
        align: Qt.AlignmentFlag = RIGHT,
    ) -> None:
        size = round(self.unit * (_SMALL if small else 1) / theme.scale)
        write(painter, area, printable(text), ink, align, bold, size)

    def _select(self, row: int) -> None:
        part = self.lines[row].part
        known = any(item.id == part for item in self._composition.scene.objects)
        self._composition.select(part if known else None)

    def _show_selected(self) -> None:
        self.refresh()
        for number, line in enumerate(self.lines):
            if line.part is not None and line.part == self._composition.selected:
                self.scrollTo(self._model.index(number, 0))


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


class ShareBars(QWidget):
    """Each part's share, between a heading and their sum. `large` is for a projector."""

    def __init__(self, composition: Composition, large: bool = False) -> None:
        super().__init__()
        self._composition, self._large = composition, large
        self.rows = ShareRows(composition, large)
        self.total: ShareLine | None = None
        self.note = label(role="muted" if large else "hint", wrap=True)
        self.caution = Note("warning")
        self._table, self._title = column(self.rows), ""
        self.setLayout(column(self._table, self.note, self.caution, spacing=4))
        described(self, "Shares of the score", "Each part's share of the map, and their sum")
        composition.began.connect(lambda: setattr(self.rows, "limit", _LEAST_LIMIT))
        composition.measured.connect(self._refresh)
        composition.selected_changed.connect(self._explain)
        keep_fresh(self._restyle, theme.changed)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        rows = self.rows
        foot = QRectF(0, rows.y() + rows.height(), rows.width(), 2 * rows.unit)
        with QPainter(self) as painter:
            smooth(painter)
            rows.paint_heading(painter, QRectF(0, 0, rows.width(), rows.y()), self._title)
            if self.total:
                painter.fillRect(
                    QRectF(0, foot.top(), foot.width(), 1), QColor(theme.colours.border)
                )
                rows.paint_line(painter, foot, self.total, bold=True)

    def _restyle(self) -> None:
        self._table.setContentsMargins(0, round(1.4 * self.rows.unit), 0, 2 * self.rows.unit)
        self.rows.updateGeometry()
        self._refresh()

    def _refresh(self) -> None:
        explained, caution = self._composition.inspection.explained, ""
        lines = share_lines(explained, self._composition.removals) if explained else []
        self.total, self._title = None, "Share of the score"
        if explained:
            why = explained.why
            self.total = ShareLine("Score", why.score, why.score)
            self._fit_limit(max(abs(line.share) for line in (*lines, self.total)))
            caution = panels_of(why.network).share_cautions.get(why.rule, "")
            if explained.measured:
                self._title, caution = "Share of the map", _NO_SUM
        self.rows.set_lines(lines)
        self.update(self._table.geometry())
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
            self.rows.limit = max(self.rows.limit, longest)
        elif not self.rows.limit / 2 <= longest <= self.rows.limit:
            self.rows.limit = max(longest * _HEADROOM, _LEAST_LIMIT)


def share_lines(explained: ExplainedPicture, removals: Mapping[int, Verdict]) -> list[ShareLine]:
    """From front to back, and then what lies on no pixel: together they make the score."""
    scene, why, shares = scene_of(explained), explained.why, explained.shares
    named = [
        *([(PAINT, "Paint", None, False)] if PAINT in parts(scene) else []),
        *((o.id, o.name, sprite_thumbnail(o.sprite), not o.visible) for o in scene.objects[::-1]),
        (BACKDROP, "Backdrop", backdrop_thumbnail(scene.backdrop), False),
    ]
    lines, written = [], written_shares(explained)
    for part, name, image, hidden in named:
        without = removals[part].score(why.classes) if part in removals else None
        flips = without is not None and round(without, 2) * round(why.score, 2) < 0
        share, shown = (shares.of(part), written.of(part)) if shares and written else (0, None)
        lines.append(ShareLine(name, share, shown, part, without, flips, image, hidden))
    apart = {
        "Found elsewhere too": why.elsewhere,
        "No one spot": why.unplaced,
        "Model's bias": why.bias,
    }
    extra = [ShareLine(name, amount, amount) for name, amount in apart.items() if amount]
    return lines if explained.measured else lines + extra
