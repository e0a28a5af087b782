"""From a picture's patches to its object's pixels, and how far to trust them."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.special import expit, logit

from core.base.arrays import Bools, Bytes, Floats
from core.data.reviews import Click
from core.masks.automatic.patches import Patches, border, opponent_colours

# Chosen on Caltech101's airplanes, chairs, dalmatians and leopards.
_CELLS = 12
"""Along each colour axis, and along the picture's longer side."""
_COLOUR_WEIGHT = 1.5
_ROUNDS = 3
_SMALLEST_PIECE = 0.15
"""Of the largest piece."""
_LEAST_CONTRAST = 1.5
_MOST_BORDER = 0.65
_LEAST_OF_BOX = 0.4

_CLICK_ODDS = 3.0
_CLICK_TEMPERATURE = 0.3
_CLICK_REACH = 0.4
_CLICK_RADIUS = 0.012
"""Both are fractions of the picture's size."""
_CERTAIN = 100.0


def segment(
    rgb: Bytes,
    patches: Patches,
    clicks: Sequence[Click] = (),
    allowed: Bools | None = None,
    only_clicked: bool = False,
) -> Bools:
    """(row, column) like `rgb`: true on the object, which keeps to `allowed` and obeys each click.

    `only_clicked` drops the pieces that have no click on them.
    """
    odds = patches.odds
    if allowed is None:  # In a busy photo everything draws attention, and only the most counts.
        odds = odds - max(_divide(odds), 0)
    coarse = Image.fromarray(_heeding(odds, patches.tokens, clicks).astype(np.float32))
    odds = np.array(coarse.resize(rgb.shape[1::-1], Image.Resampling.BICUBIC))
    if allowed is not None and allowed.any():  # Someone saw an object here, however dull.
        odds -= min(float(np.quantile(odds[allowed], 1 - _LEAST_OF_BOX)), 0)
        odds[~allowed] = -_CERTAIN
    for click in clicks:
        rows, columns = np.ogrid[: odds.shape[0], : odds.shape[1]]
        row, column = click.cell(odds.shape)
        near = np.hypot(rows - row, columns - column) <= _CLICK_RADIUS * max(odds.shape)
        odds[near] = _CERTAIN if click.on_object else -_CERTAIN
    return _tidied(_snapped(rgb, odds) > 0, clicks, only_clicked)


def has_clear_object(patches: Patches, pixels: Bools) -> bool:
    """Not where nothing stands out from the picture's border, or the "object" lines most of it."""
    edge, odds = border(patches.odds.shape), patches.odds
    contrast = odds[odds >= _divide(odds)].mean() - odds[edge].mean()
    lined = (odds[edge] > 0).mean()
    return bool(pixels.any() and contrast > _LEAST_CONTRAST and lined < _MOST_BORDER)


def certainty(patches: Patches, pixels: Bools) -> float:
    """From 0 to 1, to rank outlines by: high for a compact object that is unlike its background."""
    odds = patches.odds
    upper = odds >= _divide(odds)
    if upper.all() or not pixels.any():
        return 0.0
    one, other = (patches.tokens[group].mean(axis=0) for group in (upper, ~upper))
    likeness = one @ other / (np.linalg.norm(one) * np.linalg.norm(other))
    steps = np.count_nonzero(np.diff(upper, axis=0)) + np.count_nonzero(np.diff(upper, axis=1))
    raggedness = steps / math.sqrt(upper.sum())
    gap = odds[upper].mean() - odds[~upper].mean()
    return float(expit(0.5 * gap - 2 * likeness - 0.3 * raggedness + 1))


def _divide(values: Floats) -> float:
    """The level between the two clusters that two-means finds."""
    level = float(values.mean())
    for _ in range(8):
        if (upper := values > level).any() and not upper.all():
            level = float(values[upper].mean() + values[~upper].mean()) / 2
    return min(level, float(values.max()))


def _heeding(odds: Floats, tokens: Floats, clicks: Sequence[Click]) -> Floats:
    """The odds, moved by kernel regression until each clicked patch is clearly on its side.

    Patches that are like a clicked one, and near it, move along with it.
    """
    if not clicks:
        return odds
    rows, columns = np.array([click.cell(odds.shape) for click in clicks]).T
    down, across = np.indices(odds.shape)[..., None]
    squares = ((down - rows) ** 2 + (across - columns) ** 2) / odds.size
    unlike = 1 - tokens @ tokens[rows, columns].T
    kernel = np.exp(-((unlike / _CLICK_TEMPERATURE) ** 2) - squares / (2 * _CLICK_REACH**2))
    signs = np.array([1 if click.on_object else -1 for click in clicks])
    lacking = signs * (_CLICK_ODDS - signs * odds[rows, columns]).clip(0)
    weights = np.linalg.solve(kernel[rows, columns] + 0.1 * np.eye(len(clicks)), lacking)
    return np.asarray(odds + kernel @ weights)


def _snapped(rgb: Bytes, odds: Floats) -> Floats:
    """Draw the edge to where colours change: each pixel hears those of its colour nearby.

    These are mean-field rounds of a dense CRF, on a bilateral grid.
    """
    places = np.indices(odds.shape) * _CELLS // max(odds.shape)
    colours = (opponent_colours(rgb) * _CELLS).astype(int).clip(0, _CELLS - 1)
    shape = (*(places[:, -1, -1] + 1), _CELLS, _CELLS, _CELLS)
    cells = np.ravel_multi_index((*places, *colours), shape)
    reaches = (1.0, 1.0, 0.6, 0.6, 0.6)
    blurs = [_blur_matrix(side, reach) for side, reach in zip(shape, reaches, strict=True)]

    def votes(weights: Floats | None) -> Floats:
        grid: Floats = np.bincount(cells.ravel(), weights, math.prod(shape)).astype(np.float32)
        for blur in blurs:  # Each product takes the first axis, and leaves it last.
            grid = grid.reshape(len(blur), -1).T @ blur
        return np.asarray(grid.ravel()[cells])

    voters, result = votes(None), odds
    for _ in range(_ROUNDS):
        share = (votes(expit(2 * result).ravel()) / voters).clip(0.02, 0.98)
        result = odds + _COLOUR_WEIGHT * ndimage.gaussian_filter(
            logit(share), max(odds.shape) / 300
        )
    return result


def _blur_matrix(side: int, sigma: float) -> Floats:
    return ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, mode="constant")


def _tidied(pixels: Bools, clicks: Sequence[Click], only_clicked: bool) -> Bools:
    """Without crumbs and holes, but for those that were clicked."""
    pieces = ndimage.label(pixels)[0]
    sizes = np.bincount(pieces.ravel())
    sizes[0] = 0
    kept = sizes > (np.inf if only_clicked else _SMALLEST_PIECE * sizes.max())
    kept[[pieces[click.cell(pixels.shape)] for click in clicks if click.on_object]] = True
    kept[0] = False
    gaps = ndimage.label(np.pad(~kept[pieces], 1, constant_values=True))[0]
    outside, gaps = gaps[0, 0], gaps[1:-1, 1:-1]
    wanted = {gaps[click.cell(pixels.shape)] for click in clicks if not click.on_object} - {0}
    return ~np.isin(gaps, [outside, *wanted])
