"""From pictures to sprites and scenes. Masks, lassos and boxes are in the pixels of `rgba`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageFilter

from core.base.arrays import Bools, Bytes
from core.base.errors import UsageError
from core.base.geometry import Box, Size
from core.data.reviews import Click
from core.imaging.inpainting import fill_in
from core.imaging.outline import Outline
from core.imaging.pictures import Picture, picture_from_array
from core.masks.mask import resized
from core.scene.backdrops import draw_backdrop
from core.scene.brushes import Trace, draw_trace
from core.scene.edits import add_object, with_changed
from core.scene.geometry import to_canvas, to_sprite
from core.scene.values import Backdrop, Point, Scene, SceneObject, Sprite, Stroke, Trim

if TYPE_CHECKING:
    from core.masks.automatic.outliner import Outliner


_CANVAS_SIDES = (128, 1024)
"""A picture whose longer side is within these keeps its size, and so its very score."""
_OUTLINE_SLACK = 0.01
"""Outlines clip their object by about this part of the picture, which would stay as a ghost."""
_FEATHER = ImageFilter.GaussianBlur(0.8)


def sprite_from_picture(picture: Picture, mask: Bools | None = None) -> Sprite:
    """The whole picture, or what a mask keeps of it, with a soft edge and no empty margin.

    A mask of another size is stretched over the picture.
    """
    image = Image.fromarray(picture.rgba) if mask is None else _masked(picture.rgba, mask)
    return _trimmed(image, picture.name)[0]


def backdrop_from_picture(picture: Picture) -> Backdrop:
    return Backdrop("picture", picture=Sprite(picture.rgba))


def scene_from_picture(picture: Picture, mask: Bools | None = None, name: str = "object") -> Scene:
    """A scene in the picture's proportions that, untouched, renders as the picture.

    What `mask` keeps is lifted off as the object `name`, and the backdrop filled in behind it.
    """
    size, title = _canvas_size(picture), PurePath(picture.name).stem
    pixels = np.asarray(draw_backdrop(backdrop_from_picture(picture), size))
    scene = Scene(size, _opaque_backdrop(pixels), title=title)
    hole = None if mask is None else _fitted(mask, size)
    if hole is None or not hole.any():
        return scene
    return _lifted(scene, _widened(hole), name)


def mask_object(scene: Scene, object_id: int, mask: Bools) -> Scene:
    """Keep what a mask over the object's sprite keeps of it, just where it is."""
    item = scene.find(object_id)
    return with_changed(scene, _cut_to(item, _masked(item.sprite.rgba, mask)))


def restore_trim(scene: Scene, object_id: int, along: Stroke | None = None) -> Scene:
    """Bring back what was cut off an object: all of it, or what a stroke on the object covers."""
    item = scene.find(object_id)
    if (trim := item.trim) is None:
        return scene
    corner = (trim.left, trim.top)
    everything = Box.of_size(trim.whole.size).shifted(-trim.left, -trim.top)
    whole = _reframed(item, trim.whole, everything, None)
    if along is None:
        return with_changed(scene, whole)
    brushed = Image.new("L", trim.whole.size)
    trace = Trace.of(along.tool, along.colour, along.radius, np.add(along.points, corner))
    draw_trace(brushed, trace, Box.of_size(brushed.size), 255)
    kept = Image.new("L", brushed.size)
    kept.paste(Image.fromarray(item.sprite.rgba[..., 3]), corner)
    alpha = np.clip(np.asarray(brushed.filter(_FEATHER)), np.asarray(kept), trim.whole.rgba[..., 3])
    image = Image.fromarray(np.dstack([trim.whole.rgba[..., :3], alpha]))
    return with_changed(scene, _cut_to(whole, image))


def _cut_to(item: SceneObject, image: Image.Image) -> SceneObject:
    """`image` is the object's sprite, with less of it showing."""
    sprite, box = _trimmed(image, item.name)
    trim = item.trim or Trim(item.sprite)
    return _reframed(item, sprite, box, Trim(trim.whole, trim.left + box.left, trim.top + box.top))


def _reframed(item: SceneObject, sprite: Sprite, box: Box, trim: Trim | None) -> SceneObject:
    """With a sprite that covers `box` of the present one, so that nothing moves."""
    x, y = to_canvas(item, _middle(box)).tolist()
    strokes = tuple(
        replace(stroke, points=tuple((u - box.left, v - box.top) for u, v in stroke.points))
        for stroke in item.strokes
    )
    return replace(item, sprite=sprite, centre=(x, y), strokes=strokes, trim=trim)


def cut_out(scene: Scene, points: Sequence[Point], on: int | None = None) -> Scene:
    """Keep what a closed line of canvas points encloses of the object `on`.

    Without one, lift that part of the backdrop as `objects[-1]`, and fill in behind it.
    """
    if on is not None:
        item = scene.find(on)
        return mask_object(scene, on, _enclosed(to_sprite(item, points).tolist(), item.sprite.size))
    hole = _enclosed(points, scene.size)
    if not hole.any():
        raise UsageError("the line encloses nothing of the canvas")
    return _lifted(scene, Image.fromarray(hole).convert("L"), "cut-out")


def _lifted(scene: Scene, hole: Image.Image, name: str) -> Scene:
    # The feather lies outside the hole, where object and backdrop have the same pixels, so that
    # together they are the picture.
    pixels = np.asarray(draw_backdrop(scene.backdrop, scene.size))
    alpha = np.maximum(np.asarray(hole), np.asarray(hole.filter(_FEATHER)))
    sprite, box = _trimmed(Image.fromarray(np.dstack([pixels, alpha])), name)
    filled = fill_in(pixels / np.float32(255), np.asarray(hole) > 0)
    scene = replace(scene, backdrop=_opaque_backdrop((filled * 255).round().astype(np.uint8)))
    return add_object(scene, sprite, name, _middle(box), scale=1.0)


def _middle(box: Box) -> Point:
    return (box.left + box.right) / 2, (box.top + box.bottom) / 2


def _enclosed(points: Sequence[Point], size: Size) -> Bools:
    return Outline([[(x / size[0], y / size[1]) for x, y in points]]).rasterise(*size)


def _masked(rgba: Bytes, mask: Bools) -> Image.Image:
    size = (rgba.shape[1], rgba.shape[0])
    kept = Image.fromarray(_fitted(mask, size)).convert("L").filter(_FEATHER)
    alpha = (rgba[..., 3] * (np.asarray(kept) / 255)).round().astype(np.uint8)
    return Image.fromarray(np.dstack([rgba[..., :3], alpha]))


def _widened(mask: Bools) -> Image.Image:
    pixels = max(round(_OUTLINE_SLACK * max(mask.shape)), 1)
    spread = Image.fromarray(mask).convert("L").filter(ImageFilter.BoxBlur(pixels))
    return spread.point([0] + [255] * 255)


def _canvas_size(picture: Picture) -> Size:
    height, width = picture.rgba.shape[:2]
    longer = max(width, height)
    scale = min(max(longer, _CANVAS_SIDES[0]), _CANVAS_SIDES[1]) / longer
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _opaque_backdrop(pixels: Bytes) -> Backdrop:
    return Backdrop("picture", picture=Sprite(np.asarray(Image.fromarray(pixels).convert("RGBA"))))


def _fitted(mask: Bools, size: Size) -> Bools:
    if mask.ndim != 2 or not mask.size:
        raise UsageError(f"a mask must have the shape (rows, columns), not {mask.shape}")
    return resized(mask.astype(bool), *size)


def _trimmed(image: Image.Image, name: str) -> tuple[Sprite, Box]:
    box = image.getbbox()
    if box is None:
        raise UsageError(f"nothing of {name} would show; choose a part that is not transparent")
    return Sprite(np.asarray(image.crop(box))), Box.of_edges(*box)


def cut_object(
    scene: Scene, points: Sequence[Point], on: int | None, outliner: "Outliner"
) -> Scene:
    """As `cut_out`, for the thing at one point of the canvas, or in the box around several."""
    if on is None and scene.backdrop.kind != "picture":
        raise UsageError("there is no photo here; add one, and click an object in it")
    item = None if on is None else scene.find(on)
    pixels = item.sprite.rgba if item else np.asarray(draw_backdrop(scene.backdrop, scene.size))
    picture = picture_from_array(pixels, "the scene")
    places = np.divide(to_sprite(item, points) if item else points, picture.size)
    if len(places) > 1:
        outline = outliner.refine_boxes(picture, [(*places.min(axis=0), *places.max(axis=0))])
    elif found := outliner.outline(picture, [Click(*places[0])], only_clicked=True).outline:
        outline = found
    else:
        raise UsageError("no object was found there; drag a box round it")
    if item:
        return mask_object(scene, item.id, outline.rasterise(*item.sprite.size))
    return _lifted(scene, _widened(outline.rasterise(*scene.size)), "cut-out")
