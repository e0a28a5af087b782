"""Check this map: what it claims for each cell, beside what erasing that cell really does."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QDialog, QWidget

from core.analysis.audit.backgrounds import as_bytes, in_colour
from core.analysis.faithfulness import MapCheck, cells, check_map
from core.base.arrays import Bytes, Floats
from core.base.geometry import Region
from core.base.progress import OnProgress, Progress
from core.base.text import signed
from core.imaging.colours import contribution_scale
from core.imaging.erasing import erase
from core.imaging.pictures import Picture, thumbnail
from core.model.explanation import explain
from explorer.jobs.pool import Jobs
from explorer.session.audit import model_phrase
from explorer.session.palette import MapPalette
from explorer.state.model_selection import ModelSelection
from explorer.state.words import short_pair
from explorer.tabs.audit.paint import MIDDLE, rounded, write
from explorer.widgets.canvas import PictureCanvas, outline_rect, region_rect
from explorer.widgets.controls import ElidedLabel, Segments, button, column, label, row
from explorer.widgets.job_bar import JobBar
from explorer.widgets.legend import Legend

_LONGEST = 420
_TITLES = ("The picture", "What the map claims", "What erasing takes from the score")
_HINT = "Point at a cell to see it erased."
_METHOD = (
    "Agreement is the correlation of the two grids: 1 if they rise and fall together, 0 if they "
    "are unrelated. Erasing often does less than is claimed, as the next-best match takes over."
)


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
        self._cells = [
            network.input.region(picture.size, box) for box in cells(network.input.shape)
        ]
        self._erased: list[Bytes] = []
        self._cell: int | None = None
        self.checks: dict[str, MapCheck] = {}
        self.headline, self.detail = ElidedLabel(role="title"), ElidedLabel()
        self.rules = Segments([(name, name.title(), hint) for name, hint in network.rules.items()])
        self.legend, self.job_bar = Legend(), JobBar()
        self.rules.set_current(rule)
        self.rules.chosen.connect(self._refresh)
        self.canvases = [self._canvas(title) for title in _TITLES]
        self.canvases[1].marks.insert(0, partial(self._paint_grid, "claimed"))
        self.canvases[2].marks.insert(0, partial(self._paint_grid, "measured"))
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
        pictures, method = row(*self.canvases, spacing=14), label(_METHOD, "hint", wrap=True)
        foot = row(
            method, button("Close", "Close this check", self.reject), spacing=20, grow=method
        )
        self.legend.setFixedWidth(440)
        head = row(self.headline, self.rules, grow=self.headline)
        below = row(self.detail, self.legend, grow=self.detail)
        parts = (subject, head, pictures, self.job_bar, below, foot)
        self.setLayout(column(*parts, margin=14, grow=pictures))
        self.resize(1160, 560)

    def _start(self) -> None:
        self.headline.setText("Erasing cell after cell…")
        work = partial(_measure, self._picture, self._rgb, self._cells, self._model_selection)
        job = self._jobs.start("Checking the map", work, self._accept)
        job.progressed.connect(self._follow)
        job.cancelled.connect(self.reject)
        job.failed.connect(self.reject)
        self.finished.connect(job.cancel)
        self.job_bar.follow(job)

    def _follow(self, progress: Progress) -> None:
        self._show_cell(min(progress.done, len(self._cells) - 1))

    def _accept(self, result: tuple[dict[str, MapCheck], list[Bytes]]) -> None:
        self.checks, self._erased = result
        self._cell = None
        self._refresh()

    def _refresh(self) -> None:
        if check := self.check:
            self.headline.setText(_finding(check.agreement))
            limit = max(np.abs(check.claimed).max(), np.abs(check.measured).max(), 0.01)
            scale = contribution_scale(float(limit), self._palette.name)
            self.legend.set_scale(scale, short_pair(check.why))
            self._show_cell(self._cell)

    def _point_at(self, point: QPointF | None) -> None:
        if self.check:
            inside = (n for n in range(len(self._cells)) if point and self._unit(n).contains(point))
            self._show_cell(next(inside, None))

    def _show_cell(self, cell: int | None) -> None:
        self._cell, check = cell, self.check
        if check:
            self.canvases[0].set_picture(self._rgb if cell is None else self._erased[cell])
            self.detail.setText(_HINT if cell is None else _cell_sentence(check, cell))
        self.update()

    def _unit(self, cell: int) -> QRectF:
        return region_rect(self._cells[cell])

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
    picture: Picture,
    rgb: Bytes,
    regions: list[Region],
    selection: ModelSelection,
    progress: OnProgress,
) -> tuple[dict[str, MapCheck], list[Bytes]]:
    """The check under each rule, and `rgb` with each cell erased."""
    model, task, classes = selection.model, selection.task_name, selection.classes
    first = check_map(model, picture.image, None, task, classes, progress)
    run, chosen = first.why.activations, first.why.task
    checks = {
        rule: MapCheck(explain(run, chosen, rule, first.why.classes), first.measured)
        for rule in model.network.rules
    }
    return checks, [_erased(rgb, region) for region in regions]


def _erased(rgb: Bytes, region: Region) -> Bytes:
    y, x = ((np.arange(side) + 0.5) / side for side in rgb.shape[:2])
    inside = np.outer(
        (region.top <= y) & (y < region.bottom), (region.left <= x) & (x < region.right)
    )
    return as_bytes(erase(rgb.astype(np.float32), inside))


def _finding(agreement: float | None) -> str:
    if agreement is None:
        return "There is nothing to compare: the map, or what erasing does, is the same everywhere."
    how = "well" if agreement >= 0.7 else "in part" if agreement >= 0.4 else "poorly"
    return f"The map foretells {how} what erasing does: agreement {signed(agreement).lstrip('+')}"


def _cell_sentence(check: MapCheck, cell: int) -> str:
    score, claim, fall = check.why.score, check.claimed.item(cell), check.measured.item(cell)
    return (
        f"The map puts {signed(claim)} here. With this cell erased, the score goes from "
        f"{signed(score)} to {signed(score - fall)}."
    )
