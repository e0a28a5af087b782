"""Saving and opening tours. A picture that many steps use is stored once."""

from core.base.errors import PathLike
from core.scene.archives import ArchiveFormat
from core.tour.values import Tour

_FORMAT = ArchiveFormat("tour", Tour, version=1)


def save_tour(tour: Tour, path: PathLike) -> None:
    """Write one self-contained file, whole or not at all. Raises `SaveError`."""
    _FORMAT.save(tour, path)


def load_tour(path: PathLike) -> Tour:
    """Raises `SceneError` for a file that is missing, damaged, foreign, oversized or newer."""
    return _FORMAT.load(path)
