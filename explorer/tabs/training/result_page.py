"""The training dialog's second page: how the new model does on pictures it has not seen."""

from collections import Counter
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QLayout,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from core.base.text import counted, percent
from core.training.pipeline import Outcome, TrainingResult
from core.training.plan import sizes_note
from explorer.state.requests import OpenPictures
from explorer.tabs.training.confusion_matrix import ConfusionMatrix, cell_words
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    described,
    label,
    plain_tip,
    row,
)

_HOW = "Rows: the true class. Columns: the model's answer. Click a cell to see its pictures."


class ResultPage(QWidget):
    opened = pyqtSignal(object)
    """An `OpenPictures`, to be seen under the new model."""

    def __init__(self) -> None:
        super().__init__()
        self._outcomes: tuple[Outcome, ...] = ()
        self._confused: list[tuple[str, str]] = []
        self.title, self.summary = ElidedLabel(role="title"), label(role="muted", wrap=True)
        self.accuracy, self.chance, self.balanced = _Percentage(), _Percentage(), _Percentage()
        self.matrix, self.issues = ConfusionMatrix(), FolderIssues()
        self.mistakes = described(QListWidget(), "Mistakes, commonest first")
        self.mistakes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.mistakes.setWordWrap(True)
        self.mistakes.setSpacing(2)
        tip = "Open every held-out picture that the model got wrong"
        self.mistakes_button = button("Open All Mistakes", tip, self._open_mistakes)
        self._grid = card(label(_HOW, "hint", wrap=True), self.matrix, grow=self.matrix)
        self._side = card(label("Mistakes", "heading"), self.mistakes, self.mistakes_button)
        self._side.setFixedWidth(250)
        self.setLayout(self._layout())
        self.matrix.chosen.connect(self._open_cell)
        self.issues.chosen.connect(self.opened)
        self.mistakes.itemClicked.connect(self._open_mistake)
        self.mistakes.itemActivated.connect(self._open_mistake)

    def show_result(self, result: TrainingResult, root: Path) -> None:
        self._outcomes = result.outcomes
        self._show_figures(result)
        self.summary.setText(_summary(result))
        self.matrix.show_counts(result.task.classes, result.confusion)
        self._grid.setVisible(bool(result.outcomes))
        self._list_mistakes()
        self.issues.show_issues(root, result.skipped, result.failures, result.duplicates)

    def _layout(self) -> QLayout:
        figures = row(self.accuracy, self.chance, self.balanced, None, spacing=36)
        middle = row(self._grid, self._side, spacing=10, grow=self._grid)
        layout = column(self.title, figures, self.summary, middle, self.issues, grow=middle)
        layout.addStretch(0)
        return layout

    def _show_figures(self, result: TrainingResult) -> None:
        sizes, right = result.confusion.sum(axis=1), int(result.confusion.trace())
        sizes = sizes[sizes > 0]
        held = counted(len(result.outcomes), "held-out picture")
        self.accuracy.show_figure(result.accuracy, f"right: {right:,} of {held}")
        self.chance.show_figure(result.chance, "by chance: always naming the largest class")
        balanced = result.balanced_accuracy if len(set(sizes.tolist())) > 1 else None
        luck = percent(1 / max(len(sizes), 1))
        self.balanced.show_figure(balanced, f"balanced: every class counts alike (chance {luck})")

    def _list_mistakes(self) -> None:
        counts = Counter((each.sample.label, each.predicted) for each in self._wrong())
        self._confused = [pair for pair, _ in counts.most_common()]
        self.mistakes.clear()
        for pair in self._confused:
            item = QListWidgetItem(f"{counts[pair]} × {cell_words(*pair)}", self.mistakes)
            item.setToolTip(plain_tip(item.text()))
        self._side.setVisible(bool(counts))

    def _wrong(self) -> list[Outcome]:
        return [each for each in self._outcomes if each.predicted != each.sample.label]

    def _open_mistake(self, item: QListWidgetItem) -> None:
        self._open_cell(*self._confused[self.mistakes.row(item)])

    def _open_mistakes(self) -> None:
        self._open(self._wrong(), "Held-out mistakes")

    def _open_cell(self, true: str, predicted: str) -> None:
        inside = [e for e in self._outcomes if (e.sample.label, e.predicted) == (true, predicted)]
        self._open(inside, cell_words(true, predicted))

    def _open(self, outcomes: list[Outcome], title: str) -> None:
        paths = tuple(each.sample.path for each in outcomes)
        self.opened.emit(OpenPictures(paths, title, tuple(e.sample.label for e in outcomes)))


class _Percentage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.number, self.caption = label(role="hero"), label(role="hint")
        self.setLayout(column(self.number, self.caption, spacing=0))

    def show_figure(self, fraction: float | None, caption: str) -> None:
        self.number.setText("" if fraction is None else percent(fraction))
        self.caption.setText(caption)
        self.setVisible(fraction is not None)


def _summary(result: TrainingResult) -> str:
    counts = result.training_counts
    network = result.model.network
    kernels = counted(network.feature_count, network.feature_noun)
    sentences = [f"Trained on {counted(sum(counts.values()), 'picture')}, with {kernels}."]
    if not result.outcomes:
        sentences.append("No picture was held out, so the accuracy is unknown.")
    if not result.duplicates and not result.failures:
        sentences.append("No duplicates or unreadable files were found.")
    return " ".join([*sentences, sizes_note(counts)]).strip()
