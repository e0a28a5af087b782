"""What the front page's buttons and menu entries do."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget
from scipy.ndimage import center_of_mass

from core.data.datasets import Sample
from core.imaging.pictures import from_jpeg, open_picture
from core.reports.shortcuts import save_shortcuts_report
from core.scene import Scene, Sprite, add_object, scene_from_picture
from core.shortcuts import wording
from core.shortcuts.findings import Finding, Shortcuts
from explorer.panels.match_dialog import MatchDialog
from explorer.session.audit_inputs import AuditInputs
from explorer.session.session import Session
from explorer.session.shortcuts import SearchRequest, ShortcutSearch
from explorer.state.requests import ComposeScene, ExplorePicture, OpenPictures, Request
from explorer.widgets import dialogs
from explorer.widgets.controls import action
from explorer.widgets.model_saving import ask_model_path, ask_network_path
from explorer.widgets.outline_model import OutlinerChooser

_BOXING = "Drag a box around it in any picture, then click Find and Test."


class SearchCommands(QObject):
    detail_wanted = pyqtSignal()
    handed_over = pyqtSignal()

    def __init__(self, session: Session, search: ShortcutSearch, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._search, self._parent = session, search, parent
        self.exported: object = None
        """The mending whose network was last exported."""
        outliners = OutlinerChooser(parent, session.settings, session.jobs)
        better = partial(outliners.request, lambda _: self.search_again(), settle_for_rough=False)
        self.again = action(self, "Search Again", self.search_again, "Ctrl+R")
        self.mend = action(self, "Mend the Model", search.mend, "Ctrl+M")
        self.better = action(self, "Get Better Outlines…", better)
        self._detail = action(self, "Backgrounds, Picture by Picture", self.detail_wanted.emit)
        self.more = [
            self.again,
            action(self, "Search Another Folder…", self.choose_folder),
            action(self, "Run the Demo", search.start_demo),
            None,
            action(self, "Choose Masks…", partial(self.search_again, ask=True)),
            self.better,
            self._detail,
        ]
        search.matches_wanted.connect(self._match_first)
        for change in (search.changed, search.queue.busy_changed):
            change.connect(self._enable)
        self._enable()

    def request_for(self, folder: Path) -> SearchRequest:
        return SearchRequest(AuditInputs(folder), self._session.models.current)

    def find_in(self, folder: Path | None) -> None:
        if folder:
            self._search.start(self.request_for(folder))

    def choose_folder(self) -> None:
        self.find_in(self._ask_folder("Choose a Folder With a Folder for Each Class"))

    def search_again(self, ask: bool = False) -> None:
        if results := self._search.results:
            request = results.request
            own = request.model_selection if request.is_demo else self._session.models.current
            self._search.start(replace(request, model_selection=own), ask)

    def choose_counterexamples(self) -> None:
        if folder := self._ask_folder("Choose Counterexamples, in a Folder for Each Class"):
            self._search.use_counterexamples(folder)

    def explore(self, sample: Sample) -> None:
        self._go(ExplorePicture(sample.path))

    def list_pictures(self, finding: Finding) -> None:
        truths = tuple(sample.label for sample in finding.samples)
        self._go(OpenPictures(finding.pictures, self._title(finding), truths))

    def box(self) -> None:
        if results := self._search.results:
            root, shown = results.found.root, self._session.explored.source
            stays = self._session.gallery.folder == root
            self._go(
                ExplorePicture(shown)
                if stays and isinstance(shown, Path)
                else OpenPictures((root,))
            )
            self._session.messages.tell(_BOXING)

    def compose(self, finding: Finding) -> None:
        if results := self._search.results:
            work = partial(_scene_with, finding, results.found, self._title(finding))
            self._session.jobs.details.run(work, lambda scene: self._go(ComposeScene(scene)))

    def export(self) -> None:
        results, session = self._search.results, self._session
        if not (results and (selection := results.mended_model)):
            return

        def done() -> None:
            self.exported = results.mended
            self.handed_over.emit()

        if path := ask_network_path(session.settings, selection, self._parent):
            session.kept_models.export(selection, path, done)

    def use_mended(self) -> None:
        if (results := self._search.results) and results.mended_model:
            chosen = results.mended_model.as_filed()
            self._session.models.choose(chosen)
            self._session.messages.tell(f"Now using the model “{chosen.name}”.")

    def save_model(self) -> None:
        results, session = self._search.results, self._session
        if not (results and (mended := results.mended_model)):
            return
        path = ask_model_path(session.settings, mended, self._parent)
        if path and path == results.request.model_selection.as_filed().path:
            session.messages.warn(f"{path} is the original model; choose a new name.")
        elif path:
            session.kept_models.save(mended, path, session.models.choose)

    def save_report(self) -> None:
        results, session = self._search.results, self._session
        kinds = "Web pages (*.html)"
        ask = partial(dialogs.ask_save_path, self._parent, session.settings, "Export the Report")
        if results and (path := ask("shortcuts.html", kinds)):
            parts = results.found, path, results.mended, self._search.calls
            save = partial(save_shortcuts_report, *parts)
            session.jobs.files.run(save, lambda _: session.messages.tell(f"Saved {path}"))

    def _title(self, finding: Finding) -> str:
        return wording.title(finding, self._search.calls[finding.id])

    def _go(self, request: Request) -> None:
        """With the model that was searched, since another would answer otherwise."""
        if results := self._search.results:
            self._session.kept_models.borrow(results.request.model_selection.as_filed())
            self._session.go(request)

    def _match_first(self, request: SearchRequest) -> None:
        task = request.model_selection.task
        dialog = MatchDialog(request.inputs.folder, task, self._session, self._parent)
        dialog.accepted.connect(lambda: self._search.start(request))
        dialog.open()

    def _ask_folder(self, title: str) -> Path | None:
        return dialogs.ask_folder(self._parent, self._session.settings, title)

    def _enable(self) -> None:
        results, free = self._search.results, not self._search.queue.job
        automatic = results and results.found.masks.automatic
        self.better.setVisible(bool(automatic and automatic.outliner.rough))
        self.again.setEnabled(results is not None)
        self.mend.setEnabled(free and self._search.can_mend)
        self._detail.setEnabled(free)


def _scene_with(finding: Finding, found: Shortcuts, name: str) -> Scene:
    """The mark over a picture without it: if there is one, as in the first twin that gained it."""
    proof = next((each for each in finding.experiment.proofs if each.added), None)
    scene = scene_from_picture(open_picture((proof.sample if proof else found.samples[-1]).path))
    cutout, centre = finding.intervention.cutout(scene.size), None
    if cutout is None:
        return scene
    if proof and cutout.shape[1::-1] != scene.size:
        twin, original = (from_jpeg(x.jpeg).astype(float) for x in (proof.twin, proof.original))
        change = np.square(twin - original).sum(axis=2) + 1e-9
        centre = tuple(np.divide(center_of_mass(change), change.shape)[::-1] * scene.size)
    return add_object(scene, Sprite(cutout), name, centre, scale=1)
