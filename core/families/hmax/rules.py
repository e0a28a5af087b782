"""How an S node shares its contribution among its children."""

import numpy as np

from core.base.arrays import Bools, Floats

RULE_HINTS = {
    "paper": "The paper's rule: evidence spreads softly over each pattern's whole area.",
    "sharp": "The sharp rule: evidence goes to the edges and spots that matched.",
    "decisive": "The decisive rule: only the evidence that no other place could stand in for.",
}
RULES = tuple(RULE_HINTS)

DECISIVE_REACH = 4
"""S2 nodes this near a winner, in rows and columns, see much the same pixels and go with it."""

SHARP_ZERO = 1e-6
"""The sharp rule takes smaller inputs for rounding noise."""


def _paper(patch: Floats, kernel: Floats, beta: float) -> Floats:
    """Eq. 6: the nearer a child is to the kernel's value, the larger its share."""
    weights: Floats = patch - kernel
    weights *= weights
    weights *= -beta
    return np.exp(weights, out=weights)


def _sharp(patch: Floats, kernel: Floats, beta: float) -> Floats:
    """A child's share is its positive part of the dot product that eq. 4 rests on."""
    weights: Floats = patch * (np.abs(patch) > SHARP_ZERO) * kernel
    return np.maximum(weights, 0, out=weights)


_WEIGHTS = {"paper": _paper, "sharp": _sharp, "decisive": _sharp}


def child_shares(
    rule: str, patch: Floats, kernel: Floats, beta: float, real: Bools | None = None
) -> Floats:
    """Partial contributions along the last axis: none negative, and 1 in total (eq. 2 and 3).

    `real` marks the children that exist. Where no child has any weight, they share equally.
    """
    weights = _WEIGHTS[rule](patch, kernel, beta)
    if real is not None:
        weights *= real
    totals = weights.sum(axis=-1)
    if (empty := totals == 0).any():
        weights[empty] = 1 if real is None else np.broadcast_to(real, weights.shape)[empty]
        totals = weights.sum(axis=-1)
    weights /= totals[..., None]
    return weights


def radial_response(dots: Floats, beta: float) -> Floats:
    """Eq. 4, written for unit vectors: exp(−2β(1 − patch·kernel))."""
    responses: Floats = np.exp(2 * beta * (dots - 1))
    return responses
