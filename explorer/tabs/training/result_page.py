"""The training dialog's second page: how the new model does on pictures it has not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from core.base.text import counted, percent
from core.data.datasets import Sample
from core.training import wording
from core.training.pipeline import TrainingResult
from core.training.plan import sizes_note
from explorer.state.requests import OpenPictures
from explorer.state.training import LastTraining
from explorer.tabs.training.confusion_matrix import ConfusionMatrix, cell_words
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.widgets.controls import (
    Callback,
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
_CURE = "More pictures, or another network's features, may help."


class ResultPage(QWidget):
    """Of one training. `show` opens pictures under its model."""

    def __init__(
        self, last: LastTraining, show: Callable[[OpenPictures], None], remedy: Callback
    ) -> None:
        super().__init__()
        result = self.result = last.result
        self._show, self.title = show, ElidedLabel(role="title")
        self.summary, self.figures = label(_summary(result), "muted", wrap=True), row(spacing=28)
        for fraction, caption in _figures(result):
            if fraction is not None:
                number = label(percent(fraction), "hero")
                self.figures.addLayout(column(number, label(caption, "hint"), spacing=0))
        self.matrix = ConfusionMatrix(result.task.classes, result.confusion)
        self.matrix.chosen.connect(self._open_cell)
        grid = card(label(_HOW, "hint", wrap=True), self.matrix, grow=self.matrix)
        self.issues, root = FolderIssues(), last.recipe.dataset.root
        self.issues.chosen.connect(show)
        middle = row(grid, self._mistakes(), spacing=10, grow=grid)
        words, advice = (self.title, row(self.figures, None), self.summary), self._advice(remedy)
        self.setLayout(column(*words, advice, middle, self.issues, grow=middle))
        grid.setVisible(bool(result.outcomes))
        advice.setVisible(bool(self.caution.text()))
        self.issues.show_issues(root, result.skipped, result.failures, result.duplicates)

    def _advice(self, remedy: Callback) -> QWidget:
        result, gap = self.result, wording.gap_sentence(self.result)
        tried = result.options.regularise and result.options.mirrored
        edits = wording.edits_sentence(result) * _flattered(result)
        sentences = filter(None, (gap, _CURE if gap and tried else "", edits))
        self.caution = label(" ".join(sentences), "warning", wrap=True)
        tip = "Train again, with C chosen by cross-validation, and with mirrored copies"
        self.remedy_button = button("Regularise and Mirror", tip, remedy)
        advice = holder(row(self.caution, self.remedy_button, grow=self.caution))
        self.remedy_button.setVisible(bool(gap) and not tried)
        return advice

    def _mistakes(self) -> QWidget:
        wrong = [each for each in self.result.outcomes if each.predicted != each.sample.label]
        pairs = Counter((each.sample.label, each.predicted) for each in wrong).most_common()
        listed = described(QListWidget(), "Mistakes, commonest first")
        listed.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        listed.setWordWrap(True)
        listed.setSpacing(2)
        for pair, count in pairs:
            item = QListWidgetItem(f"{count} × {cell_words(*pair)}", listed)
            item.setToolTip(plain_tip(item.text()))
        if not wrong:
            listed.addItem("None" if self.result.outcomes else "No picture was held out")
        for picked in (listed.clicked, listed.activated):
            picked.connect(lambda index: self._open_cell(*pairs[index.row()][0]))
        tip = "Open every held-out picture that the model got wrong"
        open_all = partial(self._open, [each.sample for each in wrong], "Held-out mistakes")
        all_button = button("Open All Mistakes", tip, open_all)
        for each in (listed, all_button):
            each.setEnabled(bool(wrong))
        tip = "Open the training pictures, those first that look most like another class"
        text = f"Likely Wrong Labels ({len(self.result.doubtful_labels):,})"
        self.doubts_button = button(text, tip, self._open_doubts)
        side = card(label("Mistakes", "heading"), listed, all_button, self.doubts_button)
        side.setFixedWidth(250)
        return side

    def _open_cell(self, true: str, predicted: str) -> None:
        outcomes, title = self.result.outcomes, cell_words(true, predicted)
        inside = [e for e in outcomes if (e.sample.label, e.predicted) == (true, predicted)]
        self._open([each.sample for each in inside], title)

    def _open_doubts(self) -> None:
        checks = self.result.label_checks
        remarks = [f"really {each.sample.label}?" * each.doubtful for each in checks]
        self._open([each.sample for each in checks], "Likely wrong labels first", remarks)

    def _open(self, samples: list[Sample], title: str, remarks: Sequence[str] = ()) -> None:
        """Under the data set's own labels: the gallery applies the edits as they then stand."""
        given = {each.sample.path: each.sample.label for each in self.result.edited}
        truths = tuple(given.get(sample.path, sample.label) for sample in samples)
        paths = tuple(sample.path for sample in samples)
        self._show(OpenPictures(paths, title, truths, remarks=tuple(remarks)))


def _figures(result: TrainingResult) -> list[tuple[float | None, str]]:
    sizes, right = result.confusion.sum(axis=1), int(result.confusion.trace())
    sizes = sizes[sizes > 0]
    balanced = result.balanced_accuracy if len(set(sizes.tolist())) > 1 else None
    held, luck = counted(len(result.outcomes), "held-out picture"), percent(1 / max(len(sizes), 1))
    return [
        (result.accuracy, f"right: {right:,} of {held}"),
        (result.training_accuracy, "on its training pictures"),
        (result.chance, "by chance: always naming the largest class"),
        (balanced, f"balanced: every class counts alike (chance {luck})"),
    ]


def _flattered(result: TrainingResult) -> bool:
    return any(each.held_out for each in result.edited)


def _summary(result: TrainingResult) -> str:
    counts, network = result.training_counts, result.model.network
    kernels = counted(network.feature_count, network.feature_noun)
    sentences = [f"Trained on {counted(sum(counts.values()), 'picture')}, with {kernels}."]
    sentences += [wording.remedies_sentence(result)]
    sentences += [wording.edits_sentence(result) * (not _flattered(result))]
    if not result.outcomes:
        sentences.append("No picture was held out, so the accuracy is unknown.")
    if not result.duplicates and not result.failures:
        sentences.append("No duplicates or unreadable files were found.")
    return " ".join(filter(None, [*sentences, sizes_note(counts)]))
