"""Filling a caption's placeholders with what the model really says of the scene."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from core.images import network_input
from core.scene import BACKDROP, PAINT, Scene, SceneRenderer, parts, shares, without
from core.tour.values import TourStep

if TYPE_CHECKING:
    from core.explanation import Explanation
    from core.model import Model
    from core.task import Verdict

UNKNOWN = "…"
"""Stands for a value that is still being computed, or whose object has left the scene."""

_SIMPLE = (
    "verdict",
    "score",
    "probability",
    "red",
    "blue",
    "score_without_backdrop",
    "verdict_without_backdrop",
)
_OF_A_PART = ("share", "score_without", "verdict_without")
_PLACEHOLDER = re.compile(rf"\{{({'|'.join(_SIMPLE)}|(?:{'|'.join(_OF_A_PART)}):[^{{}}]+)\}}")


def placeholders(scene: Scene) -> list[str]:
    """All that a caption of this scene can hold between braces."""
    named = (f"{kind}:{name}" for name in _parts_by_name(scene) for kind in _OF_A_PART)
    return [*_SIMPLE, *(each for each in named if _PLACEHOLDER.fullmatch(f"{{{each}}}"))]


def caption_values(
    step: TourStep, model: "Model", explanation: "Explanation | None" = None
) -> dict[str, float | str]:
    """The value of each placeholder in the step's caption, computed now.

    Pass the `explanation` of the step's scene if you have it. Each part that the caption takes
    away costs one more forward pass. A part that the scene lacks gets no value.
    """
    renderer, size, scene = SceneRenderer(), model.config.image_size, step.scene
    why = explanation or model.explain(
        network_input(renderer.render(scene), size), step.rule, step.task, step.classes
    )

    @cache
    def verdict_without(part: int) -> "Verdict":
        image = network_input(renderer.render(without(scene, part)), size)
        return model.predict(image, why.task.name)

    def of_part(kind: str, part: int) -> float | str:
        if kind == "share":
            return shares(scene, why.pixels).of(part)
        verdict = verdict_without(part)
        return verdict.score(why.classes) if kind == "score_without" else verdict.label

    whole: dict[str, float | str] = {
        "verdict": why.label,
        "score": why.score,
        "probability": why.verdict.probability,
        "red": why.classes[0],
        "blue": why.classes[1],
    }
    values, by_name = {}, _parts_by_name(scene)
    for placeholder in _PLACEHOLDER.findall(step.caption):
        kind, _, name = placeholder.partition(":")
        if kind in whole:
            values[placeholder] = whole[kind]
        elif not name:
            values[placeholder] = of_part(kind.removesuffix("_backdrop"), BACKDROP)
        elif name in by_name:
            values[placeholder] = of_part(kind, by_name[name])
    return values


def fill_caption(caption: str, values: Mapping[str, float | str]) -> str:
    """Plain text. A placeholder without a value becomes "…"; any other braces stay as typed."""
    return _PLACEHOLDER.sub(lambda found: _shown(found[1], values.get(found[1], UNKNOWN)), caption)


def _shown(placeholder: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    if placeholder == "probability":
        return "over 99%" if value > 0.99 else f"{value:.0%}"
    return "0.00" if round(value, 2) == 0 else f"{value:+.2f}".replace("-", "−")


def _parts_by_name(scene: Scene) -> dict[str, int]:
    others = {"backdrop": BACKDROP} | ({"paint": PAINT} if PAINT in parts(scene) else {})
    return others | {item.name: item.id for item in scene.objects}
