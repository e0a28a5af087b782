"""A node and its links in plain words."""

import numpy as np

from core.base.text import counted, signed, signed_small
from core.model.network import PIXELS, Network
from core.model.nodes import Links, Node
from explorer.panels.families.table import panels_of

_EVEN = 0.1
"""Shares are nearly equal if their deviation is below this part of their mean."""
_SHORT_TITLE = 3
_THIRDS = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)


def node_name(node: Node, network: Network, brief: bool = False) -> str:
    """What a node looks for, such as "coarse 146° edge". `brief` is for a row of a list."""
    return "pixel" if node.layer == PIXELS else panels_of(network).node_name(network, node, brief)


def node_words(node: Node, network: Network) -> str:
    """Such as "C1 node (coarse 146° edge)" or "Pixel (row 30, column 31)"."""
    if node.layer == PIXELS:
        return f"Pixel ({node_address(node, network)})"
    return f"{network.layer(node.layer).title} node ({node_name(node, network)})"


def node_address(node: Node, network: Network) -> str:
    """Such as "scale 2 (6.9 px), orientation 5 (146°), row 30, column 31"."""
    layer = network.layer(node.layer)
    return ", ".join(map(layer.label, layer.axes, node.index))


def place_words(linked: Node, node: Node, network: Network) -> str:
    """Where a linked node lies: in steps from the node, or from a feature, in the picture."""
    layer, own = network.layer(linked.layer), network.layer(node.layer)
    if len(layer.axes) == 1:
        return ""
    row, column = layer.place(linked)
    if len(own.axes) == 1:
        y, x = layer.grid.centre(row, column)
        thirds = np.clip([3 * y // network.input.height, 3 * x // network.input.width], 0, 2)
        return _THIRDS[int(thirds[0])][int(thirds[1])]
    here = layer.grid.node_at(*own.grid.centre(*own.place(node)))
    steps = ((row - here[0], "up", "down"), (column - here[1], "left", "right"))
    words = [f"{abs(by)} {back if by < 0 else on}" for by, back, on in steps if by]
    return ", ".join(words) or "same place"


def amount_words(amount: float, exact: bool) -> str:
    """Without an exponent, unless it must be `exact`."""
    if exact or not amount:
        return signed_small(amount)
    return signed(amount, 3) if abs(amount) >= 0.0005 else "under 0.001"


def share_words(share: float) -> str:
    """A percentage, with digits enough to tell nearly equal shares apart."""
    if abs(share) < 1e-5:
        return "<0.001%"
    return (f"{share:,.0%}" if abs(share) >= 1 else f"{round(100 * share, 4):.3g}%").replace(
        "-", "−"
    )


def links_heading(links: Links, of_parents: bool, network: Network) -> str:
    """Such as "Made of 336 C1 nodes"; or with a longer title, "Part of 4,490 in Stage 1"."""
    way, title = "Part of" if of_parents else "Made of", network.layer(links.layer).title
    if links.layer != PIXELS and len(title) > _SHORT_TITLE:
        return f"{way} {len(links):,} in {title}"
    return f"{way} {counted(len(links), 'pixel' if links.layer == PIXELS else f'{title} node')}"


def children_words(children: Links, of_maximum: bool) -> str:
    """How the shares are spread, and how many children have none."""
    if children.shares.min() < 0 or abs(children.shares.sum() - 1) > 1e-3:
        placed = float(children.shares.sum())
        rest = f"; {share_words(1 - placed)} from no one spot" if abs(1 - placed) > 1e-3 else ""
        return f"Shares have signs here. They total {share_words(placed)}{rest}."
    shares = np.sort(children.shares[children.shares > 0])[::-1]
    half = int(np.searchsorted(shares.cumsum(), 0.5 - 1e-9)) + 1
    least, most, total = map(share_words, (shares[-1], shares[0], shares.sum()))
    if len(shares) == 1:
        words = "It held the maximum." if of_maximum else "It takes all."
    elif children.tied.any():
        words = "They tie for the maximum, and share equally."
    elif least == most:
        words = f"Equal shares, {total} in all."
    elif shares.std() < _EVEN * shares.mean():
        words = f"Nearly equal shares, from {least} to {most}, and {total} in all."
    else:
        largest = "The largest holds" if half == 1 else f"The largest {half:,} hold"
        words = f"{largest} {shares[:half].sum():.0%}, and all of them {total}."
    if others := len(children) - len(shares):
        words += f" {counted(others, 'other gets', 'others get')} none."
    return words


def parents_words(parents: Links) -> str:
    """That the amounts add up, and how many parents hand down nothing."""
    giving = int(np.count_nonzero(parents.amounts))
    if not giving:
        return "No node above hands it anything."
    words = f"Together {signed_small(float(parents.amounts.sum()))}." if giving > 1 else ""
    if others := len(parents) - giving:
        words += f" {counted(others, 'other hands', 'others hand')} it nothing."
    return words.strip()
