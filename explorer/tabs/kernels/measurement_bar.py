"""Which pictures and draws the figures rest on, and the controls that change them."""

from pathlib import Path

from PyQt6.QtWidgets import QDoubleSpinBox

from core.analysis.importance.tasks import DRAWINGS
from core.base.text import counted
from core.model.draws import MOST_SIGMA
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.page import StudyView
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    Restyler,
    button,
    column,
    described,
    disclosure,
    holder,
    label,
    row,
)
from explorer.widgets.fields import spin_box
from explorer.widgets.job_bar import JobBar
from explorer.widgets.theme import theme


class MeasurementBar(StudyView):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.pictures, self.remark = ElidedLabel(), ElidedLabel(role="hint")
        self.words = holder(column(self.pictures, self.remark, spacing=0))
        self.job_bar = JobBar()
        tip = f"How many random {self.noun}s stand in for each learned one"
        self.count = spin_box("Draws", tip, 2, 2000, study.draws.count)
        self.seed = spin_box("Seed", "The same seed gives the same draws", 0, 999_999, 0)
        self.sigma = described(
            QDoubleSpinBox(), "σ", study.parameters.sigma_hint or self.family.sigma_tip
        )
        self.sigma.setDecimals(3)
        self.sigma.setRange(0, MOST_SIGMA)
        self.sigma.setSingleStep(0.05)
        self.sigma.setKeyboardTracking(False)
        tip = (
            "Measure on a folder that has a folder for each class. Training pictures are left out."
        )
        self.choose = button("Test Pictures…", tip, self.ask_folder, "folder-open-outline")
        tip = f"Measure the {study.parameters.plural} with these draws (Ctrl+R)"
        self.measure = button("Measure", tip, study.measure)
        numbers = (label("Draws", "muted"), self.count, label(" σ", "muted"), self.sigma)
        draws = holder(row(*numbers, label(" Seed", "muted"), self.seed))
        self.more_button = disclosure("Settings", "How the importance is measured", draws)
        status = row(self.words, self.job_bar)
        self.setLayout(row(status, draws, self.measure, self.choose, self.more_button, grow=status))
        Restyler(self, lambda: self.setFixedHeight(theme.px(38)))
        self.count.valueChanged.connect(lambda count: study.set_draws(count=count))
        self.sigma.valueChanged.connect(lambda sigma: study.set_draws(sigma=sigma))
        self.seed.valueChanged.connect(lambda seed: study.set_draws(seed=seed))
        study.draws_changed.connect(self.refresh_now)
        study.started.connect(self.job_bar.follow)

    def ask_folder(self) -> None:
        title = "Choose a Folder of Test Pictures"
        if folder := dialogs.ask_folder(self, self.session.settings, title):
            self.study.measure(folder)

    def refresh(self) -> None:
        draws = self.study.draws
        self.count.setValue(draws.count)
        self.seed.setValue(draws.seed)
        self.sigma.setValue(draws.sigma)
        self.words.setVisible(self.study.job is None)
        found = self.study.current.features
        defined = bool(self.study.model.network.parameter_sets)
        measured = found and found.draws == draws
        self.measure.setVisible(defined and not self.study.job and not measured)
        self.more_button.setVisible(defined)
        for line, text in zip((self.pictures, self.remark), self._summary(), strict=True):
            line.setText(text)

    def _summary(self) -> tuple[str, str]:
        test, found = self.study.current.test, self.study.current.features
        if not self.study.model.network.parameter_sets:
            cause = f"Its {self.noun}s share weights, so none can be replaced alone."
            return "Importance is not defined for this network.", cause
        if test is None or found is None:
            return "Importance is not measured yet.", self.placeholder()
        where = f"from {DRAWINGS}" if test.source == DRAWINGS else f"in {Path(test.source).name}"
        first = f"Measured on {counted(found.images, 'picture')} {where}"
        if wrong := len(test.samples) - found.images:
            first += f", without {wrong:,} that the model gets wrong"
        draws = found.draws
        remarks = [f"{draws.count:,} draws, σ = {draws.sigma:g}, seed {draws.seed}"]
        if draws != self.study.draws:
            remarks.append("Press Measure to use the new settings")
        elif test.source == DRAWINGS:
            remarks.append("Choose test pictures to measure on photos")
        if (known := len(self.study.task.classes)) > len(found.classes):
            remarks.append(f"{len(found.classes):,} of the model's {known:,} classes")
        remarks += [note.removesuffix(".") for note in test.notes]
        if test.trained_on:
            remarks.append(f"{counted(test.trained_on, 'training picture')} left out")
        if test.failures:
            remarks.append(f"{len(test.failures):,} unreadable, such as {test.failures[0]}")
        return first, ". ".join(remarks) + "."
