"""What a user chooses before training."""

from dataclasses import dataclass, field, replace

from core.base.errors import UsageError
from core.families.hmax.config import NetworkConfig
from core.families.hmax.network import HmaxNetwork
from core.model.draws import MOST_SEED
from core.model.model import Model
from core.model.task import Task
from core.training.classifier import LEAST_PER_CLASS

MOST_KERNELS = 20_000


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    kernels: int = 1000
    per_class: int | None = None
    """Training pictures of each class; the rest are held out. It overrides `held_out`."""
    held_out: float = 0.25
    """Under 1, the share of each class to hold out; from 1 on, their number."""
    bias: bool = False
    seed: int = 0
    config: NetworkConfig = field(default_factory=NetworkConfig)
    together: tuple[tuple[str, ...], ...] = ()
    """Groups of relative names to keep on one side of the split, besides the duplicates found."""
    regularise: bool = False
    """Choose the SVM's C by cross-validation on the training pictures, in place of 1."""
    mirrored: bool = False
    """Train on each training picture's mirror image too."""

    def __post_init__(self) -> None:
        if not 1 <= self.kernels <= MOST_KERNELS:
            raise UsageError(f"{self.kernels} kernels were asked for; use 1 to {MOST_KERNELS:,}")
        if self.per_class is not None and self.per_class < LEAST_PER_CLASS:
            raise UsageError(f"at least {LEAST_PER_CLASS} training pictures a class are needed")
        if not (0 <= self.held_out < 1 or (self.held_out >= 1 and self.held_out % 1 == 0)):
            raise UsageError(f"cannot hold out {self.held_out}; give a share under 1, or a count")
        if not 0 <= self.seed <= MOST_SEED:
            raise UsageError(f"the seed is {self.seed}; it must be from 0 to {MOST_SEED}")

    def training_count(self, available: int) -> int:
        """How many of a class's pictures to train on."""
        if self.per_class is not None:
            return self.per_class
        if self.held_out >= 1:
            return max(available - int(self.held_out), LEAST_PER_CLASS)
        return max(available - round(available * self.held_out), LEAST_PER_CLASS)


def options_of(model: Model, task: Task) -> TrainingOptions:
    """What a model's file tells of how one of its tasks was trained."""
    options = TrainingOptions(bias=task.has_bias, seed=task.seed, mirrored=task.mirrored)
    if isinstance(network := model.network, HmaxNetwork):
        return replace(options, kernels=network.feature_count, config=network.config)
    return options
