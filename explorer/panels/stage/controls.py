"""The controls above and below the picture, and their menu entries."""

from collections.abc import Callable, Iterable
from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QComboBox, QMenu, QWidget

from core.model.network import Network
from explorer.panels.families.table import panels_of
from explorer.panels.stage.map_chooser import CAPTION_HEIGHT, MapChooser
from explorer.session.inspection import Inspection
from explorer.state.view import ALL, IMAGE, layer_hint, layer_titles, map_hints, split_axes
from explorer.state.words import CLEAR_ZERO
from explorer.widgets.controls import (
    Segments,
    Slider,
    action,
    column,
    described,
    filled,
    label,
    menu_button,
    plain_caption,
    row,
)
from explorer.widgets.fields import set_choices
from explorer.widgets.icons import give_icon
from explorer.widgets.legend import Legend

_DIGITS = 9
_MOST_LETTERS = 44
"""Of the layers' titles together, each with some room around it. More go into a list."""


class LayerBar(QWidget):
    """Which layer, split how, of which map."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.layers, self.rules = Segments(), MapChooser(" (R)")
        self.layer_list = described(
            QComboBox(), "Layer", "The layer to show (, and . step through)"
        )
        self.layer_list.setMaxVisibleItems(24)
        self.layer_list.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.split = described(QComboBox(), "Split", "Show the layer whole, or in parts (X)")
        self.split.setProperty("role", "caption")
        self.split.setFixedHeight(CAPTION_HEIGHT)
        self.split.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        change = inspection.set_view
        self.layers.chosen.connect(lambda layer: change(layer=layer))
        self.layer_list.activated.connect(lambda: change(layer=self.layer_list.currentData()))
        self.rules.chosen.connect(lambda rule: change(rule=rule))
        self.split.activated.connect(lambda: change(split=self.split.currentData()))
        layers = column(None, row(self.split, None), row(self.layers, self.layer_list), spacing=0)
        self.setLayout(row(layers, None, self.rules))
        inspection.view_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        view, network = self._inspection.view, self._inspection.network
        self._list_layers(network, view.layer)
        self.rules.offer(network, view.rule)
        axes = split_axes(network, view.layer)
        set_choices(
            self.split, {None: "Whole layer"} | {axis: f"By {axis}" for axis in axes}, view.split
        )
        self.split.setVisible(bool(axes))

    def _list_layers(self, network: Network, current: str) -> None:
        titles, keys = layer_titles(network), _layer_keys(network)
        crowded = sum(len(title) + 3 for title in titles.values()) > _MOST_LETTERS
        self.layers.setVisible(not crowded)
        self.layer_list.setVisible(crowded)
        if crowded:
            set_choices(self.layer_list, titles, current)
        else:
            self.layers.set_choices(
                [(k, titles[k], f"{layer_hint(network, k)} ({n})") for n, k in enumerate(keys, 1)]
            )
            self.layers.set_current(current)


class LookBar(QWidget):
    """The legend, and how the map is painted."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        view, look = inspection.set_view, inspection.set_look
        self.legend = Legend()
        self.responses = self._toggle("Responses", "A", view, "responses")
        self.network_view = self._toggle("What the Network Sees", "W", look, "network_view")
        self.lock = self._toggle("Lock the Colour Scale", "L", look, "locked")
        self.clear_zero = self._toggle(CLEAR_ZERO, "Z", look, "clear_zero")
        self.entries = [self.responses, self.network_view, self.lock, self.clear_zero]
        self.responses.setToolTip("How strongly nodes respond, instead of what they contribute")
        self.lock.setToolTip("Keep this scale for the next pictures: weak evidence then looks weak")
        self.clear_zero.setToolTip("Instead of colouring the whole picture")
        menu = filled(QMenu(self), self.entries)
        menu.setToolTipsVisible(True)
        self.display = menu_button("Display", "What the map shows, and how it is painted", menu)
        self.opacity = described(Slider(), "Opacity of the map")
        self.opacity.setRange(0, 100)
        self.opacity.setSingleStep(5)
        self.opacity.setFixedWidth(70)
        self.opacity.valueChanged.connect(lambda value: look(opacity=value / 100))
        opacity = row(label("Opacity", "muted"), self.opacity)
        self.setLayout(row(self.legend, opacity, self.display, spacing=14, grow=self.legend))
        inspection.view_changed.connect(self._refresh)
        inspection.look_changed.connect(self._refresh)
        self._refresh()

    def _toggle(self, text: str, key: str, change: Callable[..., None], field: str) -> QAction:
        made: QAction = action(self, text, lambda: change(**{field: made.isChecked()}), key)
        made.setCheckable(True)
        return made

    def _refresh(self) -> None:
        view, look, network = self._inspection.view, self._inspection.look, self._inspection.network
        states = (view.responses, look.network_view, look.locked, look.clear_zero)
        for entry, on in zip(self.entries, states, strict=True):
            entry.setChecked(on)
        self.responses.setEnabled(bool(network.layers))
        self.network_view.setToolTip(f"The picture as it is read: {panels_of(network).input_words}")
        give_icon(self.display, "lock-outline" if look.locked else "eye-outline")
        self.opacity.setValue(round(look.opacity * 100))
        self.opacity.setEnabled(view.layer != IMAGE)


def layer_actions(owner: QWidget, inspection: Inspection) -> list[QAction]:
    """A digit for each layer, whichever network is in use, and the keys that step through them."""

    def show(place: int) -> None:
        inspection.set_view(layer=_layer_keys(inspection.network)[place])

    def rename() -> None:
        titles = layer_titles(inspection.network) | {ALL: "All Layers Side by Side"}
        keys = _layer_keys(inspection.network)
        for place, entry in enumerate(digits):
            entry.setVisible(place < len(keys))
            entry.setText(plain_caption(titles[keys[place]]) if place < len(keys) else "No Layer")

    digits = [action(owner, "", partial(show, place), str(place + 1)) for place in range(_DIGITS)]
    inspection.view_changed.connect(rename)
    rename()
    return [
        *digits,
        action(owner, "Previous Layer", partial(_step_layer, inspection, -1), ","),
        action(owner, "Next Layer", partial(_step_layer, inspection, 1), "."),
    ]


def _layer_keys(network: Network) -> list[str]:
    """The layers that have a digit. The last two, the pixels and all of them, always do."""
    keys = list(layer_titles(network))
    return keys[:-2][: _DIGITS - 2] + keys[-2:]


def _step_layer(inspection: Inspection, by: int) -> None:
    layers = layer_titles(inspection.network)
    inspection.set_view(layer=_following(layers, inspection.view.layer, by))


def next_split(inspection: Inspection) -> None:
    if axes := split_axes(inspection.network, inspection.view.layer):
        inspection.set_view(split=_following((None, *axes), inspection.view.split))


def rule_action(owner: QWidget, inspection: Inspection) -> QAction:
    """Steps through the maps."""

    def step() -> None:
        inspection.set_view(rule=_following(map_hints(inspection.network), inspection.view.rule))

    return action(owner, "Next Map", step, "R")


def _following(choices: Iterable[str | None], current: str | None, by: int = 1) -> str | None:
    listed = list(choices)
    return listed[(listed.index(current) + by) % len(listed)]
