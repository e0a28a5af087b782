"""Where a feature responds: in one picture, and in the test picture that excites it most."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from core.analysis.importance.held_out import HeldOut
from core.base.arrays import Bytes
from core.base.errors import PictureError
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.imaging.pictures import load_image
from core.model.maps import LayerMap
from core.model.network import Network, Run
from core.model.nodes import Node

_PATCH_SHARE, _PATCH_SIDE = 0.4, 80
"""Of the input's side; and in pixels."""


@dataclass(frozen=True, eq=False)
class Firing:
    """A feature's responses over the picture, and the place of the strongest."""

    map: LayerMap
    box: tuple[float, float, float, float]
    """In pixels of the input, in the order of a `Box`."""
    ties: int
    """How many places are the strongest."""


def find_firing(run: Run, feature: int) -> Firing | None:
    """None unless each feature pools one part of the layer beneath, as a hidden layer's do not."""
    top, beneath = run.network.layers[:2]
    if (beneath.axes[0], beneath.shape[0]) != (top.axes[0], top.shape[0]):
        return None
    values = run.responses(beneath.name, np.array([feature]))
    strongest = values.reshape(-1, *values.shape[-2:]).max(axis=0)
    title = beneath.label(top.axes[0], feature)
    found = LayerMap(beneath.name, title, strongest, beneath.grid, True, spec=run.network.input)
    rule = run.network.checked_rule(None)
    if top.takes_maximum and (links := run.children(Node(top.name, (feature,)), rule)):
        places = np.unique(links.indices[links.shares > 0, -2:], axis=0)
        return Firing(found, found.grid.field(*places[0].tolist()), len(places))
    # A deep node's receptive field may span the picture, so its own cell says more.
    places = np.argwhere(found.values == found.values.max())
    return Firing(found, found.grid.cell(*places[0].tolist()), len(places))


def best_patches(network: Network, test: HeldOut, progress: OnProgress) -> dict[int, Bytes]:
    """For each feature that responds at all: RGB, around its peak in its best test picture."""
    best, lit = test.features.argmax(axis=0), test.features.max(axis=0) > 0
    jobs = [
        (test.samples[n].path, np.flatnonzero(lit & (best == n)).tolist())
        for n in np.unique(best[lit])
    ]
    found = tracked(
        map_in_workers(_patches, jobs, network),
        "Cutting out their best patches",
        len(jobs),
        progress,
    )
    return {feature: patch for patches in found for feature, patch in patches.items()}


def _patches(job: tuple[Path, list[int]], network: Network) -> dict[int, Bytes]:
    try:
        run = network.run(load_image(job[0], network.input))
    except PictureError:  # It has gone since it was measured.
        return {}
    picture = Image.fromarray(np.rint(255 * run.image).astype(np.uint8)).convert("RGB")
    size, patches = np.array(picture.size), {}
    for feature in job[1]:
        box = (0, 0, *picture.size)
        if firing := find_firing(run, feature):
            top, left, bottom, right = firing.box
            span = _PATCH_SHARE * size
            corner = np.clip((np.array([left + right, top + bottom]) - span) / 2, 0, size - span)
            box = (*corner.tolist(), *np.minimum(corner + span, size).tolist())
        patches[feature] = np.asarray(picture.resize((_PATCH_SIDE, _PATCH_SIDE), box=box))
    return patches
