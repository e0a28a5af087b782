"""The keys and menu entries that edit a scene's objects."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from core import scene as sc
from core.scene import Scene
from explorer.session.composition import Change, Composition
from explorer.widgets.controls import action, keep_fresh

_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_FAR, _GROWTH, _TURN, _FADE = 10, 1.06, 5, 0.1
_SMALLEST_GROWN = 8
"""Pixels. An object that was scaled to nothing grows back from here."""


class ObjectEdit(NamedTuple):
    text: str
    keys: str | Sequence[str]
    change: Change
    icon: str = ""
    """For those that also have a button."""


def _hide_or_show(scene: Scene, on: int) -> Scene:
    return sc.hide_object(scene, on, scene.find(on).visible)


def _reorder(by: int, scene: Scene, on: int) -> Scene:
    return sc.reorder_object(scene, on, scene.objects.index(scene.find(on)) + by)


def _recall(scene: Scene, on: int) -> Scene:
    """In the middle, upright and at half the canvas's size, wherever it had got to."""
    fresh = sc.add_object(Scene(scene.size), scene.find(on).sprite, "").objects[0]
    scene = sc.scale_object(sc.move_object(scene, on, fresh.centre), on, fresh.scale)
    return sc.rotate_object(scene, on, 0)


def _as_backdrop(scene: Scene, on: int) -> Scene:
    backdrop = sc.Backdrop("picture", picture=scene.find(on).sprite)
    return sc.set_backdrop(sc.delete_object(scene, on), backdrop)


def _move(x: int, y: int, scene: Scene, on: int) -> Scene:
    centre = scene.find(on).centre
    return sc.move_object(scene, on, (centre[0] + x, centre[1] + y))


def _scale(factor: float, scene: Scene, on: int) -> Scene:
    item = scene.find(on)
    least = _SMALLEST_GROWN / max(item.sprite.size) if factor > 1 else 0
    return sc.scale_object(scene, on, max(item.scale * factor, least))


def _turn(degrees: float, scene: Scene, on: int) -> Scene:
    return sc.rotate_object(scene, on, scene.find(on).angle + degrees)


def _fade(by: float, scene: Scene, on: int) -> Scene:
    return sc.fade_object(scene, on, round(scene.find(on).opacity + by, 2))


_NUDGES = [ObjectEdit(f"Nudge {key}", key, partial(_move, *by)) for key, by in _DIRECTIONS.items()]
_HELD = (
    *(
        ObjectEdit(f"Move {key}", f"Shift+{key}", partial(_move, x * _FAR, y * _FAR))
        for key, (x, y) in _DIRECTIONS.items()
    ),
    ObjectEdit("Larger", ("+", "="), partial(_scale, _GROWTH)),
    ObjectEdit("Smaller", "-", partial(_scale, 1 / _GROWTH)),
    ObjectEdit("Turn Clockwise", "]", partial(_turn, _TURN)),
    ObjectEdit("Turn Anticlockwise", "[", partial(_turn, -_TURN)),
    ObjectEdit("Fade Out", "T", partial(_fade, -_FADE)),
    ObjectEdit("Fade In", "Shift+T", partial(_fade, _FADE)),
)
EDITS = (
    ObjectEdit("Flip Left to Right", "F", sc.flip_object, "flip-horizontal"),
    ObjectEdit("Flip Upside Down", "Shift+F", partial(sc.flip_object, vertically=True)),
    ObjectEdit("Bring Forward", "Ctrl+]", partial(_reorder, 1), "arrange-bring-forward"),
    ObjectEdit("Send Backward", "Ctrl+[", partial(_reorder, -1), "arrange-send-backward"),
    ObjectEdit("Bring Back to the Middle", "G", _recall),
    ObjectEdit("Hide or Show", "H", _hide_or_show, "eye-off-outline"),
    ObjectEdit("Duplicate", "Ctrl+D", sc.duplicate_object, "content-duplicate"),
    ObjectEdit("Use as the Backdrop", "", _as_backdrop, "wallpaper"),
    ObjectEdit("Delete", "Del", sc.delete_object, "trash-can-outline"),
)


def object_actions(
    owner: QWidget, composition: Composition, plain_arrows: bool = True
) -> list[QAction]:
    """Undo, redo, then the keys. Without `plain_arrows`, arrows move an object only with Shift."""
    undo = action(owner, "Undo", composition.undo, "Ctrl+Z")
    redo = action(owner, "Redo", composition.redo, ("Ctrl+Shift+Z", "Ctrl+Y"))
    held = [*(_NUDGES if plain_arrows else ()), *_HELD]
    edits = [_entry(owner, composition, each, held=True) for each in held]
    edits += [_entry(owner, composition, each, held=False) for each in EDITS if each.keys]

    def refresh() -> None:
        undo.setEnabled(bool(composition.history.past) or composition.dragging)
        redo.setEnabled(bool(composition.history.future))
        for each in edits:
            each.setEnabled(composition.selected is not None)

    keep_fresh(refresh, composition.changed, composition.selected_changed)
    return [
        undo,
        redo,
        action(owner, "Select the Next Object", partial(_select, composition, 1), "S"),
        action(owner, "Select the Previous Object", partial(_select, composition, -1), "Shift+S"),
        *edits,
    ]


def _entry(owner: QWidget, composition: Composition, edit: ObjectEdit, held: bool) -> QAction:
    run = partial(composition.change_selected, edit.change, held)
    return action(owner, edit.text, run, edit.keys)


def _select(composition: Composition, by: int) -> None:
    ids = [item.id for item in composition.scene.objects]
    if composition.selected in ids:
        composition.select(ids[(ids.index(composition.selected) + by) % len(ids)])
    elif ids:
        composition.select(ids[0 if by > 0 else -1])
