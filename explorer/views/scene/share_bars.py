"""A bar for each part of a scene, and beside it the real score without that part."""

from PyQt6.QtWidgets import QWidget

from core.scene import BACKDROP, PAINT, PartValues
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.state.shown import Shown
from explorer.views.common.widgets import column, described, label, scrolling
from explorer.views.scene.share_rows import Line, ShareRows
from explorer.views.scene.thumbnails import backdrop_thumbnail, sprite_thumbnail

_MOST_LINES_SHOWN = 6
_LEAST_LIMIT, _HEADROOM = 0.1, 1.15
_DIFFERENCE = (
    "“Without” is the real score with the object gone, or on mid-grey. "
    "It can disagree with the share: another patch may take over a maximum."
)
_SPREAD = (
    "Paper spreads evidence over whole receptive fields, so even a plain backdrop gets a share."
)


class ShareBars(QWidget):
    """`large` is for a projector. A click on a line selects its object."""

    def __init__(self, composition: Composition, large: bool = False) -> None:
        super().__init__()
        self._composition = composition
        self._limit = _LEAST_LIMIT
        size = 20 if large else 13
        self.heading = ShareRows(size, heading=True)
        self.rows, self.total = ShareRows(size), ShareRows(size, bold=True)
        self.note = label(_DIFFERENCE, "muted" if large else "hint", wrap=True)
        self.caution = label(_SPREAD, "warning", wrap=True)
        self._area = scrolling(column(self.rows, None))
        table = column(self.heading, self._area, self.total, spacing=0)
        self.setLayout(column(table, self.note, self.caution, spacing=4))
        described(self, "Shares of the score", "Each part's share of the map, and their sum")
        self.rows.clicked.connect(self._select)
        composition.began.connect(self._forget_limit)
        composition.measured.connect(self._refresh)
        composition.selected_changed.connect(self._show_selected)
        if bar := self._area.verticalScrollBar():
            bar.rangeChanged.connect(self._align_columns)
        self._refresh()

    def _forget_limit(self) -> None:
        self._limit = _LEAST_LIMIT

    def _refresh(self) -> None:
        shown = self._composition.inspection.shown
        lines = lines_of(shown, self._composition.removal_scores) if shown else []
        total = [Line("Score", shown.why.score, shown.why.score)] if shown else []
        if lines:
            self._fit_limit(max(abs(line.share) for line in lines + total))
            self._area.setFixedHeight(min(len(lines), _MOST_LINES_SHOWN) * self.rows.line_height)
        self.rows.set_lines(lines, self._limit)
        self.total.set_lines(total, self._limit)
        self.caution.setVisible(shown is not None and shown.why.rule == "paper")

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
        rows.update()
        for number, line in enumerate(rows.lines):
            if rows.selected is not None and line.part == rows.selected:
                half = rows.line_height // 2
                self._area.ensureVisible(0, number * rows.line_height + half, 0, half)


def lines_of(shown: Shown, removal_scores: PartValues | None) -> list[Line]:
    """From front to back, and then any bias: together they make the score."""
    scene, why, shares = scene_of(shown), shown.why, shown.extra
    named = [
        *([(PAINT, "Paint", None, False)] if shares.paint is not None else []),
        *((o.id, o.name, sprite_thumbnail(o.sprite), not o.visible) for o in scene.objects[::-1]),
        (BACKDROP, "Backdrop", backdrop_thumbnail(scene.backdrop), False),
    ]
    lines, written = [], written_shares(shown)
    for part, name, image, hidden in named:
        without = removal_scores.of(part) if removal_scores else None
        flips = without is not None and round(without, 2) * round(why.score, 2) < 0
        lines.append(
            Line(name, shares.of(part), written.of(part), part, without, flips, image, hidden)
        )
    return [*lines, Line("Model's bias", why.bias, why.bias)] if why.bias else lines
