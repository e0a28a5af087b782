"""What the tab shows before any search: the idea, and the ways to begin."""

from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage, QPainter
from PyQt6.QtWidgets import QWidget

from core.scene import render_scene
from explorer import bundled
from explorer.jobs.worker import Channel
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.bundled_tour import stamped_dog
from explorer.state.words import model_words
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    column,
    described,
    keep_fresh,
    label,
    plain_caption,
    row,
    set_role,
)
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import MIDDLE, Painted, draw_fitted, write
from explorer.widgets.theme import theme

_IDEA = (
    "A model may go by a stamp, a frame, a colour cast or the background.\n"
    "Give it a folder, with a folder for each class, to find such shortcuts and prove them."
)
_CAPTIONS = ("“Dalmatian”", "With a stamp: “chair”")


def choose_folder(search: ShortcutSearch, parent: QWidget) -> None:
    title = "Choose a Folder With a Folder for Each Class"
    search.find_in(dialogs.ask_folder(parent, search.session.settings, title))


class StartPage(QWidget):
    def __init__(self, search: ShortcutSearch) -> None:
        super().__init__()
        self._search, session = search, search.session
        tip = "In the folder that is open in Explore"
        self.open_button = button(
            "Find Shortcuts", tip, lambda: search.find_in(session.gallery.folder), "magnify"
        )
        self.open_button.setMaximumWidth(360)
        tip = "It holds a folder for each class, or train and val. No masks are needed"
        self.other_button = button(
            "Search a Folder…", tip, partial(choose_folder, search, self), "folder-open-outline"
        )
        tip = "Find, prove and mend shortcuts that were planted in drawings"
        self.demo_button = button("Run the Demo", tip, search.start_demo, "flask-outline")
        self._offers = (self.open_button, self.other_button, self.demo_button)
        for offer in self._offers:
            offer.setMinimumSize(190, 40)
        self._title, idea = label(role="hero"), label(_IDEA, "muted")
        self._model_note = ElidedLabel(role="muted")
        for each in (self._title, idea, self._model_note):
            each.setAlignment(MIDDLE)
        twins = described(Painted(), "One dalmatian, without and with a stamp")
        twins.setFixedHeight(272)
        channel = Channel(session.jobs.details, self)
        channel.request(_twins, lambda images: twins.draw(partial(_paint_twins, images)))
        parts = self._title, idea, twins, row(None, *self._offers, None, spacing=12)
        self.setLayout(column(None, *parts, self._model_note, None, spacing=18))
        changes = session.gallery.opened, session.models.changed, search.queue.busy_changed
        keep_fresh(self.refresh, *changes)

    def refresh(self) -> None:
        session, busy = self._search.session, self._search.queue.job is not None
        folder, selection = session.gallery.folder, session.models.current
        self.open_button.setVisible(folder is not None)
        if folder:
            self.open_button.setText(plain_caption(f"Find Shortcuts in “{folder.name}”"))
        is_bundled = bool(bundled.model_key(selection.path))
        first = self._offers[0 if folder else 2 if is_bundled else 1]
        self._title.setText("Looking for shortcuts…" if busy else "Right for the wrong reason?")
        for each in self._offers:
            each.setEnabled(not busy)
            set_role(each, "primary" if each is first else "")
        own = " For your own, choose Model › Import a Network." * is_bundled
        name = model_words(selection)
        self._model_note.setText(f"Folders are searched with the model “{name}”.{own}")


def _twins() -> list[QImage]:
    scene = stamped_dog()
    plain = replace(scene, objects=scene.objects[:-1])
    return [to_qimage(np.asarray(render_scene(each))) for each in (plain, scene)]


def _paint_twins(images: list[QImage], painter: QPainter, area: QRectF) -> None:
    middle, colours = area.width() / 2, theme.colours
    for left, image, words in zip((middle - 265, middle + 40), images, _CAPTIONS, strict=True):
        draw_fitted(painter, QRectF(left, 8, 225, 225), image)
        write(painter, QRectF(left, 238, 225, 24), words, colours.text, MIDDLE, True, 14)
    write(painter, QRectF(middle - 40, 8, 80, 225), "→", colours.accent, MIDDLE, size=36)
