"""The selection on the picture: a box, a node's field, and the part that is pointed at."""

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter, QPen

from core.base.geometry import Box
from core.model.explanation import Explanation
from core.model.nodes import Node
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.widgets.canvas import PictureCanvas, region_rect
from explorer.widgets.theme import LIGHT

_SMALLEST_BOX = 7.0
_MOST_TIES_MARKED = 64


def marked_boxes(selection: Selection) -> list[Box]:
    """The box, or the node's place; for a feature, the places that won."""
    explained, target = selection.inspection.explained, selection.target
    if explained is None or target is None:
        return []
    if isinstance(target, Box):
        return [target]
    layer = explained.why.network.layer(target.layer)
    if len(layer.axes) > 1 or not layer.takes_maximum:
        return [_place(explained.why, target)]
    if not isinstance(selection.details, NodeDetails):
        return []
    links = selection.details.children
    winners = links.select(np.flatnonzero(links.shares > 0)[:_MOST_TIES_MARKED])
    return [_place(explained.why, link.node) for link in winners]


def paint_selection(selection: Selection, canvas: PictureCanvas, painter: QPainter) -> None:
    if (explained := selection.inspection.explained) is None:
        return

    def rect(box: Box) -> QRectF:
        region = explained.why.network.input.region(canvas.picture_size, box)
        found = canvas.to_widget_rect(region_rect(region))
        grow = max(_SMALLEST_BOX - min(found.width(), found.height()), 0) / 2
        return found.adjusted(-grow, -grow, grow, grow)

    for box in marked_boxes(selection):
        _frame(painter, rect(box), LIGHT.accent)
    if (node := selection.pointed) and len(node.index) > 1:
        _frame(painter, rect(_place(explained.why, node)), "black")


def _frame(painter: QPainter, rect: QRectF, colour: str) -> None:
    """On white, so that it shows on any picture; and in no colour of evidence."""
    for ink, width in (("white", 6), (colour, 3)):
        painter.setPen(QPen(QColor(ink), width))
        painter.drawRoundedRect(rect, 2, 2)


def _place(why: Explanation, node: Node) -> Box:
    """Its receptive field; or its own cell, if the field is too wide to tell where it is."""
    layer, field = why.network.layer(node.layer), why.receptive_field(node)
    if len(layer.axes) == 1 or 2 * (field.right - field.left) < why.network.input.width:
        return field
    return Box(*map(round, layer.grid.cell(*layer.place(node))))
