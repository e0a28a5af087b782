"""The import dialog's settings: the names of a network's classes, and its preprocessing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from core.base.errors import UsageError
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.resizing import FILTERS, Resizing
from core.importing.class_names import UnclearOrderError, fitted_names, parse_class_names
from core.importing.presets import MOST_SIDE, PRESET_HINTS, PRESETS, Choices, preset_name
from explorer.widgets.controls import Segments, button, column, described, holder, label, row
from explorer.widgets.fields import set_choices, spin_box

if TYPE_CHECKING:
    from core.importing.opening import OpenedNetwork

_OWN: dict[object, str] = {1: "own numbers, on 0 to 1", 255: "own numbers, on 0 to 255"}
_IMAGENET_CLASSES = 1000
_USUAL_CROP = 88


class LabelsForm(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._count = 0
        self._given: tuple[str, ...] = ()
        self.heading = label("Classes", "heading")
        tip = "A name a line, in the order of the network's outputs"
        self.text = described(QPlainTextEdit(), "Names of the classes", tip)
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text.setTabChangesFocus(True)
        self.text.setMinimumHeight(48)
        self.file_button = button("From a File…", "Read the names from text, JSON or YAML")
        self.imagenet_button = button("ImageNet's", "The usual 1,000 names, from the model hub")
        top = row(self.heading, None, self.imagenet_button, self.file_button)
        self.order_buttons = {
            "lines": button("In the Order of the Lines", "As PyTorch and Keras sort such folders"),
            "numbers": button("By Their Numbers", "The lowest number is the first output"),
        }
        self._orders = holder(row(*self.order_buttons.values(), None))
        self._orders.hide()
        self.setLayout(column(top, self.text, self._orders))
        for order, each in self.order_buttons.items():
            each.clicked.connect(lambda _, order=order: self._take_order(order))
        self.text.textChanged.connect(self.changed)

    def show_names(self, names: Sequence[str] | None, count: int = 0) -> None:
        """Without names, the `count` of the classes is needed."""
        self._given = tuple(names or ())
        self._count = count = count or len(self._given)
        self.heading.setText(f"{count:,} classes")
        self.imagenet_button.setVisible(count == _IMAGENET_CLASSES and not names)
        other = f"check on a folder of {count:,} folders, named after the classes"
        other = "click ImageNet's, if they are those" if count == _IMAGENET_CLASSES else other
        self.text.setPlaceholderText(f"One name a line. Or {other}.")
        self.text.setPlainText("\n".join(self._given))

    def names(self) -> tuple[str, ...]:
        """Raises `UsageError`."""
        text = self.text.toPlainText()
        self._orders.hide()
        if not text.strip():
            return tuple(map(str, range(self._count)))
        try:
            unchanged = text == "\n".join(self._given)
            return self._given if unchanged else fitted_names(parse_class_names(text), self._count)
        except UnclearOrderError as error:
            self._orders.show()
            raise UsageError(f"The list {error.cause}. Choose one beneath it.") from error
        except UsageError as error:
            raise UsageError(f"The list {error}.") from error

    def _take_order(self, order: str) -> None:
        with suppress(UsageError):
            names = parse_class_names(self.text.toPlainText(), order)
            self.show_names(fitted_names(names, self._count))


class PreprocessingForm(QWidget):
    changed = pyqtSignal()
    resized = pyqtSignal()
    """Another size was entered, for which the network must be built again."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = Preprocessing()
        self.framed = False
        """Whether the files or the user have said how to fit a picture."""
        tip = "The values that the network was trained on"
        self.scaling = described(QComboBox(), "Scaling", tip)
        self.scaling.setPlaceholderText("Choose what it was trained on")
        presets = {name: f"{name}: {hint}" for name, hint in PRESET_HINTS.items()}
        set_choices(self.scaling, presets | _OWN, None)
        self.mean = described(QLineEdit(), "Mean", "Subtracted from red, green and blue")
        self.std = described(QLineEdit(), "Deviation", "Then red, green and blue are divided by it")
        orders = [("rgb", "RGB", "Red first, as in PyTorch"), ("bgr", "BGR", "As in OpenCV, Caffe")]
        self.order = Segments(orders)
        fits = [("stretch", "Stretch", "Show it the whole picture"), ("crop", "Crop", "The centre")]
        self.fit = Segments(fits)
        self.crop = spin_box("Crop", "How much of the centre it sees", 10, 100, _USUAL_CROP)
        self.crop.setSuffix("%")
        tip = "How pictures are resized: bilinear in PyTorch, linear in Keras and OpenCV"
        self.filter = described(QComboBox(), "Filter", tip)
        self.filter.addItems(FILTERS)
        kinds = [
            ("one", "One Class", "The classes compete"),
            ("several", "Several Labels", "Each is present or absent"),
        ]
        self.kind = Segments(kinds)
        self.sides = [
            spin_box(side, f"{side} in pixels", 1, MOST_SIDE, 1) for side in ("Height", "Width")
        ]
        height, width = self.sides
        self._size_row = holder(row(width, label("×"), height, None))
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("Scaling", self.scaling)
        self._form.addRow("Mean", row(self.mean, label("Deviation"), self.std))
        self._form.addRow("Colours", self.order)
        self._form.addRow("Picture", row(self.fit, self.crop, None, self.filter))
        self._form.addRow("Size", self._size_row)
        self._form.addRow("Answer", self.kind)
        self._connect()

    def start_with(self, opened: "OpenedNetwork") -> None:
        """What its files state, and only the rows that they leave open."""
        stated, self.framed = opened.stated, isinstance(opened.stated.framing, tuple)
        self._form.setRowVisible(self.order, opened.network.input.channels == 3)
        self._form.setRowVisible(self._size_row, opened.any_size)
        self._form.setRowVisible(self.kind, stated.multi_label is None)
        self.kind.set_current("one")
        self.show_settings(opened.network.preprocessing, stated.scaling is not None)

    def show_size(self, opened: "OpenedNetwork") -> None:
        self._shown = replace(self._shown, size=opened.network.preprocessing.size)
        for spin, side in zip(self.sides, self._shown.size or (), strict=True):
            spin.setValue(side)

    @property
    def scaled(self) -> bool:
        return self.scaling.currentIndex() >= 0

    def show_settings(self, preprocessing: Preprocessing, scaled: bool = True) -> None:
        """All but the size. Unless `scaled`, the scaling is left for the user to choose."""
        self._shown = replace(preprocessing, size=self._shown.size)
        with QSignalBlocker(self.crop):
            self.crop.setValue(round(100 * (preprocessing.crop or 0)) or _USUAL_CROP)
        self.fit.set_current("stretch" if preprocessing.crop is None else "crop")
        self.filter.setCurrentText((preprocessing.resizing or Resizing()).filter)
        if scaled:
            self._show_scaling(preprocessing)
        else:
            self.scaling.setCurrentIndex(-1)
            self.order.set_current("rgb")
            self.mean.clear()
            self.std.clear()
        self._note_change()

    def _show_scaling(self, preprocessing: Preprocessing) -> None:
        scale = 1 if preprocessing.scale == 1 else 255
        self.scaling.setCurrentIndex(self.scaling.findData(preset_name(preprocessing) or scale))
        shown = PRESETS.get(self.scaling.currentData(), preprocessing)
        factor = 1 if shown.scale in _OWN else scale / shown.scale
        for editor, values in ((self.mean, shown.mean), (self.std, shown.std)):
            editor.setText(" ".join(f"{value * factor:.6g}" for value in values))
            editor.setCursorPosition(0)
        self.order.set_current("bgr" if preprocessing.bgr else "rgb")

    def wanted_size(self) -> tuple[int, int]:
        return self.sides[0].value(), self.sides[1].value()

    def preprocessing(self) -> Preprocessing:
        """Raises `UsageError`."""
        own, chosen, percent = self._shown.crop, self.scaling.currentData(), self.crop.value()
        crop = own if own and round(100 * own) == percent else percent / 100  # It shows rounded.
        base = replace(self._shown, crop=crop if self.fit.current == "crop" else None)
        given = Choices(bgr=self.order.current == "bgr")
        if self.filter.currentText() != (base.resizing or Resizing()).filter:  # None is our own.
            given = replace(given, filter=self.filter.currentText())
        if chosen not in _OWN:
            return replace(given, preset=chosen).applied(base)
        mean, std = _numbers(self.mean), _numbers(self.std)
        if max(mean) > chosen:
            raise UsageError(f"A mean of {max(mean):g} is beyond values from 0 to {chosen}.")
        preset = "unit" if chosen == 1 else "bytes"
        return replace(given, preset=preset, mean=mean, std=std).applied(base)

    def _connect(self) -> None:
        self.scaling.activated.connect(self._choose_scaling)
        for editor in (self.mean, self.std):
            editor.textEdited.connect(self._take_own_numbers)
        for signal in (self.order.chosen, self.filter.activated, self.kind.chosen):
            signal.connect(self._note_change)
        for signal in (self.fit.chosen, self.crop.valueChanged):
            signal.connect(self._note_framing)
        for spin in self.sides:
            spin.editingFinished.connect(self._note_size)

    def _choose_scaling(self) -> None:
        if preset := PRESETS.get(self.scaling.currentData()):
            self._show_scaling(preset)
        self._note_change()

    def _take_own_numbers(self) -> None:
        if preset := PRESETS.get(self.scaling.currentData() or "unit"):
            self.scaling.setCurrentIndex(self.scaling.findData(int(preset.scale)))
        self._note_change()

    def _note_size(self) -> None:
        if self.wanted_size() != self._shown.size:
            self.resized.emit()

    def _note_framing(self) -> None:
        self.framed = True
        self._note_change()

    def _note_change(self) -> None:
        self.crop.setVisible(self.fit.current == "crop")
        self.changed.emit()


def _numbers(editor: QLineEdit) -> list[float]:
    """One number, or three; as typed, or as pasted from a program."""
    words = editor.text().strip("[]() ").replace("−", "-").replace(",", " ").split()
    with suppress(ValueError):
        if len(words) in (1, 3):
            return [float(word) for word in words]
    raise UsageError(f"{editor.accessibleName()} needs three numbers, such as 0.5 0.5 0.5.")
