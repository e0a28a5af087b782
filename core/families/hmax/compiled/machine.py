"""This processor as LLVM sees it: compiling for it, and loading code into it."""

import ctypes
import hashlib
import importlib.util
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from core.families.hmax.compiled.job import Processor

WITHOUT = "HMAX_EXPLORER_CPU_WITHOUT"
"""Prefixes of processor features to leave unused, such as "avx512,avxvnni"."""

_ENTRY = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, ctypes.c_int64)


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    features: tuple[str, ...]

    @classmethod
    def here(cls) -> "Machine":
        llvm = _llvm()
        unused = tuple(filter(None, os.environ.get(WITHOUT, "").split(",")))
        present = sorted(llvm.get_host_cpu_features().items())
        flags = (f"{'+' if on and not f.startswith(unused) else '-'}{f}" for f, on in present)
        return cls(llvm.get_process_triple(), llvm.get_host_cpu_name(), tuple(flags))

    @property
    def processor(self) -> Processor:
        wide = "+avx512bw" in self.features
        byte_products = ("+avx512vnni" if wide else "+avxvnni") in self.features
        return Processor(wide, byte_products, x86=self.triple.startswith("x86_64"))

    @cached_property
    def key(self) -> str:
        """Changes with the processor, with LLVM, and with the source."""
        digest = hashlib.sha256(repr((self, _llvm().llvm_version_info)).encode())
        folder = Path(__file__).parent
        for path in [*sorted(folder.rglob("*.py")), folder.parent / "rules.py"]:
            digest.update(path.read_bytes())
        return digest.hexdigest()[:24]

    def compile(self) -> bytes:
        """The program as an object file. This takes seconds."""
        from core.families.hmax.compiled.source.program import program

        llvm, target = _llvm(), self._target()
        module = llvm.parse_assembly(program(self.processor))
        module.triple, module.data_layout = self.triple, str(target.target_data)
        module.verify()
        # The source says what to unroll and what to put in vectors.
        tuning = llvm.create_pipeline_tuning_options(speed_level=1)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        passes = llvm.create_pass_builder(target, tuning)
        passes.getModulePassManager().run(module, passes)
        return bytes(target.emit_object(module))

    def load(self, code: bytes) -> Any:
        """The program's entry, as a function that runs without the interpreter lock."""
        llvm = _llvm()
        linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._target())
        linker.add_object_file(llvm.ObjectFileRef.from_data(code))
        linker.finalize_object()
        entry = _ENTRY(linker.get_function_address("work"))
        linker.detach()  # Never unloaded: a helper thread may be inside it when Python exits.
        return entry

    def _target(self) -> Any:
        target = _llvm().Target.from_triple(self.triple)
        return target.create_target_machine(self.cpu, ",".join(self.features), opt=2, jit=True)


@cache
def _llvm() -> Any:
    _open_library()
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


def _open_library() -> None:
    """Python would hold its lock while LLVM's large library starts up, and stall the window."""
    package = importlib.util.find_spec("llvmlite")
    if os.name != "posix" or package is None or package.origin is None:
        return
    for library in Path(package.origin).parent.glob("binding/libllvmlite.*"):
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW)
