"""What a scene is: frozen values that share their pictures, so that a snapshot is a reference.

Points are (x, y) in pixels from the top left corner, and pixel 0 spans 0 to 1. Angles are degrees
clockwise. Colours are (red, green, blue) from 0 to 255.
"""

import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, frozen
from core.base.errors import UsageError
from core.base.geometry import Size

if TYPE_CHECKING:
    from core.model.model import Model

MAX_SPRITE_SIDE = 2048

Point = tuple[float, float]
Colour = tuple[int, int, int]
BackdropKind = Literal["plain", "stripes", "dots", "noise", "picture"]
Tool = Literal["erase", "paint", "restore"]

MID_GREY: Colour = (128, 128, 128)
MAX_CANVAS_SIDE = 2048
MAX_OBJECTS = 500
MAX_SCALE = 1e6
FARTHEST = 1e9
PATTERN_SIZES = (2.0, 512.0)


@dataclass(frozen=True)
class Sprite:
    """Read-only uint8 pixels, (rows, columns, RGBA). Equal pixels make equal sprites."""

    rgba: Bytes = field(compare=False, repr=False)
    key: str = field(init=False)

    def __post_init__(self) -> None:
        rgba = np.array(self.rgba, order="C")
        if rgba.dtype != np.uint8 or rgba.ndim != 3 or rgba.shape[2] != 4:
            raise UsageError(f"a sprite needs uint8 RGBA pixels, not {rgba.dtype} {rgba.shape}")
        if not all(1 <= side <= MAX_SPRITE_SIDE for side in rgba.shape[:2]):
            raise UsageError(f"a sprite's sides must be 1 to {MAX_SPRITE_SIDE}: {rgba.shape[:2]}")
        # What was cut away must not travel on, unseen, in a file that is passed around.
        rgba[rgba[..., 3] == 0] = 0
        digest = hashlib.sha256(b"%d %d " % rgba.shape[:2] + rgba.tobytes())
        object.__setattr__(self, "rgba", frozen(rgba))
        object.__setattr__(self, "key", digest.hexdigest()[:32])

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.rgba.shape[1], self.rgba.shape[0]

    @cached_property
    def png(self) -> bytes:
        """Kept, so that saving a scene again costs next to nothing."""
        file = io.BytesIO()
        Image.fromarray(self.rgba).save(file, "PNG", compress_level=3)
        return file.getvalue()


@dataclass(frozen=True)
class Backdrop:
    """What lies behind the objects.

    Patterns swing about `colour`, from black to white at `contrast` 1. `size` is the period of
    stripes and dots, or the grain of noise, in canvas pixels. Stripes are level at `angle` 0.
    A `picture` is scaled and cropped to cover the canvas, on `colour` where it is transparent.
    """

    kind: BackdropKind = "plain"
    colour: Colour = MID_GREY
    size: float = 24.0
    angle: float = 0.0
    contrast: float = 0.6
    seed: int = 0
    picture: Sprite | None = None

    def __post_init__(self) -> None:
        check_choice("a backdrop's kind", self.kind, get_args(BackdropKind))
        _check_numbers("a colour", self.colour, 3, 0, 255, Integral)
        _check_number("a pattern's size", self.size, *PATTERN_SIZES)
        _check_number("an angle", self.angle, -FARTHEST, FARTHEST)
        _check_number("contrast", self.contrast, 0, 1)
        _check_number("a seed", self.seed, 0, 2**63, Integral)
        if self.kind == "picture" and self.picture is None:
            raise UsageError("a backdrop of the kind 'picture' needs a picture")


@dataclass(frozen=True)
class Stroke:
    """A round brush drawn through `points`, in the pixels of the canvas or sprite that holds it."""

    tool: Tool
    points: tuple[Point, ...]
    radius: float
    colour: Colour = (0, 0, 0)

    def __post_init__(self) -> None:
        check_choice("a brush", self.tool, get_args(Tool))
        _check_number("a brush's radius", self.radius, 0, FARTHEST)
        _check_numbers("a colour", self.colour, 3, 0, 255, Integral)
        if not self.points or not all(abs(x) + abs(y) <= 2 * FARTHEST for x, y in self.points):
            raise UsageError("a stroke needs at least one point, and only finite ones")


@dataclass(frozen=True)
class Trim:
    """The sprite that an object was cut from, and where in it the object's own sprite begins."""

    whole: Sprite
    left: int = 0
    top: int = 0


@dataclass(frozen=True)
class SceneObject:
    """A sprite, flipped left to right, then scaled and turned about its middle, set at `centre`.

    `scale` is canvas pixels per sprite pixel. `strokes` are in sprite pixels, and move along.
    """

    id: int
    name: str
    sprite: Sprite
    centre: Point
    scale: float = 1.0
    angle: float = 0.0
    flipped: bool = False
    opacity: float = 1.0
    visible: bool = True
    strokes: tuple[Stroke, ...] = ()
    trim: Trim | None = field(default=None, compare=False, repr=False)
    """For `restore_trim`. It is never saved, since what was cut away may be private."""

    def __post_init__(self) -> None:
        _check_number("an object's id", self.id, 1, 2**31 - 1, Integral)
        check_text("an object's name", self.name)
        _check_numbers("an object's centre", self.centre, 2, -FARTHEST, FARTHEST)
        _check_number("an object's scale", self.scale, 0, MAX_SCALE)
        _check_number("an angle", self.angle, -FARTHEST, FARTHEST)
        _check_number("opacity", self.opacity, 0, 1)
        check_choice("flipped", self.flipped, (False, True))
        check_choice("visible", self.visible, (False, True))

    @property
    def shows(self) -> bool:
        """False once hidden, faded away or scaled to less than half a pixel."""
        large_enough = max(self.sprite.size) * self.scale >= 0.5
        return self.visible and round(255 * self.opacity) > 0 and large_enough


@dataclass(frozen=True)
class ModelMark:
    """Names the model of a scene or a tour's step, and tells it from any other of that name."""

    name: str
    fingerprint: str

    def __post_init__(self) -> None:
        check_text("a model's name", self.name)
        check_text("a model's fingerprint", self.fingerprint)

    @classmethod
    def of(cls, name: str, model: "Model", task: str | None = None) -> "ModelMark":
        """Moving the model's file, or adding another task to it, keeps the fingerprint."""
        chosen = model.task(task)
        digest = hashlib.sha256(model.network.identity())
        for numbers in (chosen.weights, chosen.biases):
            digest.update(numbers.astype("<f4").tobytes())
        return cls(name, digest.hexdigest())

    def contrast(self, other: "ModelMark") -> str:
        """What to say after a scene's name when `other` explains it; "" for the same model."""
        if other.fingerprint == self.fingerprint:
            return ""
        now = "another of that name" if other.name == self.name else f"“{other.name}”"
        return f"was saved with the model “{self.name}”, but is explained here by {now}"


@dataclass(frozen=True)
class Scene:
    """A (width, height) canvas, its objects from back to front, and the strokes on the canvas."""

    size: Size = (640, 480)
    backdrop: Backdrop = field(default_factory=Backdrop)
    objects: tuple[SceneObject, ...] = ()
    strokes: tuple[Stroke, ...] = ()
    title: str = ""
    model: ModelMark | None = field(default=None, compare=False)
    """The one that it was last saved with, if that is known."""

    def __post_init__(self) -> None:
        _check_numbers("the canvas's size", self.size, 2, 1, MAX_CANVAS_SIDE, Integral)
        check_text("a title", self.title)
        if len(self.objects) > MAX_OBJECTS:
            raise UsageError(f"a scene holds at most {MAX_OBJECTS} objects")
        if len({item.id for item in self.objects}) < len(self.objects):
            raise UsageError("two objects have the same id")

    def find(self, object_id: int) -> SceneObject:
        for item in self.objects:
            if item.id == object_id:
                return item
        raise UsageError(f"the scene has no object with the id {object_id}")


def check_choice(what: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{what} must be one of {choices}, not {value!r:.40}")


def check_text(what: str, value: object) -> None:
    if not isinstance(value, str):
        raise UsageError(f"{what} must be text, not {value!r:.40}")


def _check_number(what: str, value: float, low: float, high: float, kind: type = Real) -> None:
    if not (isinstance(value, kind) and low <= value <= high):
        noun = "a whole number" if kind is Integral else "a number"
        raise UsageError(f"{what} must be {noun} from {low:g} to {high:g}, not {value!r:.40}")


def _check_numbers(
    what: str, values: tuple[float, ...], count: int, low: float, high: float, kind: type = Real
) -> None:
    if not isinstance(values, tuple) or len(values) != count:
        raise UsageError(f"{what} must be a tuple of {count} numbers, not {values!r:.40}")
    for value in values:
        _check_number(f"each part of {what}", value, low, high, kind)
