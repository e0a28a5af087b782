"""Selecting nodes and boxes on a canvas, and marking what is selected."""

from math import ceil, floor

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QMouseEvent, QPainter

from core.base.geometry import Box
from core.families.hmax.passes import layer_named
from core.model.explanation import Explanation
from core.model.maps import LayerMap
from core.model.nodes import Node
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.widgets.canvas import PictureCanvas, Tool, box_rect, is_inside, outline_rect

_LEAST_DRAG = 5
_SMALLEST_MARK = 7.0
_MOST_TIES_MARKED = 64


def node_under(why: Explanation, layer_map: LayerMap | None, point: QPointF) -> Node:
    """Of the nodes that a map shows at a point, the one with the largest contribution."""
    size = why.activations.config.image_size
    name = layer_map.layer if layer_map else "pixels"
    part = layer_map.part if layer_map else None
    return why.strongest_at(name, point.y() * size, point.x() * size, part)


class PickTool(Tool):
    """A click selects a node, and a drag a box."""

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
            inside = is_inside(point)
            self._selection.select(
                node_under(explained.why, canvas.layer_map, point) if inside else None
            )
        elif not band.isEmpty():
            self._selection.select(_pixel_box(band, len(explained.why.image)))

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None:
        canvas.setCursor(
            Qt.CursorShape.CrossCursor if is_inside(point) else Qt.CursorShape.ArrowCursor
        )

    def paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if self._band is not None and self._pressed and self._pressed[0] is canvas:
            outline_rect(painter, canvas.to_widget_rect(self._band), dashed=True)


def marked_boxes(selection: Selection) -> list[Box]:
    """The box, or the node's receptive field; for C2, the fields of the places that won."""
    explained, target = selection.inspection.explained, selection.target
    if explained is None or target is None:
        return []
    if isinstance(target, Box):
        return [target]
    if target.layer != "c2":
        return [explained.why.receptive_field(target)]
    if not isinstance(selection.details, NodeDetails):
        return []
    links = selection.details.children
    winners = links.select(np.flatnonzero(links.shares > 0)[:_MOST_TIES_MARKED])
    return [explained.why.receptive_field(link.node) for link in winners]


def paint_selection(selection: Selection, canvas: PictureCanvas, painter: QPainter) -> None:
    if (explained := selection.inspection.explained) is None:
        return
    dashed = isinstance(selection.target, Box)
    for box in marked_boxes(selection):
        rect = canvas.to_widget_rect(box_rect(box, len(explained.why.image)))
        grow = max(_SMALLEST_MARK - min(rect.width(), rect.height()), 0) / 2
        outline_rect(painter, rect.adjusted(-grow, -grow, grow, grow), dashed)


def select_strongest(selection: Selection, layer: str) -> None:
    """For the keyboard: the largest node where the layer's map is strongest."""
    if explained := selection.inspection.explained:
        why = explained.why
        values = why.contributions(layer)
        flat = np.abs(values.reshape(-1, *values.shape[-2:]).sum(axis=0))
        stride = layer_named(layer).grid(why.activations.config).stride
        row, column = divmod(int(flat.argmax()), len(flat))
        selection.select(why.strongest_at(layer, row * stride + 0.5, column * stride + 0.5))


def move_selection(selection: Selection, down: int, right: int) -> None:
    """For the keyboard: the largest node of the neighbouring position."""
    explained, node = selection.inspection.explained, selection.target
    if explained and isinstance(node, Node) and node.layer != "c2":
        stride = layer_named(node.layer).grid(explained.why.activations.config).stride
        y, x = (node.index[-2] + down) * stride + 0.5, (node.index[-1] + right) * stride + 0.5
        selection.select(explained.why.strongest_at(node.layer, y, x))


def _pixel_box(band: QRectF, size: int) -> Box:
    top, left = floor(band.top() * size), floor(band.left() * size)
    return Box(
        top, left, min(ceil(band.bottom() * size), size), min(ceil(band.right() * size), size)
    )
