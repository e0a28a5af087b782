"""The fields of the selected step."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QMenu, QPlainTextEdit, QWidget

from core.tour import placeholders
from explorer.session.step_player import StepPlayer, step_view
from explorer.session.tour import TourDocument
from explorer.state.view import ALL, IMAGE, View, layer_titles, map_hints, question_of
from explorer.widgets.controls import (
    ElidedLabel,
    action,
    button,
    described,
    label,
    lazy_menu,
    menu_button,
    plain_caption,
    row,
)
from explorer.widgets.fields import set_choices

_MEANINGS = {
    "verdict": "The Verdict",
    "score": "The Score",
    "probability": "The Verdict's Probability",
    "red": "The Red Class",
    "blue": "The Blue Class",
    "elsewhere": "What Is Found Elsewhere Too",
    "share": "Its Share of the Score",
    "score_without": "The Score Without It",
    "verdict_without": "The Verdict Without It",
}


class StepEditor(QWidget):
    def __init__(self, document: TourDocument, player: StepPlayer) -> None:
        super().__init__()
        self._document, self._player = document, player
        self.title = described(QLineEdit(), "Step's title", "The heading of this step")
        self.caption = described(
            QPlainTextEdit(), "Caption", "What the audience reads. Braces hold live values"
        )
        self.caption.setPlaceholderText("For example: The model says {verdict}, with {score}.")
        self.caption.setTabChangesFocus(True)
        self.caption.setFixedHeight(64)
        self.values_menu = lazy_menu("", self, self._list_values)
        tip = "A number or word that the model fills in"
        self.insert = menu_button("Insert a Live Value", tip, self.values_menu)
        self.layer = described(QComboBox(), "Layer", "The map that this step opens with")
        self.rule = described(QComboBox(), "Map", "The question that this step's map answers")
        self.rule.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.layer.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.model = ElidedLabel()
        self.rebind = button("Use the Open Model", "Tell this step with the model that is open now")
        self.keep = button(
            "Keep This Arrangement", "Make the scene as you dragged it the step's own", self._keep
        )
        model = (label("  Model", "muted"), self.model, self.rebind, self.keep)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(label("Title", "muted"), row(self.title, self.insert, grow=self.title))
        form.addRow(label("Caption", "muted"), self.caption)
        form.addRow(label("Map", "muted"), row(self.layer, self.rule, *model, grow=self.model))
        self.title.textEdited.connect(lambda text: document.change_step(typing=True, title=text))
        self.caption.textChanged.connect(
            lambda: document.change_step(typing=True, caption=self.caption.toPlainText())
        )
        self.layer.activated.connect(lambda: document.change_step(layer=self.layer.currentData()))
        self.rule.activated.connect(lambda: document.change_step(rule=self.rule.currentData()))
        document.changed.connect(self._refresh)
        player.inspection.view_changed.connect(self._offer_maps)
        player.changed.connect(self._refresh_player)

    def _refresh(self) -> None:
        step = self._document.step
        self.setEnabled(step is not None)
        title, caption = (step.title, step.caption) if step else ("", "")
        if title != self.title.text():
            self.title.setText(title)
            self.title.setCursorPosition(0)
        if caption != self.caption.toPlainText():
            with QSignalBlocker(self.caption):
                self.caption.setPlainText(caption)
        self._offer_maps()

    def _offer_maps(self) -> None:
        """The layers and rules of the step's own network."""
        step, network = self._document.step, self._player.inspection.network
        view = step_view(step, network) if step else View()
        layers = layer_titles(network) | {IMAGE: "No map"}
        rules = {rule: f"{question_of(network, rule)} ({rule})" for rule in map_hints(network)}
        set_choices(self.layer, {key: layers[key] for key in layers if key != ALL}, view.layer)
        set_choices(self.rule, rules, view.rule)

    def _refresh_player(self) -> None:
        current, composition = self._player.current, self._player.composition
        self.keep.setVisible(bool(current and composition.scene != current.step.scene))
        if current is None:
            self.model.setText("")
            return
        step, found = current.step, current.missing is None
        self.model.setText(current.model.name if found else f"{current.missing} (not open)")
        tied = found and bool(step.model or step.own_model)
        self.rebind.setHidden(tied and current.model == composition.session.models.current)

    def _keep(self) -> None:
        self._document.change_step(scene=self._player.composition.scene)

    def _list_values(self) -> None:
        step, menu = self._document.step, self.values_menu
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        menus = {"": menu}
        for placeholder in placeholders(step.scene) if step else ():
            kind, _, part = placeholder.partition(":")
            if kind in _MEANINGS:
                if part not in menus:
                    menus[part] = QMenu(plain_caption(part[:60]), menu)
                    menu.addMenu(menus[part])
                insert = partial(self._insert, placeholder)
                menus[part].addAction(action(menus[part], _MEANINGS[kind], insert))

    def _insert(self, placeholder: str) -> None:
        self.caption.insertPlainText(f"{{{placeholder}}}")
        self.caption.setFocus()
