"""Print the figures for an imported ImageNet network, on the test data's photos.

python -m tests.benchmarks.imagenet_figures MODEL [maps] [planted] [audit]
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

import core
from core.analysis.faithfulness import blurred_scores, box_sums, rectangles
from core.reproduce import shortcuts
from core.reproduce.experiment import Laboratory
from core.shortcuts.audit import wording
from tests.benchmarks.harness import at_least, caltech_folder, print_table

_TRAINED, _CHECKED, _AUDITED = 30, 15, 20
"""Photos of each class."""

# Model-labelled: ImageNet has no motorcycle, and Caltech101's leopards include their relatives.
MATCHES = {
    "airplanes": ("airliner", "warplane"),
    "chair": ("barber chair", "folding chair", "rocking chair", "throne"),
    "elephant": ("Indian elephant", "African elephant", "tusker"),
    "kangaroo": ("wallaby",),
    "laptop": ("laptop", "notebook"),
    "Leopards": ("leopard", "snow leopard", "jaguar", "cheetah"),
    "Motorbikes": ("moped", "motor scooter"),
}


def on_features(model, folder, classes):
    result = core.add_task(model, folder, classes, options=core.TrainingOptions(per_class=_TRAINED))
    return result.model.with_tasks([result.task]), result


def first_photos(classes, count):
    dataset = core.scan_dataset(caltech_folder(), classes)
    return replace(
        dataset, samples=tuple(s for c in dataset.classes for s in dataset.of_class(c)[:count])
    )


def beside(left, right):
    """As in the paper's figure, in colour."""
    canvas = Image.new("RGB", (256, 256), (128, 128, 128))
    for x, path in ((0, left), (128, right)):
        canvas.paste(Image.fromarray(core.open_picture(path).rgba).resize((128, 170)), (x, 43))
    return canvas


def prediction(model, path):
    """As `check_map` has it, without the 36 cells."""
    why = model.explain(path)
    boxes = rectangles(why.image.shape, np.random.default_rng(0))
    falls = why.score - np.array([*blurred_scores(model, why.image, boxes, None, why.classes)])
    return np.corrcoef(box_sums(why.pixels, boxes), falls)[0, 1]


def maps(imported):
    right, predictions = [], []
    for pair in shortcuts.PAIRS:
        model, result = on_features(imported, first_photos(pair.classes, 2 * _TRAINED), None)
        reds, blues = (
            [o.sample.path for o in result.outcomes if o.sample.label == c] for c in pair.classes
        )
        for red, blue in zip(reds, blues, strict=False):
            for way in (1, -1):
                halves = np.hsplit(model.explain(beside(*(red, blue)[::way])).pixels, 2)[::way]
                right.append(halves[0].sum() > 0 > halves[1].sum())
        by_class = [
            fmean(prediction(model, p) for p in paths[:_CHECKED]) for paths in (reds, blues)
        ]
        predictions += by_class
        print(f"{pair.classes}: {result.accuracy:.0%} right; prediction {np.round(by_class, 2)}")
    print_table(
        [
            at_least(f"Side by side, {sum(right)} of {len(right)}", fmean(right), 0.9, 1),
            at_least("Mean prediction", fmean(predictions), 0.55, 0.8),
        ]
    )


def planted(imported):
    pair = shortcuts.PAIRS[0]
    for name in ("Planted", "Control"):
        with tempfile.TemporaryDirectory() as folder:
            pictures, masks = Path(folder, "pictures"), Path(folder, "masks")
            shortcuts.write_planted(
                Laboratory(caltech_folder(), imported), pair, name == "Planted", Path(folder)
            )
            model, _ = on_features(imported, pictures, pair.classes)
            dataset = core.scan_dataset(pictures)
            unseen = replace(dataset, samples=tuple(s for s in dataset.samples if s.part == "test"))
            say(name, found := core.run_audit(unseen, model, masks=masks))
            if name == "Planted":
                say("Mended", core.mend(found, pictures).after)


def audit(imported):
    found = core.run_audit(first_photos(None, _AUDITED), imported, matches=MATCHES)
    say("All", found)
    for label in found.matches:
        say(label, found, label)
        cases = [case for case in found.cases if case.sample.label == label and case.evidence]
        answers = Counter(e.label for c in cases for e in c.side(False)[:8] if e.label != label)
        print("  Lends to it:", Counter(case.rival for case in cases).most_common(2))
        print("  Then taken for:", answers.most_common(3))


def say(name, found, label=None):
    summary = core.summarise(found, label=label)
    print(f"{name}: {wording.headline(summary)} {wording.of(summary.right)} right untouched.")
    print(f"  {wording.gap_sentence(summary)}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("maps", "planted", "audit"):
        {"maps": maps, "planted": planted, "audit": audit}[part](core.Model.load(sys.argv[1]))
