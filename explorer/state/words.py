"""The one-line explanations of layers and rules, and the names of nodes."""

from core.families.hmax.config import NetworkConfig
from core.families.hmax.passes import layer_named
from core.model.maps import LAYER_TITLES, axis_title
from core.model.nodes import Node
from explorer.state.view import ALL, IMAGE

STEP_TITLES = {IMAGE: "Image", **LAYER_TITLES, ALL: "All"}
STEP_HINTS = {
    IMAGE: "The picture itself. Step right to trace the score back through the network.",
    "s2": "S2: the places where learned patterns (kernels) matched best, and what each added.",
    "c1": "C1: the edges, pooled over small areas, that made up those patterns.",
    "s1": "S1: the single edges, each of one size and direction, that won those pools.",
    "pixels": "Pixels: how much each one pushed the decision, and which way.",
    ALL: "Every layer side by side. Each holds the same total, spread more finely.",
}
RESPONSE_HINTS = {
    "s2": "S2 responses: how well the best kernel matches at each place, for whichever class.",
    "c1": "C1 responses: the strongest pooled edge at each place, after whitening.",
    "s1": "S1 responses: the strongest edge filter at each place.",
    "pixels": "The pixels as S1 reads them, after local contrast enhancement.",
    ALL: "Each layer's strongest response at each place. Responses favour no class.",
}
RULE_HINTS = {
    "paper": "The paper's rule: evidence spreads softly over each pattern's whole area.",
    "sharp": "The sharp rule: evidence goes to the edges and spots that matched.",
}
NODE_HINTS = {
    "c2": "A kernel's best match anywhere in the picture; the classifier weighs it.",
    "s2": "One kernel compared with one patch of pooled edges.",
    "c1": "The strongest edge of one size and direction in a small area.",
    "s1": "One edge filter at one place.",
    "pixels": "One pixel of the network's input. Click a kernel to see its origin.",
}
CLEAR_ZERO = "Clear Where There Is No Evidence"


def colour_words(classes: tuple[str, str], palette: str, clear_zero: bool) -> str:
    nothing = "No colour" if clear_zero else "Green" if palette == "paper" else "White"
    return f"Red is evidence for {classes[0]}, and blue for {classes[1]}. {nothing} means none."


def node_title(node: Node) -> str:
    return "Pixel" if node.layer == "pixels" else f"{LAYER_TITLES[node.layer]} node"


def node_address(node: Node, config: NetworkConfig) -> str:
    """Such as "scale 2 (6.9 px), orientation 5 (146°), row 30, column 31"."""
    axes = layer_named(node.layer).axes
    return ", ".join(axis_title(config, *each) for each in zip(axes, node.index, strict=True))


def node_brief(node: Node) -> str:
    """For table cells: "scale 2 ori 5 at 30,31"."""
    short = {"orientation": "ori", "phase": "ph"}
    axes = layer_named(node.layer).axes
    if len(axes) == 1:
        return f"kernel {node.index[0]}"
    leading = zip(axes[:-2], node.index, strict=False)
    kind = " ".join(f"{short.get(axis, axis)} {index}" for axis, index in leading)
    return f"{kind or 'pixel'} at {node.index[-2]},{node.index[-1]}"
