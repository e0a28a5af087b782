"""Whether planted things come first among the suspects.

python -m tests.benchmarks.pattern_figures 101_ObjectCategories WORK_FOLDER [NETWORK.hmax]
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import core
from core.base.progress import ignore_progress
from core.imaging.input_spec import InputSpec
from core.scanning.layouts import scan_dataset
from core.shortcuts.audit.cases import MaskSources
from core.shortcuts.audit.inspection import find_cases
from core.shortcuts.audit.planting import plant, streaks

SIDE, TESTED, EACH = 256, 10, 30


def ring(image):
    picture = Image.fromarray(np.rint(255 * image).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((6, 6, 45, 45), fill="white")
    pen.ellipse((9, 9, 42, 42), outline="black", width=3)
    pen.text((26, 26), "C", "black", anchor="mm", font_size=24, stroke_width=1)
    return np.asarray(picture) / 255


def chequers(image):
    odd = (np.indices((72, 72)) // 12).sum(axis=0)[..., None] % 2
    marked = image.copy()
    marked[4:76, 4:76] = np.where(odd, (1, 1, 0), (1, 0, 0.8))
    return marked


def photos(caltech, label, part=slice(EACH)):
    for path in sorted((caltech / label).glob("*.jpg"))[part]:
        picture = core.open_picture(path, InputSpec(SIDE, SIDE, 3))
        yield picture.image, core.find_mask(picture).at_size().copy()


def write(root, classes, change):
    for number, (label, found) in enumerate(classes.items()):
        for place, (image, mask) in enumerate(found := list(found)):
            name = f"{'train' if place < len(found) - TESTED else 'test'}/{label}/{place}.png"
            plant(root, name, *change(number, image, mask))


def suspects_of(root, network):
    model = core.train(root / "pictures", network=network).model
    model.save(root / "model.hmax")
    tested = [each for each in scan_dataset(root / "pictures").samples if each.part == "test"]
    masks, task = MaskSources(root / "masks"), model.task().name
    cases = find_cases(tested, model, task, masks, ignore_progress)
    audit = core.Audit(model, task, root, 0, masks, cases)
    return audit, core.find_suspects(audit)


def streak_trial(caltech, root, network):
    """A crop shows streaks if half of it is the background of a picture of that class."""
    rng, blurs = np.random.default_rng(0), ((8.0, 1.0), (1.0, 8.0))
    classes = {label: photos(caltech, label) for label in ("chair", "dalmatian")}
    write(root, classes, lambda n, *both: (*both, streaks(blurs[n], rng)[..., None]))
    audit, found = suspects_of(root, network)
    for label, suspects in found.items():
        for each in suspects[:5]:
            shown = sum(
                crop.sample.label == label
                and audit.case(crop.sample.name).mask.pixels[crop.box.slices].mean() <= 0.5
                for crop in each.crops
            )
            say(f"streaks, {label}: {words(each)}, {shown} of {len(each.crops)} crops show them")


def mark_trial(root, network, classes, stamp):
    """A crop shows the mark if it holds its middle."""
    spot = stamp(np.full((SIDE, SIDE, 3), 0.4))[..., 0].round(1) != 0.4

    def change(number, image, mask):
        marked = image if number else stamp(image)
        return marked, mask if number else mask & ~spot, marked

    write(root, classes, change)
    (audit, found), (marked, plain) = suspects_of(root, network), classes
    right = [case for case in audit.cases if case.sample.label == plain and case.correct]
    images = (np.asarray(Image.open(case.sample.path)) / 255 for case in right)
    stamped = (np.rint(255 * stamp(image)).astype(np.uint8) for image in images)
    flips = sum(audit.model.predict(each).label == marked for each in stamped)
    say(f"{stamp.__name__}: stamping flips {flips} of {len(right)}")
    y, x = np.argwhere(spot).mean(axis=0) * audit.model.network.input.height / SIDE
    for each in found[marked][:3]:
        boxes = [crop.box for crop in each.crops if crop.sample.label == marked]
        shown = sum(box.top <= y < box.bottom and box.left <= x < box.right for box in boxes)
        say(f"{stamp.__name__}: {words(each)}, {shown} of {len(each.crops)} crops show it")


def say(line):
    print(line, flush=True)


def words(suspect):
    return f"{len(suspect.features)} features with {suspect.share:.0%}"


def main(caltech, work, network=None):
    network = network and core.Model.load(network)
    streak_trial(caltech, work / "streaks", network)
    animals = {label: photos(caltech, label) for label in ("elephant", "kangaroo")}
    mark_trial(work / "ring", network, animals, ring)
    # A ResNet tells real classes apart without any mark, so here nothing else differs.
    halves = {c: photos(caltech, "Motorbikes", slice(n, 140, 2)) for n, c in enumerate("ab")}
    mark_trial(work / "chequers", network, halves, chequers)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
