"""Finding a model's training pictures on disk. A model stores names and hashes, never paths."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from core.files import content_hash


def locate_picture(name: str, digest: str, folders: Iterable[Path]) -> Path | None:
    """The file with this relative name and content in, or near, one of the folders."""
    parts = [part for part in PurePosixPath(name).parts if part not in ("/", "..")]
    for folder in folders:
        # The user may have opened the data set, one class of it, or the folder that holds it.
        roots = (folder, folder.parent, folder.parent.parent, folder / "101_ObjectCategories")
        tails = [folder.joinpath(*parts[start:]) for start in range(1, len(parts))]
        for path in (*(root.joinpath(*parts) for root in roots), *tails):
            with suppress(OSError, ValueError):
                if path.is_file() and content_hash(path) == digest:
                    return path
    return None
