"""One picture of an audit: its verdict, outline, map, evidence and exchanges."""

from dataclasses import dataclass

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import (
    QColor,
    QImage,
    QPainter,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PyQt6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from core.base.arrays import Floats
from core.base.text import signed
from core.masks.mask import Mask
from core.model.maps import LayerMap, fitting_scale, layer_maps
from core.model.network import PIXELS
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit, Case, Exchange
from core.shortcuts.audit.closeups import Closeup, close_up
from core.shortcuts.audit.verdicts import LEAST_DONORS
from explorer.jobs.worker import Channel, Worker
from explorer.session.messages import describe_failure
from explorer.session.preferences import MapPalette
from explorer.state.words import short_pair
from explorer.tabs.audit.colours import AMBER, verdict_ink
from explorer.tabs.audit.commands import AuditCommands
from explorer.widgets.canvas import Camera, PictureCanvas
from explorer.widgets.controls import (
    ElidedLabel,
    action,
    button,
    column,
    holder,
    label,
    menu_button,
    row,
)
from explorer.widgets.legend import Legend
from explorer.widgets.painting import MIDDLE, draw_fitted, placed, rounded
from explorer.widgets.picture_commands import EXPLORE, OUTLINE
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_MARGIN, _BETWEEN, _DONOR = 12, 14, 0.27


class ExchangeStrip(QWidget):
    """Three typical exchanges of one side, under the count of them all."""

    def __init__(self, own_class: bool) -> None:
        super().__init__()
        self.own_class, self.donors = own_class, list[str]()
        self.title, self.grid = ElidedLabel(role="heading"), TileGrid("Exchanges", 100, rows=1)
        self.setLayout(column(self.title, self.grid, spacing=2))

    def show_case(self, audit: Audit, closeup: Closeup) -> None:
        case, own = closeup.case, self.own_class
        name, wrong = case.sample.label if own else case.rival, wording.of(case.wrong_on(own))
        self.title.setText(f"On {name} backgrounds: wrong on {wrong}")
        shown = [each for each in closeup.pasted if each.own_class == own]
        self.donors = [each.donor for each in shown]
        self.grid.show_tiles([_tile(audit, closeup, each) for each in shown])

    def clear(self) -> None:
        self.donors = []
        self.title.setText("")
        self.grid.show_tiles([])


def _tile(audit: Audit, closeup: Closeup, exchange: Exchange) -> Tile:
    right = exchange.label == closeup.case.sample.label
    donor = QImage.fromData(audit.case(exchange.donor).thumbnail)

    def overlay(painter: QPainter, place: QRectF) -> None:
        side = _DONOR * place.width()
        inset = QRectF(place.right() - side - 6, place.top() + 6, side, side)
        painter.strokePath(rounded(draw_fitted(painter, inset, donor)), QPen(QColor("white"), 2))
        if not right:
            painter.strokePath(rounded(place.adjusted(1, 1, -1, -1)), QPen(QColor(AMBER), 3))

    return Tile(
        closeup.pasted[exchange],
        _answer(closeup, exchange.label, closeup.score(exchange)),
        f"On the background of {exchange.donor}. Click to open that picture.",
        theme.colours.text if right else theme.colours.warning,
        overlay=overlay,
    )


def _answer(closeup: Closeup, label: str, score: float) -> str:
    case = closeup.case
    right = label in (case.sample.label, *case.matches.get(case.sample.label, ()))
    return f"{'✓' if right else '✗'} {closeup.why.task.short_name(label)} {signed(score)}"


@dataclass(frozen=True, eq=False)
class _LoadedCase:
    audit: Audit
    closeup: Closeup
    layer_map: LayerMap | None
    contours: list[Floats]


class CaseView(QFrame):
    def __init__(self, commands: AuditCommands, palette: MapPalette, worker: Worker) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._palette, self._channel = palette, Channel(worker, self)
        self._commands = commands.case
        self._loaded: _LoadedCase | None = None
        self.case: Case | None = None
        self.status, self.name = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.meaning = ElidedLabel(role="muted")
        self.photo, self.map = self._canvases()
        self.legend, self.strips = Legend(), (ExchangeStrip(True), ExchangeStrip(False))
        self._exchanges = holder(row(*self.strips, spacing=_BETWEEN))
        self.answer, self.sums = ElidedLabel(role="heading"), label(wrap=True)
        self.flag = label(role="hint", wrap=True)
        self.reason = label(role="muted", wrap=True)
        self.reason.setAlignment(MIDDLE)
        self.reason.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._reject = action(self, "Reject as a Donor", lambda: commands.toggle_donor(self.case))
        self._reject.setCheckable(True)
        self.explore_button = EXPLORE.button(commands.case.explore)
        tip = "Edit, outline or check this picture, add it to a tour, or reject it as a donor"
        self.more_button = menu_button("More", tip, [*commands.case.actions[1:], self._reject])
        draw = button(OUTLINE.name, OUTLINE.tip, commands.case.draw, OUTLINE.icon)
        self._mask_offers = holder(row(None, draw, None))
        self._no_verdict = holder(column(None, self.reason, self._mask_offers, None, spacing=10))
        self._lower = QStackedWidget()
        self._lower.addWidget(self._exchanges)
        self._lower.addWidget(self._no_verdict)
        self._arrange()
        palette.changed.connect(self._colour)
        theme.changed.connect(self._colour)

    def show_case(self, audit: Audit, case: Case) -> None:
        """The pictures of the last case go at once, so that they never stand under this name."""
        same = self.case is not None and self.case.content_hash == case.content_hash
        self.case = case
        self.status.setText(wording.title(case))
        self.name.setText(case.name + " · rejected as a donor" * (case.name in audit.rejected))
        self._reject.setChecked(case.name in audit.rejected)
        meaning = wording.MEANINGS[case.outcome] if case.outcome else ""
        self.meaning.setText(f"{meaning} {wording.mask_sentence(case)}".strip())
        self.reason.setText(case.reason)
        self._mask_offers.setVisible(case.mask is None and case.verdict is not None)
        self.photo.title = "The picture"
        self._lower.setCurrentWidget(self._exchanges if case.exchanges else self._no_verdict)
        self._clear(keep_picture=same and bool(case.verdict))
        if case.verdict:
            self._channel.request(lambda: _load(audit, case), self._show, self._fail)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        room = min((self.width() - _BETWEEN) // 2 - _MARGIN - 6, self.height())
        for strip in self.strips:
            strip.grid.fit_across(room, LEAST_DONORS)
        self._lower.setFixedHeight(room // LEAST_DONORS + theme.px(40))

    def _canvases(self) -> tuple[PictureCanvas, PictureCanvas]:
        self._camera = Camera()
        both = PictureCanvas(self._camera), PictureCanvas(self._camera)
        for canvas, title in zip(both, ("The picture", "Its map"), strict=True):
            canvas.title = title
            canvas.marks.append(self._paint_outline)
        return both

    def _arrange(self) -> None:
        buttons = self.explore_button, self.more_button
        self.status.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        head = row(self.status, self.name, *buttons, spacing=8, grow=self.name)
        side = holder(column(None, self.answer, self.sums, self.flag, None, self.legend))
        side.setFixedWidth(340)
        pictures = row(self.photo, self.map, spacing=10)
        layout = column(head, self.meaning, spacing=4, margin=_MARGIN)
        layout.addLayout(row(pictures, side, spacing=14, grow=pictures), 3)
        layout.addSpacing(6)
        layout.addWidget(self._lower)
        self.setLayout(layout)

    def _clear(self, keep_picture: bool) -> None:
        self._channel.cancel()
        self._loaded = None
        if not keep_picture:
            self._camera.look_at(QPointF(0.5, 0.5), 1.0)
            self.photo.set_picture(None)
            self.map.set_picture(None)
        for text in (self.answer, self.sums, self.flag):
            text.setText("")
        for strip in self.strips:
            strip.clear()
        self._announce(None)

    def _show(self, loaded: _LoadedCase) -> None:
        self._loaded, closeup = loaded, loaded.closeup
        for canvas in (self.photo, self.map):
            canvas.set_picture(closeup.picture.rgba)
        self.map.setVisible(loaded.layer_map is not None)
        self.photo.title = _answer(closeup, closeup.why.label, closeup.why.score)
        self.answer.setText(wording.sign_sentence(short_pair(closeup.why)) * bool(closeup.sums))
        sums = (f"{name.lower()} {signed(value)}" for name, value in closeup.sums.items())
        self.sums.setText(f"The map's sums: {', '.join(sums)}" * bool(closeup.sums))
        self.flag.setText(wording.flag_sentence(closeup.case))
        for strip in self.strips:
            strip.show_case(loaded.audit, closeup)
        self._announce(closeup)

    def _announce(self, closeup: Closeup | None) -> None:
        self._colour()
        self.explore_button.setEnabled(closeup is not None)
        self._commands.follow(closeup)

    def _fail(self, error: Exception) -> None:
        self.reason.setText(describe_failure(error))
        self._lower.setCurrentWidget(self._no_verdict)

    def _colour(self) -> None:
        loaded = self._loaded
        layer_map = loaded.layer_map if loaded else None
        scale = fitting_scale([layer_map], self._palette.name) if layer_map else None
        self.map.set_map(layer_map, scale)
        self.legend.set_scale(scale, short_pair(loaded.closeup.why) if loaded else ("", ""))
        self.status.colour = verdict_ink(self.case.outcome) if self.case else None
        self.update()

    def _paint_outline(self, canvas: PictureCanvas, painter: QPainter) -> None:
        for contour in self._loaded.contours if self._loaded else ():
            line = QPolygonF(placed(canvas.picture_rect(), contour.tolist()))
            for pen in (QPen(QColor(0, 0, 0, 150), 2.6), QPen(QColor("white"), 1.1)):
                painter.setPen(pen)
                painter.drawPolyline(line)


def _load(audit: Audit, case: Case) -> _LoadedCase:
    closeup = close_up(audit, case)
    contours = Mask(case.mask.pixels, "").contours() if case.mask else []
    layer_map = layer_maps(closeup.why, PIXELS)[0] if audit.model.network.layers else None
    return _LoadedCase(audit, closeup, layer_map, contours)
