"""Suspect patterns: what it is in the backgrounds that speaks for each class."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from core.base.errors import DatasetError, UsageError
from core.base.progress import OnProgress
from core.base.text import counted, percent
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit
from core.shortcuts.suspects import MOST_SUSPECTS, Suspect, find_suspects
from explorer.session.audit import AuditRun
from explorer.session.models import KeptModels, Models
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    card,
    column,
    holder,
    label,
    plain_tip,
    row,
    scrolling,
)
from explorer.widgets.fields import combo_box, set_entries
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_HINT = "A lead, not a proof. Each row is one thing outside the objects; click a crop for its case."
_SHARE_TIP = (
    "What it gives this class from outside the objects, less what it gives in other classes' "
    "pictures, as a share of all the evidence that sets the class apart."
)


def _title(suspect: Suspect) -> str:
    return f"{percent(suspect.share)} of the evidence for {suspect.label}"


class SuspectRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.facts = ElidedLabel(role="heading"), ElidedLabel(role="hint")
        self.trial = ElidedLabel(role="hint")
        self.list_button = button("Pictures", "List the pictures concerned, the strongest first")
        self.try_button = button("Try Without", "Switch it off in the model, in every tab")
        for each in (self.list_button, self.try_button):
            each.setCheckable(True)
        self.crops = TileGrid("Crops; click one to open its case", 68, rows=1)
        self.names: list[str] = []
        words = holder(
            column(
                self.title,
                self.facts,
                row(self.list_button, self.try_button, None),
                None,
                spacing=3,
            )
        )
        words.setFixedWidth(268)
        self.setLayout(column(row(words, self.crops, grow=self.crops), self.trial, spacing=0))

    def show_suspect(self, suspect: Suspect, audit: Audit, off: bool) -> None:
        self.title.setText(_title(suspect))
        self.title.setToolTip(plain_tip(f"{_title(suspect)}\n{_SHARE_TIP}"))
        members = counted(len(suspect.features), audit.model.network.feature_noun)
        self.facts.setText(f"{members}, {percent(suspect.outside)} outside the objects")
        self.facts.setToolTip(plain_tip(", ".join(f"#{each}" for each in suspect.features)))
        self.list_button.setText(counted(len(suspect.pictures), "Picture"))
        self.try_button.setChecked(off)
        own, others = (
            " → ".join([f"{before.count:,}", wording.of(after)])
            for before, after in (suspect.right, suspect.others_right)
        )
        self.trial.colour = theme.colours.warning
        self.trial.setText(
            f"Right without this one: {suspect.label} {own}, the others {others}. "
            "It is now off in every tab; Audit Again shows what is left."
        )
        self.trial.setVisible(off)
        self.names = [crop.sample.name for crop in suspect.crops]
        self.crops.show_tiles([Tile(crop.pixels, crop.sample.label) for crop in suspect.crops])


class SuspectsView(QWidget):
    """Finds them when it is first shown for an audit."""

    listed = pyqtSignal(str, object)
    """A title and the names of the pictures to list, or "" and None for all."""
    case_wanted = pyqtSignal(str)

    def __init__(self, run: AuditRun, models: Models, kept_models: KeptModels) -> None:
        super().__init__()
        self._run, self._models, self._kept_models = run, models, kept_models
        self._subject: tuple[Audit, bool] | None = None
        self._known: dict[tuple[Audit, bool], Mapping[str, tuple[Suspect, ...]] | str] = {}
        """The suspects by class, or a sentence on why there are none."""
        self._listed: Suspect | None = None
        self.classes = combo_box("Class", "All classes, or one", self._refresh, 22)
        self.rows = [SuspectRow() for _ in range(MOST_SUSPECTS)]
        self.notice = Note("muted")
        self.retry = button("Find Them", "Look for the suspect patterns again", self._find)
        heading = label("What in the backgrounds speaks for", "heading")
        area = scrolling(column(self.notice, row(self.retry, None), *self.rows, None, spacing=8))
        parts = row(heading, self.classes, None), area, ElidedLabel(_HINT, "hint")
        self.setLayout(column(card(*parts, grow=area)))
        for place, each in enumerate(self.rows):
            each.list_button.clicked.connect(lambda on, place=place: self._list(place, on))
            each.try_button.clicked.connect(lambda on, place=place: self._try(place, on))
            each.crops.chosen.connect(lambda n, each=each: self.case_wanted.emit(each.names[n]))
        for change in (run.busy_changed, models.changed, theme.changed):
            change.connect(self._refresh)

    @property
    def suspects(self) -> tuple[Suspect, ...]:
        """Those on show."""
        found = self._known.get(self._subject) if self._subject else None
        if isinstance(found, str | None):
            return ()
        if place := self.classes.currentIndex():
            return found[list(found)[place - 1]]
        every = chain.from_iterable(found.values())
        return tuple(sorted(every, key=lambda each: -each.share)[:MOST_SUSPECTS])

    def follow(self, audit: Audit, seen: bool) -> None:
        if (audit, seen) != self._subject:
            self._known = {key: each for key, each in self._known.items() if key[0] is audit}
            self._subject = audit, seen
            self._listed = None
            self._refresh()

    def list_all(self) -> None:
        self._list(0, False)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _find(self) -> None:
        if not (subject := self._subject) or self._run.job:
            return

        def work(progress: OnProgress) -> Mapping[str, tuple[Suspect, ...]] | str:
            try:
                return find_suspects(*subject, progress)
            except (DatasetError, UsageError) as error:
                return str(error)

        self._known[subject] = ""  # So it stays if the job is cancelled.
        self._run.start(
            "Finding the patterns", work, lambda found: self._known.update({subject: found})
        )

    def _refresh(self) -> None:
        if not (self._subject and self.isVisible()):
            return
        if self._subject not in self._known:
            self._find()
        found, audit = self._known.get(self._subject, ""), self._subject[0]
        busy = bool(self._run.job)
        self.retry.setVisible(found == "" and not busy)
        if isinstance(found, str):
            words = found or ("Looking for them…" if busy else "The search was stopped.")
        else:
            set_entries(self.classes, ["any class", *(f"class {name}" for name in found)])
            words = "" if self.suspects else "Nothing outside the objects sets a class apart."
        self.classes.setEnabled(not isinstance(found, str))
        self.notice.setText(words)
        suspects, off = self.suspects, self._switched_off()
        for place, each in enumerate(self.rows):
            each.setVisible(place < len(suspects))
            if place < len(suspects):
                suspect = suspects[place]
                each.show_suspect(suspect, audit, off.issuperset(suspect.features))
                each.list_button.setChecked(suspect is self._listed)

    def _switched_off(self) -> frozenset[int]:
        audited, present = self._run.shown_model, self._models.current
        same = present.whole_model is audited.whole_model
        return present.switched_off if same else audited.switched_off

    def _list(self, place: int, on: bool) -> None:
        suspect = self._listed = self.suspects[place] if on else None
        if suspect:
            self.listed.emit(f"With a pattern for {suspect.label}", suspect.pictures)
        else:
            self.listed.emit("", None)
        self._refresh()

    def _try(self, place: int, on: bool) -> None:
        members, off = frozenset(self.suspects[place].features), self._switched_off()
        wanted = off | members if on else off - members
        self._kept_models.borrow(replace(self._run.shown_model, switched_off=wanted))
