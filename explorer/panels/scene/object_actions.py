"""The keys and menu entries that edit a scene's objects."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from core import scene as sc
from core.scene import Scene, SceneObject
from explorer.session.composition import Change, Composition
from explorer.widgets.controls import action

_Entry = tuple[str, str | Sequence[str], Change]

_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_FAR, _GROWTH, _TURN, _FADE = 10, 1.06, 5, 0.1
_SMALLEST_GROWN = 8
"""Pixels. An object that was scaled to nothing grows back from here."""


def object_actions(
    owner: QWidget, composition: Composition, plain_arrows: bool = True
) -> list[QAction]:
    """Undo, redo, then the keys. Without `plain_arrows`, arrows move an object only with Shift."""
    undo = action(owner, "Undo", composition.undo, "Ctrl+Z")
    redo = action(owner, "Redo", composition.redo, ("Ctrl+Shift+Z", "Ctrl+Y"))
    held = [_entry(owner, composition, each, True) for each in _adjustments(plain_arrows)]
    edits = [_entry(owner, composition, each, False) for each in _EDITS]

    def refresh() -> None:
        undo.setEnabled(bool(composition.history.past) or composition.dragging)
        redo.setEnabled(bool(composition.history.future))
        for each in (*held, *edits):
            each.setEnabled(composition.selected is not None)

    composition.changed.connect(refresh)
    composition.selected_changed.connect(refresh)
    refresh()
    return [
        undo,
        redo,
        action(owner, "Select the Next Object", partial(_select, composition, 1), "S"),
        action(owner, "Select the Previous Object", partial(_select, composition, -1), "Shift+S"),
        *held,
        *edits,
    ]


def flip(scene: Scene, item: SceneObject) -> Scene:
    return sc.flip_object(scene, item.id)


def hide_or_show(scene: Scene, item: SceneObject) -> Scene:
    return sc.hide_object(scene, item.id, item.visible)


def duplicate(scene: Scene, item: SceneObject) -> Scene:
    return sc.duplicate_object(scene, item.id)


def delete(scene: Scene, item: SceneObject) -> Scene:
    return sc.delete_object(scene, item.id)


def forward(scene: Scene, item: SceneObject) -> Scene:
    return sc.reorder_object(scene, item.id, scene.objects.index(item) + 1)


def backward(scene: Scene, item: SceneObject) -> Scene:
    return sc.reorder_object(scene, item.id, scene.objects.index(item) - 1)


def _recall(scene: Scene, item: SceneObject) -> Scene:
    """In the middle, upright and at half the canvas's size, wherever it had got to."""
    fresh = sc.add_object(Scene(scene.size), item.sprite, item.name).objects[0]
    scene = sc.scale_object(sc.move_object(scene, item.id, fresh.centre), item.id, fresh.scale)
    return sc.rotate_object(scene, item.id, 0)


def _move(x: int, y: int, scene: Scene, item: SceneObject) -> Scene:
    return sc.move_object(scene, item.id, (item.centre[0] + x, item.centre[1] + y))


def _scale(factor: float, scene: Scene, item: SceneObject) -> Scene:
    least = _SMALLEST_GROWN / max(item.sprite.size) if factor > 1 else 0
    return sc.scale_object(scene, item.id, max(item.scale * factor, least))


def _turn(degrees: float, scene: Scene, item: SceneObject) -> Scene:
    return sc.rotate_object(scene, item.id, item.angle + degrees)


def _fade(by: float, scene: Scene, item: SceneObject) -> Scene:
    return sc.fade_object(scene, item.id, round(item.opacity + by, 2))


def _adjustments(plain_arrows: bool) -> list[_Entry]:
    near: list[_Entry] = [
        (f"Nudge {key}", key, partial(_move, x, y)) for key, (x, y) in _DIRECTIONS.items()
    ]
    far: list[_Entry] = [
        (f"Move {key}", f"Shift+{key}", partial(_move, x * _FAR, y * _FAR))
        for key, (x, y) in _DIRECTIONS.items()
    ]
    return [
        *(near if plain_arrows else ()),
        *far,
        ("Larger", ("+", "="), partial(_scale, _GROWTH)),
        ("Smaller", "-", partial(_scale, 1 / _GROWTH)),
        ("Turn Clockwise", "]", partial(_turn, _TURN)),
        ("Turn Anticlockwise", "[", partial(_turn, -_TURN)),
        ("Fade Out", "T", partial(_fade, -_FADE)),
        ("Fade In", "Shift+T", partial(_fade, _FADE)),
    ]


_EDITS: tuple[_Entry, ...] = (
    ("Flip Left to Right", "F", flip),
    ("Flip Upside Down", "Shift+F", lambda scene, item: sc.flip_object(scene, item.id, True)),
    ("Bring Forward", "Ctrl+]", forward),
    ("Send Backward", "Ctrl+[", backward),
    ("Bring Back to the Middle", "G", _recall),
    ("Hide or Show", "H", hide_or_show),
    ("Duplicate", "Ctrl+D", duplicate),
    ("Delete", "Del", delete),
)


def _entry(owner: QWidget, composition: Composition, entry: _Entry, held: bool) -> QAction:
    text, keys, change = entry
    return action(owner, text, partial(composition.change_selected, change, held), keys)


def _select(composition: Composition, by: int) -> None:
    ids = [item.id for item in composition.scene.objects]
    if composition.selected in ids:
        composition.select(ids[(ids.index(composition.selected) + by) % len(ids)])
    elif ids:
        composition.select(ids[0 if by > 0 else -1])
