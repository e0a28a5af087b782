"""Downloading one file whose hash is known."""

import hashlib
import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import IO

from core.base.errors import FileError, os_cause
from core.base.progress import OnProgress, Progress

MAX_BYTES = 300_000_000
TIMEOUT_SECONDS = 30.0

_STAGE = "Downloading Caltech101"
_CURE = "Try again, or download the archive in a browser and import it"
_POLL_SECONDS = 0.1

# Some bytes, and the size of the whole file (0 if unknown).
_Piece = tuple[bytes, int]


class DownloadError(FileError):
    """A download that failed or brought the wrong file. `path` is its address."""


def download(url: str, file: IO[bytes], sha256: str, progress: OnProgress) -> None:
    """Write what `url` serves to `file`. Progress is in bytes."""
    if url == "off":
        raise DownloadError("Caltech101", "downloading is switched off here; import the archive")
    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError(url, "is not a web address that starts with http:// or https://")
    digest, done, total = hashlib.sha256(), 0, 0
    progress(Progress(_STAGE, done, total))
    with closing(_with_pauses(_pieces(url))) as pieces:
        for piece in pieces:
            data, total = piece or (b"", total)
            done += len(data)
            if max(done, total) > MAX_BYTES:
                raise DownloadError(url, f"is far larger than Caltech101. {_CURE}")
            file.write(data)
            digest.update(data)
            progress(Progress(_STAGE, done, total))
    if done < total:
        raise DownloadError(url, f"was cut off after {done:,} of {total:,} bytes. {_CURE}")
    if digest.hexdigest() != sha256.lower():
        raise DownloadError(url, f"is not the expected archive: its SHA-256 differs. {_CURE}")


def _pieces(url: str) -> Generator[_Piece, None, None]:
    from http.client import HTTPException, IncompleteRead
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, build_opener

    try:
        request = Request(url, headers={"User-Agent": "hmax-explorer"})
        with build_opener().open(request, timeout=TIMEOUT_SECONDS) as response:
            total = response.length or 0
            yield b"", total
            while data := response.read1(1 << 18):
                yield data, total
    except HTTPError as error:
        error.close()
        raise DownloadError(url, f"the server answered with error {error.code}. {_CURE}") from error
    except IncompleteRead as error:
        raise DownloadError(url, f"was cut off. {_CURE}") from error
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        cause = os_cause(reason) if isinstance(reason, OSError) else reason
        raise DownloadError(url, f"could not be downloaded: {cause}. {_CURE}") from error


def _with_pauses(pieces: Generator[_Piece, None, None]) -> Generator[_Piece | None, None, None]:
    """Yield `pieces`, and None while none comes, so that a stalled transfer can be cancelled."""
    inbox: queue.Queue[_Piece | Exception] = queue.Queue(maxsize=16)
    stop = threading.Event()
    reader = threading.Thread(target=_pump, args=(pieces, inbox, stop), daemon=True)
    reader.start()
    try:
        while reader.is_alive() or not inbox.empty():
            yield _next_piece(inbox)
    finally:
        stop.set()
        reader.join(3 * _POLL_SECONDS)


def _next_piece(inbox: queue.Queue[_Piece | Exception]) -> _Piece | None:
    try:
        item = inbox.get(timeout=_POLL_SECONDS)
    except queue.Empty:
        return None
    if isinstance(item, Exception):
        raise item
    return item


def _pump(
    pieces: Generator[_Piece, None, None],
    inbox: queue.Queue[_Piece | Exception],
    stop: threading.Event,
) -> None:
    with closing(pieces):
        for item in _or_failure(pieces):
            while not stop.is_set():
                with suppress(queue.Full):
                    inbox.put(item, timeout=_POLL_SECONDS)
                    break
            if stop.is_set():
                return


def _or_failure(pieces: Iterator[_Piece]) -> Iterator[_Piece | Exception]:
    try:
        yield from pieces
    except Exception as error:
        yield error
