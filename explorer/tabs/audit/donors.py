"""Looking through all donors at once, to reject those whose background holds another object."""

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QIcon, QImage, QPainter, QPixmap
from PyQt6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from core.base.text import counted
from core.shortcuts.audit.cases import Audit
from explorer.tabs.audit.colours import AMBER
from explorer.widgets.controls import (
    button,
    column,
    described,
    label,
    plain_tip,
    row,
)
from explorer.widgets.painting import MIDDLE, smooth, write

_SIDE = 120
_ADVICE = (
    "Each donor is shown beside the background that was taken from it. A background that still "
    "shows such an object would prove nothing: click it to reject it."
)


class DonorReview(QDialog):
    def __init__(self, audit: Audit, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Donors")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        used = {each.donor for case in audit.cases for each in case.exchanges} | audit.rejected
        self._names = [c.name for c in sorted(audit.cases, key=lambda c: c.seen) if c.name in used]
        self.list = described(
            QListWidget(), "Donors", "Click a donor, or press Space, to reject or restore it"
        )
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setIconSize(QSize(2 * _SIDE + 4, _SIDE))
        self.list.setGridSize(QSize(2 * _SIDE + 36, _SIDE + 34))
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for name in self._names:
            item = QListWidgetItem(_icon(audit, name), name, self.list)
            item.setToolTip(plain_tip(name))
            item.setSelected(name in audit.rejected)
        self._tally = label(role="muted")
        self.list.itemSelectionChanged.connect(self._count)
        self._count()
        self.apply_button = button("Apply", "Redo what this changes", self.accept, primary=True)
        buttons = row(
            self._tally, None, button("Cancel", "Change nothing", self.reject), self.apply_button
        )
        self.setLayout(column(label(_ADVICE, wrap=True), self.list, buttons, margin=12, spacing=10))
        self.resize(1170, 620)

    @property
    def rejected_names(self) -> frozenset[str]:
        return frozenset(self._names[at.row()] for at in self.list.selectedIndexes())

    def _count(self) -> None:
        total = counted(len(self._names), "donor")
        self._tally.setText(f"{len(self.list.selectedIndexes()):,} of {total} rejected")


def _icon(audit: Audit, name: str) -> QIcon:
    background = audit.backgrounds.get(name)
    both = QPixmap(2 * _SIDE + 4, _SIDE)
    both.fill(Qt.GlobalColor.transparent)
    with QPainter(both) as painter:
        smooth(painter)
        jpegs = (audit.case(name).thumbnail, background.preview if background else b"")
        for left, jpeg in zip((0, _SIDE + 4), jpegs, strict=True):
            painter.drawImage(QRectF(left, 0, _SIDE, _SIDE), QImage.fromData(jpeg))
    icon, stamped = QIcon(both), both.copy()
    with QPainter(stamped) as painter:
        band = QRectF(0, _SIDE - 24, stamped.width(), 24)
        painter.fillRect(band, QColor(AMBER))
        write(painter, band, "Rejected", "black", MIDDLE, bold=True)
    icon.addPixmap(stamped, QIcon.Mode.Selected)
    return icon
