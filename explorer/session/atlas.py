"""The photos from which the window cuts every feature's crops."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.arrays import Bytes
from core.base.progress import OnProgress
from core.data.datasets import Sample, interleaved, locate_picture
from core.gallery.collection import Item
from core.gallery.scoring import GalleryClassifier
from core.model.model import Model
from core.model.network import Network
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import single_shot
from explorer.session.gallery import GalleryModel

if TYPE_CHECKING:  # Not needed at launch.
    from core.analysis.patterns.crops import Atlas

DELAY_MS = 300

_LEAST_PICTURES = 4
"""The best match among fewer says nothing of a feature."""
_HEAD_START = 600
"""Pictures that the gallery scores first."""
_MOST_TILES = 256


class _StoredAtlas:
    """An atlas, when each of its files was last modified, and the tiles lately cut from it."""

    def __init__(self, atlas: Atlas, modified: dict[Path, int]) -> None:
        self.atlas, self.modified = atlas, modified
        # Cutting them anew for every picture would double the window's work while browsing.
        self.tile = lru_cache(_MOST_TILES)(partial(_tile, atlas))


class AtlasModel(QObject):
    """Makes the model's atlas in the background, once a panel has asked for it.

    It draws on the open pictures, the test pictures, and the training pictures if they are in a
    known folder. Failing all those, it takes our own drawings.
    """

    changed = pyqtSignal()

    def __init__(self, gallery: GalleryModel, jobs: Jobs) -> None:
        super().__init__()
        self._gallery, self._jobs = gallery, jobs
        self.job: LongJob | None = None
        self._stored: _StoredAtlas | None = None
        self._tested: Sequence[Sample] = ()
        self._wanted, self._outdated = False, True
        self._chosen = gallery.scores.model_selection
        self._soon = single_shot(self, self._make)
        gallery.opened.connect(self.renew)
        gallery.corrections.changed.connect(self.renew)
        gallery.scores.model_changed.connect(self._follow_model)
        gallery.scores.changed.connect(self._make_soon)

    def of(self, network: Network) -> Atlas | None:
        """None while there is none, or if the network is not the window's."""
        self._wanted = True
        self._make_soon()
        atlas = self._stored.atlas if self._stored else None
        enough = atlas and atlas.network is network and len(atlas.pictures) >= _LEAST_PICTURES
        return atlas if enough else None

    def tile(self, network: Network, feature: int, side: int) -> tuple[Bytes, str] | None:
        """Its best crops as one square, and a sentence on them; None while there are none."""
        stored = self._stored if self.of(network) else None
        return stored.tile(feature, side) if stored else None

    def offer(self, tested: Sequence[Sample]) -> None:
        """Test pictures of the present model."""
        if tested != self._tested:
            self._tested = tested
            self.renew()

    def renew(self) -> None:
        """There may be other pictures now. The old atlas serves until the new one is ready."""
        self._outdated = True
        if self.job:
            self.job.cancel()
        self._make_soon()

    def _follow_model(self) -> None:
        old, new = self._chosen, self._gallery.scores.model_selection
        if new.whole_model.network is not old.whole_model.network:
            self._stored = None
        if (new.whole_model, new.task.name) != (old.whole_model, old.task.name):
            self._chosen, self._tested = new, ()
            self.renew()  # Another task gives the pictures other classes.

    def _make_soon(self) -> None:
        if self._wanted and self._outdated and not self._soon.isActive():
            self._soon.start(DELAY_MS)

    def _make(self) -> None:
        gallery, scores = self._gallery, self._gallery.scores
        waiting, model = scores.count("waiting"), self._chosen.whole_model
        busy = scores.started and waiting and scores.count() - waiting < _HEAD_START
        if self._jobs.closed or busy or scores.paused or not model.network.layers:
            return
        items = () if gallery.shows_samples else gallery.collection.items
        find = partial(_candidates, scores.classifier, items, self._tested, gallery.known_folders())
        work = partial(_make_atlas, model, find, self._stored)
        self._outdated = False
        self.job = self._jobs.start("Cutting out crops", work, self._accept)

    def _accept(self, new: _StoredAtlas) -> None:
        if not (self._stored and self._stored.atlas.pictures == new.atlas.pictures):
            self._stored = new
            self.changed.emit()


def _make_atlas(
    model: Model, find: partial[list[Sample]], old: _StoredAtlas | None, progress: OnProgress
) -> _StoredAtlas:
    from core.analysis.patterns.crops import MOST_PICTURES, make_atlas

    samples, modified = interleaved(find(), MOST_PICTURES), {}
    for sample in samples:
        with suppress(OSError):
            modified[sample.path] = sample.path.stat().st_mtime_ns
    known = [
        each
        for each in (old.atlas.pictures if old else ())
        if old and old.modified.get(each.sample.path) == modified.get(each.sample.path)
    ]
    return _StoredAtlas(make_atlas(model, samples, progress=progress, known=known), modified)


def _candidates(
    classifier: GalleryClassifier,
    items: Sequence[Item],
    tested: Sequence[Sample],
    folders: list[Path],
) -> list[Sample]:
    from explorer.state.drawn_samples import drawn_samples

    labelled = {each.path: each for each in (*_own_pictures(classifier, folders), *tested)}
    found = []
    for item in items:
        if item.path:  # With its class if that is clear, or else with the name of its folder.
            classes = classifier.true_classes(item)
            label = classes[0] if len(classes) == 1 else item.folder.rpartition("/")[2]
            found.append(labelled.get(item.path) or Sample(item.path, item.full_name, label))
    found += labelled.values()
    return found if len(found) >= _LEAST_PICTURES else found + drawn_samples(classifier.task)


def _own_pictures(classifier: GalleryClassifier, folders: list[Path]) -> list[Sample]:
    """Those that the task was trained and tested on, if the first is found as it was."""
    from core.data.caltech import installed_caltech

    split, places = classifier.task.split, [*folders, *filter(None, [installed_caltech()])]
    path = locate_picture(split[0].name, split[0], places) if split else None
    if path is None:
        return []
    root = Path(*path.parts[: -len(PurePosixPath(split[0].name).parts)])
    return [Sample(root / entry.name, entry.name, entry.label) for entry in split]


def _tile(atlas: Atlas, feature: int, side: int) -> tuple[Bytes, str] | None:
    from core.analysis.patterns.crops import mosaic

    crops = atlas.crops(feature, 4)
    crops = crops if len(crops) == 4 else crops[:1]
    classes = "; ".join(crop.sample.label or crop.sample.path.name for crop in crops)
    return (mosaic(crops, side), f"It matches best in these, from: {classes}.") if crops else None
