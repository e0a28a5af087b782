"""Before a search: how its masks are read, with a few over their pictures."""

from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QRectF, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import (
    QButtonGroup,
    QLineEdit,
    QRadioButton,
    QWidget,
)

from core.masks.folders import ANNOTATION_SUFFIXES
from core.shortcuts.audit.mask_checks import MaskPreview
from explorer.session.audit_inputs import PreparedAudit
from explorer.session.shortcuts import SearchRequest, ShortcutSearch
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    Note,
    button,
    card,
    column,
    described,
    holder,
    label,
    plain_caption,
    row,
)
from explorer.widgets.labels_bar import LabelsBar
from explorer.widgets.painting import MIDDLE, placed
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_OUTLINE, _DIMMED = "#ffd21e", 0.35
_VALUES_TIP = "The values that are not the object, such as 0,255 or white or #00c8fa"


class MaskPage(QWidget):
    dismissed = pyqtSignal()

    def __init__(self, settings: Settings, search: ShortcutSearch) -> None:
        super().__init__()
        self._settings, self._search = settings, search
        self._request: SearchRequest | None = None
        self.prepared: PreparedAudit | None = None
        self.title, self.finding = label(role="title"), Note("muted")
        self.problem = Note("warning")
        self.choices: list[QRadioButton] = []
        self._group, self._choice_list = QButtonGroup(self), column(spacing=4)
        self.values = described(QLineEdit(), "Not the object", _VALUES_TIP)
        self.values.setFixedWidth(130)
        self.values.returnPressed.connect(lambda: self._read_as(self.values.text().strip() or None))
        self._values_row = holder(row(label("Not the object:", "muted"), self.values))
        self.labels = LabelsBar(settings)
        self.labels.chosen.connect(lambda: self._revise(labels=self.labels.source))
        self.grid = TileGrid("A few masks, over their pictures", 190, lines=2)
        self._awaited = label("Once there are masks, a few show here over their pictures.", "muted")
        self._awaited.setAlignment(MIDDLE)
        sheet = card(self._awaited, self.grid, grow=self.grid)
        tip = "Take the masks from another folder"
        self.folder_button = button("Masks Folder…", tip, self._ask_folder, "folder-open-outline")
        tip = "Take the masks from a COCO, CVAT or YOLO file"
        self.file_button = button("Annotation File…", tip, self._ask_file, "file-outline")
        self.back_button = button("Back", "Leave without searching", self.dismissed.emit)
        self.start_button = button(
            "Find Shortcuts", "Go on with these masks", self._start, "play", True
        )
        sources = (self.folder_button, self.file_button, self._values_row)
        self._controls = holder(
            row(*sources, None, self.back_button, self.start_button, spacing=10)
        )
        parts = (self.title, self.finding, self.problem, self._choice_list, self.labels)
        self.setLayout(column(*parts, sheet, self._controls, margin=8, grow=sheet))
        search.queue.busy_changed.connect(self._enable)

    def show_prepared(self, request: SearchRequest, prepared: PreparedAudit) -> None:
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
        self._enable()

    def _enable(self) -> None:
        busy = self._search.queue.job is not None
        if busy and self.isAncestorOf(self.focusWidget()) and self.isVisible():
            self.setFocus()  # Or else it leaves the tab along with the disabled control.
        for each in (self._controls, self.labels, *self.choices):
            each.setEnabled(not busy)
        self.start_button.setEnabled(bool(self.prepared and self.prepared.can_start))

    def _offer_readings(self, prepared: PreparedAudit) -> None:
        for old in self.choices:
            self._group.removeButton(old)
            old.hide()
            old.deleteLater()
        self.choices = []
        for reading in prepared.rivals:
            choice = QRadioButton(plain_caption(reading.sentence))
            described(choice, reading.sentence, "Read the masks this way")
            choice.setChecked(reading.text == prepared.inputs.background)
            choice.clicked.connect(lambda _, text=reading.text: self._read_as(text))
            self._group.addButton(choice)
            self._choice_list.addWidget(choice)
            self.choices.append(choice)

    def _read_as(self, background: str | None) -> None:
        self._revise(background=background)

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, self._settings, "Choose the Masks"):
            self._revise(masks=folder, background=None)

    def _ask_file(self) -> None:
        kinds = dialogs.file_filter("Annotation files", ANNOTATION_SUFFIXES)
        if path := dialogs.ask_file(self, self._settings, "Choose an Annotation File", kinds):
            self._revise(masks=path, background=None)

    def _revise(self, **changes: Any) -> None:
        if request := self._request:
            self._search.start(replace(request, inputs=replace(request.inputs, **changes)), True)

    def _start(self) -> None:
        if self._request and self.prepared:
            self._search.start_prepared(self._request, self.prepared)


def _tile(preview: MaskPreview) -> Tile:
    """A picture with its object outlined and the rest dimmed."""
    pixels, mask = preview.picture, preview.mask
    if pixels is not None and mask:
        pixels = pixels.copy()
        pixels[~mask.pixels, :3] = pixels[~mask.pixels, :3] * _DIMMED
    contours = mask.contours() if mask else []

    def overlay(painter: QPainter, place: QRectF) -> None:
        painter.setPen(QPen(QColor(_OUTLINE), 1.5))
        for contour in contours:
            painter.drawPolyline(QPolygonF(placed(place, contour.tolist())))

    remark = preview.problem or ". ".join(mask.notes if mask else ())
    tip = f"{preview.name}\n{remark}".strip()
    return Tile(
        pixels, preview.name, tip, theme.colours.warning * bool(remark), remark, overlay=overlay
    )
