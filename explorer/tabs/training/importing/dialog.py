"""Import a Network: choose one, get its preprocessing right, and use or save it."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSignalBlocker, Qt, QTimer
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QComboBox, QHeaderView, QLayout, QTreeWidget, QTreeWidgetItem, QWidget

from core.base.errors import HmaxError
from core.base.progress import OnProgress
from core.data import hub
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.pictures import Picture
from core.importing.class_names import IMAGENET_SOURCE
from core.importing.presets import describe_scaling
from core.importing.suffixes import LABEL_SUFFIXES, NETWORK_SUFFIXES, is_network
from core.model.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.tabs.training.importing.form import LabelsForm, PreprocessingForm
from explorer.tabs.training.importing.preview import ImportPreview, glimpse
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets import dialogs
from explorer.widgets.controls import action, button, card, column, described, holder, label, row
from explorer.widgets.images import local_paths
from explorer.widgets.model_saving import save_model_as

if TYPE_CHECKING:  # These load onnxruntime, which is left to a job's thread.
    from core.importing.checking import PreprocessingCheck
    from core.importing.opening import OpenedNetwork

_HUB_NAMES = ("microsoft/resnet-50", "timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k")
_INVITATION = (
    "Drop an .onnx classifier here, or the folder of a pretrained ResNet.\n\n"
    "For a ResNet from the model hub, pick or type its name above."
)
_GUESSED = (
    "The network does not say how to scale pictures, and a wrong guess gives wrong answers with "
    "no error. A folder of labelled pictures can tell."
)


class ImportDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Import a Network")
        self.opened: OpenedNetwork | None = None
        self.model: Model | None = None
        """With the settings on show; None while they make no sense."""
        self._source, self._last_settings = Path(), Preprocessing()
        self._first_advice = ""
        self._saved: ModelSelection | None = None
        self._check: PreprocessingCheck | None = None
        self._picture: Picture | Path = bundled.welcome_picture_path()
        self._glimpses = Channel(session.jobs.details, self)
        self.preview, self.labels, self.form = ImportPreview(), LabelsForm(), PreprocessingForm()
        self.invitation = label(_INVITATION, "muted", wrap=True)
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.about = label(role="muted", wrap=True)
        self._empty, self._settings = card(self.invitation), self._settings_page()
        self._chooser = holder(self._source_row())
        page = holder(column(self._empty, self._settings))
        parts = (self._chooser, page, self.about, self.problem, self.job_bar, self._buttons())
        self.setLayout(column(*parts, spacing=10, margin=14, grow=page))
        self.resize(960, 620)
        self.setAcceptDrops(True)
        self._connect()
        self.refresh()

    def open_source(self, source: Path, may_download: bool = False) -> None:
        """A file, a folder or a hub name. The last is downloaded only once the user agrees."""
        if self._is_free():
            self.source.setEditText(source.as_posix() if hub.is_hub_name(source) else str(source))
            work = partial(_open, source, None, may_download)
            self.run("Importing", work, partial(self._show_opened, source))

    def refresh(self) -> None:
        self._empty.setVisible(self.opened is None)
        self._settings.setVisible(self.opened is not None)
        self.about.setVisible(self.opened is not None)
        for part in (self._chooser, self._settings):
            part.setEnabled(not self.busy)
        for each in (self.check_button, self.save_button, self.use_button):
            each.setEnabled(self.model is not None and not self.busy)
        self.close_button.setText("Hide" if self.busy else "Close")

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (mime := event.mimeData()) and local_paths(mime):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (mime := event.mimeData()) and (paths := local_paths(mime)):
            self._take(paths[0])

    def _take(self, path: Path) -> None:
        if self.opened is None or is_network(path):
            self.open_source(path)
        elif path.is_dir():
            self._check_on(path)
        elif path.suffix.lower() in LABEL_SUFFIXES:
            self._read_labels(path)
        else:
            self._show_picture(path)

    def _source_row(self) -> QLayout:
        tip = "An .onnx file, a folder with a pretrained model's files, or a name on the model hub"
        self.source = described(QComboBox(), "Network", tip)
        self.source.setEditable(True)
        self.source.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.source.addItems(_HUB_NAMES)
        self.source.setCurrentIndex(-1)
        self.source.textActivated.connect(self._open_typed)
        if editor := self.source.lineEdit():
            editor.setPlaceholderText("A file, a folder or a hub name; then Enter")
            editor.returnPressed.connect(self._open_typed)
        tip = "Choose an .onnx file"
        self.file_button = button("Choose File…", tip, self._ask_file, "file-outline")
        tip = "Choose a folder with config.json and model.safetensors"
        self.folder_button = button("Folder…", tip, self._ask_folder, "folder-open-outline")
        self.addAction(action(self, "Choose File", self.file_button.click, "Ctrl+O"))
        return row(self.file_button, self.folder_button, self.source, grow=self.source)

    def _settings_page(self) -> QWidget:
        tip = "Try every scaling on a folder that holds a folder for each of some of its classes"
        self.check_button = button("Check on a Folder…", tip, self._ask_check)
        self.advice, self.caution = label(role="hint", wrap=True), label(role="warning", wrap=True)
        self.trials = described(QTreeWidget(), "Trials", "Click a line to use its settings")
        self.trials.setHeaderLabels(["Tried", "Right", "Mean probability"])
        self.trials.setRootIsDecorated(False)
        self.trials.setProperty("role", "dense")
        self.trials.setMinimumHeight(80)
        self.trials.setMaximumHeight(130)
        if header := self.trials.header():
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        heading = row(label("Preprocessing", "heading"), None, self.check_button)
        below = (heading, self.form, self.advice, self.caution, self.trials)
        right = card(self.labels, *below, grow=self.labels)
        right.setFixedWidth(480)
        left = card(self.preview)
        return holder(row(left, right, spacing=10, grow=left))

    def _buttons(self) -> QLayout:
        self.close_button = button("Close", "The Model menu brings this back as it is", self.reject)
        self.save_button = button("Save…", "Save it as one model file", self._save)
        tip = "Explain pictures with this network"
        self.use_button = button("Use This Model", tip, self._use, primary=True)
        self.addAction(action(self, "Save", self.save_button.click, "Ctrl+S"))
        return row(None, self.close_button, self.save_button, self.use_button)

    def _connect(self) -> None:
        self.labels.changed.connect(partial(self._show_check, None))  # It judged other labels.
        self.labels.changed.connect(self._apply)
        self.form.changed.connect(self._apply)
        self.form.resized.connect(self._resize_input)
        self.labels.file_button.clicked.connect(self._ask_labels)
        self.labels.imagenet_button.clicked.connect(self._ask_imagenet)
        self.preview.picture_button.clicked.connect(self._ask_picture)
        self.trials.currentItemChanged.connect(self._use_trial)
        self.session.kept_models.saved.connect(self._note_saved)

    def _is_free(self) -> bool:
        if self.busy:
            self.show_problem("Let the work under way finish, or cancel it, first.")
        return not self.busy

    def _open_typed(self) -> None:
        # Enter on one of the listed names signals twice.
        if (text := self.source.currentText().strip().strip('"')) and not self.busy:
            self.open_source(Path(os.path.expanduser(text)))  # noqa: PTH111 - it never raises.

    def _ask_file(self) -> None:
        kinds = dialogs.file_filter("ONNX networks", NETWORK_SUFFIXES[:1])
        if path := dialogs.ask_file(self, self.session.settings, "Import a Network", kinds):
            self.open_source(path)

    def _ask_folder(self) -> None:
        if path := dialogs.ask_folder(self, self.session.settings, "A Pretrained Model's Folder"):
            self.open_source(path)

    def _ask_labels(self) -> None:
        kinds = dialogs.file_filter("Lists of names", LABEL_SUFFIXES)
        if path := dialogs.ask_file(self, self.session.settings, "Names of the Classes", kinds):
            self._read_labels(path)

    def _ask_imagenet(self) -> None:
        at_hand = not hub.needs_download(IMAGENET_SOURCE, ["config.json"])
        if at_hand or self._may_download(f"the list of ImageNet's classes in {IMAGENET_SOURCE}"):
            self._read_labels(Path(IMAGENET_SOURCE))

    def _ask_picture(self) -> None:
        kinds = dialogs.file_filter("Pictures", PICTURE_SUFFIXES)
        if path := dialogs.ask_file(self, self.session.settings, "A Picture to Try", kinds):
            self._show_picture(path)

    def _ask_check(self) -> None:
        if folder := dialogs.ask_folder(self, self.session.settings, "Folder of Classes"):
            self._check_on(folder)

    def _may_download(self, what: str) -> bool:
        text = f"Download {what} from the Hugging Face model hub? It is kept for later use."
        return dialogs.ask(self, "Download", text, "Download") is not None

    def _show_opened(self, source: Path, opened: OpenedNetwork | None) -> None:
        if opened is None:
            # Not from within the job's own signal, where the dialog still counts as busy.
            QTimer.singleShot(0, partial(self._offer_download, source))
            return
        self._source, self.opened = source, None
        if explained := self.session.explored.explained:
            self._picture = explained.picture
        self.preview.show_glimpse(None)
        self.labels.show_names(opened.labels, opened.network.class_count)
        self._adopt(opened, opened.network.preprocessing)

    def _offer_download(self, source: Path) -> None:
        if self._may_download(source.as_posix()):
            self.open_source(source, may_download=True)

    def _adopt(self, opened: OpenedNetwork, preprocessing: Preprocessing) -> None:
        self.opened, network = opened, opened.network
        stated = describe_scaling(network.preprocessing, network.input.channels)
        self._first_advice = _GUESSED if opened.guessed else f"Its own files ask for {stated}."
        measured = " Its maps will be measured by erasing, not traced."
        self.about.setText(f"{network.describe()}.{measured if network.obstacle else ''}")
        self._show_check(None)
        sized = replace(preprocessing, size=(network.input.height, network.input.width))
        self.form.show_settings(sized, network.input.channels, opened.any_size)

    def _resize_input(self) -> None:
        if (earlier := self.opened) and not self.busy:
            settings = self._last_settings
            work = partial(_open, self._source, self.form.wanted_size(), False)
            job = self.run("Resizing", work, lambda new: self._adopt(new or earlier, settings))
            job.failed.connect(lambda error: self._keep_size(earlier, describe_failure(error)))
            job.cancelled.connect(lambda: self._keep_size(earlier, ""))

    def _keep_size(self, opened: OpenedNetwork, why: str) -> None:
        self._adopt(opened, self._last_settings)
        self.show_problem(why)

    def _apply(self) -> None:
        self.model = None
        self._glimpses.cancel()
        if self.opened:
            try:
                self._last_settings = settings = self.form.preprocessing()
                self.model = self.opened.model(self.labels.names(), settings)
            except HmaxError as error:
                self.show_problem(str(error))
                self.preview.show_glimpse(None)
            else:
                self.show_problem("")
                work = partial(glimpse, self.model, settings, self._picture)
                self._glimpses.request(work, self.preview.show_glimpse, self._show_unseen)
                self._mark_trial()
        self.refresh()

    def _show_picture(self, path: Path) -> None:
        self._picture = path
        self._apply()

    def _show_unseen(self, error: Exception) -> None:
        self.preview.show_glimpse(None)
        self.show_problem(describe_failure(error))

    def _read_labels(self, source: Path) -> None:
        if (opened := self.opened) and self._is_free():
            show = partial(self.labels.show_names, count=opened.network.class_count)
            self.run("Reading the names", partial(opened.fitted_labels, source), show)

    def _check_on(self, folder: Path) -> None:
        from core.importing.checking import check_preprocessing

        if self.model and self._is_free():
            self.run("Checking", partial(check_preprocessing, self.model, folder), self._show_check)

    def _show_check(self, check: PreprocessingCheck | None) -> None:
        self._check, guessed = check, bool(self.opened and self.opened.guessed)
        with QSignalBlocker(self.trials):
            self.trials.clear()
        self.trials.setVisible(check is not None)
        if check is None:
            self._advise(self._first_advice, warn=guessed)
            return
        for trial in check.trials:
            cells = [trial.name, f"{trial.right} of {check.pictures}", f"{trial.probability:.0%}"]
            self.trials.addTopLevelItem(QTreeWidgetItem(cells))
        left_out = (
            f" No class is named {', '.join(check.unmatched[:3])}." if check.unmatched else ""
        )
        self._advise(check.conclusion() + left_out, warn=not check.conclusive)
        self.form.show_scaling(check.proposed(guessed).preprocessing)

    def _advise(self, text: str, warn: bool) -> None:
        for line, shown in ((self.advice, not warn), (self.caution, warn)):
            line.setText(text if shown else "")
            line.setVisible(shown)

    def _mark_trial(self) -> None:
        """The line in use is the marked one, however it came to be in use."""
        if self._check and self.model:
            name = describe_scaling(self._last_settings, self.model.network.input.channels)
            lines = self.trials.findItems(name, Qt.MatchFlag.MatchExactly)
            with QSignalBlocker(self.trials):
                self.trials.setCurrentItem(lines[0] if lines else None)

    def _use_trial(self, line: QTreeWidgetItem | None) -> None:
        if self._check and line:
            trial = self._check.trials[self.trials.indexOfTopLevelItem(line)]
            self.form.show_scaling(trial.preprocessing)

    def _selection(self, model: Model) -> ModelSelection:
        if self._saved and self._saved.whole_model is model:
            return self._saved
        is_file = self._source.suffix.lower() in NETWORK_SUFFIXES
        return ModelSelection(model, self._source.stem if is_file else self._source.name)

    def _note_saved(self, saved: ModelSelection) -> None:
        if saved.whole_model is self.model:
            self._saved = saved

    def _save(self) -> None:
        if self.model:
            selection = self._selection(self.model)
            save_model_as(self.session.kept_models, selection, self, failed=self._show_unsaved)

    def _show_unsaved(self, error: Exception) -> None:
        self.show_problem(f"{describe_failure(error)}\nThe model is still here; save it elsewhere.")
        self.show()

    def _use(self) -> None:
        if self.model:
            selection = self._selection(self.model)
            kept = selection if selection.path else self.session.kept_models.keep(selection)
            self.session.models.choose(kept)
            self.hide()


def _open(
    source: Path, size: tuple[int, int] | None, may_download: bool, progress: OnProgress
) -> OpenedNetwork | None:
    """None if it would have to be downloaded, and may not."""
    from core.importing.opening import open_network
    from core.importing.sources import needs_download

    return (
        open_network(source, size, progress) if may_download or not needs_download(source) else None
    )
