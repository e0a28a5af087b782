"""A frozen "before" beside the scene, their difference, and what the composer adds to a figure."""

from dataclasses import replace

from core.base.text import signed
from core.model.maps import LayerMap, fitting_scale, layer_maps
from core.model.network import PIXELS
from core.reports.map_figures import MapFigure, Panel
from explorer.panels.scene.share_bars import share_lines
from explorer.panels.stage.canvas_grid import CanvasGrid
from explorer.panels.stage.stage import Stage
from explorer.session.composition import Composition
from explorer.state.explained import ExplainedPicture
from explorer.state.scales import as_painted
from explorer.state.view import ALL, IMAGE, View
from explorer.widgets.controls import button, described

_MOST_SHARES = 6


class BeforeAfter(CanvasGrid):
    """While its button is down: the scene against a frozen one, by the same model and rule."""

    def __init__(self, composition: Composition, stage: Stage) -> None:
        super().__init__(stage.camera)
        self._composition, self._stage = composition, stage
        self._then = composition.session.new_inspection(View())
        self.arrange(2, 1)
        self.before, self.difference = self.canvases
        tip = "After less before: where evidence has shifted towards either class"
        described(self.difference, "Difference", tip)
        described(self.before, "Before", "The scene as it was frozen")
        self.before.title, self.difference.title = "Before", "Difference"
        tip = "Freeze the scene as it is, to see before, after and their difference (P)"
        self.button = button("Compare", tip, icon="snowflake")
        self.button.setCheckable(True)
        self.button.toggled.connect(self._freeze)
        self.hide()
        composition.loaded.connect(lambda: self.button.setChecked(False))
        self._then.changed.connect(self._refresh)
        stage.refreshed.connect(self._refresh)

    def _freeze(self, frozen: bool) -> None:
        if frozen and (source := self._composition.inspection.source):
            self.arrange(2, self._composition.scene.size[0] / self._composition.scene.size[1])
            self._follow()
            self._then.show(source)
        self.setVisible(frozen)
        self._stage.refresh()

    def _follow(self) -> None:
        now = self._composition.inspection
        self._then.use_model(now.model_selection)
        whole = now.view.layer in (IMAGE, ALL) and not now.view.measured
        self._then.set_view(rule=now.view.rule, layer=PIXELS if whole else now.view.layer)

    def _comparable(self) -> tuple[ExplainedPicture, ExplainedPicture] | None:
        before, after = self._then.explained, self._composition.inspection.explained
        if self.isHidden() or before is None or after is None:
            return None
        if before.request.source is not self._then.source:  # An earlier freeze's answer.
            return None
        alike = replace(before.request, source=after.request.source).explains_as(after.request)
        return (before, after) if alike and before.why.classes == after.why.classes else None

    def _refresh(self) -> None:
        if self.isHidden():
            return
        self._follow()
        if both := self._comparable():
            self._show(*both)
        else:
            for canvas in self.canvases:
                canvas.set_picture(None)

    def _show(self, before: ExplainedPicture, after: ExplainedPicture) -> None:
        self.before.note = signed(before.why.score)
        self.difference.note = signed(round(after.why.score, 2) - round(before.why.score, 2))
        measuring = before.unfinished or after.unfinished or (after.measured and not after.maps)
        if before.maps and not (measuring or self._then.busy):
            self._show_maps(before.maps[0], after)
        else:
            for canvas in self.canvases:
                canvas.set_map(None)
        for canvas, explained in ((self.before, before), (self.difference, after)):
            canvas.opacity = self._composition.inspection.look.opacity
            canvas.set_picture(explained.picture.rgba)
            canvas.update()
        if len(canvases := self._stage.view.canvases) == 1:
            canvases[0].title, canvases[0].note = "After", signed(after.why.score)
            canvases[0].update()

    def _show_maps(self, old: LayerMap, after: ExplainedPicture) -> None:
        """In the legend's colours, if those are for whole maps of contributions."""
        view, self.difference.title = after.request.view, "Difference"
        scale = self._stage.scales.get(old.layer)
        if scale is None or view.responses or view.split or after.request.only:
            fitted = fitting_scale([old], self._composition.session.palette.name)
            scale = as_painted(fitted, self._composition.inspection.look)
            self.difference.title += f", colours ±{scale.high:.2g}"
        new = after.maps[0] if after.measured else layer_maps(after.why, old.layer)[0]
        self.before.set_map(None if view.layer == IMAGE else old, scale)
        self.difference.set_map(replace(new, values=new.values - old.values), scale)

    def amended(self, figure: MapFigure) -> MapFigure:
        """The stage's figure, with the shares, and with before and difference around it."""
        explained = self._composition.inspection.explained
        assert explained is not None
        lines, request = share_lines(explained, {}), explained.request
        if explained.shares and len(lines) <= _MOST_SHARES:
            shares = ", ".join(f"{line.name} {signed(line.written or 0)}" for line in lines)
            figure = replace(figure, subtitle=f"{figure.subtitle} Shares: {shares}.")
        after, *others = figure.panels
        both = None if others or request.view.responses or request.only else self._comparable()
        if both is None or after.layer_map is None:
            return figure
        before, difference = (
            Panel(each.picture.rgba, canvas.layer_map, f"{canvas.title}  {canvas.note}")
            for each, canvas in zip(both, self.canvases, strict=True)
        )
        return replace(figure, panels=(before, after, difference), columns=3)
