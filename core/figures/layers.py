"""A whole explanation in one figure, after the paper's figure 3."""

from typing import BinaryIO

import numpy as np
from PIL import Image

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
        Panel(_as_seen(why, rgba), None, "What the network sees"),
        *(Panel(rgba, each, each.title, fitting_scale([each], palette)) for each in maps),
    ]


def _as_seen(why: Explanation, rgba: Bytes) -> Bytes:
    """The contrast-enhanced input, stretched back to the picture's proportions."""
    grey = np.rint(255 * (0.5 + why.activations.contrast).clip(0, 1)).astype(np.uint8)
    return np.asarray(Image.fromarray(grey).resize((rgba.shape[1], rgba.shape[0])).convert("RGBA"))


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
