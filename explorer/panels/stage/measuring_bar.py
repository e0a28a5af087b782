"""How far the measured map has come, over the picture, with the way to cancel it or go on."""

from PyQt6.QtWidgets import QFrame

from core.analysis.measured_map import WINDOWS
from explorer.jobs.worker import single_shot
from explorer.session.inspection import Inspection
from explorer.widgets.controls import button, label, row

_PATIENCE_MS = 400
"""A map that is whole sooner needs no bar."""


class MeasuringBar(QFrame):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.setProperty("role", "toast")
        self.text = label()
        self.button = button("Cancel", "Stop measuring, or go on with it", self._toggle)
        self.setLayout(row(self.text, self.button, spacing=10, margin=6))
        self._patience = single_shot(self, self.show)
        self.hide()
        inspection.changed.connect(self._refresh)

    def _toggle(self) -> None:
        self._inspection.set_measuring(not self._inspection.measuring)

    def _refresh(self) -> None:
        explained, going = self._inspection.explained, self._inspection.measuring
        if not (explained and explained.measured and explained.unfinished):
            self._patience.stop()
            self.hide()
            return
        count = f"{len(explained.measured.falls)} of {WINDOWS} windows"
        self.text.setText(f"Blurring: {count}" if going else f"Unfinished: only {count} blurred")
        self.button.setText("Cancel" if going else "Go On")
        if not going:
            self.show()
        elif not self._patience.isActive():
            self._patience.start(_PATIENCE_MS)
