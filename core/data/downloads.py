"""Downloading a file, in a process of its own: only ending that cancels a stalled transfer."""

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
    """Write the file, which should have `size` bytes, to `target`. Progress is in bytes."""

    def watch() -> None:
        if (done := target.stat().st_size) > 2 * size:
            raise DownloadError(url, f"is far larger than expected. {_CURE}")
        progress(Progress(stage, min(done, size), size))

    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError(url, "is not a web address that starts with http:// or https://")
    target.touch()
    with OwnProcess() as process:
        process.run(watch, _retrieve, url, target, TIMEOUT_SECONDS)
    watch()
    if content_hash(target) != sha256.lower():
        raise DownloadError(url, f"is not the expected file: its SHA-256 differs. {_CURE}")


def _retrieve(url: str, target: Path, timeout: float) -> None:
    import socket
    from http.client import HTTPException
    from urllib import request
    from urllib.error import ContentTooShortError

    import truststore

    truststore.inject_into_ssl()  # python.org's Python for macOS comes without certificates.
    socket.setdefaulttimeout(timeout)
    opener = request.build_opener()
    opener.addheaders = [("User-Agent", "hmax-explorer")]
    request.install_opener(opener)
    try:
        request.urlretrieve(url, target)
    except ContentTooShortError:
        raise DownloadError(url, f"was cut off. {_CURE}") from None
    except (OSError, HTTPException, ValueError) as error:
        reason = error if hasattr(error, "code") else getattr(error, "reason", error)
        raise DownloadError(url, f"could not be downloaded: {reason}. {_CURE}") from None
