"""The words for models, verdicts, colours and nodes, the same in every panel and figure."""

from core.base.text import signed
from core.model.network import PIXELS, Network
from core.model.nodes import Node
from core.model.task import verdict_word
from explorer.state.explained import ExplainedPicture
from explorer.state.model_selection import ModelSelection

CLEAR_ZERO = "Clear Where There Is No Evidence"


def model_words(model_selection: ModelSelection) -> str:
    words, model = model_selection.name, model_selection.whole_model
    if len(model.tasks) > 1:
        words += f", {model_selection.task.name}"
    off = len(model_selection.switched_off)
    return f"{words}, {off:,} of the {model.network.feature_noun}s off" if off else words


def verdict_words(explained: ExplainedPicture) -> str:
    return f"{verdict_word(explained.why.verdict)} {signed(explained.why.score)}"


def colour_words(classes: tuple[str, str], palette: str, clear_zero: bool) -> str:
    nothing = "No colour" if clear_zero else "Green" if palette == "paper" else "White"
    return f"Red is evidence for {classes[0]}, and blue for {classes[1]}. {nothing} means none."


def node_title(node: Node, network: Network) -> str:
    return "Pixel" if node.layer == PIXELS else f"{network.layer(node.layer).title} node"


def node_address(node: Node, network: Network) -> str:
    """Such as "scale 2 (6.9 px), orientation 5 (146°), row 30, column 31"."""
    layer = network.layer(node.layer)
    return ", ".join(map(layer.label, layer.axes, node.index))


def node_brief(node: Node, network: Network) -> str:
    """For table cells: "scale 2 ori 5 at 30,31"."""
    short = {"orientation": "ori", "phase": "ph"}
    axes = network.layer(node.layer).axes
    if len(axes) == 1:
        return f"{axes[0]} {node.index[0]}"
    leading = zip(axes[:-2], node.index, strict=False)
    kind = " ".join(f"{short.get(axis, axis)} {index}" for axis, index in leading)
    return f"{kind or 'pixel'} at {node.index[-2]},{node.index[-1]}"
