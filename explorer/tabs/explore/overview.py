"""The open folder's errors at a glance: by class, by confusion, and as pictures with their maps."""

from collections.abc import Sequence

from PyQt6.QtCore import QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QShowEvent
from PyQt6.QtWidgets import QStyle, QWidget

from core.base.text import counted, percent, printable
from core.base.workers import map_in_workers
from core.gallery.overview import Mistakes, overview_of
from core.model.matching import match_folders
from explorer.jobs.worker import single_shot
from explorer.session.session import Session
from explorer.state.map_tiles import map_tile
from explorer.state.requests import UseCounterexamples
from explorer.state.words import colour_words
from explorer.tabs.explore.gallery import GalleryView
from explorer.tabs.explore.label_bar import LabelEditBar
from explorer.tabs.explore.thumbnails import Reading, Thumbnails
from explorer.widgets.controls import (
    ElidedLabel,
    Segments,
    button,
    card,
    keep_width,
    label,
    menu_button,
    row,
    tool_button,
)
from explorer.widgets.painted_list import PaintedList, paint_ground
from explorer.widgets.painting import RIGHT, write
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_PARTS = (
    ("unseen", "Unseen", "The pictures that the model did not learn from"),
    ("trained", "Trained On", "The pictures that it learned from, which flatter it"),
)
_REFRESH_MS, _MOST_WANTED = 500, 60


class Tallies(PaintedList):
    """Rows of a name and a figure, over a bar."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "Click a row to see its mistakes")
        self.rows: list[tuple[Mistakes, str, str, float]] = []

    def row_size(self) -> QSize:
        return QSize(0, theme.px(30))

    def words(self, row: int) -> str:
        return ": ".join(self.rows[row][1:3])

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        (_, name, figure, part), colours = self.rows[row], theme.colours
        paint_ground(painter, area, state)
        line = area.adjusted(7, 1, -7, -7)
        write(painter, line, figure, colours.muted, RIGHT, size=13)
        room = line.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(f"  {figure}"), 0)
        write(painter, room, printable(name), colours.text, size=13)
        bar = QRectF(line.left(), line.bottom(), line.width(), 3)
        painter.fillRect(bar, QColor(colours.canvas))
        painter.fillRect(bar.adjusted(0, 0, (part - 1) * bar.width(), 0), QColor(colours.accent))


class FolderOverview(QWidget):
    """Its selection is the gallery's, so whatever acts on pictures acts on these."""

    left = pyqtSignal()
    """The user wants the selected picture."""

    def __init__(self, session: Session, view: GalleryView, labels: LabelEditBar) -> None:
        super().__init__()
        self._session, self._gallery, self._view = session, session.gallery, view
        self._wanted, self._asked = ("", ""), list[int]()
        self.shown = Mistakes("", 0, ())
        self.headline, self.basis = ElidedLabel(role="hero"), label(role="muted", wrap=True)
        self.parts = Segments(_PARTS)
        self.classes, self.confusions = Tallies("Accuracy by class"), Tallies("Confusions")
        self.title, self.key = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.grid = TileGrid("Mistakes, the surest first", 150, lines=2)
        self.grid.setSelectionMode(TileGrid.SelectionMode.ExtendedSelection)
        self.maps = Thumbnails(self._gallery, session.jobs, self, self._read, self._pair)
        self.show_button = button("Explain This One", "See it large (Enter)", self.left.emit)
        tip = "Give the selected pictures another class. No file is changed"
        self.relabel_button = menu_button("Relabel", tip, labels.class_menu)
        tip = "Leave the selected pictures out of training and testing"
        self.exclude_button = button("Exclude", tip, labels.exclude.trigger)
        self.undo_button = tool_button(
            "undo", "Undo", "Undo a label edit (Ctrl+Z)", labels.undo.trigger
        )
        labels.undo.enabledChanged.connect(self.undo_button.setEnabled)
        self.undo_button.setEnabled(labels.undo.isEnabled())
        self.back_button = button(
            "Back", "Back to the picture (Esc)", self.left.emit, "chevron-left"
        )
        tip = "Mend the model with the selected pictures, or else with all that are listed"
        self.use_button = button("Use as Counterexamples", tip, self._use)
        tip = "Accept this answer for the whole folder. Model > Match Folders takes it back"
        self.accept_button = button("Count as Right", tip, self._accept, "check")
        self._soon, self._asking = single_shot(self, self.refresh), single_shot(self, self._ask)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        lists = (
            *(label("Accuracy by class", "heading"), self.classes),
            *(label("Most frequent confusions", "heading"), self.confusions),
        )
        tallies = card(row(self.back_button, None), self.headline, self.basis, self.parts, *lists)
        keep_width(tallies, 330, 330)
        foot = row(
            self.show_button,
            self.relabel_button,
            self.exclude_button,
            self.undo_button,
            None,
            self.use_button,
        )
        head = row(self.title, self.accept_button, grow=self.title)
        pictures = card(head, self.key, self.grid, foot, grow=self.grid)
        self.setLayout(row(tallies, pictures, spacing=8, grow=pictures))
        self.setFocusProxy(self.grid)

    def _connect(self) -> None:
        self._gallery.scored.connect(self._refresh_soon)
        self._gallery.model_changed.connect(self.refresh)
        for changed in (self._gallery.model_changed, self._session.palette.changed):
            changed.connect(self.maps.forget)
            changed.connect(self.grid.refresh)
        self.maps.arrived.connect(self.grid.refresh)
        self.parts.chosen.connect(self.refresh)
        for tallies in (self.classes, self.confusions):
            tallies.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            tallies.moved.connect(lambda place, rows=tallies: self._turn_to(rows.rows[place][0]))
        self.grid.activated.connect(self.left)
        if selection := self.grid.selectionModel():
            selection.selectionChanged.connect(self._share_selection)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()
        self._share_selection()

    def _refresh_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start(_REFRESH_MS if self._gallery.scores.waiting else 0)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        scores, task = self._gallery.scores, self._gallery.scorer.classifier.task
        kinds = set(scores.facts["trained_on"][scores.facts["labelled"]].tolist())
        trained = self.parts.current == "trained" if len(kinds) == 2 else kinds == {True}
        self.parts.setVisible(len(kinds) == 2)
        found = overview_of(scores.predictions, trained)
        whole, most = found.whole, max((len(each.numbers) for each in found.confusions), default=1)
        self.headline.setText(f"{percent(whole.right / whole.total)} right" if whole.total else "…")
        which = (
            " that it learned from"
            if trained
            else " that it did not learn from" * (len(kinds) == 2)
        )
        more = f", with {scores.waiting:,} still to score" * bool(scores.waiting)
        classless = int((scores.facts["judged"] & ~scores.facts["labelled"]).sum())
        left_out = f"\nLeft out, with no class: {classless:,}." * bool(classless)
        self.basis.setText(
            f"{whole.right:,} of {counted(whole.total, 'picture')}{which}{more}.{left_out}"
        )
        self.classes.rows = [
            (
                each,
                each.name or "All classes",
                f"{each.right:,} of {each.total:,}",
                each.right / each.total,
            )
            for each in (whole, *found.classes)
            if each.total
        ]
        self.confusions.rows = [
            (each, f"{each.name} → {task.short_name(each.answer)}", f"{count:,}", count / most)
            for each in found.confusions
            if (count := len(each.numbers))
        ]
        listed = (*found.classes, *found.confusions)
        self._show(
            next((each for each in listed if (each.name, each.answer) == self._wanted), whole)
        )

    def _turn_to(self, group: Mistakes) -> None:
        if group is not self.shown:
            self._wanted = group.name, group.answer
            self._show(group)
            self.grid.select(0)

    def _show(self, group: Mistakes) -> None:
        before, self.shown, task = self.shown, group, self._gallery.scorer.classifier.task
        for tallies in (self.classes, self.confusions):
            tallies.set_count(len(tallies.rows))
            tallies.select(next((n for n, each in enumerate(tallies.rows) if each[0] is group), -1))
        if before.numbers != group.numbers:  # The selection stays with its pictures.
            kept = {before.numbers[place] for place in self.grid.selected()}
            self.grid.show_tiles(0, self._tile)
            self.grid.show_tiles(len(group.numbers), self._tile)
            self.grid.select(*([n for n, each in enumerate(group.numbers) if each in kept] or [0]))
        count, among = len(group.numbers), f" in {group.name}" * bool(group.name)
        taken = f": taken for {task.short_name(group.answer)}" * bool(group.answer)
        self.title.setText(f"{counted(count, 'mistake') if count else 'No mistakes'}{among}{taken}")
        sides = (
            ("the true label", "its absence")
            if task.multi_label
            else ("the wrong answer", "the true class")
        )
        mapped = count and self._gallery.scorer.model_selection.model.network.layers
        self.key.setText(colour_words(task.fixed_pair or sides, "", True) if mapped else "")
        for each in (self.show_button, self.relabel_button, self.exclude_button, self.use_button):
            each.setEnabled(bool(count))
        self.use_button.setVisible(self._gallery.folder is not None)
        claimed = any(group.answer in each for each in self._matches().values())
        self.accept_button.setVisible(bool(group.answer) and not (claimed or task.multi_label))

    def _matches(self) -> dict[str, tuple[str, ...]]:
        task, folders = self._gallery.scorer.classifier.task, (x[0].name for x in self.classes.rows)
        return match_folders(filter(None, folders), task, self._gallery.corrections.of(task))

    def _accept(self) -> None:
        task, name = self._gallery.scorer.classifier.task, self.shown.name
        classes = (*self._matches().get(name, ()), self.shown.answer)
        self._gallery.corrections.amend(task, {name: classes})
        said = f"“{task.short_name(classes[-1])}” now counts as right for “{name}”"
        self._session.messages.tell(f"{said}. Change that in Model > Match Folders to Classes.")

    def _tile(self, place: int) -> Tile:
        number, scores = self.shown.numbers[place], self._gallery.scores
        if number >= len(scores) or (said := scores.predictions[number]) is None:
            return Tile(None)
        if (image := self.maps.get(number)) is None:
            self._asked.append(number)
            self._asking.start()
        name = self._gallery.scorer.classifier.task.short_name(said.answer)
        words, colour = (
            f"{name}, {percent(said.probability)}",
            theme.colours.of_class(said.answer, said.classes, False),
        )
        tip = f"{scores.items[number].full_name}\nThe model says {words}, but it is {said.filed}."
        return Tile(image, words, tip, colour, f"is {said.filed}")

    def _ask(self) -> None:
        """For the maps of the tiles that were last painted."""
        asked, self._asked = list(dict.fromkeys(self._asked))[-_MOST_WANTED:], []
        self.maps.want([n for n in asked if n < len(self._gallery.scores)])

    def _pair(self, number: int) -> tuple[str, str] | None:
        said = self._gallery.scores.predictions[number]
        return said.classes if said else None

    def _read(self, numbers: Sequence[int]) -> Reading:
        chosen, items = self._gallery.scorer.model_selection, self._gallery.scores.items
        subjects = [(items[number].source, self._pair(number)) for number in numbers]
        shared = chosen.model, chosen.task.name, self._session.palette.name
        return lambda: map_in_workers(map_tile, subjects, shared)

    def _selected(self) -> list[int]:
        return [self.shown.numbers[place] for place in self.grid.selected()]

    def _share_selection(self) -> None:
        if self.isVisible() and (numbers := self._selected()):
            self._view.select_pictures(numbers)

    def _use(self) -> None:
        scores, numbers = self._gallery.scores, self._selected()
        found = {
            path: said.filed
            for number in (numbers if len(numbers) > 1 else self.shown.numbers)
            if (path := scores.items[number].path) and (said := scores.predictions[number])
        }
        if folder := self._gallery.folder:
            self._session.go(UseCounterexamples(folder, tuple(found), tuple(found.values())))
