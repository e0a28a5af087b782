"""All features, as a grid or a list."""

from PyQt6.QtCore import QItemSelectionModel, QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFont, QKeySequence, QPainter, QPen, QResizeEvent, QShortcut
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QListView,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from core.reports.importance import ranking_chart
from explorer.panels.inspector.kernel_strip import StrokesButton
from explorer.session.atlas import AtlasKeeper
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.page import Charts, Page, choose_subject
from explorer.tabs.kernels.rows import (
    EXCITED,
    IMPORTANCE,
    NUMBER,
    ORIGIN,
    WEIGHT,
    KernelRows,
)
from explorer.widgets.controls import (
    ElidedLabel,
    Segments,
    card,
    column,
    described,
    label,
    row,
    tool_button,
)
from explorer.widgets.fields import combo_box, spin_box
from explorer.widgets.theme import theme

_PHOTOS = "A tile shows the crops that excite it most."
_MARGIN, _FOOT = 6, 24
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight

_RISING, _FALLING = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder
_Select = QItemSelectionModel.SelectionFlag


class KernelGrid(QListView):
    """A tile for each feature. They stretch, so that each row is filled."""

    def __init__(self, rows: KernelRows) -> None:
        super().__init__()
        self.setModel(rows)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setGridSize(QSize(96, 96 + _FOOT))
        self.setItemDelegate(_KernelTile(self, rows))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        width = self.maximumViewportSize().width() - 16
        side = width // max(width // (92 if width < 1100 else 112), 1)
        self.setGridSize(QSize(side, side + _FOOT))
        super().resizeEvent(event)


class _KernelTile(QStyledItemDelegate):
    def __init__(self, grid: KernelGrid, rows: KernelRows) -> None:
        super().__init__(grid)
        self._grid, self._rows = grid, rows

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._grid.gridSize()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        kernel, whole, colours = self._rows.kernel_at(index), QRectF(option.rect), theme.colours
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.setBrush(QColor(colours.selected))
            painter.drawRoundedRect(whole.adjusted(1, 1, -1, -1), 6, 6)
        side = whole.width() - 2 * _MARGIN
        square = QRectF(whole.left() + _MARGIN, whole.top() + _MARGIN, side, side)
        glyph = self._rows.glyph(kernel, round(side * self._grid.devicePixelRatioF()))
        if glyph.isNull():
            painter.fillRect(square, QColor(theme.colours.canvas))
        painter.setOpacity(0.2 if self._rows.is_off(kernel) else 1)
        painter.drawPixmap(square, glyph, QRectF(glyph.rect()))
        painter.setOpacity(1)
        self._paint_foot(painter, QRectF(square.left(), square.bottom() + 3, side, _FOOT), kernel)
        if self._rows.is_off(kernel):
            _paint_off(painter, square)
        painter.restore()

    def _paint_foot(self, painter: QPainter, foot: QRectF, kernel: int) -> None:
        """A bar as long as its importance (or, until that is known, its weight), and figures."""
        rows, colours = self._rows, theme.colours
        sizes = rows.estimate.bits if rows.estimate else abs(rows.weights)
        bar, colour = (
            QRectF(foot.x(), foot.y(), foot.width(), 4),
            colours.of_sign(rows.weights[kernel]),
        )
        painter.fillRect(bar, QColor(colours.canvas))
        bar.setWidth(foot.width() * float(sizes[kernel] / (sizes.max() or 1)))
        painter.fillRect(bar, QColor(colour))
        font, line = QFont(self._grid.font()), foot.adjusted(0, 6, 0, 0)
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted))
        painter.drawText(line, _LEFT, f"#{kernel}")
        painter.setPen(QColor(colours.text))
        painter.drawText(line, _RIGHT, rows.words(kernel, IMPORTANCE if rows.estimate else WEIGHT))


def _paint_off(painter: QPainter, square: QRectF) -> None:
    badge = QRectF(0, 0, 36, 20)
    badge.moveCenter(square.center())
    painter.setBrush(QColor(theme.colours.warning_panel))
    painter.setPen(QColor(theme.colours.warning))
    painter.drawRoundedRect(badge, 5, 5)
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "off")


class KernelsPage(Page):
    def __init__(self, study: ImportanceStudy, keeper: AtlasKeeper) -> None:
        super().__init__(study)
        self._keeper = keeper
        self.rows, self.strokes = KernelRows(study, keeper), StrokesButton(keeper)
        self.grid, self.list = KernelGrid(self.rows), QTableView()
        self._views = QStackedWidget()
        self.forms = Segments([("grid", "Grid", "Large tiles"), ("list", "List", "Every figure")])
        self.subject = combo_box("Importance for", "The task, or one class", self.refresh)
        self.sorter = combo_box(
            "Sort by", f"What to sort the {self.noun}s by", self._sort_as_chosen, 11
        )
        self.sorter.addItems(self.rows.headings)
        self.finder = spin_box(
            f"Go to {self.noun}", f"Select a {self.noun} by its number (Ctrl+F)", 0, 0, 0
        )
        self.hint = ElidedLabel(role="hint")
        self._set_up_views()
        controls = row(
            *(self.forms, self.strokes, None, label("Importance for", "muted"), self.subject),
            *(label(" Sort by", "muted"), self.sorter),
            tool_button("swap-vertical", "Reverse the order", clicked=self._reverse),
            *(label(" Go to", "muted"), self.finder),
        )
        self.setLayout(column(card(controls, self._views, self.hint, grow=self._views)))
        self.setFocusProxy(self._views)
        self.forms.chosen.connect(self._show_form)
        self.finder.valueChanged.connect(study.select)
        self.rows.modelReset.connect(self._show_selection)
        self.follow_selection(self._show_selection)
        study.switched.connect(self.refresh_now)
        keeper.changed.connect(self.refresh_now)
        study.picture_changed.connect(self.refresh_soon)

    def _set_up_views(self) -> None:
        self.list.setModel(self.rows)
        self.list.setSelectionModel(selection := self.grid.selectionModel())
        assert selection is not None
        self._selection = selection
        selection.currentChanged.connect(self._pick)
        for view in (self.grid, self.list):
            described(
                view,
                f"{self.noun.capitalize()}s",
                f"Every {self.noun}. Select one to see it in detail.",
            )
            view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
            view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
            view.doubleClicked.connect(self.toggle_selected)
            space = QShortcut(QKeySequence("Space"), view)
            space.setContext(Qt.ShortcutContext.WidgetShortcut)
            space.activated.connect(self.toggle_selected)
            self._views.addWidget(view)
        self._views.setFocusProxy(self.grid)
        self._set_up_list()

    def _set_up_list(self) -> None:
        across, down = self.list.horizontalHeader(), self.list.verticalHeader()
        assert across is not None
        assert down is not None
        self._header = described(across, "Columns", "Click a heading to sort by it")
        down.hide()
        down.setDefaultSectionSize(46)
        across.setDefaultSectionSize(96)
        across.resizeSection(NUMBER, 116)
        across.setHighlightSections(False)
        for section in (ORIGIN, EXCITED):
            across.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)
        across.setSortIndicator(*self.rows.sorting)
        across.sortIndicatorChanged.connect(self.sorter.setCurrentIndex)
        self.sorter.setCurrentIndex(self.rows.sorting[0])
        self.list.setSortingEnabled(True)
        self.list.setShowGrid(False)
        self.list.setWordWrap(False)
        self.list.setTabKeyNavigation(False)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def refresh(self) -> None:
        study = self.study
        label = self.focus = choose_subject(self.subject, study.classes_of(study.task))
        study.focus_on(label)
        self.strokes.offer_for(study.model.network)
        self.rows.load(study.current.estimate(study.parameters.name, label))
        no_origins = not study.model.feature_origins
        self.list.setColumnHidden(ORIGIN, no_origins)
        self.sorter.findChild(QListView).setRowHidden(ORIGIN, no_origins)
        self._explain_form()
        self._show_selection()

    def _explain_form(self) -> None:
        red, blue = self.study.sides
        size = "importance in bits" if self.rows.estimate else "weight"
        key = (
            f"The bar is its {size}: red for {red}, blue for {blue}."
            if self.forms.current == "grid"
            else f"A positive weight is for {red}, a negative one for {blue}."
        )
        photos = self._keeper.shows_photos(self.study.model.network)
        tiles = _PHOTOS if photos else self.family.tile_hint
        self.hint.setText(f"{tiles} {key}")

    def charts(self) -> Charts:
        found = self.study.current.features
        return [ranking_chart(found, self.study.parameters)] if found else []

    def toggle_selected(self) -> None:
        self.study.toggle({self.rows.kernel_at(i) for i in self._selection.selectedIndexes()})

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            self.study.select(self.rows.kernel_at(index))

    def _show_selection(self) -> None:
        kernel = self.study.feature
        self.finder.blockSignals(True)
        self.finder.setMaximum(len(self.rows.order) - 1)
        self.finder.setValue(kernel)
        self.finder.blockSignals(False)
        index = self.rows.index_of(kernel)
        if index.row() != self._selection.currentIndex().row():
            self._selection.setCurrentIndex(index, _Select.ClearAndSelect | _Select.Rows)

    def _show_form(self, form: str) -> None:
        view = self.grid if form == "grid" else self.list
        self._views.setCurrentWidget(view)
        self._views.setFocusProxy(view)
        view.scrollTo(self._selection.currentIndex())
        self._explain_form()

    def _sort_as_chosen(self) -> None:
        chosen = self.sorter.currentIndex()
        self._sort(chosen, _FALLING if NUMBER < chosen < ORIGIN else _RISING)

    def _reverse(self) -> None:
        chosen, order = self.rows.sorting
        self._sort(chosen, _RISING if order == _FALLING else _FALLING)

    def _sort(self, chosen: int, order: Qt.SortOrder) -> None:
        self._header.setSortIndicator(chosen, order)
        self.grid.scrollToTop()
        self.list.scrollToTop()
