"""Small controls that edit a scene as they move."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtCore import QRectF, QSignalBlocker, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QColorDialog, QGridLayout, QSlider, QToolButton

from core.scene import Scene
from core.scene.values import Colour
from explorer.session.composition import Composition
from explorer.widgets.controls import Restyler, described, label
from explorer.widgets.theme import theme

_LOG_STEPS = 200


@dataclass(frozen=True)
class SliderRange:
    """What a slider spans: whole numbers, or with `log` equal ratios."""

    low: float
    high: float
    unit: str
    log: bool = False

    @property
    def steps(self) -> int:
        return _LOG_STEPS if self.log else round(self.high - self.low)

    def value(self, position: int) -> float:
        if self.log:
            return float(self.low * (self.high / self.low) ** (position / _LOG_STEPS))
        return self.low + position

    def position(self, value: float) -> int:
        value = min(max(value, self.low), self.high)
        if self.log:
            return round(_LOG_STEPS * math.log(value / self.low, self.high / self.low))
        return round(value - self.low)


class LiveSlider(QSlider):
    """A drag is one step to undo, and so is a run of key presses."""

    def __init__(
        self,
        composition: Composition,
        name: str,
        tip: str,
        span: SliderRange,
        change: Callable[[float], Scene],
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._composition, self._span, self._change = composition, span, change
        self.caption, self.readout = label(name, "muted"), label(role="hint")
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        Restyler(self, lambda: self.readout.setFixedWidth(theme.px(40)))
        described(self, name, tip)
        self.setRange(0, span.steps)
        self.setSingleStep(max(span.steps // 72, 1))
        self.setPageStep(span.steps // 10)
        self.valueChanged.connect(self._apply)
        self.sliderReleased.connect(composition.end_drag)

    def show_value(self, value: float | None) -> None:
        """None hides the slider."""
        for part in (self, self.caption, self.readout):
            part.setVisible(value is not None)
        self.readout.setText("" if value is None else f"{value:.0f}{self._span.unit}")
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(0 if value is None else self._span.position(value))

    def _apply(self, position: int) -> None:
        scene = self._change(self._span.value(position))
        if self.isSliderDown():
            self._composition.drag(scene)
        else:
            self._composition.edit(scene, run=self)


def slider_grid(*sliders: LiveSlider) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(4)
    for line, slider in enumerate(sliders):
        for place, part in enumerate((slider.caption, slider, slider.readout)):
            grid.addWidget(part, line, place)
    return grid


class ColourButton(QToolButton):
    chosen = pyqtSignal(object)

    def __init__(self, name: str, colour: Colour) -> None:
        super().__init__()
        self.colour = colour
        self.setFixedSize(QSize(26, 26))
        described(self, name)
        self.clicked.connect(self._ask)

    def set_colour(self, colour: Colour) -> None:
        if colour != self.colour:
            self.colour = colour
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.25)
            painter.setPen(QPen(QColor(theme.colours.muted), 1))
            painter.setBrush(QColor(*self.colour))
            painter.drawEllipse(QRectF(self.rect()).adjusted(5, 5, -5, -5))

    def _ask(self) -> None:
        dialog = QColorDialog(QColor(*self.colour), self)
        dialog.setWindowTitle(self.accessibleName())
        dialog.colorSelected.connect(self._accept)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _accept(self, colour: QColor) -> None:
        self.set_colour((colour.red(), colour.green(), colour.blue()))
        self.chosen.emit(self.colour)
