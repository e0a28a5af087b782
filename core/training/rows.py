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


def feature_rows(network: Network, pictures: Survey, progress: OnProgress) -> FeatureRows:
    """A row for each surveyed picture that is still there, and still the same."""
    jobs = [(x.path, digest) for x, digest in zip(pictures.samples, pictures.hashes, strict=True)]
    features = np.zeros((len(jobs), network.feature_count), np.float32)
    kept, failures = np.ones(len(jobs), bool), []
    results = map_in_workers(_row, jobs, network)
    for row, result in enumerate(tracked(results, "Running the network", len(jobs), progress)):
        if isinstance(result, PictureError):
            kept[row] = False
            failures.append(result)
        else:
            features[row] = result
    return FeatureRows(features, kept, tuple(failures))


def _row(job: tuple[Path, str], network: Network) -> Floats | PictureError:
    try:
        features = file_features(job[0], network)
        check_unchanged(*job)
    except PictureError as error:
        return error
    return features
