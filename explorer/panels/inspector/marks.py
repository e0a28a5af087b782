"""The selection on the picture: a node's field, and its partial contributions where they lie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PyQt6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen, QTransform

from core.base.geometry import Box
from core.model.explanation import Explanation
from core.model.nodes import Node
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.words import nearly_equal
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.widgets.canvas import PictureCanvas, outline_rect, region_rect
from explorer.widgets.painting import MIDDLE, rounded, write
from explorer.widgets.theme import DARK

_SMALLEST_BOX = 7.0
_MOST_TIES_MARKED = 64
_MOST_MARKS, _LARGEST_DOT, _EVEN_DOT = 1024, 11, 2
_WIDEST_WINDOW, _FAINT = 15, 0.02
_FEW_WINNERS, _WINNER_STEPS = 4, 3

_LOUPE, _CAPTION, _GAP = 196, 20, 16
_LEGIBLE_STEP, _VISIBLE_STEP = 15, 3
"""Screen pixels between marks. Closer ones are magnified, or left out if there is no room."""
_SHADOW, _SHADE = QColor(0, 0, 0, 190), QColor(16, 14, 24, 150)


def marked_boxes(selection: Selection) -> list[Box]:
    """The box, or the node's receptive field; for a feature, those of the places that won."""
    explained, target = selection.inspection.explained, selection.target
    if explained is None or target is None:
        return []
    if isinstance(target, Box):
        return [target]
    layer = explained.why.network.layer(target.layer)
    if len(layer.axes) > 1 or not layer.takes_maximum:
        return [explained.why.receptive_field(target)]
    if not isinstance(selection.details, NodeDetails):
        return []
    links = selection.details.children
    winners = links.select(np.flatnonzero(links.shares > 0)[:_MOST_TIES_MARKED])
    return [explained.why.receptive_field(link.node) for link in winners]


@dataclass(frozen=True)
class Mark:
    node: Node
    """The largest of the links that it stands for."""
    centre: QPointF
    size: float
    """As a part of the largest mark's. Never stretched: nearly equal shares look nearly equal."""
    angle: float | None
    """Of a stroke, in degrees anticlockwise from level. None for a dot."""
    colour: str


@dataclass(frozen=True)
class LinkMarks:
    """A node's children by share, or its parents by amount, in coordinates of the input.

    Links are summed at each place, and for edges at each angle.
    """

    details: NodeDetails
    of_parents: bool

    @cached_property
    def even(self) -> bool:
        """Whether many children share alike. Small dots then say it all, and hide nothing."""
        shares = self.details.counting(False).shares
        return not self.of_parents and len(shares) > _FEW_WINNERS and nearly_equal(shares)

    @cached_property
    def marks(self) -> list[Mark]:
        links, network = self.details.counting(self.of_parents), self.details.network
        layer = network.layer(links.layer)
        boxed = len(self.details.layer.axes) == 1 and self.details.layer.takes_maximum
        if boxed or len(layer.axes) == 1 or not links:
            return []
        angles = None if self.even else panels_of(network).edge_angles(network, links)
        keys = 180 * np.ravel_multi_index(tuple(links.indices[:, -2:].T), layer.shape[-2:])
        keys += 0 if angles is None else angles.astype(int)
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        sums = np.bincount(which, links.amounts if self.of_parents else links.shares)
        if not sums.any():
            return []
        sizes = np.abs(sums) / np.abs(sums).max()
        return [
            Mark(
                node := links[first[each]].node,
                self.centre_of(node),
                float(sizes[each]),
                None if angles is None else float(angles[first[each]]),
                DARK.of_sign(sums[each]) if self.of_parents else "white",
            )
            for each in np.argsort(sizes, kind="stable")[-_MOST_MARKS:]
        ]

    @cached_property
    def step(self) -> QPointF:
        """The room for one mark. A maximum's few winners get more."""
        grid = self.details.network.layer(self.marks[0].node.layer).grid
        few = self.details.layer.takes_maximum and len(self.marks) <= _FEW_WINNERS
        steps = _WINNER_STEPS if few and not self.of_parents else 1
        return QPointF(grid.columns.stride, grid.rows.stride) * steps

    @cached_property
    def extent(self) -> QRectF:
        """Around every link, also those without a mark. Of a wide window, the part that counts."""
        links = self.details.parents if self.of_parents else self.details.children
        grid, places = self.details.network.layer(links.layer).grid, links.indices[:, -2:]
        if np.ptp(places, axis=0).max() >= _WIDEST_WINDOW:
            places = np.array([mark.node.index[-2:] for mark in self.marks if mark.size >= _FAINT])
        first, last = (QPointF(*grid.centre(*end)[::-1]) for end in (places.min(0), places.max(0)))
        return QRectF(first - self.step / 2, last + self.step / 2)

    def centre_of(self, node: Node) -> QPointF:
        layer = self.details.network.layer(node.layer)
        y, x = layer.grid.centre(*layer.place(node))
        return QPointF(x, y)

    @property
    def key(self) -> str:
        if self.even:
            return f"{len(self.details.counting(False)):,} nearly equal parts"
        shape = "Larger dot" if self.marks[0].angle is None else "Longer edge"
        return f"{shape}, larger {'amount' if self.of_parents else 'share'}"

    def room(self, to_screen: QTransform) -> float:
        """For one mark, in screen pixels."""
        return min(self.step.x() * to_screen.m11(), self.step.y() * to_screen.m22())

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        room = self.room(to_screen)
        strokes: dict[str, list[QLineF]] = {}
        for mark in self.marks:
            centre = to_screen.map(mark.centre)
            if mark.angle is None:
                radius = min(0.42 * room, _EVEN_DOT if self.even else _LARGEST_DOT) * mark.size**0.5
                painter.setPen(QPen(_SHADOW, min(radius / 2, 1)))
                painter.setBrush(QColor(mark.colour))
                painter.drawEllipse(centre, radius, radius)
            else:
                # The picture was stretched to the input, which turned its edges.
                half = to_screen.map(QLineF.fromPolar(1, mark.angle)).unitVector()
                arm = (half.p2() - half.p1()) * 0.47 * room * mark.size
                strokes.setdefault(mark.colour, []).append(QLineF(centre - arm, centre + arm))
        width = min(max(room / 12, 1), 3)
        passes = [(_SHADOW, width + 1.5, lines) for lines in strokes.values()]
        passes += [(QColor(colour), width, lines) for colour, lines in strokes.items()]
        for colour, thickness, lines in passes:
            painter.setPen(QPen(colour, thickness, cap=Qt.PenCapStyle.FlatCap))
            painter.drawLines(*lines)


class SelectionMarks(QObject):
    """Paints the selection on a canvas. Marks too small to read go into a loupe beside the node."""

    def __init__(self, selection: Selection, canvas: PictureCanvas) -> None:
        super().__init__(canvas)
        self._selection, self._canvas = selection, canvas
        self._links: LinkMarks | None = None
        self._pressed = False
        canvas.marks.append(self._paint)
        canvas.installEventFilter(self)
        selection.pointed_changed.connect(canvas.update)

    @property
    def links(self) -> LinkMarks | None:
        """The children; the parents if there are none, or while one of them is pointed at."""
        details, pointed = self._selection.details, self._selection.pointed
        # A node alone is there to be looked at, so its links wait until one is pointed at.
        if not isinstance(details, NodeDetails) or (self._selection.alone and not pointed):
            self._links = None
            return None
        upwards = pointed and pointed.layer == details.parents.layer and len(pointed.index) > 1
        if (wanted := LinkMarks(details, bool(upwards or not details.children))) != self._links:
            self._links = wanted
        return self._links if self._links and self._links.marks else None

    def loupe(self) -> tuple[QRectF, QTransform] | None:
        """Where it lies in the canvas, and the way there from the input."""
        links, room = self.links, self._canvas.room()
        if links is None or links.even or min(room.width(), room.height()) < 1.5 * _LOUPE:
            return None
        to_canvas = self._from_input(links)
        source = to_canvas.mapRect(links.extent)
        zoom = (_LOUPE - 12) / max(source.width(), source.height())
        if links.room(to_canvas) >= _LEGIBLE_STEP or zoom < 1.2 or not room.intersects(source):
            return None
        field = links.details.explained.why.receptive_field(links.details.target)
        beside = source.united(self._canvas.box_rect(field, links.details.network.input))
        leftwards = beside.center().x() > room.center().x()
        left = beside.left() - _GAP - _LOUPE if leftwards else beside.right() + _GAP
        height = max(round(source.height() * zoom) + 12, _LOUPE // 2)
        top = source.center().y() - height / 2
        left = min(max(left, room.left() + 4), room.right() - _LOUPE - 4)
        top = min(max(top, room.top() + 4), room.bottom() - height - _CAPTION - 4)
        area = QRectF(round(left), round(top), _LOUPE, height)
        shift = area.center() - source.center() * zoom
        return area, to_canvas * QTransform(zoom, 0, 0, zoom, shift.x(), shift.y())

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Within the loupe, the pointer means a link, and not the node that the loupe hides."""
        if event and event.type() == QEvent.Type.Leave:
            self._selection.point_at(None)
        if not isinstance(event, QMouseEvent):
            return False
        if self._pressed:  # The canvas must not get the end of a click that it never saw begin.
            self._pressed = event.type() != QEvent.Type.MouseButtonRelease
            return True
        hovering = event.type() == QEvent.Type.MouseMove and not event.buttons()
        left = event.button() == Qt.MouseButton.LeftButton
        if not (hovering or (left and event.type() != QEvent.Type.MouseButtonRelease)):
            return False
        node = self._link_at(event.position())
        self._selection.point_at(node)
        if node and hovering:
            self._canvas.setCursor(Qt.CursorShape.PointingHandCursor)
            self._canvas.hovered.emit(None)
        elif node:
            self._pressed = True
            self._selection.walk_to(node)
        return node is not None

    def _link_at(self, position: QPointF) -> Node | None:
        links, loupe = self.links, self.loupe()
        if not (links and loupe and loupe[0].adjusted(0, 0, 0, _CAPTION).contains(position)):
            return None
        # Of the marks at one place, the largest comes last.
        nearest = min(
            reversed(links.marks), key=lambda m: QLineF(loupe[1].map(m.centre), position).length()
        )
        return nearest.node

    def _from_input(self, links: LinkMarks) -> QTransform:
        pixel = self._canvas.box_rect(Box(0, 0, 1, 1), links.details.network.input)
        return QTransform(pixel.width(), 0, 0, pixel.height(), pixel.left(), pixel.top())

    def _paint(self, canvas: PictureCanvas, painter: QPainter) -> None:
        selection = self._selection
        if (explained := selection.inspection.explained) is None:
            return
        why, links, loupe = explained.why, self.links, self.loupe()
        for box in marked_boxes(selection):
            rect = canvas.box_rect(box, why.network.input)
            outline_rect(painter, _at_least(rect, _SMALLEST_BOX), isinstance(selection.target, Box))
        if isinstance(selection.target, Node) and (cell := self._cell(why, selection.target)):
            outline_rect(painter, cell)
        if (node := selection.pointed) and len(node.index) > 1:
            field = canvas.box_rect(why.receptive_field(node), why.network.input)
            _highlight(painter, self._cell(why, node) or field)
        if links and loupe:
            self._paint_loupe(painter, links, *loupe)
        elif links and links.room(self._from_input(links)) >= _VISIBLE_STEP:
            self._paint_links(painter, links, self._from_input(links))
            self._paint_key(painter, links.key)
        elif links and links.even:
            self._paint_key(painter, links.key)

    def _paint_key(self, painter: QPainter, key: str) -> None:
        visible = self._canvas.picture_rect().intersected(self._canvas.room())
        pill = QRectF(visible.left() + 8, visible.top() + 8, _LOUPE - 16, _CAPTION)
        if min(visible.width(), visible.height()) >= 1.5 * _LOUPE:
            painter.fillPath(rounded(pill), _SHADOW)
            write(painter, pill, key, DARK.text, MIDDLE, size=11)

    def _cell(self, why: Explanation, node: Node) -> QRectF | None:
        """The node's own place, if its field is too wide to tell where that is."""
        layer, spec = why.network.layer(node.layer), why.network.input
        field = why.receptive_field(node)
        if len(layer.axes) == 1 or 2 * (field.right - field.left) < spec.width:
            return None
        region = spec.region(self._canvas.picture_size, layer.grid.cell(*layer.place(node)))
        return self._canvas.to_widget_rect(region_rect(region))

    def _paint_links(self, painter: QPainter, links: LinkMarks, to_screen: QTransform) -> None:
        links.paint(painter, to_screen)
        if (pointed := self._selection.pointed) and len(pointed.index) > 1:
            radius = min(links.room(to_screen) / 2, _LARGEST_DOT + 2) + 2
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor(DARK.accent), 2))
            painter.drawEllipse(to_screen.map(links.centre_of(pointed)), radius, radius)

    def _paint_loupe(
        self, painter: QPainter, links: LinkMarks, area: QRectF, to_loupe: QTransform
    ) -> None:
        canvas, to_canvas = self._canvas, self._from_input(links)
        whole = area.adjusted(0, 0, 0, _CAPTION)
        outline, strip = rounded(whole, 8), whole.adjusted(0, area.height(), 0, 0)
        _paint_beam(painter, to_canvas.mapRect(links.extent), whole)
        painter.save()
        painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
        painter.fillRect(whole, QColor(DARK.window))
        painter.save()
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        picture = (to_canvas.inverted()[0] * to_loupe).mapRect(canvas.picture_rect())
        painter.drawImage(picture, canvas.grey_picture())
        painter.fillRect(area, _SHADE)
        if links.of_parents:
            node, layer = links.details.target, links.details.layer
            top, left, bottom, right = layer.grid.cell(*layer.place(node))
            outline_rect(painter, to_loupe.mapRect(QRectF(left, top, right - left, bottom - top)))
        self._paint_links(painter, links, to_loupe)
        painter.restore()
        write(painter, strip, links.key, DARK.text, MIDDLE, size=11)
        painter.restore()
        painter.strokePath(outline, QPen(QColor("white"), 1.5))


def _at_least(rect: QRectF, side: float) -> QRectF:
    grow = max(side - min(rect.width(), rect.height()), 0) / 2
    return rect.adjusted(-grow, -grow, grow, grow)


def _highlight(painter: QPainter, field: QRectF) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in ((_SHADOW, 4), (QColor(DARK.accent), 2)):
        painter.setPen(QPen(colour, width))
        painter.drawRect(_at_least(field, _SMALLEST_BOX))


def _paint_beam(painter: QPainter, source: QRectF, loupe: QRectF) -> None:
    """From what is magnified to the loupe's nearer side."""
    near, far = (
        (source.right(), loupe.left())
        if loupe.center().x() > source.center().x()
        else (source.left(), loupe.right())
    )
    corners = [
        (near, source.top()),
        (far, loupe.top() + 6),
        (far, loupe.bottom() - 6),
        (near, source.bottom()),
    ]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(255, 255, 255, 70))
    painter.drawPolygon(*(QPointF(*corner) for corner in corners))
