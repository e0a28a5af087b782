"""What the user chooses before training, apart from the classes."""

from collections.abc import Sequence

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSpinBox, QWidget

from core.training.options import MOST_KERNELS, TrainingOptions
from explorer.views.common.icons import give_icon
from explorer.views.common.widgets import button, column, described, label, scrolling
from explorer.views.training.network_form import NetworkForm

_DEFAULT = TrainingOptions()
_MOST_SPUN = 2**31 - 1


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
        self.kernels = self._spin(1, MOST_KERNELS, _DEFAULT.kernels, 100)
        self.seed = self._spin(0, _MOST_SPUN, _DEFAULT.seed, 1)
        self.bias = QCheckBox("Allow one")
        self.network = NetworkForm()
        self.network.changed.connect(self.changed)
        self.advanced_button = button("Advanced", "Show the network's own settings")
        self.advanced_button.setCheckable(True)
        self.advanced_button.toggled.connect(self._show_advanced)
        self._show_advanced(False)
        page = column(self._form(), self.red_hint, self.advanced_button, self.network, None)
        page.setContentsMargins(0, 0, 4, 0)
        self.setLayout(column(scrolling(page)))

    def options(self) -> TrainingOptions:
        """Raises `UsageError`."""
        return TrainingOptions(
            kernels=self.kernels.value(),
            held_out=self.held_out.value() / 100,
            bias=self.bias.isChecked(),
            seed=self.seed.value(),
            config=self.network.config(),
        )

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
        form.addRow("Red class", self.red)
        for title, editor, tip in (
            ("Held out", self.held_out, "The share of each class that is kept back as a test"),
            ("Kernels", self.kernels, "Patches that S2 learns. More are slower, and often better"),
            ("Bias", self.bias, "A bias is a part of the score that belongs to no pixel"),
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

    def _show_advanced(self, shown: bool) -> None:
        self.network.setVisible(shown)
        give_icon(self.advanced_button, "chevron-up" if shown else "chevron-down")
