"""Before a search: how its masks are read, with a few over their pictures."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QLineEdit, QRadioButton, QWidget

from core.masks.folders import ANNOTATION_SUFFIXES
from core.shortcuts.audit.mask_checks import MaskPreview
from explorer.session.audit_inputs import PreparedAudit
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.audit import SearchRequest
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    Note,
    button,
    card,
    column,
    described,
    holder,
    label,
    notice,
    plain_caption,
    row,
)
from explorer.widgets.labels_bar import LabelsBar
from explorer.widgets.painting import YELLOW, paint_border
from explorer.widgets.tile_grid import Tile, TileGrid

_DIMMED = 0.35
_VALUES_TIP = "The values that are not the object, such as 0,255 or white or #00c8fa"


class MaskPage(QWidget):
    _request: SearchRequest
    prepared: PreparedAudit

    def __init__(self, search: ShortcutSearch) -> None:
        super().__init__()
        self._settings, self._search = search.session.settings, search
        self.title, self.finding = label(role="title"), Note("muted")
        self.problem = Note("warning")
        self.choices: list[QRadioButton] = []
        self._choice_list = column(spacing=4)
        self.values = described(QLineEdit(), "Not the object", _VALUES_TIP)
        self.values.setFixedWidth(130)
        self.values.returnPressed.connect(lambda: self._read_as(self.values.text()))
        self._values_row = holder(row(label("Not the object:", "muted"), self.values))
        self.labels = LabelsBar(self._settings)
        self.labels.chosen.connect(lambda: self._revise(labels=self.labels.source))
        self.grid = TileGrid("A few masks, over their pictures", 190, lines=2)
        self._awaited = notice("Once there are masks, a few show here over their pictures.")
        sheet = card(self._awaited, self.grid, grow=self.grid)
        tip = "Take the masks from another folder"
        self.folder_button = button("Masks Folder…", tip, self._ask_folder, "folder-open-outline")
        tip = "Take the masks from a COCO, CVAT or YOLO file"
        self.file_button = button("Annotation File…", tip, self._ask_file, "file-outline")
        self.back_button = button("Back", "Leave without searching")
        tip = "Go on with these masks"
        self.start_button = button("Find Shortcuts", tip, self._start, "play", primary=True)
        sources = (self.folder_button, self.file_button, self._values_row)
        foot = row(*sources, None, self.back_button, self.start_button, spacing=10)
        parts = (self.title, self.finding, self.problem, self._choice_list, self.labels)
        self._page = holder(column(*parts, sheet, foot, margin=8, grow=sheet))
        self.setLayout(column(self._page))
        search.needs_a_look.connect(self._show_prepared)
        search.queue.busy_changed.connect(self._enable)

    def _show_prepared(self, request: SearchRequest, prepared: PreparedAudit) -> None:
        self._request, self.prepared, plan = request, prepared, prepared.plan
        subject = "masks" if prepared.dataset else "classes"
        self.title.setText(f"The {subject} of {prepared.inputs.folder.name}")
        self.finding.setText(prepared.finding)
        self.problem.setText(prepared.problem)
        self._offer_readings(prepared)
        self._values_row.setVisible(bool(plan and plan.has_images))
        self.values.setText(prepared.inputs.background or "")
        self.values.setPlaceholderText(plan.readings[0].text if plan else "")
        self.labels.show_source(prepared.inputs.labels)
        if outcome := prepared.dataset or prepared.error:
            self.labels.show_outcome(outcome)
        self.labels.setVisible(prepared.needs_labels)
        self._awaited.setVisible(not prepared.previews)
        self.grid.show_tiles([_tile(each) for each in prepared.previews])
        self.start_button.setEnabled(prepared.can_start)

    def _enable(self) -> None:
        busy = self._search.queue.job is not None
        if busy and self.isAncestorOf(self.focusWidget()) and self.isVisible():
            self.setFocus()  # Or else it leaves the tab along with the disabled control.
        self._page.setEnabled(not busy)

    def _offer_readings(self, prepared: PreparedAudit) -> None:
        for old in self.choices:
            old.hide()
            old.deleteLater()
        self.choices = []
        for reading in prepared.rivals:
            choice = QRadioButton(plain_caption(reading.sentence))
            described(choice, reading.sentence, "Read the masks this way")
            choice.setChecked(reading.text == prepared.inputs.background)
            choice.clicked.connect(lambda _, text=reading.text: self._read_as(text))
            self._choice_list.addWidget(choice)
            self.choices.append(choice)

    def _read_as(self, background: str) -> None:
        self._revise(background=background.strip() or None)

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, self._settings, "Choose the Masks"):
            self._revise(masks=folder, background=None)

    def _ask_file(self) -> None:
        kinds = dialogs.file_filter("Annotation files", ANNOTATION_SUFFIXES)
        if path := dialogs.ask_file(self, self._settings, "Choose an Annotation File", kinds):
            self._revise(masks=path, background=None)

    def _revise(self, **changes: Any) -> None:
        inputs = replace(self._request.inputs, **changes)
        self._search.start(replace(self._request, inputs=inputs), ask=True)

    def _start(self) -> None:
        self._search.start_prepared(self._request, self.prepared)


def _tile(preview: MaskPreview) -> Tile:
    """A picture with its object outlined and the rest dimmed."""
    pixels, mask = preview.picture, preview.mask
    if pixels is not None and mask:
        pixels = pixels.copy()
        pixels[~mask.pixels, :3] = pixels[~mask.pixels, :3] * _DIMMED
    border = partial(paint_border, polygons=mask.contours() if mask else [], colour=YELLOW)
    remark = preview.problem or ". ".join(mask.notes if mask else ())
    tip, ink = f"{preview.name}\n{remark}".strip(), "warning" if remark else ""
    return Tile(pixels, preview.name, tip, ink, remark, overlay=border)
