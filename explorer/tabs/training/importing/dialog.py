"""Import a Network: choose one, get its preprocessing right, and use or save it."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSignalBlocker, Qt, QTimer
from PyQt6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLayout,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from core.base.errors import HmaxError, PathLike
from core.data.hub import hub_name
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
from explorer.state.requests import OpenPictures
from explorer.tabs.training.importing.form import LabelsForm, PreprocessingForm
from explorer.tabs.training.importing.preview import ImportPreview, network_input
from explorer.tabs.training.importing.work import (
    check_on,
    knows_imagenet,
    open_source,
)
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    action,
    button,
    card,
    column,
    described,
    disclosure,
    holder,
    label,
    row,
    set_role,
)

if TYPE_CHECKING:  # These load onnxruntime, which is left to a job's thread.
    from core.importing.checking import PreprocessingCheck
    from core.importing.opening import OpenedNetwork

_HUB_NAMES = ("microsoft/resnet-50", "timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k")
_GUESSED = (
    "The network does not say how to scale pictures, and a wrong guess gives wrong answers with "
    "no error. Your own pictures can tell."
)
_NAMED = "The classes are named after the folders, in the order that PyTorch and Keras give them. "


class ImportDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Import a Network")
        self.opened: OpenedNetwork | None = None
        self.model: Model | None = None
        """With the settings on show; None while they make no sense."""
        self._source: PathLike = ""
        self._last_settings = Preprocessing()
        self._saved: ModelSelection | None = None
        self._check: PreprocessingCheck | None = None
        self._checked_folder: Path | None = None
        self._picture: Picture | Path = bundled.welcome_picture_path()
        self._previews = Channel(session.jobs.details, self)
        self.preview, self.labels, self.form = ImportPreview(), LabelsForm(), PreprocessingForm()
        self._pages = QStackedWidget()
        self._pages.addWidget(self._source_page())
        self._pages.addWidget(self._settings_page())
        parts = (self._pages, self.problem, self.job_bar, self._buttons())
        self.setLayout(column(*parts, spacing=10, margin=14, grow=self._pages))
        self.resize(960, 620)
        self.setAcceptDrops(True)
        self._connect()
        self.refresh()

    def open_source(self, source: PathLike) -> None:
        """A file, a folder or a hub name. The last is downloaded only once the user agrees."""
        name = hub_name(source)
        what = f"{name}" + " and ImageNet's names" * knows_imagenet(source)
        if self.is_free() and (name is None or self._may_download(what)):
            work = partial(open_source, source, None)
            self.run("Importing", work, partial(self._show_opened, source))

    def refresh(self) -> None:
        self._pages.setCurrentIndex(int(self.opened is not None))
        for each in (self._pages, self.back_button):
            each.setEnabled(not self.busy)
        for each in (self.back_button, self.save_button, self.use_button):
            each.setVisible(self.opened is not None)
        for each in (self.check_button, self.save_button, self.use_button):
            each.setEnabled(self.model is not None and not self.busy)
        in_doubt = bool(self.caution.text())
        set_role(self.check_button, "primary" if in_doubt else "")
        set_role(self.use_button, "" if in_doubt else "primary")
        if self.model and self.focusWidget() in (self.close_button, self.job_bar.cancel_button):
            (self.check_button if in_doubt else self.use_button).setFocus()  # Work took it away.

    def take_dropped(self, path: Path) -> None:
        if self.opened is None or is_network(path):
            self.open_source(path)
        elif path.is_dir():
            self._check_on(path)
        elif path.suffix.lower() in LABEL_SUFFIXES:
            self._read_labels(path)
        else:
            self._show_picture(path)

    def _source_page(self) -> QWidget:
        tip = "Choose a classifier that was exported to ONNX (Ctrl+O)"
        self.file_button = button(
            "Choose an .onnx File…", tip, self._ask_file, "file-outline", True
        )
        self.file_button.setMinimumSize(240, 40)
        self.addAction(action(self, "Choose File", self._ask_file, "Ctrl+O"))
        tip = "A name on the model hub, or a path; then Enter"
        self.source = described(QComboBox(), "Network", tip)
        self.source.setEditable(True)
        self.source.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.source.setFixedWidth(300)
        self.source.addItems(_HUB_NAMES)
        self.source.setCurrentIndex(-1)
        typed = QTimer(self)  # Enter may signal twice.
        typed.setSingleShot(True)
        typed.timeout.connect(self._open_typed)
        self.source.textActivated.connect(lambda: typed.start())
        if editor := self.source.lineEdit():
            editor.setPlaceholderText("Pick or type its name on the model hub")
            editor.returnPressed.connect(typed.start)
        tip = "Choose a folder with config.json and model.safetensors"
        folder_button = button("From a Folder…", tip, self._ask_folder)
        own = [label("Your own classifier", "title")], [self.file_button]
        own_hint = [label("or drop it here", "muted")]
        pretrained = [label("A pretrained ResNet", "title")], [self.source, folder_button]
        lines = [row(None, *each, None) for each in (*own, own_hint, *pretrained)]
        return card(None, *lines[:3], None, *lines[3:], None, spacing=12)

    def _settings_page(self) -> QWidget:
        tip = "Try every scaling on a folder that holds a folder for each of some of its classes"
        self.check_button = button("Check on Your Pictures…", tip, self._ask_check)
        self.about, self.scaling = label(role="title", wrap=True), ElidedLabel(role="heading")
        self.advice, self.caution = Note("muted"), Note("warning")
        self.trials = described(QTreeWidget(), "Trials", "Click a line to use its settings")
        self.trials.setHeaderLabels(["Tried", "Right", "Mean probability"])
        self.trials.setRootIsDecorated(False)
        self.trials.setProperty("role", "dense")
        self.trials.setFixedHeight(100)
        if header := self.trials.header():
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        settings = holder(column(self.form, self.trials))
        self.more_button = disclosure("Set by Hand", "Scaling, colours, crop and size", settings)
        buttons = row(self.check_button, None, self.more_button)
        below = (self.scaling, self.advice, self.caution, buttons, settings)
        right, left = card(self.labels, *below, grow=self.labels), card(self.preview)
        right.setFixedWidth(480)
        both = row(left, right, spacing=10, grow=left)
        return holder(column(self.about, both, grow=both))

    def _buttons(self) -> QLayout:
        self.back_button = button("Another Network", "Start again", self._start_again)
        self.save_button = button("Save…", "Save it as one model file (Ctrl+S)", self._save)
        self.use_button = button("Use This Model", "Explain pictures with this network", self._use)
        self.addAction(action(self, "Save", self.save_button.click, "Ctrl+S"))
        return row(self.back_button, None, self.close_button, self.save_button, self.use_button)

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

    def _start_again(self) -> None:
        self.opened = None
        self.problem.setText("")
        self._apply()

    def _open_typed(self) -> None:
        if (text := self.source.currentText().strip().strip('"')) and not self.busy:
            self.open_source(os.path.expanduser(text))  # noqa: PTH111 - it never raises.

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
        what = f"the list of ImageNet's classes in {IMAGENET_SOURCE}"
        if self._may_download(what):
            self._read_labels(IMAGENET_SOURCE)

    def _ask_picture(self) -> None:
        kinds = dialogs.file_filter("Pictures", PICTURE_SUFFIXES)
        if path := dialogs.ask_file(self, self.session.settings, "A Picture to Try", kinds):
            self._show_picture(path)

    def _ask_check(self) -> None:
        if folder := dialogs.ask_folder(self, self.session.settings, "Folder of Classes"):
            self._check_on(folder)

    def _may_download(self, what: str) -> bool:
        text = f"Download {what} from the Hugging Face model hub? Only new files are fetched."
        return dialogs.ask(self, "Download", text, "Download") is not None

    def _show_opened(self, source: PathLike, opened: OpenedNetwork) -> None:
        self._source, self.opened, self._checked_folder = source, None, None
        if explained := self.session.explored.explained:
            self._picture = explained.picture
        self.preview.show_input(None)
        self.labels.show_names(opened.labels, opened.network.class_count)
        self._adopt(opened, opened.network.preprocessing)

    def _adopt(self, opened: OpenedNetwork, preprocessing: Preprocessing) -> None:
        self.opened, network = opened, opened.network
        measured = ". Its maps will be measured by erasing, not traced." * bool(network.obstacle)
        self.about.setText(network.describe() + measured)
        set_role(self.about, "warning" if measured else "title")
        self._show_check(None)
        sized = replace(preprocessing, size=(network.input.height, network.input.width))
        self.form.show_settings(sized, network.input.channels, opened.any_size)

    def _resize_input(self) -> None:
        if (earlier := self.opened) and not self.busy:
            settings = self._last_settings
            work = partial(open_source, self._source, self.form.wanted_size())
            job = self.run("Resizing", work, lambda new: self._adopt(new, settings))
            job.failed.connect(lambda error: self._keep_size(earlier, describe_failure(error)))
            job.cancelled.connect(lambda: self._keep_size(earlier, ""))

    def _keep_size(self, opened: OpenedNetwork, why: str) -> None:
        self._adopt(opened, self._last_settings)
        self.problem.setText(why)

    def _apply(self) -> None:
        self.model = None
        self._previews.cancel()
        if self.opened:
            try:
                self._last_settings = settings = self.form.preprocessing()
                self.model = self.opened.model(self.labels.names(), settings)
            except HmaxError as error:
                self.problem.setText(str(error))
                self.preview.show_input(None)
            else:
                self.problem.setText("")
                work = partial(network_input, self.model, settings, self._picture)
                self._previews.request(work, self.preview.show_input, self._show_unseen)
                self._show_scaling(describe_scaling(settings, self.model.network.input.channels))
        self.refresh()

    def _show_picture(self, path: Path) -> None:
        self._picture = path
        self._apply()

    def _show_unseen(self, error: Exception) -> None:
        self.preview.show_input(None)
        self.problem.setText(describe_failure(error))

    def _read_labels(self, source: PathLike) -> None:
        if (opened := self.opened) and self.is_free():
            show = partial(self.labels.show_names, count=opened.network.class_count)
            self.run("Reading the names", partial(opened.fitted_labels, source), show)

    def _check_on(self, folder: Path) -> None:
        if (opened := self.opened) and self.model and self.is_free():
            named = self.labels.names() if self.labels.text.toPlainText().strip() else None
            work = partial(check_on, opened, named, self._last_settings, folder)
            self.run("Checking", work, lambda found: self._take_check(folder, *found))

    def _take_check(
        self, folder: Path, names: tuple[str, ...], picture: Path, check: PreprocessingCheck
    ) -> None:
        self._checked_folder, self._picture = folder, picture
        if names:
            self.labels.show_names(names, len(names))
        self._show_check(check, _NAMED * bool(names))
        self.form.show_scaling(
            check.proposed(bool(self.opened and self.opened.guessed)).preprocessing
        )

    def _show_check(self, check: PreprocessingCheck | None, words: str = "") -> None:
        self._check, opened = check, self.opened
        with QSignalBlocker(self.trials):
            self.trials.clear()
        self.trials.setVisible(check is not None)
        warn = not check.conclusive if check else bool(opened and opened.guessed)
        if check:
            for trial in check.trials:
                right = f"{trial.right} of {check.pictures}"
                QTreeWidgetItem(self.trials, [trial.name, right, f"{trial.probability:.0%}"])
            left_out = f" No class is named {', '.join(check.unmatched[:3])}."
            words += check.conclusion() + left_out * bool(check.unmatched)
        elif opened:
            stated = describe_scaling(opened.network.preprocessing, opened.network.input.channels)
            words = _GUESSED if warn else f"Its own files ask for {stated}."
        self.advice.setText("" if warn else words)
        self.caution.setText(words if warn else "")

    def _show_scaling(self, name: str) -> None:
        """The trial in use is the marked one, however it came to be in use."""
        self.scaling.setText(f"Preprocessing: {name}")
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
        path = Path(self._source)
        return ModelSelection(
            model, path.stem if path.suffix.lower() in NETWORK_SUFFIXES else path.name
        )

    def _note_saved(self, saved: ModelSelection) -> None:
        if saved.whole_model is self.model:
            self._saved = saved

    def _save(self) -> None:
        if self.model:
            self.save_model(self._selection(self.model))

    def _use(self) -> None:
        if self.model:
            selection = self._selection(self.model)
            kept = selection if selection.path else self.session.kept_models.keep(selection)
            self.session.models.choose(kept)
            if self._checked_folder and self.session.gallery.shows_samples:
                self.session.gallery.open(OpenPictures((self._checked_folder,)))
            self.hide()
