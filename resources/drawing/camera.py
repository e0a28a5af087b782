"""Pictures of solids: perspective, one lamp with its shadows, wood grain and an ink line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from resources.drawing.canvas import cut_out, rgb
from resources.drawing.curves import Floats, turned, unit
from resources.drawing.solids import Solid

LAMP = unit(np.array([-0.5, 0.75, 0.55]))
SHADE, LIGHT = np.array([0.56, 0.51, 0.55]), np.array([1.16, 1.14, 1.06])
SUPERSAMPLING = 3
MARGIN = 12


@dataclass(frozen=True)
class Viewpoint:
    """Degrees that the object is turned towards the right, and that we look down on it."""

    turn: float = 20
    tilt: float = 9


@dataclass(frozen=True)
class Skin:
    """Points on the solids, closer together than pixels, in a space where the whole spans 1."""

    points: Floats
    normals: Floats
    colours: Floats
    gloss: Floats


def photograph(
    solids: Sequence[Solid], view: Viewpoint, rng: np.random.Generator, long_side: int
) -> Image.Image:
    pixels = long_side * SUPERSAMPLING
    skin = _skin(solids, view, rng, pixels)
    nearest = _nearest(_project(skin.points) * pixels, skin.points[:, 2])
    solid = nearest >= 0
    seen = nearest[solid]
    colour = np.zeros((*solid.shape, 3))
    colour[solid] = _lit(skin, seen, pixels)
    depth = np.where(solid, skin.points[nearest, 2], -9)
    return cut_out(_inked(colour, depth, pixels), long_side)


def _skin(solids: Sequence[Solid], view: Viewpoint, rng: np.random.Generator, pixels: int) -> Skin:
    grids = [_seen_from(solid.grid, view) for solid in solids]
    corners = np.vstack([grid.reshape(-1, 3) for grid in grids])
    centre, span = (corners.min(0) + corners.max(0)) / 2, np.ptp(corners[:, :2], axis=0).max()
    parts = []
    for solid, grid in zip(solids, grids, strict=True):
        coarse = np.dstack([(grid - centre) / span, _normals(grid)]).astype(np.float32)
        fine, normals = np.split(_refined(coarse, 0.62 / pixels), 2, axis=2)
        tone = 1 + solid.finish.grain * _grain(rng, fine.shape[:2], pixels)
        colours = (rgb(solid.finish.colour) * tone[..., None] ** [1, 1.25, 1.5]).astype(np.float32)
        gloss = np.full(tone.size, solid.finish.gloss, np.float32)
        parts.append((fine.reshape(-1, 3), normals.reshape(-1, 3), colours.reshape(-1, 3), gloss))
    return Skin(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _seen_from(points: Floats, view: Viewpoint) -> Floats:
    seen = points.copy()
    seen[..., [0, 2]] = turned(seen[..., [0, 2]], -view.turn)
    seen[..., [1, 2]] = turned(seen[..., [1, 2]], view.tilt)
    return seen


def _normals(grid: Floats) -> Floats:
    return unit(np.cross(unit(np.gradient(grid, axis=0)), unit(np.gradient(grid, axis=1))))


def _refined(grid: Floats, spacing: float) -> Floats:
    """Points and their normals, interpolated to leave no two neighbours over `spacing` apart."""
    for _ in range(2):
        gaps = np.linalg.norm(np.diff(grid[..., :3], axis=0), axis=2).max(axis=1)
        along = np.concatenate([[0], np.cumsum(gaps)])
        steps = np.linspace(0, along[-1], int(along[-1] / spacing) + 3)
        place = np.interp(steps, along, np.arange(len(grid)))
        before = np.minimum(place.astype(int), len(grid) - 2)
        share = (place - before).astype(np.float32)[:, None, None]
        grid = (grid[before] * (1 - share) + grid[before + 1] * share).swapaxes(0, 1)
    return grid


def _grain(rng: np.random.Generator, shape: tuple[int, ...], pixels: int) -> Floats:
    """Streaks along a solid, and a tone of its own, as boards differ."""
    streaks = rng.normal(size=(shape[0] * 5 // pixels + 3, shape[1] * 130 // pixels + 3))
    sheet = Image.fromarray(streaks.astype(np.float32))
    fine = np.asarray(sheet.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))
    return np.asarray(np.clip(fine, -2, 1.2) + rng.normal(0, 0.4))


def _project(points: Floats) -> Floats:
    return np.asarray(points[:, :2] * [1, -1] / (1 - points[:, 2:] / 3.2))


def _nearest(places: Floats, nearness: Floats) -> np.typing.NDArray[np.intp]:
    """For each pixel the index of the nearest point that falls on it, or −1."""
    column, row = (places - places.min(0) + MARGIN).astype(np.intp).T
    shape = (row.max() + MARGIN, column.max() + MARGIN)
    pixel = row * shape[1] + column
    front = np.full(shape[0] * shape[1], -9, nearness.dtype)
    np.maximum.at(front, pixel, nearness)
    winners = np.flatnonzero(front[pixel] == nearness)
    index = np.full(len(front), -1)
    index[pixel[winners]] = winners
    return index.reshape(shape)


def _lit(skin: Skin, seen: np.typing.NDArray[np.intp], pixels: int) -> Floats:
    points, normals = skin.points[seen], unit(skin.normals[seen])
    to_eye = unit(np.array([0, 0, 3.2]) - points)
    normals = normals * np.sign((normals * to_eye).sum(1, keepdims=True))
    sunlit = _sunlit(skin.points, points + normals * 0.005, pixels // 2)
    direct = np.clip(normals @ LAMP, 0, 1) * (0.3 + 0.7 * sunlit)
    light = (0.88 * direct + 0.1 * normals[:, 1] + 0.08)[:, None]
    shine = np.clip(normals @ unit(LAMP + np.array([0, 0, 1])), 0, 1) ** 24 * sunlit
    colours = skin.colours[seen] * (SHADE + (LIGHT - SHADE) * light)
    return np.asarray(colours + (shine * skin.gloss[seen])[:, None])


def _sunlit(blockers: Floats, points: Floats, pixels: int) -> Floats:
    """How much of the lamp each point sees, from a depth map taken at the lamp."""
    side = unit(np.cross(LAMP, [0, 1, 0]))
    axes = np.column_stack([side, np.cross(side, LAMP), LAMP]).astype(np.float32)
    blockers, points = blockers @ axes, points @ axes
    front = np.full((2 * pixels, 2 * pixels), -9, np.float32)
    np.maximum.at(front, tuple(((blockers[:, :2] + 1) * pixels).astype(int).T), blockers[:, 2])
    nudges = [(x, y) for x in np.linspace(-1, 1, 5) for y in np.linspace(-1, 1, 5)]
    cells = [((points[:, :2] + 1 + np.array(n) * 0.004) * pixels).astype(int) for n in nudges]
    return np.asarray(np.mean([front[*cell.T] < points[:, 2] + 0.008 for cell in cells], axis=0))


def _inked(colour: Floats, depth: Floats, pixels: int) -> Image.Image:
    """Darken the near side of every step in depth."""
    behind = ndimage.minimum_filter(depth, size=2 * max(round(pixels / 650), 1) + 1)
    edge = np.clip((depth - behind - 0.012) / 0.012, 0, 1)[..., None]
    layers = np.dstack([colour * (1 - 0.5 * edge), depth > -9])
    return Image.fromarray((np.clip(layers, 0, 1) * 255).round().astype(np.uint8))
