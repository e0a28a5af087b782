"""What a tour is."""

from dataclasses import dataclass

from core.base.errors import UsageError
from core.scene.values import ModelMark, Scene, check_choice, check_text

MAX_STEPS = 500
AUDIT_DEMO = "audit-demo"


@dataclass(frozen=True)
class TourStep:
    """One slide. A picture becomes its scene through `scene_from_picture`.

    Attributes:
        caption: Plain text, which may hold placeholders such as {score}; see `caption_values`.
        model: The key of a bundled model, or None for `own_model`, or else the open one.
        rule: One of the network's rules, or "measured" for the measured map.
        layer: The layer whose map is shown, or "image" for the scene without a map.
        task: As for `Model.explain`.
        classes: The pair (red, blue), as for `Model.explain`.
        own_model: The user's model that the step was made with.
        action: What the speaker can start from this step: "audit-demo", or None.
    """

    title: str
    caption: str
    scene: Scene
    model: str | None = None
    rule: str = "sharp"
    layer: str = "pixels"
    task: str | None = None
    classes: tuple[str, str] | None = None
    own_model: ModelMark | None = None
    action: str | None = None

    def __post_init__(self) -> None:
        check_text("a step's title", self.title)
        check_text("a caption", self.caption)
        check_text("the rule", self.rule)
        check_text("the layer", self.layer)
        check_choice("a step's action", self.action, (None, AUDIT_DEMO))
        if self.model is not None and self.own_model is not None:
            raise UsageError("a step has a bundled model or its own, not both")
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
