"""Smooth curves through a few points.

A path is written as "x,y x,y ...". The curve passes through every point, smoothly except at those
followed by "!", which are corners.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicHermiteSpline

Floats = NDArray[np.floating[Any]]

STEPS = 14


def spline(points: ArrayLike) -> Floats:
    """An open curve through points of any dimension, with tangents that don't overshoot."""
    knots = np.asarray(points, float)
    along = arc_lengths(knots)
    ahead = np.diff(knots, axis=0) / np.diff(along)[:, None]
    inner = unit(ahead[:-1] + ahead[1:])
    if len(inner):
        tangents = np.vstack([2 * ahead[0] - inner[0], inner, 2 * ahead[-1] - inner[-1]])
    else:
        tangents = np.vstack([ahead, ahead])
    steps = np.linspace(0, len(knots) - 1, (len(knots) - 1) * STEPS + 1)
    places = np.interp(steps, np.arange(len(knots)), along)
    return np.asarray(CubicHermiteSpline(along, knots, tangents)(places))


def arc_lengths(points: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def resampled(points: Floats, spacing: float) -> Floats:
    """Evenly spaced points along a polyline, from end to end."""
    along = arc_lengths(points)
    steps = np.linspace(0, along[-1], int(along[-1] / spacing) + 2)
    return np.column_stack([np.interp(steps, along, axis) for axis in points.T])


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def curve(path: str) -> Floats:
    """The open curve that a path describes."""
    words = path.split()
    points = [[float(number) for number in word.rstrip("!").split(",")] for word in words]
    corners = [i for i, word in enumerate(words[1:-1], 1) if word.endswith("!")]
    runs = zip([0, *corners], [*corners, len(words) - 1], strict=True)
    pieces = [spline(points[first : last + 1]) for first, last in runs]
    return np.vstack([pieces[0], *(piece[1:] for piece in pieces[1:])])


def loop(path: str) -> Floats:
    """The closed curve that a path describes."""
    words = path.split()
    return curve(" ".join([words[-1], *words, *words[:2]]))[STEPS:-STEPS]


def ribbon(spine: Floats, widths: ArrayLike) -> Floats:
    """The outline of a stroke whose width passes evenly through the given values."""
    along = arc_lengths(spine)
    stops = np.atleast_1d(np.asarray(widths, float))
    half = np.interp(along, np.linspace(0, along[-1], len(stops)), stops)[:, None] / 2
    across = unit(np.gradient(spine, axis=0))[:, ::-1] * [1, -1]
    return np.vstack([spine + across * half, (spine - across * half)[::-1]])


def turned(points: Floats, degrees: float) -> Floats:
    """Points turned clockwise, as seen on the page, about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


def oval(x: float, y: float, across: float, down: float, degrees: float = 0) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 49)
    ring = np.column_stack([across * np.cos(angles), down * np.sin(angles)])
    return np.asarray(turned(ring, degrees) + np.array([x, y]))


def blob(rng: np.random.Generator, radius: float, roughness: float = 0.085) -> Floats:
    """An uneven disc about the origin: a spot or a pebble."""
    angles = np.linspace(0, 2 * np.pi, 49)
    waves = sum(
        rng.normal(0, roughness * 4 / k**2) * np.cos(k * angles + rng.uniform(0, 7))
        for k in (2, 3, 5)
    )
    return np.asarray(oval(0, 0, radius, radius) * (1 + np.asarray(waves))[:, None])


def box(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
