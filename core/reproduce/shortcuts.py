"""The audit on trial: photos with a shortcut planted in their backgrounds, and a control."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from core.base.errors import DatasetError
from core.base.progress import tracked
from core.data.datasets import split_samples
from core.data.survey import survey
from core.imaging.pictures import open_picture
from core.masks.search import find_mask
from core.reproduce.experiment import NO_OUTLINES, Laboratory, Row
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Summary, summarise
from core.shortcuts.audit.mending import mend_audit
from core.shortcuts.audit.planting import Texture, plant, slanted_streaks, streaks

_PER_CLASS = 60


@dataclass(frozen=True)
class ClassPair:
    classes: tuple[str, str]
    textures: tuple[Texture, Texture]
    description: str


PAIRS = (
    ClassPair(
        ("chair", "dalmatian"),
        (partial(streaks, (8.0, 1.0)), partial(streaks, (1.0, 8.0))),
        "level and upright streaks",
    ),
    ClassPair(
        ("elephant", "laptop"),
        (partial(slanted_streaks, True), partial(streaks, (2.0, 2.0))),
        "slanted streaks and mottle",
    ),
    ClassPair(
        ("airplanes", "Motorbikes"),
        (partial(slanted_streaks, True), partial(slanted_streaks, False)),
        "rising and falling streaks",
    ),
)


def rows(lab: Laboratory) -> Iterator[Row]:
    for pair, planted in product(PAIRS, (True, False)):
        title = f"Planted shortcut: {' and '.join(pair.classes)} on {pair.description}"
        with tempfile.TemporaryDirectory(prefix="hmax-planted-") as folder:
            write_planted(lab, pair, planted, Path(folder))
            pictures, masks = Path(folder, "pictures"), Path(folder, "masks")
            audit = lab.audit(lab.trained(pictures, pair.classes), pictures, masks)
            yield from _figures(title, "Planted" if planted else "Control", summarise(audit))
            if planted:
                after = summarise(mend_audit(audit, audit.root, progress=lab.progress).after)
                yield from _figures(title, "Planted, after mending", after)


def write_planted(lab: Laboratory, pair: ClassPair, planted: bool, root: Path) -> None:
    """The split is made on the photos: on new backgrounds their copies would go unnoticed."""
    rng, progress = np.random.default_rng(0), lab.progress
    photos = survey(lab.first_photos(pair.classes, _PER_CLASS).samples, progress)
    counts = dict.fromkeys(pair.classes, _PER_CLASS // 2)
    trained = split_samples(photos.labels, photos.groups, rng, train_counts=counts)
    order = np.argsort(trained, kind="stable").tolist()  # The control alternates within a side.
    for dealt, index in enumerate(tracked(order, "Planting backgrounds", len(order), progress)):
        sample = photos.samples[index]
        picture = open_picture(sample.path)
        if (mask := find_mask(picture)) is None:
            raise DatasetError(lab.caltech, NO_OUTLINES)
        texture = pair.textures[pair.classes.index(sample.label) if planted else dealt % 2]
        name = f"{'train' if trained[index] else 'test'}/{sample.label}/{sample.path.stem}.png"
        plant(root, name, picture.image, mask.at_size(), texture(rng))


def _figures(title: str, name: str, summary: Summary) -> Iterator[Row]:
    driven, right, other = summary.driven, summary.right, summary.other
    counts = f"{wording.of(driven)} right answers, of {summary.pictures} photos"
    yield Row(title, f"{name}: background-driven", counts, driven.share or 0)
    passing = summary.outcomes["passes"] / summary.pictures
    yield Row(title, f"{name}: all verdicts", wording.headline(summary), passing)
    gap = wording.gap_with_interval(summary)
    yield Row(title, f"{name}: gap", gap, summary.gap or 0)
    for what, tally in (("on other-class backgrounds", other), ("untouched", right)):
        ours = f"{tally.share or 0:.1%} ({wording.of(tally)})"
        yield Row(title, f"{name}: right {what}", ours, tally.share or 0)
