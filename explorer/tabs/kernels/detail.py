"""The selected kernel: its figures, where it fires in the current picture, and its sources."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QPixmap

from core.base.text import counted, signed
from core.families.hmax.activations import Activations
from core.families.hmax.glyphs import stroke_glyph
from core.families.hmax.s2 import S2, s2_responses
from core.imaging.colours import RESPONSE_PALETTE, ColourScale
from core.model.maps import LayerMap
from core.model.nodes import Node
from core.reports.importance import bits_words, error_words
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.session.importance import ImportanceStudy
from explorer.state.requests import ExplorePicture
from explorer.tabs.kernels.page import Live
from explorer.tabs.kernels.rows import weights_of
from explorer.widgets.canvas import PictureCanvas, box_rect, outline_rect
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

_GLYPH = 98


@dataclass(frozen=True, eq=False)
class Firing:
    map: LayerMap
    best: float
    field: QRectF
    """Of the best match, in picture units."""
    ties: int


class KernelDetail(Live):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        tip = "The edges that it looks for. A star is an edge of any direction; violet is none."
        self.glyph = described(label(), "The kernel", tip)
        self.glyph.setFixedSize(_GLYPH, _GLYPH)
        self.glyph.setScaledContents(True)
        self.title = ElidedLabel(role="title")
        self.weight, self.importance = ElidedLabel(), ElidedLabel()
        self.errors, self.rank = ElidedLabel(role="hint"), ElidedLabel(role="hint")
        self.canvas, self.legend, self.here = (
            PictureCanvas(),
            Legend(),
            ElidedLabel(role="hint"),
        )
        self.switch = button(
            "Switch Off", "See what the model does without it (Space)", self._toggle
        )
        self.explore = button("Show in Explore", "Follow it down to the pixels", self._explore)
        session = study.session
        self.sources = KernelSources(
            session.gallery, session.settings, session.jobs, session.messages, session.go
        )
        self.firing: Firing | None = None
        self._lay_out()
        self.canvas.marks.append(self._paint_field)
        for change in (study.selected, study.switched, study.session.explored.changed):
            change.connect(self.refresh_now)

    def _lay_out(self) -> None:
        facts = column(self.title, self.weight, self.importance, self.rank, spacing=1)
        heading = ElidedLabel("Where it fires in the current picture", "heading")
        parts = (
            *(row(self.glyph, facts, spacing=10, grow=facts), self.errors),
            row(self.switch, self.explore),
            *(column(heading, self.here, spacing=0), self.canvas, self.legend, self.sources),
        )
        self.canvas.setMinimumHeight(90)
        self.setLayout(column(card(*parts, grow=self.canvas)))

    def refresh(self) -> None:
        study, kernel = self.study, self.study.kernel
        config, off = study.model.config, kernel in study.choice.switched_off
        cell = round(_GLYPH * self.devicePixelRatioF() / config.s2_size)
        pixels = stroke_glyph(study.model.network.kernels[kernel], config, cell)
        self.glyph.setPixmap(QPixmap.fromImage(to_qimage(pixels)))
        self.title.setText(f"Kernel {kernel}" + " (off)" * off)
        self.switch.setText("Switch On" if off else "Switch Off")
        self.explore.setEnabled(study.shown is not None)
        self._show_figures(kernel)
        self.sources.show_kernel(kernel, study.choice)
        self.sources.rank_among(self._most_exciting(kernel))
        self._ask_for_firing(kernel)

    def _show_figures(self, kernel: int) -> None:
        (weights, (red, blue)), found = weights_of(self.study), self.study.current.s2
        side = f", for {red if weights[kernel] > 0 else blue}" if weights[kernel] else ""
        self.weight.setText(f"Weight {signed(weights[kernel], 3)}{side}")
        if found is None:
            self.importance.setText("Importance not measured")
            self.errors.setText("")
            self.rank.setText("")
            return
        self.importance.setText(f"Importance {found.bits[kernel]:.3f} bits")
        drawn, chosen = (error_words(e[kernel]) for e in (found.errors, found.picture_errors))
        self.errors.setText(f"Error {drawn} from draws, {chosen} from pictures")
        self.errors.setToolTip(plain_tip(bits_words(found, kernel)))
        place = int((found.bits > found.bits[kernel]).sum()) + 1
        self.rank.setText(
            f"Rank {place:,} of {len(found.bits):,}, on {counted(found.images, 'picture')}"
        )

    def _most_exciting(self, kernel: int) -> list[tuple[Path, float]]:
        if (test := self.study.current.test) is None:
            return []
        responses = test.features[:, kernel]
        return [(test.samples[n].path, float(responses[n])) for n in np.argsort(-responses)[:10]]

    def _ask_for_firing(self, kernel: int) -> None:
        shown = self.study.shown
        if (question := (kernel, shown and shown.why.activations)) == self._asked:
            return
        self._asked, self.firing = question, None
        self._channel.cancel()
        self.canvas.set_map(None)
        self.canvas.set_picture(shown.picture.rgba if shown else None)
        self.legend.set_scale(None)
        self.here.setText("" if shown else "Open a picture in Explore.")
        if shown:
            self.ask(partial(_firing, shown.why.activations, kernel), self._show_firing)

    def _show_firing(self, firing: Firing) -> None:
        self.firing, scale = firing, ColourScale(RESPONSE_PALETTE, 0, max(firing.best, 1e-3))
        self.canvas.set_map(firing.map, scale)
        self.legend.set_scale(scale)
        box = (
            "The box is its best match"
            if firing.ties == 1
            else f"{firing.ties:,} places tie for best"
        )
        self.here.setText(f"{box}: {firing.best:.2f} out of 1.")

    def _paint_field(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self.firing and self.firing.ties == 1:
            outline_rect(painter, canvas.to_widget_rect(self.firing.field))

    def _toggle(self) -> None:
        self.study.toggle({self.study.kernel})

    def _explore(self) -> None:
        if self.study.shown:
            node = Node("c2", (self.study.kernel,))
            self.study.session.go(ExplorePicture(self.study.shown.picture, node))


def _firing(run: Activations, kernel: int) -> Firing:
    strongest, grid = s2_responses(run, np.array([kernel]))[0].max(axis=0), S2().grid(run.config)
    tied = run.winners.places_of(kernel).reshape(run.config.place_shape).any(axis=0)
    row, column = np.argwhere(tied)[0].tolist()
    field = box_rect(grid.field(row, column), run.config.image_size)
    found = LayerMap("s2", f"kernel {kernel}", strongest, grid, responses=True)
    return Firing(found, float(run.c2[kernel]), field, int(tied.sum()))
