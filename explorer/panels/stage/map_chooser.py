"""A network's maps, offered by the question that each answers."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QPushButton, QWidget

from core.model.network import Network
from explorer.state.view import QUESTIONS, map_hints, question_of
from explorer.widgets.controls import Segments, column, holder, label, row

CAPTION_HEIGHT = 18


class MapChooser(QWidget):
    """Rows of buttons under their questions, of which one button in all is down."""

    chosen = pyqtSignal(str)

    def __init__(self, tip_ending: str = "") -> None:
        super().__init__()
        self.current, self._tip_ending = "", tip_ending
        self._rows = {question: Segments() for question in QUESTIONS}
        self._groups: dict[str, QWidget] = {}
        for question, buttons in self._rows.items():
            buttons.chosen.connect(self._choose)
            heading = label(question, "hint")
            heading.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            heading.setFixedHeight(CAPTION_HEIGHT)
            self._groups[question] = holder(column(heading, row(buttons), spacing=0))
        self.setLayout(row(*self._groups.values(), spacing=22))

    @property
    def buttons(self) -> dict[str, QPushButton]:
        return {key: made for each in self._rows.values() for key, made in each.buttons.items()}

    def offer(self, network: Network, current: str) -> None:
        for question, buttons in self._rows.items():
            choices = [
                (rule, rule.title(), hint + self._tip_ending)
                for rule, hint in map_hints(network).items()
                if question_of(network, rule) == question
            ]
            buttons.set_choices(choices)
            self._groups[question].setVisible(bool(choices))
        self._show(current)

    def _choose(self, rule: str) -> None:
        self._show(rule)
        self.chosen.emit(rule)

    def _show(self, rule: str) -> None:
        self.current = rule
        for buttons in self._rows.values():
            if rule in buttons.buttons:
                buttons.set_current(rule)
            else:
                buttons.release()
