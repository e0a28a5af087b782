"""A slider that goes where it is clicked."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QSlider, QStyle, QStyleOptionSlider


class Slider(QSlider):
    """Qt's own takes a small step, and only for a click on its thin groove."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        style, option = self.style(), QStyleOptionSlider()
        self.initStyleOption(option)
        if event and style and event.button() == Qt.MouseButton.LeftButton:
            parts = QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle
            if not style.subControlRect(*parts, self).contains(event.position().toPoint()):
                # The button that the style jumps for; a drag then goes on from there.
                jumps = style.styleHint(QStyle.StyleHint.SH_Slider_AbsoluteSetButtons)
                button, place = Qt.MouseButton(jumps), event.position()
                event = QMouseEvent(
                    event.type(), place, event.globalPosition(), button, button, event.modifiers()
                )
        super().mousePressEvent(event)
