"""All S2 kernels, as a grid or a list."""

from PyQt6.QtCore import QItemSelectionModel, QModelIndex, Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QAbstractItemView, QHeaderView, QStackedWidget, QTableView

from core.importance import Estimate, Importance
from core.importance.charts import ranking_chart
from explorer.views.common.widgets import (
    ElidedLabel,
    Segments,
    card,
    column,
    described,
    label,
    row,
    tool_button,
)
from explorer.views.kernels.page import Page, Panels, chooser, counter, offer
from explorer.views.kernels.rows import HEADINGS, NUMBER, ORIGIN, KernelRows, weights_of
from explorer.views.kernels.study import Study
from explorer.views.kernels.tiles import KernelGrid

_RISING, _FALLING = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder
_Select = QItemSelectionModel.SelectionFlag


def subjects(classes: tuple[str, ...]) -> list[str]:
    return ["the whole task", *(f"class {name}" for name in classes)]


def estimate_for(importance: Importance | None, subject: int) -> Estimate | None:
    """`subject` is an index into `subjects`."""
    return (importance, *importance.classes)[subject] if importance else None


class KernelsPage(Page):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.rows = KernelRows(study)
        self.grid, self.list = KernelGrid(self.rows), QTableView()
        self._views = QStackedWidget()
        self.forms = Segments([("grid", "Grid", "Large tiles"), ("list", "List", "Every figure")])
        self.subject = chooser("Importance for", "The task, or one class", self.refresh)
        self.sorter = chooser("Sort by", "What to sort the kernels by", self._sort_as_chosen, 11)
        self.sorter.addItems(HEADINGS)
        self.finder = counter("Go to kernel", "Select a kernel by its number (Ctrl+F)", 0, 0, 0)
        self.hint = ElidedLabel(role="hint")
        self._set_up_views()
        controls = row(
            *(self.forms, None, label("Importance for", "muted"), self.subject),
            *(label(" Sort by", "muted"), self.sorter),
            tool_button("swap-vertical", "Reverse the order", clicked=self._reverse),
            *(label(" Go to", "muted"), self.finder),
        )
        self.setLayout(column(card(controls, self._views, self.hint, grow=self._views)))
        self.setFocusProxy(self._views)
        self.forms.chosen.connect(self._show_form)
        self.finder.valueChanged.connect(study.select)
        self.rows.modelReset.connect(self._show_selection)
        study.selected.connect(self._show_selection)
        study.switched.connect(self.refresh_now)
        study.session.explored.changed.connect(self.refresh_soon)

    def _set_up_views(self) -> None:
        self.list.setModel(self.rows)
        self.list.setSelectionModel(selection := self.grid.selectionModel())
        assert selection is not None
        self._selection = selection
        selection.currentChanged.connect(self._pick)
        for view in (self.grid, self.list):
            described(view, "Kernels", "Every kernel. Select one to see it in detail.")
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
        for section in range(ORIGIN, len(HEADINGS)):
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
        offer(self.subject, subjects(study.task.classes))
        self.rows.load(estimate_for(study.current.s2, self.subject.currentIndex()))
        self._explain_form()
        self._show_selection()

    def _explain_form(self) -> None:
        red, blue = weights_of(self.study)[1]
        size = "importance in bits" if self.rows.estimate else "weight"
        key = (
            f"The bar is its {size}: red for {red}, blue for {blue}."
            if self.forms.current == "grid"
            else f"A positive weight is for {red}, a negative one for {blue}."
        )
        self.hint.setText(f"A tile shows the edges that a kernel looks for; violet, none. {key}")

    def panels(self) -> Panels:
        found = self.study.current.s2
        return [ranking_chart(found)] if found else []

    def toggle_selected(self) -> None:
        self.study.toggle({self.rows.kernel_at(i) for i in self._selection.selectedIndexes()})

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            self.study.select(self.rows.kernel_at(index))

    def _show_selection(self) -> None:
        kernel = self.study.kernel
        self.finder.blockSignals(True)
        self.finder.setMaximum(self.study.model.network.kernel_count - 1)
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
