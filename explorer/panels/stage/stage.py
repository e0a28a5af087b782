"""The picture with its maps, its controls and its legend; and beside it, one to compare with."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from core.imaging.colours import ColourScale
from core.model.network import PIXELS
from explorer.panels.stage.controls import LayerBar, LookBar, layer_actions, next_split, rule_action
from explorer.panels.stage.map_view import MapView
from explorer.panels.stage.picking import move_selection, select_strongest
from explorer.session.preferences import MapPalette
from explorer.session.selection import Selection
from explorer.state.scales import Scales, as_painted
from explorer.state.view import ALL, MISSED, layer_hint, question_of
from explorer.state.words import colour_words, missed_words, new_colour_words, short_pair
from explorer.widgets.canvas import Camera
from explorer.widgets.controls import ElidedLabel, action, column, keep_fresh, row, set_role
from explorer.widgets.theme import theme

GESTURES = (
    ("Click", "See what the model saw there"),
    ("Shift+click", "Select that very pixel"),
    ("Drag", "See what a box holds, and what erasing it does"),
    ("Wheel", "Zoom"),
    ("Right or middle drag", "Pan"),
)
_MOVES = {
    "Up": ("Above", -1, 0),
    "Down": ("Below", 1, 0),
    "Left": ("to the Left", 0, -1),
    "Right": ("to the Right", 0, 1),
}


class Stage(QWidget):
    refreshed = pyqtSignal()

    def __init__(self, selection: Selection, palette: MapPalette) -> None:
        super().__init__()
        self._palette = palette
        self.selection, self.inspection = selection, selection.inspection
        self.camera = Camera()
        self.scale_keeper = Scales()
        self.scales: dict[str, ColourScale] = {}
        self.layer_bar = LayerBar(self.inspection)
        self.hint = ElidedLabel(role="lead")
        self.view = MapView(selection, self.camera)
        self.look_bar = LookBar(self.inspection)
        self.views = [self.view]
        self.view_row = row(self.view, spacing=8, grow=self.view)
        parts = (self.layer_bar, self.hint, self.view_row, self.look_bar)
        self.setLayout(column(*parts, grow=self.view_row))
        changes = self.inspection.changed, self.inspection.look_changed
        keep_fresh(self.refresh, *changes, palette.changed, theme.changed)

    def refresh(self) -> None:
        answers = [view.inspection.explained for view in self.views if view.inspection.explained]
        look = self.inspection.look
        fitted = self.scale_keeper.for_layers(answers, self._palette.name, look.locked)
        self.scales = {layer: as_painted(scale, look) for layer, scale in fitted.items()}
        for view in self.views:
            view.refresh(self.scales)
        explained = self.inspection.explained
        if explained and explained.maps:
            scale = self.scales[explained.maps[-1].layer]
            numbered = look.details and explained.request.view.layer != ALL
            self.look_bar.legend.set_scale(scale, short_pair(explained.why), numbered)
        else:
            self.look_bar.legend.set_scale(None)
        former = self.inspection.former_classes
        news = new_colour_words(former, explained.why) if former and explained else ""
        self.hint.setText(news or self._hint())
        set_role(self.hint, "warning" if news else "lead")
        self.hint.setFixedHeight(theme.px(24))  # In either style, so that the picture stays put.
        self.refreshed.emit()

    def keys(self) -> list[QAction | None]:
        selection = self.selection
        move = partial(move_selection, selection)
        return [
            *layer_actions(self, self.inspection),
            action(self, "Next Split", partial(next_split, self.inspection), "X"),
            rule_action(self, self.inspection),
            *self.look_bar.keys,
            action(self, "Zoom In", partial(self.camera.zoom_by, 1.5), ("Ctrl++", "Ctrl+=")),
            action(self, "Zoom Out", partial(self.camera.zoom_by, 1 / 1.5), "Ctrl+-"),
            action(self, "Fit the Picture", self.camera.reset, "Ctrl+0"),
            action(self, "Select the Strongest Spot", partial(select_strongest, selection), "N"),
            *(
                action(self, f"Select the Node {where}", partial(move, y, x), f"Ctrl+Alt+{key}")
                for key, (where, y, x) in _MOVES.items()
            ),
            action(self, "Only This Part", lambda: selection.set_alone(not selection.alone), "O"),
            action(self, "Back to the Previous Node", selection.back, "Alt+Left"),
            action(self, "Forward to the Next Node", selection.forward, "Alt+Right"),
        ]

    def _hint(self) -> str:
        explained, view = self.inspection.explained, self.inspection.view
        if explained is None:
            return layer_hint(self.inspection.network, view.layer, view.responses)
        view, only, network = explained.request.view, explained.request.only, explained.why.network
        if only and explained.maps and not view.responses:
            return "Only the selected part of the score. Esc brings back the whole map."
        if view.layer == PIXELS and not view.responses:
            if question_of(network, view.rule) == MISSED:
                return missed_words(explained)
            clear = self.inspection.look.clear_zero
            return colour_words(short_pair(explained.why), self._palette.name, clear)
        return layer_hint(network, view.layer, view.responses)
