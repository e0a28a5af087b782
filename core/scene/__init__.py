"""Test scenes: objects on a backdrop, edited, rendered, stored and explained without Qt."""

from core.scene.attribution import BACKDROP, PAINT, PartValues, removal_scores, shares, without
from core.scene.cutting import (
    backdrop_from_picture,
    cut_out,
    mask_object,
    scene_from_picture,
    sprite_from_picture,
)
from core.scene.edits import (
    add_object,
    add_stroke,
    clear_strokes,
    delete_object,
    duplicate_object,
    fade_object,
    flip_object,
    hide_object,
    move_object,
    rename_object,
    reorder_object,
    rotate_object,
    scale_object,
    set_backdrop,
)
from core.scene.files import export_scene, load_scene, save_scene, scene_picture
from core.scene.render import render_scene
from core.scene.values import Backdrop, Scene, SceneObject, Sprite, Stroke

__all__ = [
    "BACKDROP",
    "PAINT",
    "Backdrop",
    "PartValues",
    "Scene",
    "SceneObject",
    "Sprite",
    "Stroke",
    "add_object",
    "add_stroke",
    "backdrop_from_picture",
    "clear_strokes",
    "cut_out",
    "delete_object",
    "duplicate_object",
    "export_scene",
    "fade_object",
    "flip_object",
    "hide_object",
    "load_scene",
    "mask_object",
    "move_object",
    "removal_scores",
    "rename_object",
    "render_scene",
    "reorder_object",
    "rotate_object",
    "save_scene",
    "scale_object",
    "scene_from_picture",
    "scene_picture",
    "set_backdrop",
    "shares",
    "sprite_from_picture",
    "without",
]
