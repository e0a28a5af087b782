"""What the tab shows before any search: the idea, and the ways to begin."""

from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.scene import render_scene
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.session.audit import model_phrase
from explorer.session.session import Session
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.bundled_tour import stamped_dog
from explorer.tabs.audit.search_commands import SearchCommands
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    column,
    described,
    label,
    plain_caption,
    row,
    set_role,
)
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import MIDDLE, draw_fitted, smooth, write
from explorer.widgets.theme import theme

_IDEA = (
    "A model may go by a stamp, a frame, a colour cast or the background.\n"
    "Give it a folder, with a folder for each class, to find such shortcuts and prove them."
)
_CAPTIONS = ("“Dalmatian”", "With a stamp: “chair”")


class StartPage(QWidget):
    def __init__(self, session: Session, search: ShortcutSearch, commands: SearchCommands) -> None:
        super().__init__()
        self._session, self._queue = session, search.queue
        tip = "In the folder that is open in Explore"
        self.open_button = button(
            "Find Shortcuts", tip, lambda: commands.find_in(session.gallery.folder), "magnify"
        )
        self.open_button.setMaximumWidth(360)
        tip = "It holds a folder for each class, or train and val. No masks are needed"
        self.other_button = button(
            "Search a Folder…", tip, commands.choose_folder, "folder-open-outline"
        )
        tip = "Find, prove and mend shortcuts that were planted in drawings"
        self.demo_button = button("Run the Demo", tip, search.start_demo, "flask-outline")
        self._offers = (self.open_button, self.other_button, self.demo_button)
        for offer in self._offers:
            offer.setMinimumSize(190, 40)
        title, idea = label(role="hero"), label(_IDEA, "muted")
        self._title = title
        self._model_note = ElidedLabel(role="muted")
        for each in (title, idea, self._model_note):
            each.setAlignment(MIDDLE)
        offers = row(None, *self._offers, None, spacing=12)
        parts = (title, idea, _Illustration(session.jobs.details), offers, self._model_note)
        self.setLayout(column(None, *parts, None, spacing=18))
        session.gallery.opened.connect(self.refresh)
        search.queue.busy_changed.connect(self.refresh)
        session.models.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        folder, selection = self._session.gallery.folder, self._session.models.current
        self.open_button.setVisible(folder is not None)
        self.open_button.setText(
            plain_caption(f"Find Shortcuts in “{folder.name}”" if folder else "")
        )
        is_bundled = bool(bundled.model_key(selection.path))
        first = self._offers[0 if folder else 2 if is_bundled else 1]
        busy = self._queue.job is not None
        self._title.setText("Looking for shortcuts…" if busy else "Right for the wrong reason?")
        for each in self._offers:
            each.setEnabled(not busy)
            set_role(each, "primary" if each is first else "")
        own = " For your own, choose Model › Import a Network." * is_bundled
        self._model_note.setText(f"Folders are searched with {model_phrase(selection)}.{own}")


class _Illustration(QWidget):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._images: list[QImage] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        described(self, "One dalmatian, without and with a stamp")
        self._channel = Channel(worker, self)
        self._channel.request(_twins, self._show)

    def sizeHint(self) -> QSize:
        return QSize(700, 272)

    def _show(self, images: list[QImage]) -> None:
        self._images = images
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        middle, colours = self.width() / 2, theme.colours
        with QPainter(self) as painter:
            smooth(painter)
            lefts = (middle - 265, middle + 40)
            for left, image, words in zip(lefts, self._images, _CAPTIONS, strict=False):
                draw_fitted(painter, QRectF(left, 8, 225, 225), image)
                write(painter, QRectF(left, 238, 225, 24), words, colours.text, MIDDLE, True, 14)
            arrow = QRectF(middle - 40, 8, 80, 225)
            write(painter, arrow, "→", colours.accent, Qt.AlignmentFlag.AlignCenter, size=36)


def _twins() -> list[QImage]:
    scene = stamped_dog()
    plain = replace(scene, objects=scene.objects[:-1])
    return [to_qimage(np.asarray(render_scene(each))) for each in (plain, scene)]
