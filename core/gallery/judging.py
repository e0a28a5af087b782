"""A model's verdict on a picture, set against the truth where that is known."""

from dataclasses import dataclass

from core.arrays import Floats
from core.gallery.collection import Item
from core.model import Model


@dataclass(frozen=True, slots=True)
class Judgement:
    label: str
    probability: float
    undecided: bool
    classes: tuple[str, str]
    """(red, blue), which the score weighs against each other."""
    score: float
    truth: str | None
    trained_on: bool

    @property
    def wrong(self) -> bool:
        """Whether another class won, however narrowly."""
        return self.truth not in (None, self.label)


class Judge:
    """Turns C2 features into verdicts, so another task or pair needs no run of the network."""

    def __init__(
        self, model: Model, task: str | None = None, classes: tuple[str, str] | None = None
    ) -> None:
        self.task, self._classes = model.task(task), classes
        self._imprinted = {origin.content_hash for origin in model.origins}
        self._recorded = {entry.content_hash: entry.label for entry in self.task.split}
        names = self.task.classes
        self._known = {name.casefold(): name for name in names} | {name: name for name in names}

    def truth(self, item: Item) -> str | None:
        """The first clue that names one of the task's classes, in whatever case."""
        spellings = (each for clue in item.clues for each in (clue, clue.casefold()))
        return next((self._known[each] for each in spellings if each in self._known), None)

    def judge(self, item: Item, content_hash: str, features: Floats) -> Judgement:
        verdict = self.task.verdict(features)
        pair = self.task.pair(verdict, self._classes)
        trained_on = content_hash in self._imprinted or self.task.trained_on(content_hash)
        said = (verdict.label, verdict.probability, verdict.undecided)
        truth = self.truth(item) or self._recorded.get(content_hash)  # As from a CSV of labels.
        return Judgement(*said, pair, verdict.score(pair), truth, trained_on)
