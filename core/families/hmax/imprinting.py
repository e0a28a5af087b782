"""Imprinting: each S2 kernel is the patch at a random place of a random training picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.errors import PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.survey import Survey, check_unchanged
from core.families.hmax.config import NetworkConfig
from core.families.hmax.network import HmaxNetwork, KernelOrigin, c1_of
from core.families.hmax.s2 import raw_patches
from core.imaging.identity import Identity
from core.imaging.pictures import load_image


def imprint(
    config: NetworkConfig,
    pictures: Survey,
    pools: Sequence[Ints],
    count: int,
    rng: np.random.Generator,
    progress: OnProgress = ignore_progress,
) -> tuple[HmaxNetwork, tuple[KernelOrigin, ...]]:
    """`count` kernels from each pool of picture indices in turn, reading a picture only once."""
    kernels = np.zeros((len(pools) * count, config.s2_length), np.float32)
    sources, places = np.full((2, len(kernels)), -1)
    too_plain: list[int] = []
    while (missing := places < 0).any():
        for pool, drawn, wanted in zip(
            pools, sources.reshape(-1, count), missing.reshape(-1, count), strict=True
        ):
            drawn[wanted] = rng.choice(_usable(pool, too_plain), wanted.sum())
        takers = {p: np.flatnonzero(missing & (sources == p)) for p in np.unique(sources[missing])}
        jobs = [
            (pictures.samples[p].path, pictures.identities[p], len(takers[p]), rng.integers(2**32))
            for p in takers
        ]
        results = tracked(map_in_workers(_take, jobs, config), "Imprinting", len(jobs), progress)
        for picture, taken in zip(takers, results, strict=True):
            if taken is None:
                too_plain.append(picture)
            else:
                kernels[takers[picture]], places[takers[picture]] = taken
    network = HmaxNetwork(config, kernels.reshape(len(kernels), -1, config.s2_size, config.s2_size))
    origins = (_origin(config, pictures, *each) for each in zip(sources, places, strict=True))
    return network, tuple(origins)


def unit_length(patches: Floats) -> Floats:
    """(n, number) rows, each divided by its norm."""
    rows: Floats = patches / np.linalg.norm(patches, axis=1, keepdims=True)
    return rows


def _usable(pool: Ints, too_plain: list[int]) -> Ints:
    usable = np.setdiff1d(pool, too_plain)
    if not len(usable):
        raise UsageError(
            "the training pictures are gone, blank, or too faint to take kernels from; "
            "use pictures with visible edges"
        )
    return usable


def _take(
    job: tuple[Path, Identity, int, int], config: NetworkConfig
) -> tuple[Floats, Ints] | None:
    """Patches and their places, from among those that reach the norm floor."""
    path, identity, count, seed = job
    try:
        image = load_image(path, config.image_size)
        check_unchanged(path, identity)
    except PictureError:  # Another picture is drawn; this one is reported with its features.
        return None
    patches = raw_patches(c1_of(config, image), config)
    strong = np.flatnonzero(np.einsum("ij,ij->i", patches, patches) >= config.s2_norm_floor)
    if not len(strong):
        return None
    places = np.random.default_rng(seed).choice(strong, count, replace=count > len(strong))
    return unit_length(patches[places]), places


def _origin(config: NetworkConfig, pictures: Survey, source: int, place: int) -> KernelOrigin:
    sample, (digest, pixels) = pictures.samples[source], pictures.identities[source]
    node = map(int, np.unravel_index(place, config.place_shape))
    return KernelOrigin(sample.name, digest, sample.label, *node, pixel_hash=pixels)
