"""Import a Network: choose one, get its preprocessing right, and use or save it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSignalBlocker, QTimer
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
from core.base.text import counted
from core.data.hub import hub_name
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.pictures import Picture
from core.importing.class_names import IMAGENET_SOURCE
from core.importing.presets import Choices, describe_framing, describe_scaling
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
    read_names,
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

_HUB_NAMES = ("microsoft/resnet-50", "timm/resnet18.a1_in1k", "google/vit-base-patch16-224")
_UNSTATED = (
    "The network does not say how to scale pictures. Let it show that on a folder of your own, "
    "with a folder for each class; or choose the scaling by hand."
)
_NAMED = "The classes are named after the folders, in the order that PyTorch and Keras give them. "


class ImportDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Import a Network")
        self.opened: OpenedNetwork | None = None
        self.model: Model | None = None
        """With the settings on show; None while they are unsettled, or make no sense."""
        self._choices, self._checkable = Choices(), False
        self._source: PathLike = ""
        self._last_settings = Preprocessing()
        self._saved: ModelSelection | None = None
        self._check: PreprocessingCheck | None = None
        self._check_words = ""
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
            self._open(source, Choices())

    def _open(self, source: PathLike, choices: Choices) -> None:
        work = partial(open_source, source, choices)
        self.run("Importing", work, partial(self._show_opened, source, choices))

    def refresh(self) -> None:
        self._pages.setCurrentIndex(int(self.opened is not None))
        for each in (self._pages, self.back_button):
            each.setEnabled(not self.busy)
        for each in (self.back_button, self.save_button, self.use_button):
            each.setVisible(self.opened is not None)
        self.check_button.setEnabled(self._checkable and not self.busy)
        for each in (self.save_button, self.use_button):
            each.setEnabled(self.model is not None and not self.busy)
        checked = self.model and self._check and self._check.conclusive
        in_doubt = bool(self.caution.text()) and not checked
        reorder = bool(self._check and self._check.order)
        self.order_button.setVisible(reorder)
        set_role(self.check_button, "primary" if in_doubt and not reorder else "")
        set_role(self.use_button, "" if in_doubt else "primary")
        if self._checkable and self.focusWidget() in (
            self.close_button,
            self.job_bar.cancel_button,
        ):
            step = self.order_button if reorder else self.check_button
            (step if in_doubt else self.use_button).setFocus()  # Work took it away.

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
        pretrained = [label("A pretrained classifier", "title")], [self.source, folder_button]
        lines = [row(None, *each, None) for each in (*own, own_hint, *pretrained)]
        return card(None, *lines[:3], None, *lines[3:], None, spacing=12)

    def _settings_page(self) -> QWidget:
        tip = "Try every scaling on a folder that holds a folder for each of some of its classes"
        self.check_button = button("Check on Your Pictures…", tip, self._ask_check)
        tip = "Rename the classes as the network's answers show, and check again"
        self.order_button = button("Use the Order That Fits", tip, self._reorder, primary=True)
        self.about, self.scaling = label(role="title", wrap=True), ElidedLabel(role="heading")
        self.advice, self.caution = Note("muted"), Note("warning")
        self.trials = described(QTreeWidget(), "Trials", "Click a line to use its settings")
        self.trials.setHeaderLabels(["Tried", "Right", "Mean probability"])
        self.trials.setRootIsDecorated(False)
        self.trials.setProperty("role", "dense")
        self.trials.setFixedHeight(100)
        if header := self.trials.header():
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        settings = holder(column(self.form, self.trials))
        self.more_button = disclosure("Set by Hand", "Scaling, colours, crop and size", settings)
        buttons = row(self.check_button, None, self.more_button)
        below = (self.scaling, self.advice, self.caution, self.order_button, buttons, settings)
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

    def _show_opened(
        self, source: PathLike, choices: Choices, opened: OpenedNetwork | dict[str, int]
    ) -> None:
        if isinstance(opened, dict):
            # Not from within the job's own signal, where the dialog still counts as busy.
            QTimer.singleShot(0, partial(self._ask_output, source, opened))
            return
        self._source, self._choices, self._checked_folder = source, choices, None
        self.opened = None
        if explained := self.session.explored.explained:
            self._picture = explained.picture
        self.preview.show_input(None)
        self.labels.show_names(opened.stated.labels, opened.network.class_count)
        self.form.framed = isinstance(opened.stated.framing, tuple)
        self.form.kind.set_current("one")
        self._adopt(opened, opened.network.preprocessing, opened.stated.scaling is not None)

    def _ask_output(self, source: PathLike, sizes: dict[str, int]) -> None:
        outputs = {f"{name} ({counted(size, 'number')})": name for name, size in sizes.items()}
        text = "The network has several outputs. Which one holds the scores of the classes?"
        if chosen := dialogs.ask(self, "Class Scores", text, *outputs):
            self._open(source, Choices(output=outputs[chosen]))

    def _adopt(self, opened: OpenedNetwork, preprocessing: Preprocessing, scaled: bool) -> None:
        self.opened, network = opened, opened.network
        measured = ". Its maps will be measured by blurring, not traced." * bool(network.obstacle)
        self.about.setText(network.describe() + measured)
        set_role(self.about, "warning" if measured else "title")
        self._show_check(None)
        self.form.show_network(opened)
        self.form.show_settings(preprocessing, scaled)

    def _resize_input(self) -> None:
        if (earlier := self.opened) and not self.busy:
            adopt = partial(self._adopt, preprocessing=self._last_settings, scaled=self.form.scaled)
            choices = replace(self._choices, size=self.form.wanted_size())
            job = self.run("Resizing", partial(open_source, self._source, choices), adopt)
            job.failed.connect(lambda error: self._keep_size(earlier, describe_failure(error)))
            job.cancelled.connect(lambda: self._keep_size(earlier, ""))

    def _keep_size(self, opened: OpenedNetwork, why: str) -> None:
        self._adopt(opened, self._last_settings, self.form.scaled)
        self.problem.setText(why)

    def _apply(self) -> None:
        self.model, self._checkable = None, False
        self._previews.cancel()
        if self.opened:
            try:
                self._last_settings = settings = self.form.preprocessing()
                several = self.form.kind.current == "several"
                model = self.opened.model(self.labels.names(), settings, several)
            except HmaxError as error:
                self.problem.setText(str(error))
                self.preview.show_input(None)
            else:
                self.problem.setText("")
                self.model, self._checkable = None if self._unsettled() else model, True
                work = partial(
                    network_input, model, settings if self.model else None, self._picture
                )
                self._previews.request(work, self.preview.show_input, self._show_unseen)
                self._show_settings(settings, model.network.input.channels)
            self._advise(self.opened)
        self.refresh()

    def _unsettled(self) -> str:
        """Why the model cannot be used yet, if it cannot."""
        framing = self.opened and self.opened.stated.framing
        if isinstance(framing, str) and not self.form.framed:
            cure = "To use it all the same, choose Stretch or Crop by hand"
            return f"Its files ask to {framing}, which cannot be done here. {cure}."
        return "" if self.form.scaled else _UNSTATED

    def _show_picture(self, path: Path) -> None:
        self._picture = path
        self._apply()

    def _show_unseen(self, error: Exception) -> None:
        self.preview.show_input(None)
        self.problem.setText(describe_failure(error))

    def _read_labels(self, source: PathLike) -> None:
        if (opened := self.opened) and self.is_free():
            self.run("Reading the names", partial(read_names, opened, source), self._show_names)

    def _show_names(self, names: Sequence[str] | str | None) -> None:
        if isinstance(names, str):
            self.labels.text.setPlainText(names)
        elif self.opened:
            self.labels.show_names(names, self.opened.network.class_count)

    def _check_on(self, folder: Path) -> None:
        if (opened := self.opened) and self._checkable and self.is_free():
            named = self.labels.names() if self.labels.text.toPlainText().strip() else None
            settled = (self.form.scaled, self.form.framed)
            work = partial(check_on, opened, named, self._last_settings, settled, folder)
            self.run("Checking", work, lambda found: self._take_check(folder, *found))

    def _reorder(self) -> None:
        if self._check and self._checked_folder:
            self._show_names(self._check.order)
            self._check_on(self._checked_folder)

    def _take_check(
        self, folder: Path, names: tuple[str, ...] | None, picture: Path, check: PreprocessingCheck
    ) -> None:
        self._checked_folder, self._picture = folder, picture
        if names:
            self._show_names(names)
        self._show_check(check, _NAMED * bool(names and check.conclusive))
        self.form.show_settings(check.proposed.preprocessing, self.form.scaled or check.conclusive)

    def _show_check(self, check: PreprocessingCheck | None, words: str = "") -> None:
        self._check, self._check_words = check, words
        with QSignalBlocker(self.trials):
            self.trials.clear()
        self.trials.setVisible(check is not None)
        for trial in check.trials if check else ():
            right = f"{trial.right} of {len(trial.answers)}"
            QTreeWidgetItem(self.trials, [trial.name, right, f"{trial.probability:.0%}"])

    def _advise(self, opened: OpenedNetwork) -> None:
        words, caution = "", self._unsettled()
        if check := self._check:
            left_out = f" No class is named {', '.join(check.unmatched[:3])}."
            words = self._check_words + check.conclusion("click Set by Hand")
            words += left_out * bool(check.unmatched)
            assumed = check.rivals and not check.current
            caution = words if not check.conclusive else caution or words * bool(assumed)
        elif opened.stated.scaling:
            stated = describe_scaling(opened.stated.scaling, opened.network.input.channels)
            words = f"Its own files ask for {stated}."
        self.advice.setText("" if caution else words)
        self.caution.setText(caution)

    def _show_settings(self, settings: Preprocessing, channels: int) -> None:
        """The trial in use is the marked one, however it came to be in use."""

        def name(each: Preprocessing) -> str:
            return f"{describe_scaling(each, channels)}, {describe_framing(each)}"

        used = name(settings) if self.form.scaled else "not known yet"
        self.scaling.setText(f"Preprocessing: {used}")
        names = [name(trial.preprocessing) for trial in self._check.trials] if self._check else []
        with QSignalBlocker(self.trials):
            self.trials.setCurrentItem(
                self.trials.topLevelItem(names.index(used) if used in names else -1)
            )

    def _use_trial(self, line: QTreeWidgetItem | None) -> None:
        if self._check and line:
            trial = self._check.trials[self.trials.indexOfTopLevelItem(line)]
            self.form.show_settings(trial.preprocessing)

    def _selection(self, model: Model) -> ModelSelection:
        if self._saved and self._saved.whole_model is model:
            return self._saved
        return ModelSelection(model, self.opened.network.name if self.opened else "")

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
            if self._checked_folder:
                self.open_in_gallery(OpenPictures((self._checked_folder,)))
            self.hide()
