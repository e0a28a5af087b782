"""Looking through all donors at once, to reject those whose background holds another object."""

from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget

from core.base.text import counted
from explorer.session.audit import AuditRun
from explorer.widgets.controls import Dialog, button, column, keep_fresh, label, row
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_SIDE = 150
_ADVICE = (
    "These are the backgrounds that the donors lent, with their objects taken out. One that still "
    "shows such an object would prove nothing: click it to reject it."
)


class DonorReview(Dialog):
    def __init__(self, run: AuditRun, parent: QWidget) -> None:
        super().__init__(parent, "Donors", 1170, 620)
        audit = self._audit = run.shown
        used = {each.donor for case in audit.cases for each in case.exchanges} | audit.rejected
        self._names = [c.name for c in sorted(audit.cases, key=lambda c: c.seen) if c.name in used]
        self.list = TileGrid("Donors", _SIDE)
        self.list.setSelectionMode(TileGrid.SelectionMode.MultiSelection)
        self.list.show_tiles(len(self._names), self._tile)
        self.list.select(-1, *(n for n, name in enumerate(self._names) if name in audit.rejected))
        self._tally = label(role="muted")
        keep_fresh(self._count, self.list.selection_changed)
        self.accepted.connect(lambda: run.reject(self.rejected_names))
        self.apply_button = button("Apply", "Redo what this changes", self.accept, primary=True)
        cancel = button("Cancel", "Change nothing", self.reject)
        buttons = row(self._tally, None, cancel, self.apply_button)
        self.setLayout(column(label(_ADVICE, wrap=True), self.list, buttons, margin=12, spacing=10))

    @property
    def rejected_names(self) -> frozenset[str]:
        return frozenset(self._names[number] for number in self.list.selected())

    def _count(self) -> None:
        total = counted(len(self._names), "donor")
        self._tally.setText(f"{len(self.list.selectedIndexes()):,} of {total} rejected")

    def _tile(self, number: int) -> Tile:
        name = self._names[number]
        ground, rejected = self._audit.backgrounds.get(name), name in self.rejected_names
        image = QImage.fromData(ground.preview if ground else self._audit.case(name).thumbnail)
        caption, ink = ("Rejected", theme.colours.warning) if rejected else (name, "")
        return Tile(image, caption, name, ink, faint=rejected)
