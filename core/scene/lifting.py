"""Cutting out the thing that a user points at in a photo of a scene."""

from collections.abc import Sequence

import numpy as np

from core.analysis.outlines.outliner import Outliner
from core.base.errors import UsageError
from core.data.reviews import Click
from core.imaging.pictures import picture_from_array
from core.scene.cutting import cut_outline, uncut_pixels
from core.scene.geometry import to_sprite
from core.scene.values import Point, Scene


def cut_object(scene: Scene, points: Sequence[Point], on: int | None, outliner: Outliner) -> Scene:
    """As `cut_out`, for the thing at one point of the canvas, or in the box around several."""
    if on is None and scene.backdrop.kind != "picture":
        raise UsageError("there is no photo here; add one, and click an object in it")
    picture = picture_from_array(uncut_pixels(scene, on), "the scene")
    places = np.divide(points if on is None else to_sprite(scene.find(on), points), picture.size)
    if len(places) > 1:
        outline = outliner.refine_boxes(picture, [(*places.min(axis=0), *places.max(axis=0))])
    elif found := outliner.outline(picture, [Click(*places[0])], only_clicked=True).outline:
        outline = found
    else:
        raise UsageError("no object was found there; drag a box round it")
    return cut_outline(scene, outline, on)
