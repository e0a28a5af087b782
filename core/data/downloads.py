"""Downloading a file, in a process of its own: only ending that cancels a stalled transfer."""

import shutil
from pathlib import Path

from core.base.errors import FileError
from core.base.files import content_hash
from core.base.progress import OnProgress, Progress
from core.base.worker_pool import OwnProcess

TIMEOUT_SECONDS = 30.0

_CURE = "Try again, or download it in a browser and import it"


class DownloadError(FileError):
    """A download that failed or brought the wrong file. `path` is its address."""


def download(
    url: str, target: Path, sha256: str, size: int, stage: str, progress: OnProgress
) -> None:
    """Complete `target`, which should have `size` bytes, from `url`. Progress is in bytes.

    What has arrived stays for the next try, unless it is the wrong file.
    """

    def watch() -> None:
        if (done := target.stat().st_size) > 2 * size:
            raise DownloadError(url, f"is far larger than expected. {_CURE}")
        progress(Progress(stage, min(done, size), size))

    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError(url, "is not a web address that starts with http:// or https://")
    target.touch()
    if target.stat().st_size >= size:  # There is nothing to resume.
        target.write_bytes(b"")
    with OwnProcess() as process:
        process.run(watch, _retrieve, url, target, TIMEOUT_SECONDS)
    watch()
    if content_hash(target) != sha256.lower():
        target.unlink()
        raise DownloadError(url, f"is not the expected file: its SHA-256 differs. {_CURE}")


def _retrieve(url: str, target: Path, timeout: float) -> None:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    import truststore

    truststore.inject_into_ssl()  # python.org's Python for macOS comes without certificates.
    headers = {"User-Agent": "hmax-explorer", "Range": f"bytes={target.stat().st_size}-"}
    try:
        with urlopen(Request(url, headers=headers), timeout=timeout) as response:
            with target.open("ab" if response.status == 206 else "wb") as file:
                shutil.copyfileobj(response, file)
            if response.length:
                raise DownloadError(url, "was cut off. Try again, and it will resume")
    except (OSError, HTTPException, ValueError) as error:
        reason = error if hasattr(error, "code") else getattr(error, "reason", error)
        raise DownloadError(url, f"could not be downloaded: {reason}. {_CURE}") from None
