"""Measure the duplicate finder: `python -m tests.benchmarks.duplicate_figures CLASS_FOLDERS`."""

import io
import sys
import time
from collections import Counter

import numpy as np
from PIL import Image, ImageOps

from core.data.duplicates import fingerprint, group_duplicates
from core.imaging.pictures import load_image
from core.scanning.layouts import scan_dataset
from tests.core.imaging.scenery import picture_from_bytes

COPIES = 100


def resaved(image, quality=75):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return fingerprint(picture_from_bytes(file.getvalue(), "copy").image)


def groups_of(marks, **options):
    return group_duplicates(marks, [str(index) for index in range(len(marks))], **options)


def cropped(image, rng, most):
    trims = rng.uniform(0, most, 4) * (image.size * 2)
    return ImageOps.crop(image, tuple(round(trim) for trim in trims))


CHANGES = {
    "JPEG quality 30": lambda image, rng: resaved(image, 30),
    "half size": lambda image, rng: resaved(image.reduce(2)),
    "mirrored": lambda image, rng: resaved(ImageOps.mirror(image)),
    "up to 10% off each side": lambda image, rng: resaved(cropped(image, rng, 0.1)),
    "up to 20% off each side": lambda image, rng: resaved(cropped(image, rng, 0.2)),
}


def main(folder):
    samples = scan_dataset(folder).samples
    marks = [fingerprint(load_image(sample.path)) for sample in samples]
    start = time.process_time()
    groups = groups_of(marks)
    print(f"{len(marks)} pictures, {time.process_time() - start:.1f} s of processor time")
    print(Counter(samples[group[0]].label for group in groups))
    for group in groups:
        print(" ", *(samples[index].name for index in group))

    rng = np.random.default_rng(0)
    originals = rng.permutation(len(samples))[: COPIES * len(CHANGES)].tolist()
    kinds = (list(CHANGES) * COPIES)[: len(originals)]
    copies = [
        CHANGES[kind](Image.open(samples[index].path).convert("RGB"), rng)
        for kind, index in zip(kinds, originals, strict=True)
    ]
    group_of = {index: group for group in groups_of(marks + copies) for index in group}
    found = [
        kind
        for copy, (kind, index) in enumerate(zip(kinds, originals, strict=True), len(marks))
        if copy in group_of.get(index, ())
    ]
    for kind in CHANGES:
        print(f"{kind}: {found.count(kind)} of {kinds.count(kind)} found")


if __name__ == "__main__":
    main(sys.argv[1])
