"""The features of a data set's pictures, of which one that vanishes costs only its own row."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.base.arrays import Bools, Floats
from core.base.errors import PictureError
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.data.survey import Survey, check_unchanged
from core.model.features import file_features
from core.model.network import Network


@dataclass(frozen=True, eq=False)
class FeatureRows:
    """`features` is (picture, feature), and counts only where `kept` is true."""

    features: Floats
    kept: Bools
    failures: tuple[PictureError, ...]
    mirrored: Floats | None
    """The same of the mirror images, where they were asked for."""

    def versions(self, rows: Bools) -> Floats:
        """(picture, version, feature): each of these as it is, and then mirrored if known."""
        known = [self.features] if self.mirrored is None else [self.features, self.mirrored]
        return np.stack([each[rows] for each in known], axis=1)


def feature_rows(
    network: Network, pictures: Survey, progress: OnProgress, mirror: Bools | None = None
) -> FeatureRows:
    """A row for each surveyed picture that is still there, and still the same."""
    paths = [sample.path for sample in pictures.samples]
    twice = [False] * len(paths) if mirror is None else mirror.tolist()
    jobs = list(zip(paths, pictures.hashes, twice, strict=True))
    features = np.zeros((1 + any(twice), len(jobs), network.feature_count), np.float32)
    kept, failures = np.ones(len(jobs), bool), []
    results = map_in_workers(_row, jobs, network)
    for row, result in enumerate(tracked(results, "Running the network", len(jobs), progress)):
        if isinstance(result, PictureError):
            kept[row] = False
            failures.append(result)
        else:
            features[: len(result), row] = result
    return FeatureRows(features[0], kept, tuple(failures), features[1] if any(twice) else None)


def _row(job: tuple[Path, str, bool], network: Network) -> list[Floats] | PictureError:
    path, digest, twice = job
    try:
        features = [file_features(path, network, mirrored) for mirrored in sorted({False, twice})]
        check_unchanged(path, digest)
    except PictureError as error:
        return error
    return features
