"""Selecting nodes and boxes on a canvas."""

from math import ceil, floor

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QMouseEvent, QPainter

from core.base.geometry import Box
from core.imaging.input_spec import InputSpec
from core.model.network import PIXELS
from core.model.nodes import Node
from explorer.session.selection import Selection
from explorer.state.explained import ExplainedPicture
from explorer.state.view import IMAGE, nearest_map
from explorer.widgets.canvas import PictureCanvas, Tool, is_inside, outline_rect

_LEAST_DRAG = 5


def node_under(explained: ExplainedPicture, canvas: PictureCanvas, point: QPointF) -> Node | None:
    """Of the nodes that a canvas shows at a point, the one with the largest contribution."""
    why, spec, layer_map = explained.why, explained.why.network.input, canvas.layer_map
    y, x = canvas.to_input(point, spec)
    if explained.measured or not (0 <= y <= spec.height and 0 <= x <= spec.width):
        return None
    name, part = (layer_map.layer, layer_map.part) if layer_map else (PIXELS, None)
    return why.strongest_at(name, y, x, part)


class PickTool(Tool):
    """A click selects a node, or on the pixels the pattern behind them; a drag selects a box."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._pressed: tuple[PictureCanvas, QPointF] | None = None
        self._band: QRectF | None = None

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        self._pressed, self._band = (canvas, point), None

    def drag(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        if self._pressed:
            start = self._pressed[1]
            travelled = (canvas.to_widget(start) - event.position()).manhattanLength()
            if self._band is not None or travelled > _LEAST_DRAG:
                self._band = QRectF(start, point).normalized().intersected(QRectF(0, 0, 1, 1))
                canvas.update()

    def release(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None:
        pressed, band, explained = self._pressed, self._band, self._selection.inspection.explained
        self._pressed = self._band = None
        canvas.update()
        if pressed is None or explained is None:
            return
        if band is None:
            node = node_under(explained, canvas, point)
            exact = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            if node and node.layer == PIXELS and not exact:
                self._selection.look_at(*node.index)
            else:
                self._selection.select(node)
        elif box := _pixel_box(canvas, band, explained.why.network.input):
            self._selection.select(box)

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None:
        canvas.setCursor(
            Qt.CursorShape.CrossCursor if is_inside(point) else Qt.CursorShape.ArrowCursor
        )

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self._band is not None and self._pressed and self._pressed[0] is canvas:
            outline_rect(painter, canvas.to_widget_rect(self._band), dashed=True)


def select_strongest(selection: Selection) -> None:
    """For the keyboard: a click where the map is strongest."""
    if (explained := selection.inspection.explained) and explained.why.network.layers:
        why = explained.why
        layer = nearest_map(why.network, explained.request.view.layer)
        values = why.contributions(layer)
        flat = np.abs(values.reshape(-1, *values.shape[-2:]).sum(axis=0))
        centre = why.network.layer(layer).grid.centre(*divmod(int(flat.argmax()), flat.shape[1]))
        if layer == PIXELS or explained.request.view.layer == IMAGE:
            selection.look_at(*centre)
        else:
            selection.select(why.strongest_at(layer, *centre))


def move_selection(selection: Selection, down: int, right: int) -> None:
    """For the keyboard: the largest node of the neighbouring position."""
    explained, node = selection.inspection.explained, selection.node
    if explained and node and len(node.index) > 1:
        grid = explained.why.network.layer(node.layer).grid
        centre = grid.centre(node.index[-2] + down, node.index[-1] + right)
        selection.select(explained.why.strongest_at(node.layer, *centre))


def _pixel_box(canvas: PictureCanvas, band: QRectF, spec: InputSpec) -> Box | None:
    """None if the band covers nothing of the network's input."""
    first, last = canvas.to_input(band.topLeft(), spec), canvas.to_input(band.bottomRight(), spec)
    box = Box(*map(floor, first), *map(ceil, last)).within(Box(0, 0, spec.height, spec.width))
    return box if box.area and not band.isEmpty() else None
