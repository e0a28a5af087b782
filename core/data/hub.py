"""Pretrained models' files, from a model hub through huggingface-hub and its cache.

It works in a process of its own, where a download can be cancelled, and where its telemetry can be
switched off without changing the calling program's settings.
"""

import glob
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from core.base.errors import FileError, PathLike, os_errors_as
from core.base.files import open_ordinary
from core.base.progress import OnProgress, Progress, ignore_progress
from core.base.worker_pool import OwnProcess
from core.data.downloads import DownloadError

MOST_BYTES = 1_000_000_000
CONFIG, WEIGHTS = "config.json", "model.safetensors"

_ADDRESS = "https://huggingface.co/"
_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_FILE_ENDING = re.compile(
    r"\.(onnx|safetensors|pth?|ckpt|pkl|bin|h(df)?5|keras|tflite|pb|hmax|zip|txt|json|[ct]sv|ya?ml|names)$",
    re.IGNORECASE,
)
_MOST_JSON_BYTES = 20_000_000


def hub_name(source: PathLike) -> str | None:
    """The "owner/model" in a text, or in a model's address. None for whatever may be a path.

    A `Path` is never a name, since it forgets a leading "./".
    """
    if not isinstance(source, str):
        return None
    if source.startswith(_ADDRESS):
        name = "/".join(source.removeprefix(_ADDRESS).split("/")[:2])
        return name if _NAME.fullmatch(name) else None
    local = _FILE_ENDING.search(source) or os.path.lexists(source.partition("/")[0])
    return source if _NAME.fullmatch(source) and not local else None


def model_folder(
    source: PathLike,
    settings: Sequence[str],
    weights: Callable[[Path, Collection[str]], Sequence[str]] = lambda folder, files: (),
    progress: OnProgress = ignore_progress,
) -> Path:
    """A path as it is; for a hub name, the folder of its newest revision. Raises `DownloadError`.

    That holds any of the `settings` files that the model has, and the files that `weights` chooses
    once it has seen these and the names of all. Without a connection, the cache serves.
    """
    if (name := hub_name(source)) is None:
        return Path(source)
    stage = f"Downloading {name}"

    def waiting() -> None:
        progress(Progress(stage, 0, 0))

    with ExitStack() as afterwards, OwnProcess() as process:
        folder, sizes = process.run(waiting, _listing, name, settings)
        if not (large := weights(folder, sizes)):
            return folder
        if (total := sum(sizes.get(each, 0) for each in large)) > MOST_BYTES:
            limit = f"the limit is {MOST_BYTES // 10**6:,} MB"
            raise DownloadError(name, f"has {total // 10**6:,} MB of weights; {limit}")
        store = folder.parents[1]
        before = _sizes(store)

        def watch() -> None:
            done = sum(size for path, size in _sizes(store).items() if path not in before)
            progress(Progress(stage, min(done, total), total))

        afterwards.callback(_remove_partial, store, before)
        # The settings again, in case the model has changed this very moment.
        return process.run(watch, _snapshot, name, [*settings, *large])


def cached_folder(name: str, files: Sequence[str]) -> Path | None:
    """The folder of a hub model, if one revision of these files is here. This never goes online."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(name, each) for each in files]
    return Path(str(found[0])).parent if all(isinstance(each, str) for each in found) else None


def read_settings(path: Path) -> dict[str, Any]:
    """Of a file such as config.json. Raises `FileError`."""
    if path.parent.is_dir() and not path.exists():
        raise FileError(path.parent, f"holds no {path.name}")
    try:
        with os_errors_as(FileError, path), open_ordinary(path) as file:
            settings = json.loads(file.read(_MOST_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not JSON: {error}") from error
    if not isinstance(settings, dict):
        raise FileError(path, "holds no settings")
    return settings


def refuse_lfs_pointer(path: PathLike) -> None:
    """Raise `FileError` for the stand-in that a clone without Git LFS leaves for a large file."""
    with open_ordinary(path) as file:
        if file.read(64).startswith(b"version https://git-lfs"):
            cure = 'run "git lfs pull" in its repository, or download the file itself'
            raise FileError(path, f"is a Git LFS pointer, not the file that it stands for; {cure}")


def _sizes(folder: Path) -> dict[Path, int]:
    sizes = {}
    for path in folder.rglob("*"):
        with suppress(OSError):  # It may have been renamed since.
            sizes[path] = path.lstat().st_size
    return sizes


def _remove_partial(store: Path, earlier: Collection[Path]) -> None:
    """What a cancelled download leaves, and the library never resumes from."""
    for path in set(store.rglob("*.incomplete")).difference(earlier):
        with suppress(OSError):
            path.unlink()


def _listing(name: str, settings: Sequence[str]) -> tuple[Path, dict[str, int]]:
    """The folder with the settings, and the size of each of the model's files."""
    with _library(name) as hub:
        try:
            entries = list(hub.list_repo_tree(name, recursive=True))
        except Exception:
            with suppress(OSError):
                cached = hub.snapshot_download(name, allow_patterns=settings, local_files_only=True)
                files = (path for path in Path(cached).rglob("*") if path.is_file())
                return Path(cached), {path.relative_to(cached).as_posix(): 0 for path in files}
            raise
    sizes = {each.path: each.size for each in entries if hasattr(each, "size")}
    return _snapshot(name, settings), sizes


def _snapshot(name: str, files: Sequence[str]) -> Path:
    with _library(name) as hub:
        return Path(hub.snapshot_download(name, allow_patterns=list(map(glob.escape, files))))


@contextmanager
def _library(name: str) -> Iterator[Any]:
    """Only in the child process. The errors of the HTTP library beneath vary with the version."""
    os.environ.update(
        HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error"
    )
    import huggingface_hub
    from huggingface_hub import errors

    try:
        yield huggingface_hub
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if huggingface_hub.constants.HF_HUB_OFFLINE:
            cause = "is not on this computer, and HF_HUB_OFFLINE forbids downloads"
        elif isinstance(error, errors.GatedRepoError):
            cause = 'is gated: accept its terms on the hub, and "hf auth login"'
        elif status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            cause = "is no file or folder, and no model that the hub offers you"
        else:
            reason = str(error).partition("\n")[0]
            cause = f"could not be downloaded ({reason}). Try again, or choose its folder"
        raise DownloadError(name, cause) from None
