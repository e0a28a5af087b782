"""The files of a pretrained model, from a model hub or from a folder that holds them.

huggingface-hub gives the addresses, the user's token and the connection. The bytes are written
by `downloads`, because its own download throws a partial file away and so cannot resume.
"""

import hashlib
import json
import os
import re
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from core.base.errors import FileError, PathLike, SaveError, os_cause
from core.base.files import content_hash, open_ordinary
from core.base.folders import data_folder
from core.base.progress import OnProgress, Progress, ignore_progress
from core.data import downloads
from core.data.downloads import BrokenOffError, DownloadError, Pieces

MOST_BYTES = 1_000_000_000

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_SHA256 = re.compile(r"[0-9a-f]{64}")
_MOST_JSON_BYTES = 20_000_000


class MissingHubFileError(FileError):
    """A model, on the hub or in a folder, that lacks a file."""


def is_hub_name(source: PathLike) -> bool:
    """Whether this reads as "owner/model", and names nothing on disk."""
    return bool(_HUB_NAME.fullmatch(Path(source).as_posix())) and not os.path.lexists(source)


def needs_download(source: PathLike, names: Iterable[str]) -> bool:
    """Whether `hub_file` would go to the hub for any of these files. This never does."""
    return is_hub_name(source) and not all(_at_hand(Path(source).as_posix(), n) for n in names)


def hub_file(source: PathLike, name: str, progress: OnProgress = ignore_progress) -> Path:
    """One file of a hub model, downloaded unless it is here already, or of a folder.

    Progress is in bytes. A download that was cancelled or cut off resumes at the next call.
    Raises `MissingHubFileError`, `DownloadError` or `SaveError`.
    """
    if is_hub_name(source):
        model = Path(source).as_posix()
        return _at_hand(model, name) or _download(model, name, progress)
    if not Path(source, name).is_file():
        cause = f"holds no {name}" if Path(source).is_dir() else "is no folder and no hub name"
        raise MissingHubFileError(source, cause)
    return Path(source, name)


def hub_json(source: PathLike, name: str, progress: OnProgress = ignore_progress) -> dict[str, Any]:
    """As `hub_file`, for the settings in a file such as config.json."""
    path = hub_file(source, name, progress)
    try:
        with open_ordinary(path) as file:
            settings = json.loads(file.read(_MOST_JSON_BYTES))
    except OSError as error:
        raise FileError(path, f"could not be read: {os_cause(error)}") from error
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


def _folder(model: str) -> Path:
    return data_folder() / "hub" / model.replace("/", "--")


def _at_hand(model: str, name: str) -> Path | None:
    """Our own copy, or the one that another program keeps in the hub's usual cache."""
    from huggingface_hub import try_to_load_from_cache

    if (ours := _folder(model) / name).is_file():
        return ours
    try:
        theirs = try_to_load_from_cache(model, name)
    except (OSError, ValueError):
        return None
    return Path(theirs) if isinstance(theirs, str) else None


def _download(model: str, name: str, progress: OnProgress) -> Path:
    stage, target = f"Downloading {model}", _folder(model) / name
    version, size = _version_and_size(model, name, stage, progress)
    part = target.with_name(f"{target.name}.{hashlib.sha256(version.encode()).hexdigest()[:16]}")
    try:
        downloads.resume(model, part, partial(_pieces, model, name, size), stage, progress)
        # The version of a large file is its SHA-256.
        if part.stat().st_size > size or (
            _SHA256.fullmatch(version) and content_hash(part) != version
        ):
            part.unlink()
            raise DownloadError(model, f"{name} arrived damaged. Try again")
        part.replace(target)
    except OSError as error:
        raise SaveError(target, f"could not be saved: {os_cause(error)}") from error
    return target


def _version_and_size(model: str, name: str, stage: str, progress: OnProgress) -> tuple[str, int]:
    with closing(downloads.with_pauses(_described(model, name))) as answers:
        while (answer := next(answers)) is None:
            progress(Progress(stage, 0, 0))
    if answer[1] > MOST_BYTES:
        limit = f"the limit is {MOST_BYTES // 10**6:,} MB"
        raise DownloadError(model, f"{name} has {answer[1] // 10**6:,} MB; {limit}")
    return answer


def _described(model: str, name: str) -> Generator[tuple[str, int], None, None]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        about = get_hf_file_metadata(hf_hub_url(model, name), timeout=downloads.TIMEOUT_SECONDS)
    except Exception as error:
        raise _failure(model, name, error) from error
    if about.etag is None or about.size is None:
        raise DownloadError(model, "the answer did not come from a model hub; check the connection")
    yield about.etag, about.size


def _pieces(model: str, name: str, size: int, start: int) -> Pieces:
    from huggingface_hub import get_session, hf_hub_url, hf_raise_for_status
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    if start >= size:
        return
    # A range counts the bytes as they are sent, so they must not be compressed.
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={start}-"} if start else {}
    try:
        with get_session().stream(
            "GET", hf_hub_url(model, name), headers=headers, timeout=downloads.TIMEOUT_SECONDS
        ) as response:
            hf_raise_for_status(response)
            yield b"", size
            for data in downloads.from_offset(response.iter_bytes(), start, response.status_code):
                yield data, size
                if (start := start + len(data)) > size:
                    return
    except Exception as error:
        raise _failure(model, name, error) from error


def _failure(model: str, name: str, error: Exception) -> FileError:
    """The HTTP library beneath huggingface-hub varies with its version, and its errors with it."""
    from huggingface_hub import errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return DownloadError(model, "is not on this computer, and HF_HUB_OFFLINE forbids downloads")
    if isinstance(error, errors.GatedRepoError):
        return DownloadError(model, 'is gated: accept its terms on the hub, and "hf auth login"')
    unknown = isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError)
    if unknown or status in (401, 403):
        return DownloadError(model, "is no file or folder, and no model that the hub offers you")
    if status == 404:
        return MissingHubFileError(model, f"the hub has no {name} under this name")
    if status:
        kind = BrokenOffError if downloads.may_pass(status) else DownloadError
        return kind(model, f"the hub answered with error {status}. Try again later")
    cure = "Try again, and the download will resume, or choose a folder with the model's files"
    return BrokenOffError(model, f"no connection to the model hub ({error}). {cure}")
