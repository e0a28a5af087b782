"""The contact sheet on which automatic outlines are accepted, rejected or corrected."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PyQt6.QtCore import (
    QPointF,
    QRectF,
    Qt,
)
from PyQt6.QtGui import (
    QColor,
    QImage,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
)
from PyQt6.QtWidgets import (
    QDialog,
    QLayout,
    QPushButton,
    QWidget,
)

from core.base.errors import PictureError
from core.base.workers import call_in_worker
from core.data.reviews import Click, Review
from core.imaging.identity import Identity, same_picture
from core.imaging.outline import Outline
from core.imaging.pictures import Picture, open_picture
from core.masks.automatic.outliner import AutomaticOutline, Outliner
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.notes import Notes
from explorer.state.history import History
from explorer.state.settings import Settings
from explorer.widgets.canvas import PictureCanvas, Tool, is_inside
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    action,
    button,
    column,
    described,
    label,
    row,
)
from explorer.widgets.outline_editor import OutlineEditor
from explorer.widgets.outline_tool import Sketch
from explorer.widgets.painting import placed
from explorer.widgets.theme import DARK, theme
from explorer.widgets.tile_grid import Tile, TileGrid

_TILE, _COLUMNS = 124, 4
_SHADE = QColor(20, 20, 28, 130)
_HINT = (
    "Click whatever is wrong: a missed part of the object, or background that was kept. "
    "Outlines that you don't review are used as they are."
)
_TO_DO, _NO_OBJECT, _OUT = "to review", "no clear object", "left out"


@dataclass(frozen=True)
class ReviewItem:
    path: Path
    name: str
    identity: Identity
    thumbnail: bytes
    """An image file's content."""
    found: AutomaticOutline


class ReviewModel:
    """The pictures, least certain first, with what the notes say of each."""

    def __init__(self, items: Sequence[ReviewItem], notes: Notes) -> None:
        self.items = sorted(items, key=lambda item: item.found.certainty)
        self._notes = notes

    def decided(self, item: ReviewItem) -> bool:
        entry = self._notes.entry(item.identity)
        return bool(entry and (entry.outline or entry.review))

    def outline(self, item: ReviewItem) -> Outline | None:
        entry = self._notes.entry(item.identity)
        if entry and (entry.outline or entry.review):
            return entry.outline or (entry.review.outline if entry.review else None)
        return item.found.outline

    def state(self, item: ReviewItem) -> str:
        entry = self._notes.entry(item.identity)
        if entry and entry.outline:
            return "drawn"
        if entry and entry.review:
            return entry.review.decision if entry.review.outline or item.found.outline else _OUT
        return _TO_DO if item.found.outline else _NO_OBJECT


def _tile(model: ReviewModel, number: int) -> Tile:
    item, colours = model.items[number], theme.colours
    state = model.state(item)
    ink = colours.warning if state in (_NO_OBJECT, _OUT, "rejected") else colours.accent
    return Tile(
        QImage.fromData(item.thumbnail),
        state,
        f"{item.name}, {state}",
        "" if state == _TO_DO else ink,
        overlay=partial(_paint_outline, outline=model.outline(item), width=1),
    )


def _paint_outline(painter: QPainter, area: QRectF, outline: Outline | None, width: float) -> None:
    """The background is shaded, and the object edged."""
    shade, edge = QPainterPath(), QPainterPath()
    shade.addRect(area)
    for polygon in outline.polygons if outline else ():
        part = QPainterPath()
        part.addPolygon(QPolygonF(placed(area, polygon)))
        part.closeSubpath()
        edge = edge.united(part) if not edge.isEmpty() else part
    shade.addPath(edge)
    painter.fillPath(shade, _SHADE)
    painter.strokePath(edge, QPen(QColor(DARK.warning), width))


class _ClickTool(Tool):
    def __init__(self, clicked: Callable[[QPointF], None]) -> None:
        self._clicked = clicked

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        if is_inside(point):
            self._clicked(point)


class ReviewSheet(QDialog):
    """Each decision goes into the notes at once, so closing the sheet loses none."""

    def __init__(
        self,
        items: Sequence[ReviewItem],
        outliner: Outliner,
        notes: Notes,
        settings: Settings,
        jobs: Jobs,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._outliner, self._notes, self._settings, self._jobs = outliner, notes, settings, jobs
        self.model = ReviewModel(items, notes)
        self.picture: Picture | None = None
        self._opening = Channel(jobs.details, self)
        self._pending: dict[Identity, tuple[Click, ...]] = {}
        """By content hash: the clicks whose outline is still being found."""
        self._undo: History[tuple[int, Review | None] | None] = History(None)
        """Each step is a row, and its review before the change."""
        self._closing = False
        self.sheet = TileGrid("Outlines, least certain first", _TILE)
        self.sheet.setFixedWidth(_COLUMNS * _TILE + 24)
        self.sheet.show_tiles(len(items), partial(_tile, self.model))
        self.sheet.moved.connect(self._open)
        self.canvas = described(PictureCanvas(), "The outline under review")
        self.canvas.setToolTip("")
        self.canvas.setCursor(Qt.CursorShape.CrossCursor)
        self.canvas.tool = _ClickTool(self._correct)
        self.canvas.marks.append(self._paint_marks)
        self.title, self.count = ElidedLabel(role="heading"), label(role="muted")
        self.problem = Note("warning")
        self.setLayout(self._laid_out())
        self.setWindowTitle("Review Rough Outlines" if outliner.rough else "Review Outlines")
        self.resize(1160, 640)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        notes.changed.connect(self._refresh)
        undecided = (n for n, item in enumerate(self.model.items) if not self.model.decided(item))
        self._go_to(next(undecided, 0))
        self.sheet.setFocus()

    @property
    def _row(self) -> int:
        return self.sheet.currentIndex().row()

    @property
    def item(self) -> ReviewItem:
        return self.model.items[self._row]

    def _laid_out(self) -> QLayout:
        command = self._command
        tip = "Keep this outline, and go to the next"
        self.accept_button = command("Accept", tip, self._accept, "A", "Return", "Enter")
        self.reject_button = command("Reject", "Leave this picture out", self._reject, "R", "Del")
        self.draw_button = command("Draw", "Reshape the outline by hand", self._draw, "D")
        self.undo_button = command("Undo", "Take back the last decision", self._back, "Ctrl+Z")
        self.done_button = button("Done", "Bring the audit up to date (Esc)", self.reject, "", True)
        decisions = (self.accept_button, self.reject_button, self.draw_button, self.undo_button)
        heading = row(label("Least certain first", "heading"), None, self.count)
        parts = (self.title, self.canvas, self.problem, label(_HINT, "hint", wrap=True))
        right = column(*parts, row(*decisions, None, self.done_button), grow=self.canvas)
        return row(column(heading, self.sheet), right, spacing=12, margin=12, grow=right)

    def _command(self, name: str, tip: str, act: Callable[[], None], *keys: str) -> QPushButton:
        key = QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText)
        made = button(f"{name} ({key})", tip, act)
        self.addAction(action(self, name, made.click, keys))
        return made

    def reject(self) -> None:
        """Waits for the last click's outline, which the audit is about to read."""
        self._closing = True
        if not self._pending or self._jobs.closed:
            super().reject()

    def _go_to(self, number: int) -> None:
        self.sheet.select(min(number, len(self.model.items) - 1))

    def _open(self) -> None:
        self.picture = None
        self.canvas.set_picture(None)
        self.canvas.camera.reset()
        self.problem.setText("")
        self._refresh()
        self._opening.request(partial(_reopened, self.item), self._show, self._fail)

    def _show(self, picture: Picture) -> None:
        self.picture = picture
        self.canvas.set_picture(picture.rgba)
        self._refresh()

    def _refresh(self) -> None:
        model, item = self.model, self.item
        state = "finding the outline…" if item.identity in self._pending else model.state(item)
        self.title.setText(f"{item.name}: {state}")
        self.count.setText(f"{sum(map(model.decided, model.items)):,} of {len(model.items):,} done")
        self.reject_button.setEnabled(model.state(item) != "drawn")
        self.draw_button.setEnabled(self.picture is not None)
        self.undo_button.setEnabled(bool(self._undo.present))
        self.canvas.update()
        self.sheet.refresh()

    def _paint_marks(self, canvas: PictureCanvas, painter: QPainter) -> None:
        _paint_outline(painter, canvas.picture_rect(), self.model.outline(self.item), 1.5)
        for click in self._clicks():
            painter.setPen(QPen(QColor("black" if click.on_object else "white"), 1.5))
            painter.setBrush(QColor("white" if click.on_object else "black"))
            painter.drawEllipse(canvas.to_widget(QPointF(click.x, click.y)), 5, 5)

    def _clicks(self) -> tuple[Click, ...]:
        review = self._notes.review(self.item.identity)
        return self._pending.get(self.item.identity, review.clicks if review else ())

    def _accept(self) -> None:
        item = self.item
        regretted = self.model.state(item) == "rejected"
        if (regretted or not self.model.decided(item)) and item.identity not in self._pending:
            self._decide(Review(item.found.outline, rough=self._outliner.rough))
        self._go_to(self._row + 1)

    def _reject(self) -> None:
        self._decide(Review(None))
        self._go_to(self._row + 1)

    def _decide(self, review: Review) -> None:
        self._remember()
        self._pending.pop(self.item.identity, None)
        self._notes.set_review(self.item.identity, review)

    def _remember(self) -> None:
        self._undo = self._undo.visit((self._row, self._notes.review(self.item.identity)))

    def _back(self) -> None:
        assert self._undo.present
        (number, review), self._undo = self._undo.present, self._undo.back()
        self._go_to(number)
        self._pending.pop(self.item.identity, None)
        self._notes.set_review(self.item.identity, review)

    def _correct(self, point: QPointF) -> None:
        picture, item = self.picture, self.item
        if self.model.state(item) == "drawn":
            self.problem.setText("You drew this outline, so clicks don't change it. Draw (D) does.")
        elif picture:
            outline, place = self.model.outline(item), Click(point.x(), point.y())
            inside = outline is not None and _encloses(outline, place)
            clicks = (*self._clicks(), Click(place.x, place.y, not inside))
            self._remember()
            self._pending[item.identity] = clicks
            find = partial(self._outliner.outline, only_clicked=item.found.outline is None)
            self._jobs.details.run(
                partial(call_in_worker, find, picture, clicks),
                partial(self._store, item.identity, clicks),
                partial(self._give_up, item.identity, clicks),
            )
            self._refresh()

    def _store(
        self, identity: Identity, clicks: tuple[Click, ...], found: AutomaticOutline
    ) -> None:
        if self._pending.get(identity) is clicks:
            del self._pending[identity]
            self._notes.set_review(identity, Review(found.outline, clicks, self._outliner.rough))
            if self._closing:
                self.reject()

    def _give_up(self, identity: Identity, clicks: tuple[Click, ...], error: Exception) -> None:
        if self._pending.get(identity) is clicks:
            del self._pending[identity]
            self._closing = False
            self._refresh()
            self._fail(error)

    def _draw(self) -> None:
        if self.picture:
            editor = OutlineEditor(self.picture, self._notes, self._settings, self._jobs, self)
            if self.model.state(self.item) != "drawn" and (start := self.model.outline(self.item)):
                editor.history.commit(Sketch(start.polygons))
            editor.accepted.connect(partial(self._go_to, self._row + 1))
            editor.open()

    def _fail(self, error: Exception) -> None:
        self.problem.setText(describe_failure(error))


def _encloses(outline: Outline, click: Click) -> bool:
    pixels = outline.rasterise(512, 512)
    return bool(pixels[click.cell(pixels.shape)])


def _reopened(item: ReviewItem) -> Picture:
    picture = open_picture(item.path)
    if not same_picture(picture, item.identity):
        raise PictureError(item.path, "has changed since it was outlined; audit again")
    return picture
