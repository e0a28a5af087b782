"""The pictures among the files and folders that a user names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.errors import DatasetError, FileError, UsageError
from core.base.suffixes import SCENE_SUFFIX
from core.base.text import counted
from core.data.datasets import Skipped, list_pictures
from core.imaging.pictures import Picture


@dataclass(frozen=True, eq=False, slots=True)
class Item:
    source: Path | Picture
    name: str
    folder: str = ""
    """Where it lies below the opened folder, with forward slashes."""
    clues: tuple[str, ...] = ()
    """Names that may be its true class, the likeliest first."""
    remark: str = ""
    """Why it is in this list."""
    part: str | None = None
    """As `Sample.part`."""

    @property
    def full_name(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @classmethod
    def of(cls, source: Path | Picture) -> "Item":
        """A picture on its own. Its folder's name may be its class."""
        path = source if isinstance(source, Path) else source.path
        if path is None:
            return cls(source, source.name)
        path = path.absolute()
        return cls(path, path.name, clues=(path.parent.name,))


@dataclass(frozen=True, eq=False)
class Collection:
    title: str
    items: tuple[Item, ...]
    skipped: tuple[Skipped, ...] = ()
    folders: tuple[Path, ...] = ()
    """Those that were opened."""


def collect(
    paths: Sequence[Path], title: str = "", truths: Sequence[str] = (), remarks: Sequence[str] = ()
) -> Collection:
    """Files are listed unopened, so that a broken or missing one can be shown with its cause.

    `truths` gives each path's class; without it, a folder's labels or its folder names do.
    Raises `DatasetError` if a single path is missing or holds no picture, and `UsageError` if none
    of several does.
    """
    items: dict[Path | Picture, Item] = {}
    skipped: list[Skipped] = []
    folders: list[Path] = []
    blanks = [""] * len(paths)
    for given, truth, remark in zip(paths, truths or blanks, remarks or blanks, strict=True):
        path = given.absolute()
        try:
            if _is_folder(path, alone=len(paths) == 1):
                found = list(_items_below(path, len(paths) > 1, skipped))
                folders.append(path)
            else:
                found = [Item.of(path)]
        except DatasetError as error:
            if len(paths) == 1:
                raise
            skipped.append(Skipped(path, error.cause))
            continue
        for item in found:
            clues = (truth,) if truth else item.clues
            known = replace(item, clues=clues, remark=remark) if truth or remark else item
            items.setdefault(item.source, known)
    if not items:
        raise UsageError("There are no pictures among the files and folders that were opened.")
    title = title or (paths[0].resolve().name if len(paths) == 1 else "") or "Opened pictures"
    return Collection(title, tuple(items.values()), tuple(skipped), tuple(folders))


def _is_folder(path: Path, alone: bool) -> bool:
    try:
        if alone and not path.exists():
            raise DatasetError(path, "no such file or folder; it may have been moved or deleted")
        return path.is_dir()
    except OSError:
        return False  # Reading it will give the cause.


def _items_below(root: Path, with_root: bool, skipped: list[Skipped]) -> Iterator[Item]:
    from core.scanning.layouts import told_by_layout  # Not needed at launch.

    listing = list_pictures(root)
    scenes = [each for each in listing.skipped if _is_scene(each.path)]
    if not listing.paths and not scenes:
        others = f", only {counted(len(listing.skipped), 'other file')}" if listing.skipped else ""
        raise DatasetError(root, f"holds no pictures{others}")
    skipped.extend(each for each in listing.skipped if each not in scenes)
    depth, own_name = len(root.parts), root.resolve().name
    places: dict[tuple[str, ...], tuple[str, tuple[str, ...]]] = {}
    try:
        told = told_by_layout(root, listing.paths)
    except FileError as error:
        skipped.insert(0, Skipped(Path(error.path), f"no labels were read: {error.cause}"))
        told = {}
    for path in (*listing.paths, *(scene.path for scene in scenes)):
        below = path.parts[depth:-1]
        if below not in places:
            shown = (own_name, *below) if with_root else below
            places[below] = "/".join(shown), (*reversed(below), own_name)
        folder, clues = places[below]
        if sample := told.get(path):
            yield Item(path, path.name, folder, (sample.label, *clues), part=sample.part)
        else:
            yield Item(path, path.name, folder, clues)


def _is_scene(path: Path) -> bool:
    return path.suffix.lower() == SCENE_SUFFIX and not path.name.startswith(".")
