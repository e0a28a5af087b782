"""The contact sheet on which automatic outlines are accepted, rejected or corrected."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPen
from PyQt6.QtWidgets import QLayout, QPushButton, QWidget

from core.base.workers import call_in_worker
from core.data.reviews import Click, Review
from core.imaging.outline import Outline
from core.imaging.pictures import Picture
from core.masks.automatic.outliner import AutomaticOutline
from core.shortcuts.audit.cases import Case
from core.shortcuts.audit.inspection import reopen
from explorer.jobs.worker import Channel
from explorer.session.audit import AuditRun
from explorer.session.messages import describe_failure
from explorer.widgets.canvas import PictureCanvas, Tool, is_inside
from explorer.widgets.controls import (
    Dialog,
    ElidedLabel,
    Note,
    action,
    button,
    column,
    label,
    native_keys,
    row,
)
from explorer.widgets.outline_editor import OutlineEditor
from explorer.widgets.outline_tool import Sketch
from explorer.widgets.painting import YELLOW, closed_path, placed
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_TILE, _COLUMNS = 124, 4
_SHADE = QColor(20, 20, 28, 130)
_HINT = (
    "Click whatever is wrong: a missed part of the object, or background that was kept. "
    "Outlines that you don't review are used as they are."
)
_TO_DO, _NO_OBJECT, _OUT = "to review", "no clear object", "left out"
_UNDECIDED = (_TO_DO, _NO_OBJECT)


class Standing(NamedTuple):
    """What the notes say of a picture, and the outline that counts."""

    state: str
    outline: Outline | None


class ReviewSheet(Dialog, Tool):
    """Each decision goes into the notes at once, so closing the sheet loses none."""

    def __init__(self, run: AuditRun, parent: QWidget) -> None:
        assert run.results
        audit = run.results.audit
        assert audit.masks.automatic
        outliner = audit.masks.automatic.outliner
        super().__init__(parent, f"Review {'Rough ' * outliner.rough}Outlines", 1160, 640)
        self._model, self._outliner = audit.model, outliner
        self._session, self._notes = run.session, run.session.notes
        one_of_each = {case.content_hash: case for case in audit.cases if case.automatic}.values()
        self.cases = sorted(one_of_each, key=lambda case: _proposal(case).certainty)
        self.picture: Picture | None = None
        self._opening = Channel(run.session.jobs.details, self)
        self._pending: dict[int, tuple[Click, ...]] = {}
        """By row: the clicks whose outline is still being found."""
        self._undo: list[tuple[int, Review | None]] = []
        """Each step is a row, and its review before the change."""
        self._closing = False
        self.sheet = TileGrid("Outlines, least certain first", _TILE)
        self.sheet.setFixedWidth(_COLUMNS * _TILE + 24)
        self.sheet.show_tiles(len(self.cases), self._tile)
        self.sheet.moved.connect(self._open)
        self.canvas = PictureCanvas()
        self.canvas.setAccessibleName("The outline under review")
        self.canvas.setCursor(Qt.CursorShape.CrossCursor)
        self.canvas.tool = self
        self.title, self.count = ElidedLabel(role="heading"), label(role="muted")
        self.problem = Note("warning")
        self.setLayout(self._laid_out())
        self._notes.changed.connect(self._refresh)
        self.finished.connect(run.follow_notes)
        to_do = (n for n, case in enumerate(self.cases) if self.standing(case).state in _UNDECIDED)
        self.sheet.select(next(to_do, 0))
        self.sheet.setFocus()

    @property
    def _row(self) -> int:
        return self.sheet.currentIndex().row()

    @property
    def case(self) -> Case:
        return self.cases[self._row]

    def standing(self, case: Case) -> Standing:
        entry, found = self._notes.entry(case), _proposal(case).outline
        if entry.outline:
            return Standing("drawn", entry.outline)
        if review := entry.review:
            return Standing(review.decision if review.outline or found else _OUT, review.outline)
        return Standing(_TO_DO if found else _NO_OBJECT, found)

    def reject(self) -> None:
        """Waits for the last click's outline, which the audit is about to read."""
        self._closing = True
        if not self._pending or self._session.closed:
            super().reject()

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        if self.standing(self.case).state == "drawn":
            self.problem.setText("You drew this outline, so clicks don't change it. Draw (D) does.")
        elif is_inside(point):
            self._correct(point.x(), point.y())

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        _paint_outline(painter, canvas.picture_rect(), self.standing(self.case).outline, 1.5)
        for click in self._clicks():
            painter.setPen(QPen(QColor("black" if click.on_object else "white"), 1.5))
            painter.setBrush(QColor("white" if click.on_object else "black"))
            painter.drawEllipse(canvas.to_widget(QPointF(click.x, click.y)), 5, 5)

    def _laid_out(self) -> QLayout:
        command = self._command
        tip = "Keep this outline, and go to the next"
        self.accept_button = command("Accept", tip, self._accept, "A", "Return", "Enter")
        self.reject_button = command("Reject", "Leave this picture out", self._reject, "R", "Del")
        self.draw_button = command("Draw", "Reshape the outline by hand", self._draw, "D")
        self.undo_button = command("Undo", "Take back the last decision", self._back, "Ctrl+Z")
        tip = "Bring the audit up to date (Esc)"
        self.done_button = button("Done", tip, self.reject, primary=True)
        decisions = (self.accept_button, self.reject_button, self.draw_button, self.undo_button)
        heading = row(label("Least certain first", "heading"), None, self.count)
        parts = (self.title, self.canvas, self.problem, label(_HINT, "hint", wrap=True))
        right = column(*parts, row(*decisions, None, self.done_button), grow=self.canvas)
        return row(column(heading, self.sheet), right, spacing=12, margin=12, grow=right)

    def _command(self, name: str, tip: str, act: Callable[[], None], *keys: str) -> QPushButton:
        made = button(f"{name} ({native_keys(keys[0])})", tip, act)
        self.addAction(action(self, name, made.click, keys))
        return made

    def _tile(self, number: int) -> Tile:
        case, colours = self.cases[number], theme.colours
        state, outline = self.standing(case)
        ink = colours.warning if state in (_NO_OBJECT, _OUT, "rejected") else colours.accent
        image, tip = QImage.fromData(case.thumbnail), f"{case.name}, {state}"
        overlay = partial(_paint_outline, outline=outline, width=1)
        return Tile(image, state, tip, "" if state == _TO_DO else ink, overlay=overlay)

    def _next(self) -> None:
        self.sheet.select(min(self._row + 1, len(self.cases) - 1))

    def _open(self) -> None:
        self.canvas.camera.reset()
        self.problem.setText("")
        self._show(None)
        self._opening.request(partial(reopen, self.case, self._model), self._show, self._fail)

    def _show(self, picture: Picture | None) -> None:
        self.picture = picture
        self.canvas.set_picture(picture.rgba if picture else None)
        self._refresh()

    def _refresh(self) -> None:
        states = [self.standing(case).state for case in self.cases]
        state, done = states[self._row], sum(each not in _UNDECIDED for each in states)
        doing = "finding the outline…" if self._row in self._pending else state
        self.title.setText(f"{self.case.name}: {doing}")
        self.count.setText(f"{done:,} of {len(states):,} done")
        self.reject_button.setEnabled(state != "drawn")
        self.draw_button.setEnabled(self.picture is not None)
        self.undo_button.setEnabled(bool(self._undo))
        self.canvas.update()
        self.sheet.refresh()

    def _clicks(self) -> tuple[Click, ...]:
        review = self._notes.entry(self.case).review
        return self._pending.get(self._row, review.clicks if review else ())

    def _accept(self) -> None:
        unsettled = self.standing(self.case).state in (*_UNDECIDED, "rejected")
        if unsettled and self._row not in self._pending:
            self._remember()
            self._store(self._row, Review(_proposal(self.case).outline, rough=self._outliner.rough))
        self._next()

    def _reject(self) -> None:
        self._remember()
        self._store(self._row, Review(None))
        self._next()

    def _remember(self) -> None:
        self._undo.append((self._row, self._notes.entry(self.case).review))

    def _back(self) -> None:
        number, review = self._undo.pop()
        self.sheet.select(number)
        self._store(number, review)

    def _store(self, number: int, review: Review | None) -> None:
        self._pending.pop(number, None)
        self._notes.set_review(self.cases[number], review)
        if self._closing:
            self.reject()

    def _correct(self, x: float, y: float) -> None:
        outline, number = self.standing(self.case).outline, self._row
        inside = outline and outline.rasterise(512, 512)[Click(x, y).cell((512, 512))]
        clicks = self._pending[number] = (*self._clicks(), Click(x, y, not inside))

        def take(found: AutomaticOutline) -> None:
            if self._pending.get(number) is clicks:
                self._store(number, Review(found.outline, clicks, self._outliner.rough))

        def give_up(error: Exception) -> None:
            if self._pending.get(number) is clicks:
                del self._pending[number]
                self._closing = False
                self._fail(error)

        find = partial(self._outliner.outline, only_clicked=_proposal(self.case).outline is None)
        work = partial(call_in_worker, find, self.picture, clicks)
        self._session.jobs.details.run(work, take, give_up)
        self._remember()
        self._refresh()

    def _draw(self) -> None:
        assert self.picture
        editor = OutlineEditor(self.picture, self._session, self)
        state, outline = self.standing(self.case)
        if outline and state != "drawn":
            editor.canvas.commit(Sketch(outline.polygons))
        editor.accepted.connect(self._next)
        editor.open()

    def _fail(self, error: Exception) -> None:
        self._refresh()
        self.problem.setText(describe_failure(error))


def _proposal(case: Case) -> AutomaticOutline:
    assert case.automatic
    return case.automatic


def _paint_outline(painter: QPainter, area: QRectF, outline: Outline | None, width: float) -> None:
    """The background is shaded, and the object edged."""
    shade, edge = QPainterPath(), QPainterPath()
    for polygon in outline.polygons if outline else ():
        edge = edge.united(closed_path(placed(area, polygon)))
    shade.addRect(area)
    shade.addPath(edge)
    painter.fillPath(shade, _SHADE)
    painter.strokePath(edge, QPen(QColor(YELLOW), width))
