"""The controls above and below the picture, and their menu entries."""

from collections.abc import Callable, Iterable
from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QComboBox, QPushButton, QSizePolicy, QWidget

from core.model.network import Network
from explorer.panels.stage.map_chooser import MapChooser
from explorer.session.inspection import Inspection
from explorer.state.view import (
    ALL,
    IMAGE,
    Look,
    best_rules,
    layer_hint,
    layer_titles,
    question_of,
    split_axes,
)
from explorer.widgets.controls import (
    Segments,
    Slider,
    action,
    button,
    described,
    keep_fresh,
    plain_caption,
    row,
)
from explorer.widgets.fields import set_choices
from explorer.widgets.legend import Legend

_DIGITS = 9
_MOST_LETTERS = 44
"""Of the layers' titles together, each with some room around it. More go into a list."""
_PAPER, _PAPER_OPACITY = "paper", 0.85


class LayerBar(QWidget):
    """Which layer, split how, of which map."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.layers, self.rules = Segments(), MapChooser()
        self.layer_list = described(
            QComboBox(), "Layer", "The layer to show (, and . step through)"
        )
        self.layer_list.setMaxVisibleItems(24)
        self.layer_list.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.split = described(QComboBox(), "Split", "Show the layer whole, or in parts (X)")
        change = inspection.set_view
        self.layers.chosen.connect(lambda layer: change(layer=layer))
        self.layer_list.activated.connect(lambda: change(layer=self.layer_list.currentData()))
        self.rules.chosen.connect(lambda rule: change(rule=rule))
        self.split.activated.connect(lambda: change(split=self.split.currentData()))
        self.split.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.split.setMaximumWidth(170)
        layout = row(self.layers, self.layer_list, self.split, None, self.rules)
        layout.setStretchFactor(self.split, 100)
        self.setLayout(layout)
        keep_fresh(self._refresh, inspection.view_changed, inspection.look_changed)

    def _refresh(self) -> None:
        view, network = self._inspection.view, self._inspection.network
        details = self._inspection.look.details
        self._list_layers(network, view.layer, details or view.layer == ALL)
        self.rules.offer(network, view.rule)
        axes = split_axes(network, view.layer)
        set_choices(
            self.split, {None: "Whole layer"} | {axis: f"By {axis}" for axis in axes}, view.split
        )
        self.split.setVisible(bool(axes and (details or view.split)))

    def _list_layers(self, network: Network, current: str, with_all: bool) -> None:
        titles = layer_titles(network)
        crowded = sum(len(title) + 3 for title in titles.values()) > _MOST_LETTERS
        self.layers.setVisible(not crowded)
        self.layer_list.setVisible(crowded)
        if crowded:
            set_choices(self.layer_list, titles, current)
        else:
            keys = [key for key in titles if with_all or key != ALL]
            self.layers.set_choices(
                [(k, titles[k], f"{layer_hint(network, k)} ({n})") for n, k in enumerate(keys, 1)]
            )
            self.layers.set_current(current)


class LookBar(QWidget):
    """The legend, the paper's look, and the way to the details."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        view, look = inspection.set_view, inspection.set_look
        self.legend = Legend()
        self.responses = self._toggle("Activity Instead of Evidence", "A", view, "responses")
        self.network_view = self._toggle("What the Network Sees", "W", look, "network_view")
        self.lock = self._toggle("Lock the Colour Scale", "L", look, "locked")
        self.entries = [self.responses, self.network_view, self.lock]
        tip = "Colour the whole picture, with green for no evidence, as in the 2013 paper (Z)"
        self.paper = button("Paper's Look", tip, self._toggle_paper)
        tip = "The arithmetic: each layer's total, exact numbers, and more ways to look (Ctrl+I)"
        self.details = button("Details", tip, lambda: look(details=not inspection.look.details))
        self.keys = [
            action(self, f"{made.text()} On or Off", made.click, key)
            for made, key in ((self.paper, "Z"), (self.details, "Ctrl+I"))
        ]
        self.opacity = described(Slider(), "Opacity of the map")
        self.opacity.setRange(0, 100)
        self.opacity.setSingleStep(5)
        self.opacity.setFixedWidth(70)
        self.opacity.valueChanged.connect(lambda value: look(opacity=value / 100))
        self.setLayout(row(self.legend, self.opacity, self.paper, self.details, grow=self.legend))
        keep_fresh(self._refresh, inspection.view_changed, inspection.look_changed)

    def _toggle(self, text: str, key: str, change: Callable[..., None], field: str) -> QAction:
        made: QAction = action(self, text, lambda: change(**{field: made.isChecked()}), key)
        made.setCheckable(True)
        return made

    def _toggle_paper(self) -> None:
        inspection, wanted = self._inspection, self._inspection.look.clear_zero
        opacity = _PAPER_OPACITY if wanted else Look().opacity
        inspection.set_look(clear_zero=not wanted, opacity=opacity)
        if wanted and _PAPER in inspection.network.rules:
            inspection.set_view(rule=_PAPER)
        elif not wanted and inspection.view.rule == _PAPER:
            inspection.set_view(rule="")

    def _refresh(self) -> None:
        view, look = self._inspection.view, self._inspection.look
        states = (view.responses, look.network_view, look.locked, not look.clear_zero, look.details)
        toggles: list[QAction | QPushButton] = [*self.entries, self.paper, self.details]
        for entry, on in zip(toggles, states, strict=True):
            entry.setCheckable(True)
            entry.setChecked(on)
        self.responses.setEnabled(bool(self._inspection.network.layers))
        self.opacity.setValue(round(look.opacity * 100))
        self.opacity.setVisible(look.details)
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
    keep_fresh(rename, inspection.view_changed)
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
    def step() -> None:
        network = inspection.network
        asked, best = question_of(network, inspection.view.rule), best_rules(network)
        inspection.set_view(rule=next((best[q] for q in best if q != asked), best[asked]))

    return action(owner, "The Other Question's Map", step, "R")


def _following(choices: Iterable[str | None], current: str | None, by: int = 1) -> str | None:
    listed = list(choices)
    return listed[(listed.index(current) + by) % len(listed)]
