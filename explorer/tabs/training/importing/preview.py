"""What a network sees of a picture, and its top answers, while its settings are being chosen."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QImage, QPainter
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.arrays import Bytes
from core.base.text import percent
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, as_bytes, as_image, in_colour, open_picture
from core.model.model import Model
from explorer.widgets.bar_list import Bar, BarList
from explorer.widgets.controls import ElidedLabel, Restyler, button, column, label, row
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import Painted, draw_fitted
from explorer.widgets.theme import theme

_ANSWERS = 5
_DIMMING = 3


@dataclass(frozen=True)
class NetworkInput:
    """One picture, as one model takes it."""

    pixels: Bytes
    """With what a crop hides around it, dimmed."""
    caption: str
    answers: list[tuple[str, float]]


def network_input(
    model: Model, preprocessing: Preprocessing | None, source: Picture | Path
) -> NetworkInput:
    """Runs off the window's thread. There are no answers until the `preprocessing` is settled."""
    spec = model.network.input
    picture = source if isinstance(source, Picture) else open_picture(source, spec)
    image = as_image(source, spec)
    whole, seen = spec.framing(picture.size)
    pixels = in_colour(picture.rgba, InputSpec(whole[1], whole[0], 3)) // _DIMMING
    pixels[seen.slices] = np.atleast_3d(as_bytes(255 * image))
    caption = f"{picture.name}: {spec.describe()}"
    if preprocessing is None:
        return NetworkInput(pixels, caption, [])
    values, verdict = preprocessing.apply(image), model.predict(image)
    span = f"values from {values.min():.3g} to {values.max():.3g}".replace("-", "−")
    ranked = sorted(verdict.probabilities.items(), key=lambda answer: -answer[1])
    return NetworkInput(pixels, f"{caption}, {span}", ranked[:_ANSWERS])


def _paint_input(image: QImage, painter: QPainter, area: QRectF) -> None:
    """A tiny input keeps its blocks, which are what the network gets."""
    zoom = min(area.width() / image.width(), area.height() / image.height())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 3)
    draw_fitted(painter, area, image)


class ImportPreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._answers: list[tuple[str, float]] = []
        self.view, self.caption = Painted(), ElidedLabel(role="hint")
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture_button = button("Other Picture…", "Try another picture, or drop one here")
        self._heading = label(role="heading")
        self.bars = BarList("Its top answers", "", self._bar, [70])
        self.bars.only_offer()
        Restyler(self, lambda: self.bars.setFixedHeight(_ANSWERS * self.bars.row_size().height()))
        top = row(label("What the network sees", "heading"), None, self.picture_button)
        parts = (top, self.view, self.caption, self._heading, self.bars)
        self.setLayout(column(*parts, grow=self.view))

    def show_input(self, seen: NetworkInput | None) -> None:
        self.view.draw(partial(_paint_input, to_qimage(seen.pixels)) if seen else None)
        self.caption.setText(seen.caption if seen else "")
        self._answers = seen.answers if seen else []
        self._heading.setText("Its top answers" if self._answers else "")
        self.bars.set_count(len(self._answers))

    def _bar(self, line: int) -> Bar:
        name, probability = self._answers[line]
        return Bar(name, [percent(probability)], probability, theme.colours.accent)
