"""Downloading a file: it can be cancelled, tries again after a break, and resumes where it was."""

import itertools
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from core.base.errors import FileError, os_cause
from core.base.files import content_hash
from core.base.progress import OnProgress, Progress

MAX_BYTES = 300_000_000
TIMEOUT_SECONDS = 30.0
RETRY_SECONDS = (0.5, 1.0, 2.0)
"""The waits before each further try. They start afresh whenever a try gets further."""

_STAGE = "Downloading Caltech101"
_CURE = "Try again, or download the archive in a browser and import it"
_POLL_SECONDS = 0.1

Pieces = Generator[tuple[bytes, int], None, None]
"""Some bytes at a time, each with the size of the whole file (0 if unknown)."""
_Item = TypeVar("_Item")


class DownloadError(FileError):
    """A download that failed or brought the wrong file. `path` is its address."""


class BrokenOffError(DownloadError):
    """A failure that may pass, so that trying again is worthwhile."""


def download(url: str, part: Path, sha256: str, progress: OnProgress) -> None:
    """Complete the file `part` from `url`. What has arrived stays, unless it is the wrong file."""
    if url == "off":
        raise DownloadError("Caltech101", "downloading is switched off here; import the archive")
    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError(url, "is not a web address that starts with http:// or https://")
    resume(url, part, partial(_pieces, url), _STAGE, progress)
    if content_hash(part) != sha256.lower():
        part.unlink()
        raise DownloadError(url, f"is not the expected archive: its SHA-256 differs. {_CURE}")


def resume(
    name: str, part: Path, pieces_from: Callable[[int], Pieces], stage: str, progress: OnProgress
) -> None:
    """Append `pieces_from(the size of part)` to it, until it is whole. Progress is in bytes."""
    part.parent.mkdir(parents=True, exist_ok=True)
    with part.open("ab") as file:
        total, waits = 0, iter(RETRY_SECONDS)
        while True:
            start = file.tell()
            progress(Progress(stage, min(start, total), total))
            try:
                with closing(with_pauses(pieces_from(start))) as pieces:
                    for piece in pieces:
                        data, total = piece or (b"", total)
                        file.write(data)
                        progress(Progress(stage, file.tell(), total))
                if file.tell() >= total:
                    return
                cause = f"was cut off after {file.tell():,} of {total:,} bytes"
                raise BrokenOffError(name, f"{cause}. Try again, and it will resume")
            except BrokenOffError:
                waits = iter(RETRY_SECONDS) if file.tell() > start else waits
                if (seconds := next(waits, None)) is None:
                    raise
            for _ in range(round(seconds / _POLL_SECONDS)):
                progress(Progress(stage, file.tell(), total))
                time.sleep(_POLL_SECONDS)


def from_offset(chunks: Iterator[bytes], start: int, status: int) -> Iterator[bytes]:
    """The answer to a request for the bytes from `start` on. A server may ignore the range."""
    place = start if status == 206 else 0
    for data in chunks:
        yield data[max(start - place, 0) :]
        place += len(data)


def _pieces(url: str, start: int) -> Pieces:
    import ssl
    from http.client import HTTPException, IncompleteRead
    from urllib.error import HTTPError, URLError
    from urllib.request import HTTPSHandler, Request, build_opener

    import truststore

    headers = {"User-Agent": "hmax-explorer"} | ({"Range": f"bytes={start}-"} if start else {})
    # The system's own certificates: python.org's Python for macOS comes without any.
    opener = build_opener(HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)))
    try:
        with opener.open(Request(url, headers=headers), timeout=TIMEOUT_SECONDS) as response:
            total = response.length + start * (response.status == 206) if response.length else 0
            chunks = iter(partial(response.read1, 1 << 18), b"")
            for data in itertools.chain([b""], from_offset(chunks, start, response.status)):
                if max(start := start + len(data), total) > MAX_BYTES:
                    raise DownloadError(url, f"is far larger than Caltech101. {_CURE}")
                yield data, total
    except HTTPError as error:
        error.close()
        if error.code != 416:  # Nothing lies beyond `start`: the file is whole, or wrong.
            kind = BrokenOffError if may_pass(error.code) else DownloadError
            raise kind(url, f"the server answered with error {error.code}. {_CURE}") from error
    except IncompleteRead as error:
        raise BrokenOffError(url, f"was cut off. {_CURE}") from error
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        cause = os_cause(reason) if isinstance(reason, OSError) else reason
        kind = DownloadError if isinstance(reason, ValueError) else BrokenOffError
        raise kind(url, f"could not be downloaded: {cause}. {_CURE}") from error


def may_pass(status: int) -> bool:
    """Whether an HTTP error says that the server is busy or unwell, rather than unwilling."""
    return status in (408, 429) or status >= 500


def with_pauses(items: Generator[_Item, None, None]) -> Generator[_Item | None, None, None]:
    """Yield `items`, and None while none comes, so that a stalled transfer can be cancelled."""
    inbox: queue.Queue[_Item | Exception] = queue.Queue(maxsize=16)
    stop = threading.Event()
    reader = threading.Thread(target=_pump, args=(items, inbox, stop), daemon=True)
    reader.start()
    try:
        while reader.is_alive() or not inbox.empty():
            yield _next_item(inbox)
    finally:
        stop.set()
        reader.join(3 * _POLL_SECONDS)


def _next_item(inbox: queue.Queue[_Item | Exception]) -> _Item | None:
    try:
        item = inbox.get(timeout=_POLL_SECONDS)
    except queue.Empty:
        return None
    if isinstance(item, Exception):
        raise item
    return item


def _pump(
    items: Generator[_Item, None, None],
    inbox: queue.Queue[_Item | Exception],
    stop: threading.Event,
) -> None:
    with closing(items):
        for item in _or_failure(items):
            while not stop.is_set():
                with suppress(queue.Full):
                    inbox.put(item, timeout=_POLL_SECONDS)
                    break
            if stop.is_set():
                return


def _or_failure(items: Iterator[_Item]) -> Iterator[_Item | Exception]:
    try:
        yield from items
    except Exception as error:
        yield error
