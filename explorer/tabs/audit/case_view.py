"""One picture of an audit: its verdict, outline, map, evidence and exchanges."""

from dataclasses import dataclass

from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QEnterEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PyQt6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from core.base.arrays import Floats
from core.base.text import rounded_to_total, signed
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
    button,
    column,
    described,
    holder,
    label,
    menu_button,
    row,
    tool_button,
)
from explorer.widgets.images import to_qimage
from explorer.widgets.legend import Legend
from explorer.widgets.painting import MIDDLE, RIGHT, draw_fitted, placed, rounded, smooth, write
from explorer.widgets.picture_commands import EXPLORE, OUTLINE
from explorer.widgets.theme import theme

_LINE, _NAME, _FIGURE = 19, 82, 44
_TIP = "The map, summed on the object, on a narrow rim round it, and on the background"

_CAPTION, _GAP, _BETWEEN, _TITLE = 26, 4, 14, 22

_MARGIN = 12


class EvidenceBars(QWidget):
    """The map's sum on each region, signed and coloured as the map is."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, float] = {}
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        described(self, "Evidence by region", _TIP)

    def show_values(self, values: dict[str, float]) -> None:
        self.values = values
        self.setFixedHeight(len(values) * _LINE)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.values:
            return
        low, high = min(0, *self.values.values()), max(0, *self.values.values())
        unit = (self.width() - _NAME - _FIGURE) / max(high - low, 0.1)
        zero, colours = _NAME - low * unit, theme.colours
        with QPainter(self) as painter:
            smooth(painter)
            written = rounded_to_total(list(self.values.values()), sum(self.values.values()))
            for line, (name, value) in enumerate(self.values.items()):
                area = QRectF(0, line * _LINE, self.width(), _LINE)
                write(painter, area, name, colours.muted)
                write(painter, area, signed(written[line]), colours.text, RIGHT)
                bar = QRectF(zero, area.top() + 4, value * unit, _LINE - 8).normalized()
                painter.fillPath(rounded(bar, 2), QColor(colours.of_sign(value)))
            painter.setPen(QColor(colours.border))
            painter.drawLine(QLineF(zero, 2, zero, self.height() - 2))


class ExchangeStrip(QWidget):
    """Three typical exchanges of each side, under the count of them all."""

    rejected = pyqtSignal(str)
    donor_opened = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.tiles = [_ExchangeTile(self) for _ in range(2 * LEAST_DONORS)]
        self.titles = [ElidedLabel(role="heading"), ElidedLabel(role="heading")]
        sides = (self.tiles[:LEAST_DONORS], self.tiles[LEAST_DONORS:])
        groups = (
            column(title, row(*tiles, spacing=_GAP), spacing=4)
            for title, tiles in zip(self.titles, sides, strict=True)
        )
        self.setLayout(row(*groups, spacing=_BETWEEN))

    def height_for(self, width: int) -> int:
        """At which the tiles are square."""
        gaps = _BETWEEN + _GAP * (len(self.tiles) - 2)
        return (width - gaps) // len(self.tiles) + _CAPTION + _TITLE

    def show_case(self, audit: Audit, closeup: Closeup) -> None:
        case = closeup.case
        for title, name, own in zip(
            self.titles, (case.sample.label, case.rival), (True, False), strict=True
        ):
            title.setText(f"On {name} backgrounds: wrong on {wording.of(case.wrong_on(own))}")
        for tile, exchange in zip(self.tiles, closeup.pasted, strict=True):
            tile.show_exchange(audit, closeup, exchange)

    def clear(self) -> None:
        for title in self.titles:
            title.setText("")
        for tile in self.tiles:
            tile.clear()


class _ExchangeTile(QWidget):
    """The donor sits in a corner, and grows under the pointer."""

    def __init__(self, strip: ExchangeStrip) -> None:
        super().__init__()
        self.donor = self.answer = ""
        self._strip, self._right, self._hovered = strip, True, False
        self._pasted = self._donor = QImage()
        self.reject_button = tool_button(
            "cancel", "Reject This Donor",
            "Reject this donor, say because its background shows another such object",
            lambda: strip.rejected.emit(self.donor),
        )  # fmt: skip
        self.reject_button.setParent(self)
        self.reject_button.setProperty("role", "overlay")
        self.reject_button.setGeometry(5, 5, 26, 26)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_exchange(self, audit: Audit, closeup: Closeup, exchange: Exchange) -> None:
        self.donor, self._right = exchange.donor, exchange.label == closeup.case.sample.label
        self.answer = (
            f"{closeup.why.task.short_name(exchange.label)} {signed(closeup.score(exchange))}"
        )
        self._pasted = to_qimage(closeup.pasted[exchange])
        self._donor = QImage.fromData(audit.case(exchange.donor).thumbnail)
        described(
            self,
            self.answer,
            f"A typical exchange: the background of {self.donor}. Click to open that picture.",
        )
        self.reject_button.setVisible(self.underMouse())
        self.update()

    def clear(self) -> None:
        self.donor = ""
        self.reject_button.hide()
        self.update()

    def _square(self) -> QRectF:
        side = min(self.width(), self.height() - _CAPTION)
        return QRectF(0, 0, side, side)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._hovered = self._inset().contains(event.position())
            self.update()

    def enterEvent(self, event: QEnterEvent | None) -> None:
        self.reject_button.setVisible(bool(self.donor))

    def leaveEvent(self, event: QEvent | None) -> None:
        self._hovered = False
        self.reject_button.hide()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and self.donor and self._square().contains(event.position()):
            self._strip.donor_opened.emit(self.donor)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        square, colours = self._square(), theme.colours
        with QPainter(self) as painter:
            smooth(painter)
            painter.fillPath(rounded(square), QColor(colours.canvas))
            if not self.donor:
                return
            draw_fitted(painter, square, self._pasted)
            self._paint_donor(painter, self._inset())
            if not self._right:
                painter.strokePath(rounded(square.adjusted(1, 1, -1, -1)), QPen(QColor(AMBER), 3))
            caption = QRectF(0, self.height() - _CAPTION + 2, self.width(), _CAPTION - 2)
            words = f"{'✓' if self._right else '✗'} {self.answer}"
            write(painter, caption, words, colours.text if self._right else colours.warning)

    def _inset(self) -> QRectF:
        square = self._square()
        side = square.width() * (0.75 if self._hovered else 0.27)
        size = self._donor.size().scaled(int(side), int(side), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(square.right() - size.width() - 6, 6, size.width(), size.height())

    def _paint_donor(self, painter: QPainter, inset: QRectF) -> None:
        painter.fillPath(rounded(inset.adjusted(-1.5, -1.5, 1.5, 1.5), 6), QColor("white"))
        draw_fitted(painter, inset, self._donor)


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
        self.legend, self.bars, self.strip = Legend(), EvidenceBars(), ExchangeStrip()
        self.answer, self.flag = ElidedLabel(role="heading"), label(role="hint", wrap=True)
        self.reason = label(role="muted", wrap=True)
        self.reason.setAlignment(MIDDLE)
        self.reason.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.explore_button = EXPLORE.button(commands.case.explore)
        tip = "Edit, outline or check this picture, or add it to a tour"
        self.more_button = menu_button("More", tip, commands.case.actions[1:])
        draw = button(OUTLINE.name, OUTLINE.tip, commands.case.draw, OUTLINE.icon)
        self._mask_offers = holder(row(None, draw, None))
        self._no_verdict = holder(column(None, self.reason, self._mask_offers, None, spacing=10))
        self._lower = QStackedWidget()
        self._lower.addWidget(self.strip)
        self._lower.addWidget(self._no_verdict)
        self._arrange()
        self.strip.rejected.connect(commands.reject)
        palette.changed.connect(self._colour)
        theme.changed.connect(self._colour)

    def show_case(self, audit: Audit, case: Case) -> None:
        """The pictures of the last case go at once, so that they never stand under this name."""
        same = self.case is not None and self.case.content_hash == case.content_hash
        self.case = case
        self.status.setText(wording.title(case))
        self.name.setText(case.name + " · rejected as a donor" * (case.name in audit.rejected))
        meaning = wording.MEANINGS[case.outcome] if case.outcome else ""
        self.meaning.setText(f"{meaning} {wording.mask_sentence(case)}".strip())
        self.reason.setText(case.reason)
        self._mask_offers.setVisible(case.mask is None and case.verdict is not None)
        self.photo.title = "The picture"
        self._lower.setCurrentWidget(self.strip if case.exchanges else self._no_verdict)
        self._clear(keep_picture=same and bool(case.verdict))
        if case.verdict:
            self._channel.request(lambda: _load(audit, case), self._show, self._fail)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._lower.setMaximumHeight(self.strip.height_for(self.width() - 2 * _MARGIN))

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
        side = holder(column(None, self.answer, self.bars, self.flag, None, self.legend, spacing=2))
        side.setFixedWidth(340)
        pictures = row(self.photo, self.map, spacing=10)
        layout = column(head, self.meaning, spacing=4, margin=_MARGIN)
        layout.addLayout(row(pictures, side, spacing=14, grow=pictures), 3)
        layout.addSpacing(6)
        layout.addWidget(self._lower, 2)
        self.setLayout(layout)

    def _clear(self, keep_picture: bool) -> None:
        self._channel.cancel()
        self._loaded = None
        if not keep_picture:
            self._camera.look_at(QPointF(0.5, 0.5), 1.0)
            self.photo.set_picture(None)
            self.map.set_picture(None)
        for text in (self.answer, self.flag):
            text.setText("")
        self.strip.clear()
        self._announce(None)

    def _show(self, loaded: _LoadedCase) -> None:
        self._loaded, closeup = loaded, loaded.closeup
        for canvas in (self.photo, self.map):
            canvas.set_picture(closeup.picture.rgba)
        self.map.setVisible(loaded.layer_map is not None)
        mark = "✓" if closeup.case.correct else "✗"
        self.photo.title = (
            f"{mark} {closeup.why.task.short_name(closeup.why.label)} {signed(closeup.why.score)}"
        )
        self.answer.setText(wording.sign_sentence(short_pair(closeup.why)) * bool(closeup.sums))
        self.flag.setText(wording.flag_sentence(closeup.case))
        if closeup.case.exchanges:
            self.strip.show_case(loaded.audit, closeup)
        self._announce(closeup)

    def _announce(self, closeup: Closeup | None) -> None:
        self.bars.show_values(closeup.sums if closeup else {})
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
