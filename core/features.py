"""C2 features of many picture files, computed in worker processes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.errors import PictureError
from core.feature_cache import FeatureCache
from core.files import content_hash
from core.images import load_image
from core.images.decoding import reading
from core.network import passes
from core.network.network import Network
from core.progress import OnProgress, ignore_progress, tracked
from core.workers import map_in_workers


def file_features(path: Path, network: Network) -> Floats:
    """(kernel,) C2 values of one picture file, from the cache if there. Raises `PictureError`."""
    cache, digest = FeatureCache(network), _digest(path)
    if (features := cache.read(digest)) is None:
        features = passes.features(network, load_image(path, network.config.image_size))
        if _digest(path) == digest:  # Or else the file was rewritten while it was being read.
            cache.write(digest, features)
    return features


def _digest(path: Path) -> str:
    with reading(path):
        return content_hash(path)


def stream_features(
    network: Network, paths: Sequence[Path], progress: OnProgress = ignore_progress
) -> Iterator[Floats | PictureError]:
    """Each picture's features in order, or why it could not be read."""
    results = map_in_workers(_features_or_error, paths, network)
    return tracked(results, "Running the network", len(paths), progress)


def feature_matrix(
    network: Network, paths: Sequence[Path], progress: OnProgress = ignore_progress
) -> Floats:
    """(picture, kernel) C2 values. Raises `PictureError` if any picture cannot be read."""
    matrix = np.empty((len(paths), network.kernel_count), np.float32)
    for row, features in enumerate(stream_features(network, paths, progress)):
        if isinstance(features, PictureError):
            raise features
        matrix[row] = features
    return matrix


def _features_or_error(path: Path, network: Network) -> Floats | PictureError:
    try:
        return file_features(path, network)
    except PictureError as error:
        return error
