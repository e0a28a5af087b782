"""One picture of an audit: its verdict, map, evidence and exchanges, and what to do with it."""

from dataclasses import dataclass, replace
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy, QWidget

from core.base.arrays import Floats
from core.base.text import signed
from core.masks.mask import Mask
from core.model.maps import LayerMap, fitting_scale, layer_maps
from core.model.network import PIXELS
from core.scene import scene_from_picture
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit, Case, Exchange
from core.shortcuts.audit.closeups import Closeup, close_up
from core.shortcuts.audit.verdicts import LEAST_DONORS
from explorer.jobs.worker import Channel
from explorer.panels.map_check import MapCheckDialog
from explorer.session.audit import AuditRun
from explorer.session.messages import describe_failure
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddToTour, ComposePicture, ExplorePicture, Request
from explorer.state.words import short_pair
from explorer.tabs.audit.colours import AMBER, verdict_ink
from explorer.widgets.canvas import Camera, PictureCanvas
from explorer.widgets.controls import (
    ElidedLabel,
    action,
    column,
    holder,
    label,
    menu_button,
    notice,
    row,
    stack,
)
from explorer.widgets.legend import Legend
from explorer.widgets.outline_editor import OutlineEditor
from explorer.widgets.painting import draw_fitted, paint_border, rounded
from explorer.widgets.picture_commands import ADD_TO_TOUR, CHECK_MAP, COMPOSE, EXPLORE, OUTLINE
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_MARGIN, _BETWEEN, _DONOR = 12, 14, 0.27


@dataclass(frozen=True, eq=False)
class _LoadedCase:
    audit: Audit
    closeup: Closeup
    layer_map: LayerMap | None
    contours: list[Floats]


class ExchangeStrip(QWidget):
    """Three typical exchanges of one side, under the count of them all."""

    def __init__(self, own_class: bool) -> None:
        super().__init__()
        self.own_class, self.donors = own_class, list[str]()
        self.title, self.grid = ElidedLabel(role="heading"), TileGrid("Exchanges", 100, rows=1)
        self.setLayout(column(self.title, self.grid, spacing=2))

    def show_case(self, loaded: _LoadedCase | None) -> None:
        own, title, tiles = self.own_class, "", {}
        if loaded:
            case, pasted = loaded.closeup.case, loaded.closeup.pasted
            name, wrong = case.sample.label if own else case.rival, wording.of(case.wrong_on(own))
            title = f"On {name} backgrounds: wrong on {wrong}"
            tiles = {each.donor: _tile(loaded, each) for each in pasted if each.own_class == own}
        self.donors = list(tiles)
        self.title.setText(title)
        self.grid.show_tiles(list(tiles.values()))


class CaseView(QFrame):
    def __init__(self, run: AuditRun) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run, self._session = run, run.session
        self._channel = Channel(run.session.jobs.details, self)
        self.case: Case | None = None
        self._loaded: _LoadedCase | None = None
        self.status, self.name = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.meaning, camera = ElidedLabel(role="muted"), Camera()
        self.photo, self.map = PictureCanvas(camera), PictureCanvas(camera)
        self.photo.marks = self.map.marks = [self._paint_outline]
        self.map.title = "Its map"
        self.legend, self.strips = Legend(), (ExchangeStrip(True), ExchangeStrip(False))
        self.answer, self.sums = ElidedLabel(role="heading"), label(wrap=True)
        self.flag, self.reason = label(role="hint", wrap=True), notice()
        self.reason.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        offered = {
            EXPLORE: lambda: self._go(ExplorePicture(self._closeup.picture)),
            COMPOSE: lambda: self._go(ComposePicture(self._closeup.picture, self._mask())),
            ADD_TO_TOUR: self._add_to_tour,
            OUTLINE: self._draw,
            CHECK_MAP: self._check,
        }
        self.commands = [command.entry(self, act) for command, act in offered.items()]
        self.explore_button, self.draw_button = (x.button(offered[x]) for x in (EXPLORE, OUTLINE))
        self._reject = action(self, "Reject as a Donor", self._toggle_donor)
        self._reject.setCheckable(True)
        tip = "Edit, outline or check this picture, add it to a tour, or reject it as a donor"
        self.more_button = menu_button("More", tip, [*self.commands[1:], self._reject])
        self._arrange()
        run.session.palette.changed.connect(self._colour)
        theme.changed.connect(self._colour)

    def show_case(self, case: Case) -> None:
        """The pictures of the last case go at once, so that they never stand under this name."""
        audit, last = self._run.shown, self.case
        self.case = case
        if not (last and case.verdict and last.content_hash == case.content_hash):
            self.photo.camera.reset()
            self.photo.set_picture(None)
            self.map.set_picture(None)
        self.status.setText(wording.title(case))
        self.name.setText(case.name + " · rejected as a donor" * (case.name in audit.rejected))
        self._reject.setChecked(case.name in audit.rejected)
        meaning = wording.MEANINGS[case.outcome] if case.outcome else ""
        self.meaning.setText(f"{meaning} {wording.mask_sentence(case)}".strip())
        self.reason.setText(case.reason)
        self.draw_button.setVisible(case.mask is None and case.verdict is not None)
        self._lower.setCurrentIndex(0 if case.exchanges else 1)
        self._channel.cancel()
        self._show(None)
        if case.verdict:
            self._channel.request(partial(_load, audit, case), self._show, self._fail)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        room = min((self.width() - _BETWEEN) // 2 - _MARGIN - 6, self.height())
        for strip in self.strips:
            strip.grid.fit_across(room, LEAST_DONORS)
        self._lower.setFixedHeight(room // LEAST_DONORS + theme.px(40))

    def _arrange(self) -> None:
        buttons = self.explore_button, self.more_button
        self.status.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        head = row(self.status, self.name, *buttons, spacing=8, grow=self.name)
        side = holder(column(None, self.answer, self.sums, self.flag, None, self.legend))
        side.setFixedWidth(340)
        pictures = row(self.photo, self.map, spacing=10)
        middle = row(pictures, side, spacing=14, grow=pictures)
        no_verdict = column(None, self.reason, row(None, self.draw_button, None), None, spacing=10)
        self._lower = stack(holder(row(*self.strips, spacing=_BETWEEN)), holder(no_verdict))
        above = column(head, self.meaning, middle, spacing=4, grow=middle)
        self.setLayout(column(above, self._lower, spacing=10, margin=_MARGIN, grow=above))

    def _show(self, loaded: _LoadedCase | None) -> None:
        self._loaded = loaded
        self.photo.title = "The picture"
        for text in (self.answer, self.sums, self.flag):
            text.setText("")
        for command in self.commands:
            command.setEnabled(loaded is not None)
        for each in (self.explore_button, self.draw_button):
            each.setEnabled(loaded is not None)
        for strip in self.strips:
            strip.show_case(loaded)
        if loaded:
            closeup = loaded.closeup
            for canvas in (self.photo, self.map):
                canvas.set_picture(closeup.picture.rgba)
            self.map.setVisible(loaded.layer_map is not None)
            self.photo.title = _answer(closeup, closeup.why.label, closeup.why.score)
            self.flag.setText(wording.flag_sentence(closeup.case))
            if sums := [f"{name.lower()} {signed(value)}" for name, value in closeup.sums.items()]:
                self.answer.setText(wording.sign_sentence(short_pair(closeup.why)))
                self.sums.setText(f"The map's sums: {', '.join(sums)}")
        self._colour()

    def _fail(self, error: Exception) -> None:
        self.reason.setText(describe_failure(error))
        self._lower.setCurrentIndex(1)

    def _colour(self) -> None:
        loaded = self._loaded
        layer_map = loaded.layer_map if loaded else None
        scale = fitting_scale([layer_map], self._session.palette.name) if layer_map else None
        self.map.set_map(layer_map, scale)
        self.legend.set_scale(scale, short_pair(loaded.closeup.why) if loaded else ("", ""))
        self.status.colour = verdict_ink(self.case.outcome) if self.case else None
        self.update()

    def _paint_outline(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self._loaded:
            paint_border(painter, canvas.picture_rect(), self._loaded.contours, width=1.1)

    @property
    def _closeup(self) -> Closeup:
        """The commands wait for it."""
        assert self._loaded
        return self._loaded.closeup

    def _mask(self) -> Mask | None:
        pixels = self._closeup.mask
        return None if pixels is None else Mask(pixels, self._closeup.case.mask_source)

    def _audited_model(self) -> ModelSelection:
        """With the pair on show, where that is not the one that the model takes by itself."""
        why = self._closeup.why
        pair = why.classes if why.classes != why.task.pair(why.verdict) else None
        return replace(self._run.shown_model, classes=pair)

    def _go(self, request: Request) -> None:
        """Another model, or another pair of classes, would show another map."""
        self._session.kept_models.borrow(self._audited_model())
        self._session.go(request)

    def _add_to_tour(self) -> None:
        session, closeup, case = self._session, self._closeup, self._closeup.case
        title = wording.title(case) if case.exchanges else closeup.picture.name
        session.kept_models.borrow(self._audited_model())
        session.jobs.details.run(
            partial(scene_from_picture, closeup.picture, closeup.mask, case.sample.label),
            lambda scene: session.go(AddToTour(scene, title, rule=closeup.why.rule)),
        )

    def _draw(self) -> None:
        OutlineEditor(self._closeup.picture, self._session, self, self._mask()).open()

    def _check(self) -> None:
        picture, rule = self._closeup.picture, self._closeup.why.rule
        MapCheckDialog(picture, self._audited_model(), rule, self._session, self).open()

    def _toggle_donor(self) -> None:
        if self.case:
            self._run.reject(self._run.shown.rejected ^ {self.case.name})


def _load(audit: Audit, case: Case) -> _LoadedCase:
    closeup = close_up(audit, case)
    contours = Mask(case.mask.pixels, "").contours() if case.mask else []
    layer_map = layer_maps(closeup.why, PIXELS)[0] if audit.model.network.layers else None
    return _LoadedCase(audit, closeup, layer_map, contours)


def _tile(loaded: _LoadedCase, exchange: Exchange) -> Tile:
    closeup, donor = loaded.closeup, QImage.fromData(loaded.audit.case(exchange.donor).thumbnail)
    right = exchange.label == closeup.case.sample.label

    def overlay(painter: QPainter, place: QRectF) -> None:
        side = _DONOR * place.width()
        inset = QRectF(place.right() - side - 6, place.top() + 6, side, side)
        painter.strokePath(rounded(draw_fitted(painter, inset, donor)), QPen(QColor("white"), 2))
        if not right:
            painter.strokePath(rounded(place.adjusted(1, 1, -1, -1)), QPen(QColor(AMBER), 3))

    caption = _answer(closeup, exchange.label, closeup.score(exchange))
    tip = f"On the background of {exchange.donor}. Click to open that picture."
    ink = "text" if right else "warning"
    return Tile(closeup.pasted[exchange], caption, tip, ink, overlay=overlay)


def _answer(closeup: Closeup, label: str, score: float) -> str:
    case = closeup.case
    right = label in (case.sample.label, *case.matches.get(case.sample.label, ()))
    return f"{'✓' if right else '✗'} {closeup.why.task.short_name(label)} {signed(score)}"
