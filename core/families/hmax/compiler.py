"""The compiling process. It tries the code, stores it, and writes it to standard output."""

import os
import sys
import threading
from typing import BinaryIO

import numpy as np

from core.base.files import sealed
from core.base.processes import lower_priority, take_input
from core.families.hmax import c2, passes
from core.families.hmax.compiled import store
from core.families.hmax.compiled.engine import Engine
from core.families.hmax.compiled.machine import Machine
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import RULES


def main() -> None:
    threading.Thread(target=_exit_with_parent, args=(take_input(),), daemon=True).start()
    if "--yielding" in sys.argv:
        lower_priority(5)
    machine = Machine.here()
    with store.one_at_a_time():
        if (code := store.read(machine.key)) is None:
            code = machine.compile()
            check(Engine(machine, code))
            store.write(machine.key, code)
    sys.stdout.buffer.write(sealed(machine.key, code))


def check(engine: Engine) -> None:
    """Code that is wrong or crashes on some processor must do so here, and never in the app."""
    rng = np.random.default_rng(0)
    config = NetworkConfig(image_size=64)
    kernels = rng.standard_normal((70, config.s2_length))
    kernels /= np.linalg.norm(kernels, axis=1, keepdims=True)
    network = Parameters(config, kernels.reshape(70, -1, config.s2_size, config.s2_size))
    image = rng.random((64, 64), np.float32)
    image[:, :24] = 0.5
    run = engine.forward(network, image)
    pairs = [(run.features, passes.features(network, image))]
    pairs.append((np.exp(engine.runner_up_dots(run)), np.exp(c2.runner_up_dots(run))))
    for rule in RULES:
        ways = (engine.propagate, passes.propagate)
        found, wanted = (way(run, "c2", run.features, rule)["pixels"] for way in ways)
        pairs.append((found, wanted))
    if not all(np.abs(found - wanted).max() <= 1e-4 * wanted.max() for found, wanted in pairs):
        raise ArithmeticError("the compiled code disagrees with NumPy")


def _exit_with_parent(pipe: BinaryIO) -> None:
    """The parent holds our input open for as long as it lives."""
    os.read(pipe.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
