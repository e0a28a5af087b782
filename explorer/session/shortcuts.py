"""The search for shortcuts on show: its findings, the user's calls on them, and the mending."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.progress import OnProgress
from core.shortcuts.audit.planting import make_demo
from core.shortcuts.calls import Call, read_calls, save_call
from core.shortcuts.findings import BoxedMark, Finding, Shortcuts
from core.shortcuts.mending import MendedModel, mend_findings
from core.shortcuts.searching import search_shortcuts, with_mark
from explorer import bundled
from explorer.jobs.queue import JobQueue
from explorer.jobs.worker import Channel
from explorer.session.audit_inputs import (
    PreparedAudit,
    data_set_of,
    prepare_audit,
    with_chosen_masks,
)
from explorer.session.preferences import suggested_matches
from explorer.session.session import Session
from explorer.state.annotation_sources import ChosenMasks, choose_masks, outliner_at_hand
from explorer.state.audit import AuditInputs, Counterexamples, SearchRequest, SearchResults
from explorer.state.model_selection import ModelSelection, note_file
from explorer.state.requests import Request


class ShortcutSearch(QObject):
    """Findings are shown as they come, so a search that fails or is cancelled leaves them."""

    changed = pyqtSignal()
    began = pyqtSignal(object)
    """The first results of a new search."""
    needs_a_look = pyqtSignal(object, object)
    """A request that waits for the user, and the `PreparedAudit` to show them."""
    matches_wanted = pyqtSignal(object)
    """A request that waits for its folders to be matched to classes."""
    detail_wanted = pyqtSignal()
    _found = pyqtSignal(object)

    def __init__(self, session: Session, queue: JobQueue) -> None:
        super().__init__()
        self.session, self.queue = session, queue
        self.results: SearchResults | None = None
        self._calls: dict[str, Call] = {}
        self._reading = Channel(queue.jobs.files, self)
        self._running: SearchRequest | None = None
        self._found.connect(self._take)

    @property
    def calls(self) -> dict[str, Call]:
        """By id, for every finding."""
        found = self.results.found if self.results else ()
        return {each.id: self._calls.get(each.id, Call()) for each in found}

    @property
    def unwanted(self) -> list[Finding]:
        found, calls = self.results.found if self.results else (), self.calls
        return [each for each in found if calls[each.id].decision == "should_not_matter"]

    @property
    def is_mended(self) -> bool:
        """Whether the mending on show is against just what is chosen now."""
        if not (self.results and (mended := self.results.mended)):
            return False
        same = self.results.mended_with == self.results.request.counterexamples
        return same and set(mended.against) == {each.id for each in self.unwanted}

    def find_in(self, folder: Path | None, **given: Any) -> None:
        """With the model in use, and any other fields of the request."""
        if folder:
            self.start(SearchRequest(AuditInputs(folder), self.session.models.current, **given))

    def again(self, ask: bool = False) -> None:
        if request := self.results and self.results.request:
            own = request.model_selection if request.is_demo else self.session.models.current
            self.start(replace(request, model_selection=own), ask)

    def go(self, request: Request) -> None:
        """To another tab, with the model that was searched, as another would answer otherwise."""
        assert self.results
        self.session.kept_models.borrow(self.results.request.model_selection.as_filed())
        self.session.go(request)

    def start(self, request: SearchRequest, ask: bool | None = None) -> None:
        """Read the labels and masks, then search. By default it asks if they had to be guessed."""
        selection = request.model_selection
        matches = self.session.gallery.corrections.of(selection.task)

        def work(progress: OnProgress) -> PreparedAudit:
            root = data_set_of(request.inputs.folder.absolute(), selection.task, matches)
            inputs = with_chosen_masks(replace(request.inputs, folder=root), self.session.settings)
            return prepare_audit(inputs, selection.task, matches, progress)

        def go_on(prepared: PreparedAudit) -> None:
            settled = replace(request, inputs=prepared.inputs)
            by_name = ask is None and not request.inputs.labels.path
            folders = prepared.dataset.classes if prepared.dataset and by_name else ()
            if suggested_matches(folders, selection.task, matches):
                self.matches_wanted.emit(settled)
            elif not prepared.can_start or (prepared.needs_a_look if ask is None else ask):
                self.needs_a_look.emit(settled, prepared)
            else:
                self.start_prepared(settled, prepared)

        self.queue.replace("Reading the folder", work, go_on)

    def start_prepared(self, request: SearchRequest, prepared: PreparedAudit) -> None:
        selection, dataset = request.model_selection, prepared.dataset
        assert dataset
        matches = self.session.gallery.corrections.of(selection.task)
        if prepared.plan and not prepared.plan.nothing_found:
            chosen = ChosenMasks(dataset.root, prepared.plan.source, prepared.inputs.background)
            choose_masks(self.session.settings, chosen)

        def work(progress: OnProgress) -> None:
            notebook = self.session.notes.notebook()
            edits = notebook.label_edits()
            for found in search_shortcuts(
                dataset,
                selection.model,
                task=selection.task_name,
                masks=prepared.plan,
                marks=request.marks,
                auto_masks=outliner_at_hand(self.session.settings),
                notebook=notebook,
                matches=matches,
                edits=edits,
                progress=progress,
            ):
                self._found.emit(SearchResults(request, found, matches, edits))

        self.queue.replace("Looking for shortcuts", work, lambda _: None)

    def start_demo(self) -> None:
        def work(progress: OnProgress) -> SearchRequest:
            demo = make_demo(bundled.resource_path("variety"), progress=progress, stamped=True)
            note_file(demo.model, demo.model_path)
            selection = ModelSelection(demo.model, "Planted shortcuts", demo.model_path)
            return SearchRequest(AuditInputs(demo.pictures, demo.masks), selection, is_demo=True)

        self.queue.replace("Drawing the demo", work, partial(self.start, ask=False))

    def add_mark(self, folder: Path, mark: BoxedMark) -> None:
        """After whatever is running, so that it joins the whole result; or else in a new search."""

        def work(progress: OnProgress) -> Shortcuts:
            assert self.results
            return with_mark(self.results.found, mark, progress)

        def done(found: Shortcuts) -> None:
            assert self.results
            request = replace(self.results.request, marks=(*self.results.request.marks, mark))
            self.show(replace(self.results, request=request, found=found))

        if self._covers(folder):
            self.queue.add("Looking for what you boxed", work, done)
        else:
            self.find_in(folder, marks=(mark,))

    def set_call(self, finding: Finding, call: Call) -> None:
        self._calls[finding.id] = call
        self.queue.jobs.files.run(partial(save_call, finding, call), key=finding)
        self.changed.emit()

    def use_counterexamples(self, chosen: Counterexamples, folder: Path | None = None) -> None:
        """`folder` is the one to mend the model on, which may call for a new search."""
        if folder and not self._covers(folder):
            self.find_in(folder, counterexamples=chosen)
        elif old := self.results:
            self.show(replace(old, request=replace(old.request, counterexamples=chosen)))

    def mend(self) -> None:
        if not (old := self.results):
            return
        chosen = old.request.counterexamples
        if not isinstance(chosen, Path):  # Under the search's own names and labels.
            known = {sample.path: sample for sample in old.found.samples}
            chosen = tuple(known.get(sample.path, sample) for sample in chosen)

        def done(mended: MendedModel) -> None:
            assert self.results
            name = f"{old.request.model_selection.name} (mended)"
            selection = ModelSelection(mended.model, name, None, mended.task_name)
            if not old.request.is_demo:
                selection = self.session.kept_models.keep(selection)
            results = replace(self.results, mended_with=old.request.counterexamples)
            self.show(replace(results, mended=mended, mended_model=selection))

        self.queue.add("Mending", partial(mend_findings, old.found, self.unwanted, chosen), done)

    def show(self, results: SearchResults) -> None:
        self.results = results
        self._reading.request(partial(read_calls, results.found), self._take_calls)
        self.changed.emit()

    def _covers(self, folder: Path) -> bool:
        """Whether the results are of the model in use, and of this folder or the one around it."""
        found, selection = self.results and self.results.found, self.session.models.current
        same = found and (found.model, found.task) == (selection.model, selection.task)
        return bool(found and same and found.root in (folder.absolute(), folder.absolute().parent))

    def _take(self, results: SearchResults) -> None:
        if results.request is not self._running:
            self._running, self._calls, self.results = results.request, {}, results
            self.began.emit(results)
        assert self.results  # Its request holds any counterexamples that were chosen meanwhile.
        self.show(replace(results, request=self.results.request))

    def _take_calls(self, calls: dict[str, Call]) -> None:
        """Those that the user has made meanwhile come first."""
        self._calls = {id: call for id, call in calls.items() if call != Call()} | self._calls
        self.changed.emit()
