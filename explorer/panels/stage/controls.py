"""The controls above and below the picture, and their menu entries."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QComboBox, QToolButton, QWidget

from explorer.session.inspection import Inspection
from explorer.state.view import ALL, IMAGE, STEPS
from explorer.state.words import CLEAR_ZERO, RULE_HINTS, STEP_HINTS, STEP_TITLES
from explorer.widgets.controls import Segments, Slider, action, described, label, row, tool_button
from explorer.widgets.icons import give_icon
from explorer.widgets.legend import Legend


class LayerBar(QWidget):
    """Which layer, split how, under which rule."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.layers = Segments(
            [(s, STEP_TITLES[s], f"{STEP_HINTS[s]} ({n})") for n, s in enumerate(STEPS, start=1)]
        )
        self.split = described(QComboBox(), "Split", "Show the layer whole, or in parts (X)")
        self.split.setFixedWidth(128)
        self.rules = Segments([(r, r.title(), f"{hint} (R)") for r, hint in RULE_HINTS.items()])
        self.layers.chosen.connect(lambda step: inspection.set_view(layer=step))
        self.rules.chosen.connect(lambda rule: inspection.set_view(rule=rule))
        self.split.activated.connect(lambda: inspection.set_view(split=self.split.currentData()))
        self.setLayout(row(self.layers, self.split, None, label("Rule", "muted"), self.rules))
        inspection.view_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        view = self._inspection.view
        self.layers.set_current(view.layer)
        self.rules.set_current(view.rule)
        self.split.clear()
        self.split.addItem("Whole layer", None)
        for axis in view.split_choices:
            self.split.addItem(f"By {axis}", axis)
        self.split.setCurrentIndex(max(self.split.findData(view.active_split), 0))
        self.split.setVisible(bool(view.split_choices))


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
            "Show the picture as the network sees it: grey, square, contrast-enhanced (W)",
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
        self.network_view.setChecked(look.network_view)
        self.clear_zero.setChecked(look.clear_zero)
        self.opacity.setValue(round(look.opacity * 100))
        self.opacity.setEnabled(view.layer != IMAGE)


def view_actions(owner: QWidget, inspection: Inspection) -> list[QAction | None]:
    """The same entries and keys in every tab that shows layers."""
    steps = [
        action(
            owner,
            "All Layers Side by Side" if step == ALL else STEP_TITLES[step],
            partial(inspection.set_view, layer=step),
            str(number),
        )
        for number, step in enumerate(STEPS, start=1)
    ]
    view, look = inspection.set_view, inspection.set_look
    switches: list[tuple[str, str, Callable[[], bool], Callable[[bool], None]]] = [
        ("Responses", "A", lambda: inspection.view.responses, lambda on: view(responses=on)),
        (
            "Sharp Rule",
            "R",
            lambda: inspection.view.rule == "sharp",
            partial(_set_rule, inspection),
        ),
        (
            "What the Network Sees",
            "W",
            lambda: inspection.look.network_view,
            lambda on: look(network_view=on),
        ),
        ("Lock the Colour Scale", "L", lambda: inspection.look.locked, lambda on: look(locked=on)),
        (CLEAR_ZERO, "Z", lambda: inspection.look.clear_zero, lambda on: look(clear_zero=on)),
    ]
    return [
        *steps,
        action(owner, "Previous Layer", partial(step_layer, inspection, -1), ","),
        action(owner, "Next Layer", partial(step_layer, inspection, 1), "."),
        action(owner, "Next Split", partial(_next_split, inspection), "X"),
        None,
        *(_toggle(owner, inspection, *switch) for switch in switches),
    ]


def step_layer(inspection: Inspection, by: int) -> None:
    inspection.set_view(layer=STEPS[(STEPS.index(inspection.view.layer) + by) % len(STEPS)])


def _set_rule(inspection: Inspection, sharp: bool) -> None:
    inspection.set_view(rule="sharp" if sharp else "paper")


def _next_split(inspection: Inspection) -> None:
    choices = (None, *inspection.view.split_choices)
    following = (choices.index(inspection.view.active_split) + 1) % len(choices)
    inspection.set_view(split=choices[following])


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
