"""Section V-B: chair against dalmatian over ten splits, without a bias and with one."""

from pathlib import Path

from core.model import Model
from core.progress import OnProgress
from core.reproduce.material import CLASSES
from core.reproduce.row import Row
from core.training.evaluation import evaluate
from core.training.options import TrainingOptions

_PUBLISHED = {False: "94% ± 3", True: "93% ± 1.2"}


def rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    return [_row(caltech, model, bias, progress) for bias in _PUBLISHED]


def _row(caltech: Path, model: Model, bias: bool, progress: OnProgress) -> Row:
    options = TrainingOptions(kernels=model.network.kernel_count, bias=bias)
    result = evaluate(caltech, CLASSES, options, progress=progress)
    return Row(
        "Accuracy (section V-B)",
        f"{len(result.accuracies)} splits of 30 + 30 a class, {'with' if bias else 'without'} bias",
        f"{result.accuracy_mean:.1%} ± {100 * result.accuracy_std:.1f}",
        result.accuracy_mean,
        _PUBLISHED[bias],
    )
