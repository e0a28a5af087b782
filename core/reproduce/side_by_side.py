"""Section V-B, last test: a chair beside a dalmatian, each of which should get its own colour."""

from pathlib import Path

import numpy as np
from PIL import Image

from core.arrays import Floats
from core.images import network_input, open_picture
from core.model import Model
from core.network.rules import RULES
from core.progress import OnProgress, tracked
from core.reproduce.material import CLASSES, held_out
from core.reproduce.row import Row
from core.workers import map_in_workers

_SIDE, _WIDTH, _HEIGHT = 256, 128, 170


def rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    """Each pair is shown twice, with the chair on the left and on the right."""
    photos = held_out(caltech, model)
    chairs, dogs = ([each.path for each in photos.of_class(label)] for label in CLASSES)
    jobs = [(*pair, left) for pair in zip(chairs, dogs, strict=False) for left in (True, False)]
    results = map_in_workers(_told_apart, jobs, model)
    counts = np.sum(list(tracked(results, "Chair beside dalmatian", len(jobs), progress)), axis=0)
    return [
        Row(
            "Chair beside dalmatian (section V-B)",
            f"The chair's half is red and the dalmatian's blue, {rule} rule",
            f"{count} of {len(jobs)}",
            count / len(jobs),
            "shown by example" if rule == "paper" else "",
        )
        for rule, count in zip(RULES, counts.tolist(), strict=True)
    ]


def beside(left: Path, right: Path) -> Floats:
    canvas = Image.new("RGBA", (_SIDE, _SIDE), (128, 128, 128))
    for x, path in ((0, left), (_WIDTH, right)):
        photo = Image.fromarray(open_picture(path).rgba)
        photo = photo.resize((_WIDTH, _HEIGHT), Image.Resampling.LANCZOS)
        canvas.alpha_composite(photo, (x, (_SIDE - _HEIGHT) // 2))
    return network_input(np.asarray(canvas))


def _told_apart(job: tuple[Path, Path, bool], model: Model) -> list[bool]:
    chair, dog, chair_left = job
    image = beside(chair, dog) if chair_left else beside(dog, chair)
    maps = (model.explain(image, rule, classes=CLASSES).pixels for rule in RULES)
    halves = (np.hsplit(pixels, 2)[:: 1 if chair_left else -1] for pixels in maps)
    return [bool(of_chair.sum() > 0 > of_dog.sum()) for of_chair, of_dog in halves]
