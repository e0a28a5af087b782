"""What a pinned picture can show beside the current one, when their models differ."""

from dataclasses import replace

from core.model.network import Network
from explorer.state.explained import ExplainedPicture
from explorer.state.model_selection import ModelSelection
from explorer.state.view import IMAGE, View


def knows_pair(model_selection: ModelSelection, classes: tuple[str, str]) -> bool:
    return set(classes) <= set(model_selection.task.classes)


def pair_warning(pinned: ExplainedPicture, current: ExplainedPicture) -> str:
    """Empty where red and blue mean the same on both sides."""
    if knows_pair(pinned.request.model_selection, current.why.classes):
        return ""
    red, blue = pinned.why.classes
    return (
        f"The pinned model cannot weigh {' against '.join(current.why.classes)}. "
        f"On its side red means {red} and blue means {blue}, whatever the legend says."
    )


def counterpart(view: View, network: Network) -> View:
    """The view to set beside another network's. It has no map if the network lacks that one."""
    own = view.fitted(network)
    return own if (own.layer, own.split) == (view.layer, view.split) else replace(own, layer=IMAGE)


def view_warning(pinned: ExplainedPicture, current: ExplainedPicture) -> str:
    """Empty where the pinned side's network offers the same map."""
    own, other = pinned.request.view, current.request.view
    if own != counterpart(other, pinned.why.network) or other.layer == IMAGE:
        return ""
    if own.layer != other.layer:
        return "The pinned model's network has no such map."
    used = "the measured map" if own.measured else f"the {own.rule} rule"
    return f"The pinned side uses {used}." if own.rule != other.rule else ""
