"""Five kinds of chair. The generator chooses the grain, and `Build` everything else.

The chairs are broad and seen from low down, as in the photos that the bundled model learnt from.
It is undecided about a narrow chair seen from above.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from resources.drawing.camera import Viewpoint, photograph
from resources.drawing.solids import UP, Finish, Solid, beam, rod

OAK, WALNUT = Finish("#b57c48", 0.045), Finish("#74462c", 0.07)
CHERRY, BEECH = Finish("#9c4f2e", 0.055), Finish("#d2a066", 0.045)
TEAL, INK = Finish("#2f7480", 0.015), Finish("#3d3a42", 0.02, gloss=0.25)
SIDES = (-1, 1)


@dataclass(frozen=True)
class Build:
    """Sizes are in cm."""

    frame: Finish = OAK
    seat: Finish = OAK
    height: float = 89
    half_width: float = 24.5
    bars: int = 5
    view: Viewpoint = field(default_factory=Viewpoint)


Design = Callable[[Build], list[Solid]]


def slat_back(build: Build) -> list[Solid]:
    """Upright slats between two bowed rails."""
    top, reach = build.height - 3.6, build.half_width - 2
    slats = [
        beam([_on_back(x, y, reach) for y in (55, 64, 76, top)], 3.3, 1.1, build.frame, bevel=0.3)
        for x in np.linspace(-reach, reach, build.bars + 2)[1:-1]
    ]
    rails = [_back_rail(build, top, [7, 8.4, 7]), _back_rail(build, 55, [3.8])]
    return [*_joined_frame(build), *rails, *slats]


def ladder_back(build: Build) -> list[Solid]:
    """Level rails, one above another."""
    heights = np.linspace(59, build.height - 2.4, build.bars)
    return [*_joined_frame(build), *(_back_rail(build, y, [4.2, 5.8, 4.2]) for y in heights)]


def armchair(build: Build) -> list[Solid]:
    """The slatted chair with arms and a cushion."""
    wide, wood = build.half_width, build.frame
    parts = slat_back(replace(build, seat=wood))
    cloth = Finish(build.seat.colour, gloss=0)
    parts.append(beam([(0, 48, -13), (0, 48, 18)], 2 * wide - 6, 6, cloth, bevel=2.8))
    for side in SIDES:
        arm = [(side * (wide - 2), 68, -21), (side * wide, 68, 2), (side * wide, 67, 22)]
        parts.append(beam(arm, [3.6, 5.4, 6.4], 2.3, wood, bevel=0.7))
        parts.append(beam([(side * wide, 44, 18), (side * wide, 66, 18)], 3.4, 3.4, wood))
    return parts


def spindle_back(build: Build) -> list[Solid]:
    """A country chair: turned legs and spindles set into a thick seat."""
    wood, wide, top = build.frame, build.half_width, build.height - 4
    widths = np.array([1.75, 1.98, 2.1, 2.12, 1.95]) * wide
    parts = [beam([(0, 44, -19), (0, 44, 20)], widths, 3.8, build.seat, bevel=1.6)]
    turning = [2.8, 3.3, 4.2, 4.6, 2.8, 4.2, 3, 4.2, 4.5, 3.9, 3.2, 2.5, 3.3, 2.5, 2.1]
    for side in SIDES:
        for end in SIDES:
            leg = [(side * (wide - 6), 43, end * 13), (side * wide, 0, end * 20)]
            parts.append(rod(leg, turning, wood))
        x = side * (wide - 2.5)
        parts.append(rod([(x, 18, -17), (x, 18, 17)], [1.7, 3, 1.7], wood))
    parts.append(rod([(2.5 - wide, 18, 0), (wide - 2.5, 18, 0)], [1.7, 3, 1.7], wood, UP))
    for place in np.linspace(-1, 1, build.bars + 2):
        foot = (place * (wide - 5.5), 45, -17 + 2.5 * place**2)
        head = (place * (wide - 1.5), top, -28 + 4 * place**2)
        post = [2.6, 3.6, 2.3, 3.5, 3.2, 2.8, 2.4, 2]
        parts.append(rod([foot, head], post if abs(place) == 1 else [1.5, 2.2, 1.6, 1.3], wood))
    crest = [(-wide - 2, top, -22.6), (0, top + 1, -28), (wide + 2, top, -22.6)]
    return [*parts, beam(crest, [6.5, 9, 6.5], 2.6, wood, UP, bevel=1.1)]


def padded(build: Build) -> list[Solid]:
    """A dining chair with a stuffed seat and back."""
    wide, top = build.half_width, build.height - 4
    back = [(0, y, _lean(y) + 0.8) for y in np.linspace(61, top, 4)]
    return [
        *_joined_frame(replace(build, seat=build.frame)),
        _back_rail(build, build.height - 2, [4, 5, 4]),
        _back_rail(build, 58, [3.8]),
        beam(back, 2 * wide - 7.5, [4.5, 6.5, 4.5], build.seat, bevel=2.2),
        beam([(0, 48, -13), (0, 48, 18)], [2 * wide - 4, 2 * wide + 1], 6.5, build.seat, bevel=3),
    ]


def _lean(y: float) -> float:
    """How far back the posts are at a height: they rake above the seat and splay below it."""
    return -18 - (y - 40) ** 2 / (400 if y > 40 else 290)


def _on_back(x: float, y: float, reach: float) -> tuple[float, float, float]:
    return x, y, _lean(y) - 2.4 * (1 - (x / reach) ** 2)


def _back_rail(build: Build, y: float, heights: list[float]) -> Solid:
    reach = build.half_width - 2
    path = [_on_back(x, y, reach) for x in np.linspace(-reach, reach, 5)]
    return beam(path, heights, 2.1, build.frame, (0, 1, _lean(y + 1) - _lean(y)))


def _joined_frame(build: Build) -> list[Solid]:
    """Legs, back posts, aprons, stretchers and seat."""
    wood, front, rear = build.frame, build.half_width, build.half_width - 2
    widths = [2 * rear + 3, 2 * front + 4.6]
    parts = [beam([(0, 45, -17.5), (0, 45, 21)], widths, 2.8, build.seat, bevel=0.9)]
    for side in SIDES:
        post = [(side * rear, y, _lean(y)) for y in np.linspace(0, build.height, 7)]
        parts += [
            beam(post, [3, 3.7, 3.3], [3, 4.4, 2.8], wood),
            beam([(side * front, 0, 18), (side * front, 43, 18)], [2.9, 4.2], [2.9, 4.2], wood),
            beam([(side * rear, 40.5, -18), (side * front, 40.5, 18)], 2.2, 5.4, wood),
        ]
    rails = [(front, 40.5, 18.3, 5.4), (rear, 40.5, -18, 5.4), (front - 1, 16, 0, 2.4)]
    paths = [[(side * rear, 16, _lean(16)), (side * front, 16, 18)] for side in SIDES]
    parts += [beam(path, 1.8, 2.6, wood) for path in paths]
    return parts + [beam([(-x, y, z), (x, y, z)], tall, 1.9, wood, UP) for x, y, z, tall in rails]


def draw_chair(
    design: Design, build: Build, rng: np.random.Generator, long_side: int
) -> Image.Image:
    return photograph(design(build), build.view, rng, long_side)


def random_build(rng: np.random.Generator) -> Build:
    finishes = [OAK, WALNUT, CHERRY, BEECH, TEAL, INK]
    frame = finishes[rng.integers(len(finishes))]
    view = Viewpoint(rng.choice(SIDES) * rng.uniform(10, 22), rng.uniform(7, 11))
    seat = frame if rng.random() < 0.6 else BEECH
    return Build(
        frame, seat, rng.uniform(85, 94), rng.uniform(23, 27), int(rng.integers(3, 6)), view
    )
