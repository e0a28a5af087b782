"""Small scenes drawn by code, and random edits of them."""

import numpy as np

from core import scene as sc
from core.scene.attribution import owner_positions, parts
from core.scene.edits import extend_stroke
from core.scene.values import ModelMark
from core.tour import Tour, TourStep

SIZE = (160, 120)


def block(width=20, height=10, colour=(255, 0, 0)):
    return sc.Sprite(np.full((height, width, 4), (*colour, 255), np.uint8))


def ring(side=41):
    """With a soft edge, a hole, and colours that tell its sides apart."""
    y, x = np.mgrid[:side, :side] / (side - 1)
    alpha = np.clip((0.15 - np.abs(np.hypot(x - 0.5, y - 0.5) - 0.33)) * 20, 0, 1)
    return sc.Sprite((255 * np.dstack([x, y, 1 - x, alpha])).astype(np.uint8))


def with_object(sprite, centre=(80, 60), scale=1, scene=None):
    return sc.add_object(scene or sc.Scene(SIZE), sprite, "thing", centre, scale)


def sample_scene():
    """What tests/samples/scene-v1.hmaxscene holds: one of everything."""
    scene = sc.Scene(SIZE, sc.Backdrop("noise", (90, 120, 150), 6, 30, 0.5, 7), title="Café <b>")
    scene = sc.add_object(scene, ring(), "ring", (50.5, 60), 1.5)
    scene = sc.add_object(scene, block(), "block", (110, 40), 0.8)
    scene = sc.fade_object(sc.rotate_object(sc.flip_object(scene, 1), 1, 25), 2, 0.5)
    scene = sc.hide_object(sc.duplicate_object(scene, 2), 3)
    scene = sc.add_stroke(scene, "erase", [(90, 90), (150, 100)], 12)
    scene = sc.add_stroke(scene, "restore", [(120, 95)], 5)
    return sc.add_stroke(scene, "paint", [(20, 60), (80, 60)], 3, (0, 255, 0), on=1)


def sample_tour():
    """What tests/samples/tour-v1.hmaxtour holds."""
    other = sc.set_backdrop(sample_scene(), sc.Backdrop("picture", picture=ring()))
    first = TourStep("One", "It says {verdict}.", sample_scene())
    second = TourStep("Two", "{share:ring}", other, "shapes", "paper", "s2", "task", ("a", "b"))
    mark = ModelMark("mine", "0" * 64)
    third = TourStep("Three", "", other, own_model=mark, action="audit-demo")
    return Tour("A sample", (first, second, third))


def random_edit(scene, rng):
    def point():
        return tuple(rng.uniform(-30, np.array(scene.size) + 30))

    def pick(options):
        return options[rng.integers(len(options))]

    if not scene.objects:
        return with_object(ring(), point(), scene=scene)
    one = pick(scene.objects).id
    on, colour = pick([None, one]), tuple(rng.integers(256, size=3).tolist())
    kind = pick(["plain", "stripes", "dots", "noise", "picture"])
    backdrop = sc.Backdrop(kind, colour, rng.uniform(2, 40), rng.uniform(0, 360), 0.7, 1, ring())
    tool = pick(["erase", "paint", "restore"])

    def stroke():
        return sc.add_stroke(scene, tool, [point(), point()], rng.uniform(0, 25), colour, on)

    def extend():
        strokes = scene.strokes if on is None else scene.find(on).strokes
        return extend_stroke(scene, [point()], on) if strokes else stroke()

    return pick(
        [
            lambda: with_object(pick([ring(), block()]), point(), rng.uniform(0.2, 3), scene),
            lambda: sc.move_object(scene, one, point()),
            lambda: sc.move_object(scene, one, point()),
            lambda: sc.scale_object(scene, one, pick([0, 0.01, 0.3, 0.9, 1, 2.5, 9, 400])),
            lambda: sc.rotate_object(scene, one, pick([0, 90, rng.uniform(0, 360)])),
            lambda: sc.flip_object(scene, one, pick([False, True])),
            lambda: sc.fade_object(scene, one, rng.uniform(-0.1, 1.3)),
            lambda: sc.hide_object(scene, one, scene.find(one).visible),
            lambda: sc.reorder_object(scene, one, rng.integers(5)),
            lambda: sc.duplicate_object(scene, one),
            lambda: sc.delete_object(scene, one),
            lambda: sc.set_backdrop(scene, backdrop),
            *[stroke, extend] * 3,
        ]
    )()


def edit_history(seed, steps):
    """Each scene that a user would see while editing, undoing and redoing."""
    rng, history = np.random.default_rng(seed), [with_object(ring(), scale=2)]
    scene = history[0]
    for _ in range(steps):
        undoes = rng.random() < 0.15
        scene = history[rng.integers(len(history))] if undoes else random_edit(scene, rng)
        history.append(scene)
    return history


def ownership(scene, size=256):
    return np.array(parts(scene))[owner_positions(scene, (size, size))]
