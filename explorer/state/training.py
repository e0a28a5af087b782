"""What a training was given and what came of it, as frozen values."""

from dataclasses import dataclass, replace
from pathlib import Path

from core.base.progress import OnProgress
from core.data.datasets import Dataset
from core.model.model import Model
from core.scanning.layouts import scan_dataset
from core.training.options import TrainingOptions, options_of
from core.training.pipeline import TrainingResult
from core.training.split import with_known_split
from explorer.state.model_selection import ModelSelection


@dataclass(frozen=True, eq=False)
class TrainingRecipe:
    """All that Train Again repeats. The data set has its own labels, before any edit."""

    dataset: Dataset
    options: TrainingOptions
    network: Model | None = None


@dataclass(frozen=True, eq=False)
class LastTraining:
    recipe: TrainingRecipe
    result: TrainingResult
    model_selection: ModelSelection
    previous: ModelSelection | None = None
    """The model that this one was meant to improve on."""

    def as_filed(self) -> "LastTraining":
        own, previous = self.model_selection.as_filed(), self.previous and self.previous.as_filed()
        return replace(self, model_selection=own, previous=previous)


def recipe_of(selection: ModelSelection, folder: Path, progress: OnProgress) -> TrainingRecipe:
    """What a model's file tells of its training, with the same pictures held out."""
    model, task = selection.whole_model, selection.task
    options = options_of(model, task)
    dataset = scan_dataset(folder, task.classes)
    dataset = with_known_split(dataset, model.with_tasks([task]), options, progress)
    return TrainingRecipe(dataset, options, None if model.feature_origins else model)
