"""The training dialog's second page: how the new model does on pictures it has not seen."""

from collections import Counter
from collections.abc import Sequence

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QLayout,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from core.base.text import counted, percent
from core.data.datasets import Sample
from core.training import wording
from core.training.pipeline import Outcome, TrainingResult
from core.training.plan import sizes_note
from explorer.state.requests import OpenPictures
from explorer.state.training import LastTraining
from explorer.tabs.training.confusion_matrix import ConfusionMatrix, cell_words
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    described,
    holder,
    label,
    plain_tip,
    row,
)

_HOW = "Rows: the true class. Columns: the model's answer. Click a cell to see its pictures."


class ResultPage(QWidget):
    opened = pyqtSignal(object)
    """An `OpenPictures`, to be seen under the new model."""
    remedies_wanted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._outcomes: tuple[Outcome, ...] = ()
        self._confused: list[tuple[str, str]] = []
        self._result: TrainingResult | None = None
        self.title, self.summary = ElidedLabel(role="title"), label(role="muted", wrap=True)
        self.accuracy, self.chance, self.balanced = _Percentage(), _Percentage(), _Percentage()
        self.trained = _Percentage()
        self.caution = label(role="warning", wrap=True)
        tip = "Train again, with C chosen by cross-validation, and with mirrored copies"
        self.remedy_button = button("Regularise and Mirror", tip, self.remedies_wanted.emit)
        self._advice = holder(row(self.caution, self.remedy_button, grow=self.caution))
        tip = "Open the training pictures, those first that look most like another class"
        self.doubts_button = button("Likely Wrong Labels", tip, self._open_doubts)
        self.matrix, self.issues = ConfusionMatrix(), FolderIssues()
        self.mistakes = described(QListWidget(), "Mistakes, commonest first")
        self.mistakes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.mistakes.setWordWrap(True)
        self.mistakes.setSpacing(2)
        tip = "Open every held-out picture that the model got wrong"
        self.mistakes_button = button("Open All Mistakes", tip, self._open_mistakes)
        self._grid = card(label(_HOW, "hint", wrap=True), self.matrix, grow=self.matrix)
        self._side = card(
            label("Mistakes", "heading"), self.mistakes, self.mistakes_button, self.doubts_button
        )
        self._side.setFixedWidth(250)
        self.setLayout(self._layout())
        self.matrix.chosen.connect(self._open_cell)
        self.issues.chosen.connect(self.opened)
        self.mistakes.itemClicked.connect(self._open_mistake)
        self.mistakes.itemActivated.connect(self._open_mistake)

    def show_result(self, last: LastTraining) -> None:
        result = self._result = last.result
        self._outcomes, root = result.outcomes, last.recipe.dataset.root
        self._advise(result)
        self._show_figures(result)
        self.summary.setText(_summary(result))
        self.matrix.show_counts(result.task.classes, result.confusion)
        self._grid.setVisible(bool(result.outcomes))
        self._list_mistakes()
        self.issues.show_issues(root, result.skipped, result.failures, result.duplicates)

    def _layout(self) -> QLayout:
        figures = row(self.accuracy, self.trained, self.chance, self.balanced, None, spacing=28)
        middle = row(self._grid, self._side, spacing=10, grow=self._grid)
        words = (self.summary, self._advice)
        layout = column(self.title, figures, *words, middle, self.issues, grow=middle)
        layout.addStretch(0)
        return layout

    def _show_figures(self, result: TrainingResult) -> None:
        sizes, right = result.confusion.sum(axis=1), int(result.confusion.trace())
        sizes = sizes[sizes > 0]
        held = counted(len(result.outcomes), "held-out picture")
        self.accuracy.show_figure(result.accuracy, f"right: {right:,} of {held}")
        self.trained.show_figure(result.training_accuracy, "on its training pictures")
        self.chance.show_figure(result.chance, "by chance: always naming the largest class")
        balanced = result.balanced_accuracy if len(set(sizes.tolist())) > 1 else None
        luck = percent(1 / max(len(sizes), 1))
        self.balanced.show_figure(balanced, f"balanced: every class counts alike (chance {luck})")

    def _advise(self, result: TrainingResult) -> None:
        gap, edits = wording.gap_sentence(result), wording.edits_sentence(result)
        tried = result.options.regularise and result.options.mirrored
        cure = "More pictures, or another network's features, may help." if gap and tried else ""
        self.caution.setText(" ".join(filter(None, (gap, cure, edits * _flattered(result)))))
        self._advice.setVisible(bool(self.caution.text()))
        self.remedy_button.setVisible(bool(gap) and not tried)
        self.doubts_button.setText(f"Likely Wrong Labels ({len(result.doubtful_labels):,})")

    def _list_mistakes(self) -> None:
        counts = Counter((each.sample.label, each.predicted) for each in self._wrong())
        self._confused = [pair for pair, _ in counts.most_common()]
        self.mistakes.clear()
        for pair in self._confused:
            item = QListWidgetItem(f"{counts[pair]} × {cell_words(*pair)}", self.mistakes)
            item.setToolTip(plain_tip(item.text()))
        self.mistakes_button.setEnabled(bool(counts))
        if not counts:
            words = "None" if self._outcomes else "No picture was held out"
            QListWidgetItem(words, self.mistakes).setFlags(Qt.ItemFlag.NoItemFlags)

    def _wrong(self) -> list[Outcome]:
        return [each for each in self._outcomes if each.predicted != each.sample.label]

    def _open_mistake(self, item: QListWidgetItem) -> None:
        if self._confused:
            self._open_cell(*self._confused[self.mistakes.row(item)])

    def _open_mistakes(self) -> None:
        self._open([each.sample for each in self._wrong()], "Held-out mistakes")

    def _open_cell(self, true: str, predicted: str) -> None:
        inside = [e for e in self._outcomes if (e.sample.label, e.predicted) == (true, predicted)]
        self._open([each.sample for each in inside], cell_words(true, predicted))

    def _open_doubts(self) -> None:
        checks = self._result.label_checks if self._result else ()
        remarks = [f"really {each.sample.label}?" * each.doubtful for each in checks]
        self._open([each.sample for each in checks], "Likely wrong labels first", remarks)

    def _open(self, samples: list[Sample], title: str, remarks: Sequence[str] = ()) -> None:
        """Under the data set's own labels: the gallery applies the edits as they then stand."""
        edited = self._result.edited if self._result else ()
        given = {each.sample.path: each.sample.label for each in edited}
        truths = tuple(given.get(sample.path, sample.label) for sample in samples)
        paths = tuple(sample.path for sample in samples)
        self.opened.emit(OpenPictures(paths, title, truths, remarks=tuple(remarks)))


class _Percentage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.number, self.caption = label(role="hero"), label(role="hint")
        self.setLayout(column(self.number, self.caption, spacing=0))

    def show_figure(self, fraction: float | None, caption: str) -> None:
        self.number.setText("" if fraction is None else percent(fraction))
        self.caption.setText(caption)
        self.setVisible(fraction is not None)


def _flattered(result: TrainingResult) -> bool:
    return any(each.held_out for each in result.edited)


def _summary(result: TrainingResult) -> str:
    counts = result.training_counts
    network = result.model.network
    kernels = counted(network.feature_count, network.feature_noun)
    sentences = [f"Trained on {counted(sum(counts.values()), 'picture')}, with {kernels}."]
    sentences += [wording.remedies_sentence(result)]
    sentences += [wording.edits_sentence(result) * (not _flattered(result))]
    if not result.outcomes:
        sentences.append("No picture was held out, so the accuracy is unknown.")
    if not result.duplicates and not result.failures:
        sentences.append("No duplicates or unreadable files were found.")
    return " ".join(filter(None, [*sentences, sizes_note(counts)]))
