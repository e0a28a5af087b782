"""What a network sees of a picture, and its top answers, while its settings are being chosen."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QGridLayout, QProgressBar, QSizePolicy, QWidget

from core.base.arrays import Bytes
from core.base.text import percent
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, as_bytes, as_image, in_colour, open_picture
from core.model.model import Model
from explorer.widgets.controls import ElidedLabel, button, column, described, label, row
from explorer.widgets.images import to_qimage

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


class _InputView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.image.isNull():
            place = QRect()
            place.setSize(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(self.rect().center())
            with QPainter(self) as painter:
                # A tiny input keeps its blocks, which are what the network gets.
                smooth = place.width() < 3 * self.image.width()
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
                painter.drawImage(place, self.image)


class ImportPreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view, self.caption = _InputView(), ElidedLabel(role="hint")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture_button = button("Other Picture…", "Try another picture, or drop one here")
        self.names = [ElidedLabel() for _ in range(_ANSWERS)]
        self.shares = [label(role="muted") for _ in range(_ANSWERS)]
        self._bars = [described(QProgressBar(), "Probability") for _ in range(_ANSWERS)]
        answers = QGridLayout()
        answers.setVerticalSpacing(3)
        answers.setColumnStretch(0, 3)
        answers.setColumnStretch(1, 2)
        answers.setColumnMinimumWidth(2, self.fontMetrics().horizontalAdvance("under 1%"))
        for line, parts in enumerate(zip(self.names, self._bars, self.shares, strict=True)):
            parts[1].setTextVisible(False)
            parts[2].setAlignment(Qt.AlignmentFlag.AlignRight)
            for place, part in enumerate(parts):
                answers.addWidget(part, line, place)
        top = row(label("What the network sees", "heading"), None, self.picture_button)
        self._heading = label("Its top answers", "heading")
        parts_below = (self.caption, self._heading, answers)
        self.setLayout(column(top, self.view, *parts_below, grow=self.view))
        self.show_input(None)

    def show_input(self, seen: NetworkInput | None) -> None:
        self.view.image = to_qimage(seen.pixels) if seen else QImage()
        self.view.update()
        self.caption.setText(seen.caption if seen else "")
        answers = seen.answers if seen else []
        self._heading.setText("Its top answers" if answers else "")
        for line, bar in enumerate(self._bars):
            name, probability = answers[line] if line < len(answers) else ("", 0.0)
            self.names[line].setText(name)
            self.shares[line].setText(percent(probability) if name else "")
            bar.setValue(round(100 * probability))
            bar.setVisible(bool(name))
