"""The dialog in which the user marks a picture's object."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QLayout, QToolButton, QWidget

import core
from core.base.arrays import Floats
from core.base.errors import MaskError, UsageError
from core.base.text import counted
from core.base.workers import call_in_worker
from core.imaging.outline import Outline, Polygon, trace
from core.imaging.pictures import Picture
from core.masks.files import save_mask
from core.masks.mask import Mask, resized
from core.masks.search import DRAWN, find_mask, open_mask
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.annotation_sources import mask_of
from explorer.widgets import dialogs
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.controls import (
    Dialog,
    ElidedLabel,
    Note,
    Segments,
    action,
    button,
    column,
    label,
    row,
    tool_button,
)
from explorer.widgets.outline_model import OutlinerChooser
from explorer.widgets.outline_tool import OutlineCanvas, Sketch, is_box
from explorer.widgets.painting import YELLOW, paint_border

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
_NO_OBJECT = "There is no clear object. Drag a box round the one that you mean."


class OutlineEditor(Dialog):
    """`mask` is the one that the caller uses now; without it, one is looked for."""

    def __init__(
        self, picture: Picture, session: Session, parent: QWidget, mask: Mask | None = None
    ) -> None:
        super().__init__(parent, f"Outline the Object in {picture.name}", 820, 620)
        self.picture, self.session = picture, session
        self._stored: Outline | None = None
        self._mask: Mask | None = None
        """From a file. It counts whenever there is no outline."""
        self._border: list[Floats] = []
        self._chooser, self.canvas = OutlinerChooser(self, session), OutlineCanvas()
        self.canvas.setAccessibleName("Picture to outline")
        self.canvas.set_picture(picture.rgba)
        self.canvas.marks.append(self._paint_mask)
        self.status, self.hint = ElidedLabel(), label(role="hint", wrap=True)
        self.problem = Note("warning")
        parts = (self._tools(), self.canvas, self.problem, self.hint, self._foot())
        self.setLayout(column(*parts, spacing=8, margin=12, grow=self.canvas))
        keys = {"P": self.shapes.buttons["polygon"], "B": self.shapes.buttons["box"]}
        keys |= {"F": self.fit_button, "Ctrl+E": self.export_button, "Ctrl+S": self.save_button}
        for key, each in keys.items():
            self.addAction(action(self, each.text(), each.click, key))
        self.canvas.changed.connect(self._refresh)
        self._set_shape("polygon")
        self.canvas.setFocus()
        self._run(lambda: session.notes.notebook().entry(picture).outline, self._show_stored)
        self._run(partial(self._look_up, mask), self._show_mask)

    def reject(self) -> None:
        answer, question = "Discard", "The outline has changed. Save it?"
        if self.isVisible() and self.save_button.isEnabled() and not self.session.closed:
            answer = dialogs.ask(self, "Unsaved Outline", question, "Save", "Discard") or ""
        if answer == "Save":
            self._save()
        elif answer:
            super().reject()

    def _tools(self) -> QLayout:
        canvas, camera, tool = self.canvas, self.canvas.camera, self._tool
        self.shapes = Segments(_SHAPES)
        self.shapes.chosen.connect(self._set_shape)
        self.undo_button = tool("undo", "Undo", lambda: canvas.go(canvas.history.back()), "Ctrl+Z")
        keys = "Ctrl+Shift+Z", "Ctrl+Y"
        self.redo_button = tool("redo", "Redo", lambda: canvas.go(canvas.history.forward()), *keys)
        self.clear_button = button("Clear", "Remove every part", lambda: canvas.commit(Sketch()))
        self.trace_button = button("Edit This Mask", "Start from the mask shown", self._trace)
        self.load_button = button("Load Mask…", "Take the outline from a mask file", self._load)
        self.export_button = button("Export Mask…", "Write a PNG mask (Ctrl+E)", self._export)
        zoom_out, zoom_in = partial(camera.zoom_by, 0.8), partial(camera.zoom_by, 1.25)
        zooms = (
            tool("magnify-minus-outline", "Zoom out", zoom_out, "Ctrl+-"),
            tool("magnify-plus-outline", "Zoom in", zoom_in, "Ctrl++", "Ctrl+="),
            tool("fit-to-screen-outline", "Fit", camera.reset, "Ctrl+0"),
        )
        edits = self.shapes, self.undo_button, self.redo_button, *zooms, self.clear_button
        return row(*edits, None, self.trace_button, self.load_button, self.export_button)

    def _tool(self, icon: str, name: str, act: Callable[[], object], *keys: str) -> QToolButton:
        self.addAction(action(self, name, act, keys))
        made = tool_button(icon, name, f"{name} ({keys[0]})", act)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def _foot(self) -> QLayout:
        tip = "Keep this outline with the picture's notes (Ctrl+S)"
        self.save_button = button("Save Outline", tip, self._save, primary=True)
        cancel = button("Cancel", "Close without saving", self.reject)
        tip = "Tighten each box to the object in it; with nothing drawn, find the main object (F)"
        self.fit_button = button("Fit to Object", tip, lambda: self._chooser.request(self._fit))
        return row(self.status, self.fit_button, cancel, self.save_button, grow=self.status)

    def _refresh(self, problem: str = "") -> None:
        history, outline, mask = self.canvas.history, self.canvas.sketch.outline(), self._mask
        self.undo_button.setEnabled(bool(history.past))
        self.redo_button.setEnabled(bool(history.future))
        self.clear_button.setEnabled(history.present != Sketch())
        self.fit_button.setEnabled(not outline or any(map(is_box, outline.polygons)))
        self.trace_button.setVisible(bool(mask and not outline))
        self.export_button.setEnabled(bool(mask or outline))
        self.save_button.setEnabled(outline != self._stored)
        removing = self._stored and not outline
        self.save_button.setText("Remove Outline" if removing else "Save Outline")
        self.status.setText(_status(outline, mask))
        self.problem.setText(problem)

    def _run(self, work: Callable[[], object], done: Callable[..., object]) -> None:
        channel = Channel(self.session.jobs.files, self)
        channel.request(work, done, lambda error: self._refresh(describe_failure(error)))

    def _set_shape(self, shape: str) -> None:
        self.canvas.commit(self.canvas.sketch.closed())
        self.canvas.boxes = shape == "box"
        self.hint.setText(f"{_HINTS[shape]} {_ALWAYS}")

    def _show_stored(self, outline: Outline | None) -> None:
        self._stored, history = outline, self.canvas.history
        if outline and not history.past:
            self.canvas.go(replace(history, present=Sketch(outline.polygons)))

    def _look_up(self, mask: Mask | None) -> tuple[Mask | None, list[Floats]]:
        if mask is None or mask.source == DRAWN:
            mask = mask_of(self.picture, self.session.settings)
        return mask, mask.contours() if mask else []

    def _show_mask(self, found: tuple[Mask | None, list[Floats]]) -> None:
        self._mask, self._border = found
        self._refresh()
        self.canvas.update()

    def _paint_mask(self, canvas: PictureCanvas, painter: QPainter) -> None:
        if not self.canvas.sketch.parts:
            paint_border(painter, canvas.picture_rect(), self._border, YELLOW)

    def _fit(self, outliner: "core.Outliner") -> None:
        sketch = self.canvas.sketch

        def done(outline: Outline | None) -> None:
            self._refresh("" if outline else _NO_OBJECT)
            if outline and self.canvas.sketch == sketch:
                self._start_from(outline)

        self.status.setText("Finding the object…")
        self._run(partial(_fitted, self.picture, sketch.closed().parts, outliner), done)

    def _trace(self) -> None:
        if self._mask:
            self._run(partial(_traced, self._mask), self._start_from)

    def _load(self) -> None:
        def take(mask: Mask) -> None:
            self._run(partial(_traced, mask), partial(self._start_from, notes=mask.notes))

        kinds = dialogs.file_filter("Masks", (".png", ".tif", ".mat", ".json", ".xml", ".txt"))
        if path := dialogs.ask_file(self, self.session.settings, "Load Mask", kinds):
            self._run(partial(open_mask, path, self.picture), take)

    def _start_from(self, outline: Outline, notes: tuple[str, ...] = ()) -> None:
        self.canvas.commit(Sketch(outline.polygons))
        self.canvas.setFocus()
        self.problem.setText(" ".join(f"{note}." for note in notes))

    def _export(self) -> None:
        size, outline, mask = self.picture.size, self.canvas.sketch.outline(), self._mask

        def write(path: Path) -> str:
            if outline:
                save_mask(outline.rasterise(*size), path)
            elif mask:
                save_mask(resized(mask.pixels, *size), path)
            return f"Exported {path.name}"

        name, settings = f"{Path(self.picture.name).stem}-mask.png", self.session.settings
        if path := dialogs.ask_save_path(self, settings, "Export Mask", name, "PNG (*.png)"):
            self._run(partial(write, path), self.status.setText)

    def _save(self) -> None:
        outline = self.canvas.sketch.outline()

        def store(_: object) -> None:
            self.session.notes.set_outline(self.picture, outline)
            self.accept()

        self.save_button.setEnabled(False)
        # Refuses an outline that encloses nothing, which would fail wherever it is used.
        self._run(lambda: outline and find_mask(self.picture, outline=outline), store)


def _fitted(
    picture: Picture, parts: tuple[Polygon, ...], outliner: "core.Outliner"
) -> Outline | None:
    if not parts:
        return call_in_worker(outliner.outline, picture).outline
    boxes = [(*min(part), *max(part)) for part in parts if is_box(part)]
    others = [part for part in parts if not is_box(part)]
    found = call_in_worker(outliner.refine_boxes, picture, boxes).polygons if boxes else ()
    return Outline([*others, *found])


def _traced(mask: Mask) -> Outline:
    try:
        return trace(mask.pixels)
    except UsageError as error:
        raise MaskError(mask.source, f"cannot be made into an outline. {error}") from error


def _status(outline: Outline | None, mask: Mask | None) -> str:
    if outline:
        instead = f", in place of {mask.source}" if mask else ""
        return f"Your outline: {counted(len(outline.polygons), 'part')}{instead}"
    return f"In yellow: the mask from {mask.source}" if mask else "No outline yet"
