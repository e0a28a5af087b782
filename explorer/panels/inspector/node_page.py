"""Everything about one node: its figures, its links, and the pattern behind it."""

from math import ceil

from PyQt6.QtCore import QStringListModel
from PyQt6.QtWidgets import QComboBox, QWidget

from core.base.arrays import Bytes
from core.base.geometry import Region
from core.base.text import signed_small, unsigned_small
from core.model.network import PIXELS
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.panels.inspector.kernel_strip import KernelStrip
from explorer.panels.inspector.links import LinksView
from explorer.session.palette import MapPalette
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails, feature_of
from explorer.state.requests import Go, ShowKernel
from explorer.state.words import node_address, node_brief
from explorer.widgets.controls import ElidedLabel, Segments, button, column, described, label, row
from explorer.widgets.theme import theme
from explorer.widgets.tile import Tile

_SIDE = 92

ABOUT, CHILDREN, PARENTS = "about", "children", "parents"


class Seen(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kernel, self.patch, self.field = Tile(_SIDE), Tile(_SIDE), Tile(_SIDE)
        self.setLayout(row(self.kernel, self.patch, self.field, None))

    def show_details(self, details: NodeDetails) -> None:
        """A maximum has no pattern of its own, so it shows that of the child that won."""
        node, why, picture = details.target, details.explained.why, details.explained.picture
        self.setVisible(node.layer != PIXELS)
        if node.layer == PIXELS:
            return
        seer = details.children[0].node if why.network.layer(node.layer).takes_maximum else node
        if patterns := panels_of(why.network).patterns(why.activations, seer):
            kernel, patch = patterns
            self.kernel.show_pixels(*kernel)
            self.patch.show_pixels(
                *(patch if seer is node else patch._replace(caption="best match"))
            )
        for tile in (self.kernel, self.patch):
            tile.setVisible(bool(patterns))
        region = why.network.input.region(picture.size, why.receptive_field(seer))
        self.field.show_pixels(
            _crop(picture.rgba, region), "in the picture", "That patch's receptive field"
        )


def _crop(pixels: Bytes, region: Region) -> Bytes:
    height, width = pixels.shape[:2]
    rows = slice(int(region.top * height), ceil(region.bottom * height))
    return pixels[rows, int(region.left * width) : ceil(region.right * width)]


class AboutNode(QWidget):
    def __init__(self, selection: Selection, sources: KernelSources, go: Go) -> None:
        super().__init__()
        self._kernel = 0
        self.seen, self.behind = Seen(), KernelStrip(selection)
        self.sources, self.hint = sources, label(role="hint", wrap=True)
        self.kernel_button = button(
            "Show in Kernels",
            "See this kernel among all the others",
            lambda: go(ShowKernel(self._kernel)),
        )
        foot = row(self.hint, self.kernel_button, grow=self.hint)
        self.setLayout(column(self.seen, self.behind, self.sources, foot, None))

    def show_details(self, details: NodeDetails) -> None:
        node, why = details.target, details.explained.why
        self.seen.show_details(details)
        self.hint.setText(why.network.layer(node.layer).node_hint)
        if details.by_feature is None:
            self.behind.hide()
        else:
            heading = f"The {why.network.feature_noun}s behind this pixel"
            self.behind.show_amounts(heading, why, details.by_feature)
        feature, self._kernel = feature_of(why.network, node), node.index[0]
        self.sources.show_kernel(feature, details.explained.request.model_selection)
        self.kernel_button.setVisible(self.sources.of_current_model)


class NodePage(QWidget):
    """Where there is room, the kernel stays on show above the links; else they take turns."""

    def __init__(
        self, selection: Selection, palette: MapPalette, sources: KernelSources, go: Go
    ) -> None:
        super().__init__()
        self._palette, self._selection = palette, selection
        self._details: NodeDetails | None = None
        self._wanted, self._roomy = ABOUT, False
        self.neighbours = described(QComboBox(), "Nodes at this place")
        self.neighbours.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._names = QStringListModel(self)
        self.neighbours.setModel(self._names)
        self.response, self.contribution = ElidedLabel(), ElidedLabel()
        self.parts = Segments(
            [
                (ABOUT, "Kernel", "The pattern behind this node, and where it came from"),
                (CHILDREN, "Children", "The nodes that this one reads, nearer the pixels"),
                (PARENTS, "Parents", "The nodes that read this one, nearer the score"),
            ]
        )
        self.about, self.links = AboutNode(selection, sources, go), LinksView(selection)
        facts = row(self.response, self.contribution)
        facts.setStretch(0, 4)
        facts.setStretch(1, 5)
        self._column = column(
            self.neighbours, facts, self.parts, self.about, self.links, spacing=5, grow=self.links
        )
        self.setLayout(self._column)
        self.neighbours.activated.connect(self._pick_neighbour)
        self.parts.chosen.connect(self._turn_to)
        palette.changed.connect(self._show_part)

    def set_roomy(self, roomy: bool) -> None:
        if roomy != self._roomy:
            self._roomy = roomy
            self._column.removeWidget(self.parts)
            self._column.insertWidget(self._column.indexOf(self.about) + roomy, self.parts)
            self.parts.buttons[ABOUT].setHidden(roomy)
            self._show_part()

    def show_details(self, details: NodeDetails) -> None:
        self._details = details
        self.parts.buttons[ABOUT].setText(details.explained.why.network.feature_noun.title())
        self._list_neighbours(details)
        self.response.setText(f"Response {unsigned_small(details.value)}")
        self.contribution.colour = theme.colours.of_sign(details.contribution)
        self.contribution.setText(f"Contribution {signed_small(details.contribution)}")
        self.about.show_details(details)
        self._show_part()

    def _turn_to(self, part: str) -> None:
        self._wanted = part
        self._show_part()

    def _show_part(self) -> None:
        if (details := self._details) is None:
            return
        for name, links in ((CHILDREN, details.children), (PARENTS, details.parents)):
            self.parts.buttons[name].setText(f"{name.title()} {len(links):,}")
            self.parts.buttons[name].setVisible(bool(links))
        offered = [name for name, each in self.parts.buttons.items() if not each.isHidden()]
        part = self._wanted if self._wanted in offered else offered[0]
        self.parts.set_current(part)
        self.about.setVisible(self._roomy or part == ABOUT)
        self.links.setVisible(part != ABOUT)
        if part == CHILDREN:
            self.links.show_children(details)
        elif part == PARENTS:
            self.links.show_parents(details, self._palette.name)

    def _list_neighbours(self, details: NodeDetails) -> None:
        node, found, network = details.target, details.neighbours, details.explained.why.network
        self._names.setStringList(
            f"{rank}/{len(found)} {node_brief(each, network)}: {signed_small(amount)}"
            if len(found) > 1
            else node_brief(each, network)
            for rank, (each, amount) in enumerate(found, start=1)
        )
        self.neighbours.setCurrentIndex([each for each, _ in found].index(node))
        address = node_address(node, network)
        hint = network.layer(node.layer).node_hint
        tip = f"{hint}\n{address}\nThe list holds the nodes that contribute here."
        described(self.neighbours, "Nodes at this place", tip)

    def _pick_neighbour(self, position: int) -> None:
        if self._details:
            self._selection.select(self._details.neighbours[position][0])
