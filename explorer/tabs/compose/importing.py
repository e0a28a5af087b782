"""Turning the user's pictures into objects, backdrops and scenes."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from PIL import Image
from PyQt6.QtCore import QMimeData
from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QWidget

from core import scene as sc
from core.base.arrays import Bools
from core.base.errors import MaskError
from core.data.mask_search import find_mask
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.masks import Mask
from core.imaging.pictures import Picture, open_picture, picture_from_array
from core.scene import Backdrop, Scene
from core.scene.files import SCENE_SUFFIX
from explorer.session.composition import Composition
from explorer.state.shelf import ShelfItem
from explorer.tabs.compose.shelf import put_down
from explorer.widgets import dialogs
from explorer.widgets.images import local_paths, pasted_pixels

_Reader = Callable[[], Picture]
_OTHER_DOCUMENTS = (".hmax", ".hmaxtour", SCENE_SUFFIX)


class PictureImporter:
    def __init__(self, composition: Composition, parent: QWidget) -> None:
        self._composition, self._session, self._parent = composition, composition.session, parent
        self.masks: dict[str, Bools] = {}
        """The mask of each added picture that has one, by its sprite's key."""

    def take(self, mime: QMimeData, as_backdrop: bool = False) -> bool:
        """False for what is no picture: a folder, a model, a scene, or text."""
        paths = local_paths(mime)
        if any(path.suffix.lower() in _OTHER_DOCUMENTS or path.is_dir() for path in paths):
            return False
        readers: list[_Reader] = [partial(open_picture, path) for path in paths]
        if not paths and (pixels := pasted_pixels(mime)) is not None:
            readers = [partial(picture_from_array, pixels, "Pasted picture")]
        for read in readers[:1] if as_backdrop else readers:
            (self._add_backdrop if as_backdrop else self._add_object)(read)
        return bool(readers)

    def take_backdrop(self, mime: QMimeData | None) -> None:
        if not (mime and self.take(mime, as_backdrop=True)):
            self._session.messages.warn("That is not a picture, so it cannot be the backdrop.")

    def paste_backdrop(self) -> None:
        clipboard = QGuiApplication.clipboard()
        self.take_backdrop(clipboard.mimeData() if clipboard else None)

    def ask_objects(self) -> None:
        for path in dialogs.ask_files(self._parent, self._session.settings, "Add", _kinds()):
            self._add_object(partial(open_picture, path))

    def ask_backdrop(self) -> None:
        if path := dialogs.ask_file(self._parent, self._session.settings, "Backdrop", _kinds()):
            self._add_backdrop(partial(open_picture, path))

    def scene_from(self, picture: Picture, mask: Mask | None) -> Scene:
        """Off the window's thread."""
        mask = mask or self._mask_of(picture)
        return sc.scene_from_picture(picture, mask.pixels if mask else None, "Object")

    def _mask_of(self, picture: Picture) -> Mask | None:
        try:
            return find_mask(picture, notebook=self._session.notes.notebook())
        except MaskError as error:
            self._session.messages.warn(f"{picture.name} is used without its mask. {error}")
            return None

    def _add_object(self, read: _Reader) -> None:
        def work() -> tuple[ShelfItem, Bools | None]:
            picture = read()
            item = ShelfItem(PurePath(picture.name).stem, sc.sprite_from_picture(picture))
            mask = self._mask_of(picture)
            return item, _over_sprite(mask, picture) if mask else None

        self._session.jobs.files.run(work, lambda made: self._put_down(*made))

    def _put_down(self, item: ShelfItem, mask: Bools | None) -> None:
        if mask is not None:
            self.masks[item.sprite.key] = mask
            self._session.messages.tell(f"{item.name} has a mask: Cut Out (C) can use it.")
        self._composition.end_drag()
        put_down(self._composition, item)

    def _add_backdrop(self, read: _Reader) -> None:
        def use(backdrop: Backdrop) -> None:
            self._composition.edit(sc.set_backdrop(self._composition.scene, backdrop))

        self._session.jobs.files.run(lambda: sc.backdrop_from_picture(read()), use)


def _over_sprite(mask: Mask, picture: Picture) -> Bools:
    """A sprite lacks its picture's transparent margin."""
    left, top, right, bottom = Image.fromarray(picture.rgba).getbbox() or (0, 0, 1, 1)
    return mask.pixels[top:bottom, left:right]


def _kinds() -> str:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(PICTURE_SUFFIXES))
    return f"Pictures ({patterns});;All files (*)"
