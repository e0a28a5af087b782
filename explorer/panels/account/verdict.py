"""The verdict in plain words."""

from PyQt6.QtWidgets import QWidget

from core.base.text import signed
from core.model.matching import best_of
from core.model.task import verdict_sentence
from explorer.session.inspection import Inspection
from explorer.state.explained import ExplainedPicture
from explorer.state.words import short_pair, shown_verdict
from explorer.widgets.controls import ElidedLabel, Note, column, described, keep_fresh, label, row
from explorer.widgets.theme import theme

_SCORE_TIP = (
    "The classifier's score: positive for the red class, negative for the blue one. "
    "A high score does not mean that the object is there: plain stripes can outscore a photo."
)
_UNDECIDED_TIP = "This class is ahead, but too narrowly to call."


class VerdictView(QWidget):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.word = ElidedLabel(role="hero")
        self.score = described(label(role="hero"), "Score", _SCORE_TIP)
        self.sentence = label(wrap=True)
        self.remark = Note("warning")
        self.undecided = described(label("undecided", "warning"), "Undecided", _UNDECIDED_TIP)
        top = row(
            self.word, column(None, self.undecided, None, spacing=0), self.score, grow=self.word
        )
        self.setLayout(column(top, self.sentence, self.remark, spacing=2))
        keep_fresh(self._refresh, inspection.changed, theme.changed)

    def _refresh(self) -> None:
        explained = self._inspection.explained
        why = explained.why if explained else None
        if explained is None:
            word = "no verdict" if self._inspection.failure else "…"
        else:
            word = explained.why.task.short_name(shown_verdict(explained.why).label)
        self.word.set_coloured(word, verdict_colour(explained))
        self.undecided.setVisible(bool(why and shown_verdict(why).undecided))
        self.score.setText(signed(why.score) if why else "")
        self.sentence.setText(verdict_sentence(why.verdict, why.classes) if why else "")
        self.remark.setText(" ".join(remarks(explained)) if explained else "")


def verdict_colour(explained: ExplainedPicture | None) -> str:
    if explained is None:
        return theme.colours.muted
    verdict = shown_verdict(explained.why)
    return theme.colours.of_class(verdict.label, explained.why.classes, verdict.undecided)


def remarks(explained: ExplainedPicture) -> list[str]:
    """What a reader must know before trusting the verdict."""
    why, said = explained.why, [f"{note.rstrip('.')}." for note in explained.picture.notes]
    truths = [name for name in explained.request.truths if name in why.verdict.scores]
    if truths and not any(map(why.verdict.says, truths)):
        name, one = why.task.short_name(best_of(truths, why.verdict)), len(truths) == 1
        said.append(
            f"Wrong: it is {name}." if one else f"Wrong. The nearest right answer is {name}."
        )
    if explained.trained_on:
        said.append("The model was trained on this picture.")
    if shown_verdict(why).label not in why.classes:
        said.append(f"The score and map weigh {' against '.join(short_pair(why))} only.")
    if off := len(explained.request.model_selection.switched_off):
        said.append(f"What if: {off:,} of the {why.network.feature_noun}s switched off.")
    return said
