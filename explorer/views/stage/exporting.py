"""Saving and copying what a stage shows: the figure with its legend, and the arrays."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QGuiApplication, QImage
from PyQt6.QtWidgets import QDialog, QSpinBox, QWidget

from core.arrays_file import save_arrays
from core.workers import call_in_worker
from explorer.session.session import Session
from explorer.state.settings import Settings
from explorer.views.common import dialogs
from explorer.views.common.widgets import (
    Segments,
    action,
    button,
    column,
    described,
    label,
    row,
    tool_button,
)
from explorer.views.stage.stage import Stage

if TYPE_CHECKING:
    from explorer.state.map_figure import MapFigure

_WIDTH, _FORMAT = "figure_width", "figure_format"
_USUAL_WIDTH = 1600
_FORMATS = (
    ("png", "PNG", "Pixels, for slides and the web"),
    ("svg", "SVG", "Lettering that stays sharp at any size, for papers"),
)
_NOT_READY = "There is no finished explanation to export."


class FigureDialog(QDialog):
    """Asks for the format and size, and remembers them."""

    def __init__(self, settings: Settings, parent: QWidget) -> None:
        from core.figures.saving import LEAST_WIDTH, MOST_WIDTH

        super().__init__(parent)
        self._settings = settings
        self.setWindowTitle("Export Figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.formats = Segments(_FORMATS)
        self.formats.set_current("svg" if settings.get(_FORMAT, "") == "svg" else "png")
        self.pixels = described(QSpinBox(), "Width", "In an SVG, this sets the picture's detail")
        self.pixels.setRange(LEAST_WIDTH, MOST_WIDTH)
        self.pixels.setSingleStep(200)
        self.pixels.setSuffix(" pixels")
        self.pixels.setValue(min(max(settings.get(_WIDTH, _USUAL_WIDTH), 0), MOST_WIDTH))
        self.save_button = button("Save…", "Choose where to save it", self.accept, primary=True)
        self.save_button.setDefault(True)
        words = label("The view as it is on screen, with its verdict and legend.", "muted")
        choices = row(self.formats, None, label("Width"), self.pixels)
        buttons = row(None, button("Cancel", "Export nothing", self.reject), self.save_button)
        self.setLayout(column(words, choices, buttons, spacing=12, margin=14))
        self.accepted.connect(self._remember)

    def _remember(self) -> None:
        self._settings.set(_FORMAT, self.formats.current)
        self._settings.set(_WIDTH, self.pixels.value())


class Exporter(QObject):
    """Put its three entries into the menus of the tab that holds the stage.

    `amend` adds to a figure what the tab shows beside its stage.
    """

    def __init__(
        self,
        session: Session,
        stage: Stage,
        amend: Callable[["MapFigure"], "MapFigure"] = lambda figure: figure,
    ) -> None:
        super().__init__(stage)
        self._session, self._stage, self._amend = session, stage, amend
        tip = "Export this view as a figure (Ctrl+E)"
        self.make_button = partial(
            tool_button, "export-variant", "Export Figure", tip, self.export_figure
        )
        self.figure_entry = action(self, "Export Figure…", self.export_figure, "Ctrl+E")
        self.arrays_entry = action(self, "Export Arrays…", self.export_arrays)
        self.copy_entry = action(self, "Copy Figure", self.copy_figure, "Ctrl+C")

    def file_entries(self) -> list[QAction | None]:
        return [self.figure_entry, self.arrays_entry]

    def export_figure(self) -> None:
        if figure := self._figure():
            dialog = FigureDialog(self._session.settings, self._stage)
            dialog.accepted.connect(partial(self._save_figure, figure, self._stem()))
            dialog.open()

    def copy_figure(self) -> None:
        if figure := self._figure():
            self._session.messages.tell("Drawing the figure…")
            self._session.jobs.start(
                "Copying the figure",
                lambda _: QImage.fromData(call_in_worker(type(figure).png, figure, _USUAL_WIDTH)),
                self._copy,
            )

    def export_arrays(self) -> None:
        """The whole explanation of the current picture, whichever layer is on show."""
        if (shown := self._stage.inspection.shown) is None:
            self._session.messages.warn(_NOT_READY)
        elif path := self._ask_path("Export Arrays", self._stem(), "npz"):
            work = partial(save_arrays, shown.why, path)
            self._session.jobs.errands.run(work, partial(self._saved, path))

    def _save_figure(self, figure: "MapFigure", stem: str) -> None:
        settings = self._session.settings
        width, kind = settings.get(_WIDTH, _USUAL_WIDTH), settings.get(_FORMAT, "png")
        if path := self._ask_path("Export Figure", f"{stem}-figure", kind):
            self._session.messages.tell("Drawing the figure…")
            # As an errand, because quitting waits for those.
            work = partial(call_in_worker, type(figure).save, figure, path, width)
            self._session.jobs.errands.run(work, partial(self._saved, path))

    def _figure(self) -> "MapFigure | None":
        from explorer.views.stage.figure import stage_figure

        if (figure := stage_figure(self._stage)) is None:
            self._session.messages.warn(_NOT_READY)
            return None
        return self._amend(figure)

    def _stem(self) -> str:
        shown = self._stage.inspection.shown
        return Path(shown.picture.name).stem if shown else ""

    def _ask_path(self, title: str, stem: str, suffix: str) -> Path | None:
        kinds = f"{suffix.upper()} (*.{suffix})"
        settings = self._session.settings
        return dialogs.ask_save_path(self._stage, settings, title, f"{stem}.{suffix}", kinds)

    def _copy(self, image: QImage) -> None:
        if clipboard := QGuiApplication.clipboard():
            clipboard.setImage(image)
            self._session.messages.tell("The figure is on the clipboard.")

    def _saved(self, path: Path, _result: None) -> None:
        self._session.messages.tell(f"Saved {path.name}.")
