"""Two models on the pictures that neither learned from: what was mended, and what broke."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from core.analysis.importance.held_out import HeldOut, find_held_out, held_out_among
from core.base.errors import DatasetError, PathLike, PictureError
from core.base.hooks import Displayable
from core.base.progress import OnProgress, ignore_progress
from core.base.text import counted, percent
from core.data.datasets import Dataset, Sample
from core.data.label_edits import LabelEdits, edit_words
from core.model.matching import Matches
from core.model.model import Model

_LEVEL = 0.05


@dataclass(frozen=True)
class ComparedPicture:
    """A picture under its true class, and the (before, after) models' answers."""

    sample: Sample
    answers: tuple[str, str]
    right: tuple[bool, bool]
    edited: bool
    """Whether its class is not the one that it was first given."""


@dataclass(frozen=True, eq=False)
class ModelComparison(Displayable):
    pictures: tuple[ComparedPicture, ...] = field(repr=False)
    excluded: int
    """How many pictures that neither model learned from were left out by an edit."""
    failures: tuple[PictureError, ...] = field(repr=False)

    def __repr__(self) -> str:
        return f"<ModelComparison: {self.headline()}>"

    @property
    def mended(self) -> list[ComparedPicture]:
        return [each for each in self.pictures if each.right == (False, True)]

    @property
    def broken(self) -> list[ComparedPicture]:
        return [each for each in self.pictures if each.right == (True, False)]

    @property
    def accuracies(self) -> tuple[float, float]:
        """(before, after)."""
        before, after = (sum(each.right[side] for each in self.pictures) for side in (0, 1))
        return before / len(self.pictures), after / len(self.pictures)

    @property
    def p_value(self) -> float:
        """McNemar's exact test: how often two equally good models would differ this much."""
        from scipy.special import bdtr

        counts = len(self.mended), len(self.broken)
        return min(2 * float(bdtr(min(counts), sum(counts), 0.5)), 1.0) if any(counts) else 1.0

    @property
    def could_be_chance(self) -> bool:
        return self.p_value >= _LEVEL

    def headline(self) -> str:
        before, after = map(percent, self.accuracies)
        return (
            f"{before} to {after} right on {counted(len(self.pictures), 'held-out picture')}: "
            f"{len(self.mended):,} mended, {len(self.broken):,} broken"
        )

    def chance_sentence(self) -> str:
        if not self.mended and not self.broken:
            return "Both models are right on the very same pictures."
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        likely = "could be" if self.could_be_chance else "is unlikely to be"
        return f"The difference {likely} chance ({p})."

    def edits_sentence(self) -> str:
        """Empty unless the held-out labels were themselves edited."""
        labels = [each.sample.label for each in self.pictures if each.edited]
        if not labels and not self.excluded:
            return ""
        words = edit_words([*labels, *[None] * self.excluded])
        sentence = f"The held-out labels were edited ({words}), which can flatter a model."
        if labels:
            counts = (sum(not e.edited for e in part) for part in (self.mended, self.broken))
            sentence += " Among the unedited: {:,} mended, {:,} broken.".format(*counts)
        return sentence


def compare_models(
    before: Model,
    after: Model,
    folder: PathLike | Dataset,
    *,
    tasks: Sequence[str | None] = (None, None),
    edits: LabelEdits | None = None,
    matches: Sequence[Matches | None] = (None, None),
    progress: OnProgress = ignore_progress,
) -> ModelComparison:
    """Judge both by the same labels, on the pictures of their classes that neither learned from.

    A picture's class is that of its edit, else its folder's or table's, else what `after` recorded.
    `tasks` and `matches` are as for `find_held_out`, for each model. Raises `DatasetError`.
    """

    def held_out(model: Model, task: str | None, own: Matches | None) -> HeldOut:
        if not isinstance(folder, Dataset):
            return find_held_out(model, folder, task, progress, own, edits)
        return held_out_among(model, folder.samples, task, str(folder.root), progress, own, edits)

    old, new = map(held_out, (before, after), tasks, matches)
    rows = {digest: row for row, digest in enumerate(old.hashes)}
    edited = {*old.edited, *new.edited}
    pictures = tuple(
        _compared(old, new, (rows[digest], row), digest in edited)
        for row, digest in enumerate(new.hashes)
        if digest in rows
    )
    if not pictures:
        raise DatasetError(
            new.source,
            "holds no picture that is of both models' classes and that neither was trained on; "
            "choose a folder of new pictures, or train both with the same seed and share held out",
        )
    failures = {each.path: each for each in (*old.failures, *new.failures)}
    excluded = set(old.edited).intersection(new.edited).difference(new.hashes)
    return ModelComparison(pictures, len(excluded), tuple(failures.values()))


def _compared(old: HeldOut, new: HeldOut, rows: tuple[int, int], edited: bool) -> ComparedPicture:
    earlier, sample = old.samples[rows[0]], new.samples[rows[1]]
    truth = sample.label
    # An imported model may have its own name for the class, such as "folding chair" for "chair".
    old_truth = truth if truth in old.task.classes else earlier.label
    first = old.task.verdict(old.features[rows[0]]).about(old_truth).label
    second = new.task.verdict(new.features[rows[1]]).about(truth).label
    right = (first == old_truth, second == truth)
    return ComparedPicture(sample, (first, second), right, edited or old_truth != earlier.label)
