"""Everything about one node: what it adds, where that comes from, and where it goes."""

from math import ceil

from PyQt6.QtCore import QStringListModel
from PyQt6.QtWidgets import QComboBox, QWidget

from core.base.arrays import Bytes
from core.base.text import signed_small, unsigned_small
from core.model.network import PIXELS
from core.model.nodes import Node
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.panels.inspector.kernel_strip import KernelStrip, feature_picture
from explorer.panels.inspector.links import LinkTable
from explorer.panels.inspector.words import (
    capitalised,
    children_words,
    node_address,
    node_name,
    parents_words,
)
from explorer.session.atlas import AtlasModel
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails, feature_layers, feature_node, feature_of
from explorer.state.explained import ExplainedPicture
from explorer.state.requests import Go, ShowKernel
from explorer.state.words import short_pair
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    column,
    described,
    label,
    plain_tip,
    row,
)
from explorer.widgets.theme import theme
from explorer.widgets.tile import Tile

_SIDE = 66
_ROOMY = 640
"""From this height on, a feature's origin fits beneath the links of any of its nodes."""


class NodeSummary(QWidget):
    """A node's figures, beside what it looks for and what it saw."""

    def __init__(self, selection: Selection, atlas_model: AtlasModel) -> None:
        super().__init__()
        self._atlas_model = atlas_model
        self._feature: Node | None = None
        self.pattern, self.patch = Tile(_SIDE, clickable=True), Tile(_SIDE)
        self.contribution, self.favours = ElidedLabel(role="title"), ElidedLabel()
        self.facts = label(role="hint", wrap=True)
        words = column(self.contribution, self.favours, self.facts, None, spacing=0)
        self.setLayout(row(words, self.pattern, self.patch, spacing=4, grow=words))
        self.pattern.clicked.connect(lambda: selection.select(self._feature))

    def show_details(self, details: NodeDetails) -> None:
        amount, network = details.contribution, details.network
        favoured = short_pair(details.explained.why)[amount < 0]
        side = f"for {favoured}" if amount else "for neither class"
        for line, words in ((self.contribution, signed_small(amount)), (self.favours, side)):
            line.colour = theme.colours.of_sign(amount)
            line.setText(words)
            line.update()
        self.contribution.setToolTip(plain_tip("Its contribution: what it adds to the score"))
        self.facts.setText(_facts(details))
        feature = feature_of(network, details.target)
        self._feature = None if feature is None else feature_node(network, feature)
        self.pattern.setEnabled(self._feature not in (None, details.target))
        self._show_pictures(details)

    def _show_pictures(self, details: NodeDetails) -> None:
        """A maximum has no pattern of its own, so it shows that of the child that won."""
        node, why = details.target, details.explained.why
        pools = details.layer.takes_maximum and details.children
        winner = details.children[0].node if pools else node
        patterns = panels_of(why.network).patterns(why.run, winner)
        more = " Click to see more of it." * self.pattern.isEnabled()
        self.pattern.hide()
        self.patch.hide()
        # A feature's own page has its crops beneath, which leaves this place to the strokes.
        in_map = self._feature not in (None, node)
        if in_map and (crops := self._atlas_model.tile(why.network, node.index[0], 2 * _SIDE)):
            self.pattern.show_pixels(crops[0], f"#{node.index[0]}", crops[1] + more)
            tip = "Its receptive field: the part of this picture that it reads"
            self.patch.show_pixels(_field_pixels(details.explained, node), "here", tip)
        elif patterns:
            pattern, patch = patterns
            self.pattern.show_pixels(pattern.pixels, pattern.caption, pattern.tip + more)
            caption = patch.caption if winner is node else "best match"
            self.patch.show_pixels(patch.pixels, caption, patch.tip)
        elif self._feature and feature_layers(why.network)[1:]:
            tip = f"Where this {why.network.feature_noun} finds its evidence.{more}"
            self.pattern.show_pixels(feature_picture(why, node.index[0]), "fires here", tip)
        elif node.layer != PIXELS:
            tip = "Its receptive field: the part of the picture that it reads"
            self.patch.show_pixels(_field_pixels(details.explained, winner), "its field", tip)


def _facts(details: NodeDetails) -> str:
    node, why, response = details.target, details.explained.why, unsigned_small(details.value)
    if len(node.index) == 1:
        weight = signed_small(float(why.task.difference(why.classes)[0][node.index[0]]))
        placed = float(why.run.placed(why.rule)[node.index[0]])
        if placed == why.run.features[node.index[0]]:
            return f"Response {response} times weight {weight}"
        lead = unsigned_small(placed)
        return f"Weight {weight} times {lead}, its lead over the best match elsewhere"
    if len(found := details.neighbours) == 1 or not details.contribution:
        return f"Response {response}"
    rank = [each for each, _ in found].index(node) + 1
    standing = "Largest" if rank == 1 else f"Number {rank:,}"
    return f"Response {response}\n{standing} of {len(found):,} nodes here"


def _field_pixels(explained: ExplainedPicture, node: Node) -> Bytes:
    why, picture = explained.why, explained.picture
    region = why.network.input.region(picture.size, why.receptive_field(node))
    height, width = picture.rgba.shape[:2]
    rows = slice(int(region.top * height), ceil(region.bottom * height))
    return picture.rgba[rows, int(region.left * width) : ceil(region.right * width)]


class NodePage(QWidget):
    def __init__(self, selection: Selection, sources: KernelSources, go: Go) -> None:
        super().__init__()
        self._selection, self._go = selection, go
        self._details: NodeDetails | None = None
        self._roomy = False
        self._names = QStringListModel(self)
        self.neighbours = described(QComboBox(), "Nodes at this place")
        self.neighbours.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.neighbours.setModel(self._names)
        self.neighbours.activated.connect(self._pick_neighbour)
        self.summary = NodeSummary(selection, sources.atlas_model)
        self.child_table = LinkTable(selection, of_parents=False)
        self.parent_table = LinkTable(selection, of_parents=True)
        self.child_words, self.parent_words = Note("hint"), Note("hint")
        self.behind, self.sources = KernelStrip(selection, sources.atlas_model), sources
        self.kernel_button = button("Show in Kernels", "See it among all the others", self._leave)
        links = (self.child_table, self.child_words, self.parent_table, self.parent_words)
        more = (sources, row(None, self.kernel_button))
        layout = column(self.neighbours, self.summary, self.behind, *links, *more, spacing=4)
        for table in (self.child_table, self.parent_table):
            layout.setStretchFactor(table, 1)
        layout.addStretch(0)
        self.setLayout(layout)

    def fill(self, width: int, height: int) -> None:
        self.behind.fill(width, 0)
        self._roomy = height >= _ROOMY
        if self._details:
            self._show_feature(self._details)

    def show_details(self, details: NodeDetails) -> None:
        self._details = details
        self._list_neighbours(details)
        self.summary.show_details(details)
        self.child_table.show_details(details)
        self.parent_table.show_details(details)
        children, pools = details.children, details.layer.takes_maximum
        self.child_words.setText(children_words(children, pools) if children else "")
        self.parent_words.setText(
            parents_words(details.parents) if details.target.index[1:] else ""
        )
        if details.by_feature is None:
            self.behind.hide()
        else:
            heading = f"The {details.network.feature_noun}s that put the most on it"
            self.behind.show_amounts(heading, details.explained.why, details.by_feature)
        self._show_feature(details)

    def _show_feature(self, details: NodeDetails) -> None:
        wanted = self._roomy or len(details.target.index) == 1
        feature = feature_of(details.network, details.target) if wanted else None
        self.sources.show_kernel(feature, details.explained.request.model_selection)
        self.kernel_button.setVisible(self.sources.of_current_model)

    def _list_neighbours(self, details: NodeDetails) -> None:
        node, found, network = details.target, details.neighbours, details.network
        self._names.setStringList(
            f"{capitalised(node_name(each, network))}: {signed_small(amount)}"
            for each, amount in found
        )
        self.neighbours.setCurrentIndex([each for each, _ in found].index(node))
        self.neighbours.setVisible(node.layer != PIXELS)
        lines = (details.layer.node_hint, node_address(node, network))
        tip = "\n".join([*lines, "The list holds the nodes that contribute here."])
        described(self.neighbours, "Nodes at this place", tip)

    def _pick_neighbour(self, position: int) -> None:
        if self._details:
            self._selection.select(self._details.neighbours[position][0])

    def _leave(self) -> None:
        if self._details:
            self._go(ShowKernel(self._details.target.index[0]))
