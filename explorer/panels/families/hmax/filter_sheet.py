"""The S1 filters by scale and orientation, each with its importance."""

import numpy as np
from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy

from core.analysis.importance.evidence import Estimate, Evidence
from core.base.text import signed
from core.families.hmax.config import PHASES
from core.families.hmax.glyphs import edge_angle, grey_glyph
from core.families.hmax.network import HmaxNetwork
from core.model.network import Network
from core.reports.importance import error_words
from explorer.panels.families.table import PatternSheet
from explorer.widgets.controls import set_type_size
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import MIDDLE, rounded
from explorer.widgets.theme import theme

_LEFT, _TOP, _GAP = 58, 20, 6


class FilterSheet(PatternSheet):
    def __init__(self) -> None:
        super().__init__()
        self.found: Estimate | Evidence | None = None
        self._network: HmaxNetwork | None = None
        self._glyphs: list[QImage] = []
        self.setAccessibleName("S1 filters")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(400, 240)

    def show_patterns(self, network: Network, found: Estimate | Evidence | None) -> None:
        assert isinstance(network, HmaxNetwork)
        if network is not self._network:
            filters = network.filters.reshape(-1, *network.filters.shape[-2:])
            self._glyphs = [to_qimage(grey_glyph(each)) for each in filters]
        self._network, self.found = network, found
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._network is None:
            return
        config = self._network.config
        width = (self.width() - _LEFT) / config.orientations
        height = (self.height() - _TOP) / config.scales
        with QPainter(self) as painter:
            set_type_size(painter, 11 if width < 130 else 13)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.colours.muted))
            for n in range(config.orientations):
                strip = QRectF(_LEFT + n * width, 0, width, _TOP - 4)
                painter.drawText(strip, MIDDLE, f"{edge_angle(config, n):.0f}°")
            for n, wavelength in enumerate(config.wavelengths):
                strip = QRectF(0, _TOP + n * height, _LEFT - _GAP, height)
                painter.drawText(strip, MIDDLE, f"scale {n}\n{wavelength:.1f} px")
            for index in range(len(self._glyphs)):
                (scale, n), phase = divmod(index // PHASES, config.orientations), index % PHASES
                half = (height - _GAP) / PHASES
                top = _TOP + scale * height + phase * half
                self._paint_filter(
                    painter, QRectF(_LEFT + n * width, top, width - _GAP, half - 2), index
                )

    def _paint_filter(self, painter: QPainter, cell: QRectF, index: int) -> None:
        """The stronger its tint, the more a filter matters."""
        colours, found, side = theme.colours, self.found, min(cell.height(), cell.width() / 2) - 6
        painter.fillPath(rounded(cell, 4), QColor(colours.window))
        words = cell.adjusted(side + 3, 0, 0, 0)
        if found is not None:
            tint = QColor(colours.accent)
            tint.setAlphaF(0.55 * float(abs(found.bits[index]) / (np.abs(found.bits).max() or 1)))
            painter.fillPath(rounded(cell, 4), tint)
        square = QRectF(cell.left() + 3, cell.center().y() - side / 2, side, side)
        painter.drawImage(square, self._glyphs[index])
        painter.setPen(QColor(colours.muted if found is None else colours.text))
        painter.drawText(words, MIDDLE, self.words(index))

    def words(self, index: int) -> str:
        if (found := self.found) is None:
            return "?"
        bits = found.bits[index]
        figure = signed(bits, 3) if isinstance(found, Evidence) else f"{bits:.3f}"
        return f"{figure}\n±{error_words(found.errors[index])}"
