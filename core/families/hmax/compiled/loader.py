"""Getting the compiled code into this process, once: from the disk, or from a compiling child."""

import atexit
import logging
import subprocess
import threading
from contextlib import nullcontext, suppress

from core.base.engine_choice import engine_choice
from core.base.errors import Cancelled
from core.base.files import unsealed
from core.base.processes import start_python
from core.families.hmax.activations import Activations
from core.families.hmax.compiled import store
from core.families.hmax.compiled.engine import Engine
from core.families.hmax.compiled.job import fits
from core.families.hmax.compiled.machine import Machine
from core.families.hmax.config import NetworkConfig

_COMPILER = "core.families.hmax.compiler"
_log = logging.getLogger(__name__)


class Loader:
    def __init__(self) -> None:
        self.engine: Engine | None = None
        self.asked = False
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def load_stored(self) -> None:
        """Load code that is on the disk already. That is quicker than one pass in NumPy."""
        self.asked = True
        if store.is_empty():  # So LLVM need not be loaded.
            return
        with suppress(Exception):  # `start` will try again, and tell of it.
            machine = Machine.here()
            if code := store.read(machine.key):
                self.engine = Engine(machine, code)

    def start(self, wait: bool) -> None:
        """Load, and compile if need be, in the background. A failure is not tried again."""
        self.asked = True
        if self.engine is not None:
            return
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(
                    target=self._load, args=(wait,), name="hmax-loader", daemon=True
                )
                self._thread.start()
                atexit.register(self.stop)
        if wait:
            self._thread.join()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._child is not None:
                self._child.kill()
        if self._thread is not None:
            self._thread.join()

    def _load(self, awaited: bool) -> None:
        try:
            machine = Machine.here()
            code = store.read(machine.key) or self._compile(machine.key, awaited)
            self.engine = Engine(machine, code)
        except Exception as error:  # Whatever went wrong, NumPy gives the same answers.
            if not self._stopped:
                _log.warning("The network runs slowly, without compiled code: %s", error)

    def _compile(self, key: str, awaited: bool) -> bytes:
        with self._lock:
            if self._stopped:
                raise Cancelled
            options = [] if awaited else ["--yielding"]
            child = self._child = start_python(_COMPILER, *options, stderr=subprocess.PIPE)
        # `communicate` would close the child's input, which tells it that we have died.
        with child.stdin or nullcontext():
            child.stdin = None
            output, complaints = child.communicate()
        if (code := unsealed(key, output)) is None:
            lines = complaints.decode(errors="replace").strip().splitlines()
            raise RuntimeError(lines[-1] if lines else f"compiler's status {child.returncode}")
        return code


_loader = Loader()


def warm_up(wait: bool = False) -> bool:
    """Get the compiled code ready, in the background unless told to wait. True once it is."""
    if engine_choice() == "numpy":
        return False
    _loader.start(wait)
    return _loader.engine is not None


def engine_for(config: NetworkConfig) -> Engine | None:
    """The compiled code if it is to serve now, or else None.

    A first call takes only what is on the disk, so that one picture never pays for compiling.
    """
    chosen = engine_choice()
    if chosen == "numpy" or not fits(config):
        return None
    if chosen == "compiled" or _loader.asked:
        _loader.start(wait=chosen == "compiled")
    else:
        _loader.load_stored()
    return _loader.engine


def engine_of(run: Activations) -> Engine | None:
    """The compiled code, if it made this run and is still to serve."""
    engine = _loader.engine
    return engine if engine and engine.made(run) and engine_choice() != "numpy" else None
