"""Features of many picture files, computed in worker processes and cached on disk."""

import hashlib
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import PIL

from core.base.arrays import Bools, Floats
from core.base.disk_cache import DiskCache
from core.base.errors import PictureError
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.survey import Survey, check_unchanged
from core.imaging.decoding import blaming, reading
from core.imaging.identity import Identity, read_identified, remember
from core.imaging.input_spec import InputSpec
from core.model.network import Network


def source_files(family: type[Network]) -> list[Path]:
    """The code between a picture's file and its features. It is found by import, not by path."""
    folders = (Path(inspect.getfile(each)).parent for each in (InputSpec, family))
    return [path for folder in folders for path in sorted(folder.glob("*.py"))]


@cache
def _code_digest(family: type[Network]) -> str:
    """A release that reads pictures or runs the network differently starts afresh."""
    digest = hashlib.sha256(PIL.__version__.encode())
    for path in source_files(family):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def file_features(path: Path, network: Network, mirrored: bool = False) -> Floats:
    """(feature,) values of one picture file, from the cache if there. Raises `PictureError`."""
    with reading(path):
        digest = content_hash(path)
    # Engines differ in their last bits, and a seed must always give the same model.
    maker = f"{_code_digest(type(network))} {network.engine()} {network.fingerprint}"
    disk, key = DiskCache("features"), f"{maker} {digest} {mirrored}"
    if (stored := disk.read(key)) is not None:
        return np.frombuffer(stored, "<f4").astype(np.float32)
    identity, decoded = read_identified(path)
    with blaming(path):
        image = network.input.prepare(decoded.image)
    features = network.features(image[:, ::-1] if mirrored else image)
    if identity.content_hash == digest:  # Or else the file was rewritten meanwhile.
        remember(identity)
        disk.write(key, features.astype("<f4").tobytes())
    return features


def stream_features(
    network: Network, paths: Sequence[Path], progress: OnProgress = ignore_progress
) -> Iterator[Floats | PictureError]:
    """Each picture's features in order, or why it could not be read."""
    results = map_in_workers(_features_or_error, paths, network)
    return tracked(results, "Running the network", len(paths), progress)


def feature_matrix(
    network: Network, paths: Sequence[Path], progress: OnProgress = ignore_progress
) -> Floats:
    """(picture, feature) values. Raises `PictureError` if any picture cannot be read."""
    results = map_in_workers(file_features, paths, network)
    rows = tracked(results, "Running the network", len(paths), progress)
    return np.fromiter(rows, (np.float32, (network.feature_count,)))


def _features_or_error(path: Path, network: Network) -> Floats | PictureError:
    try:
        return file_features(path, network)
    except PictureError as error:
        return error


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
    jobs = list(zip(paths, pictures.identities, twice, strict=True))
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


def _row(job: tuple[Path, Identity, bool], network: Network) -> list[Floats] | PictureError:
    path, identity, twice = job
    try:
        features = [file_features(path, network, mirrored) for mirrored in sorted({False, twice})]
        check_unchanged(path, identity)
    except PictureError as error:
        return error
    return features
