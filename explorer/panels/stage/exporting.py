"""Saving and copying what a stage shows: the figure with its legend, and the arrays."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction, QGuiApplication, QImage
from PyQt6.QtWidgets import QWidget

from core.analysis.measured_map import WINDOWS
from core.base.geometry import Region
from core.base.text import signed
from core.base.workers import call_in_worker
from core.imaging.colours import ColourScale
from core.reports.arrays import save_arrays
from core.reports.map_figures import MapFigure, Panel
from explorer.panels.inspector.marks import marked_boxes
from explorer.panels.inspector.words import node_words
from explorer.panels.stage.map_view import MapView, network_view
from explorer.panels.stage.stage import Stage
from explorer.session.session import Session
from explorer.state.explained import ExplainedPicture
from explorer.state.settings import Settings
from explorer.state.view import ALL
from explorer.state.words import model_words, pair_warning, short_pair, verdict_words
from explorer.widgets import dialogs
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.controls import Dialog, Segments, action, button, column, label, row
from explorer.widgets.fields import spin_box

_MOST_COLUMNS = 6

_WIDTH, _FORMAT = "figure_width", "figure_format"
_USUAL_WIDTH = 1600
_FORMATS = (
    ("png", "PNG", "Pixels, for slides and the web"),
    ("svg", "SVG", "Lettering that stays sharp at any size, for papers"),
)
_NOT_READY = "There is no finished explanation to export."


def stage_figure(stage: Stage) -> MapFigure | None:
    """None unless every side has its answer."""
    views = stage.views[::-1]  # A pinned picture lies to the left.
    answers = [view.inspection.explained for view in views if view.inspection.explained]
    if len(answers) < len(views) or any(
        view.inspection.busy or view.inspection.measuring for view in views
    ):
        return None
    current = answers[-1]
    groups = [
        _panels(v, explained, stage.scales) for v, explained in zip(views, answers, strict=True)
    ]
    shared = current.maps and current.request.view.layer != ALL
    figure = MapFigure(
        tuple(groups[-1]),
        stage.scales[current.maps[0].layer] if shared else None,
        short_pair(current.why),
        current.picture.name,
        f"{verdict_words(current)}. {_subject(current)}Model: {_model(current)}.",
        stage.inspection.look.opacity,
        _visible(stage.view.canvases[0]),
    )
    return figure if len(views) == 1 else _compared(figure, answers, groups)


def _compared(
    figure: MapFigure, answers: Sequence[ExplainedPicture], groups: list[list[Panel]]
) -> MapFigure:
    pinned, current = answers
    count = max(map(len, groups))
    panels = [
        replace(panel, title=f"{side}: {panel.title if count > 1 else verdict_words(explained)}")
        for side, explained, group in zip("AB", answers, groups, strict=True)
        for panel in group
    ]
    if _model(pinned) == _model(current):
        said = f"A: {verdict_words(pinned)}. B: {verdict_words(current)}. Model: {_model(pinned)}."
    else:
        sides = zip("AB", answers, strict=True)
        said = " ".join(f"{side}: {verdict_words(s)} ({_model(s)})." for side, s in sides)
    classes = figure.classes
    if pair_warning(pinned, current):
        red, blue = (
            f"A: {a}, B: {b}" for a, b in zip(short_pair(pinned.why), classes, strict=True)
        )
        classes = red, blue
    columns = max(n for n in range(1, _MOST_COLUMNS + 1) if count % n == 0)
    return replace(
        figure,
        panels=tuple(panels),
        classes=classes,
        title=f"{pinned.picture.name} (A) and {current.picture.name} (B)",
        subtitle=_subject(current) + said,
        columns=2 if count == 1 else columns if columns > 1 else _MOST_COLUMNS,
    )


def _panels(
    view: MapView, explained: ExplainedPicture, scales: dict[str, ColourScale]
) -> list[Panel]:
    pixels = (
        network_view(explained) if view.inspection.look.network_view else explained.picture.rgba
    )
    every_layer, panels = explained.request.view.layer == ALL, []
    spec = explained.why.network.input
    boxes = [spec.region(explained.picture.size, box) for box in marked_boxes(view.selection)]
    for canvas in view.canvases:
        layer_map = canvas.layer_map
        own_scale = scales[layer_map.layer] if layer_map and every_layer else None
        title = canvas.title if every_layer else f"{canvas.title}  {canvas.note}".strip()
        panels.append(Panel(pixels, layer_map, title, own_scale, boxes))
    return panels


def _model(explained: ExplainedPicture) -> str:
    return model_words(explained.request.model_selection)


def _subject(explained: ExplainedPicture) -> str:
    view, only = explained.request.view, explained.request.only
    if not explained.maps:
        return ""
    if measured := explained.measured:
        count = "" if measured.complete else f" only {len(measured.falls)} of {WINDOWS} windows"
        return f"Measured by blurring{count}; it does not add up to the score. "
    network = explained.why.network
    layer = "Every layer" if view.layer == ALL else network.layer(view.layer).title
    layer += f" by {view.split}" if view.split else ""
    if view.responses:
        return f"{layer}: responses. "
    through = f" through one {node_words(only, network)}" if only else ""
    elsewhere = explained.why.elsewhere
    rest = f"; {signed(elsewhere)} found elsewhere too" if elsewhere else ""
    rest += f"; {signed(explained.why.unplaced)} from no one spot" if explained.why.unplaced else ""
    return f"{layer}: contributions{through}, {view.rule} rule{rest}. "


def _visible(canvas: PictureCanvas) -> Region:
    room = canvas.room().intersected(canvas.picture_rect())
    first, last = canvas.to_picture(room.topLeft()), canvas.to_picture(room.bottomRight())
    return Region(first.x(), first.y(), last.x(), last.y())


class FigureDialog(Dialog):
    """Asks for the format and size, which start as they were last chosen."""

    def __init__(self, settings: Settings, parent: QWidget) -> None:
        from core.reports.figures import LEAST_WIDTH, MOST_WIDTH

        super().__init__(parent, "Export Figure")
        self.formats = Segments(_FORMATS)
        self.formats.set_current("svg" if settings.get(_FORMAT, "") == "svg" else "png")
        width = min(max(settings.get(_WIDTH, _USUAL_WIDTH), 0), MOST_WIDTH)
        tip = "In an SVG, this sets the picture's detail"
        self.pixels = spin_box("Width", tip, LEAST_WIDTH, MOST_WIDTH, width)
        self.pixels.setKeyboardTracking(True)  # A click on Save does not take the focus from it.
        self.pixels.setSingleStep(200)
        self.pixels.setSuffix(" pixels")
        self.save_button = button("Save…", "Choose where to save it", self.accept, primary=True)
        self.save_button.setDefault(True)
        words = label("The view as it is on screen, with its verdict and legend.", "muted")
        choices = row(self.formats, None, label("Width"), self.pixels)
        buttons = row(None, button("Cancel", "Export nothing", self.reject), self.save_button)
        self.setLayout(column(words, choices, buttons, spacing=12, margin=14))


class Exporter(QObject):
    """Saves and copies a stage's figure. Its three entries go into the menus of the stage's tab.

    `amend` adds to a figure what the tab shows beside its stage.
    """

    def __init__(
        self,
        stage: Stage,
        session: Session,
        amend: Callable[[MapFigure], MapFigure] = lambda figure: figure,
    ) -> None:
        super().__init__(stage)
        self._stage, self._session, self._amend = stage, session, amend
        self.figure_entry = action(self, "Figure…", self.export_figure, "Ctrl+E")
        self.arrays_entry = action(self, "Arrays…", self.export_arrays)
        self.copy_entry = action(self, "Copy Figure", self.copy_figure, "Ctrl+C")

    def file_entries(self) -> list[QAction | None]:
        return [self.figure_entry, self.arrays_entry]

    def export_figure(self) -> None:
        if figure := self._figure():
            dialog = FigureDialog(self._session.settings, self._stage)
            dialog.accepted.connect(partial(self._save_figure, figure, self._stem(), dialog))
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
        if (explained := self._stage.inspection.explained) is None or explained.unfinished:
            self._session.messages.warn(_NOT_READY)
        elif path := self._ask_path("Export Arrays", self._stem(), "npz"):
            measured = explained.measured if explained.maps else None
            write = partial(save_arrays, explained.why, path, measured)
            self._session.save(write, f"Saved {path.name}.")

    def _save_figure(self, figure: MapFigure, stem: str, dialog: FigureDialog) -> None:
        width, kind = dialog.pixels.value(), dialog.formats.current
        self._session.settings.set(_WIDTH, width)
        self._session.settings.set(_FORMAT, kind)
        if path := self._ask_path("Export Figure", f"{stem}-figure", kind):
            self._session.messages.tell("Drawing the figure…")
            write = partial(call_in_worker, type(figure).save, figure, path, width)
            self._session.save(write, f"Saved {path.name}.")

    def _figure(self) -> MapFigure | None:
        if (figure := stage_figure(self._stage)) is None:
            self._session.messages.warn(_NOT_READY)
            return None
        return self._amend(figure)

    def _stem(self) -> str:
        explained = self._stage.inspection.explained
        return Path(explained.picture.name).stem if explained else ""

    def _ask_path(self, title: str, stem: str, suffix: str) -> Path | None:
        name, kinds = f"{stem}.{suffix}", f"{suffix.upper()} (*.{suffix})"
        return dialogs.ask_save_path(self._stage, self._session.settings, title, name, kinds)

    def _copy(self, image: QImage) -> None:
        if clipboard := QGuiApplication.clipboard():
            clipboard.setImage(image)
            self._session.messages.tell("The figure is on the clipboard.")
