"""The masks that go with a folder of pictures: chosen once, and known in every tab."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from core.imaging.pictures import Picture
from explorer.state.settings import Settings

if TYPE_CHECKING:
    from core.imaging.masks import Mask, Outline

_KEY = "chosen_masks"
_MOST_FOLDERS = 50


@dataclass(frozen=True)
class ChosenMasks:
    """`source` is a folder or an annotation file; `background` is as in `find_mask`."""

    pictures: Path
    source: Path
    background: str | None = None


def choose_masks(settings: Settings, masks: ChosenMasks) -> None:
    key, others = str(masks.pictures.absolute()), settings.lists(_KEY)
    others.pop(key, None)
    own = [str(masks.source.absolute()), *([] if masks.background is None else [masks.background])]
    settings.set(_KEY, {key: own} | dict(list(others.items())[: _MOST_FOLDERS - 1]))


def masks_chosen_for(settings: Settings, path: Path) -> ChosenMasks | None:
    """Those of the nearest folder that is or holds `path`."""
    known, path = settings.lists(_KEY), path.absolute()
    for folder in (path, *path.parents):
        if entry := known.get(str(folder)):
            return ChosenMasks(folder, Path(entry[0]), *entry[1:2])
    return None


def mask_of(
    picture: Picture, settings: Settings, outline: "Outline | None" = None
) -> "Mask | None":
    """As `find_mask`, with the masks that were chosen for the picture's folder."""
    from core.data.folder_names import is_layout_name
    from core.data.mask_search import find_mask

    if not picture.path or not (chosen := masks_chosen_for(settings, picture.path)):
        return find_mask(picture, outline=outline)
    folders = picture.path.absolute().relative_to(chosen.pictures).parent.parts
    return find_mask(
        picture,
        label=next((name for name in folders if not is_layout_name(name)), None),
        masks_folder=chosen.source,
        outline=outline,
        mask_background=chosen.background,
    )
