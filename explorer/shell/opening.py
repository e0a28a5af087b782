"""Opening whatever the user names, drops or pastes, wherever it belongs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QMimeData
from PyQt6.QtWidgets import QWidget

from core.base.suffixes import DOCUMENT_SUFFIXES, MODEL_SUFFIX, SCENE_SUFFIX, TOUR_SUFFIX
from core.imaging.decoding import PICTURE_SUFFIXES
from core.importing.suffixes import NETWORK_SUFFIXES, is_network
from explorer.session.session import Session
from explorer.state.requests import ComposeScene, ExplorePicture, OpenPictures, OpenTour
from explorer.state.settings import RECENT_FILES
from explorer.widgets import dialogs
from explorer.widgets.controls import action, lazy_menu, plain_caption
from explorer.widgets.images import local_paths, pasted_picture


def network_among(paths: Sequence[Path]) -> Path | None:
    """An .onnx file often comes with its weights or labels. Other kinds count only alone."""
    if len(paths) == 1:
        return paths[0] if is_network(paths[0]) else None
    graphs = [path for path in paths if path.suffix.lower() == NETWORK_SUFFIXES[0]]
    with_pictures = any(path.suffix.lower() in PICTURE_SUFFIXES for path in paths)
    return graphs[0] if graphs and not with_pictures else None


class Opener:
    def __init__(
        self, session: Session, window: QWidget, import_network: Callable[[Path], None]
    ) -> None:
        self._session, self._window, self._import_network = session, window, import_network
        self.recent_menu = lazy_menu("Open &Recent", window, self._list_recent)
        session.open_wanted.connect(
            lambda folder: (self.ask_folder if folder else self.ask_files)()
        )

    def open(self, paths: Sequence[Path]) -> None:
        session = self._session
        if network := network_among(paths):
            self._import_network(network)
            return
        pictures = tuple(
            path for path in paths if path.suffix.lower() not in (MODEL_SUFFIX, TOUR_SUFFIX)
        )
        if len(pictures) == 1 and pictures[0].suffix.lower() == SCENE_SUFFIX:
            pictures = ()  # A scene alone is for editing; among others, it joins the gallery.
        if pictures:
            session.go(OpenPictures(pictures))
        for path in paths:
            if (suffix := path.suffix.lower()) == MODEL_SUFFIX:
                session.models.open(path)
            elif suffix == SCENE_SUFFIX and not pictures:
                session.go(ComposeScene(path))
            elif suffix == TOUR_SUFFIX:
                session.go(OpenTour(path))
        if len(paths) == 1:
            session.settings.remember(RECENT_FILES, paths[0])

    def take(self, mime: QMimeData) -> None:
        if paths := local_paths(mime):
            self.open(paths)
        elif read := pasted_picture(mime):
            self._session.jobs.files.run(read, lambda made: self._session.go(ExplorePicture(made)))
        else:
            self._session.messages.warn("That is neither a picture nor a file on this computer.")

    def ask_files(self) -> None:
        suffixes = (*PICTURE_SUFFIXES, *DOCUMENT_SUFFIXES, NETWORK_SUFFIXES[0])
        kinds = dialogs.file_filter("Pictures, scenes, tours and models", suffixes)
        self.open(dialogs.ask_files(self._window, self._session.settings, "Open", kinds))

    def ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self._window, self._session.settings, "Open a Folder"):
            self.open([folder])

    def _list_recent(self) -> None:
        menu = self.recent_menu
        for path in self._session.settings.recent(RECENT_FILES):
            text = plain_caption(f"{path.name}  ({path.parent})")
            menu.addAction(action(menu, text, partial(self.open, [path])))
        menu.addSeparator()
        menu.addAction(action(menu, "The Opening &Demo", self._session.workspace.show_demo))
