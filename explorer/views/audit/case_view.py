"""One picture: its verdict, outline, map and exchanges."""

from dataclasses import dataclass

from PyQt6.QtCore import QPointF, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF, QResizeEvent
from PyQt6.QtWidgets import QFrame, QLayout, QSizePolicy, QStackedWidget

from core.arrays import Floats
from core.audit import Audit, Case, wording
from core.audit.closeup import Closeup, close_up
from core.maps import LayerMap, fitting_scale, layer_maps
from core.masks import Mask
from core.phrases import signed
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.views.audit.commands import Commands
from explorer.views.audit.evidence import EvidenceBars
from explorer.views.audit.exchanges import ExchangeStrip
from explorer.views.audit.paint import MIDDLE, status_ink
from explorer.views.common.camera import Camera
from explorer.views.common.canvas import PictureCanvas
from explorer.views.common.legend import Legend
from explorer.views.common.picture_commands import OUTLINE
from explorer.views.common.theme import theme
from explorer.views.common.widgets import ElidedLabel, button, column, holder, label, row

_MARGIN = 12


@dataclass(frozen=True, eq=False)
class _Drawn:
    audit: Audit
    seen: Closeup
    layer_map: LayerMap
    contours: list[Floats]


class CaseView(QFrame):
    loaded = pyqtSignal(object)
    """The `Closeup` on show, or None."""

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session, self._channel = session, Channel(session.jobs.details, self)
        self._drawn: _Drawn | None = None
        self.case: Case | None = None
        self.status, self.name = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.sentence = label(wrap=True)
        self.photo, self.map = self._canvases()
        self.legend, self.bars, self.strip = Legend(), EvidenceBars(), ExchangeStrip()
        self.answer, self.flag = ElidedLabel(role="heading"), label(role="hint", wrap=True)
        self.reason = label(role="muted", wrap=True)
        self.reason.setAlignment(MIDDLE)
        self.reason.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.buttons = {each.name: each.button(run) for each, run in commands.case.offered.items()}
        self._cures = holder(_cures(commands))
        self._no_verdict = holder(column(None, self.reason, self._cures, None, spacing=10))
        self._lower = QStackedWidget()
        self._lower.addWidget(self.strip)
        self._lower.addWidget(self._no_verdict)
        self._arrange()
        session.palette_changed.connect(self._colour)
        theme.changed.connect(self._colour)

    def show_case(self, audit: Audit, case: Case) -> None:
        """The pictures of the last case go at once, so that they never stand under this name."""
        same = self.case is not None and self.case.content_hash == case.content_hash
        self.case = case
        self.status.setText(wording.STATUS_TITLES[case.status])
        self.name.setText(case.name + " · rejected as a donor" * (case.name in audit.rejected))
        self.sentence.setText(wording.case_sentence(case))
        self.sentence.setVisible(bool(case.exchanges))
        self.reason.setText(case.reason)
        self._cures.setVisible(case.mask is None and case.verdict is not None)
        self.photo.title = "Picture and outline" if case.mask else "Picture"
        self._lower.setCurrentWidget(self.strip if case.exchanges else self._no_verdict)
        self._clear(keep_picture=same and bool(case.verdict))
        if case.verdict:
            self._channel.request(lambda: _draw(audit, case), self._show, self._fail)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._lower.setMaximumHeight(self.strip.height_for(self.width() - 2 * _MARGIN))

    def _canvases(self) -> tuple[PictureCanvas, PictureCanvas]:
        self._camera = Camera()
        both = PictureCanvas(self._camera), PictureCanvas(self._camera)
        for canvas, title in zip(both, ("Picture and outline", "Map"), strict=True):
            canvas.title = title
            canvas.marks.append(self._paint_outline)
        return both

    def _arrange(self) -> None:
        *sending, outline, check = self.buttons.values()
        self.status.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        head = row(self.status, self.name, *sending, spacing=8, grow=self.name)
        lead = column(self.answer, self.bars, self.flag, spacing=2)
        side = holder(column(self.sentence, lead, None, row(outline, check), spacing=12))
        side.setFixedWidth(298)
        pictures = column(row(self.photo, self.map, spacing=10), self.legend, spacing=4)
        layout = column(head, spacing=6, margin=_MARGIN)
        layout.addLayout(row(pictures, side, spacing=14, grow=pictures), 3)
        layout.addWidget(self._lower, 2)
        self.setLayout(layout)

    def _clear(self, keep_picture: bool) -> None:
        self._channel.cancel()
        self._drawn = None
        if not keep_picture:
            self._camera.look_at(QPointF(0.5, 0.5), 1.0)
            self.photo.set_picture(None)
            self.map.set_picture(None)
        for text in (self.answer, self.flag):
            text.setText("")
        self.strip.clear()
        self._announce(None)

    def _show(self, drawn: _Drawn) -> None:
        self._drawn, seen = drawn, drawn.seen
        for canvas in (self.photo, self.map):
            canvas.set_picture(seen.picture.rgba)
        self.map.note = f"{seen.why.label} {signed(seen.why.score)}"
        if seen.case.evidence:
            self.answer.setText(f"Evidence for {seen.why.label}")
        self.flag.setText(wording.flag_sentence(seen.case))
        if seen.case.exchanges:
            self.strip.show_case(drawn.audit, seen)
        self._announce(seen)

    def _announce(self, seen: Closeup | None) -> None:
        self.bars.show_case(seen)
        self._colour()
        for each in self.buttons.values():
            each.setEnabled(seen is not None)
        self.loaded.emit(seen)

    def _fail(self, error: Exception) -> None:
        self.reason.setText(describe_failure(error))
        self._lower.setCurrentWidget(self._no_verdict)

    def _colour(self) -> None:
        drawn = self._drawn
        scale = fitting_scale([drawn.layer_map], self._session.palette) if drawn else None
        self.map.set_map(drawn.layer_map if drawn else None, scale)
        self.legend.set_scale(scale, drawn.seen.why.classes if drawn else ("", ""))
        self.status.colour = status_ink(self.case.status) if self.case else None
        self.update()

    def _paint_outline(self, canvas: PictureCanvas, painter: QPainter) -> None:
        area = canvas.picture_rect()
        painter.translate(area.topLeft())
        for contour in self._drawn.contours if self._drawn else ():
            points = (contour * (area.width(), area.height())).tolist()
            line = QPolygonF([QPointF(x, y) for x, y in points])
            for pen in (QPen(QColor(0, 0, 0, 150), 2.6), QPen(QColor("white"), 1.1)):
                painter.setPen(pen)
                painter.drawPolyline(line)


def _cures(commands: Commands) -> QLayout:
    draw = button(OUTLINE.name, OUTLINE.tip, commands.case.draw, OUTLINE.icon, primary=True)
    tip = "Audit again with masks named <class>/<picture>.png, white on the object"
    masks = button("Choose a Folder of Masks…", tip, commands.choose_masks, "folder-open-outline")
    return row(None, draw, masks, None)


def _draw(audit: Audit, case: Case) -> _Drawn:
    seen = close_up(audit, case)
    contours = Mask(case.mask.pixels, "").contours() if case.mask else []
    return _Drawn(audit, seen, layer_maps(seen.why, "pixels")[0], contours)
