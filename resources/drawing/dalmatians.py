"""Dalmatians in four poses, on a sheet 1,200 by 1,040 units. The generator places the spots."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from resources.drawing.canvas import Canvas, cut_out, mix
from resources.drawing.coat import LINE, Markings, Part, paint_part
from resources.drawing.curves import curve, oval, ribbon
from resources.drawing.heads import facing_head, turned_head

Pose = Callable[[Canvas, Markings, np.random.Generator], None]


def sitting(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    far_hind = "340,700 430,720 490,900 420,928 350,926 340,860"
    far_fore = (
        "222,500 210,570 216,660 226,760 225,825 226,872 212,904 188,922 184,948 225,958 268,950 "
        "279,915 278,870 287,820 286,770 306,660 300,540"
    )
    trunk = (
        "350,170 388,245 416,330 468,416 542,520 612,635 658,760 664,850 630,920 560,935 "
        "470,880 410,770 330,690 250,640 204,560 190,470 208,380 226,280"
    )
    near_fore = (
        "296,500 292,590 305,670 316,765 314,830 316,888 303,924 280,944 277,971 320,982 "
        "365,974 377,938 375,890 384,838 382,788 398,705 416,630 420,520"
    )
    haunch = (
        "580,670 510,672 456,708 440,768 470,838 516,892! 470,898 430,910 412,938 434,959 "
        "520,959 606,954 650,922 662,840 644,740"
    )
    body = Part(
        [trunk, near_fore, haunch],
        shadows=[
            "215,300! 390,230! 392,290 310,372 206,392!",
            "420,560! 440,640 500,664! 450,712 440,790 480,870! 400,790! 398,705",
            "196,540! 240,590 292,586! 306,690! 230,660",
            "470,838! 540,872 610,860 664,800! 660,900 600,905 516,892!",
        ],
        creases=[
            "296,520 292,590 305,676",
            "420,540 416,630 398,705 390,742",
            "580,676 510,672 456,708 440,768 470,838 516,892 580,900",
            "304,950 298,964 301,980",
            "336,952 332,966 335,981",
            "442,930 434,944 438,959",
            "470,932 463,946 466,960",
        ],
    )
    toes = ["210,928 204,942 207,956", "240,930 236,944 239,957"]
    for part in [
        _tail("630,890 710,900 772,860 796,786 782,712"),
        Part([far_hind], [far_hind], spot_radius=17, far=True),
        Part([far_fore], ["200,560! 310,560! 300,730! 214,660!"], toes, 15, far=True),
        body,
    ]:
        paint_part(canvas, part, markings, rng)
    _collar(canvas, "208,366 262,378 340,356 406,304", (256, 410), markings)
    with canvas.placed(312, 220, 0.86, rng.uniform(0, 6)):
        turned_head(canvas, markings, rng)


def standing(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    far_fore = (
        "272,540 272,640 276,720 274,790 268,845 266,890 252,920 230,936 228,958 266,966 "
        "308,958 319,925 320,885 329,845 332,790 352,700 380,600"
    )
    far_hind = (
        "684,540 680,620 708,696 760,765 778,815 770,880 758,918 736,936 734,958 770,965 "
        "810,958 821,915 832,850 845,790 826,750 812,690 830,560"
    )
    trunk = (
        "305,170 348,240 398,318 470,360 580,378 700,374 800,378 868,410 896,480 850,560 "
        "750,556 680,574 580,622 470,650 370,636 290,592 250,520 238,440 216,350 198,270"
    )
    near_fore = (
        "340,520 336,620 346,700 352,790 349,850 350,905 336,938 314,956 312,978 350,986 "
        "394,978 404,945 402,900 411,855 409,800 424,710 446,630 450,520"
    )
    near_hind = (
        "730,470 728,560 750,640 800,715 858,775 883,822 886,890 878,935 854,956 852,978 "
        "890,986 930,978 940,935 944,860 952,795 932,758 904,700 898,620 906,520 880,424"
    )
    body = Part(
        [trunk, near_fore, near_hind],
        shadows=[
            "190,290! 340,220! 346,270 286,338 206,362!",
            "452,560! 520,584 630,552 724,490! 730,580! 600,640 440,660!",
            "246,510! 290,560 336,566! 340,640! 270,600",
        ],
        creases=[
            "344,530 336,590 338,640",
            "452,540 448,610 440,656",
            "742,456 726,510 730,574",
            "338,958 332,971 335,985",
            "366,960 362,973 365,986",
            "878,958 872,971 875,985",
            "904,960 900,973 903,986",
        ],
    )
    for part in [
        _tail("850,420 950,424 1030,384 1078,308 1090,220"),
        Part([far_hind], creases=["760,940 754,952 757,964"], spot_radius=14, far=True),
        Part([far_fore], creases=["254,940 248,952 251,964"], spot_radius=14, far=True),
        body,
    ]:
        paint_part(canvas, part, markings, rng)
    _collar(canvas, "212,352 262,352 324,320 368,272", (246, 392), markings)
    with canvas.placed(272, 214, 0.8, rng.uniform(0, 8)):
        turned_head(canvas, markings, rng)


def portrait(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    bust = Part(
        ["350,170 386,245 410,320 452,400! 404,466 310,500 196,476! 206,380 226,280"],
        shadows=["215,300! 390,230! 392,290 310,372 206,392!"],
        spot_radius=13,
    )
    with canvas.placed(0, -40, 2):
        paint_part(canvas, bust, markings, rng)
        _collar(canvas, "206,376 262,388 340,366 407,314", (256, 420), markings)
        with canvas.placed(308, 222, 0.98, rng.uniform(2, 9)):
            turned_head(canvas, markings, rng)


def puppy(canvas: Canvas, markings: Markings, rng: np.random.Generator) -> None:
    haunch = "90,690 160,700 206,760 208,830 196,868! 236,880 254,910 232,934 170,936 90,920 60,800"
    toes = ["130,856 170,858 198,869", "226,906 232,920 229,934", "198,908 203,922 200,937"]
    trunk = (
        "-100,420 100,420 128,530 140,630 132,760 100,880 0,900 -100,880 -132,760 -140,630 -128,530"
    )
    leg = (
        "24,660 24,780 28,870 18,916 28,956 76,966 124,954 130,914 116,870 124,770 138,660! 90,620"
    )
    creases = ["30,680 24,780 28,870 18,916", "54,932 51,948 55,964", "94,932 97,948 93,964"]
    body = Part(
        [trunk, leg, _mirrored(leg)],
        shadows=[
            "-120,440! 120,440! 116,500 0,560 -116,500",
            "-28,710! 0,730 28,710! 24,800 28,900! -28,900! -24,800",
            "-26,770! 0,780 26,770! 28,900! -28,900!",
        ],
        creases=[*creases, *map(_mirrored, creases)],
        spot_radius=19,
    )
    with canvas.placed(500, 0):
        paint_part(canvas, _tail("170,830 256,800 300,730 300,640"), markings, rng)
        for side in (str, _mirrored):
            hind = Part([side(haunch)], creases=[*map(side, toes)], spot_radius=18, far=True)
            paint_part(canvas, hind, markings, rng)
        paint_part(canvas, body, markings, rng)
        _collar(canvas, "-120,484 -64,520 0,530 64,520 120,484", (0, 566), markings)
        with canvas.placed(0, 420, 1.25, rng.choice([-1, 1]) * rng.uniform(5, 10)):
            facing_head(canvas, markings, rng)


def _mirrored(path: str) -> str:
    return " ".join(word[1:] if word[0] == "-" else f"-{word}" for word in path.split())


def _tail(spine: str, girth: float = 44) -> Part:
    widths = np.array([1, 0.85, 0.72, 0.58, 0.42, 0.1]) * girth
    return Part([ribbon(curve(spine), widths)], spot_radius=16)


def _collar(canvas: Canvas, path: str, tag: tuple[float, float], markings: Markings) -> None:
    band = ribbon(curve(path), 25)
    canvas.paint(canvas.mask(band, grow=3), mix(markings.collar, LINE, 0.7))
    inside = canvas.fill(band, markings.collar)
    canvas.stroke(curve(path) + np.array([2, 10]), LINE, 9, 0.25, inside)
    x, y = tag
    canvas.stroke(f"{x},{y - 30} {x},{y - 12}", "#8a6420", 6)
    canvas.fill(oval(x, y, 18, 19), "#8a6420")
    canvas.fill(oval(x, y, 15, 16), "#f0bc45")
    canvas.fill(oval(x - 5, y - 6, 5, 3.5, -40), "#fff3c8")


def draw_dalmatian(
    pose: Pose, markings: Markings, rng: np.random.Generator, long_side: int
) -> Image.Image:
    canvas = Canvas(1200, 1040, long_side / 330)
    pose(canvas, markings, rng)
    return cut_out(canvas.image(), long_side)


def random_markings(rng: np.random.Generator) -> Markings:
    spots = "#4a2c20" if rng.random() < 0.2 else Markings.spots
    collar = str(rng.choice(["#d8453a", "#2f7fc1", "#3a9a6a", "#e39a2d"]))
    return Markings(spots, rng.uniform(0.9, 1.25), collar, eye_patch=rng.random() < 0.25)
