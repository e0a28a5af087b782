"""Compare Models: what a second model mends and breaks, with both maps side by side."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QComboBox, QSizePolicy, QWidget

from core.analysis.comparison import ComparedPicture, ModelComparison, compare_models
from core.base.progress import OnProgress
from core.base.text import counted, percent, printable
from core.data.datasets import Dataset
from core.imaging.colours import ColourScale, contribution_scale
from core.model.maps import LayerMap, fitting_limit
from explorer import bundled
from explorer.session.inspection import Inspection
from explorer.session.models import RECENT_MODELS, select_file
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.state.scales import as_painted
from explorer.state.view import Look, View
from explorer.state.words import model_words, short_pair
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets import dialogs
from explorer.widgets.canvas import Camera, PictureCanvas
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    card,
    column,
    described,
    holder,
    label,
    row,
)
from explorer.widgets.file_grid import FileGrid
from explorer.widgets.folder_chooser import FolderChooser
from explorer.widgets.legend import Legend
from explorer.widgets.model_saving import MODEL_FILES
from explorer.widgets.tile_grid import Tile

_INVITATION = "Choose two models, and a folder with pictures that neither was trained on."
_ANOTHER = "Another File…"


class _ModelBox(QComboBox):
    """Each item's data is a `ModelSelection`, or the path of one that is not read yet."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setPlaceholderText("Choose a model")
        described(self, name, f"The model to count as “{name.lower()}”")

    def offer(self, session: Session, chosen: ModelSelection | Path | None) -> None:
        given = [chosen] if isinstance(chosen, ModelSelection) else []
        held = dict.fromkeys([*given, session.models.current, *session.kept_models.unsaved])
        names = {model_words(each): each for each in reversed(held)}
        files = {path: path.stem for path in session.settings.recent(RECENT_MODELS)}
        files |= {bundled.model_path(key): title for key, title in bundled.MODEL_TITLES.items()}
        files |= {chosen: chosen.stem} if isinstance(chosen, Path) else {}
        self.clear()
        items: list[tuple[str, ModelSelection | Path | None]] = [*names.items()]
        items += [(n, p) for p, n in files.items() if p == chosen or all(e.path != p for e in held)]
        for name, value in (*items, (_ANOTHER, None)):
            self.addItem(printable(name), value)
        self.setCurrentIndex(next((n for n, (_, each) in enumerate(items) if each == chosen), -1))


class _Side(QWidget):
    """One model's answer for a picture, over its map."""

    def __init__(self, title: str, inspection: Inspection, camera: Camera) -> None:
        super().__init__()
        self._title, self.inspection = title, inspection
        self.answer, self.about = ElidedLabel(role="heading"), ElidedLabel(role="hint")
        self.canvas, self.legend = PictureCanvas(camera), Legend()
        self.canvas.opacity = Look().opacity
        parts = (self.answer, self.about, self.canvas, self.legend)
        self.setLayout(column(card(*parts, spacing=2, grow=self.canvas)))

    @property
    def layer_map(self) -> LayerMap | None:
        explained = self.inspection.explained
        return explained.maps[0] if explained and explained.maps else None

    def show_picture(self, selection: ModelSelection, path: Path, pair: tuple[str, str]) -> None:
        known = set(pair) <= set(selection.task.classes)
        self.inspection.clear()
        self.inspection.use_model(replace(selection, classes=pair if known else None))
        self.inspection.show(path)

    def redraw(self, scale: ColourScale | None) -> None:
        explained, inspection = self.inspection.explained, self.inspection
        self.canvas.set_picture(explained.picture.rgba if explained else None)
        self.canvas.set_map(self.layer_map, scale)
        self.legend.set_scale(scale, short_pair(explained.why) if explained else ("", ""))
        if explained is None:
            self.answer.setText(f"{self._title}: …")
            self.about.setText(inspection.failure or "")
            return
        why = explained.why
        said = f"{why.task.short_name(why.label)} ({percent(why.verdict.probability)})"
        self.answer.setText(f"{self._title}: {said}")
        kind = "measured map" if explained.measured else f"{why.rule} rule"
        self.about.setText(f"{model_words(explained.request.model_selection)}; {kind}")


class CompareDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Compare Models", 1040, 620)
        self._pictures: Path | Dataset | None = None
        self._models: list[ModelSelection] = []
        self._listed: list[ComparedPicture] = []
        self.boxes = _ModelBox("Before"), _ModelBox("After")
        tip = "Pictures that either model was trained on are left out"
        self.chooser = FolderChooser(session.settings, "Folder to Compare On", tip)
        self.chooser.chosen.connect(self._compare_on)
        self.headline, self.chance = Note("title"), label(role="muted", wrap=True)
        self.caution = Note("warning")
        self.changes = FileGrid("Broken and mended pictures", session.jobs, 125)
        self.changes.setFixedWidth(270)
        camera = Camera()
        self.sides = [_Side(t, session.new_inspection(View()), camera) for t in ("Before", "After")]
        tip = "Open the broken and the mended pictures under the second model"
        self.open_button = button("Open in the Gallery", tip, self._open)
        self._lay_out()
        for box in self.boxes:
            box.activated.connect(partial(self._chosen, box))
        for side in self.sides:
            side.inspection.changed.connect(self._redraw)
        session.palette.changed.connect(self._redraw)
        self.changes.moved.connect(self._show_picture)

    def compare(self, after: ModelSelection) -> None:
        """With its forerunner on their own pictures, or else with a model still to be chosen."""
        last = self.session.training.last
        before, self._pictures = None, self.session.gallery.folder
        if last and last.previous and last.model_selection.whole_model is after.whole_model:
            before, after, self._pictures = last.previous, last.model_selection, last.recipe.dataset
        for box, selection in zip(self.boxes, (before, after), strict=True):
            box.offer(self.session, selection)
        self._start()

    def _lay_out(self) -> None:
        models = row(label("Before"), self.boxes[0], label("After"), self.boxes[1])
        self._middle = holder(row(self.changes, *self.sides, spacing=8))
        room, foot = holder(column(self._middle)), row(None, self.close_button, self.open_button)
        words = (self.headline, self.chance, self.caution, self.problem)
        parts = models, self.chooser, *words, room, self.job_bar, foot
        self.setLayout(column(*parts, margin=14, grow=room))

    def _chosen(self, box: _ModelBox) -> None:
        if box.currentData() is None:
            settings = self.session.settings
            box.offer(self.session, dialogs.ask_file(self, settings, "Open Model", MODEL_FILES))
        self._start()

    def _compare_on(self, folder: Path) -> None:
        self._pictures = folder
        self._start()

    def _start(self) -> None:
        self.job_bar.cancel()
        self._show_found([], None)
        pictures, chosen = self._pictures, [box.currentData() for box in self.boxes]
        root = pictures.root if isinstance(pictures, Dataset) else pictures
        self.chooser.show_folder(root)
        if pictures is None or None in chosen:
            self.chance.setText(_INVITATION)
            return
        edits, corrections = self.session.notes.label_edits(), self.session.gallery.corrections

        def work(progress: OnProgress) -> tuple[list[ModelSelection], ModelComparison]:
            both = [select_file(each) if isinstance(each, Path) else each for each in chosen]
            return both, compare_models(
                both[0].model,
                both[1].model,
                pictures,
                tasks=[each.task_name for each in both],
                edits=edits,
                matches=[corrections.of(each.task) for each in both],
                progress=progress,
            )

        self.run("Comparing", work, lambda found: self._show_found(*found))

    def _show_found(self, models: list[ModelSelection], found: ModelComparison | None) -> None:
        self._models, self._listed = models, [*found.broken, *found.mended] if found else []
        for side in self.sides:
            side.inspection.clear()
        self.problem.setText("")
        self.headline.setText(found.headline() if found else "")
        self.chance.setText(found.chance_sentence() if found else "")
        self.caution.setText(_cautions(found) if found else "")
        self.changes.show_files([(_tile(each), [each.sample.path]) for each in self._listed])
        self._middle.setVisible(bool(self._listed))
        self.open_button.setEnabled(bool(self._listed))
        self.changes.select(0)
        self.changes.setFocus()

    def _show_picture(self, place: int) -> None:
        picture, classes = self._listed[place], self._models[1].task.classes
        pair = (picture.sample.label, picture.answers[picture.right.index(False)])
        self.sides[0].canvas.camera.reset()
        for side, selection in zip(self.sides, self._models, strict=True):
            two = (classes[0], classes[1]) if len(classes) == 2 else pair
            side.show_picture(selection, picture.sample.path, two)

    def _redraw(self) -> None:
        """Maps on the same grid share a scale, so that their strengths compare."""
        maps = [side.layer_map for side in self.sides]
        for side, own in zip(self.sides, maps, strict=True):
            limits = [fitting_limit([m]) for m in maps if own and m and m.grid == own.grid]
            scale = contribution_scale(max(limits), self.session.palette.name) if own else None
            side.redraw(scale and as_painted(scale, Look()))

    def _open(self) -> None:
        self.session.models.choose(self._models[1])
        paths = tuple(each.sample.path for each in self._listed)
        changes = tuple("mended" if each.right[1] else "broken" for each in self._listed)
        self.open_in_gallery(OpenPictures(paths, "Broken and mended", remarks=changes))


def _tile(picture: ComparedPicture) -> Tile:
    wrong, mended = picture.answers[picture.right.index(False)], picture.right[1]
    change = f"Mended: was {wrong}" if mended else f"Broken: now {wrong}"
    name = picture.sample.name + " (relabelled)" * picture.edited
    ink = "accent" if mended else "warning"
    return Tile(None, change, f"{change}\n{name}", ink, name)


def _cautions(found: ModelComparison) -> str:
    if not found.failures:
        return found.edits_sentence()
    unread = f"{counted(len(found.failures), 'file')} left out, such as {found.failures[0]}."
    return f"{found.edits_sentence()} {unread}".strip()
