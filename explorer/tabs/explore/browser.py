"""The left side of Explore: the gallery with its order, its counts and its export."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtWidgets import QComboBox, QProgressBar, QSizePolicy, QWidget

from core.base.tables import write_csv
from core.base.text import counted, percent, printable
from explorer.jobs.worker import Channel, single_shot
from explorer.session.gallery import GalleryModel, GalleryScores
from explorer.session.session import Session
from explorer.state.gallery import FILTERS, HEADER, SORTS, Order, Tag, table_rows
from explorer.tabs.explore.gallery import GalleryView
from explorer.tabs.explore.invitation import Invitation
from explorer.tabs.explore.label_bar import LabelEditBar
from explorer.tabs.explore.picture_panel import PicturePanel
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    action,
    button,
    card,
    column,
    described,
    filled,
    holder,
    keep_fresh,
    keep_width,
    label,
    plain_tip,
    row,
    tool_button,
)
from explorer.widgets.fields import search_box, set_choices
from explorer.widgets.icons import give_icon
from explorer.widgets.theme import theme

_MOST_NAMED = 12
_MISMATCH = "No folder here is named as a class of this model."
_TIP = (
    "A table of labels or the folder names give the truth, or else the labels that the model was "
    "given. Pictures that it was trained on are counted apart, and marked with a mortarboard. "
    "An undecided picture counts for the class that it leans to."
)

_NOTEBOOKS, _CSV = "Notes (*.sqlite);;All files (*)", "CSV (*.csv)"
_NOTES_FILE = "Export Notes", "notes.sqlite", _NOTEBOOKS
_EXPORT, _DISCARD = "Export Notes…", "Quit Without Them"
_UNSAVED = "Some stars, notes or outlines could not be saved, and will be lost when you quit."

GALLERY_GESTURES = (
    ("Arrow keys", "Previous or next picture"),
    ("Page Up, Page Down, Home, End", "Further through the pictures"),
    ("Shift with a click or an arrow", "Select several pictures, to relabel or exclude"),
)


class OrderBar(QWidget):
    def __init__(self, gallery: GalleryModel, view: GalleryView) -> None:
        super().__init__()
        self._gallery, self._view = gallery, view
        tip = "List the pictures with this in their name, note or answer (Ctrl+F)"
        self.search = search_box("Find", "Find a name or an answer", tip)
        self.keep = _combo("Filter", "Which pictures to list", FILTERS)
        self.sort = _combo("Sort", "The order of the list", SORTS)
        self.setLayout(column(self.search, row(self.keep, self.sort, spacing=4), spacing=4))
        self.search.textChanged.connect(self._apply)
        self.search.returnPressed.connect(view.setFocus)
        for combo in (self.keep, self.sort):
            combo.activated.connect(self._apply)
        gallery.opened.connect(self._start_afresh)
        self.setHidden(gallery.shows_samples)

    def start_search(self) -> None:
        self.show()
        self.search.setFocus()
        self.search.selectAll()

    def list_all(self) -> None:
        self.keep.setCurrentIndex(0)
        self.search.clear()
        self._apply()

    def _apply(self) -> None:
        self._view.set_order(
            Order(self.sort.currentData(), self.keep.currentData(), self.search.text())
        )

    def _start_afresh(self) -> None:
        """Pictures that come with remarks are in an order that matters."""
        self.setHidden(self._gallery.shows_samples)  # They are few enough to see at a glance.
        if not self._view.order.fixed or any(x.remark for x in self._gallery.collection.items):
            self.sort.setCurrentIndex(0)
        self.keep.setCurrentIndex(0)
        self.search.clear()
        self._view.order = Order(self.sort.currentData())
        self._view.rearrange()


def _combo(name: str, tip: str, choices: dict[str, str]) -> QComboBox:
    made = described(QComboBox(), name, tip)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    made.setProperty("role", "small")
    made.setMaxVisibleItems(16)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the arrows still move on.
    set_choices(made, choices, next(iter(choices)))
    if view := made.view():
        view.setMinimumWidth(theme.px(130))
    return made


class GalleryFooter(QWidget):
    def __init__(self, session: Session, view: GalleryView) -> None:
        super().__init__()
        gallery = session.gallery
        self._session, self._gallery, self._view = session, gallery, view
        self._matching = Channel(session.jobs.files, self)
        self._matched: list[bool] = []
        """For each folder, whether it names a class."""
        tip = "Say which of the model's classes each folder holds"
        self.match_button = button("Match Folders…", tip, self._match_folders)
        tip = "Accuracy by class, the confusions, and every mistake with its map"
        self.overview_button = button("Overview", tip, icon="view-grid-outline")
        self.counts = described(label(role="hint", wrap=True), "Summary", _TIP)
        self.skipped = Note("hint")
        self.mismatch = label(_MISMATCH, "warning", wrap=True)
        self.activity = ElidedLabel(role="hint")
        self.bar = described(QProgressBar(), "Progress")
        self.bar.setTextVisible(False)
        self.pause = tool_button("pause", "Pause", clicked=self._toggle)
        words = column(self.activity, self.bar, spacing=2)
        self.work = holder(row(words, self.pause, grow=words))
        parts = self.counts, self.skipped, self.mismatch, self.overview_button, self.match_button
        self.setLayout(column(*parts, self.work, spacing=3))
        # A progress bar paints the window at once, which must not happen halfway through a change.
        self._soon = single_shot(self, self._refresh)
        for changed in (gallery.scores.changed, gallery.listing_changed, view.arranged):
            changed.connect(self._soon.start)
        keep_fresh(self._check_classes, gallery.opened, gallery.scores.model_changed)
        self._refresh()

    def _refresh(self) -> None:
        scores, listing = self._gallery.scores, self._gallery.listing
        total, waiting, wrong = scores.count(), scores.count("waiting"), scores.count("wrong")
        imported, labelled = not scores.classifier.task.split, bool(scores.count("labelled"))
        self.counts.setHidden(self._gallery.shows_samples)
        self.counts.setText(_summary(scores, self._view.count))
        self.overview_button.setText(f"See {counted(wrong, 'Mistake')}" if wrong else "Overview")
        self.overview_button.setVisible(labelled)
        # Without this, elephants would be called chairs with no word of why.
        judged = total > waiting + scores.count("broken")
        unmatched, some_match = self._matched.count(False), any(self._matched)
        foreign = unmatched > 1 and judged and not (some_match or labelled)
        self.mismatch.setVisible(foreign)
        wanted = self._gallery.folder and (foreign or (imported and unmatched))
        self.match_button.setVisible(bool(wanted))
        folders = counted(unmatched, "More Folder") if some_match else "Folders"
        self.match_button.setText(f"Match {folders}…")
        self._name_skipped()
        progress = f"{total - waiting:,} of {total:,}"
        if listing:
            self._show_work("Looking for pictures…", "close", "Stop looking")
        elif scores.paused:
            self._show_work(f"Paused at {progress}", "play", "Go on scoring")
        else:
            self._show_work(f"Scored {progress}", "pause", "Pause the scoring")
        self.bar.setRange(0, 0 if listing else total)
        self.bar.setValue(total - waiting)
        self.work.setVisible(bool(listing or (scores.started and waiting)))

    def _check_classes(self) -> None:
        classifier, items = self._gallery.scores.classifier, self._gallery.collection.items
        places = {item.folder: item for item in items if item.folder}.values()
        self._matched = []
        self._matching.request(
            lambda: [bool(classifier.true_classes(each)) for each in places], self._take_matches
        )

    def _take_matches(self, matched: list[bool]) -> None:
        self._matched = matched
        self._soon.start()

    def _match_folders(self) -> None:
        from explorer.panels.match_dialog import MatchDialog  # Not needed at launch.

        session = self._session
        MatchDialog(session.gallery.folder, session.models.current.task, session, self).open()

    def _show_work(self, words: str, icon: str, offer: str) -> None:
        self.activity.setText(words)
        if offer != self.pause.accessibleName():
            give_icon(described(self.pause, offer), icon)

    def _toggle(self) -> None:
        if self._gallery.listing:
            self._gallery.stop_listing()
        else:
            self._gallery.scores.set_paused(not self._gallery.scores.paused)

    def _name_skipped(self) -> None:
        skipped = self._gallery.collection.skipped
        lines = [f"{printable(each.path.name)}: {each.reason}" for each in skipped[:_MOST_NAMED]]
        if rest := skipped[_MOST_NAMED:]:
            lines.append(f"and {len(rest):,} more")
        self.skipped.setText(f"{counted(len(skipped), 'other file')} skipped" if skipped else "")
        self.skipped.setToolTip(plain_tip("\n".join(lines)))


def _summary(scores: GalleryScores, listed: int) -> str:
    """Pictures that the model was trained on would flatter it, so they are counted apart."""
    words, broken = counted(scores.count(), "picture"), scores.count("broken")
    words = words if listed == scores.count() else f"{listed:,} of {words}"
    lines = [f"{words}, {broken:,} broken" if broken else words]
    unseen = "Unseen" if scores.classifier.task.split or scores.count("trained_on") else "In all"
    parts: dict[Tag, str] = {"unseen": unseen, "trained_on": "Trained on"}
    for part, name in parts.items():
        if total := scores.count(part, "labelled"):
            right = total - scores.count(part, "wrong")
            lines.append(f"{name}: {right:,} of {total:,} right ({percent(right / total)})")
    return "\n".join(lines)


class GalleryFiles:
    """Exports the list as CSV, and exports and imports the notes."""

    def __init__(self, session: Session, view: GalleryView) -> None:
        self._session, self._view, self._notes = session, view, session.notes
        self.menus = {
            "File": [action(view, "Import Notes…", self._import_notes)],
            "Export": [
                action(view, "The List as CSV…", self._export_table, "Ctrl+Shift+E"),
                action(view, "Label Edits…", self._export_edits),
                action(view, "Notes…", self._export_notes),
            ],
        }

    def notes_are_safe(self) -> bool:
        """Before quitting. True also if the user gives them up."""
        if self._notes.settle():
            return True
        answer = dialogs.ask(self._view, "Unsaved Notes", _UNSAVED, _EXPORT, _DISCARD)
        path = self._ask_path(*_NOTES_FILE) if answer == _EXPORT else None
        return self._notes.export_now(path) if path else answer == _DISCARD

    def _export_table(self) -> None:
        view, gallery = self._view, self._session.gallery
        if path := self._ask_path("Export CSV", f"{gallery.collection.title}.csv", _CSV):
            view.rearrange()
            rows = table_rows(view.listed, self._notes.entries, gallery.scores.model_selection)
            words = f"Saved {counted(view.count, 'row')} as {path.name}."
            if waiting := sum("waiting" in each.tags for each in view.listed):
                words += f" Not scored yet, and left blank: {waiting:,}."
            self._session.save(lambda: write_csv(path, HEADER, rows), words)

    def _export_edits(self) -> None:
        if path := self._ask_path("Export Label Edits", "label-edits.csv", _CSV):
            self._notes.export_label_edits(path)

    def _export_notes(self) -> None:
        if path := self._ask_path(*_NOTES_FILE):
            words = f"Stars, notes and outlines were saved as {path.name}."
            self._session.save(lambda: self._notes.notebook().export(path), words)

    def _import_notes(self) -> None:
        if path := dialogs.ask_file(self._view, self._session.settings, "Import Notes", _NOTEBOOKS):
            self._notes.import_from(path)

    def _ask_path(self, title: str, name: str, kinds: str) -> Path | None:
        return dialogs.ask_save_path(self._view, self._session.settings, title, name, kinds)


class Browser(QWidget):
    """The tab's left column."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._gallery, self._notes = session.gallery, session.notes
        open_files = partial(session.open_wanted.emit, False)
        open_folder = partial(session.open_wanted.emit, True)
        tip = "Open pictures; you can also drop or paste them (Ctrl+O)"
        self.open_button = button("Open a Picture…", tip, open_files, "image-outline")
        tip = "Open a folder of pictures (Ctrl+Shift+O)"
        self.folder_button = tool_button("folder-open-outline", "Open a folder", tip, open_folder)
        self.invitation = Invitation(session)
        self.title = ElidedLabel(role="heading")
        self.view = GalleryView(session)
        self.order_bar = OrderBar(session.gallery, self.view)
        self.summary = GalleryFooter(session, self.view)
        self.panel = PicturePanel(session)
        self.files = GalleryFiles(session, self.view)
        self.label_bar = LabelEditBar(session, self.view)
        opening = row(self.open_button, self.folder_button, spacing=4, grow=self.open_button)
        heading = row(
            self.title, self.panel.star, self.panel.note_button, spacing=0, grow=self.title
        )
        beneath = self.summary, self.label_bar, self.panel
        pictures = card(
            opening, heading, self.order_bar, self.view, *beneath, margin=6, grow=self.view
        )
        self.setLayout(column(self.invitation, pictures, spacing=8, grow=pictures))
        keep_width(self, 216)
        self.setFocusProxy(self.view)
        filled(self.label_bar.context_menu, [None, *self.panel.on_picture])
        self.panel.note.left.connect(self.view.setFocus)
        keep_fresh(self._show_title, session.gallery.opened)

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.WindowActivate:
            self._notes.catch_up()
        return super().event(event)

    def _show_title(self) -> None:
        self.title.setText(printable(self._gallery.collection.title))
        self.folder_button.setHidden(self._gallery.shows_samples)
