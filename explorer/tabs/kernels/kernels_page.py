"""All features, as a grid or a list."""

from PyQt6.QtCore import QItemSelectionModel, QModelIndex, Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QListView,
    QStackedWidget,
    QTableView,
)

from core.reports.importance import ranking_chart
from explorer.panels.inspector.kernel_strip import StrokesButton
from explorer.session.atlas import AtlasModel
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
)
from explorer.widgets.fields import combo_box, spin_box
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_PHOTOS = "A tile shows the crops that excite it most."
_RISING, _FALLING = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder
_Select = QItemSelectionModel.SelectionFlag


class KernelsPage(Page):
    def __init__(self, study: ImportanceStudy, atlas_model: AtlasModel) -> None:
        super().__init__(study)
        self._atlas_model = atlas_model
        self.rows, self.strokes = KernelRows(study, atlas_model), StrokesButton(atlas_model)
        self.grid, self.list = TileGrid("Kernels", 96), QTableView()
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
        self.finder.setPrefix("#")
        self.finder.hide()  # Until it is asked for.
        self.hint = ElidedLabel(role="hint")
        self._set_up_views()
        controls = row(
            *(self.forms, self.strokes, None, label("Importance for", "muted"), self.subject),
            *(label(" Sort by", "muted"), self.sorter),
            self.finder,
        )
        self.setLayout(column(card(controls, self._views, self.hint, grow=self._views)))
        self.setFocusProxy(self._views)
        self.forms.chosen.connect(self._show_form)
        self.finder.valueChanged.connect(study.select)
        self.rows.modelReset.connect(self._show_selection)
        self.follow_selection(self._show_selection)
        study.switched.connect(self.refresh_now)
        atlas_model.changed.connect(self.refresh_now)
        study.picture_changed.connect(self.refresh_soon)

    def _set_up_views(self) -> None:
        self.list.setModel(self.rows)
        self.grid.setModel(self.rows)
        self.grid.tile = self._tile
        self.list.setSelectionModel(selection := self.grid.selectionModel())
        assert selection is not None
        self._selection = selection
        selection.currentChanged.connect(self._pick)
        for view in (self.grid, self.list):
            tip = f"Every {self.noun}. Select one to see it in detail."
            described(view, f"{self.noun.capitalize()}s", tip)
            view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
            view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
            view.doubleClicked.connect(self.toggle_selected)
            space = QShortcut(QKeySequence("Space"), view)
            space.setContext(Qt.ShortcutContext.WidgetShortcut)
            space.activated.connect(self.toggle_selected)
            self._views.addWidget(view)
        self._views.setFocusProxy(self.grid)
        self._set_up_list()

    def _tile(self, row: int) -> Tile:
        rows, kernel = self.rows, int(self.rows.order[row])
        figure = rows.words(kernel, IMPORTANCE if rows.estimate else WEIGHT)
        colour, off = theme.colours.of_sign(rows.weights[kernel]), rows.is_off(kernel)
        caption = f"#{kernel}  {'off' if off else figure}"
        return Tile(rows.glyph(kernel, 96).toImage(), caption, colour=colour, faint=off)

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
        photos = self._atlas_model.shows_photos(self.study.model.network)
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
        self._header.setSortIndicator(chosen, _FALLING if NUMBER < chosen < ORIGIN else _RISING)
        self.grid.scrollToTop()
        self.list.scrollToTop()
