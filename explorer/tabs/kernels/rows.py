"""The features as a sortable table, which the grid and the list both show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtGui import QColor, QPixmap

from core.analysis.importance.evidence import Estimate
from core.base.arrays import Floats
from core.base.text import signed
from core.reports.importance import bits_words, error_words
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.kernel_strip import feature_picture
from explorer.session.atlas import AtlasModel
from explorer.session.importance import ImportanceStudy
from explorer.widgets.controls import plain_tip
from explorer.widgets.images import to_qimage
from explorer.widgets.theme import theme

NUMBER, IMPORTANCE, ERROR, WEIGHT, RESPONSE, ORIGIN, EXCITED = range(7)
_TILE = 96
_Role = Qt.ItemDataRole


@dataclass(frozen=True, eq=False)
class _Column:
    keys: Any
    """One for each kernel, to sort by; None if there is nothing to show yet."""
    words: Callable[[Any], str] = str


def feature_pixmap(
    study: ImportanceStudy, atlas_model: AtlasModel, feature: int, side: int
) -> QPixmap:
    """Its crops; or its pattern; or else where its evidence lies in the picture."""
    network = study.model.network
    tile = atlas_model.tile(network, feature, side)
    pixels = tile[0] if tile else network.feature_picture(feature, side)
    if pixels is None and study.explained:
        pixels = feature_picture(study.explained.why, feature)
    return QPixmap() if pixels is None else QPixmap.fromImage(to_qimage(pixels))


class KernelRows(QAbstractTableModel):
    def __init__(self, study: ImportanceStudy, atlas_model: AtlasModel) -> None:
        super().__init__()
        self.study, self._atlas_model = study, atlas_model
        self.estimate: Estimate | None = None
        self.weights: Floats = np.zeros(0)
        self.order = np.zeros(0, int)
        self.sorting = (IMPORTANCE, Qt.SortOrder.DescendingOrder)
        self._columns: list[_Column] = []
        noun, family = study.parameters.noun, panels_of(study.model.network)
        self.headings = {
            noun.capitalize(): "Its number",
            "Importance": "Mean size of its weighted evidence over the test pictures, in bits",
            "Error": "How far another seed would move its importance",
            "Weight": "What the classifier multiplies its response by",
            "Response": family.response_tip,
            "Origin": "The training picture that it was cut from",
            "Excited most by": "The test picture that it matches best",
        }
        self._network = study.model.network
        self._pictured: object = None
        self._glyphs: dict[tuple[int, int], QPixmap] = {}

    def load(self, estimate: Estimate | None) -> None:
        study, test, explained = self.study, self.study.current.test, self.study.explained
        network = self._network = study.model.network
        own_pictures = network.feature_picture(0, 1) is not None
        pictured: object = network if own_pictures else explained and explained.why
        if self._atlas_model.shows_photos(network):
            pictured = self._atlas_model.of(network)
        if pictured is not self._pictured:
            self._pictured, self._glyphs = pictured, {}
        self.estimate, self.weights = estimate, study.weights
        best = (
            [test.samples[n].name for n in test.features.argmax(0)]
            if test and test.samples
            else None
        )
        self._columns = [
            _Column(np.arange(len(self.weights))),
            _Column(estimate and estimate.bits, "{:.3f}".format),
            _Column(estimate and estimate.errors, error_words),
            _Column(self.weights, lambda weight: signed(weight, 3)),
            _Column(explained and explained.why.run.features, "{:.3f}".format),
            _Column([origin.name for origin in study.model.feature_origins] or None),
            _Column(best),
        ]
        self.sort(*self.sorting)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.sorting = (column, order)
        if not self._columns:
            return
        keys = self._columns[column].keys
        rising = np.argsort(np.abs(self.weights) if keys is None else keys, kind="stable")
        wanted = rising[::-1] if order == Qt.SortOrder.DescendingOrder else rising
        if np.array_equal(wanted, self.order):
            self.dataChanged.emit(self.index(0, 0), self.index(len(wanted) - 1, EXCITED))
        else:
            self.beginResetModel()
            self.order = wanted
            self.endResetModel()

    def kernel_at(self, index: QModelIndex) -> int:
        return int(self.order[index.row()])

    def index_of(self, kernel: int) -> QModelIndex:
        rows = np.flatnonzero(self.order == kernel)
        return self.index(int(rows[0]), 0) if len(rows) else QModelIndex()

    def words(self, kernel: int, column: int) -> str:
        found = self._columns[column]
        return "–" if found.keys is None else found.words(found.keys[kernel])

    def is_off(self, kernel: int) -> bool:
        return kernel in self.study.model_selection.switched_off

    def glyph(self, kernel: int, side: int) -> QPixmap:
        if (kernel, side) not in self._glyphs:
            self._glyphs[kernel, side] = feature_pixmap(self.study, self._atlas_model, kernel, side)
        return self._glyphs[kernel, side]

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        heading, tip = list(self.headings.items())[section]
        answers: dict[int, Any] = {_Role.DisplayRole: heading, _Role.ToolTipRole: tip}
        return _alignment(section) if role == _Role.TextAlignmentRole else answers.get(role)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if self._network is not self.study.model.network:
            return None  # A hidden page keeps the rows of an earlier model, and Qt may still ask.
        kernel, column = self.kernel_at(index), index.column()
        if role == _Role.DisplayRole:
            return self.words(kernel, column) + "  off" * (column == NUMBER and self.is_off(kernel))
        if role == _Role.DecorationRole and column == NUMBER:
            return self.glyph(kernel, 42)
        if role == _Role.ForegroundRole and self.is_off(kernel):
            return QColor(theme.colours.warning)
        if role == _Role.ForegroundRole and column == WEIGHT:
            return QColor(theme.colours.of_sign(self.weights[kernel]))
        if role == _Role.ToolTipRole:
            return plain_tip(self._tip(kernel))
        return _alignment(column) if role == _Role.TextAlignmentRole else None

    def _tip(self, kernel: int) -> str:
        origin = f", from {self.words(kernel, ORIGIN)}" * bool(self._columns[ORIGIN].keys)
        lines = [f"{next(iter(self.headings))} {kernel}{origin}"]
        lines.append(f"Weight {self.words(kernel, WEIGHT)}")
        if self.estimate:
            lines.append(f"Importance {bits_words(self.estimate, kernel)}")
        if tile := self._atlas_model.tile(self.study.model.network, kernel, _TILE):
            lines.append(tile[1])
        return "\n".join(lines)


def _alignment(column: int) -> Qt.AlignmentFlag:
    flag = Qt.AlignmentFlag
    return flag.AlignVCenter | (flag.AlignHCenter if NUMBER < column < ORIGIN else flag.AlignLeft)
