"""The training dialog's first page: the pictures, whose features to learn from, and the options."""

from collections.abc import Sequence

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from core.base.errors import HmaxError
from core.model.model import Model
from core.training.options import MOST_KERNELS, TrainingOptions
from core.training.plan import TrainingPlan
from explorer.jobs.pool import Jobs
from explorer.panels.families.hmax.network_form import NetworkForm
from explorer.state.settings import Settings
from explorer.tabs.training.dataset_picker import DatasetPicker
from explorer.widgets.controls import (
    Note,
    card,
    column,
    described,
    disclosure,
    label,
    row,
    scrolling,
)
from explorer.widgets.fields import combo_box, spin_box

_DEFAULT = TrainingOptions()
_MOST_SEED = 2**31 - 1
_TIP = (
    "A pretrained network's features are far more accurate than HMAX's. "
    "Import or open one from the Model menu, and it is listed here."
)


class FeaturesBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self._offered: list[Model | None] = [None]
        self._user_chose = False
        self.addItem("HMAX, learned anew")
        self.setMinimumContentsLength(26)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(self._note_choice)
        described(self, "Features", _TIP)

    @property
    def network(self) -> Model | None:
        return self._offered[self.currentIndex()]

    def offer(self, model: Model) -> None:
        """List it if it was imported, and choose it unless the user has chosen."""
        if model.feature_origins:
            return
        known = [each and each.network.backbone.fingerprint for each in self._offered]
        if (fingerprint := model.network.backbone.fingerprint) in known:
            self._offered[known.index(fingerprint)] = model  # Or each reading would stay in memory.
        else:
            self._offered.append(model)
            self.addItem(model.network.describe())
            if not self._user_chose:
                self.setCurrentIndex(self.count() - 1)

    def _note_choice(self) -> None:
        self._user_chose = True


class OptionsForm(QWidget):
    """`features` and `edits` matter most, and are left to its owner to place."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.features = FeaturesBox()
        self.edits = _check_box("With my label edits", "Relabel and exclude as in the gallery")
        self.edits.setChecked(True)
        self.red = combo_box("Red class", "Of two classes, the one drawn in red", self.changed.emit)
        self.red.setPlaceholderText("The winner")
        tip = "The share of each class that is kept back as a test"
        self.held_out = spin_box("Held out", tip, 0, 90, round(_DEFAULT.held_out * 100))
        self.held_out.setSuffix("%")
        self.held_out.setSingleStep(5)
        tip = "Patches that S2 learns. More are slower, and often better"
        self.kernels = spin_box("Kernels", tip, 1, MOST_KERNELS, _DEFAULT.kernels)
        self.kernels.setSingleStep(100)
        tip = "The same pictures, settings and seed give the same model"
        self.seed = spin_box("Seed", tip, 0, _MOST_SEED, _DEFAULT.seed)
        self.bias = _check_box("Allow a bias", "A part of the score that belongs to no pixel")
        self.regularise = _check_box("Regularise", "Choose the SVM's C by cross-validation")
        tip = "Twice the training pictures, unless left and right matter"
        self.mirror = _check_box("Add mirrored copies", tip)
        self.network, self._rows = NetworkForm(), QFormLayout()
        self.network_button = disclosure("Network", "The network's own settings", self.network)
        self._rows.addRow("Red class", self.red)
        for spin in (self.held_out, self.kernels, self.seed):
            spin.setKeyboardTracking(True)
            spin.valueChanged.connect(self.changed)
            self._rows.addRow(spin.accessibleName(), spin)
        for box in (self.bias, self.regularise, self.mirror):
            box.toggled.connect(self.changed)
            self._rows.addRow(box)
        self.network.changed.connect(self.changed)
        self.features.currentIndexChanged.connect(self._follow_features)
        page = column(self._rows, self.network_button, self.network, None)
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

    def ordered(self, classes: Sequence[str]) -> list[str]:
        """With the red one first."""
        return sorted(classes, key=lambda name: name != self.red.currentText())

    def offer(self, classes: Sequence[str]) -> None:
        ordered = self.ordered(classes)
        self.red.clear()
        self.red.addItems(classes)
        self.red.setCurrentIndex(classes.index(ordered[0]) if len(classes) == 2 else -1)
        self.red.setEnabled(len(classes) == 2)

    def _follow_features(self) -> None:
        imprinting = self.features.network is None
        self._rows.setRowVisible(self.kernels, imprinting)
        self.network_button.setChecked(False)
        self.network_button.setVisible(imprinting)
        self.changed.emit()


def _check_box(text: str, tip: str) -> QCheckBox:
    return described(QCheckBox(text), text, tip)


class SetupPage(DatasetPicker):
    planned = pyqtSignal()

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        super().__init__(jobs, settings)
        self.plan: TrainingPlan | None = None
        """None while training cannot start."""
        self.form, self.summary, self.obstacle = OptionsForm(), Note(), Note("warning")
        folded, tip = card(self.form), "The split, the seed and the classifier"
        folded.setFixedWidth(380)
        self.more_button = disclosure("More Settings", tip, folded)
        self._middle.addWidget(folded)
        main = row(label("Learn from"), self.form.features, self.form.edits, None, self.more_button)
        self._column.addLayout(column(main, self.summary, self.obstacle, spacing=10))
        self.changed.connect(self._offer_classes)
        self.form.changed.connect(self._replan)

    def _offer_classes(self) -> None:
        self.form.held_out.setEnabled(not (self.dataset and self.dataset.has_given_split))
        self.form.offer(self.classes.ticked)
        self._replan()

    def _replan(self) -> None:
        self.plan, obstacle = None, self.problem
        ticked = {name: self.classes.samples[name] for name in self.classes.ticked}
        try:
            options = self.form.options()
            self.plan = TrainingPlan.of(ticked, options) if self.dataset else None
        except HmaxError as error:
            obstacle = str(error)
        notes = self.dataset.notes if self.dataset else ()
        self.summary.setText(" ".join([*notes, self.plan.words()]) if self.plan else "")
        self.obstacle.setText(obstacle)
        self.planned.emit()
