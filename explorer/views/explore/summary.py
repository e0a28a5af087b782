"""Beneath the gallery: the counts, the accuracy, what was left out, and the work under way."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QProgressBar, QWidget

from core.gallery.collection import Collection
from core.phrases import counted
from core.printable import printable
from explorer.session.session import Session
from explorer.views.common.icons import give_icon
from explorer.views.common.widgets import (
    ElidedLabel,
    column,
    described,
    holder,
    label,
    plain_tip,
    row,
    tool_button,
)
from explorer.views.explore.gallery import Gallery

_MOST_NAMED = 12
_MISMATCH = "No folder here is a class of this model. Switch models, or train one (Ctrl+T)."
_TIP = (
    "Folder names give the truth, or else the labels that the model was given. Pictures that it "
    "was trained on are counted apart, and marked with a mortarboard. An undecided picture counts "
    "for the class that it leans to."
)


class Summary(QWidget):
    def __init__(self, session: Session, gallery: Gallery) -> None:
        super().__init__()
        self._library, self._gallery = session.library, gallery
        self.counts = described(label(role="hint", wrap=True), "Summary", _TIP)
        self.skipped = label(role="hint", wrap=True)
        self.mismatch = label(_MISMATCH, "warning", wrap=True)
        self.activity = ElidedLabel(role="hint")
        self.bar = described(QProgressBar(), "Progress")
        self.bar.setTextVisible(False)
        self.pause = tool_button("pause", "Pause", clicked=self._toggle)
        words = column(self.activity, self.bar, spacing=2)
        self.work = holder(row(words, self.pause, grow=words))
        self.setLayout(column(self.counts, self.skipped, self.mismatch, self.work, spacing=2))
        # A progress bar paints the window at once, which must not happen halfway through a change.
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._refresh)
        library = self._library
        for changed in (library.scored, library.listing_changed, gallery.arranged):
            changed.connect(self._soon.start)
        library.opened.connect(self._name_skipped)
        for changed in (library.opened, session.models.changed):
            changed.connect(self._check_classes)
        self._name_skipped()
        self._check_classes()
        self._refresh()

    def _refresh(self) -> None:
        ledger, scorer = self._library.ledger, self._library.scorer
        count = ledger.count_words(len(self._gallery.rows.numbers))
        self.counts.setText("\n".join([count, *ledger.accuracy_lines()]))
        # Without this, elephants would be called chairs with no word of why.
        judged, labelled = (bool(ledger.facts[fact].any()) for fact in ("judged", "labelled"))
        self.mismatch.setVisible(self._foreign_folders and judged and not labelled)
        done = len(ledger) - ledger.waiting
        progress = f"{done:,} of {len(ledger):,}"
        if self._library.listing:
            self._show_work("Looking for pictures…", "close", "Stop looking")
        elif scorer.paused:
            self._show_work(f"Paused at {progress}", "play", "Go on scoring")
        else:
            self._show_work(f"Scored {progress}", "pause", "Pause the scoring")
        self.bar.setRange(0, 0 if self._library.listing else len(ledger))
        self.bar.setValue(done)
        self.work.setVisible(bool(self._library.listing or (scorer.started and ledger.waiting)))

    def _check_classes(self) -> None:
        judge, items = self._library.scorer.judge, self._library.collection.items
        places = {item.folder: item for item in items if item.folder}.values()
        self._foreign_folders = len(places) > 1 and not any(map(judge.truth, places))
        self._soon.start()

    def _show_work(self, words: str, icon: str, offer: str) -> None:
        self.activity.setText(words)
        if offer != self.pause.accessibleName():
            give_icon(described(self.pause, offer), icon)

    def _toggle(self) -> None:
        if self._library.listing:
            self._library.stop_listing()
        else:
            self._library.scorer.set_paused(not self._library.scorer.paused)

    def _name_skipped(self) -> None:
        collection = self._library.collection
        self.skipped.setText(f"{counted(len(collection.skipped), 'other file')} skipped")
        self.skipped.setToolTip(plain_tip(_reasons(collection)))
        self.skipped.setVisible(bool(collection.skipped))


def _reasons(collection: Collection) -> str:
    named, rest = collection.skipped[:_MOST_NAMED], len(collection.skipped) - _MOST_NAMED
    lines = [f"{printable(each.path.name)}: {each.reason}" for each in named]
    return "\n".join([*lines, f"and {rest:,} more"] if rest > 0 else lines)
