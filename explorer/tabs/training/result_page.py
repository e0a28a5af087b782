"""The training dialog's second page: how the new model does on pictures it has not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from core.base.text import counted, percent
from core.data.datasets import Sample
from core.training import wording
from core.training.pipeline import TrainingResult
from core.training.plan import sizes_note
from explorer.state.requests import OpenPictures
from explorer.tabs.training.confusion_matrix import ConfusionMatrix, cell_words
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.widgets.controls import (
    Callback,
    ElidedLabel,
    Note,
    button,
    card,
    column,
    described,
    label,
    plain_tip,
    row,
)

_HOW = "Rows: the true class. Columns: the model's answer. Click a cell to see its pictures."
_CURE = "More pictures, or another network's features, may help."


class ResultPage(QWidget):
    """Built beforehand, so that a training ends without a stall. `show` opens pictures."""

    result: TrainingResult

    def __init__(self, show: Callable[[OpenPictures], None], remedy: Callback) -> None:
        super().__init__()
        self._show, self.title = show, ElidedLabel(role="title")
        self.summary, self.caution = label(role="muted", wrap=True), Note("warning")
        self.figures = [(label(role="hero"), label(role="hint")) for _ in range(4)]
        figures = row(*(column(*each, spacing=0) for each in self.figures), None, spacing=28)
        tip = "Train again, with C chosen by cross-validation, and with mirrored copies"
        self.remedy_button = button("Regularise and Mirror", tip, remedy)
        advice = row(self.caution, self.remedy_button, grow=self.caution)
        self.matrix, self.issues = ConfusionMatrix(), FolderIssues()
        self.matrix.chosen.connect(self._open_cell)
        self.issues.chosen.connect(show)
        self._grid = card(label(_HOW, "hint", wrap=True), self.matrix, grow=self.matrix)
        middle = row(self._grid, self._mistakes_card(), spacing=10, grow=self._grid)
        words = self.title, figures, self.summary, advice
        self.setLayout(column(*words, middle, self.issues, grow=middle))

    def show_result(self, result: TrainingResult, root: Path) -> None:
        self.result = result
        self.summary.setText(_summary(result))
        for labels, (fraction, caption) in zip(self.figures, _figures(result), strict=True):
            for each, text in zip(labels, (percent(fraction or 0), caption), strict=True):
                each.setText(text)
                each.setVisible(fraction is not None)
        self._advise()
        self.matrix.show_counts(result.task.classes, result.confusion)
        self._grid.setVisible(bool(result.outcomes))
        self._list_mistakes()
        self.issues.show_issues(root, result.skipped, result.failures, result.duplicates)

    def _advise(self) -> None:
        result, gap = self.result, wording.gap_sentence(self.result)
        tried = result.options.regularise and result.options.mirrored
        edits = wording.edits_sentence(result) * _flattered(result)
        self.caution.setText(" ".join(filter(None, (gap, _CURE if gap and tried else "", edits))))
        self.remedy_button.setVisible(bool(gap) and not tried)

    def _mistakes_card(self) -> QWidget:
        listed = self._listed = described(QListWidget(), "Mistakes, commonest first")
        listed.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        listed.setWordWrap(True)
        listed.setSpacing(2)
        for picked in (listed.clicked, listed.activated):
            picked.connect(lambda index: self._open_cell(*self._pairs[index.row()][0]))
        tip = "Open every held-out picture that the model got wrong"
        self._all_button = button("Open All Mistakes", tip, self._open_mistakes)
        tip = "Open the training pictures, those first that look most like another class"
        self.doubts_button = button("Likely Wrong Labels", tip, self._open_doubts)
        side = card(label("Mistakes", "heading"), listed, self._all_button, self.doubts_button)
        side.setFixedWidth(250)
        return side

    def _list_mistakes(self) -> None:
        result, listed = self.result, self._listed
        wrong = self._wrong = [e for e in result.outcomes if e.predicted != e.sample.label]
        self._pairs = Counter((each.sample.label, each.predicted) for each in wrong).most_common()
        listed.clear()
        for pair, count in self._pairs:
            item = QListWidgetItem(f"{count} × {cell_words(*pair)}", listed)
            item.setToolTip(plain_tip(item.text()))
        if not wrong:
            listed.addItem("None" if result.outcomes else "No picture was held out")
        for each in (listed, self._all_button):
            each.setEnabled(bool(wrong))
        self.doubts_button.setText(f"Likely Wrong Labels ({len(result.doubtful_labels):,})")

    def _open_mistakes(self) -> None:
        self._open([each.sample for each in self._wrong], "Held-out mistakes")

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
