"""Running an ONNX graph: the one door to onnxruntime."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from core.base.arrays import Floats
from core.base.errors import LibraryError
from core.base.processes import usable_cores

_MOST_THREADS = 8
_FATAL_ONLY = 4


def thread_count() -> int:
    """One in a worker process, which says so as it does to NumPy; else the usable cores."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked) > 0:
        return int(asked)
    return min(usable_cores(), _MOST_THREADS)


def _runtime() -> Any:
    # Its own default is to report usage over the network. Only this stops that from the start.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        cure = "install it again; on Windows it also needs the Visual C++ Redistributable"
        raise LibraryError(f"onnxruntime cannot be loaded ({error}); {cure}") from error
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    return onnxruntime


class GraphSession:
    """A graph made ready to run. Threads may share it."""

    def __init__(
        self,
        model: bytes,
        weights: Mapping[str, Floats] | None = None,
        optimised: bool = True,
        threaded: bool = True,
    ) -> None:
        """onnxruntime copies the `weights`, which the model marks as external."""
        onnxruntime = _runtime()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = thread_count() if threaded else 1
        # Or else each session's threads would spin on while the next session needs the cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if not optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = optimised
        options.enable_mem_pattern = False  # It would set that memory aside a second time.
        if weights:
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights.values()]
            options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], enable_fallback=False
        )

    def run(self, outputs: Sequence[str], inputs: Mapping[str, NDArray[Any]]) -> list[Any]:
        return list(self._session.run(list(outputs), inputs))
