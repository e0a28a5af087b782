"""A finding as a card: what it is, where, the proof, and the user's call."""

from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen
from PyQt6.QtWidgets import QFrame, QLineEdit, QSizePolicy
from scipy.ndimage import center_of_mass

from core.base.text import percent
from core.imaging.pictures import from_jpeg, open_picture
from core.scene import Scene, Sprite, add_object, scene_from_picture
from core.shortcuts import wording
from core.shortcuts.calls import Call, Decision
from core.shortcuts.findings import Finding, Proof, Shortcuts
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.requests import ComposeScene, ExplorePicture, OpenPictures
from explorer.tabs.audit.colours import AMBER
from explorer.widgets.controls import (
    Callback,
    Note,
    button,
    column,
    described,
    label,
    plain_tip,
    row,
    set_role,
)
from explorer.widgets.painting import MIDDLE, Painted, draw_fitted, rounded, write
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_CROP, _TWIN, _ARROW, _BETWEEN, _LINE = 80, 130, 36, 40, 16
_LONGEST_NAME = 60
_DECISIONS: dict[Decision, tuple[str, str]] = {
    "should_not_matter": ("cancel", "Answers should not depend on it, and mending sees to that"),
    "part_of_object": ("check", "It is a fair reason for the answer, and mending leaves it alone"),
}


class _Name(QLineEdit):
    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        """Until the user has named it, a click selects it all, so that typing replaces it."""
        super().mouseReleaseEvent(event)
        if self.text() == self.placeholderText():
            self.selectAll()


class FindingCard(QFrame):
    finding: Finding

    def __init__(self, search: ShortcutSearch, outline_better: Callback) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._search, self._call = search, Call()
        self.name = described(_Name(), "Its name", "Type your own name for it")
        self.name.setProperty("role", "title")
        self.name.setMaxLength(_LONGEST_NAME)
        self.name.setFixedWidth(3 * _CROP)
        self.name.textEdited.connect(self._rename)
        self.name.returnPressed.connect(self.setFocus)
        self.name.editingFinished.connect(self._show_name)
        self.where, self.verdict = label(role="muted", wrap=True), label()
        self.verdict.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.crops, self.twins = TileGrid("What was found", _CROP, lines=0, rows=2), Painted()
        self.crops.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.crops.setFixedWidth(3 * _CROP + 6)
        self.crops.chosen.connect(lambda n: search.go(ExplorePicture(self.finding.samples[n].path)))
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
        self.pictures_button = button("See the Pictures", tip, self._list, "image-outline")
        tip = "Drag it over another picture, and watch the answer change"
        self.compose_button = button("Try in Compose", tip, self._compose, "cursor-move")
        tip = "Put every object on other backgrounds, for a verdict on each picture"
        self.detail_button = button("Picture by Picture", tip, search.detail_wanted.emit, "magnify")
        tip = "Search again, with the objects outlined by a pretrained model"
        self.better_button = button("Better Outlines…", tip, outline_better)
        offers = self.better_button, self.pictures_button, self.compose_button, self.detail_button
        self.stops = self.name, self.crops, *self.decisions.values(), *offers
        head = row(self.name, self.where, self.verdict, spacing=20, grow=self.where)
        pictures = row(self.crops, self.twins, spacing=20, grow=self.twins)
        foot = row(*self.decisions.values(), None, *offers)
        sentences = column(self.proof, self.reason, spacing=0)
        self.setLayout(column(head, pictures, sentences, foot, margin=12))

    def show_finding(self, finding: Finding, call: Call) -> None:
        self.finding, self._call, proofs = finding, call, finding.experiment.proofs
        if not self.name.hasFocus():
            self._show_name()
        self.where.setText(wording.where(finding))
        self.verdict.setText(wording.VERDICTS[finding.verdict])
        self.verdict.setToolTip(plain_tip(f"Effect on the score: {wording.effect_words(finding)}"))
        alarming = finding.verdict == "relied_on" and call.decision != "part_of_object"
        set_role(self.verdict, "alarm" if alarming else "badge")
        self.crops.show_tiles(min(len(finding.crops), len(finding.samples)), self._crop)
        self.twins.setMinimumSize(2 * _TWIN + _ARROW, _TWIN + 2 * theme.px(_LINE) + 3)
        self.twins.draw(partial(_paint_twins, proofs))
        lines = (f"{p.sample.name}: {p.original.label} → {p.twin.label}" for p in proofs)
        described(self.twins, "Pictures and their edited twins", "\n".join(lines))
        self.proof.setText(wording.proof_sentence(finding))
        self.reason.setText(wording.verdict_sentence(finding))
        for key, each in self.decisions.items():
            each.setChecked(key == call.decision)
        doubted = finding.verdict == "cannot_tell" and finding.intervention.doubt > 0
        self.better_button.setVisible(doubted)
        self.compose_button.setVisible(finding.kind == "mark")
        self.detail_button.setVisible(finding.kind == "background")

    def _crop(self, number: int) -> Tile:
        crop, sample = self.finding.crops[number], self.finding.samples[number]
        return Tile(QImage.fromData(crop), tip=sample.name)

    def _show_name(self) -> None:
        self.name.setText(wording.title(self.finding, self._call))
        self.name.setPlaceholderText(wording.title(self.finding))
        self.name.setCursorPosition(0)

    def _rename(self, text: str) -> None:
        self._search.set_call(self.finding, replace(self._call, name=text.strip()))

    def _decide(self, decision: Decision) -> None:
        """A second click takes the call back. Once it is a shortcut, typing names it."""
        call = replace(self._call, decision=None if decision == self._call.decision else decision)
        self._search.set_call(self.finding, call)
        if call.decision == "should_not_matter" and not call.name:
            self.name.setFocus()
            self.name.selectAll()

    def _list(self) -> None:
        finding, title = self.finding, wording.title(self.finding, self._call)
        truths = tuple(sample.label for sample in finding.samples)
        self._search.go(OpenPictures(finding.pictures, title, truths))

    def _compose(self) -> None:
        search, title = self._search, wording.title(self.finding, self._call)
        assert search.results
        work = partial(_scene_with, self.finding, search.results.found, title)
        search.session.jobs.details.run(work, lambda scene: search.go(ComposeScene(scene)))


def _paint_twins(proofs: tuple[Proof, ...], painter: QPainter, area: QRectF) -> None:
    """As many pairs as fit, each picture over the model's answer."""
    colours, step = theme.colours, 2 * _TWIN + _ARROW + _BETWEEN
    for place, proof in enumerate(proofs[: max(int(area.width() + _BETWEEN) // step, 1)]):
        square = QRectF(place * step, 3, _TWIN, _TWIN)
        between = QRectF(square.right(), square.top(), _ARROW, square.height())
        write(painter, between.translated(0, -8), "→", colours.muted, MIDDLE, size=22)
        doing = "add" if proof.added else "erase"
        write(painter, between.translated(0, 12), doing, colours.muted, MIDDLE, size=11)
        for answered in (proof.original, proof.twin):
            alarming = answered.label != proof.original.label
            painter.fillPath(rounded(square), QColor(colours.canvas))
            draw_fitted(painter, square, QImage.fromData(answered.jpeg))
            if alarming:
                painter.strokePath(rounded(square.adjusted(1, 1, -1, -1)), QPen(QColor(AMBER), 3))
            foot = QRectF(square.left() - 14, square.bottom() + 2, _TWIN + 28, theme.px(_LINE))
            ink = colours.warning if alarming else colours.text
            write(painter, foot, answered.label, ink, MIDDLE, alarming, 14)
            foot.translate(0, foot.height())
            write(painter, foot, percent(answered.probability), colours.muted, MIDDLE, size=11)
            square.translate(_TWIN + _ARROW, 0)


def _scene_with(finding: Finding, found: Shortcuts, name: str) -> Scene:
    """The mark over a picture without it: if there is one, as in the first twin that gained it."""
    proof = next((each for each in finding.experiment.proofs if each.added), None)
    scene = scene_from_picture(open_picture((proof.sample if proof else found.samples[-1]).path))
    cutout, centre = finding.intervention.cutout(scene.size), None
    if cutout is None:
        return scene
    if proof and cutout.shape[1::-1] != scene.size:
        twin, original = (from_jpeg(x.jpeg).astype(float) for x in (proof.twin, proof.original))
        change = np.square(twin - original).sum(axis=2) + 1e-9
        centre = tuple(np.divide(center_of_mass(change), change.shape)[::-1] * scene.size)
    return add_object(scene, Sprite(cutout), name, centre, scale=1)
