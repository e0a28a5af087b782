"""One inspection's picture and maps, on as many canvases as its view needs."""

from functools import partial

from PyQt6.QtCore import QPointF, Qt

from core.base.arrays import Bytes
from core.base.text import signed, signed_small, unsigned_small
from core.imaging.colours import ColourScale
from core.imaging.pictures import as_bytes
from core.model.maps import LayerMap
from core.model.network import PIXELS
from core.model.nodes import Node
from explorer.panels.inspector.marks import paint_selection
from explorer.panels.inspector.words import node_words
from explorer.panels.stage.canvas_grid import CanvasGrid
from explorer.panels.stage.measuring_bar import MeasuringBar
from explorer.panels.stage.picking import PickTool, node_under
from explorer.session.selection import Selection
from explorer.state.explained import ExplainedPicture
from explorer.state.view import ALL
from explorer.widgets.canvas import Camera, PictureCanvas, Tool
from explorer.widgets.controls import column, label, notice, row


class MapView(CanvasGrid):
    def __init__(self, selection: Selection, camera: Camera) -> None:
        super().__init__(camera)
        self.selection, self.inspection = selection, selection.inspection
        self.pick_tool: Tool = PickTool(selection)
        self.tool: Tool = self.pick_tool
        self.notice = notice()
        self.notice.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.measuring_bar = MeasuringBar(self.inspection)
        self.setLayout(
            column(row(None, self.measuring_bar, None), self.notice, margin=8, grow=self.notice)
        )
        self.readout = label(role="pill")
        self.readout.setParent(self)
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.hide()
        self._seen: tuple[object, Bytes] | None = None
        self.inspection.moved.connect(self._show_picture)
        selection.changed.connect(self.repaint_canvases)
        selection.pointed_changed.connect(self.repaint_canvases)

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        for canvas in self.canvases:
            canvas.tool = tool
            canvas.unsetCursor()
        self.repaint_canvases()

    def repaint_canvases(self) -> None:
        for canvas in self.canvases:
            canvas.update()

    def refresh(self, scales: dict[str, ColourScale]) -> None:
        """A map that has no scale is left out."""
        explained, pixels = self.inspection.explained, self._pixels()
        maps: list[LayerMap | None] = [None] if pixels is not None else []
        if explained and explained.maps:
            maps = [None] if explained.request.view.layer == ALL else []
            maps += explained.maps
        self.arrange(len(maps), 1.0 if pixels is None else pixels.shape[1] / pixels.shape[0])
        for canvas, layer_map in zip(self.canvases, maps, strict=True):
            scale = scales.get(layer_map.layer) if layer_map else None
            canvas.tool, canvas.opacity = self.tool, self.inspection.look.opacity
            canvas.title, canvas.note = _captions(layer_map, scale, maps)
            canvas.set_picture(pixels)
            canvas.set_map(layer_map if scale else None, scale)
            canvas.update()
        self.readout.hide()
        self.notice.setText("" if maps else self._notice_text())

    def _notice_text(self) -> str:
        source = self.inspection.source
        return self.inspection.failure or (f"Explaining {source.name}…" if source else "")

    def _pixels(self) -> Bytes | None:
        explained, live = self.inspection.explained, self.inspection.live_pixels
        if explained is None or (live is not None and not self.inspection.look.network_view):
            return live
        if not self.inspection.look.network_view:
            return explained.picture.rgba
        if self._seen is None or self._seen[0] is not explained.why.run:
            self._seen = (explained.why.run, network_view(explained))
        return self._seen[1]

    def _show_picture(self) -> None:
        for canvas in self.canvases:
            canvas.set_picture(self._pixels())

    def _new_canvas(self) -> PictureCanvas:
        canvas = super()._new_canvas()
        canvas.marks.append(partial(paint_selection, self.selection))
        canvas.hovered.connect(partial(self._hover, canvas))
        return canvas

    def _hover(self, canvas: PictureCanvas, point: QPointF | None) -> None:
        explained = self.inspection.explained
        wanted = self.inspection.look.details and self.tool is self.pick_tool
        node = (
            node_under(explained, canvas, point)
            if explained and wanted and point is not None
            else None
        )
        if explained is None or node is None:
            self.readout.hide()
            return
        self.readout.setText(_readout(explained, canvas.layer_map, node))
        self.readout.adjustSize()
        visible = self.canvases[0].picture_rect().intersected(self.canvases[0].room())
        bottom = int(visible.bottom()) if len(self.canvases) == 1 else self.height()
        left = max((self.width() - self.readout.width()) // 2, 0)
        self.readout.move(left, bottom - self.readout.height() - 6)
        self.readout.show()


def network_view(explained: ExplainedPicture) -> Bytes:
    """The input as the first layer reads it, with mid-grey for what a crop leaves out."""
    spec, seen = explained.why.network.input, explained.why.run.seen()
    return as_bytes(255 * spec.over_picture(seen, explained.picture.size, 0.5))


def _captions(
    layer_map: LayerMap | None, scale: ColourScale | None, maps: list[LayerMap | None]
) -> tuple[str, str]:
    if len(maps) == 1:
        return "", ""
    if layer_map is None or scale is None:
        return layer_map.title if layer_map else "Image", ""
    if maps[0] is None:  # Each layer has a scale of its own.
        if layer_map.responses:
            return layer_map.title, f"{scale.low:.2g} to {scale.high:.2g}"
        return layer_map.title, f"colours ±{scale.high:.2g}"
    return layer_map.title, "" if layer_map.responses else signed(float(layer_map.values.sum()), 3)


def _readout(explained: ExplainedPicture, layer_map: LayerMap | None, node: Node) -> str:
    why = explained.why
    value, contribution = unsigned_small(why.value(node)), signed_small(why.contribution(node))
    own = f"response {value}, contribution {contribution}"
    words = f"{node_words(node, why.network)}: {own}"
    if layer_map is None or (layer_map.layer == PIXELS and explained.request.only is None):
        return words
    here = float(layer_map.values[node.index[-2:]])
    if layer_map.responses:
        return f"Strongest response here {here:.3g}\n{words}"
    return f"This map here {signed_small(here)}, largest part:\n{words}"
