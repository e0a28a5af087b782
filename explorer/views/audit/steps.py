"""An audit fills its progress bar several times, so each stage says how many are to come."""

from collections.abc import Sequence
from dataclasses import replace

from core.progress import OnProgress, Progress

_EXCHANGING = "Exchanging backgrounds"
AUDITING = ("Explaining the pictures", "Taking the objects out", _EXCHANGING)
MENDING = (_EXCHANGING, "Fitting the classifier", "Auditing the mended model", _EXCHANGING)


def numbered(progress: OnProgress, stages: Sequence[str]) -> OnProgress:
    """A stage that is not among those still expected is passed on as it is."""
    reached = 0

    def report(step: Progress) -> None:
        nonlocal reached
        if step.stage in stages[reached:]:
            reached = stages.index(step.stage, reached)
            step = replace(step, stage=f"Step {reached + 1} of {len(stages)}. {step.stage}")
        progress(step)

    return report
