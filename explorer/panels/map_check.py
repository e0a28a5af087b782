"""Check this map: what it claims for cells and boxes, beside what blurring them really does."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen
from PyQt6.QtWidgets import QWidget

from core.analysis.faithfulness import CELLS, MapCheck, cells, check_map
from core.analysis.measured_map import MEASURED
from core.base.arrays import Bytes
from core.base.geometry import Box
from core.base.progress import OnProgress
from core.base.text import signed
from core.imaging.colours import contribution_scale
from core.imaging.erasing import blur_boxes
from core.imaging.pictures import Picture, as_bytes, in_colour, thumbnail
from core.model.explanation import explain
from explorer.panels.stage.map_chooser import MapChooser
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.view import View
from explorer.state.words import model_words, short_pair
from explorer.widgets.canvas import PictureCanvas, outline_rect, region_rect
from explorer.widgets.controls import Dialog, ElidedLabel, button, column, label, row
from explorer.widgets.job_bar import JobBar
from explorer.widgets.legend import Legend
from explorer.widgets.painting import MIDDLE, RIGHT, rounded, write
from explorer.widgets.theme import theme

_LONGEST = 420
_TITLES = ("The picture", "What the map claims", "What blurring really takes", "30 random boxes")
_HINT = "Point at a cell or a dot to see it blurred."
_METHOD = (
    "Prediction is the correlation of claim and real fall over 30 random boxes: 1 is perfect, 0 "
    "unrelated. Slope is the real fall for each unit claimed: 1 if the map's sizes can be "
    "believed. Agreement is the correlation of the two grids."
)
_NOTHING = "There is nothing to compare: the map, or what blurring does, is the same everywhere."
_DOT, _REACH = 3.5, 0.06


class _BlurredPart(NamedTuple):
    """A cell or a random box: where it lies in picture units, and the picture with it blurred."""

    place: QRectF
    picture: Bytes


class MapCheckDialog(Dialog):
    def __init__(
        self, picture: Picture, chosen: ModelSelection, rule: str, session: Session, parent: QWidget
    ) -> None:
        super().__init__(parent, "Check This Map", 1220, 520)
        self._palette, self._rgb = session.palette, in_colour(thumbnail(picture, _LONGEST))
        self._parts: list[_BlurredPart] = []
        """The cells, and then the random boxes."""
        self._pointed: int | None = None
        self.checks: dict[str, MapCheck] = {}
        self.dots: list[QPointF] = []
        """Each random box's claim and real fall, as a point in the plot's picture units."""
        self.headline = ElidedLabel("Blurring part after part…", "title")
        self.sizes, self.detail = ElidedLabel(), ElidedLabel()
        self.rules, self.legend, self.job_bar = MapChooser(), Legend(), JobBar()
        self.rules.offer(chosen.model.network, View(rule=rule).fitted(chosen.model.network).rule)
        self.rules.chosen.connect(self._refresh)
        *self.canvases, self.plot = map(_canvas, _TITLES)
        for canvas in self.canvases:
            canvas.set_picture(self._rgb)
            canvas.marks.append(self._paint_parts)
            canvas.hovered.connect(self._point_at_cell)
        self.plot.set_picture(np.zeros((1, 1), np.uint8))  # A square, which the plot paints over.
        self.plot.marks.append(self._paint_plot)
        self.plot.hovered.connect(self._point_at_dot)
        self._arrange(f"{picture.name}, with the model “{model_words(chosen)}”")
        work = partial(_measure, picture, self._rgb, chosen)
        job = session.jobs.start("Checking the map", work, self._accept)
        job.cancelled.connect(self.reject)
        job.failed.connect(self.reject)
        self.finished.connect(job.cancel)
        self.job_bar.follow(job)

    @property
    def check(self) -> MapCheck | None:
        return self.checks.get(self.rules.current)

    def _arrange(self, subject: str) -> None:
        pictures = row(*self.canvases, self.plot, spacing=14)
        method = label(_METHOD, "hint", wrap=True)
        self.legend.setFixedWidth(440)
        findings = column(self.headline, self.sizes, spacing=2)
        head = row(findings, self.rules, grow=findings)
        below = row(self.detail, self.legend, grow=self.detail)
        close = button("Close", "Close this check", self.reject)
        foot = row(method, close, spacing=20, grow=method)
        parts = (ElidedLabel(subject, "hint"), head, pictures, self.job_bar, below, foot)
        self.setLayout(column(*parts, margin=14, grow=pictures))

    def _accept(self, result: tuple[dict[str, MapCheck], list[_BlurredPart]]) -> None:
        self.checks, self._parts = result
        self._refresh()

    def _refresh(self) -> None:
        if check := self.check:
            self.headline.setText(_finding(check.prediction))
            self.sizes.setText(_sizes(check))
            dots = np.column_stack([check.claims, np.negative(check.falls)])
            dots *= 0.46 / max(np.abs(dots).max(), 0.01)
            self.dots = [QPointF(*dot) for dot in (dots + 0.5).tolist()]
            limit = max(np.abs(check.claimed).max(), np.abs(check.measured).max(), 0.01)
            scale = contribution_scale(float(limit), self._palette.name)
            self.legend.set_scale(scale, short_pair(check.why))
            self._point_at(self._pointed)

    def _point_at_cell(self, point: QPointF | None) -> None:
        grid = enumerate(self._parts[: CELLS**2])
        self._point_at(next((n for n, cell in grid if point and cell.place.contains(point)), None))

    def _point_at_dot(self, point: QPointF | None) -> None:
        gaps = [(dot - point).manhattanLength() for dot in self.dots] if point else []
        self._point_at(CELLS**2 + int(np.argmin(gaps)) if gaps and min(gaps) < _REACH else None)

    def _point_at(self, part: int | None) -> None:
        if check := self.check:
            self._pointed = part
            self.canvases[0].set_picture(self._rgb if part is None else self._parts[part].picture)
            self.detail.setText(_HINT if part is None else _part_sentence(check, part))
            self.update()

    def _paint_parts(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self.check and self.legend.scale and canvas is not self.canvases[0]:
            grid = self.check.claimed if canvas is self.canvases[1] else self.check.measured
            colours = self.legend.scale.colours(grid.ravel()).tolist()
            for cell, (red, green, blue, _) in enumerate(colours):
                area = canvas.to_widget_rect(self._parts[cell].place)
                painter.fillRect(area, QColor(red, green, blue, 215))
                plate = QRectF(0, 0, min(44, area.width()), 17)
                plate.moveCenter(area.center())
                painter.fillPath(rounded(plate, 4), QColor(0, 0, 0, 110))
                write(painter, plate, signed(grid.item(cell)), "white", MIDDLE, size=11)
        if self._pointed is not None:
            outline_rect(painter, canvas.to_widget_rect(self._parts[self._pointed].place))

    def _paint_plot(self, canvas: PictureCanvas, painter: QPainter) -> None:
        """A map that can be believed puts the dots on the diagonal."""
        room, colours = canvas.picture_rect(), theme.colours
        middle, words = room.center(), room.adjusted(6, 4, -6, -4)
        painter.fillRect(room.toAlignedRect(), QColor(colours.canvas))
        painter.setPen(QColor(colours.border))
        painter.drawLine(QLineF(room.left(), middle.y(), room.right(), middle.y()))
        painter.drawLine(QLineF(middle.x(), room.top(), middle.x(), room.bottom()))
        painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine))
        painter.drawLine(room.bottomLeft(), room.topRight())
        for text, right, top in (
            ("claimed →", words.right(), middle.y() + 2),
            ("real fall ↑", middle.x() - 4, words.top()),
            ("dashed: exactly as claimed", words.right(), words.bottom() - 16),
        ):
            write(painter, QRectF(0, top, right, 16), text, colours.muted, RIGHT)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent))
        for part, dot in enumerate(self.dots, start=CELLS**2):
            radius = _DOT * (1.8 if part == self._pointed else 1)
            painter.drawEllipse(canvas.to_widget(dot), radius, radius)


def _canvas(title: str) -> PictureCanvas:
    canvas = PictureCanvas()
    canvas.title = title
    canvas.setAccessibleName(title)
    return canvas


def _measure(
    picture: Picture, rgb: Bytes, selection: ModelSelection, progress: OnProgress
) -> tuple[dict[str, MapCheck], list[_BlurredPart]]:
    """The check of each map, and the parts that were blurred."""
    model, task, classes = selection.model, selection.task_name, selection.classes
    measured = check_map(model, picture, None, task, classes, progress, measured=True)
    why, checks = measured.why, {MEASURED: measured}
    for rule in model.network.rules:
        traced = explain(why.run, why.task, rule, why.classes)
        checks[rule] = replace(measured, why=traced, measured_map=None)
    for check in checks.values():
        _ = check.claims  # The way back may be slow, so it is taken on this thread.
    spec, (height, width) = model.network.input, rgb.shape[:2]
    regions = [spec.region(picture.size, box) for box in (*cells(spec.shape), *measured.rectangles)]
    boxes = (
        Box(*map(round, (r.top * height, r.left * width, r.bottom * height, r.right * width)))
        for r in regions
    )
    blurred = map(as_bytes, blur_boxes(rgb.astype(np.float32), boxes))
    return checks, list(map(_BlurredPart, map(region_rect, regions), blurred))


def _figure(value: float) -> str:
    return signed(value).lstrip("+")


def _finding(prediction: float | None) -> str:
    if prediction is None:
        return _NOTHING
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


def _part_sentence(check: MapCheck, part: int) -> str:
    claim = [*check.claimed.flat, *check.claims][part]
    score, fall = check.why.score, [*check.measured.flat, *check.falls][part]
    return (
        f"The map puts {signed(claim)} here. With this part blurred, the score goes from "
        f"{signed(score)} to {signed(score - fall)}."
    )
