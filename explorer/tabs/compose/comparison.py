"""A frozen "before" beside the scene, their difference, and what the composer adds to a figure."""

from dataclasses import replace

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.text import signed
from core.imaging.colours import ColourScale
from core.model.maps import LayerMap, fitting_scale, layer_maps
from core.model.network import PIXELS
from core.reports.map_figures import MapFigure, Panel
from explorer.panels.scene.share_bars import share_lines
from explorer.panels.stage.stage import Stage
from explorer.session.composition import Composition
from explorer.session.inspection import Inspection
from explorer.session.preferences import MapPalette
from explorer.state.explained import ExplainedPicture
from explorer.state.scales import as_painted
from explorer.state.view import ALL, IMAGE
from explorer.widgets.canvas import TITLE_HEIGHT, PictureCanvas
from explorer.widgets.controls import described

_GAP = 8

_MOST_SHARES = 6


class BeforeAfter(QWidget):
    """Compares the scene with a frozen one, which `then` explains by the same model and rule."""

    changed = pyqtSignal()

    def __init__(
        self, composition: Composition, stage: Stage, then: Inspection, palette: MapPalette
    ) -> None:
        super().__init__()
        self._composition, self._stage = composition, stage
        self._then, self._palette = then, palette
        self._frozen_at: int | None = None
        self._map: tuple[ExplainedPicture, LayerMap] | None = None
        self.before = described(PictureCanvas(stage.camera), "Before", "The scene as it was frozen")
        self.difference = described(
            PictureCanvas(stage.camera),
            "Difference",
            "After less before: where evidence has shifted towards either class",
        )
        self.before.title, self.difference.title = "Before", "Difference"
        for canvas in (self.before, self.difference):
            canvas.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.hide()
        self._then.changed.connect(self._refresh)
        stage.refreshed.connect(self._refresh)

    @property
    def frozen(self) -> bool:
        return self._frozen_at is not None

    def freeze(self, frozen: bool) -> None:
        source = self._composition.inspection.source
        self._frozen_at = self._composition.loads if frozen and source else None
        if source and frozen:
            self._follow()
            self._then.show(source)
        self.setVisible(self.frozen)
        self._stage.refresh()
        self.changed.emit()

    def around(self, after: Panel) -> tuple[Panel, ...]:
        """For a figure: before, after and difference, or just `after` if nothing is compared."""
        if (both := self._comparable()) is None or after.layer_map is None:
            return (after,)
        before, difference = (
            Panel(explained.picture.rgba, canvas.layer_map, f"{canvas.title}  {canvas.note}")
            for explained, canvas in zip(both, (self.before, self.difference), strict=True)
        )
        return before, after, difference

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        width, height = self._composition.scene.size
        each = min(self.width() * height // width + TITLE_HEIGHT, (self.height() - _GAP) // 2)
        top = (self.height() - _GAP) // 2 - each
        self.before.setGeometry(0, top, self.width(), each)
        self.difference.setGeometry(0, top + each + _GAP, self.width(), each)

    def _follow(self) -> None:
        now = self._composition.inspection
        self._then.use_model(now.model_selection)
        self._then.set_view(
            rule=now.view.rule, layer=now.view.layer if now.view.measured else IMAGE
        )

    def _comparable(self) -> tuple[ExplainedPicture, ExplainedPicture] | None:
        before, after = self._then.explained, self._composition.inspection.explained
        if not (self.frozen and before and after and before.request.source is self._then.source):
            return None
        alike = replace(before.request, source=after.request.source).explains_as(after.request)
        return (before, after) if alike and before.why.classes == after.why.classes else None

    def _refresh(self) -> None:
        if not self.frozen:
            return
        if self._frozen_at != self._composition.loads:
            self.freeze(False)
            return
        self._follow()
        if both := self._comparable():
            self._show(*both)
        else:
            for canvas in (self.before, self.difference):
                canvas.set_picture(None)

    def _show(self, before: ExplainedPicture, after: ExplainedPicture) -> None:
        self.before.note = signed(before.why.score)
        self.difference.note = signed(round(after.why.score, 2) - round(before.why.score, 2))
        if not after.measured:
            self._show_maps(before, after)
        elif before.maps and after.maps and not (before.unfinished or after.unfinished):
            self._show_difference(after, before.maps[0], after.maps[0])
        else:
            for canvas in (self.before, self.difference):
                canvas.set_map(None)
        for canvas, explained in ((self.before, before), (self.difference, after)):
            canvas.opacity = self._composition.inspection.look.opacity
            canvas.set_picture(explained.picture.rgba)
            canvas.update()
        if len(canvases := self._stage.view.canvases) == 1:
            canvases[0].title, canvases[0].note = "After", signed(after.why.score)
            canvases[0].update()

    def _show_maps(self, before: ExplainedPicture, after: ExplainedPicture) -> None:
        wanted = after.request.view.layer
        layer = PIXELS if wanted in (IMAGE, ALL) else wanted
        if not (self._map and self._map[0] is before and self._map[1].layer == layer):
            self._map = (before, layer_maps(before.why, layer)[0])
        self._show_difference(after, self._map[1], layer_maps(after.why, layer)[0])

    def _show_difference(self, after: ExplainedPicture, old: LayerMap, new: LayerMap) -> None:
        scale, own = self._scale(after, old)
        self.before.set_map(None if after.request.view.layer == IMAGE else old, scale)
        self.difference.set_map(replace(new, values=new.values - old.values), scale)
        self.difference.title = f"Difference, colours ±{scale.high:.2g}" if own else "Difference"

    def _scale(self, after: ExplainedPicture, old: LayerMap) -> tuple[ColourScale, bool]:
        """The legend's, if that is for whole maps of contributions; and whether it is not."""
        view = after.request.view
        whole = not (view.responses or view.split or after.request.only)
        if whole and old.layer in self._stage.scales:
            return self._stage.scales[old.layer], False
        scale = fitting_scale([old], self._palette.name)
        return as_painted(scale, self._composition.inspection.look), True


def scene_figure(composition: Composition, comparison: BeforeAfter, figure: MapFigure) -> MapFigure:
    explained = composition.inspection.explained
    assert explained is not None
    lines = share_lines(explained, None)
    if explained.shares and len(lines) <= _MOST_SHARES:
        shares = ", ".join(f"{line.name} {signed(line.written or 0)}" for line in lines)
        figure = replace(figure, subtitle=f"{figure.subtitle} Shares: {shares}.")
    if len(figure.panels) == 1 and not (explained.request.view.responses or explained.request.only):
        panels = comparison.around(figure.panels[0])
        figure = replace(figure, panels=panels, columns=len(panels))
    return figure
