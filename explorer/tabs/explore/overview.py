"""The open folder's errors at a glance: by class, by confusion, and as pictures with their maps."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from core.base.text import counted, percent
from core.gallery.overview import Mistakes, overview_of
from core.model.matching import match_folders
from explorer.jobs.worker import single_shot
from explorer.session.session import Session
from explorer.state.gallery import GalleryPicture
from explorer.state.requests import UseCounterexamples
from explorer.state.words import colour_words
from explorer.tabs.explore.gallery import GalleryView
from explorer.tabs.explore.label_bar import LabelEditBar
from explorer.tabs.explore.thumbnails import MapThumbnails
from explorer.widgets.bar_list import Bar, BarList
from explorer.widgets.controls import ElidedLabel, Segments, button, card, keep_width, label, row
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_PARTS = (
    ("unseen", "Unseen", "The pictures that the model did not learn from"),
    ("trained", "Trained On", "The pictures that it learned from, which flatter it"),
)
_REFRESH_MS = 500
_SIDES = "the wrong answer", "the true class"
_TIP = "Click a row to see its mistakes"


class FolderOverview(QWidget):
    """Its selection is the gallery's, so whatever acts on pictures acts on these."""

    left = pyqtSignal()
    """The user wants the selected picture."""

    def __init__(self, session: Session, view: GalleryView, labels: LabelEditBar) -> None:
        super().__init__()
        self._session, self._scores, self._view = session, session.gallery.scores, view
        self._found = overview_of(())
        self._shown, self._wanted = self._found.classes[0], ("", "")
        """The group on show; and the name and answer of the one to show, whenever it exists."""
        self._pictures: list[GalleryPicture] = []
        self.headline, self.basis = ElidedLabel(role="hero"), label(role="muted", wrap=True)
        self.parts = Segments(_PARTS)
        self.classes = BarList("Accuracy by class", _TIP, self._class_bar, [124], 26)
        self.confused = label(role="heading")
        self.confusions = BarList("Confusions", _TIP, self._confusion_bar, [48], 26)
        self.title, self.key = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.grid = TileGrid("Mistakes, the surest first", 150, lines=2)
        self.grid.setSelectionMode(TileGrid.SelectionMode.ExtendedSelection)
        self.maps = MapThumbnails(session, self.grid)
        self.show_button = button("Explain This One", "See it large (Enter)", self.left.emit)
        self.relabel_button, self.exclude_button, self.undo_button = labels.new_buttons()
        tip = "Mend the model with the selected pictures, or else with all that are listed"
        self.use_button = button("Use as Counterexamples", tip, self._use)
        tip = "Accept this answer for the whole folder. Model > Match Folders takes it back"
        self.accept_button = button("Count as Right", tip, self._accept, "check")
        self._soon, self._asking = single_shot(self, self.refresh), single_shot(self, self._ask)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        back = button("Back", "Back to the picture (Esc)", self.left.emit, "chevron-left")
        lists = label("Accuracy by class", "heading"), self.classes, self.confused, self.confusions
        tallies = card(row(back, None), self.headline, self.basis, self.parts, *lists)
        keep_width(tallies, 330, 330)
        edits = self.relabel_button, self.exclude_button, self.undo_button
        foot = row(self.show_button, *edits, None, self.use_button)
        head = row(self.title, self.accept_button, grow=self.title)
        pictures = card(head, self.key, self.grid, foot, grow=self.grid)
        self.setLayout(row(tallies, pictures, spacing=8, grow=pictures))
        self.setFocusProxy(self.grid)

    def _connect(self) -> None:
        self._scores.changed.connect(self._refresh_soon)
        self._scores.model_changed.connect(self.refresh)
        self._session.gallery.opened.connect(self.refresh)
        for changed in (self._scores.model_changed, self._session.palette.changed):
            changed.connect(self.maps.forget)
        self.parts.chosen.connect(self.refresh)
        self.classes.moved.connect(lambda place: self._turn_to(self._found.classes[place]))
        self.confusions.moved.connect(lambda place: self._turn_to(self._found.confusions[place]))
        self.grid.activated.connect(self.left)
        self.grid.selection_changed.connect(self._share_selection)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()
        self._share_selection()

    def _refresh_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start(_REFRESH_MS if self._scores.count("waiting") else 0)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        count = self._scores.count
        seen, unseen = count("labelled", "trained_on"), count("labelled", "unseen")
        trained = bool(seen) and (not unseen or self.parts.current == "trained")
        self.parts.setVisible(bool(seen and unseen))
        self._found = overview_of([each.prediction for each in self._scores.pictures], trained)
        whole = self._found.classes[0]
        self.headline.setText(f"{percent(whole.right / whole.total)} right" if whole.total else "…")
        which = " that it learned from" if trained else " that it did not learn from" * bool(seen)
        more = f", with {count('waiting'):,} still to score" * bool(count("waiting"))
        classless = count("trained_on") + count("unseen") - seen - unseen
        left_out = f"\nLeft out, with no class: {classless:,}." * bool(classless)
        self.basis.setText(
            f"{whole.right:,} of {counted(whole.total, 'picture')}{which}{more}.{left_out}"
        )
        self.classes.set_count(len(self._found.classes) if whole.total else 0)
        self.confusions.set_count(len(self._found.confusions))
        self.confused.setText("Most frequent confusions" if self._found.confusions else "")
        listed = (*self._found.classes, *self._found.confusions)
        self._show(next((x for x in listed if (x.name, x.answer) == self._wanted), whole))

    def _class_bar(self, place: int) -> Bar:
        group = self._found.classes[place]
        name, figure = group.name or "All classes", f"{group.right:,} of {group.total:,}"
        return Bar(name, [figure], group.right / group.total, theme.colours.accent)

    def _confusion_bar(self, place: int) -> Bar:
        group, most = self._found.confusions[place], len(self._found.confusions[0].numbers)
        name = f"{group.name} → {self._scores.classifier.task.short_name(group.answer)}"
        return Bar(
            name, [f"{len(group.numbers):,}"], len(group.numbers) / most, theme.colours.accent
        )

    def _turn_to(self, group: Mistakes) -> None:
        if group is not self._shown:
            self._wanted = group.name, group.answer
            self._show(group)
            self.grid.select(0)

    def _show(self, group: Mistakes) -> None:
        self._shown, found, task = group, self._found, self._scores.classifier.task
        for tallies, groups in ((self.classes, found.classes), (self.confusions, found.confusions)):
            tallies.select(groups.index(group) if group in groups else -1)
        pictures = [self._scores.pictures[number] for number in group.numbers]
        if pictures != self._pictures:  # The selection stays with its pictures.
            kept, self._pictures = set(self._selected()), pictures
            self.grid.reset()
            self.grid.show_tiles(len(pictures), self._tile)
            self.grid.select(*([n for n, each in enumerate(pictures) if each in kept] or [0]))
        count, among = len(pictures), f" in {group.name}" * bool(group.name)
        taken = f": taken for {task.short_name(group.answer)}" * bool(group.answer)
        self.title.setText(f"{counted(count, 'mistake') if count else 'No mistakes'}{among}{taken}")
        sides = ("the true label", "its absence") if task.multi_label else _SIDES
        mapped = count and self._scores.model_selection.model.network.layers
        self.key.setText(colour_words(task.fixed_pair or sides, "", True) if mapped else "")
        for each in (self.show_button, self.relabel_button, self.exclude_button, self.use_button):
            each.setEnabled(bool(count))
        self.use_button.setVisible(self._session.gallery.folder is not None)
        claimed = any(group.answer in each for each in self._matches().values())
        self.accept_button.setVisible(bool(group.answer) and not (claimed or task.multi_label))

    def _matches(self) -> dict[str, tuple[str, ...]]:
        task, folders = self._scores.classifier.task, (x.name for x in self._found.classes[1:])
        return match_folders(folders, task, self._session.gallery.corrections.of(task))

    def _accept(self) -> None:
        task, name = self._scores.classifier.task, self._shown.name
        classes = (*self._matches().get(name, ()), self._shown.answer)
        self._session.gallery.corrections.amend(task, {name: classes})
        said = f"“{task.short_name(classes[-1])}” now counts as right for “{name}”"
        self._session.messages.tell(f"{said}. Change that in Model > Match Folders to Classes.")

    def _tile(self, place: int) -> Tile:
        picture = self._pictures[place]
        if (said := picture.prediction) is None:
            return Tile(None)
        if (small := self.maps.get(picture)) is None:
            self._asking.start()
        words = (
            f"{self._scores.classifier.task.short_name(said.answer)}, {percent(said.probability)}"
        )
        tip = f"{picture.item.full_name}\nThe model says {words}, but it is {said.filed}."
        colour = theme.colours.of_class(said.answer, said.classes, False)
        return Tile(small.thumbnail if small else None, words, tip, colour, f"is {said.filed}")

    def _ask(self) -> None:
        self.maps.want([self._pictures[place] for place in self.grid.rows_in_view()])

    def _selected(self) -> list[GalleryPicture]:
        return [self._pictures[place] for place in self.grid.selected()]

    def _share_selection(self) -> None:
        if self.isVisible() and (pictures := self._selected()):
            self._view.select_pictures(pictures)

    def _use(self) -> None:
        chosen = self._selected() if len(self._selected()) > 1 else self._pictures
        found = {x.item.path: x.prediction.filed for x in chosen if x.item.path and x.prediction}
        if folder := self._session.gallery.folder:
            self._session.go(UseCounterexamples(folder, tuple(found), tuple(found.values())))
