"""Learning a further task, on the split that the model already knows."""

from core.base.progress import OnProgress
from core.data.datasets import Dataset
from core.model.model import Model
from core.training.options import TrainingOptions
from core.training.pipeline import TrainingResult, add_task
from core.training.split import with_known_split


def learn_task(
    model: Model,
    dataset: Dataset,
    name: str | None,
    options: TrainingOptions | None,
    progress: OnProgress,
) -> tuple[TrainingResult, bool]:
    """Add a task on the split that the model knows, and say whether it knew any picture."""
    split = with_known_split(dataset, model, options, progress)
    return add_task(model, split, None, name, options, progress), split is not dataset
