"""A node's links as small maps. A click on a cell walks to its node."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from core.colours import RESPONSE_PALETTE, ColourScale, contribution_scale
from core.link_maps import LinkMaps, link_maps
from core.nodes import Links
from core.phrases import unsigned_small
from explorer.views.common.images import to_qimage
from explorer.views.common.theme import theme
from explorer.views.common.widgets import described

_LARGEST_PANEL, _GAP, _TITLE = 56, 3, 13


class LinkMap(QWidget):
    picked = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.maps: LinkMaps | None = None
        self._links: Links | None = None
        self._scale = contribution_scale(1.0)
        self.setFixedHeight(_LARGEST_PANEL + _TITLE)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        described(self, "Map of the links", "Where the links lead. Click a cell to walk there.")

    def show_shares(self, links: Links, of_maximum: bool) -> str:
        """Returns the key. An S node's shares differ so little that the colours span only them."""
        values = links.shares
        low, high = float(values.min()), float(values.max())
        scale = ColourScale(
            RESPONSE_PALETTE, 0.0 if of_maximum else low, max(high, low + 1e-4 / len(links))
        )
        self._show(links, link_maps(links, values), scale)
        if of_maximum:
            return "Bright: held the maximum. Dark: no share."
        return f"Shares: {unsigned_small(low)} (dark) to {unsigned_small(high)} (bright)."

    def show_amounts(self, links: Links, palette: str) -> str:
        maps = link_maps(links, links.amounts)
        limit = float(np.abs(maps.values).max())
        self._show(links, maps, contribution_scale(limit or 1.0, palette))
        if not limit:
            return "No parent hands anything down."
        return f"Amounts by place, coloured up to ±{unsigned_small(limit)}."

    def _show(self, links: Links, maps: LinkMaps, scale: ColourScale) -> None:
        self._links, self.maps, self._scale = links, maps, scale
        self.update()

    def panel_rects(self) -> list[QRectF]:
        if self.maps is None:
            return []
        count, rows, columns = self.maps.values.shape
        side = min((self.width() + _GAP) / count - _GAP, _LARGEST_PANEL)
        cell = side / max(rows, columns)
        top = (_LARGEST_PANEL - side) / 2
        return [QRectF(n * (side + _GAP), top, columns * cell, rows * cell) for n in range(count)]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.maps is None:
            return
        font = QFont(self.font())
        font.setPixelSize(10)
        with QPainter(self) as painter:
            painter.setFont(font)
            panels = zip(self.panel_rects(), self.maps.values, self.maps.titles, strict=True)
            for area, values, title in panels:
                painter.drawImage(area, to_qimage(self._scale.colours(values)))
                painter.setPen(QColor(theme.colours.border))
                painter.drawRect(area)
                painter.setPen(QColor(theme.colours.muted))
                if len(self.maps.titles) > 1:
                    baseline = area.bottomLeft() + QPointF(0, _TITLE - 2)
                    painter.drawText(baseline, title.replace("orientation", "ori"))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not (event and self.maps and self._links):
            return
        for area, rows in zip(self.panel_rects(), self.maps.rows, strict=True):
            offset = event.position() - area.topLeft()
            if 0 <= offset.x() < area.width() and 0 <= offset.y() < area.height():
                cell = area.width() / rows.shape[1]
                self.picked.emit(
                    self._links[rows[int(offset.y() / cell), int(offset.x() / cell)]].node
                )
                return
