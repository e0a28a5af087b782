"""How an explanation is shown."""

from dataclasses import dataclass

from core.families.hmax.rules import Rule
from core.model.maps import MAP_LAYERS, split_axes

IMAGE = "image"
ALL = "all"
STEPS = (IMAGE, *MAP_LAYERS, ALL)


@dataclass(frozen=True)
class View:
    """What must be computed."""

    layer: str = "pixels"
    rule: Rule = "paper"
    split: str | None = None
    """Remembered while stepping through layers that lack this axis."""
    responses: bool = False

    @property
    def layers(self) -> tuple[str, ...]:
        return {IMAGE: (), ALL: MAP_LAYERS}.get(self.layer, (self.layer,))

    @property
    def split_choices(self) -> tuple[str, ...]:
        return split_axes(self.layer) if self.layer in MAP_LAYERS else ()

    @property
    def active_split(self) -> str | None:
        return self.split if self.split in self.split_choices else None


@dataclass(frozen=True)
class Look:
    """What only changes the painting."""

    opacity: float = 0.85
    network_view: bool = False
    clear_zero: bool = False
    """Whether a map of contributions fades out altogether towards zero."""
    locked: bool = False
    """Whether each kind of map keeps the colour scale that it had when first shown."""
