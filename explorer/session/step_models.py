"""Which model tells a step of a tour: the one that it was made with, wherever that can be had."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import HmaxError
from core.tour import Tour, TourStep
from core.tour.values import ModelMark
from explorer import bundled
from explorer.session.models import bundled_choice, file_choice
from explorer.state.choice import Choice


@dataclass(frozen=True)
class Teller:
    choice: Choice
    missing: str | None = None
    """The name of the step's own model, when `choice` only stands in for it."""


class StepModels:
    """`bind` and `look_for` read files, so they belong off the window's thread."""

    def __init__(self) -> None:
        self._bundled: dict[str, Choice] = {}
        self._own: dict[str, Choice] = {}

    def bind(self, step: TourStep, choice: Choice) -> TourStep:
        """The step, tied to this model, task and pair."""
        self._load_bundled()
        step = replace(step, task=choice.task.name, classes=choice.classes)
        for key, each in self._bundled.items():
            if choice.model is each.model:
                return replace(step, model=key, own_model=None)
        mark = ModelMark.of(choice.name, choice.model, choice.task_name)
        self._own[mark.fingerprint] = choice
        return replace(step, model=None, own_model=mark)

    def look_for(self, tour: Tour, paths: list[Path]) -> None:
        """Find the tour's models among these files."""
        self._load_bundled()
        wanted = {step.own_model.fingerprint for step in tour.steps if step.own_model}
        for path in paths:
            if wanted - self._own.keys():
                with suppress(HmaxError):
                    found = _by_fingerprint(file_choice(path))
                    self._own |= {key: found[key] for key in wanted & found.keys()}

    def teller(self, step: TourStep, open_choice: Choice) -> Teller:
        choice = self._choice(step, open_choice)
        with suppress(HmaxError):
            if choice:
                return Teller(_for_step(choice, step))
        name = step.own_model.name if step.own_model else step.model or step.task
        return Teller(open_choice, name or " against ".join(step.classes or ()))

    def _choice(self, step: TourStep, open_choice: Choice) -> Choice | None:
        if step.model is not None:
            return self._bundled.get(step.model)
        if step.own_model is None:
            return open_choice
        wanted = step.own_model.fingerprint
        if wanted not in self._own and (found := _by_fingerprint(open_choice).get(wanted)):
            self._own[wanted] = found
        return self._own.get(wanted)

    def _load_bundled(self) -> None:
        self._bundled = self._bundled or {key: bundled_choice(key) for key in bundled.MODEL_TITLES}


def _by_fingerprint(choice: Choice) -> dict[str, Choice]:
    choices = [*(choice.with_task(task.name) for task in choice.whole_model.tasks), choice]
    return {ModelMark.of("", c.model, c.task_name).fingerprint: c for c in choices}


def _for_step(choice: Choice, step: TourStep) -> Choice:
    """Raises `UsageError` if the model lacks the step's task or classes."""
    if step.own_model is None and step.task not in (None, choice.task.name):
        choice = choice.with_task(choice.model.task(step.task).name)
    if step.classes is not None:
        choice.task.checked_pair(step.classes)
    return choice if choice.classes == step.classes else replace(choice, classes=step.classes)
