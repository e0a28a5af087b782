"""The user's own cut-outs and photos in the composer, kept from run to run.

Each is a scene file of one object, named after its pixels, so the same one is kept only once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage

from core.base.arrays import Bytes
from core.base.errors import FileError, HmaxError, SaveError, os_errors_as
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
    name: str
    thumbnail: Bytes | QImage = field(repr=False)
    source: ShelfItem | Path | Item
    """One of ours, a file on the user's shelf, or a photo that is only open in Explore."""


class OwnShelf(QObject):
    """Only thumbnails stay in memory."""

    changed = pyqtSignal(list)
    """The entries: those that are kept, newest first, then the photo in Explore and the next."""
    stocked = pyqtSignal()
    """The user has just put something on it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._files = session, session.jobs.files
        self._reading = Channel(self._files, self)
        self._known: dict[Path | Item, ShelfEntry | None] = {}
        """None for what cannot be read. Only the files' thread uses it."""

    def refresh(self) -> None:
        """Catch up with the folder and with Explore, a file at a time, to delay no save."""
        gallery = self._session.gallery
        samples = len(gallery.collection.items) if gallery.shows_samples else 0
        items = [each.item for each in gallery.scores.pictures[samples:]]
        place = items.index(gallery.current.item) if gallery.current.item in items else 0
        start = max(min(place, len(items) - _MOST_OPEN), 0)
        self._reading.stream(self._entries(items[start : start + _MOST_OPEN]), self.changed.emit)

    def keep(self, name: str, sprite: Sprite) -> None:
        def store() -> None:
            path = make_folder(data_folder() / _FOLDER) / f"{sprite.key}{SCENE_SUFFIX}"
            save_scene(add_object(Scene(), sprite, name), path)
            self._known.pop(path, None)

        self._files.run(store, lambda _: self.stocked.emit())

    def remove(self, path: Path) -> None:
        def delete() -> None:
            with os_errors_as(SaveError, path, "could not be removed"):
                path.unlink(missing_ok=True)

        self._files.run(delete, lambda _: self.refresh())

    def _entries(self, photos: list[Item]) -> Iterator[list[ShelfEntry]]:
        """All that are known, and again after each that had to be read."""
        kept = newest_first(data_folder() / _FOLDER, f"*{SCENE_SUFFIX}")
        sources: list[Path | Item] = [*kept, *photos]
        self._known = {each: self._known[each] for each in sources if each in self._known}

        def so_far() -> list[ShelfEntry]:
            return [entry for each in sources if (entry := self._known.get(each))]

        yield so_far()
        for source in sources:
            if source not in self._known:
                self._known[source] = self._entry(source)
                yield so_far()

    def _entry(self, source: Path | Item) -> ShelfEntry | None:
        try:
            item = read_item(source)
        except HmaxError as error:
            if isinstance(source, Path):  # Explore says what is wrong with a photo.
                self._session.messages.warn(str(error))
            return None
        return ShelfEntry(item.name, thumbnail(item.sprite.rgba, _THUMBNAIL), source)


def read_item(source: Path | Item) -> ShelfItem:
    if isinstance(source, Item):
        photo = source.source
        picture = photo if isinstance(photo, Picture) else open_picture_or_scene(photo)
        return ShelfItem(PurePath(source.name).stem, sprite_from_picture(picture))
    if not (objects := load_scene(source).objects):
        raise FileError(source, "is on the shelf, but holds no object; delete it")
    return ShelfItem(objects[0].name, objects[0].sprite)
