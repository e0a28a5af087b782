"""Filling a caption's placeholders with what the model really says of the scene."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from core.analysis.measured_map import MEASURED, measure_map
from core.base.text import percent, signed
from core.imaging.pictures import network_input
from core.model.task import verdict_word
from core.scene import BACKDROP, PAINT, PartValues, Scene, render_scene, shares
from core.scene.attribution import parts, removal_verdicts
from core.tour.values import TourStep

if TYPE_CHECKING:
    from core.model.explanation import Explanation
    from core.model.model import Model
    from core.model.task import Verdict

Values = dict[str, float | str]

UNKNOWN = "…"
"""Stands for a value that is still being computed, or whose object has left the scene."""

_SIMPLE = ("verdict", "score", "probability", "red", "blue", "elsewhere")
_OF_A_PART = ("share", "score_without", "verdict_without")
_NAMES = (
    *_SIMPLE,
    "score_without_backdrop",
    "verdict_without_backdrop",
    *(kind + ":[^{}]+" for kind in _OF_A_PART),
)
_PLACEHOLDER = re.compile(rf"\{{({'|'.join(_NAMES)})\}}")


class Piece(NamedTuple):
    """Words as they were typed, or what a `placeholder` has become."""

    text: str
    placeholder: str | None = None


def placeholders(scene: Scene) -> list[str]:
    """All that a caption of this scene can hold between braces."""
    named = (kind + ending for ending in _parts_by_ending(scene) for kind in _OF_A_PART)
    return [*_SIMPLE, *(each for each in named if _PLACEHOLDER.fullmatch(f"{{{each}}}"))]


def caption_values(
    step: TourStep, model: "Model", explanation: "Explanation | None" = None
) -> Values:
    """The value of each placeholder in the step's caption, computed now.

    Pass the `explanation` of the step's scene if you have it. Each part that the caption takes
    away costs one more forward pass. A part that the scene lacks gets no value.
    """
    scene, size = step.scene, model.network.input
    measured = step.rule == MEASURED or not model.network.layers
    why = explanation or model.explain(
        network_input(render_scene(scene), size),
        None if measured else step.rule,
        step.task,
        step.classes,
    )
    shared = None
    if "{share:" in step.caption:
        found = measure_map(model, why.image, why.task.name, why.classes) if measured else why
        shared = shares(scene, found.pixels, size)
    endings = _parts_by_ending(scene).items()
    taken = {part for ending, part in endings if "_without" + ending + "}" in step.caption}
    removals = dict(removal_verdicts(scene, taken, model, why.task.name))
    values = live_values(scene, why, shared, removals)
    return {name: values[name] for name in _PLACEHOLDER.findall(step.caption) if name in values}


def live_values(
    scene: Scene, why: "Explanation", shared: PartValues | None, removals: Mapping[int, "Verdict"]
) -> Values:
    """What is known so far: from the explanation, any shares, and the verdicts without parts."""
    values: Values = {
        "verdict": verdict_word(why.verdict),
        "score": why.score,
        "probability": why.verdict.probability,
        "elsewhere": why.elsewhere,
        "red": why.task.short_name(why.classes[0]),
        "blue": why.task.short_name(why.classes[1]),
    }
    for ending, part in _parts_by_ending(scene).items():
        if shared:
            values[f"share{ending}"] = shared.of(part)
        if verdict := removals.get(part):
            values[f"score_without{ending}"] = verdict.score(why.classes)
            values[f"verdict_without{ending}"] = verdict_word(verdict)
    return values


def fill_caption(caption: str, values: Mapping[str, float | str]) -> str:
    """Plain text. A placeholder without a value becomes "…"; any other braces stay as typed."""
    return "".join(piece.text for piece in caption_pieces(caption, values))


def caption_pieces(caption: str, values: Mapping[str, float | str]) -> Iterator[Piece]:
    for number, text in enumerate(_PLACEHOLDER.split(caption)):
        yield Piece(_shown(text, values.get(text, UNKNOWN)), text) if number % 2 else Piece(text)


def _shown(placeholder: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    return percent(value) if placeholder == "probability" else signed(value)


def _parts_by_ending(scene: Scene) -> dict[str, int]:
    """How a placeholder's name may end, and the part that it is then about."""
    paint = {":paint": PAINT} if PAINT in parts(scene) else {}
    objects = {f":{item.name}": item.id for item in scene.objects}
    return {"_backdrop": BACKDROP, ":backdrop": BACKDROP} | paint | objects
