"""A dalmatian's head, about 400 units wide, with the origin where it meets the neck."""

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas, mix
from resources.drawing.coat import LINE, SHADOW, Markings, Part, paint_part
from resources.drawing.curves import blob, curve, oval

BLACK, MOUTH, TONGUE = "#1b191f", "#4a1f29", "#ec8590"

SKULL = (
    "150,50 200,30 260,32 310,60 335,120 332,190 305,245 262,281 215,280 150,284 "
    "90,286 52,268 36,236 42,204 72,178 104,152 113,122 122,84"
)
JAW = "78,280 86,318 108,342 150,344 205,320 262,286 305,245! 240,230"
UPPER_LIP = "68,264 88,282 130,286 176,270 212,246 238,228"
FRECKLES = [
    (196, 58, 9), (236, 62, 6), (166, 76, 5), (262, 178, 11), (286, 222, 9), (228, 190, 6),
    (262, 252, 7), (186, 206, 5), (272, 96, 8), (150, 176, 4), (160, 232, 4),
]  # fmt: skip


def turned_head(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    """In three-quarter view, facing left and panting."""
    with canvas.placed(-260, -220):
        _ear(canvas, "172,42 128,42 92,70 70,122 74,168 94,186 122,150", "", markings, rng)
        shadows = [
            "160,92! 170,124 160,156 130,180! 154,140",
            "300,90 290,170 262,232 225,275 160,335! 240,330 350,240 350,100",
            "40,250! 100,266 160,256 214,226! 190,266 120,296 50,280",
        ]
        face = paint_part(canvas, Part([SKULL, JAW], shadows, spot_radius=0), markings, rng)
        _freckle(canvas, FRECKLES, face, markings, rng)
        if markings.eye_patch:
            canvas.fill("180,110 205,82 260,70 310,110 280,165 225,168 188,146", markings.spots)
        _open_mouth(canvas)
        _eye(canvas, 216, 126, 1.0, 1.0)
        _eye(canvas, 133, 120, 0.9, -0.66)
        canvas.stroke("192,94 210,84 234,88", LINE, [0.5, 4, 0.5], 0.7)
        canvas.stroke("126,92 138,84 152,90", LINE, [0.5, 3.5, 0.5], 0.7)
        with canvas.placed(72, 212, 1, -4):
            _nose(canvas, -6)
        near_ear = "266,38! 312,40 360,74 388,136 384,200 354,252 326,232 300,170 288,100"
        _ear(canvas, near_ear, "286,52 322,70 346,120 350,180", markings, rng)


def _open_mouth(canvas: Canvas) -> None:
    canvas.fill(
        "80,277! 100,285 134,286 176,270 212,246 234,231! 212,272 178,306 138,326 104,320 88,300",
        MOUTH,
    )
    tongue = "104,292! 136,292 170,284! 164,314 154,350 128,372 100,364 92,332"
    canvas.paint(canvas.mask(tongue, grow=2.4), "#8f3947")
    inside = canvas.fill(tongue, TONGUE)
    canvas.fill("90,280! 180,270! 170,300! 130,308 90,306!", "#b84a5e", 0.6, inside, blur=3)
    canvas.stroke("134,298 128,322 124,348", "#c25668", [3.5, 3, 0.5])
    canvas.stroke(UPPER_LIP, BLACK, [4, 5, 6, 5])
    canvas.stroke("66,236 68,264! 58,270 48,264", BLACK, [4, 4, 2])
    canvas.stroke("226,219 239,226 244,240", LINE, [0.5, 4.5, 0.5])
    for x, y in [(104, 250), (120, 244), (118, 260), (135, 254)]:
        canvas.fill(oval(x, y, 1.9, 1.9), LINE, 0.6)


def facing_head(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    """A puppy's, seen from the front."""
    with canvas.placed(0, -250):
        half = [(62, 38), (108, 76), (126, 140), (120, 204), (92, 254), (56, 292)]
        points = [(0, 28), *half, (0, 312), *((-x, y) for x, y in half[::-1])]
        skull = " ".join(f"{x},{y}" for x, y in points)
        shadows = ["-70,262! -30,284 0,272! 30,284 70,262! 50,310 -50,310"]
        face = paint_part(canvas, Part([skull], shadows, spot_radius=0), markings, rng)
        freckles = [
            (-30, 62, 9),
            (14, 50, 5),
            (44, 78, 10),
            (-92, 200, 9),
            (90, 206, 7),
            (4, 96, 4),
        ]
        _freckle(canvas, freckles, face, markings, rng)
        if markings.eye_patch:
            canvas.fill("26,130 48,98 100,88 128,140 100,186 48,180", markings.spots, within=face)
        tongue = "-21,274! 0,261! 21,274! 21,298 0,314 -21,298"
        canvas.paint(canvas.mask(tongue, grow=2.4), "#8f3947")
        canvas.fill(tongue, TONGUE)
        canvas.stroke("0,268 0,298", "#c25668", [3.5, 0.5])
        for mirror in (False, True):
            with canvas.placed(0, 0, mirror=mirror):
                _half_face(canvas, markings, rng)
        for side in (-1, 1):
            _eye(canvas, side * 58, 144, 1.12, side * 0.92)
        with canvas.placed(0, 214, 0.88):
            _nose(canvas, 0)


def _half_face(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    canvas.fill("24,140! 36,180 60,208 72,244! 76,208 50,178", SHADOW, 0.18, blur=1.5)
    canvas.stroke("0,236 0,258! 20,272 48,270 70,246", BLACK, [4, 5, 4.5, 2])
    canvas.stroke("62,238 72,243 78,253", LINE, [0.5, 4, 0.5])
    canvas.stroke("36,108 54,98 76,104", LINE, [0.5, 4, 0.5], 0.7)
    ear = "62,34! 112,38 160,74 184,136 174,196 146,228 122,196 108,136 94,80"
    _ear(canvas, ear, "90,48 124,68 146,116 148,170", markings, rng)


def _freckle(
    canvas: Canvas,
    places: list[tuple[int, int, int]],
    face: Image.Image,
    markings: Markings,
    rng: np.random.Generator,
) -> None:
    spots = [
        blob(rng, radius * rng.uniform(0.9, 1.3)) + rng.normal((x, y), 2.5)
        for x, y, radius in places
    ]
    canvas.paint(canvas.mask(*spots), markings.spots, within=face)


def _ear(
    canvas: Canvas, outline: str, fold: str, markings: Markings, rng: np.random.Generator
) -> None:
    canvas.paint(canvas.mask(outline, grow=3), mix(markings.spots, BLACK, 0.6))
    ear = canvas.fill(outline, markings.spots)
    if fold:
        sheen = mix(markings.spots, "#9a9cb4", 0.28)
        canvas.stroke(fold, sheen, [0.5, 13, 10, 0.5], within=ear)
        tip = curve(fold)[-1]
        for offset, radius in [((-22, 2), 5), ((12, 14), 6), ((-4, 36), 4), ((20, -22), 3)]:
            canvas.fill(blob(rng, radius, 0.16) + tip + offset, "#e9e7e6", within=ear)


def _eye(canvas: Canvas, x: float, y: float, size: float, stretch: float) -> None:
    """`stretch` foreshortens the eye; if negative, its outer corner is on the left."""
    with canvas.placed(x, y, size):
        lids = " ".join(
            f"{px * stretch},{py}{mark}"
            for px, py, mark in [
                (-23, 9, "!"), (-15, -10, ""), (2, -17, ""), (18, -9, ""), (26, 5, "!"),
                (14, 15, ""), (-4, 17, ""),
            ]
        )  # fmt: skip
        canvas.paint(canvas.mask(lids, grow=3.6), BLACK)
        eye = canvas.fill(lids, "#e4dcd6")
        wide = abs(stretch) ** 0.5
        canvas.fill(oval(-stretch, 0, 19 * wide, 19), "#45240f", within=eye)
        canvas.fill(oval(-stretch, 4, 15 * wide, 12.5), "#8c5226", within=eye)
        canvas.fill(oval(-stretch, -1, 12.5 * wide, 13), BLACK, within=eye)
        canvas.fill(oval(-6 * wide, -7, 4.8, 4.8), "white")
        canvas.fill(oval(6 * wide, 6, 2, 2), "white", 0.7)


def _nose(canvas: Canvas, turn: float) -> None:
    nose = canvas.fill("-40,-8 -26,-26 6,-30 36,-22 44,-2 28,20 -2,33 -30,18", "#2a272f")
    canvas.fill("-30,-14 -14,-24 12,-25 28,-17 2,-13", "#7d7c8c", 0.85, nose, blur=1.5)
    for side in (-1, 1):
        canvas.fill(oval(turn + side * 19 + 2, 4, 10, 7.5, -side * 20), "#09080b", within=nose)
