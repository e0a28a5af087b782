"""A node's kernel beside the patch that it saw, and that part of the picture."""

from math import ceil

import numpy as np
from PyQt6.QtWidgets import QWidget

from core.arrays import Bytes
from core.glyphs import grey_glyph, stroke_glyph
from core.network.geometry import Box
from core.network.s1 import S1
from core.network.s2 import S2
from core.nodes import Node
from explorer.state.details import NodeDetails
from explorer.views.common.tile import Tile
from explorer.views.common.widgets import row

_SIDE = 92


class Seen(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kernel, self.patch, self.field = Tile(_SIDE), Tile(_SIDE), Tile(_SIDE)
        self.setLayout(row(self.kernel, self.patch, self.field, None))

    def show_details(self, details: NodeDetails) -> None:
        """A C node has no kernel of its own, so it shows that of the child that won."""
        node, run = details.target, details.shown.why.activations
        self.setVisible(node.layer != "pixels")
        if node.layer == "pixels":
            return
        seer = details.children[0].node if node.layer in ("c1", "c2") else node
        seen = "what it saw" if seer is node else "best match"
        nodes = np.array([seer.index])
        if seer.layer == "s2":
            tip = (
                "Each stroke is an edge, the brighter the stronger; violet is less edge than usual"
            )
            kernel = stroke_glyph(run.network.kernels[seer.index[0]], run.config)
            patch = stroke_glyph(S2().patches(run, nodes)[0], run.config)
        else:
            tip = "Mid-grey is zero"
            kernel = grey_glyph(run.network.filters[seer.index[:3]])
            patch = grey_glyph(S1().patches(run, nodes).reshape(kernel.shape[:2]))
        self.kernel.show_pixels(kernel, _kernel_name(seer), f"The pattern looked for. {tip}.")
        self.patch.show_pixels(patch, seen, f"The input that it was compared with. {tip}.")
        crop = _crop(
            details.shown.picture.rgba, details.shown.why.receptive_field(seer), len(run.image)
        )
        self.field.show_pixels(crop, "in the picture", "That patch's receptive field")


def _kernel_name(node: Node) -> str:
    return f"kernel {node.index[0]}" if node.layer == "s2" else "filter"


def _crop(pixels: Bytes, box: Box, size: int) -> Bytes:
    down, across = pixels.shape[0] / size, pixels.shape[1] / size
    rows = slice(int(box.top * down), ceil(box.bottom * down))
    return pixels[rows, int(box.left * across) : ceil(box.right * across)]
