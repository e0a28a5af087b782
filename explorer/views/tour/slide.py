"""A step as the audience sees it, laid out for 1280 × 720; `SlideScreen` scales it."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame

from explorer.session.session import Session
from explorer.session.telling import Telling, Told
from explorer.state.view import IMAGE
from explorer.state.words import STEP_TITLES
from explorer.views.account.verdict import VerdictView
from explorer.views.common.theme import theme
from explorer.views.common.widgets import ElidedLabel, button, card, column, holder, label, row
from explorer.views.scene.arrange_tool import ArrangeTool
from explorer.views.scene.share_bars import ShareBars
from explorer.views.stage.stage import Stage
from explorer.views.tour.lettering import Lettering, ProgressDots

_SIDE_WIDTH = 468
_EDITED = "Edited: the numbers are live, but the words may no longer hold."
_WITHOUT = "Without: real score with it gone (backdrop: mid-grey)"


class Slide(QFrame):
    def __init__(self, session: Session, telling: Telling) -> None:
        super().__init__()
        self._telling = telling
        composition = telling.composition
        self.title, self.caption = Lettering("Title", 38, bold=True), Lettering("Caption", 34)
        self.stage = Stage(session, composition.selection)
        self.view, self.legend = self.stage.view, self.stage.look_bar.legend
        self.view.set_tool(ArrangeTool(composition))
        self.layer_name = label(role="muted")
        self.verdict = VerdictView(telling.inspection)
        self.bars = ShareBars(composition, large=True)
        self.bars.note.setText(_WITHOUT)
        self.account = card(self.verdict, self.bars, spacing=2, margin=12)
        self.doubt = label(role="warning", wrap=True)
        self.reset_button = button("Reset (0)", "Show the step as it was made", telling.reset)
        self.action_button = button(
            "Run the Audit Demo (Enter)",
            "Find, prove and mend a planted shortcut in the Audit tab",
            primary=True,
        )
        self.dots, self.hint = ProgressDots(), ElidedLabel(role="hint")
        self._lay_out()
        composition.began.connect(self._begin)
        for changed in (telling.changed, theme.changed):
            changed.connect(self._refresh_words)
        self._refresh_words()

    def _lay_out(self) -> None:
        self.setProperty("role", "slide")
        self.title.setFixedHeight(54)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.legend.setFixedHeight(42)
        for controls in (self.stage.layer_bar, self.stage.hint, self.stage.look_bar):
            controls.hide()
        doubt = row(self.doubt, self.reset_button, grow=self.doubt)
        parts = (self.caption, doubt, self.action_button, self.account)
        side = holder(column(*parts, spacing=8, grow=self.caption))
        side.setFixedWidth(_SIDE_WIDTH)
        picture = column(self.stage, self.legend, spacing=8, grow=self.stage)
        middle = row(picture, side, spacing=26, grow=picture)
        foot = row(self.dots, self.layer_name, self.hint, grow=self.hint)
        layout = column(self.title, middle, foot, spacing=6, grow=middle)
        layout.setContentsMargins(30, 16, 30, 10)
        self.setLayout(layout)

    def _begin(self) -> None:
        self.stage.scale_keeper.forget()
        self.stage.camera.reset()

    def _refresh_words(self) -> None:
        telling, told = self._telling, self._telling.told
        doubt = _doubt(told, telling.edited) if told else ""
        self.title.set_words(told.step.title if told else "", telling.values, bool(doubt))
        self.caption.set_words(told.step.caption if told else "", telling.values, bool(doubt))
        self.doubt.setText(doubt)
        self.doubt.setVisible(bool(doubt))
        self.reset_button.setVisible(telling.edited)
        self.dots.set_place(*((told.index, told.count) if told else (0, 0)))
        self._show_parts(told)

    def _show_parts(self, told: Told | None) -> None:
        inspection = self._telling.inspection
        view = inspection.shown.question.view if inspection.shown else inspection.view
        mapped, acts = view.step != IMAGE, bool(told and told.step.action)
        with_bars = bool(told and mapped and told.step.scene.objects)
        self.layer_name.setText(f"Map: {STEP_TITLES[view.step]}" if mapped else "")
        self.action_button.setVisible(acts)
        self.account.setVisible(told is not None and (mapped or not acts))
        self.bars.setVisible(with_bars)
        self.verdict.sentence.setVisible(not with_bars)


def _doubt(told: Told, edited: bool) -> str:
    """Why the step's words cannot be taken as they stand."""
    if told.teller.missing is None:
        return _EDITED if edited else ""
    return (
        f"Made with “{told.teller.missing[:40]}”, which is not open. These numbers are from "
        f"“{told.teller.choice.name[:40]}”, so the words may not hold."
    )
