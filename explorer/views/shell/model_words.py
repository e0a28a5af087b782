"""What a model was trained on, in words. No Qt."""

from collections import Counter
from dataclasses import dataclass

from core.model import Model
from core.phrases import counted, percent
from core.task import Task

_MOST_NAMED = 8


@dataclass(frozen=True)
class Summary:
    line: str
    details: str = ""
    usable: bool = True


def summarise(model: Model) -> Summary:
    task = model.task()
    trained = sum(picture_counts(task, held_out=False).values())
    parts = (
        ", ".join(task.classes) if len(task.classes) <= 3 else f"{len(task.classes)} classes",
        counted(trained, "picture") if trained else "",
        "" if task.held_out_accuracy is None else f"{percent(task.held_out_accuracy)} right",
        f"{len(model.tasks)} tasks" if len(model.tasks) > 1 else "",
        task.source,
    )
    details = "\n\n".join(task_details(each) for each in model.tasks[:4])
    return Summary(" · ".join(filter(None, parts)), details)


def task_details(task: Task) -> str:
    counts = picture_counts(task, held_out=False)
    names = [f"{name} ({counts[name]:,})" if counts else name for name in task.classes]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    lines = (f"Trained on {', '.join(names[:_MOST_NAMED])}{more}", *task_facts(task))
    return "\n".join(lines)


def task_facts(task: Task) -> list[str]:
    return [*([f"Pictures from {task.source}"] if task.source else []), _accuracy(task)]


def picture_counts(task: Task, held_out: bool) -> Counter[str]:
    return Counter(entry.label for entry in task.split if entry.held_out == held_out)


def _accuracy(task: Task) -> str:
    held = picture_counts(task, held_out=True)
    if task.held_out_accuracy is None:
        return "No picture was held out, so the accuracy is unknown"
    right = f"Right on {percent(task.held_out_accuracy)} of"
    if not held:
        return f"{right} the held-out pictures"
    chance = percent(max(held.values()) / held.total())
    return f"{right} {counted(held.total(), 'held-out picture')} (chance {chance})"
