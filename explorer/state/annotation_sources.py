"""Where a folder's labels and masks come from. Masks are chosen once, and known in every tab."""

from dataclasses import dataclass
from pathlib import Path

import core
from core.imaging.pictures import Picture
from explorer.state.settings import Settings

OUTLINE_MODEL = "outline_model"
"""The setting that names the folder with the outline model's files, if one was chosen."""
_KEY = "chosen_masks"
_MOST_FOLDERS = 50


@dataclass(frozen=True)
class LabelSource:
    """Without a `path`, they are its class folders, or whatever labels it holds."""

    path: Path | None = None
    column: str | None = None
    encoding: str | None = None

    def scan(self, folder: Path, least_classes: int = 2) -> "core.Dataset":
        return core.scan_dataset(
            folder,
            least_classes=least_classes,
            labels=self.path,
            column=self.column,
            encoding=self.encoding,
        )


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
    picture: Picture, settings: Settings, outline: "core.Outline | None" = None
) -> "core.Mask | None":
    """As `find_mask`, with the masks that were chosen for the picture's folder."""
    from core.data.folder_names import is_layout_name

    if not picture.path or not (chosen := masks_chosen_for(settings, picture.path)):
        return core.find_mask(picture, outline=outline)
    folders = picture.path.absolute().relative_to(chosen.pictures).parent.parts
    return core.find_mask(
        picture,
        label=next((name for name in folders if not is_layout_name(name)), None),
        masks_folder=chosen.source,
        outline=outline,
        mask_background=chosen.background,
    )


def outliner_at_hand(settings: Settings) -> "core.Outliner | None":
    """The outline model, if it is on this computer."""
    from core.data import hub
    from core.masks.automatic.outliner import MODEL

    folder = settings.get(OUTLINE_MODEL, "")
    cached = hub.cached_folder(MODEL, (hub.CONFIG, hub.WEIGHTS))
    for source in filter(None, (Path(folder) if folder else None, cached)):
        try:
            return core.Outliner.load(source)
        except core.FileError:  # The folder has moved since, so the user is asked again.
            continue
    return None
