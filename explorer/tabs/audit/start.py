"""What the tab shows before any audit: the idea, and three ways to begin."""

import numpy as np
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from core.imaging.pictures import open_picture
from core.scene import Scene, add_object, backdrop_from_picture, render_scene, sprite_from_picture
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.session.gallery import GalleryModel
from explorer.session.models import Models
from explorer.tabs.audit.commands import AuditCommands
from explorer.tabs.audit.paint import MIDDLE, draw_fitted, smooth, write
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    described,
    holder,
    label,
    row,
)
from explorer.widgets.images import to_qimage
from explorer.widgets.picture_commands import CHECK_MAP
from explorer.widgets.theme import theme

_IDEA = (
    "A model can get a picture right because of what lies behind the object.\n"
    "The audit puts each object on other pictures' backgrounds, to see if the answer survives."
)
_PLACES = {"lawn-with-fence": "A dalmatian here…", "room-with-blinds": "…but is it still one here?"}


class StartPage(QWidget):
    def __init__(
        self, commands: AuditCommands, gallery: GalleryModel, models: Models, worker: Worker
    ) -> None:
        super().__init__()
        self._gallery, self._models = gallery, models
        self.demo_button = button(
            "Run the Demo", "Find, prove and mend a planted shortcut", commands.demo, "play", True
        )
        self.open_button = button(
            "Audit the Open Folder", "Audit the folder that is open in Explore",
            commands.audit_open_folder, "image-multiple-outline",
        )  # fmt: skip
        self.other_button = button(
            "Choose a Folder…", "Audit any folder", commands.choose_folder, "folder-open-outline"
        )
        self.check_button = CHECK_MAP.button(commands.case.check_explored)
        self._open_note, self._model_note = ElidedLabel(role="muted"), ElidedLabel(role="hint")
        offers = row(
            _offer(self.demo_button, label("Drawings with a planted shortcut", "muted")),
            _offer(self.open_button, self._open_note),
            _offer(self.other_button, label("With a folder for each class", "muted")),
            spacing=12,
        )
        title, idea = label("Right for the wrong reason?", "hero"), label(_IDEA, "muted")
        for each in (title, idea, self._model_note):
            each.setAlignment(MIDDLE)
        check = row(None, label("Or test the picture in Explore:", "hint"), self.check_button, None)
        parts = (title, idea, _Illustration(worker), offers, self._model_note, check)
        page = holder(column(None, *parts, None, spacing=14))
        page.setFixedWidth(820)
        self.setLayout(row(None, page, None))
        gallery.opened.connect(self.refresh)
        models.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        folder, selection = self._gallery.folder, self._models.current
        self.open_button.setEnabled(folder is not None)
        self._open_note.setText(folder.name if folder else "No folder is open in Explore")
        classes = (
            ", ".join(selection.task.classes)
            if len(selection.task.classes) <= 8
            else f"{len(selection.task.classes):,} classes"
        )
        named = all(name in selection.name for name in selection.task.classes)
        known = "" if named else f" ({classes})"
        self._model_note.setText(f"Your folders are audited with “{selection.name}”{known}.")


def _offer(action: QPushButton, note: QWidget) -> QFrame:
    note.setProperty("alignment", MIDDLE)
    action.setMinimumHeight(36)
    made = card(action, note, spacing=8, margin=12)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return made


class _Illustration(QWidget):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._images: list[QImage] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        described(self, "One dalmatian on two backgrounds")
        self._channel = Channel(worker, self)
        self._channel.request(lambda: [_dog_at(place) for place in _PLACES], self._show)

    def sizeHint(self) -> QSize:
        return QSize(700, 272)

    def _show(self, images: list[QImage]) -> None:
        self._images = images
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        middle, colours = self.width() / 2, theme.colours
        with QPainter(self) as painter:
            smooth(painter)
            lefts = (middle - 340, middle + 40)
            for left, image, words in zip(lefts, self._images, _PLACES.values(), strict=False):
                draw_fitted(painter, QRectF(left, 8, 300, 225), image)
                write(painter, QRectF(left, 238, 300, 24), words, colours.text, MIDDLE, True, 14)
            arrow = QRectF(middle - 40, 8, 80, 225)
            write(painter, arrow, "→", colours.accent, Qt.AlignmentFlag.AlignCenter, size=36)


def _dog_at(place: str) -> QImage:
    scene = Scene((600, 450), backdrop_from_picture(open_picture(bundled.places()[place].path)))
    dog = sprite_from_picture(open_picture(bundled.cutouts()["dalmatian"].path))
    scene = add_object(scene, dog, "dalmatian", (300, 265), 320 / dog.size[1])
    return to_qimage(np.asarray(render_scene(scene)))
