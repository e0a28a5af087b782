"""Looking through all donors at once, to reject those whose background holds another object."""

from PyQt6.QtCore import QRect, QSize, Qt
from PyQt6.QtGui import QIcon, QImage, QPainter, QPixmap
from PyQt6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from core.audit import Audit
from explorer.views.common.widgets import button, column, described, label, plain_tip, row

_SIDE = 120
_ADVICE = (
    "Each donor is shown beside the background that was taken from it. A background that still "
    "shows such an object would prove nothing: tick it to reject it."
)


class DonorReview(QDialog):
    def __init__(self, audit: Audit, seen: bool, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Donors")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        used = {each.donor for case in audit.cases for each in case.exchanges} | audit.rejected
        self._names = [c.name for c in audit.cases if c.name in used and c.seen == seen]
        self._elsewhere = audit.rejected - set(self._names)
        self.list = described(QListWidget(), "Donors", "Tick a donor to reject it")
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setIconSize(QSize(2 * _SIDE + 4, _SIDE))
        self.list.setGridSize(QSize(2 * _SIDE + 40, _SIDE + 34))
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for name in self._names:
            self.list.addItem(_item(audit, name))
        self.apply_button = button("Apply", "Redo what this changes", self.accept, primary=True)
        buttons = row(None, button("Cancel", "Change nothing", self.reject), self.apply_button)
        self.setLayout(column(label(_ADVICE, wrap=True), self.list, buttons, margin=12, spacing=10))
        self.resize(1170, 620)

    @property
    def rejected_names(self) -> frozenset[str]:
        items = ((name, self.list.item(place)) for place, name in enumerate(self._names))
        ticked = {
            name for name, item in items if item and item.checkState() == Qt.CheckState.Checked
        }
        return self._elsewhere | ticked


def _item(audit: Audit, name: str) -> QListWidgetItem:
    background = audit.backgrounds.get(name)
    both = QPixmap(2 * _SIDE + 4, _SIDE)
    both.fill(Qt.GlobalColor.transparent)
    with QPainter(both) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        jpegs = (audit.case(name).thumbnail, background.preview if background else b"")
        for left, jpeg in zip((0, _SIDE + 4), jpegs, strict=True):
            painter.drawImage(QRect(left, 0, _SIDE, _SIDE), QImage.fromData(jpeg))
    item = QListWidgetItem(QIcon(both), name)
    item.setToolTip(plain_tip(name))
    item.setCheckState(Qt.CheckState.Checked if name in audit.rejected else Qt.CheckState.Unchecked)
    return item
