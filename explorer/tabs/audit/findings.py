"""The tab's front page: the findings as cards, beside what to do about them."""

from itertools import pairwise

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QWidget

from core.model.matching import listed
from core.shortcuts import wording
from core.shortcuts.findings import Finding
from explorer.session.audit import model_phrase
from explorer.session.session import Session
from explorer.session.shortcuts import SearchResults, ShortcutSearch
from explorer.tabs.audit.cards import FindingCard
from explorer.tabs.audit.mending import AdviceCard, MendingPanel
from explorer.tabs.audit.search_commands import SearchCommands
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    column,
    holder,
    label,
    menu_button,
    row,
    scrolling,
)


class FindingsPage(QWidget):
    def __init__(self, session: Session, search: ShortcutSearch, commands: SearchCommands) -> None:
        super().__init__()
        self._session, self._search, self._commands = session, search, commands
        self.cards: dict[str, FindingCard] = {}
        """By the finding's id, in the order shown."""
        self._news: object = None
        self.headline, self.subject = ElidedLabel(role="hero"), ElidedLabel(role="muted")
        tip = "Drag a box around anything in a picture, to find it in the others and test it"
        self.box_button = button("Box Something…", tip, commands.box, "vector-rectangle")
        tip = "Search again or elsewhere, or choose masks"
        self.more_button = menu_button("More", tip, commands.more)
        self.outdated, self.scope = label(role="warning", wrap=True), Note("muted")
        tip = "With the model in use, and the labels as they are now"
        self.again_button = button("Search Again", tip, commands.search_again)
        self._outdated = holder(row(self.outdated, self.again_button, grow=self.outdated))
        self.advice, self._list = AdviceCard(), column(spacing=8)
        self.advice.use_button.clicked.connect(commands.use_mended)
        self._before = label("What was found in the original model", "muted")
        self.panel = MendingPanel(session, search, commands)
        parts = self.advice, self._before, self._list, self.scope
        self._area = scrolling(column(*parts, None, spacing=8))
        words = column(self.headline, self.subject, spacing=0)
        head = row(words, self.box_button, self.more_button, grow=words)
        body = row(self._area, self.panel, spacing=8, grow=self._area)
        self.setLayout(column(head, self._outdated, body, spacing=8, grow=body))
        search.began.connect(self._clear)
        for change in (
            *(search.changed, search.queue.busy_changed, session.models.changed),
            *(session.notes.changed, session.gallery.corrections.changed),
        ):
            change.connect(self.refresh)

    def refresh(self) -> None:
        if not (results := self._search.results):
            return
        request, found, busy = results.request, results.found, bool(self._search.queue.job)
        starting = busy and not (found.findings or found.complete)
        self.headline.setText("Looking for shortcuts…" if starting else wording.headline(found))
        selection = request.model_selection.as_filed()
        self.subject.setText(f"{request.title}, with {model_phrase(selection)}")
        lines = [*wording.scope(found), *found.remarks]
        if unread := [each.path.name for each in found.failures]:
            lines.append(f"Left out, as they could not be read: {listed(unread)}.")
        self.scope.setText("" if starting else " ".join(lines))
        self.outdated.setText(self._why_outdated(results))
        self._outdated.setVisible(bool(self.outdated.text()) and not busy)
        self.advice.show_mended(results.mended)
        self._before.setVisible(results.mended is not None)
        self._show_cards(found.findings)
        self._point_out(results)

    def _why_outdated(self, results: SearchResults) -> str:
        session, request = self._session, results.request
        own = (request.model_selection, results.mended_model)
        if not results.found.complete:
            return "The search was stopped before its end, so there may be more."
        if request.is_demo:
            return ""
        if all(each is None or each.task is not session.models.current.task for each in own):
            return f"The model in use is now “{session.models.current.name}”."
        if (session.gallery.corrections.of(results.found.task), session.notes.label_edits()) != (
            results.corrections,
            results.edits,
        ):
            return "Labels have changed since this search."
        return ""

    def _show_cards(self, findings: tuple[Finding, ...]) -> None:
        old, order, calls = self.cards, list(self.cards), self._search.calls
        self.cards = {
            each.id: old.pop(each.id) if each.id in old else self._card(each) for each in findings
        }
        for gone in old.values():
            self._list.removeWidget(gone)
            gone.hide()
            gone.deleteLater()
        for place, each in enumerate(findings):
            card = self.cards[each.id]
            card.show_finding(each, calls[each.id])
            if self._list.indexOf(card) != place:
                self._list.insertWidget(place, card)
        if list(self.cards) != order:  # Tab goes by the order in which widgets were made.
            stops = (x for card in self.cards.values() for x in card.stops)
            for first, second in pairwise([self.more_button, *stops]):
                self.setTabOrder(first, second)

    def _card(self, finding: Finding) -> FindingCard:
        card, commands = FindingCard(finding), self._commands
        card.called.connect(lambda call: self._search.set_call(card.finding, call))
        card.crops.chosen.connect(lambda n: commands.explore(card.finding.samples[n]))
        card.pictures_button.clicked.connect(lambda: commands.list_pictures(card.finding))
        card.compose_button.clicked.connect(lambda: commands.compose(card.finding))
        card.better_button.clicked.connect(commands.better.trigger)
        card.detail_button.clicked.connect(commands.detail_wanted)
        return card

    def _point_out(self, results: SearchResults) -> None:
        """Scroll to what the user has just asked for, once it is laid out."""
        mark = results.request.marks[-1:]
        boxed = next((c for c in self.cards.values() if (c.finding.boxed,) == mark), None)
        news, before = (results.mended, boxed), self._news
        self._news = news
        if isinstance(before, tuple) and news != before:
            target = self.advice if results.mended is not before[0] else boxed
            QTimer.singleShot(0, lambda: self._area.ensureWidgetVisible(target, 0, 0))

    def _clear(self) -> None:
        self._show_cards(())
