"""A worker process: it answers the pickled calls on its input, and exits when that closes."""

import os
import pickle
import queue
import threading
import traceback
import warnings
from contextlib import suppress
from typing import IO

from core.base.processes import lower_priority, take_input

GREETING = b"hmax-explorer worker\n"
"""Whatever precedes it was printed by Python's start-up, and is no answer."""


def send(pipe: IO[bytes], message: bytes) -> None:
    """Pickled once more, so that a message that cannot be opened leaves the next one whole."""
    pickle.dump(message, pipe)
    pipe.flush()


def main() -> None:
    lower_priority(10)
    warnings.filterwarnings("ignore", module=r"PIL\.")  # It would not name the file.
    # Whatever a library prints must not mix with the answers.
    quiet = os.open(os.devnull, os.O_WRONLY)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(quiet, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(take_input(), calls), daemon=True).start()
    with suppress(OSError):
        answers.write(GREETING)
        while True:
            answer = _answer(calls.get())
            send(answers, answer)
    os._exit(0)


def _listen(pipe: IO[bytes], calls: "queue.SimpleQueue[bytes]") -> None:
    """A killed app cannot stop its workers, so they watch for it even as they work."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _answer(call: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(call)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return pickle.dumps((None, _portable(error)))


def _portable(error: Exception) -> Exception:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError("".join(traceback.format_exception_only(error)))
    return error


if __name__ == "__main__":
    main()
