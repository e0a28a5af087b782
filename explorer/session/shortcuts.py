"""The search for shortcuts on show: its findings, the user's calls on them, and the mending."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.progress import OnProgress
from core.data.datasets import Sample
from core.data.label_edits import LabelEdits
from core.model.matching import Matches
from core.shortcuts.audit.planting import make_demo
from core.shortcuts.calls import Call, read_calls, save_call
from core.shortcuts.findings import BoxedMark, Finding, Shortcuts
from core.shortcuts.mending import MendedModel, mend_findings
from core.shortcuts.searching import search_shortcuts, with_mark
from explorer import bundled
from explorer.jobs.queue import JobQueue
from explorer.jobs.worker import Channel
from explorer.session.audit_inputs import (
    AuditInputs,
    PreparedAudit,
    data_set_of,
    prepare_audit,
    with_chosen_masks,
)
from explorer.session.models import KeptModels
from explorer.session.notes import Notes
from explorer.session.preferences import ClassCorrections, suggested_matches
from explorer.state.annotation_sources import ChosenMasks, choose_masks, outliner_at_hand
from explorer.state.model_selection import ModelSelection, note_file

Counterexamples = Path | tuple[Sample, ...]
"""A folder of class folders, or single pictures."""


@dataclass(frozen=True)
class SearchRequest:
    inputs: AuditInputs
    model_selection: ModelSelection
    """The model to search with, which need not stay the window's."""
    marks: tuple[BoxedMark, ...] = ()
    counterexamples: Counterexamples = ()
    is_demo: bool = False

    @property
    def title(self) -> str:
        return "The demo" if self.is_demo else self.inputs.folder.name


@dataclass(frozen=True, eq=False)
class SearchResults:
    """`corrections` and `edits` are the user's, as they were when it ran."""

    request: SearchRequest
    found: Shortcuts
    corrections: Matches = field(default_factory=dict)
    edits: LabelEdits = field(default_factory=dict)
    mended: MendedModel | None = None
    mended_model: ModelSelection | None = None
    mended_with: Counterexamples = ()


class ShortcutSearch(QObject):
    """Findings are shown as they come, so a search that fails or is cancelled leaves them."""

    changed = pyqtSignal()
    began = pyqtSignal()
    """The results are now those of a new search."""
    needs_a_look = pyqtSignal(object, object)
    """A request that waits for the user, and the `PreparedAudit` to show them."""
    matches_wanted = pyqtSignal(object)
    """A request that waits for its folders to be matched to classes."""
    _found = pyqtSignal(object)

    def __init__(
        self, queue: JobQueue, notes: Notes, kept_models: KeptModels, corrections: ClassCorrections
    ) -> None:
        super().__init__()
        self.queue, self._notes, self._kept_models = queue, notes, kept_models
        self._corrections, self._settings = corrections, kept_models.settings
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
    def can_mend(self) -> bool:
        return bool(self.unwanted or (self.results and self.results.request.counterexamples))

    @property
    def is_mended(self) -> bool:
        """Whether the mending on show is against just what is chosen now."""
        if not (self.results and (mended := self.results.mended)):
            return False
        same = self.results.mended_with == self.results.request.counterexamples
        return same and set(mended.against) == {each.id for each in self.unwanted}

    def covers(self, folder: Path, selection: ModelSelection) -> bool:
        """Whether the results are of this model, and of this folder or the data set around it."""
        found = self.results and self.results.found
        same = found and (found.model, found.task) == (selection.model, selection.task)
        return bool(found and same and found.root in (folder.absolute(), folder.absolute().parent))

    def start(self, request: SearchRequest, ask: bool | None = None) -> None:
        """Read the labels and masks, then search. By default it asks if they had to be guessed."""
        selection = request.model_selection
        matches = self._corrections.of(selection.task)

        def work(progress: OnProgress) -> PreparedAudit:
            root = data_set_of(request.inputs.folder.absolute(), selection.task, matches)
            inputs = with_chosen_masks(replace(request.inputs, folder=root), self._settings)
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
        matches = self._corrections.of(selection.task)
        if prepared.plan and not prepared.plan.nothing_found:
            chosen = ChosenMasks(dataset.root, prepared.plan.source, prepared.inputs.background)
            choose_masks(self._settings, chosen)

        def work(progress: OnProgress) -> None:
            notebook = self._notes.notebook()
            edits = notebook.label_edits()
            for found in search_shortcuts(
                dataset,
                selection.model,
                task=selection.task_name,
                masks=prepared.plan,
                marks=request.marks,
                auto_masks=outliner_at_hand(self._settings),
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

    def add_mark(self, mark: BoxedMark) -> None:
        """After whatever is running, so that it joins the whole result."""

        def work(progress: OnProgress) -> Shortcuts:
            assert self.results
            return with_mark(self.results.found, mark, progress)

        def done(found: Shortcuts) -> None:
            assert self.results
            request = replace(self.results.request, marks=(*self.results.request.marks, mark))
            self.show(replace(self.results, request=request, found=found))

        self.queue.add("Looking for what you boxed", work, done)

    def set_call(self, finding: Finding, call: Call) -> None:
        self._calls[finding.id] = call
        self.queue.jobs.files.run(partial(save_call, finding, call), key=finding)
        self.changed.emit()

    def use_counterexamples(self, chosen: Counterexamples) -> None:
        if old := self.results:
            self.results = replace(old, request=replace(old.request, counterexamples=chosen))
            self.changed.emit()

    def mend(self) -> None:
        if not (old := self.results):
            return
        chosen = old.request.counterexamples
        chosen = chosen if isinstance(chosen, Path) else _as_searched(chosen, old.found)
        against = self.unwanted

        def done(mended: MendedModel) -> None:
            assert self.results
            name = f"{old.request.model_selection.name} (mended)"
            selection = ModelSelection(mended.model, name, None, mended.task_name)
            if not old.request.is_demo:
                selection = self._kept_models.keep(selection)
            results = replace(self.results, mended_with=old.request.counterexamples)
            self.show(replace(results, mended=mended, mended_model=selection))

        self.queue.add("Mending", lambda p: mend_findings(old.found, against, chosen, p), done)

    def show(self, results: SearchResults) -> None:
        self.results = results
        self._reading.request(partial(read_calls, results.found), self._take_calls)
        self.changed.emit()

    def _take(self, results: SearchResults) -> None:
        if results.request is not self._running:
            self._running, self._calls, self.results = results.request, {}, results
            self.began.emit()
        assert self.results  # Its request holds any counterexamples that were chosen meanwhile.
        self.show(replace(results, request=self.results.request))

    def _take_calls(self, calls: dict[str, Call]) -> None:
        """Those that the user has made meanwhile come first."""
        self._calls = {id: call for id, call in calls.items() if call != Call()} | self._calls
        self.changed.emit()


def _as_searched(picked: Sequence[Sample], found: Shortcuts) -> tuple[Sample, ...]:
    """Under the names and labels that the search gave them, where it knows them."""
    known = {sample.path: sample for sample in found.samples}
    return tuple(known.get(sample.path, sample) for sample in picked)
