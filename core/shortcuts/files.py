"""Saving a search for shortcuts, and its marks as masks."""

import re
from collections import Counter, deque
from pathlib import Path

from core.base.errors import FileError, PathLike
from core.base.files import make_folder
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.snapshots import SnapshotFormat
from core.base.workers import map_in_workers
from core.data.datasets import Sample
from core.masks.files import save_mask
from core.masks.mask import resized
from core.model.model import Model, model_digest
from core.shortcuts.findings import Shortcuts
from core.shortcuts.intervention import Intervention, Photo

SHORTCUTS_FORMAT = SnapshotFormat("shortcuts", Shortcuts, 1, Model)


def save_shortcuts(shortcuts: Shortcuts, path: PathLike) -> None:
    """Write all but the model, whole or not at all. Raises `SaveError`."""
    SHORTCUTS_FORMAT.save(shortcuts, path, model_digest)


def load_shortcuts(path: PathLike, model: Model) -> Shortcuts:
    """The findings as they were made. Raises `FileError` for an unusable file or another model."""

    def find(digest: str) -> Model:
        if digest != model_digest(model):
            raise FileError(
                path, "holds the findings of another model; give the one that was tested"
            )
        return model

    return SHORTCUTS_FORMAT.load(path, find)


def save_masks(
    shortcuts: Shortcuts, folder: PathLike, progress: OnProgress = ignore_progress
) -> None:
    """For each mark, `<id>/<class>/<stem>.png` at each picture's size, white on the mark.

    Where two pictures of a class have one stem, the rest of their names tell them apart.
    """
    for finding in (each for each in shortcuts if each.kind == "mark"):
        stems = Counter((each.label, each.path.stem.casefold()) for each in finding.samples)
        jobs = []
        for sample in finding.samples:
            alone = stems[sample.label, sample.path.stem.casefold()] == 1
            stem = sample.path.stem if alone else _flat(sample.name)
            jobs.append((sample, Path(folder, finding.id, _flat(sample.label), f"{stem}.png")))
        results = map_in_workers(_save_mask, jobs, finding.intervention)
        deque(tracked(results, "Writing the masks", len(jobs), progress), 0)


def _flat(name: str) -> str:
    """As one file name: a table may give a class any text."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.+$', "_", name)


def _save_mask(job: tuple[Sample, Path], intervention: Intervention) -> None:
    sample, path = job
    if (photo := Photo.if_readable(sample)) and (region := intervention.region(photo)) is not None:
        make_folder(path.parent)
        save_mask(resized(region, *photo.size), path)
