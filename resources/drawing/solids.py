"""Solid shapes for furniture and crockery: x runs right, y up and z towards the front, in cm."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from resources.drawing.canvas import Colour
from resources.drawing.curves import Floats, resampled, spline, unit

RIGHT, UP, FRONT = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@dataclass(frozen=True)
class Finish:
    colour: Colour
    grain: float = 0
    gloss: float = 0.12


@dataclass(frozen=True)
class Solid:
    """A skin over a grid of points: rings along the solid, by points round each ring."""

    grid: Floats
    finish: Finish


def beam(
    path: ArrayLike,
    widths: ArrayLike,
    depths: ArrayLike,
    finish: Finish,
    across: ArrayLike = RIGHT,
    bevel: float = 0.45,
) -> Solid:
    """A bar with eased edges along a smooth path. Its width is measured along `across`."""
    spine = resampled(spline(path), 1)
    ahead = unit(np.gradient(spine, axis=0))
    deep = unit(np.cross(ahead, np.asarray(across, float)))
    wide = np.cross(deep, ahead)
    width, depth = _profile(widths, len(spine)) / 2, _profile(depths, len(spine)) / 2
    bevel = min(bevel, width.min(), depth.min())

    def ring(i: int, inset: float = 0, push: float = 0) -> Floats:
        section = _rounded_box(width[i] - inset, depth[i] - inset, max(bevel - inset, 1e-3))
        return np.asarray(spine[i] + push * ahead[i] + section @ np.array([wide[i], deep[i]]))

    def cap(i: int, sign: int) -> list[Floats]:
        turns = np.linspace(0.3, np.pi / 2, 5)
        rings = [ring(i, 0.98 * bevel * (1 - np.cos(t)), sign * bevel * np.sin(t)) for t in turns]
        centre = spine[i] + sign * bevel * ahead[i]
        return [*rings, centre + (rings[-1] - centre) * 1e-3]

    body = [ring(i) for i in range(len(spine))]
    return Solid(np.array([*cap(0, -1)[::-1], *body, *cap(-1, 1)]), finish)


def rod(path: ArrayLike, thickness: ArrayLike, finish: Finish, across: ArrayLike = RIGHT) -> Solid:
    """A round bar, turned on a lathe if `thickness` has several values."""
    spine = resampled(spline(path), 0.2)
    ahead = unit(np.gradient(spine, axis=0))
    deep = unit(np.cross(ahead, np.asarray(across, float)))
    angles = np.linspace(0, 2 * np.pi, 33)[None, :, None]
    spokes = np.cos(angles) * np.cross(deep, ahead)[:, None] + np.sin(angles) * deep[:, None]
    radii = _profile(thickness, len(spine)) / 2
    radii[[0, -1]] = 1e-3
    return Solid(spine[:, None] + spokes * radii[:, None, None], finish)


def vessel(outline: Floats, finish: Finish, centre: ArrayLike = (0, 0, 0)) -> Solid:
    """An outline of (radius, height) pairs, spun about the upright."""
    angles = np.linspace(0, 2 * np.pi, 97)
    radius, height = outline[:, :1], outline[:, 1:]
    x, y, z = np.broadcast_arrays(radius * np.cos(angles), height, radius * np.sin(angles))
    return Solid(np.stack([x, y, z], axis=-1) + np.asarray(centre), finish)


def _profile(values: ArrayLike, count: int) -> Floats:
    stops = np.atleast_1d(np.asarray(values, float))
    if len(stops) == 1:
        return np.full(count, stops[0])
    place, value = spline(np.column_stack([np.arange(len(stops)) * 20.0, stops])).T
    return np.asarray(np.interp(np.linspace(0, place[-1], count), place, value))


def _rounded_box(x: float, y: float, radius: float) -> Floats:
    corners = []
    for quarter, signs in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        angles = (quarter + np.linspace(0, 1, 7)) * np.pi / 2
        arc = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        corners.append(arc + np.array(signs) * [x - radius + 1e-3, y - radius + 1e-3])
    return np.vstack([*corners, corners[0][:1]])
