"""Turning the user's pictures into objects, backdrops and scenes."""

from collections.abc import Callable
from pathlib import PurePath

from PIL import Image

from core import scene as sc
from core.base.arrays import Bools
from core.base.errors import MaskError
from core.imaging.pictures import Picture
from core.masks.mask import Mask
from core.scene import Backdrop, Scene
from explorer.session.composition import Composition
from explorer.session.own_shelf import OwnShelf
from explorer.session.session import Session
from explorer.state.annotation_sources import mask_of
from explorer.state.shelf import ShelfItem

Reader = Callable[[], Picture]
"""Called off the window's thread."""


class PictureImporter:
    """Whatever it is given also goes on the shelf."""

    def __init__(self, session: Session, composition: Composition, shelf: OwnShelf) -> None:
        self._session, self._composition, self._shelf = session, composition, shelf
        self.masks: dict[str, Bools] = {}
        """The mask of each added picture that has one, by its sprite's key."""

    def scene_from(self, picture: Picture, mask: Mask | None) -> Scene:
        """Off the window's thread."""
        mask = mask or self._mask_of(picture)
        return sc.scene_from_picture(picture, mask.pixels if mask else None, "Object")

    def _mask_of(self, picture: Picture) -> Mask | None:
        try:
            outline = self._session.notes.notebook().entry(picture).outline
            return mask_of(picture, self._session.settings, outline)
        except MaskError as error:
            self._session.messages.warn(f"{picture.name} is used without its mask. {error}")
            return None

    def add_object(self, read: Reader) -> None:
        def work() -> tuple[ShelfItem, Bools | None]:
            picture = read()
            item = ShelfItem(PurePath(picture.name).stem, sc.sprite_from_picture(picture))
            mask = self._mask_of(picture)
            return item, _over_sprite(mask, picture) if mask else None

        self._session.jobs.files.run(work, lambda made: self._add(*made))

    def _add(self, item: ShelfItem, mask: Bools | None) -> None:
        if mask is not None:
            self.masks[item.sprite.key] = mask
            self._session.messages.tell(f"{item.name} has a mask: Cut Out (C) can use it.")
        self._composition.end_drag()
        self._composition.add(item)
        self._shelf.keep(item.name, item.sprite)

    def set_backdrop(self, read: Reader) -> None:
        def work() -> tuple[str, Backdrop]:
            picture = read()
            return PurePath(picture.name).stem, sc.backdrop_from_picture(picture)

        def use(name: str, backdrop: Backdrop) -> None:
            self._composition.edit(sc.set_backdrop(self._composition.scene, backdrop))
            if backdrop.picture:
                self._shelf.keep(name, backdrop.picture)

        self._session.jobs.files.run(work, lambda made: use(*made))


def _over_sprite(mask: Mask, picture: Picture) -> Bools:
    """A sprite lacks its picture's transparent margin."""
    left, top, right, bottom = Image.fromarray(picture.rgba).getbbox() or (0, 0, 1, 1)
    return mask.pixels[top:bottom, left:right]
