"""A finding as a card: what it is, where, the proof, and the user's call."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QRectF, QSize, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QFrame, QLineEdit, QSizePolicy, QWidget

from core.base.text import percent
from core.shortcuts import wording
from core.shortcuts.calls import Call, Decision
from core.shortcuts.findings import Answered, Finding, Proof
from explorer.tabs.audit.colours import AMBER
from explorer.widgets.controls import (
    Note,
    button,
    column,
    described,
    label,
    plain_tip,
    row,
    set_role,
)
from explorer.widgets.painting import MIDDLE, draw_fitted, rounded, smooth, write
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_CROP, _TWIN, _ARROW, _BETWEEN, _LINE = 80, 130, 36, 40, 16
_LONGEST_NAME = 60
_DECISIONS: dict[Decision, tuple[str, str]] = {
    "should_not_matter": ("cancel", "Answers should not depend on it, and mending sees to that"),
    "part_of_object": ("check", "It is a fair reason for the answer, and mending leaves it alone"),
}


class TwinsView(QWidget):
    """As many pairs as fit, each picture over the model's answer."""

    def __init__(self) -> None:
        super().__init__()
        self.proofs: tuple[Proof, ...] = ()
        self._images: dict[Answered, QImage] = {}
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def minimumSizeHint(self) -> QSize:
        return QSize(2 * _TWIN + _ARROW, _TWIN + 2 * theme.px(_LINE) + 3)

    def show_proofs(self, proofs: tuple[Proof, ...]) -> None:
        self.proofs = proofs
        shown = [each for proof in proofs for each in (proof.original, proof.twin)]
        self._images = {each: QImage.fromData(each.jpeg) for each in shown}
        lines = (f"{p.sample.name}: {p.original.label} → {p.twin.label}" for p in proofs)
        described(self, "Pictures and their edited twins", "\n".join(lines))
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        step = 2 * _TWIN + _ARROW + _BETWEEN
        with QPainter(self) as painter:
            smooth(painter)
            for place, proof in enumerate(self.proofs[: max((self.width() + _BETWEEN) // step, 1)]):
                self._paint_pair(painter, QRectF(place * step, 3, _TWIN, _TWIN), proof)

    def _paint_pair(self, painter: QPainter, square: QRectF, proof: Proof) -> None:
        colours, turned = theme.colours, proof.twin.label != proof.original.label
        between = QRectF(square.right(), square.top(), _ARROW, square.height())
        write(painter, between.translated(0, -8), "→", colours.muted, MIDDLE, size=22)
        doing = "add" if proof.added else "erase"
        write(painter, between.translated(0, 12), doing, colours.muted, MIDDLE, size=11)
        for answered, alarming in ((proof.original, False), (proof.twin, turned)):
            painter.fillPath(rounded(square), QColor(colours.canvas))
            draw_fitted(painter, square, self._images[answered])
            if alarming:
                painter.strokePath(rounded(square.adjusted(1, 1, -1, -1)), QPen(QColor(AMBER), 3))
            foot = QRectF(square.left() - 14, square.bottom() + 2, _TWIN + 28, theme.px(_LINE))
            ink = colours.warning if alarming else colours.text
            write(painter, foot, answered.label, ink, MIDDLE, alarming, 14)
            foot.translate(0, foot.height())
            write(painter, foot, percent(answered.probability), colours.muted, MIDDLE, size=11)
            square = square.translated(square.width() + _ARROW, 0)


class _Name(QLineEdit):
    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        """Until the user has named it, a click selects it all, so that typing replaces it."""
        super().mouseReleaseEvent(event)
        if self.text() == self.placeholderText():
            self.selectAll()


class FindingCard(QFrame):
    called = pyqtSignal(object)
    """The user's new `Call`."""

    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.finding, self._call = finding, Call()
        self.name = described(_Name(), "Its name", "Type your own name for it")
        self.name.setProperty("role", "title")
        self.name.setMaxLength(_LONGEST_NAME)
        self.name.setFixedWidth(3 * _CROP)
        self.name.textEdited.connect(lambda text: self._change(name=text.strip()))
        self.name.returnPressed.connect(self.setFocus)
        self.name.editingFinished.connect(self._show_name)
        self.where, self.verdict = label(role="muted", wrap=True), label()
        self.verdict.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.crops, self.twins = TileGrid("What was found", _CROP, lines=0, rows=2), TwinsView()
        self.crops.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.crops.setFixedWidth(3 * _CROP + 6)
        self.proof, self.reason = Note("title"), Note("muted")
        for words in (self.where, self.proof, self.reason):
            words.setMinimumWidth(1)  # Or a long name would widen the card.
        self.decisions = {
            key: button(wording.DECISIONS[key], tip, partial(self._decide, key), icon)
            for key, (icon, tip) in _DECISIONS.items()
        }
        for each in self.decisions.values():
            each.setCheckable(True)
        tip = "List the pictures that show it, in Explore"
        self.pictures_button = button("See the Pictures", tip, icon="image-outline")
        tip = "Drag it over another picture, and watch the answer change"
        self.compose_button = button("Try in Compose", tip, icon="cursor-move")
        tip = "Put every object on other backgrounds, for a verdict on each picture"
        self.detail_button = button("Picture by Picture", tip, icon="magnify")
        tip = "Search again, with the objects outlined by a pretrained model"
        self.better_button = button("Better Outlines…", tip)
        offers = self.better_button, self.pictures_button, self.compose_button, self.detail_button
        self.stops = self.name, self.crops, *self.decisions.values(), *offers
        self.setLayout(
            column(
                row(self.name, self.where, self.verdict, spacing=20, grow=self.where),
                row(self.crops, self.twins, spacing=20, grow=self.twins),
                column(self.proof, self.reason, spacing=0),
                row(*self.decisions.values(), None, *offers),
                margin=12,
            )
        )
        self.compose_button.setHidden(finding.kind != "mark")
        self.detail_button.setHidden(finding.kind != "background")
        self._show(finding)

    def show_finding(self, finding: Finding, call: Call) -> None:
        if finding is not self.finding:
            self._show(finding)
        self._call = call
        if not self.name.hasFocus():
            self._show_name()
        for key, each in self.decisions.items():
            each.setChecked(key == call.decision)
        alarming = finding.verdict == "relied_on" and call.decision != "part_of_object"
        set_role(self.verdict, "alarm" if alarming else "badge")

    def _show(self, finding: Finding) -> None:
        self.finding = finding
        self.where.setText(wording.where(finding))
        self.verdict.setText(wording.VERDICTS[finding.verdict])
        self.verdict.setToolTip(plain_tip(f"Effect on the score: {wording.effect_words(finding)}"))
        crops = zip(finding.crops, finding.samples, strict=False)
        self.crops.show_tiles([Tile(QImage.fromData(x), tip=sample.name) for x, sample in crops])
        self.twins.show_proofs(finding.experiment.proofs)
        doubted = finding.verdict == "cannot_tell" and finding.intervention.doubt > 0
        self.better_button.setVisible(doubted)
        self.proof.setText(wording.proof_sentence(finding))
        self.reason.setText(wording.verdict_sentence(finding))

    def _show_name(self) -> None:
        self.name.setText(wording.title(self.finding, self._call))
        self.name.setPlaceholderText(wording.title(self.finding))
        self.name.setCursorPosition(0)

    def _decide(self, decision: Decision) -> None:
        """A second click takes the call back. Once it is a shortcut, typing names it."""
        self._change(decision=None if decision == self._call.decision else decision)
        if self._call.decision == "should_not_matter" and not self._call.name:
            self.name.setFocus()
            self.name.selectAll()

    def _change(self, **changes: Any) -> None:
        self.called.emit(replace(self._call, **changes))
