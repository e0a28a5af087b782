"""One picture with a map over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from core.arrays import Bytes
from core.colours import ColourScale, under_map
from core.maps import LayerMap
from core.network.geometry import Box

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EXTENT = (0.0, 1.0, 1.0, 0.0)
_MID_GREY = 0.5


class Region(NamedTuple):
    """A rectangle, in fractions of the picture's width and height from its top left corner."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    @classmethod
    def of(cls, box: Box, image_size: int) -> "Region":
        """The same rectangle as a box on the network's input."""
        return cls(*(edge / image_size for edge in (box.left, box.top, box.right, box.bottom)))


@dataclass(frozen=True, eq=False)
class Panel:
    """`rgba` is uint8 (row, column, 4). A panel with a `scale` of its own gets its own bar."""

    rgba: Bytes
    layer_map: LayerMap | None = None
    title: str = ""
    scale: ColourScale | None = None
    boxes: Sequence[Region] = ()

    def aspect(self, zoom: Region) -> float:
        """Height over width of the part that is shown."""
        height, width = self.rgba.shape[:2]
        return float(height * (zoom.bottom - zoom.top) / (width * (zoom.right - zoom.left)))


def draw_panel(
    axes: "Axes", panel: Panel, scale: ColourScale | None, opacity: float, zoom: Region
) -> None:
    """The axes' coordinates are those of `Region`."""
    colours = panel.rgba.astype(np.float32) / 255
    rgb = _MID_GREY + (colours[..., :3] - _MID_GREY) * colours[..., 3:]
    shown = rgb if panel.layer_map is None else under_map(rgb, opacity)
    _lay(axes, np.rint(shown.clip(0, 1) * 255).astype(np.uint8), 1.0)
    if panel.layer_map is not None and scale is not None:
        _lay(axes, scale.colours(panel.layer_map.covering()), opacity)
    axes.set(xlim=(zoom.left, zoom.right), ylim=(zoom.bottom, zoom.top))
    axes.set_axis_off()


def draw_box(axes: "Axes", box: Region) -> None:
    """White within black, so that it shows on any colour."""
    from matplotlib.patches import Rectangle

    size = (box.right - box.left, box.bottom - box.top)
    for colour, width in (("black", 2.4), ("white", 1.2)):
        axes.add_artist(Rectangle((box.left, box.top), *size, fill=False, ec=colour, lw=width))


def _lay(axes: "Axes", pixels: Bytes, opacity: float) -> None:
    axes.imshow(
        pixels,
        extent=_EXTENT,
        origin="upper",
        aspect="auto",
        alpha=opacity,
        interpolation="antialiased",
    )
