"""What a training will do, and how far along it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from core.base.errors import UsageError
from core.base.progress import OnProgress, Progress
from core.base.text import counted
from core.data.datasets import Sample
from core.families.hmax.config import NetworkConfig
from core.training.classifier import LEAST_PER_CLASS
from core.training.options import TrainingOptions

_UNEQUAL = 1.5
_STEPS = 1000


@dataclass(frozen=True)
class TrainingPlan:
    options: TrainingOptions
    trained: dict[str, int]
    """Training pictures of each class, before duplicates and unreadable files are known."""
    held_out: int
    imprinting: bool = True
    """False where a given network's features are used."""

    @classmethod
    def of(cls, classes: Mapping[str, Sequence[Sample]], options: TrainingOptions) -> Self:
        """Raises `UsageError`, saying what is needed."""
        if len(classes) < 2:
            raise UsageError("Tick at least two classes.")
        given = any(sample.part for samples in classes.values() for sample in samples)
        trained = {
            name: sum(sample.part == "train" for sample in samples)
            if given
            else min(options.training_count(len(samples)), len(samples))
            for name, samples in classes.items()
        }
        for name, count in trained.items():
            if count < LEAST_PER_CLASS:
                raise UsageError(
                    f"“{name}” has {counted(count, 'picture')} to train on, and at least "
                    f"{LEAST_PER_CLASS} are needed. Untick it, or add pictures."
                )
        return cls(options, trained, sum(map(len, classes.values())) - sum(trained.values()))

    def words(self) -> str:
        classes = counted(len(self.trained), "class", "classes")
        pictures = counted(sum(self.trained.values()), "picture")
        rest = f"about {self.held_out:,} held out" if self.held_out else "none held out"
        unknown = "" if self.held_out else " The accuracy will be unknown."
        return f"{classes}: {pictures} to train on, {rest}.{unknown} {sizes_note(self.trained)}"

    def overall(self, progress: OnProgress) -> OnProgress:
        """Turns each stage's own progress into that of the whole training."""
        costs, finished = self._costs(), {}

        def report(step: Progress) -> None:
            finished[step.stage] = costs.get(step.stage, 0) * step.done / max(step.total, 1)
            done = int(_STEPS * sum(finished.values()) / sum(costs.values()))
            progress(Progress(f"Training ({step.stage.lower()})", done, _STEPS))

        return report

    def _costs(self) -> dict[str, float]:
        """Rough times of the stages. Only their ratios matter."""
        trained, config, usual = sum(self.trained.values()), self.options.config, NetworkConfig()
        pictures, classes = trained + self.held_out, len(self.trained)
        front = config.s1_side**2 * config.channels / (usual.s1_side**2 * usual.channels)
        matching = config.places * config.s2_length / (usual.places * usual.s2_length)
        thousands = self.options.kernels / 1000
        copies = trained * self.options.mirrored
        fitting = thousands * (trained + copies) * (classes if classes > 2 else 1)
        return {
            "Reading pictures": 8 * pictures,
            "Looking for duplicates": 15 * pictures,
            "Imprinting": 20 * front * min(trained, self.options.kernels) * self.imprinting,
            "Running the network": (15 * front + 15 * matching * thousands) * (pictures + copies),
            "Choosing the regularisation": fitting
            * (5 * self.options.regularise + 2 * (not self.imprinting)),
            "Fitting the classifier": 3000 + fitting,
            "Checking the labels": thousands * trained,
        }


def sizes_note(trained: Mapping[str, int]) -> str:
    """Empty, unless the classes differ much in size."""
    small, large = min(trained, key=trained.__getitem__), max(trained, key=trained.__getitem__)
    if trained[large] < _UNEQUAL * trained[small]:
        return ""
    return (
        f"Sizes differ, from {trained[small]:,} ({small}) to {trained[large]:,} ({large}); "
        "each class counts equally in training."
    )
