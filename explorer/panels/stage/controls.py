"""The controls above and below the picture, and their menu entries."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QComboBox, QToolButton, QWidget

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
    label,
    plain_caption,
    row,
    tool_button,
)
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
        _offer(
            self.split, {None: "Whole layer"} | {axis: f"By {axis}" for axis in axes}, view.split
        )
        self.split.setVisible(bool(axes))

    def _list_layers(self, network: Network, current: str) -> None:
        titles, keys = layer_titles(network), _layer_keys(network)
        crowded = sum(len(title) + 3 for title in titles.values()) > _MOST_LETTERS
        self.layers.setVisible(not crowded)
        self.layer_list.setVisible(crowded)
        if crowded:
            _offer(self.layer_list, titles, current)
        else:
            self.layers.set_choices(
                [(k, titles[k], f"{layer_hint(network, k)} ({n})") for n, k in enumerate(keys, 1)]
            )
            self.layers.set_current(current)


def _offer(combo: QComboBox, titles: Mapping[Any, str], current: object) -> None:
    combo.clear()
    for key, title in titles.items():
        combo.addItem(title, key)
    combo.setCurrentIndex(list(titles).index(current))


class LookBar(QWidget):
    """The legend, and how the map is painted."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.legend = Legend()
        self.lock = _switch(
            "lock-open-variant-outline",
            "Lock the colour scale",
            "Keep this colour scale for the next pictures, so that weak evidence looks weak (L)",
            lambda on: inspection.set_look(locked=on),
        )
        self.responses = _switch(
            "pulse",
            "Show responses",
            "Show how strongly nodes respond, instead of what they contribute (A)",
            lambda on: inspection.set_view(responses=on),
        )
        self.network_view = _switch(
            "eye-outline",
            "Show what the network sees",
            "",
            lambda on: inspection.set_look(network_view=on),
        )
        self.clear_zero = _switch(
            "water-off-outline",
            CLEAR_ZERO.capitalize(),
            f"{CLEAR_ZERO.capitalize()}, instead of colouring the whole picture (Z)",
            lambda on: inspection.set_look(clear_zero=on),
        )
        self.opacity = described(Slider(), "Opacity of the map")
        self.opacity.setRange(0, 100)
        self.opacity.setSingleStep(5)
        self.opacity.setFixedWidth(80)
        self.opacity.valueChanged.connect(lambda value: inspection.set_look(opacity=value / 100))
        switches = row(self.lock, self.responses, self.network_view, self.clear_zero, spacing=0)
        opacity = label("Opacity", "muted")
        self.setLayout(row(self.legend, switches, opacity, self.opacity, grow=self.legend))
        inspection.view_changed.connect(self._refresh)
        inspection.look_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        view, look = self._inspection.view, self._inspection.look
        self.lock.setChecked(look.locked)
        give_icon(self.lock, "lock-outline" if look.locked else "lock-open-variant-outline")
        self.responses.setChecked(view.responses)
        self.responses.setEnabled(bool(self._inspection.network.layers))
        self.network_view.setChecked(look.network_view)
        seen = panels_of(self._inspection.network).input_words
        tip = f"Show the picture as the network sees it: {seen} (W)"
        described(self.network_view, self.network_view.accessibleName(), tip)
        self.clear_zero.setChecked(look.clear_zero)
        self.opacity.setValue(round(look.opacity * 100))
        self.opacity.setEnabled(view.layer != IMAGE)


def view_actions(owner: QWidget, inspection: Inspection) -> list[QAction | None]:
    """The same entries and keys in every tab that shows layers."""
    view, look = inspection.set_view, inspection.set_look
    toggle = partial(_toggle, owner, inspection)
    return [
        *layer_actions(owner, inspection),
        action(owner, "Next Split", partial(_next_split, inspection), "X"),
        None,
        toggle("Responses", "A", lambda: inspection.view.responses, lambda on: view(responses=on)),
        rule_action(owner, inspection),
        toggle(
            "What the Network Sees",
            "W",
            lambda: inspection.look.network_view,
            lambda on: look(network_view=on),
        ),
        toggle(
            "Lock the Colour Scale", "L", lambda: inspection.look.locked, lambda on: look(locked=on)
        ),
        toggle(CLEAR_ZERO, "Z", lambda: inspection.look.clear_zero, lambda on: look(clear_zero=on)),
    ]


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
    inspection.set_view(
        layer=_following(layer_titles(inspection.network), inspection.view.layer, by)
    )


def _next_split(inspection: Inspection) -> None:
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


def _toggle(
    owner: QWidget,
    inspection: Inspection,
    text: str,
    key: str,
    read: Callable[[], bool],
    write: Callable[[bool], None],
) -> QAction:
    made = action(owner, text, lambda: write(not read()), key)
    made.setCheckable(True)
    made.setChecked(read())
    for changed in (inspection.view_changed, inspection.look_changed):
        changed.connect(lambda: made.setChecked(read()))
    return made


def _switch(icon: str, name: str, tip: str, write: Callable[[bool], None]) -> QToolButton:
    made = tool_button(icon, name, tip, checkable=True)
    made.clicked.connect(write)
    return made
