"""An audit's results: the finding above, the ranked pictures and their plot, and one case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import (
    QListView,
    QSizePolicy,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from core.analysis.audit import wording
from core.analysis.audit.cases import Case
from core.base.text import counted
from core.reports.audit import COLOURS
from explorer.session.audit import AuditRun
from explorer.tabs.audit.banner import SummaryBanner
from explorer.tabs.audit.case_view import CaseView
from explorer.tabs.audit.commands import AuditCommands
from explorer.tabs.audit.outlines import OutlineBar
from explorer.tabs.audit.paint import (
    MIDDLE,
    draw_fitted,
    rounded,
    smooth,
    verdict_ink,
    write,
)
from explorer.tabs.audit.suspects import SuspectsView
from explorer.widgets.controls import (
    Segments,
    button,
    card,
    column,
    described,
    plain_caption,
    plain_tip,
    row,
)
from explorer.widgets.plots import make_plot
from explorer.widgets.theme import theme

_LEAST_WIDTH, _CAPTION = 112, 18
"""Wide enough for the longest verdict."""

_TIP = (
    "Where each picture's map puts the evidence for the model's answer. Above the dashed line the "
    "background outweighs the object, and the picture is flagged. Click a point to open it."
)

_SIDES = [
    ("unseen", "Unseen", "The pictures that the model was not trained on"),
    ("seen", "Trained On", "The pictures that the model was trained on, and their copies"),
]
_VIEWS = [
    ("case", "This Picture", "The chosen picture, on other backgrounds"),
    ("suspects", "Suspect Patterns", "What it is in the backgrounds that the model goes by"),
]


class CaseGallery(QListView):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cases = _CaseList(self)
        self.setModel(self.cases)
        self.setItemDelegate(_CaseTile(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        described(self, "Audited pictures", "Most surprising first")

    def show_cases(self, cases: Sequence[Case]) -> None:
        self.cases.beginResetModel()
        self.cases.shown = list(cases)
        self.cases.endResetModel()

    def select(self, name: str) -> None:
        place = [case.name for case in self.cases.shown].index(name)
        self.setCurrentIndex(self.cases.index(place))

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.chosen.emit(self.cases.shown[current.row()].name)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if event:
            room = event.size().width() - 2
            side = room // max(room // _LEAST_WIDTH, 1)
            self.setGridSize(QSize(side, side + _CAPTION - 4))
        super().resizeEvent(event)


class _CaseList(QAbstractListModel):
    shown: Sequence[Case] = ()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.shown)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        case = self.shown[index.row()]
        words = f"{case.name}\n{wording.title(case)}. {wording.case_sentence(case)}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(words)
        return words if role == Qt.ItemDataRole.AccessibleTextRole else None


class _CaseTile(QStyledItemDelegate):
    def __init__(self, gallery: CaseGallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._gallery.gridSize()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        case, area = self._gallery.cases.shown[index.row()], QRectF(option.rect)
        painter.save()
        smooth(painter)
        if option.state & QStyle.StateFlag.State_Selected:
            frame = rounded(area.adjusted(1, 1, -1, -1), 7)
            painter.fillPath(frame, QColor(theme.colours.selected))
            painter.strokePath(frame, QPen(QColor(theme.colours.accent), 1.5))
        picture = area.adjusted(5, 5, -5, -_CAPTION - 1)
        if case.thumbnail:
            draw_fitted(painter, picture, QImage.fromData(case.thumbnail))
        else:
            write(painter, picture, case.sample.path.name, theme.colours.muted, MIDDLE, size=11)
        caption = QRectF(area.left() + 3, picture.bottom(), area.width() - 6, _CAPTION)
        title = wording.title(case)
        write(painter, caption, title, verdict_ink(case.outcome), MIDDLE, size=11)
        painter.restore()


class EvidencePlot(QWidget):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view = make_plot(
            "Evidence plot", _TIP, "For the answer: on object and rim", "On background"
        )
        self.points = pg.ScatterPlotItem(size=8, hoverable=True, hoverSize=12, tip=_tip)
        self._ring, self._border = (
            pg.ScatterPlotItem(size=16, brush=None),
            pg.InfiniteLine(angle=45),
        )
        self._ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._note = pg.LabelItem(
            "flagged above the line", parent=self.view.getViewBox(), size="8pt"
        )
        self._note.anchor(itemPos=(0, 0), parentPos=(0, 0), offset=(4, -6))
        for item in (self._border, self.points, self._ring):
            self.view.addItem(item)
        for side in ("left", "bottom"):
            self.view.getAxis(side).setStyle(maxTickLevel=0)
        self._cases: list[Case] = []
        self._places: dict[str, tuple[float, float]] = {}
        self.points.sigClicked.connect(self._clicked)
        theme.changed.connect(self._colour)
        self.setLayout(column(self.view))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_cases(self, cases: Sequence[Case]) -> None:
        self._cases = [case for case in reversed(cases) if case.evidence]  # The worst lie on top.
        self._places = {
            c.name: (e.object + e.rim, e.background) for c in self._cases if (e := c.evidence)
        }
        spread = np.array([(-0.1, -0.1), (0.5, 0.5), *self._places.values()])
        across, up = zip(spread.min(axis=0), spread.max(axis=0), strict=True)
        up = (up[0], up[1] + 0.15 * (up[1] - up[0]))  # Room for the note.
        self.view.setRange(xRange=across, yRange=up, padding=0.08)
        self._colour()

    def mark(self, name: str) -> None:
        place = self._places.get(name)
        self._ring.setData(spots=[{"pos": place}] if place else [])

    def _colour(self) -> None:
        colours = theme.colours
        self._border.setPen(pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine))
        self._note.setText(self._note.text, color=colours.muted)
        self._ring.setPen(pg.mkPen(colours.text, width=1.5))
        spots = [
            {"pos": self._places[case.name], "data": case.name, "brush": COLOURS[case.outcome][0]}
            for case in self._cases
        ]
        self.points.setData(spots=spots, pen=pg.mkPen(colours.muted, width=0.6))

    def _clicked(self, _item: Any, points: Sequence[Any]) -> None:
        self.chosen.emit(points[0].data())


def _tip(x: float, y: float, data: str) -> str:
    return plain_tip(data)


class ResultsPage(QWidget):
    def __init__(
        self, run: AuditRun, commands: AuditCommands, case_view: CaseView, suspects: SuspectsView
    ) -> None:
        super().__init__()
        self._run = run
        self._had_verdicts = False
        self._shown_for: tuple[object, str] = (None, "")
        self.banner, self.case_view = SummaryBanner(run, commands), case_view
        self.sides, self.gallery, self.plot = Segments(_SIDES), CaseGallery(), EvidencePlot()
        self.donors_button = button(
            "Donors…", "Look through the backgrounds that were used, and reject or restore some",
            lambda: commands.review_donors(self.seen),
        )  # fmt: skip
        self.suspects, self.views, self._stack = suspects, Segments(_VIEWS), QStackedWidget()
        self._stack.addWidget(case_view)
        self._stack.addWidget(suspects)
        self.all_button = button("All", "List all the pictures again", suspects.list_all, "close")
        self.all_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        choices = row(self.sides, None, self.donors_button)
        pictures = card(choices, self.all_button, self.gallery, margin=6)
        left, lower = column(self.banner.which, self.views, spacing=8), row(spacing=8)
        left.addWidget(pictures, 2)
        self._plot_card = card(self.plot, margin=4)
        left.addWidget(self._plot_card, 1)
        pictures.setMinimumWidth(364)
        lower.addLayout(left, 2)
        lower.addWidget(self._stack, 7)
        self.outline_bar = OutlineBar(run, commands.outlines)
        self.setLayout(column(self.banner, self.outline_bar, lower, spacing=8, grow=lower))
        self.sides.chosen.connect(self._fill)
        self.views.chosen.connect(self._show_view)
        self.gallery.chosen.connect(self._show_case)
        self.gallery.clicked.connect(lambda: self._show_view("case"))
        self.gallery.activated.connect(lambda: self._show_view("case"))
        suspects.listed.connect(self._list_only)
        for wanted in (self.plot.chosen, case_view.strip.donor_opened, suspects.case_wanted):
            wanted.connect(self._open)
        self.case_view.strip.rejected.connect(commands.reject)
        self.case_view.loaded.connect(commands.case.follow)
        run.changed.connect(self.refresh)
        run.busy_changed.connect(self._enable)

    @property
    def seen(self) -> bool:
        return self.sides.current == "seen"

    def refresh(self) -> None:
        if not (audit := self._run.shown):
            return
        had, self._had_verdicts = self._had_verdicts, any(c.exchanges for c in audit.cases)
        first_verdicts = self._had_verdicts and not had
        if self._shown_for[0] != audit.root or first_verdicts:
            self._shown_for = (audit.root, "")
            self.sides.set_current("seen" if audit.leads_with_seen else "unseen")
        counts = {key: sum(c.seen == (key == "seen") for c in audit.cases) for key, _, _ in _SIDES}
        for key, title, _ in _SIDES:
            self.sides.buttons[key].setText(f"{title} {counts[key]:,}")
            self.sides.buttons[key].setVisible(counts[key] > 0)
        if not counts[self.sides.current]:
            self.sides.set_current("unseen" if self.seen else "seen")
        self._fill()

    def _fill(self) -> None:
        audit = self._run.shown
        assert audit
        self.banner.show_side(self.seen)
        self.plot.show_cases(audit.ranked(self.seen))
        for each in (self._plot_card, self.views):
            each.setVisible(bool(audit.model.network.layers))
        if not audit.model.network.layers:
            self._show_view("case")
        self.suspects.follow(audit, self.seen)
        self.suspects.list_all()
        self._enable()

    def _list_only(self, title: str, names: Sequence[str] | None) -> None:
        """The pictures that a suspect pattern concerns; with None, all."""
        audit, last = self._run.shown, self._shown_for[1]
        assert audit
        cases = [audit.case(name) for name in names] if names else audit.ranked(self.seen)
        self.all_button.setText(plain_caption(f"{title}: {counted(len(cases), 'picture')}"))
        self.all_button.setVisible(bool(names))
        self.gallery.show_cases(cases)
        self.gallery.select(last if any(case.name == last for case in cases) else cases[0].name)

    def _open(self, name: str) -> None:
        if all(case.name != name for case in self.gallery.cases.shown):
            self.suspects.list_all()
        self.gallery.select(name)
        self._show_view("case")

    def _show_view(self, key: str) -> None:
        self.views.set_current(key)
        self._stack.setCurrentWidget(self.case_view if key == "case" else self.suspects)

    def _show_case(self, name: str) -> None:
        if audit := self._run.shown:
            self._shown_for = (audit.root, name)
            self.case_view.show_case(audit, audit.case(name))
            self.plot.mark(name)

    def _enable(self) -> None:
        audit, free = self._run.shown, not self._run.job
        self.donors_button.setEnabled(
            free and bool(audit and (audit.backgrounds or audit.rejected))
        )
        for tile in self.case_view.strip.tiles:
            tile.reject_button.setEnabled(free)
