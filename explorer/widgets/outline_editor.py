"""The dialog in which the user marks a picture's object."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QLineF, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QDialog, QLayout, QToolButton, QWidget

from core.base.arrays import Bools, Floats
from core.base.errors import MaskError, UsageError
from core.base.text import counted
from core.base.workers import call_in_worker
from core.imaging.outline import Outline, Polygon, trace
from core.imaging.pictures import Picture
from core.masks.files import save_mask
from core.masks.mask import Mask, resized
from core.masks.search import DRAWN, find_mask, open_mask
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.notes import Notes
from explorer.state.annotation_sources import mask_of
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    Segments,
    action,
    button,
    column,
    described,
    label,
    row,
    tool_button,
)
from explorer.widgets.outline_model import OutlinerChooser
from explorer.widgets.outline_tool import OutlineCanvas, Sketch, SketchHistory, is_box, stroke

if TYPE_CHECKING:
    from core.masks.automatic.outliner import Outliner

_SHAPES = (
    ("polygon", "Polygon", "Click corner after corner (P)"),
    ("box", "Box", "Drag a rectangle (B)"),
)
_HINTS = {
    "polygon": "Click each corner; click the first again, or press Enter, to close the part.",
    "box": "Drag from one corner to the opposite one. Fit to Object then tightens the box.",
}
_ALWAYS = (
    "Drag a corner to move it; Delete removes the one under the pointer. The wheel zooms and the "
    "right button pans. Without a mouse: arrow keys move (Shift: finely) and Space clicks."
)


@dataclass(frozen=True)
class _Known:
    """What marked the object before the dialog opened."""

    outline: Outline | None = None
    mask: Mask | None = None
    """From a file. It counts whenever there is no outline."""
    border: list[Floats] = field(default_factory=list)
    problem: str = ""


class OutlineEditor(QDialog):
    """`mask` is the one that the caller uses now; without it, one is looked for."""

    saved = pyqtSignal(object)
    """The `Outline`, or None if it was removed. It is in the notebook by then."""

    def __init__(
        self,
        picture: Picture,
        notes: Notes,
        settings: Settings,
        jobs: Jobs,
        parent: QWidget | None,
        mask: Mask | None = None,
    ) -> None:
        super().__init__(parent)
        self.picture, self._known = picture, _Known()
        self._notes, self._settings, self._jobs = notes, settings, jobs
        self.history = SketchHistory()
        self._chooser = OutlinerChooser(self, settings, jobs)
        self.canvas = described(OutlineCanvas(self.history), "Picture to outline")
        self.canvas.setToolTip("")
        self.canvas.set_picture(picture.rgba)
        self.canvas.marks.append(self._paint_known)
        self.status, self.hint = ElidedLabel(), label(role="hint", wrap=True)
        self.problem = Note("warning")
        parts = (self._tools(), self.canvas, self.problem, self.hint, self._foot())
        self.setLayout(column(*parts, spacing=8, margin=12, grow=self.canvas))
        self.setWindowTitle(f"Outline the Object in {picture.name}")
        self.resize(820, 620)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.history.changed.connect(self._refresh)
        self._set_shape("polygon")
        self._refresh()
        self.canvas.setFocus()
        self._run_file_job(partial(_look_up, notes, settings, picture, mask), self._show_known)

    def _tools(self) -> QLayout:
        history, camera = self.history, self.canvas.camera
        self.shapes = Segments(_SHAPES)
        self.shapes.chosen.connect(self._set_shape)
        for shape, key in (("polygon", "P"), ("box", "B")):
            self.addAction(action(self, shape, partial(self._set_shape, shape), key))
        self.undo_button = self._tool("undo", "Undo", history.undo, "Ctrl+Z")
        self.redo_button = self._tool("redo", "Redo", history.redo, "Ctrl+Shift+Z", "Ctrl+Y")
        self.clear_button = button("Clear", "Remove every part", lambda: history.commit(Sketch()))
        self.trace_button = button("Edit This Mask", "Start from the mask shown", self._trace_known)
        self.load_button = button("Load Mask…", "Take the outline from a mask file", self._load)
        self.export_button = button("Export Mask…", "Write a PNG mask (Ctrl+E)", self._export)
        self.addAction(action(self, "Export", self.export_button.click, "Ctrl+E"))
        zooms = (
            self._tool("magnify-minus-outline", "Zoom out", lambda: camera.zoom_by(0.8), "Ctrl+-"),
            self._tool(
                "magnify-plus-outline", "Zoom in", lambda: camera.zoom_by(1.25), "Ctrl++", "Ctrl+="
            ),
            self._tool("fit-to-screen-outline", "Fit", camera.reset, "Ctrl+0"),
        )
        edits = (self.undo_button, self.redo_button, *zooms, self.clear_button)
        return row(
            self.shapes, *edits, None, self.trace_button, self.load_button, self.export_button
        )

    def _tool(self, icon: str, name: str, act: Callable[[], object], *keys: str) -> QToolButton:
        self.addAction(action(self, name, act, keys))
        made = tool_button(icon, name, f"{name} ({keys[0]})", act)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def _foot(self) -> QLayout:
        tip = "Keep this outline with the picture's notes (Ctrl+S)"
        self.save_button = button("Save Outline", tip, self._save, primary=True)
        self.addAction(action(self, "Save", self.save_button.click, "Ctrl+S"))
        self.cancel_button = button("Cancel", "Close without saving", self.reject)
        tip = "Tighten each box to the object in it; with nothing drawn, find the main object (F)"
        self.fit_button = button("Fit to Object", tip, lambda: self._chooser.request(self._fit))
        self.addAction(action(self, "Fit to Object", self.fit_button.click, "F"))
        buttons = (self.fit_button, self.cancel_button, self.save_button)
        return row(self.status, *buttons, grow=self.status)

    def _fit(self, outliner: "Outliner") -> None:
        sketch = self.history.sketch

        def done(outline: Outline | None) -> None:
            self._refresh()
            if outline is None:
                self.problem.setText(
                    "There is no clear object. Drag a box round the one that you mean."
                )
            elif self.history.sketch == sketch:
                self._start_from(outline)

        self.status.setText("Finding the object…")
        self._run_file_job(partial(_fitted, self.picture, sketch.closed().parts, outliner), done)

    def reject(self) -> None:
        question = "The outline has changed. Save it?"
        answer = "Discard"
        if self.isVisible() and self.save_button.isEnabled() and not self._jobs.closed:
            answer = dialogs.ask(self, "Unsaved Outline", question, "Save", "Discard") or ""
        if answer == "Save":
            self._save()
        elif answer:
            super().reject()

    def _set_shape(self, shape: str) -> None:
        self.history.commit(self.history.sketch.closed())
        self.shapes.set_current(shape)
        self.canvas.pen.boxes = shape == "box"
        self.hint.setText(f"{_HINTS[shape]} {_ALWAYS}")

    def _show_known(self, known: _Known) -> None:
        self._known = known
        if known.outline and not self.history.steps.past:
            self.history.reset(Sketch(known.outline.polygons))
        self._refresh()
        self.problem.setText(known.problem)

    def _refresh(self) -> None:
        outline, mask = self.history.sketch.outline(), self._known.mask
        self.undo_button.setEnabled(bool(self.history.steps.past))
        self.redo_button.setEnabled(bool(self.history.steps.future))
        self.clear_button.setEnabled(self.history.sketch != Sketch())
        self.fit_button.setEnabled(not outline or any(map(is_box, outline.polygons)))
        self.trace_button.setVisible(bool(mask and not outline))
        self.export_button.setEnabled(bool(mask or outline))
        self.save_button.setEnabled(outline != self._known.outline)
        removing = self._known.outline and not outline
        self.save_button.setText("Remove Outline" if removing else "Save Outline")
        self.status.setText(_status(outline, mask))
        self.problem.setText("")
        self.canvas.update()

    def _run_file_job(self, work: Callable[[], object], done: Callable[..., object]) -> None:
        Channel(self._jobs.files, self).request(work, done, self._show_failure)

    def _show_failure(self, error: Exception) -> None:
        self._refresh()
        self.problem.setText(describe_failure(error))

    def _paint_known(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if not self.history.sketch.parts:
            for line in self._known.border:
                points = [canvas.to_widget(QPointF(x, y)) for x, y in line.tolist()]
                stroke(painter, list(map(QLineF, points, points[1:])), "#ffd75e")

    def _trace_known(self) -> None:
        if mask := self._known.mask:
            self._run_file_job(partial(_traced, mask.pixels, mask.source), self._start_from)

    def _load(self) -> None:
        kinds = dialogs.file_filter("Masks", (".png", ".tif", ".mat", ".json", ".xml", ".txt"))
        if path := dialogs.ask_file(self, self._settings, "Load Mask", kinds):
            self._run_file_job(partial(_loaded, path, self.picture), self._start_from_file)

    def _start_from_file(self, loaded: tuple[Outline, Mask]) -> None:
        self._start_from(loaded[0])
        self.problem.setText(" ".join(f"{note}." for note in loaded[1].notes))

    def _start_from(self, outline: Outline) -> None:
        self.history.commit(Sketch(outline.polygons))
        self.canvas.setFocus()

    def _export(self) -> None:
        picture, outline, known = self.picture, self.history.sketch.outline(), self._known.mask
        name, settings = f"{Path(picture.name).stem}-mask.png", self._settings
        if path := dialogs.ask_save_path(self, settings, "Export Mask", name, "PNG (*.png)"):
            self._run_file_job(
                partial(_write_mask, picture, outline, known, path),
                lambda _: self.status.setText(f"Exported {path.name}"),
            )

    def _save(self) -> None:
        outline = self.history.sketch.outline()
        self.save_button.setEnabled(False)
        # Refuses an outline that encloses nothing, which would fail wherever it is used.
        check = partial(find_mask, self.picture, outline=outline) if outline else lambda: None
        self._run_file_job(check, lambda _: self._store(outline))

    def _store(self, outline: Outline | None) -> None:
        self._notes.set_outline(self.picture, outline)
        # File jobs run in order, so listeners that read the notebook find the outline there.
        self._run_file_job(lambda: outline, self._announce)

    def _announce(self, outline: Outline | None) -> None:
        self.saved.emit(outline)
        self.accept()


def _look_up(notes: Notes, settings: Settings, picture: Picture, mask: Mask | None) -> _Known:
    outline = notes.notebook().entry(picture).outline
    try:
        mask = mask if mask and mask.source != DRAWN else mask_of(picture, settings)
    except MaskError as error:
        return _Known(outline, problem=str(error))
    return _Known(outline, mask, mask.contours() if mask else [])


def _loaded(path: Path, picture: Picture) -> tuple[Outline, Mask]:
    mask = open_mask(path, picture)
    return _traced(mask.pixels, path), mask


def _fitted(picture: Picture, parts: tuple[Polygon, ...], outliner: "Outliner") -> Outline | None:
    if not parts:
        return call_in_worker(outliner.outline, picture).outline
    boxes = [(*min(part), *max(part)) for part in parts if is_box(part)]
    others = [part for part in parts if not is_box(part)]
    found = call_in_worker(outliner.refine_boxes, picture, boxes).polygons if boxes else ()
    return Outline([*others, *found])


def _traced(pixels: Bools, source: Path | str) -> Outline:
    try:
        return trace(pixels)
    except UsageError as error:
        raise MaskError(source, f"cannot be made into an outline. {error}") from error


def _write_mask(picture: Picture, outline: Outline | None, known: Mask | None, path: Path) -> None:
    if outline:
        save_mask(outline.rasterise(*picture.size), path)
    elif known:
        save_mask(resized(known.pixels, *picture.size), path)


def _status(outline: Outline | None, mask: Mask | None) -> str:
    if outline:
        instead = f", in place of {mask.source}" if mask else ""
        return f"Your outline: {counted(len(outline.polygons), 'part')}{instead}"
    return f"In yellow: the mask from {mask.source}" if mask else "No outline yet"
