"""From findings to a network to deploy: what to mend against, the advice, and the files."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QFrame, QGridLayout

import core
from core.base.errors import PictureError
from core.data.datasets import Sample
from core.imaging.pictures import open_picture, thumbnail
from core.shortcuts import wording
from core.shortcuts.counterexamples import suggest_counterexamples
from core.shortcuts.mending import MendedModel
from explorer.jobs.worker import Channel
from explorer.session.session import Session
from explorer.session.shortcuts import Counterexamples, SearchResults, ShortcutSearch
from explorer.tabs.audit.search_commands import SearchCommands
from explorer.widgets.controls import (
    Note,
    button,
    column,
    described,
    holder,
    label,
    plain_caption,
    row,
    scrolling,
    set_role,
)
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_WIDTH, _TILE, _SHOWN = 296, 66, 4
_UNMARKED = (
    "Click “Shouldn't matter” on each card that the model should learn to ignore. "
    "Click a card's title to name it."
)
_COUNTEREXAMPLES = "Counterexamples help: a few real pictures that break the pattern."


class AdviceCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._shown: MendedModel | None = None
        self.headline, self.sentence = Note("hero"), Note("lead")
        self.collect, self.method = Note("warning"), Note("muted")
        tip = "Use it in this window. For your own program, export the network"
        self.use_button = button("Switch to It", tip)
        self._table = holder(QGridLayout())
        words = column(self.sentence, self.collect, self.method, None)
        self._row = row(words, self._table, spacing=24, grow=words)
        head = row(self.headline, self.use_button, grow=self.headline)
        self.setLayout(column(head, self._row, margin=14, spacing=2))
        self.hide()

    def show_mended(self, mended: MendedModel | None) -> None:
        self.setVisible(mended is not None)
        if not mended or mended is self._shown:
            return
        self._shown, judgement = mended, mended.judgement
        self.headline.setText(judgement.headline)
        self.use_button.setVisible(judgement.advice == "use")
        reason = judgement.sentence.removeprefix(judgement.headline).lstrip(":. ")
        self.sentence.setText(reason[:1].upper() + reason[1:])
        left_out = (f"Left out {each.path.name}: {each.reason}." for each in mended.failures[:3])
        self.collect.setText(" ".join([*mended.collect, *left_out]))
        self.method.setText(mended.method)
        grid, old = QGridLayout(), self._table
        grid.setHorizontalSpacing(16)
        for line, cells in enumerate([("", "Before", "After"), *judgement.rows()]):
            for place, text in enumerate(cells):
                grid.addWidget(label(text, "heading" if line and place else "muted"), line, place)
        grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._table = holder(grid)
        self._row.replaceWidget(old, self._table)
        old.hide()
        old.deleteLater()


class MendingPanel(QFrame):
    """Its one coloured button is the next step."""

    def __init__(self, session: Session, search: ShortcutSearch, commands: SearchCommands) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session, self._search, self._commands = session, search, commands
        self._loading = Channel(session.jobs.details, self)
        self._offered: Counterexamples = ()
        self.against, self.obstacle = Note(), Note("hint")
        self.strip = TileGrid("Counterexamples", _TILE, lines=0, rows=1)
        self.use = described(QCheckBox(), "Use these counterexamples", "Mend with them too")
        self.use.clicked.connect(lambda on: search.use_counterexamples(self._offered if on else ()))
        tip = "It holds a folder for each class. Or pick mistakes in Explore"
        self.folder_button = button(
            "Choose a Folder of Them…", tip, commands.choose_counterexamples, "folder-open-outline"
        )
        tip = "Change its last layer, and judge whether that helped (Ctrl+M)"
        self.mend_button = button("Mend the Model", tip, search.mend, "auto-fix")
        tip = "Write an ONNX file that takes the place of yours"
        self.export_button = button("Export the Network…", tip, commands.export, "export")
        tip = "Save it as a model of this app, and use it"
        self.save_button = button("Save the Mended Model…", tip, commands.save_model)
        tip = "One page to send, with the findings, their proof and what to do (Ctrl+E)"
        self.report_button = button("Export the Report…", tip, commands.save_report)
        self._steps = self.mend_button, self.export_button, self.save_button, self.report_button
        hint = label(_COUNTEREXAMPLES, "muted", wrap=True)
        mending = hint, self.strip, self.use, self.folder_button, self.mend_button
        steps = (
            column(label("1  Make the calls", "title"), self.against),
            column(label("2  Mend the model", "title"), *mending),
            column(label("3  Hand it over", "title"), *self._steps[1:], self.obstacle),
        )
        self.against.setMinimumWidth(1)
        self.setLayout(column(scrolling(column(*steps, None, spacing=22, margin=12))))
        for change in (
            *(search.changed, search.queue.busy_changed, commands.handed_over),
            *(session.kept_models.saved, theme.changed),
        ):
            change.connect(self._refresh)

    def _refresh(self) -> None:
        self.setFixedWidth(theme.px(_WIDTH))
        if not (results := self._search.results):
            return
        unwanted, calls = self._search.unwanted, self._search.calls
        names = [f"✓ {wording.title(each, calls[each.id])} ({each.label})" for each in unwanted]
        self.against.setText("\n".join(names) or _UNMARKED)
        set_role(self.against, "" if names else "muted")
        chosen = results.request.counterexamples
        suggested = results.mended.suggested if results.mended else ()
        suggested = suggested or suggest_counterexamples(results.found, unwanted)
        self._offer(chosen or suggested, bool(chosen))
        self._enable(results)

    def _enable(self, results: SearchResults) -> None:
        mended, selection = results.mended, results.mended_model
        obstacle = mended and core.export_obstacle(mended.model, mended.task_name)
        self.obstacle.setText(f"{obstacle}." if obstacle else "")
        self.export_button.setHidden(bool(obstacle))
        unsaved = selection and not selection.as_filed().path
        possible = (self._search.can_mend, mended, unsaved, True)
        for step, can in zip(self._steps, possible, strict=True):
            step.setEnabled(bool(can) and not self._search.queue.job)
        hand_over = self.save_button if obstacle else self.export_button
        worthwhile = mended and mended.judgement.advice == "use"
        following = self.report_button if mended else None
        if self._search.can_mend and not self._search.is_mended:
            following = self.mend_button
        elif worthwhile and self._commands.exported is not mended and hand_over.isEnabled():
            following = hand_over
        for step in self._steps:
            set_role(step, "primary" if step is following else "")

    def _offer(self, offered: Counterexamples, chosen: bool) -> None:
        self.use.setChecked(chosen)
        self.use.setVisible(bool(offered))
        shown = () if isinstance(offered, Path) else offered[:_SHOWN]
        self.strip.setVisible(bool(shown))
        if isinstance(offered, Path):
            self.use.setText(plain_caption(f"Use those in “{offered.name[:24]}”"))
        else:
            self.use.setText(f"Use {len(offered):,} from your pictures")
        if offered != self._offered:
            self._offered = offered
            self.strip.show_tiles([Tile(None)] * len(shown))
            self._loading.request(lambda: [*map(_tile, shown)], self.strip.show_tiles)


def _tile(sample: Sample) -> Tile:
    try:
        small = thumbnail(open_picture(sample.path), 2 * _TILE)
    except PictureError as error:
        return Tile(None, tip=str(error))
    return Tile(small, tip=f"{sample.name}: {sample.label}")
