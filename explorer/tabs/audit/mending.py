"""From findings to a network to deploy: what to mend against, the advice, and the files."""

from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QCheckBox, QFrame

import core
from core.base.text import capitalised
from core.reports.shortcuts import save_shortcuts_report
from core.shortcuts import wording
from core.shortcuts.counterexamples import suggest_counterexamples
from explorer.session.session import Session
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.audit import Counterexamples, SearchResults
from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    Note,
    Restyler,
    button,
    column,
    described,
    label,
    plain_caption,
    row,
    scrolling,
    set_role,
)
from explorer.widgets.file_grid import FileGrid
from explorer.widgets.model_saving import ask_model_path, ask_network_path
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile

_WIDTH, _TILE, _SHOWN = 296, 66, 4
_UNMARKED = (
    "Click “Shouldn't matter” on each card that the model should learn to ignore. "
    "Click a card's title to name it."
)
_COUNTEREXAMPLES = "Counterexamples help: a few real pictures that break the pattern."


class AdviceCard(QFrame):
    _mended: ModelSelection

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self.headline, self.sentence = Note("hero"), Note("lead")
        self.collect, self.method = Note("warning"), Note("muted")
        tip = "Use it in this window. For your own program, export the network"
        self.use_button = button("Switch to It", tip, self._use)
        self.columns = label(role="muted"), label(role="heading"), label(role="heading")
        pairs = zip(("", "Before", "After"), self.columns, strict=True)
        table = row(*(column(label(top, "muted"), cells, None) for top, cells in pairs), spacing=16)
        words = column(self.sentence, self.collect, self.method, None)
        head = row(self.headline, self.use_button, grow=self.headline)
        body = row(words, table, spacing=24, grow=words)
        self.setLayout(column(head, body, margin=14, spacing=2))

    def show_results(self, results: SearchResults) -> None:
        self.setVisible(results.mended is not None)
        if not ((mended := results.mended) and results.mended_model):
            return
        self._mended, judgement = results.mended_model, mended.judgement
        self.headline.setText(judgement.headline)
        self.use_button.setVisible(judgement.advice == "use")
        reason = judgement.sentence.removeprefix(judgement.headline).lstrip(":. ")
        self.sentence.setText(capitalised(reason))
        left_out = (f"Left out {each.path.name}: {each.reason}." for each in mended.failures[:3])
        self.collect.setText(" ".join([*mended.collect, *left_out]))
        self.method.setText(mended.method)
        for place, cells in enumerate(self.columns):
            cells.setText("\n".join(line[place] for line in judgement.rows()))

    def _use(self) -> None:
        self._session.models.choose(chosen := self._mended.as_filed())
        self._session.messages.tell(f"Now using the model “{chosen.name}”.")


class MendingPanel(QFrame):
    """Its one coloured button is the next step."""

    def __init__(self, search: ShortcutSearch) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session, self._search = search.session, search
        self._exported: object = None
        """The mending whose network was last exported."""
        self._offered: Counterexamples = ()
        self.against, self.obstacle = Note(), Note("hint")
        self.strip = FileGrid("Counterexamples", search.session.jobs, _TILE, lines=0, rows=1)
        self.use = described(QCheckBox(), "Use these counterexamples", "Mend with them too")
        self.use.clicked.connect(lambda on: search.use_counterexamples(self._offered if on else ()))
        tip = "It holds a folder for each class. Or pick mistakes in Explore"
        self.folder_button = button(
            "Choose a Folder of Them…", tip, self._choose_folder, "folder-open-outline"
        )
        tip = "Change its last layer, and judge whether that helped (Ctrl+M)"
        self.mend_button = button("Mend the Model", tip, search.mend, "auto-fix")
        tip = "Write an ONNX file that takes the place of yours"
        self.export_button = button("Export the Network…", tip, self._export, "export")
        tip = "Save it as a model of this app, and use it"
        self.save_button = button("Save the Mended Model…", tip, self._save_model)
        tip = "One page to send, with the findings, their proof and what to do (Ctrl+E)"
        self.report_button = button("Export the Report…", tip, self.save_report)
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
        Restyler(self, lambda: self.setFixedWidth(theme.px(_WIDTH)))

    def show_results(self, results: SearchResults) -> None:
        unwanted, calls = self._search.unwanted, self._search.calls
        names = [f"✓ {wording.title(each, calls[each.id])} ({each.label})" for each in unwanted]
        self.against.setText("\n".join(names) or _UNMARKED)
        set_role(self.against, "" if names else "muted")
        chosen = results.request.counterexamples
        suggested = results.mended.suggested if results.mended else ()
        self.use.setChecked(bool(chosen))
        self._offer(chosen or suggested or suggest_counterexamples(results.found, unwanted))
        self._enable(results, can_mend=bool(unwanted or chosen))

    def save_report(self) -> None:
        results, session, kinds = self._search.results, self._session, "Web pages (*.html)"
        ask = partial(dialogs.ask_save_path, self, session.settings, "Export the Report")
        if results and (path := ask("shortcuts.html", kinds)):
            parts = results.found, path, results.mended, self._search.calls
            session.save(partial(save_shortcuts_report, *parts), f"Saved {path}")

    def _enable(self, results: SearchResults, can_mend: bool) -> None:
        mended, selection = results.mended, results.mended_model
        obstacle = mended and core.export_obstacle(mended.model, mended.task_name)
        self.obstacle.setText(f"{obstacle}." if obstacle else "")
        self.export_button.setHidden(bool(obstacle))
        unsaved = selection and not selection.as_filed().path
        for step, can in zip(self._steps, (can_mend, mended, unsaved, True), strict=True):
            step.setEnabled(bool(can) and not self._search.queue.job)
        hand_over = self.save_button if obstacle else self.export_button
        worthwhile = mended and mended.judgement.advice == "use"
        following = self.report_button if mended else None
        if can_mend and not self._search.is_mended:
            following = self.mend_button
        elif worthwhile and self._exported is not mended and hand_over.isEnabled():
            following = hand_over
        for step in self._steps:
            set_role(step, "primary" if step is following else "")

    def _offer(self, offered: Counterexamples) -> None:
        self._offered = offered
        shown = () if isinstance(offered, Path) else offered[:_SHOWN]
        self.use.setVisible(bool(offered))
        if isinstance(offered, Path):
            self.use.setText(plain_caption(f"Use those in “{offered.name[:24]}”"))
        else:
            self.use.setText(f"Use {len(offered):,} from your pictures")
        self.strip.setVisible(bool(shown))
        self.strip.show_files([(Tile(None, tip=f"{x.name}: {x.label}"), [x.path]) for x in shown])

    def _choose_folder(self) -> None:
        title = "Choose Counterexamples, in a Folder for Each Class"
        if folder := dialogs.ask_folder(self, self._session.settings, title):
            self._search.use_counterexamples(folder)

    def _export(self) -> None:
        if not ((results := self._search.results) and results.mended_model):
            return

        def done() -> None:
            self._exported = results.mended
            self._search.changed.emit()

        if path := ask_network_path(self._session.settings, results.mended_model, self):
            self._session.kept_models.export(results.mended_model, path, done)

    def _save_model(self) -> None:
        results, session = self._search.results, self._session
        if not (results and (mended := results.mended_model)):
            return
        path = ask_model_path(session.settings, mended, self)
        if path and path == results.request.model_selection.as_filed().path:
            session.messages.warn(f"{path} is the original model; choose a new name.")
        elif path:
            session.kept_models.save(mended, path, session.models.choose)
