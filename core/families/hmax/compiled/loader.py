"""Getting the compiled code into this process, once: from the disk, or from a compiling child."""

import atexit
import logging
import subprocess
import threading

from core.base.engine_choice import engine_choice
from core.base.files import unsealed
from core.base.processes import start_python
from core.families.hmax.compiled import store
from core.families.hmax.compiled.engine import Engine
from core.families.hmax.compiled.job import fits
from core.families.hmax.compiled.machine import Machine
from core.families.hmax.config import NetworkConfig

_log = logging.getLogger(__name__)


class Loader:
    def __init__(self) -> None:
        self.engine: Engine | None = None
        self.asked = False
        self._loading, self._starting = threading.Lock(), threading.Lock()
        self._thread: threading.Thread | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def load_stored(self) -> None:
        """Load code that is on the disk already. That is quicker than one pass in NumPy."""
        if not store.is_empty() and self._loading.acquire(blocking=False):
            try:
                self._load(compile_too=False)
            finally:
                self._loading.release()

    def start(self, wait: bool, yielding: bool = False) -> None:
        """Load, and compile if need be, in the background. A failure is not tried again."""
        with self._starting:
            if self._thread is None and self.engine is None:
                self._thread = threading.Thread(
                    target=self._in_background, args=(yielding,), name="hmax-loader", daemon=True
                )
                self._thread.start()
                atexit.register(self.stop)
        if wait and self._thread is not None:
            self._thread.join()

    def stop(self) -> None:
        with self._starting:
            self._stopped = True
            if self._child is not None:
                self._child.kill()
        if self._thread is not None:
            self._thread.join()

    def _in_background(self, yielding: bool) -> None:
        with self._loading:
            self._load(compile_too=True, yielding=yielding)

    def _load(self, compile_too: bool, yielding: bool = False) -> None:
        if self.engine is not None:
            return
        try:
            machine = Machine.here()
            code = store.read(machine.key)
            if code is None and compile_too:
                code = self._compile(machine.key, yielding)
            if code is not None:
                self.engine = Engine(machine, code)
        except Exception as error:  # Whatever went wrong, NumPy gives the same answers.
            if compile_too and not self._stopped:
                _log.warning("The network runs slowly, without compiled code: %s", error)

    def _compile(self, key: str, yielding: bool) -> bytes | None:
        with self._starting:
            if self._stopped:
                return None
            child = self._child = _start_compiler(yielding)
        # `communicate` would close the child's input, which tells it that we have died.
        lifeline, child.stdin = child.stdin, None
        output, complaints = child.communicate()
        if lifeline is not None:
            lifeline.close()
        if (code := unsealed(key, output)) is None:
            lines = complaints.decode(errors="replace").strip().splitlines()
            raise RuntimeError(lines[-1] if lines else f"compiler's status {child.returncode}")
        return code


def _start_compiler(yielding: bool) -> "subprocess.Popen[bytes]":
    options = ["--yielding"] if yielding else []
    return start_python("core.families.hmax.compiler", *options, stderr=subprocess.PIPE)


_loader = Loader()


def warm_up(wait: bool = False) -> bool:
    """Get the compiled code ready, in the background unless told to wait. True once it is."""
    if engine_choice() == "numpy":
        return False
    _loader.start(wait, yielding=not wait)
    return _loader.engine is not None


def engine_for(config: NetworkConfig) -> Engine | None:
    """The compiled code if it is to serve now, or else None.

    A first call takes only what is on the disk, so that one picture never pays for compiling.
    """
    chosen = engine_choice()
    if chosen == "numpy" or not fits(config):
        return None
    if _loader.engine is None:
        if chosen == "compiled" or _loader.asked:
            _loader.start(wait=chosen == "compiled")
        else:
            _loader.asked = True
            _loader.load_stored()
    return _loader.engine


def engine_in_use() -> Engine | None:
    return None if engine_choice() == "numpy" else _loader.engine
