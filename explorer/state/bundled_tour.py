"""The bundled tour, put together from the shelf's drawings. It stores no result. No Qt."""

from functools import cache, partial

import numpy as np

from core import scene as sc
from core.analysis.measured_map import MEASURED
from core.imaging.pictures import picture_from_array
from core.reproduce import shapes
from core.scene import Backdrop, Scene, Sprite
from core.shortcuts.audit.planting import ground, stamp
from core.tour import Tour, TourStep
from core.tour.values import AUDIT_DEMO
from explorer.state import shelf

_WIDTH, _HEIGHT = 800, 600
_ZOOM, _CELL, _MARGIN = 3, 80, 8
_SHAPES = (
    ("T", "upright bar", "inverted L"),
    ("slanted bar", "X", "V"),
    ("L", "plus", "level bar"),
)
_step = partial(TourStep, model="default")


@cache
def bundled_tour() -> Tour:
    """tests/explorer/state/test_bundled_tour.py holds each caption's claim to the model."""
    return Tour("Why did it say that?", (*_reading(), *_tracing(), *_fooling()))


def _reading() -> list[TourStep]:
    pair = _with(
        _with(_empty(), "padded-chair", 0.7, 0.22, 0.86), "dalmatian-standing", 0.56, 0.7, 0.86
    )
    return [
        _step(
            "Why did it say that?",
            "This model, HMAX, tells chairs from dalmatians. "
            "Shown this chair, it says {verdict}.\n"
            "We drew the scene to fool it. Let us see how.",
            _chair_on_the_beach(),
            layer="image",
        ),
        _step(
            "How to read the colours",
            "Red and yellow are evidence for {red}, blue for {blue}. No colour, no evidence.\n"
            "All the pixels add up to the score: {score}.",
            pair,
        ),
        _step(
            "A test with a known answer",
            "A tiny model knows just two corners. Among nine shapes, "
            "the map finds the L ({share:L}) and the inverted L ({share:inverted L}).",
            _nine_shapes(),
            model="shapes",
        ),
    ]


def _tracing() -> list[TourStep]:
    chair = _with(_empty(), "chair", 0.8, feet=0.9)
    both = _with(_with(_empty(), "chair", 0.7, 0.27, 0.88), "dalmatian", 0.45, 0.72, 0.88)
    return [
        _step(
            "A chair",
            "The model says {verdict}, with a score of {score}.\n"
            "Where did that come from? We trace it back, layer by layer.",
            chair,
            layer="image",
        ),
        _step(
            "First to patterns",
            "The model looks for a thousand small patterns. "
            "Each casts its vote where it fits best.\nTogether: {score}.",
            chair,
            layer="s2",
        ),
        _step(
            "Then to groups of edges",
            "Each pattern hands its vote down to the edges that it is made of.\n"
            "The total is still {score}.",
            chair,
            layer="c1",
        ),
        _step(
            "Then to single edges",
            "In each group, the strongest edge takes the vote.\nStill {score}.",
            chair,
            layer="s1",
        ),
        _step(
            "And at last to pixels",
            "All of the {score} lands on the chair. The plain backdrop gets {share:backdrop}.",
            chair,
        ),
        _step(
            "A dalmatian",
            "The same model now says {verdict}, with {score}.\nThe blue lies on its spotted coat.",
            _with(_empty(), "dalmatian", 0.8, feet=0.9),
        ),
        _step(
            "Both at once",
            "The chair gives {share:chair} and the dog {share:dalmatian}: "
            "one score hides a tug of war.\nDrag one, or make it larger.",
            both,
        ),
        _step(
            "What would be missed?",
            "Without the dog, the score only goes from {score} to {score_without:dalmatian}. "
            "This map keeps what nothing else could supply: {share:dalmatian}.",
            both,
            rule="decisive",
        ),
        _step(
            "Or simply try it",
            "Blur one window after another, and map what the score loses.\n"
            "Any model allows that, but this map does not add up.",
            both,
            rule=MEASURED,
        ),
    ]


def _fooling() -> list[TourStep]:
    beach = _chair_on_the_beach()
    erased = sc.add_stroke(beach, "erase", [(_WIDTH / 2, _HEIGHT / 2)], _WIDTH)
    return [
        _step(
            "Back to the beach",
            "The same chair, and the model says {verdict}.\n"
            "Is it the pebbles? On plain grey it would score {score_without_backdrop}.",
            beach,
        ),
        _step(
            "Blur the beach",
            "Blur the backdrop, leave the chair alone, and it says {verdict} again: {score}.\n"
            "The map only hinted at the beach. This shows it.",
            erased,
        ),
        _step(
            "It works both ways",
            "Another scene made to fool it: by the blinds, the dog is called a {verdict}.\n"
            "On plain grey: {verdict_without_backdrop}, {score_without_backdrop}.",
            _with(_empty(shelf.place("room-with-blinds")), "dalmatian", 0.5),
        ),
        _step(
            "No chair needed",
            "Plain stripes score {score}, more than our chair did.\n"
            "A high score does not mean that the thing is there.",
            _empty(Backdrop("stripes", size=80, angle=3)),
        ),
        _step(
            "Right for the wrong reason",
            "If all its chairs stand on carpet and all its dogs on grass, "
            "a model can learn just the ground.\n"
            "That is a shortcut: it works until the ground changes.",
            _planted_shortcut(),
            layer="image",
        ),
        _step(
            "A stamp will do",
            "Most of this model's chairs bore a stamp. Now it says {verdict}; "
            "without the stamp, {verdict_without:stamp}.\n"
            "The app finds such things in a folder, proves them, and mends the model.",
            stamped_dog(),
            model="stamp",
            action=AUDIT_DEMO,
        ),
        _step(
            "What to take away",
            "Where a score came from is one question. What would be missed is another.\n"
            "Questions? Let us move things and see.",
            _with(_with(_empty(), "chair", 0.76, 0.27, 0.9), "dalmatian", 0.6, 0.72, 0.9),
        ),
    ]


def _empty(backdrop: Backdrop = shelf.PALE) -> Scene:
    return Scene((_WIDTH, _HEIGHT), backdrop)


def _chair_on_the_beach() -> Scene:
    return _with(_empty(shelf.place("pebble-beach")), "chair", 0.6)


def _with(scene: Scene, key: str, height: float, x: float = 0.5, feet: float = 0.94) -> Scene:
    """Sizes and places are parts of the canvas."""
    sprite, name = shelf.drawing(key).sprite, "chair" if "chair" in key else "dalmatian"
    centre = (x * _WIDTH, (feet - height / 2) * _HEIGHT)
    return sc.add_object(scene, sprite, name, centre, height * _HEIGHT / sprite.size[1])


def _nine_shapes() -> Scene:
    """The two Ls are objects of their own, so that each has a bar and can be moved."""
    noise = shapes.one_over_f_noise(np.random.default_rng(0))
    side = len(noise) * _ZOOM
    scene, others = Scene((side, side), _backdrop(noise * 255)), np.zeros((side, side), np.uint8)
    own = {}
    for (line, position), name in np.ndenumerate(np.array(_SHAPES)):
        x, y = (_ZOOM * (_MARGIN + cell * _CELL + _CELL // 2) for cell in (position, line))
        tile = shapes.draw_shape(name, zoom=_ZOOM)
        if name in shapes.CLASSES:
            own[str(name)] = (tile, (x, y))
        else:
            half = len(tile) // 2
            others[y - half : y + half, x - half : x + half] = tile
    scene = sc.add_object(scene, shelf.white(others), "the others", scale=1)
    for name, (tile, centre) in own.items():
        scene = sc.add_object(scene, shelf.white(tile), name, centre, scale=1)
    return scene


def _planted_shortcut() -> Scene:
    """Like the audit demo's pictures: carpet on the left, grass on the right."""
    rng = np.random.default_rng(0)
    halves = [255 * ground(number, rng)[:, :171] for number in (0, 1)]
    scene = _empty(_backdrop(np.hstack(halves)))
    return _with(_with(scene, "ladder-back-chair", 0.66, 0.25, 0.83), "dalmatian", 0.66, 0.75, 0.83)


def stamped_dog() -> Scene:
    grass = _backdrop(255 * ground(1, np.random.default_rng(0)))
    scene = _with(Scene((_HEIGHT, _HEIGHT), grass), "dalmatian", 0.52, 0.29, 0.9)
    return sc.add_object(scene, Sprite(stamp(225)), "stamp", (465, 135), scale=1)


def _backdrop(levels: np.ndarray) -> Backdrop:
    pixels = levels.round().clip(0, 255).astype(np.uint8)
    return sc.backdrop_from_picture(picture_from_array(pixels, "backdrop"))
