"""The selected feature: its figures, where it fires in the current picture, and its sources."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QPixmap

from core.base.text import counted, signed
from core.imaging.colours import RESPONSE_PALETTE, ColourScale
from core.model.maps import Firing, find_firing
from core.reports.importance import bits_words
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.panels.inspector.patterns import pattern_picture
from explorer.session.importance import ImportanceStudy
from explorer.state.details import feature_node
from explorer.state.explained import ExplainedPicture
from explorer.state.requests import ExplorePicture
from explorer.tabs.kernels.page import StudyView
from explorer.widgets.canvas import PictureCanvas, outline_rect, region_rect
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    described,
    label,
    plain_tip,
    row,
)
from explorer.widgets.images import to_qimage
from explorer.widgets.legend import Legend
from explorer.widgets.theme import theme

_GLYPH = 98


class KernelDetail(StudyView):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.glyph = described(label(), f"The {self.noun}", "What it looks for")
        self.glyph.setFixedSize(_GLYPH, _GLYPH)
        self.glyph.setScaledContents(True)
        self.title = ElidedLabel(role="title")
        self.weight, self.importance = ElidedLabel(), ElidedLabel()
        self.rank = ElidedLabel(role="hint")
        self.canvas, self.legend, self.here = PictureCanvas(), Legend(), ElidedLabel(role="hint")
        self.switch = button(
            "Switch Off", "See what the model does without it (Space)", self._toggle
        )
        self.explore = button("Show in Explore", "Follow it down to the pixels", self._explore)
        self.sources = KernelSources(self.session)
        self.field: QRectF | None = None
        """Where it responds most, in picture units."""
        self._lay_out()
        self.canvas.marks.append(self._paint_field)
        elsewhere = self.session.explored.changed, self.session.atlas.changed, theme.changed
        for change in (study.selected, study.focused, study.switched, *elsewhere):
            change.connect(self.refresh_now)

    def _lay_out(self) -> None:
        facts = column(self.title, self.weight, self.importance, self.rank, spacing=1)
        heading = ElidedLabel("Where it fires in the current picture", "heading")
        parts = (
            row(self.glyph, facts, spacing=10, grow=facts),
            row(self.switch, self.explore),
            *(column(heading, self.here, spacing=0), self.canvas, self.legend, self.sources),
        )
        self.canvas.setMinimumHeight(90)
        self.setLayout(column(card(*parts, grow=self.canvas)))

    def refresh(self) -> None:
        study, kernel = self.study, self.study.feature
        off = kernel in study.model_selection.switched_off
        self._show_glyph(kernel)
        self.title.setText(f"{self.noun.capitalize()} {kernel}" + " (off)" * off)
        self.switch.setText("Switch On" if off else "Switch Off")
        self.explore.setEnabled(study.explained is not None)
        self._show_figures(kernel)
        self.sources.show_kernel(kernel, study.model_selection)
        self._find_firing(kernel)

    def _show_glyph(self, kernel: int) -> None:
        """Its crops are beneath, so a network's own picture of it comes first here."""
        side = round(_GLYPH * self.devicePixelRatioF())
        network, explained = self.study.model.network, self.study.explained
        if (pixels := network.feature_picture(kernel, side)) is None:
            why = explained.why if explained else None
            pixels, _ = pattern_picture(self.session.atlas, network, why, kernel, side)
        self.glyph.setPixmap(QPixmap() if pixels is None else QPixmap.fromImage(to_qimage(pixels)))

    def _show_figures(self, kernel: int) -> None:
        study = self.study
        weights, (red, blue) = study.weights, study.sides
        found = study.current.estimate(study.parameters.name, study.focus)
        side = f", for {red if weights[kernel] > 0 else blue}" if weights[kernel] else ""
        words = f"Weight {signed(weights[kernel], 3)}{side}"
        if len(readers := np.flatnonzero(study.task.weights[:, kernel])) == 1:
            # As in SqueezeNet, whose last channels are its classes.
            words = f"The score of {study.task.short_name(study.task.classes[readers[0]])}"
        self.weight.set_coloured(words, theme.colours.of_sign(weights[kernel]))
        if found is None:
            self.importance.setText("Importance not measured")
            self.rank.setText("")
            return
        bits = f"{found.bits[kernel]:.3f} bits"
        self.importance.setText(
            f"{bits} for {study.task.short_name(study.focus)}"
            if study.focus
            else f"Importance {bits}"
        )
        self.importance.setToolTip(plain_tip(bits_words(found, kernel)))
        place = int((found.bits > found.bits[kernel]).sum()) + 1
        self.rank.setText(
            f"Rank {place:,} of {len(found.bits):,}, on {counted(found.images, 'picture')}"
        )

    def _find_firing(self, kernel: int) -> None:
        explained = self.study.explained
        if not self.turn_to((kernel, explained and explained.why.run)):
            return
        self.field = None
        self.canvas.set_map(None)
        self.canvas.set_picture(explained.picture.rgba if explained else None)
        self.legend.set_scale(None)
        self.here.setText("" if explained else "Open a picture in Explore.")
        if explained:
            work = partial(find_firing, explained.why.run, kernel)
            self.compute(work, partial(self._show_firing, explained, kernel))

    def _show_firing(self, explained: ExplainedPicture, kernel: int, firing: Firing | None) -> None:
        spec, size = explained.why.network.input, explained.picture.size
        response = float(explained.why.run.features[kernel])
        if firing is None:
            self.here.setText(f"It reads the whole picture, and responds with {response:.2f}.")
            return
        scale = ColourScale(RESPONSE_PALETTE, 0, max(float(firing.map.values.max()), 1e-3))
        self.field = region_rect(spec.region(size, firing.box)) if firing.ties == 1 else None
        self.canvas.set_map(firing.map, scale)
        self.legend.set_scale(scale)
        self.here.setText(self.family.firing_words(response, firing.ties))

    def _paint_field(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self.field:
            outline_rect(painter, canvas.to_widget_rect(self.field))

    def _toggle(self) -> None:
        self.study.toggle({self.study.feature})

    def _explore(self) -> None:
        if self.study.explained:
            node = feature_node(self.study.model.network, self.study.feature)
            self.session.go(ExplorePicture(self.study.explained.picture, node))
