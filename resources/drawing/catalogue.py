"""Every bundled drawing: its name, and how it is drawn."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from resources.drawing import chairs, dalmatians, indoors, outdoors, things
from resources.drawing.camera import Viewpoint
from resources.drawing.chairs import BEECH, CHERRY, TEAL, WALNUT, Build, draw_chair
from resources.drawing.coat import Markings
from resources.drawing.dalmatians import draw_dalmatian
from resources.drawing.solids import Finish

CUTOUT_SIDE, VARIETY_SIDE, VARIETY_COUNT = 600, 256, 12


def generator(key: str) -> np.random.Generator:
    """Each drawing has its own, so that adding one changes no other."""
    return np.random.default_rng(zlib.crc32(key.encode()))


@dataclass(frozen=True)
class Cutout:
    key: str
    title: str
    group: str
    draw: Callable[[np.random.Generator, int], Image.Image]


@dataclass(frozen=True)
class Place:
    key: str
    title: str
    draw: Callable[[np.random.Generator], Image.Image]


def _chair(key: str, title: str, design: chairs.Design, build: Build) -> Cutout:
    return Cutout(key, title, "Chairs", partial(draw_chair, design, build))


def _dalmatian(key: str, title: str, pose: dalmatians.Pose, markings: Markings) -> Cutout:
    return Cutout(key, title, "Dalmatians", partial(draw_dalmatian, pose, markings))


CUTOUTS = [
    _chair("chair", "Wooden chair", chairs.slat_back, Build()),
    _chair(
        "ladder-back-chair",
        "Ladder-back chair",
        chairs.ladder_back,
        Build(TEAL, BEECH, height=92, bars=3, view=Viewpoint(-17, 9)),
    ),
    _chair(
        "spindle-back-chair",
        "Spindle-back chair",
        chairs.spindle_back,
        Build(CHERRY, CHERRY, half_width=24, bars=6, view=Viewpoint(13, 8)),
    ),
    _chair(
        "padded-chair",
        "Padded chair",
        chairs.padded,
        Build(WALNUT, Finish("#b5483f"), view=Viewpoint(-18, 9)),
    ),
    _chair(
        "armchair",
        "Armchair",
        chairs.armchair,
        Build(WALNUT, Finish("#7d9a62"), half_width=28, bars=6, view=Viewpoint(15, 9)),
    ),
    _dalmatian("dalmatian", "Sitting dalmatian", dalmatians.sitting, Markings()),
    _dalmatian("dalmatian-portrait", "Dalmatian's head", dalmatians.portrait, Markings()),
    _dalmatian(
        "dalmatian-standing", "Standing dalmatian", dalmatians.standing, Markings(collar="#2f7fc1")
    ),
    _dalmatian(
        "dalmatian-puppy",
        "Dalmatian puppy",
        dalmatians.puppy,
        Markings(collar="#3a9a6a", eye_patch=True),
    ),
    Cutout("plant", "Potted plant", "Other things", things.plant),
    Cutout("ball", "Beach ball", "Other things", things.ball),
    Cutout("lamp", "Lamp", "Other things", things.lamp),
    Cutout("mug", "Mug", "Other things", things.mug),
]

PLACES = [
    Place("room-with-blinds", "Room with blinds", indoors.room_with_blinds),
    Place("pebble-beach", "Pebble beach", outdoors.pebble_beach),
    Place("lawn-with-fence", "Lawn with a fence", outdoors.lawn_with_fence),
    Place("studio", "Studio", indoors.studio),
]


def varied_chair(number: int) -> Image.Image:
    rng = generator(f"chair-{number}")
    designs = [chairs.slat_back, chairs.ladder_back, chairs.spindle_back, chairs.armchair]
    return draw_chair(designs[number % len(designs)], chairs.random_build(rng), rng, VARIETY_SIDE)


def varied_dalmatian(number: int) -> Image.Image:
    rng = generator(f"dalmatian-{number}")
    poses = [dalmatians.sitting, dalmatians.portrait, dalmatians.standing, dalmatians.puppy]
    pose = poses[number % len(poses)]
    picture = draw_dalmatian(pose, dalmatians.random_markings(rng), rng, VARIETY_SIDE)
    mirrored = number // len(poses) % 2
    return picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else picture
