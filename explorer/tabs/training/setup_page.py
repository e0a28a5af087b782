"""The training dialog's first page: the folder, its classes and the options."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from core.base.errors import HmaxError
from core.base.progress import OnProgress
from core.base.text import counted
from core.data.datasets import Dataset, Sample
from core.training.options import MOST_KERNELS, TrainingOptions
from core.training.plan import TrainingPlan
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.panels.families.hmax.network_form import NetworkForm
from explorer.state.label_source import LabelSource
from explorer.state.settings import Settings
from explorer.tabs.training.features_box import FeaturesBox
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.tabs.training.strip_list import StripList
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    action,
    button,
    card,
    column,
    described,
    label,
    row,
    scrolling,
)
from explorer.widgets.icons import give_icon
from explorer.widgets.labels_bar import LabelsBar

_MOST_TICKED_AT_FIRST = 12
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked

_DEFAULT = TrainingOptions()
_MOST_SPUN = 2**31 - 1

_INVITATION = (
    "Choose a folder that holds a folder of pictures for each class, "
    "or drop it here.\n\nSplit folders such as train and val are kept to. Without class folders, "
    "the classes come from a CSV of labels, or from annotations."
)


class ClassPicker(QWidget):
    changed = pyqtSignal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.samples: dict[str, list[Sample]] = {}
        self.items: dict[str, QListWidgetItem] = {}
        self.ticked: tuple[str, ...] = ()
        self.list = described(StripList(jobs), "Classes", "Tick the classes to tell apart (Space)")
        self.search = described(QLineEdit(), "Find a class")
        self.search.setPlaceholderText("Find a class")
        self.search.setClearButtonEnabled(True)
        self.all_button = button("All", "Tick every class shown", lambda: self._tick_shown(_ON))
        self.none_button = button(
            "None", "Untick every class shown", lambda: self._tick_shown(_OFF)
        )
        self.setLayout(column(row(self.search, self.all_button, self.none_button), self.list))
        self.search.textChanged.connect(self._filter)
        self.list.itemChanged.connect(self._note_ticks)
        self.list.itemDoubleClicked.connect(_toggle)

    def show_dataset(self, dataset: Dataset | None) -> None:
        self.samples, self.items = defaultdict(list), {}
        for sample in dataset.samples if dataset else ():
            self.samples[sample.label].append(sample)
        self.list.fill([_row(name, samples) for name, samples in self.samples.items()])
        self.items = dict(zip(self.samples, self.list.rows, strict=True))
        self.search.clear()
        self._tick_shown(_ON if len(self.items) <= _MOST_TICKED_AT_FIRST else _OFF)

    def _tick_shown(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.list):
            for item in self.items.values():
                if not item.isHidden():
                    item.setCheckState(state)
        self._note_ticks()

    def _note_ticks(self) -> None:
        ticked = tuple(name for name, item in self.items.items() if item.checkState() == _ON)
        if ticked != self.ticked:
            self.ticked = ticked
            self.changed.emit()

    def _filter(self, text: str) -> None:
        for name, item in self.items.items():
            item.setHidden(text.casefold() not in name.casefold())


def _row(name: str, samples: list[Sample]) -> tuple[str, list[Path]]:
    size = counted(len(samples), "picture")
    if any(sample.part for sample in samples):
        tests = sum(sample.part == "test" for sample in samples)
        size = f"{len(samples) - tests:,} to train on, {tests:,} held out"
    return f"{name}\n{size}", [sample.path for sample in samples]


def _toggle(item: QListWidgetItem) -> None:
    item.setCheckState(_OFF if item.checkState() == _ON else _ON)


class OptionsForm(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.red = described(QComboBox(), "Red class", "Evidence for this class is drawn in red")
        self.red.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.red_hint = label(role="hint", wrap=True)
        self.held_out = self._spin(0, 90, round(_DEFAULT.held_out * 100), 5)
        self.held_out.setSuffix("%")
        self.features = FeaturesBox()
        self.features.currentIndexChanged.connect(self._follow_features)
        self.kernels = self._spin(1, MOST_KERNELS, _DEFAULT.kernels, 100)
        self.seed = self._spin(0, _MOST_SPUN, _DEFAULT.seed, 1)
        self.bias = QCheckBox("Allow one")
        self.regularise = QCheckBox("By cross-validation")
        self.mirror = QCheckBox("Add mirrored copies")
        self.edits = QCheckBox("Relabel and exclude as noted")
        self.edits.setChecked(True)
        for box in (self.bias, self.regularise, self.mirror):
            box.toggled.connect(self.changed)
        self.network = NetworkForm()
        self.network.changed.connect(self.changed)
        self.advanced_button = button("Advanced", "Show the network's own settings")
        self.advanced_button.setCheckable(True)
        self.advanced_button.toggled.connect(self._show_advanced)
        self._show_advanced(False)
        self._rows = self._form()
        page = column(self._rows, self.red_hint, self.advanced_button, self.network, None)
        page.setContentsMargins(0, 0, 4, 0)
        self.setLayout(column(scrolling(page)))

    def options(self) -> TrainingOptions:
        """Raises `UsageError`."""
        return TrainingOptions(
            kernels=self.kernels.value(),
            held_out=self.held_out.value() / 100,
            bias=self.bias.isChecked(),
            seed=self.seed.value(),
            regularise=self.regularise.isChecked(),
            mirrored=self.mirror.isChecked(),
            config=_DEFAULT.config if self.features.network else self.network.config(),
        )

    def offer_edits(self, any_made: bool) -> None:
        self._rows.setRowVisible(self.edits, any_made)

    def ordered(self, classes: Sequence[str]) -> list[str]:
        """With the red one first."""
        return sorted(classes, key=lambda name: name != self.red.currentText())

    def offer(self, classes: Sequence[str]) -> None:
        ordered = self.ordered(classes)
        self.red.clear()
        self.red.addItems(classes)
        self.red.setCurrentIndex(classes.index(ordered[0]) if classes else -1)
        self.red.setEnabled(len(classes) == 2)
        many = len(classes) > 2
        if many:
            self.red.setPlaceholderText("The winner")
            self.red.setCurrentIndex(-1)
        self.red_hint.setText(
            "With three or more classes, the winner is red and the runner-up blue, until you fix "
            "a pair in the window's header."
        )
        self.red_hint.setVisible(many)

    def _form(self) -> QFormLayout:
        form = QFormLayout()
        form.addRow("Features", self.features)
        form.addRow("Red class", self.red)
        for title, editor, tip in (
            ("Held out", self.held_out, "The share of each class that is kept back as a test"),
            ("Kernels", self.kernels, "Patches that S2 learns. More are slower, and often better"),
            ("Bias", self.bias, "A bias is a part of the score that belongs to no pixel"),
            ("Regularise", self.regularise, "Let the training pictures choose the SVM's C"),
            ("Mirror", self.mirror, "Twice the training pictures, unless left and right matter"),
            ("Label edits", self.edits, "Those that you made in the gallery"),
            ("Seed", self.seed, "The same pictures, settings and seed give the same model"),
        ):
            form.addRow(title, described(editor, title, tip))
        return form

    def _spin(self, least: int, most: int, value: int, step: int) -> QSpinBox:
        spin = QSpinBox()
        spin.setRange(least, most)
        spin.setValue(value)
        spin.setSingleStep(step)
        spin.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        spin.valueChanged.connect(self.changed)
        return spin

    def _follow_features(self) -> None:
        imprinting = self.features.network is None
        self._rows.setRowVisible(self.kernels, imprinting)
        self.advanced_button.setChecked(False)
        self.advanced_button.setVisible(imprinting)
        self.changed.emit()

    def _show_advanced(self, explained: bool) -> None:
        self.network.setVisible(explained)
        give_icon(self.advanced_button, "chevron-up" if explained else "chevron-down")


class SetupPage(QWidget):
    changed = pyqtSignal()
    folder_chosen = pyqtSignal()

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        super().__init__()
        self._jobs, self._settings = jobs, settings
        self._scan: LongJob | None = None
        self.dataset: Dataset | None = None
        self.plan: TrainingPlan | None = None
        """None while training cannot start."""
        self.folder_name = ElidedLabel("No folder chosen", "muted")
        tip = "A folder with a folder of pictures for each class (Ctrl+O)"
        self.folder_button = button("Choose Folder…", tip, self._ask_folder, "folder-open-outline")
        self.addAction(action(self, "Choose Folder", self._ask_folder, "Ctrl+O"))
        self._folder: Path | None = None
        self.labels = LabelsBar(settings)
        self.labels.chosen.connect(self._read)
        self.classes, self.form, self.issues = (
            ClassPicker(jobs),
            OptionsForm(),
            FolderIssues(),
        )
        self.invitation = label(role="muted", wrap=True)
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.invitation.setMargin(30)
        self.summary, self.obstacle = label(wrap=True), label(role="warning", wrap=True)
        self._lay_out()
        self.classes.changed.connect(self._offer_classes)
        self.form.changed.connect(self._replan)
        self._show_dataset(None, _INVITATION)

    def open_folder(self, folder: Path) -> None:
        self._folder = folder
        self.folder_chosen.emit()
        self.labels.show_source(LabelSource())
        self._read()

    def _read(self) -> None:
        source = self.labels.source
        self._folder = folder = self._folder or (source.path and source.path.parent)
        if folder is None:
            return
        if self._scan:
            self._scan.cancel()
        self.folder_name.setText(str(folder))
        self._show_dataset(None, "Looking through the folder…")
        self._scan = self._jobs.start("Listing", partial(_scan, folder, source), self._show_scan)

    def suggest(self, folder: Path) -> None:
        """Start from this folder, if it holds classes."""

        def take(found: Dataset | HmaxError) -> None:
            if isinstance(found, Dataset):
                self.labels.show_source(LabelSource())
                self._show_scan(found)

        if folder != self._folder and not (self._scan and self._scan.running):
            self._scan = self._jobs.start("Listing", partial(_scan, folder, LabelSource()), take)

    def _lay_out(self) -> None:
        left = card(self.invitation, self.classes, self.issues, grow=self.classes)
        right = card(self.form)
        right.setFixedWidth(380)
        top = column(
            row(self.folder_button, self.folder_name, spacing=10, grow=self.folder_name),
            self.labels,
        )
        middle = row(left, right, spacing=10, grow=left)
        self.setLayout(column(top, middle, self.summary, self.obstacle, spacing=10, grow=middle))

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, self._settings, "Folder of Classes"):
            self.open_folder(folder)

    def _show_scan(self, found: Dataset | HmaxError) -> None:
        self.labels.show_outcome(found)
        if isinstance(found, Dataset):
            self._folder = found.root
            self.folder_name.setText(str(found.root))
            self._show_dataset(found, "")
        else:
            self._show_dataset(None, _INVITATION)
            self._say("", str(found))

    def _show_dataset(self, dataset: Dataset | None, instead: str) -> None:
        self.dataset = dataset
        self.invitation.setText(instead)
        self.invitation.setVisible(dataset is None)
        self.classes.setVisible(dataset is not None)
        self.classes.show_dataset(dataset)
        self.issues.show_issues(
            dataset.root if dataset else Path(), dataset.skipped if dataset else ()
        )
        self.form.held_out.setEnabled(not (dataset and dataset.has_given_split))
        self._offer_classes()

    def _offer_classes(self) -> None:
        self.form.offer(self.classes.ticked)
        self._replan()

    def _replan(self) -> None:
        self.plan = None
        ticked = {name: self.classes.samples[name] for name in self.classes.ticked}
        try:
            options = self.form.options()
            self.plan = TrainingPlan.of(ticked, options) if self.dataset else None
        except HmaxError as error:
            self._say("", str(error))
        else:
            notes = self.dataset.notes if self.dataset else ()
            self._say(" ".join([*notes, self.plan.words()]) if self.plan else "", "")
        self.changed.emit()

    def _say(self, summary: str, obstacle: str) -> None:
        for line, text in ((self.summary, summary), (self.obstacle, obstacle)):
            line.setText(text)
            line.setVisible(bool(text))


def _scan(folder: Path, labels: LabelSource, _: OnProgress) -> Dataset | HmaxError:
    try:
        return labels.scan(folder.absolute())
    except HmaxError as error:
        return error
