"""Which two classes to weigh against each other, when it is not winner against runner-up."""

from collections.abc import Sequence

from core.data.class_matching import candidate_classes
from core.model.matching import best_of
from core.model.task import Task, Verdict


def pair_against(task: Task, verdict: Verdict, rivals: Sequence[str]) -> tuple[str, str]:
    """The answer against the best of its `rivals`, such as a picture's true classes.

    If the answer is one of them, or there are none, it is the task's usual pair.
    """
    known = [name for name in rivals if name in verdict.scores]
    if task.fixed_pair or not known or any(map(verdict.says, known)):
        return task.pair(verdict)
    rival = best_of(known, verdict)
    return (rival, verdict.rival(rival)) if task.multi_label else (verdict.label, rival)


def nearest_pair(pair: tuple[str, str], verdict: Verdict) -> tuple[str, str] | None:
    """Another model's (red, blue) in this one's classes: "chair" may become "folding chair".

    A side that has no like goes to the best of the others. None if neither has.
    """
    classes = tuple(verdict.scores)
    reds, blues = (candidate_classes(name, classes) for name in pair)
    if not (reds or blues) or verdict.multi_label:
        return None
    blues = tuple(name for name in blues if name not in reds)
    red = best_of(reds or [name for name in classes if name not in blues] or classes, verdict)
    return red, best_of([name for name in blues or classes if name != red], verdict)
