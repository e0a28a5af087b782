"""Import a Network: choose one, get its preprocessing right, and use or save it."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSignalBlocker, QTimer
from PyQt6.QtWidgets import QComboBox, QLayout, QWidget

from core.base.errors import FileError, HmaxError, PathLike
from core.base.progress import OnProgress
from core.base.text import counted
from core.data.hub import hub_name
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.pictures import Picture
from core.importing.class_names import IMAGENET_SOURCE, UnclearOrderError, read_class_names
from core.importing.presets import Choices, describe_framing, describe_scaling
from core.importing.suffixes import LABEL_SUFFIXES, NETWORK_SUFFIXES, is_network
from core.model.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel, single_shot
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.tabs.training.importing.form import LabelsForm, PreprocessingForm
from explorer.tabs.training.importing.preview import ImportPreview, network_input
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets import dialogs
from explorer.widgets.bar_list import Bar, BarList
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
    stack,
)
from explorer.widgets.theme import theme

if TYPE_CHECKING:  # These are slow to load, which is left to a job's thread.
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
        super().__init__(session, window, "Import a Network", 960, 620)
        self.opened: OpenedNetwork | None = None
        self._open_again: Callable[..., OpenedNetwork] | None = None
        self._tried: ModelSelection | None = None
        """With the settings on show, even if they are unsettled; None if they make no sense."""
        self._check: PreprocessingCheck | None = None
        self._checked_folder: Path | None = None
        self._picture: Picture | Path = bundled.welcome_picture_path()
        self._previews = Channel(session.jobs.details, self)
        self.preview, self.labels, self.form = ImportPreview(), LabelsForm(), PreprocessingForm()
        self._pages = stack(self._source_page(), self._settings_page())
        self.lay_out(self._pages, foot=self._buttons(), grow=self._pages)
        self.setAcceptDrops(True)
        self._connect()
        self.refresh()

    @property
    def model(self) -> Model | None:
        """Once it is fit to use."""
        return self._tried.whole_model if self._tried and not self._unsettled() else None

    def open_source(self, source: PathLike) -> None:
        """A file, a folder or a hub name. The last is downloaded only once the user agrees."""
        name = hub_name(source)
        what = f"{name}" + " and ImageNet's names" * _knows_imagenet(source)
        if self.is_free() and (name is None or self._may_download(what)):
            self._open(source)

    def refresh(self) -> None:
        self._pages.setCurrentIndex(int(self.opened is not None))
        for each in (self._pages, self.back_button):
            each.setEnabled(not self.busy)
        for each in (self.back_button, self.save_button, self.use_button):
            each.setVisible(self.opened is not None)
        self.check_button.setEnabled(bool(self._tried) and not self.busy)
        for each in (self.save_button, self.use_button):
            each.setEnabled(self.model is not None and not self.busy)
        checked = self.model and self._check and self._check.conclusive
        self.order_button.setVisible(reorder := bool(self._check and self._check.order))
        step = self.order_button if reorder else self.check_button
        step = step if self.caution.text() and not checked else self.use_button
        for each in (self.check_button, self.use_button):
            set_role(each, "primary" if each is step else "")
        if self._tried and self.focusWidget() in (self.close_button, self.job_bar.cancel_button):
            step.setFocus()  # Work took it away.

    def show_failure(self, error: Exception, advice: str = "") -> None:
        """What is merely unclear is asked."""
        from core.importing.outputs import UnclearOutputError

        if isinstance(cause := error.__cause__, UnclearOrderError):
            self.labels.text.setPlainText("\n".join(cause.lines))
        elif isinstance(cause, UnclearOutputError) and isinstance(error, FileError):
            # Not from within the job's own signal, where the dialog still counts as busy.
            QTimer.singleShot(0, partial(self._ask_output, error.path, cause.sizes))
        else:
            super().show_failure(error, advice)
        self.show()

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
        file_button = button("Choose an .onnx File…", tip, self._ask_file, "file-outline", True)
        file_button.setMinimumSize(240, 40)
        self.addAction(action(self, "Choose File", self._ask_file, "Ctrl+O"))
        tip = "A name on the model hub, or a path; then Enter"
        self.source = described(QComboBox(), "Network", tip)
        self.source.setEditable(True)
        self.source.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.source.setFixedWidth(300)
        self.source.addItems(_HUB_NAMES)
        self.source.setCurrentIndex(-1)
        typed = single_shot(self, self._open_typed)  # Enter may signal twice.
        self.source.textActivated.connect(lambda: typed.start())
        if editor := self.source.lineEdit():
            editor.setPlaceholderText("Pick or type its name on the model hub")
            editor.returnPressed.connect(typed.start)
        tip = "Choose a folder with config.json and model.safetensors"
        folder_button = button("From a Folder…", tip, self._ask_folder)
        own = label("Your own classifier", "title"), file_button, label("or drop it here", "muted")
        hub = label("A pretrained classifier", "title"), row(self.source, folder_button)
        lines = [row(None, each, None) for each in (*own, *hub)]
        return card(None, *lines[:3], None, *lines[3:], None, spacing=12)

    def _settings_page(self) -> QWidget:
        tip = "Try every scaling on a folder that holds a folder for each of some of its classes"
        self.check_button = button("Check on Your Pictures…", tip, self._ask_check)
        tip = "Rename the classes as the network's answers show, and check again"
        self.order_button = button("Use the Order That Fits", tip, self._reorder, primary=True)
        self.about, self.scaling = label(role="title", wrap=True), ElidedLabel(role="heading")
        self.advice, self.caution = Note("muted"), Note("warning")
        self.trials = BarList("Trials", "", self._trial_bar, [100, 80])
        self.trials.setFixedHeight(100)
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
        self.form.changed.connect(self._apply)
        self.form.resized.connect(self._resize_input)
        self.labels.file_button.clicked.connect(self._ask_labels)
        self.labels.imagenet_button.clicked.connect(self._ask_imagenet)
        self.preview.picture_button.clicked.connect(self._ask_picture)
        self.trials.moved.connect(self._use_trial)
        self.session.kept_models.saved.connect(self._note_saved)

    def _start_again(self) -> None:
        self.opened = None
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
        if self._may_download(f"the list of ImageNet's classes in {IMAGENET_SOURCE}"):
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

    def _ask_output(self, source: PathLike, sizes: dict[str, int]) -> None:
        outputs = {f"{name} ({counted(size, 'number')})": name for name, size in sizes.items()}
        text = "The network has several outputs. Which one holds the scores of the classes?"
        if chosen := dialogs.ask(self, "Class Scores", text, *outputs):
            self._open(source, outputs[chosen])

    def _open(self, source: PathLike, output: str | None = None) -> None:
        def show(opened: OpenedNetwork) -> None:
            self.opened, self._open_again, self._checked_folder = None, work, None
            if explained := self.session.explored.explained:
                self._picture = explained.picture
            self.preview.show_input(None)
            self.labels.show_names(opened.stated.labels, opened.network.class_count)
            self.form.start_with(opened)
            self._adopt(opened)

        work = partial(_opened, source, output)
        self.run("Importing", work, show)

    def _resize_input(self) -> None:
        if self._open_again and (earlier := self.opened) and not self.busy:
            work = partial(self._open_again, size=self.form.wanted_size())
            job = self.run("Resizing", work, self._adopt)
            job.ended.connect(lambda: self.form.show_size(self.opened or earlier))

    def _adopt(self, opened: OpenedNetwork) -> None:
        self.opened, network = opened, opened.network
        measured = ". Its maps will be measured by blurring, not traced." * bool(network.obstacle)
        self.about.setText(network.describe() + measured)
        set_role(self.about, "warning" if measured else "title")
        self.form.show_size(opened)
        self._show_check(None)

    def _apply(self) -> None:
        self._tried = None
        self._previews.cancel()
        self.problem.setText("")
        if self.opened:
            try:
                settings, several = self.form.preprocessing(), self.form.kind.current == "several"
                model = self.opened.model(self.labels.names(), settings, several)
            except HmaxError as error:
                self._show_unseen(error)
            else:
                self._tried = ModelSelection(model, self.opened.network.name)
                settled = settings if self.model else None
                work = partial(network_input, model, settled, self._picture)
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
        if self.opened and self.is_free():
            work = partial(read_class_names, source, self.opened.network.class_count, None)
            self.run("Reading the names", work, self.labels.show_names)

    def _check_on(self, folder: Path) -> None:
        from core.importing.checking import check_preprocessing

        def show(check: PreprocessingCheck) -> None:
            self._checked_folder, self._picture = folder, check.example or self._picture
            if check.folder_names:
                self.labels.show_names(check.folder_names)
            self._show_check(check)
            self.form.show_settings(check.proposed.preprocessing, scaled or check.conclusive)

        if self._tried and self.is_free():
            scaled, framed = self.form.scaled, self.form.framed
            named = bool(self.labels.text.toPlainText().strip())
            check = partial(check_preprocessing, named=named, scaled=scaled, framed=framed)
            self.run("Checking", partial(check, self._tried.whole_model, folder), show)

    def _reorder(self) -> None:
        if self._check and self._checked_folder:
            self.labels.show_names(self._check.order)
            self._check_on(self._checked_folder)

    def _show_check(self, check: PreprocessingCheck | None) -> None:
        self._check = check
        self.trials.setVisible(check is not None)
        self.trials.set_count(len(check.trials) if check else 0)
        self._apply()

    def _advise(self, opened: OpenedNetwork) -> None:
        words, caution = "", self._unsettled()
        if check := self._check:
            words = _NAMED * bool(check.folder_names and check.conclusive)
            words += check.conclusion("click Set by Hand")
            words += f" No class is named {', '.join(check.unmatched[:3])}." * bool(check.unmatched)
            caution = words if not check.conclusive else caution or words * check.assumed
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
            self.trials.select(names.index(used) if used in names else -1)

    def _trial_bar(self, line: int) -> Bar:
        assert self._check
        trial = self._check.trials[line]
        figures = f"{trial.right} of {len(trial.answers)} right", f"{trial.probability:.0%} sure"
        tip = "That is the mean probability of the right class. Click to use these settings."
        return Bar(trial.name, figures, trial.probability, theme.colours.accent, tip)

    def _use_trial(self, line: int) -> None:
        if self._check:
            self.form.show_settings(self._check.trials[line].preprocessing)

    def _note_saved(self, saved: ModelSelection) -> None:
        if saved.whole_model is self.model:
            self._tried = saved

    def _save(self) -> None:
        if self._tried:
            self.save_model(self._tried)

    def _use(self) -> None:
        if tried := self._tried:
            kept = tried if tried.path else self.session.kept_models.keep(tried)
            self.session.models.choose(kept)
            if self._checked_folder:
                self.open_in_gallery(OpenPictures((self._checked_folder,)))
            self.hide()


def _opened(
    source: PathLike, output: str | None, progress: OnProgress, size: tuple[int, int] | None = None
) -> OpenedNetwork:
    """Off the window's thread."""
    from core.importing.opening import open_network

    opened = open_network(source, Choices(size=size, output=output), progress)
    if not opened.stated.labels and _knows_imagenet(source):
        with suppress(HmaxError):  # The classes are then numbered, and the user may name them.
            labels = read_class_names(IMAGENET_SOURCE, opened.network.class_count, None, progress)
            return replace(opened, stated=replace(opened.stated, labels=labels))
    return opened


def _knows_imagenet(source: PathLike) -> bool:
    """timm's names end in the data set of their classes, which its files do not list."""
    return (hub_name(source) or "").endswith("in1k")
