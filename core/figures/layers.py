"""A whole explanation in one figure, after the paper's figure 3."""

from typing import BinaryIO

from core.arrays import Bytes
from core.errors import PathLike
from core.explanation import Explanation
from core.figures.maps import save_map_figure
from core.figures.panels import Panel
from core.images import Picture
from core.maps import MAP_LAYERS, fitting_scale, layer_maps
from core.phrases import signed, verdict_sentence


def explanation_panels(why: Explanation, rgba: Bytes, palette: str = "paper") -> list[Panel]:
    """The picture, then each layer on a scale of its own: a node of S2 holds more than a pixel."""
    maps = [layer_maps(why, layer)[0] for layer in MAP_LAYERS]
    return [
        Panel(rgba, None, "Image"),
        *(Panel(rgba, each, each.title, fitting_scale([each], palette)) for each in maps),
    ]


def save_explanation_figure(
    why: Explanation,
    picture: Picture,
    target: PathLike | BinaryIO,
    *,
    palette: str = "paper",
    width_px: int = 2200,
) -> None:
    """Every layer over the picture, with the verdict and a legend. Raises `SaveError`."""
    bias = f", of which {signed(why.bias)} is bias" if why.bias else ""
    facts = f"{verdict_sentence(why.verdict)} Score {signed(why.score)}{bias}; {why.rule} rule."
    panels = explanation_panels(why, picture.rgba, palette)
    save_map_figure(
        target, panels, None, why.classes, title=picture.name, subtitle=facts, width_px=width_px
    )
