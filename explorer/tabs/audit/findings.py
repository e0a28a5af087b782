"""The tab's front page: the findings as cards, beside what to do about them."""

from functools import partial
from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QWidget

from core.model.matching import listed
from core.shortcuts import wording
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.audit import SearchResults
from explorer.state.requests import ExplorePicture, OpenPictures
from explorer.state.words import model_words
from explorer.tabs.audit.cards import FindingCard
from explorer.tabs.audit.mending import AdviceCard, MendingPanel
from explorer.tabs.audit.start import choose_folder
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    action,
    button,
    column,
    holder,
    label,
    menu_button,
    row,
    scrolling,
)
from explorer.widgets.outline_model import OutlinerChooser

_BOXING = "Drag a box around it in any picture, then click Find and Test."


class FindingsPage(QWidget):
    def __init__(self, search: ShortcutSearch) -> None:
        super().__init__()
        self._search, session = search, search.session
        self.cards: dict[str, FindingCard] = {}
        """By the finding's id, in the order shown."""
        self._news: tuple[object, FindingCard | None] | None = None
        self.headline, self.subject = ElidedLabel(role="hero"), ElidedLabel(role="muted")
        self.advice, self.panel = AdviceCard(session), MendingPanel(search)
        tip = "Drag a box around anything in a picture, to find it in the others and test it"
        self.box_button = button("Box Something…", tip, self._box, "vector-rectangle")
        self.more_button = self._more()
        self.outdated, self.scope = label(role="warning", wrap=True), Note("muted")
        tip = "With the model in use, and the labels as they are now"
        self.again_button = button("Search Again", tip, search.again)
        self._outdated = holder(row(self.outdated, self.again_button, grow=self.outdated))
        self._before, self._list = Note("muted"), column(spacing=8)
        parts = self.advice, self._before, self._list, self.scope
        self._area = scrolling(column(*parts, None, spacing=8))
        words = column(self.headline, self.subject, spacing=0)
        head = row(words, self.box_button, self.more_button, grow=words)
        body = row(self._area, self.panel, spacing=8, grow=self._area)
        self.setLayout(column(head, self._outdated, body, spacing=8, grow=body))
        for change in (
            *(search.changed, search.queue.busy_changed, session.kept_models.saved),
            *(session.models.changed, session.notes.changed, session.gallery.corrections.changed),
        ):
            change.connect(self.refresh)

    def _more(self) -> QWidget:
        search, outliners = self._search, OutlinerChooser(self, self._search.session)
        better = partial(outliners.request, lambda _: search.again(), settle_for_rough=False)
        self._better = action(self, "Get Better Outlines…", better)
        self._detail = action(self, "Backgrounds, Picture by Picture", search.detail_wanted.emit)
        again = action(self, "Search Again", search.again, "Ctrl+R")
        self.keys = again, action(self, "Mend the Model", self.panel.mend_button.click, "Ctrl+M")
        other = action(self, "Search Another Folder…", partial(choose_folder, search, self))
        demo = action(self, "Run the Demo", search.start_demo)
        masks = action(self, "Choose Masks…", partial(search.again, ask=True))
        entries = again, other, demo, None, masks, self._better, self._detail
        return menu_button("More", "Search again or elsewhere, or choose masks", entries)

    def refresh(self) -> None:
        if not (results := self._search.results):
            return
        request, found, busy = results.request, results.found, bool(self._search.queue.job)
        starting = busy and not (found.findings or found.complete)
        self.headline.setText("Looking for shortcuts…" if starting else wording.headline(found))
        title = "The demo" if request.is_demo else request.inputs.folder.name
        name = model_words(request.model_selection.as_filed())
        self.subject.setText(f"{title}, with the model “{name}”")
        lines = [*wording.scope(found), *found.remarks]
        if unread := [each.path.name for each in found.failures]:
            lines.append(f"Left out, as they could not be read: {listed(unread)}.")
        self.scope.setText("" if starting else " ".join(lines))
        self.outdated.setText(self._why_outdated(results))
        self._outdated.setVisible(bool(self.outdated.text()) and not busy)
        automatic = found.masks.automatic
        self._better.setVisible(bool(automatic and automatic.outliner.rough))
        self._detail.setEnabled(not busy)
        self._before.setText("What was found in the original model" if results.mended else "")
        self.advice.show_results(results)
        self.panel.show_results(results)
        self._show_cards(results)
        self._point_out(results)

    def _why_outdated(self, results: SearchResults) -> str:
        session, request = self._search.session, results.request
        own = (request.model_selection, results.mended_model)
        if not results.found.complete:
            return "The search was stopped before its end, so there may be more."
        if request.is_demo:
            return ""
        if all(each is None or each.task is not session.models.current.task for each in own):
            return f"The model in use is now “{session.models.current.name}”."
        labels = session.gallery.corrections.of(results.found.task), session.notes.label_edits()
        same = labels == (results.corrections, results.edits)
        return "" if same else "Labels have changed since this search."

    def _show_cards(self, results: SearchResults) -> None:
        """A card stays for as long as its finding does, as the user may be typing in it."""
        old, order, calls = self.cards, list(self.cards), self._search.calls
        self.cards = {}
        for place, each in enumerate(results.found.findings):
            card = old.pop(each.id, None) or FindingCard(self._search, self._better.trigger)
            self.cards[each.id] = card
            if self._list.indexOf(card) != place:
                self._list.insertWidget(place, card)
            card.show_finding(each, calls[each.id])
        for gone in old.values():
            gone.hide()
            gone.deleteLater()
        if list(self.cards) != order:  # Tab goes by the order in which widgets were made.
            stops = (x for card in self.cards.values() for x in card.stops)
            for first, second in pairwise([self.more_button, *stops]):
                self.setTabOrder(first, second)

    def _point_out(self, results: SearchResults) -> None:
        """Scroll to what the user has just asked for, once it is laid out."""
        mark = results.request.marks[-1:]
        boxed = next((c for c in self.cards.values() if (c.finding.boxed,) == mark), None)
        before, self._news = self._news, (results.mended, boxed)
        if before and before != self._news:
            target = self.advice if results.mended is not before[0] else boxed
            QTimer.singleShot(0, lambda: self._area.ensureWidgetVisible(target, 0, 0))

    def _box(self) -> None:
        search, session = self._search, self._search.session
        assert search.results
        root, shown = search.results.found.root, session.explored.source
        if session.gallery.folder == root and isinstance(shown, Path):
            search.go(ExplorePicture(shown))
        else:
            search.go(OpenPictures((root,)))
        session.messages.tell(_BOXING)
