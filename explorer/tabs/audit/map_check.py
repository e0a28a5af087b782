"""Check this map: what it claims for cells and boxes, beside what blurring them really does."""

from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QDialog, QSizePolicy, QWidget

from core.analysis.faithfulness import CELLS, MapCheck, cells, check_map
from core.analysis.measured_map import MEASURED
from core.base.arrays import Bytes, Floats
from core.base.geometry import Box
from core.base.progress import OnProgress
from core.base.text import signed
from core.imaging.colours import contribution_scale
from core.imaging.erasing import blur_boxes
from core.imaging.pictures import Picture, as_bytes, in_colour, thumbnail
from core.model.explanation import explain
from explorer.jobs.pool import Jobs
from explorer.panels.stage.map_chooser import MapChooser
from explorer.session.audit import model_phrase
from explorer.session.preferences import MapPalette
from explorer.state.model_selection import ModelSelection
from explorer.state.view import View
from explorer.state.words import short_pair
from explorer.widgets.canvas import TITLE_HEIGHT, PictureCanvas, outline_rect, region_rect
from explorer.widgets.controls import ElidedLabel, button, column, described, label, row
from explorer.widgets.job_bar import JobBar
from explorer.widgets.legend import Legend
from explorer.widgets.painting import MIDDLE, RIGHT, rounded, smooth, write
from explorer.widgets.theme import theme

_LONGEST = 420
_TITLES = ("The picture", "What the map claims", "What blurring really takes")
_HINT = "Point at a cell or a dot to see it blurred."
_METHOD = (
    "Prediction is the correlation of claim and real fall over 30 random boxes: 1 is perfect, 0 "
    "unrelated. Slope is the real fall for each unit claimed: 1 if the map's sizes can be "
    "believed. Agreement is the correlation of the two grids."
)
_DOT = 3.5


class ClaimPlot(QWidget):
    """A dot for each random box. A map that can be believed puts them on the diagonal."""

    hovered = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.check: MapCheck | None = None
        self.marked: int | None = None
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        described(self, "Claims against real falls")

    def dots(self) -> list[QPointF]:
        if self.check is None:
            return []
        room, claims, falls = self._room(), self.check.claims, np.array(self.check.falls)
        scale = 0.46 * room.width() / max(np.abs(claims).max(), np.abs(falls).max(), 0.01)
        pairs = zip(claims.tolist(), falls.tolist(), strict=True)
        return [room.center() + QPointF(claim, -fall) * float(scale) for claim, fall in pairs]

    def _room(self) -> QRectF:
        side = min(self.width(), self.height() - TITLE_HEIGHT)
        return QRectF(
            (self.width() - side) / 2, (self.height() + TITLE_HEIGHT - side) / 2, side, side
        )

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        gaps = [(dot - event.position()).manhattanLength() for dot in self.dots()] if event else []
        self.hovered.emit(int(np.argmin(gaps)) if gaps and min(gaps) < 5 * _DOT else None)

    def leaveEvent(self, event: QEvent | None) -> None:
        self.hovered.emit(None)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        room, colours = self._room(), theme.colours
        middle, words = room.center(), room.adjusted(6, 4, -6, -4)
        with QPainter(self) as painter:
            smooth(painter)
            title = QRectF(room.left(), room.top() - TITLE_HEIGHT, room.width(), TITLE_HEIGHT)
            write(painter, title, "30 random boxes", colours.text, size=13)
            painter.fillPath(rounded(room), QColor(colours.canvas))
            painter.setPen(QColor(colours.border))
            painter.drawLine(QLineF(room.left(), middle.y(), room.right(), middle.y()))
            painter.drawLine(QLineF(middle.x(), room.top(), middle.x(), room.bottom()))
            painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine))
            painter.drawLine(room.bottomLeft(), room.topRight())
            across = QRectF(middle.x(), middle.y() + 2, words.width() / 2, 16)
            up = QRectF(words.left(), words.top(), words.width() / 2 - 4, 16)
            write(painter, across, "claimed →", colours.muted, RIGHT)
            write(painter, up, "real fall ↑", colours.muted, RIGHT)
            foot = QRectF(words.left(), words.bottom() - 16, words.width(), 16)
            write(painter, foot, "dashed: exactly as claimed", colours.muted, RIGHT)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent))
            for number, dot in enumerate(self.dots()):
                radius = _DOT * (1.8 if number == self.marked else 1)
                painter.drawEllipse(dot, radius, radius)


class MapCheckDialog(QDialog):
    def __init__(
        self,
        picture: Picture,
        model_selection: ModelSelection,
        jobs: Jobs,
        palette: MapPalette,
        parent: QWidget,
        rule: str,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check This Map")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._picture, self._model_selection = picture, model_selection
        self._jobs, self._palette = jobs, palette
        self._rgb = in_colour(thumbnail(picture, _LONGEST))
        network = model_selection.model.network
        self._boxes = cells(network.input.shape)
        """The cells, and once they are known, the random boxes."""
        self._erased: list[Bytes] = []
        self._cell: int | None = None
        self.checks: dict[str, MapCheck] = {}
        self.headline, self.detail = ElidedLabel(role="title"), ElidedLabel()
        self.rules = MapChooser()
        self.legend, self.job_bar = Legend(), JobBar()
        self.rules.offer(network, View(rule=rule).fitted(network).rule)
        self.rules.chosen.connect(self._refresh)
        self.canvases = [self._canvas(title) for title in _TITLES]
        self.canvases[1].marks.insert(0, partial(self._paint_grid, "claimed"))
        self.canvases[2].marks.insert(0, partial(self._paint_grid, "measured"))
        self.sizes, self.plot = ElidedLabel(), ClaimPlot()
        self.plot.hovered.connect(
            lambda dot: self._show_cell(dot if dot is None else CELLS**2 + dot)
        )
        self._arrange()
        self._start()

    @property
    def check(self) -> MapCheck | None:
        return self.checks.get(self.rules.current)

    def _canvas(self, title: str) -> PictureCanvas:
        canvas = PictureCanvas()
        canvas.title = title
        canvas.set_picture(self._rgb)
        canvas.marks.append(self._paint_cell)
        canvas.hovered.connect(self._point_at)
        return canvas

    def _arrange(self) -> None:
        subject = ElidedLabel(
            f"{self._picture.name}, with {model_phrase(self._model_selection)}", "hint"
        )
        pictures, method = (
            row(*self.canvases, self.plot, spacing=14),
            label(_METHOD, "hint", wrap=True),
        )
        foot = row(
            method, button("Close", "Close this check", self.reject), spacing=20, grow=method
        )
        self.legend.setFixedWidth(440)
        findings = column(self.headline, self.sizes, spacing=2)
        head = row(findings, self.rules, grow=findings)
        below = row(self.detail, self.legend, grow=self.detail)
        parts = (subject, head, pictures, self.job_bar, below, foot)
        self.setLayout(column(*parts, margin=14, grow=pictures))
        self.resize(1220, 520)

    def _start(self) -> None:
        self.headline.setText("Blurring part after part…")
        work = partial(_measure, self._picture, self._rgb, self._model_selection)
        job = self._jobs.start("Checking the map", work, self._accept)
        job.cancelled.connect(self.reject)
        job.failed.connect(self.reject)
        self.finished.connect(job.cancel)
        self.job_bar.follow(job)

    def _accept(self, result: tuple[dict[str, MapCheck], list[Bytes]]) -> None:
        self.checks, self._erased = result
        self._boxes += self.checks[MEASURED].rectangles
        self._refresh()

    def _refresh(self) -> None:
        if check := self.check:
            self.headline.setText(_finding(check.prediction))
            self.sizes.setText(_sizes(check))
            self.plot.check = check
            limit = max(np.abs(check.claimed).max(), np.abs(check.measured).max(), 0.01)
            scale = contribution_scale(float(limit), self._palette.name)
            self.legend.set_scale(scale, short_pair(check.why))
            self._show_cell(self._cell)

    def _point_at(self, point: QPointF | None) -> None:
        if self.check:
            inside = (n for n in range(CELLS**2) if point and self._unit(n).contains(point))
            self._show_cell(next(inside, None))

    def _show_cell(self, cell: int | None) -> None:
        self._cell, check = cell, self.check
        if check:
            self.canvases[0].set_picture(self._rgb if cell is None else self._erased[cell])
            self.detail.setText(_HINT if cell is None else _cell_sentence(check, cell))
            self.plot.marked = None if cell is None else cell - CELLS**2
        self.update()

    def _unit(self, cell: int) -> QRectF:
        spec = self._model_selection.model.network.input
        return region_rect(spec.region(self._picture.size, self._boxes[cell]))

    def _paint_cell(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self._cell is not None:
            outline_rect(painter, canvas.to_widget_rect(self._unit(self._cell)))

    def _paint_grid(self, which: str, canvas: PictureCanvas, painter: QPainter) -> None:
        if not self.check or not self.legend.scale:
            return
        values: Floats = getattr(self.check, which).ravel()
        for cell, (red, green, blue, _) in enumerate(self.legend.scale.colours(values).tolist()):
            area = canvas.to_widget_rect(self._unit(cell))
            painter.fillRect(area, QColor(red, green, blue, 215))
            plate = QRectF(0, 0, min(44, area.width()), 17)
            plate.moveCenter(area.center())
            painter.fillPath(rounded(plate, 4), QColor(0, 0, 0, 110))
            write(painter, plate, signed(values[cell]), "white", MIDDLE, size=11)


def _measure(
    picture: Picture, rgb: Bytes, selection: ModelSelection, progress: OnProgress
) -> tuple[dict[str, MapCheck], list[Bytes]]:
    """The check of each map, and `rgb` with each cell and then each random box blurred."""
    model, task, classes = selection.model, selection.task_name, selection.classes
    measured = check_map(model, picture, None, task, classes, progress, measured=True)
    why, checks = measured.why, {MEASURED: measured}
    for rule in model.network.rules:
        traced = explain(why.run, why.task, rule, why.classes)
        checks[rule] = replace(measured, why=traced, measured_map=None)
    for check in checks.values():
        _ = check.claims  # The way back may be slow, so it is taken on this thread.
    spec, (height, width) = model.network.input, rgb.shape[:2]
    regions = (spec.region(picture.size, box) for box in (*cells(spec.shape), *measured.rectangles))
    boxes = (
        Box(*map(round, (r.top * height, r.left * width, r.bottom * height, r.right * width)))
        for r in regions
    )
    return checks, [as_bytes(each) for each in blur_boxes(rgb.astype(np.float32), boxes)]


def _figure(value: float) -> str:
    return signed(value).lstrip("+")


def _finding(prediction: float | None) -> str:
    if prediction is None:
        return (
            "There is nothing to compare: the map, or what blurring does, is the same everywhere."
        )
    how = "well" if prediction >= 0.7 else "in part" if prediction >= 0.4 else "poorly"
    return f"The map foretells {how} what blurring does: prediction {_figure(prediction)}"


def _sizes(check: MapCheck) -> str:
    slope, agreement = check.slope, check.agreement
    if slope is None or agreement is None:
        return ""
    if slope < 0.05:
        how = "Its sizes cannot be believed"
    elif slope < 0.7:
        how = f"It overstates the falls {1 / slope:.1f} times"
    else:
        how = "Its sizes are about right" if slope <= 1.5 else "It understates the falls"
    return f"{how}: slope {_figure(slope)}. On the grid, agreement is {_figure(agreement)}."


def _cell_sentence(check: MapCheck, cell: int) -> str:
    claim = [*check.claimed.flat, *check.claims][cell]
    score, fall = check.why.score, [*check.measured.flat, *check.falls][cell]
    return (
        f"The map puts {signed(claim)} here. With this part blurred, the score goes from "
        f"{signed(score)} to {signed(score - fall)}."
    )
