"""How good automatic outlines are: `python -m tests.benchmarks.outline_figures [PART ...]`.

The parts are `overlap`, `planted` and `gap`. They need the test data, and download the model.
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

from core.base.errors import MaskError
from core.base.workers import map_in_workers
from core.imaging.pictures import open_picture
from core.masks.automatic.outliner import Outliner
from core.masks.files import save_mask
from core.masks.search import find_mask
from core.reproduce import shortcuts
from core.reproduce.experiment import Laboratory
from core.shortcuts.audit.cases import summarise
from core.shortcuts.audit.running import run_audit
from core.training.options import TrainingOptions
from core.training.pipeline import train
from tests.benchmarks.harness import caltech_folder

TUNED = ("airplanes", "chair", "dalmatian", "Leopards")
APART = ("Motorbikes", "elephant", "kangaroo", "laptop")
PER_CLASS = 30


def photos(label, count=PER_CLASS):
    paths = sorted((caltech_folder() / label).glob("*.jpg"))
    return [paths[index] for index in np.random.default_rng(0).permutation(len(paths))[:count]]


def scored(path, outliner):
    """(overlap, cover, certainty). A picture that is left out scores nothing."""
    picture = open_picture(path)
    try:
        truth = find_mask(picture).pixels
    except MaskError:
        return None
    found = outliner.outline(picture)
    if found.outline is None:
        return 0, 0, 0
    pixels = found.outline.rasterise(*truth.shape[::-1])
    both = (pixels & truth).sum()
    return both / (pixels | truth).sum(), both / truth.sum(), found.certainty


def overlap():
    yield "DINOv2 must overlap 0.70 and cover 0.90. The goals: 0.85, 0.97, and 80% of the worst."
    for method, outliner in (("DINOv2", Outliner.load()), ("no download", Outliner())):
        for classes in (TUNED, APART):
            paths = [path for label in classes for path in photos(label)]
            rows = np.array([row for row in map_in_workers(scored, paths, outliner) if row])
            worst = np.argsort(rows[:, 0])[: round(len(rows) / 10)]
            early = np.isin(worst, np.argsort(rows[:, 2])[: len(rows) // 3]).mean()
            yield (
                f"{method}, {', '.join(classes)}: overlap {rows[:, 0].mean():.3f}, cover "
                f"{rows[:, 1].mean():.3f}, {(rows[:, 2] == 0).sum()} of {len(rows)} left out, "
                f"{early:.0%} of the worst tenth in the first third"
            )


def compared(pictures, classes, masks):
    """Audits of the held-out half, by true outlines and then by automatic ones."""
    model = train(pictures, classes, TrainingOptions()).model
    unseen = pictures / "test"
    yield "true", summarise(run_audit(unseen, model, masks=masks / "test"))
    yield "automatic", summarise(run_audit(unseen, model, auto_masks=Outliner.load()))


def planted():
    yield "With automatic outlines, 85% must be found where planted, and at most 5% in the control."
    for pair in shortcuts.PAIRS[:2]:
        for name, is_planted in (("planted", True), ("control", False)):
            with tempfile.TemporaryDirectory() as folder:
                root = Path(folder)
                shortcuts.write_planted(Laboratory(caltech_folder(), None), pair, is_planted, root)
                for kind, found in compared(root / "pictures", pair.classes, root / "masks"):
                    yield f"{pair.classes}, {name}, {kind}: {found.driven}, {_left_out(found)}"


def gap():
    yield "The two gaps must lie within 8 points. The goal: 3."
    for pair in shortcuts.PAIRS[:2]:
        with tempfile.TemporaryDirectory() as folder:
            pictures, masks = Path(folder, "pictures"), Path(folder, "masks")
            for label in pair.classes:
                for number, path in enumerate(photos(label, 2 * PER_CLASS)):
                    name = Path("test" if number < PER_CLASS else "train", label, path.name)
                    for root in (pictures, masks):
                        (root / name).parent.mkdir(parents=True, exist_ok=True)
                    (pictures / name).write_bytes(path.read_bytes())
                    save_mask(find_mask(open_picture(path)), (masks / name).with_suffix(".png"))
            for kind, found in compared(pictures, pair.classes, masks):
                yield f"{pair.classes}, {kind}: gap {100 * found.gap:.1f}, {_left_out(found)}"


def _left_out(summary):
    return f"{summary.without_mask} of {summary.pictures} left out"


if __name__ == "__main__":
    module = import_module(__spec__.name)  # By name, for the workers cannot import __main__.
    for part in sys.argv[1:] or ("overlap", "planted", "gap"):
        for line in getattr(module, part)():
            sys.stdout.write(f"{line}\n")
            sys.stdout.flush()
