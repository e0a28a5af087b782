"""The left side of Explore: the gallery, and the notes on the current picture."""

from functools import partial

from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QWidget

from core.printable import printable
from explorer.session.session import Session
from explorer.state.requests import ExplorePicture, OpenPictures
from explorer.views.common.tab import Menus
from explorer.views.common.widgets import ElidedLabel, action, button, card, column, row
from explorer.views.explore.gallery import Gallery
from explorer.views.explore.gallery_files import GalleryFiles
from explorer.views.explore.order_bar import OrderBar
from explorer.views.explore.picture_panel import PicturePanel
from explorer.views.explore.summary import Summary

GALLERY_GESTURES = (
    ("Arrow keys", "Previous or next picture"),
    ("Page Up, Page Down, Home, End", "Further through the pictures"),
)


class Browser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.open_button = button(
            "Open…",
            "Open pictures; you can also drop or paste them (Ctrl+O)",
            partial(session.open_wanted.emit, False),
            "image-outline",
        )
        self.folder_button = button(
            "Folder…",
            "Open a folder of pictures (Ctrl+Shift+O)",
            partial(session.open_wanted.emit, True),
            "folder-open-outline",
        )
        self.title = ElidedLabel(role="heading")
        self.gallery = Gallery(session)
        self.order_bar = OrderBar(session, self.gallery)
        self.summary = Summary(session, self.gallery)
        self.panel = PicturePanel(session)
        self.files = GalleryFiles(session, self.gallery)
        opening = row(self.open_button, self.folder_button, spacing=4)
        parts = (opening, self.title, self.order_bar, self.gallery, self.summary)
        pictures = card(*parts, margin=6, grow=self.gallery)
        self.setLayout(column(pictures, card(self.panel, margin=6), spacing=8, grow=pictures))
        self.setMinimumWidth(216)
        self.setFocusProxy(self.gallery)
        self.panel.note.left.connect(self.gallery.setFocus)
        session.library.opened.connect(self._show_title)
        self._show_title()

    def serve(self, request: OpenPictures | ExplorePicture) -> None:
        if isinstance(request, OpenPictures):
            self._session.library.open(request)
        else:
            self._session.library.show(request.picture)
        self.gallery.setFocus()

    def menus(self) -> Menus:
        find = action(self, "Find a Picture", self.order_bar.start_search, "Ctrl+F")
        return {"File": self.files.menu_entries(), "Edit": [find, None, *self.panel.menu_entries()]}

    def may_close(self) -> bool:
        self.panel.note.save()
        return self.files.notes_are_safe()

    def wind_up(self) -> None:
        self.panel.note.save()

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.WindowActivate:
            self._session.notes.catch_up()
        return super().event(event)

    def _show_title(self) -> None:
        self.title.setText(printable(self._session.library.collection.title))
