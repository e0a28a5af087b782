"""What a tour is."""

from dataclasses import dataclass

from core.errors import UsageError
from core.network.rules import RULES, Rule
from core.network.stack import LAYER_NAMES
from core.scene.values import Scene, check_choice, check_text

MAX_STEPS = 500


@dataclass(frozen=True)
class TourStep:
    """One slide. A picture becomes its scene through `scene_from_picture`.

    Attributes:
        caption: Plain text, which may hold placeholders such as {score}; see `caption_values`.
        model: The key of a bundled model, or None for whichever the user has open.
        layer: The layer whose map is shown, or "image" for the scene without a map.
        task: As for `Model.explain`.
        classes: The pair (red, blue), as for `Model.explain`.
    """

    title: str
    caption: str
    scene: Scene
    model: str | None = None
    rule: Rule = "sharp"
    layer: str = "pixels"
    task: str | None = None
    classes: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        check_text("a step's title", self.title)
        check_text("a caption", self.caption)
        check_choice("the rule", self.rule, RULES)
        check_choice("the layer", self.layer, ("image", *LAYER_NAMES))
        if self.classes is not None and len(self.classes) != 2:
            raise UsageError("a step's classes must be a pair: red, then blue")
        for name in (self.model, self.task, *(self.classes or ())):
            if name is not None:
                check_text("the name of a model, task or class", name)


@dataclass(frozen=True)
class Tour:
    title: str
    steps: tuple[TourStep, ...] = ()

    def __post_init__(self) -> None:
        check_text("a tour's title", self.title)
        if len(self.steps) > MAX_STEPS:
            raise UsageError(f"a tour has at most {MAX_STEPS} steps")
