"""A first reading of a data set: which pictures are usable, and which are copies of others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.base.arrays import Bytes
from core.base.errors import PictureError
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Sample
from core.data.duplicates import fingerprint, group_duplicates
from core.imaging.decoding import blaming, reading
from core.imaging.identity import Identity, read_identified
from core.imaging.input_spec import InputSpec


@dataclass(frozen=True)
class Survey:
    samples: tuple[Sample, ...]
    """The readable ones."""
    identities: tuple[Identity, ...]
    groups: tuple[tuple[int, ...], ...]
    """Indices of duplicates and near-duplicates."""
    failures: tuple[PictureError, ...]

    @property
    def labels(self) -> list[str]:
        return [sample.label for sample in self.samples]

    @property
    def duplicates(self) -> tuple[tuple[str, ...], ...]:
        """The groups, by name."""
        return tuple(tuple(self.samples[index].name for index in group) for group in self.groups)


def check_unchanged(path: Path, identity: Identity) -> None:
    """Raise `PictureError` if the file has gone, or is no longer the one that was surveyed."""
    with reading(path):
        if content_hash(path) != identity.content_hash:
            raise PictureError(path, "changed while the model was being trained")


def survey(samples: Sequence[Sample], progress: OnProgress = ignore_progress) -> Survey:
    results = map_in_workers(_identify, [sample.path for sample in samples], batch=16)
    marks = list(tracked(results, "Reading pictures", len(samples), progress))
    read = [(s, *m) for s, m in zip(samples, marks, strict=True) if not isinstance(m, PictureError)]
    identities = tuple(identity for _, identity, _ in read)
    hashes = [identity.pixel_hash for identity in identities]
    groups = group_duplicates([mark for _, _, mark in read], hashes, progress)
    failures = tuple(mark for mark in marks if isinstance(mark, PictureError))
    return Survey(tuple(each[0] for each in read), identities, tuple(map(tuple, groups)), failures)


def find_duplicates(
    samples: Sequence[Sample], progress: OnProgress = ignore_progress
) -> list[tuple[Sample, ...]]:
    """Read the samples and group the copies among them. Unreadable files are in no group."""
    found = survey(samples, progress)
    return [tuple(found.samples[index] for index in group) for group in found.groups]


def _identify(path: Path) -> tuple[Identity, Bytes] | PictureError:
    try:
        identity, decoded = read_identified(path)
        with blaming(path):
            return identity, fingerprint(InputSpec.of(256).prepare(decoded.image))
    except PictureError as error:
        return error
