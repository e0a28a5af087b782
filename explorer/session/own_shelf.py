"""The user's own cut-outs and photos in the composer, kept from run to run.

Each is a scene file of one object, named after its pixels, so the same one is kept only once.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.arrays import Bytes
from core.base.errors import FileError, HmaxError, SaveError, os_cause
from core.base.files import make_folder, newest_first
from core.base.folders import data_folder
from core.base.suffixes import SCENE_SUFFIX
from core.gallery.collection import Item
from core.imaging.pictures import Picture, thumbnail
from core.scene import Scene, Sprite, add_object, load_scene, save_scene, sprite_from_picture
from core.scene.files import open_picture_or_scene
from explorer.jobs.worker import Channel
from explorer.session.session import Session
from explorer.state.shelf import ShelfItem

_FOLDER = "shelf"
_MOST_OPEN = 6
_THUMBNAIL = 128


@dataclass(frozen=True, eq=False)
class ShelfEntry:
    """Only the thumbnail stays in memory."""

    name: str
    thumbnail: Bytes = field(repr=False)
    load: Callable[[], ShelfItem]
    """It reads a file."""
    path: Path | None = None
    """Its file on the shelf. None for a photo that is only open."""


class OwnShelf(QObject):
    changed = pyqtSignal()
    stocked = pyqtSignal()
    """The user has just put something on it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.kept: list[ShelfEntry] = []
        """Newest first."""
        self.open: list[ShelfEntry] = []
        """The photo in Explore, and those after it."""
        self._session, self._files = session, session.jobs.files
        self._stored, self._photos = Channel(self._files, self), Channel(self._files, self)
        self._items: list[Item] = []
        self._unreadable: set[Path] = set()

    def refresh(self) -> None:
        """Catch up with the folder and with Explore, a file at a time, to delay no save."""
        self._stored.request(
            partial(newest_first, data_folder() / _FOLDER, f"*{SCENE_SUFFIX}"), self._read_stored
        )
        gallery = self._session.gallery
        samples = len(gallery.collection.items) if gallery.shows_samples else 0
        items = list(gallery.scores.items[samples:])
        start = max(min(gallery.current - samples, len(items) - _MOST_OPEN), 0)
        if (items := items[start : start + _MOST_OPEN]) != self._items:
            self._items, self.open = items, []
            self._photos.cancel()
            self.changed.emit()
            self._read_open(items)

    def keep(self, name: str, sprite: Sprite) -> None:
        self._files.run(partial(_store, name, sprite), self._put_first)

    def remove(self, entry: ShelfEntry) -> None:
        self._files.run(partial(_delete, entry), lambda _: self._drop(entry))

    def _put_first(self, entry: ShelfEntry) -> None:
        self.kept = [entry, *(each for each in self.kept if each.path != entry.path)]
        self.changed.emit()
        self.stocked.emit()

    def _drop(self, entry: ShelfEntry) -> None:
        self.kept = [each for each in self.kept if each.path != entry.path]
        self.changed.emit()

    def _read_stored(self, paths: list[Path]) -> None:
        known = self._unreadable | {each.path for each in self.kept}
        if not (unread := [path for path in paths if path not in known]):
            return

        def add(entry: ShelfEntry) -> None:
            if all(each.path != entry.path for each in self.kept):
                self.kept.append(entry)
                self.changed.emit()
            self._read_stored(unread[1:])

        def skip(error: Exception) -> None:
            self._unreadable.add(unread[0])
            self._session.messages.fail(error)
            self._read_stored(unread[1:])

        self._stored.request(partial(_stored_entry, unread[0]), add, skip)

    def _read_open(self, items: list[Item]) -> None:
        def add(entry: ShelfEntry | None) -> None:
            if entry:
                self.open.append(entry)
                self.changed.emit()
            self._read_open(items[1:])

        if items:
            self._photos.request(partial(_open_entry, items[0]), add)


def _store(name: str, sprite: Sprite) -> ShelfEntry:
    path = make_folder(data_folder() / _FOLDER) / f"{sprite.key}{SCENE_SUFFIX}"
    save_scene(add_object(Scene(), sprite, name), path)
    return _stored_entry(path)


def _delete(entry: ShelfEntry) -> None:
    assert entry.path
    try:
        entry.path.unlink(missing_ok=True)
    except OSError as error:
        raise SaveError(entry.path, f"could not be removed: {os_cause(error)}") from error


def _stored_item(path: Path) -> ShelfItem:
    if not (objects := load_scene(path).objects):
        raise FileError(path, "is on the shelf, but holds no object; delete it")
    return ShelfItem(objects[0].name, objects[0].sprite)


def _stored_entry(path: Path) -> ShelfEntry:
    return _entry(partial(_stored_item, path), path)


def _open_item(item: Item) -> ShelfItem:
    source = item.source
    picture = source if isinstance(source, Picture) else open_picture_or_scene(source)
    return ShelfItem(PurePath(item.name).stem, sprite_from_picture(picture))


def _open_entry(item: Item) -> ShelfEntry | None:
    """None for a picture that cannot be used. Explore says why."""
    try:
        return _entry(partial(_open_item, item))
    except HmaxError:
        return None


def _entry(load: Callable[[], ShelfItem], path: Path | None = None) -> ShelfEntry:
    item = load()
    return ShelfEntry(item.name, thumbnail(item.sprite.rgba, _THUMBNAIL), load, path)
