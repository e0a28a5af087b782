"""The whole program: its stages, and the one entry through which threads share them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from core.families.hmax.compiled.job import STAGES, Processor
from core.families.hmax.compiled.source import down, up
from core.families.hmax.compiled.source.frame import JobView
from core.families.hmax.compiled.source.language import (
    ADDRESS,
    BUILDER,
    BYTE,
    INT,
    LONG,
    Pointer,
    Value,
    Variable,
    as_long_as,
    call,
    when,
)

_NAP = ir.PointerType(ir.FunctionType(ir.VoidType(), [INT]))
_NAP_MICROSECONDS = 20


def program(processor: Processor) -> str:
    """LLVM's text for `work(job, tickets, scratch, nap, stay)`.

    `tickets` holds how many were taken, how many are done, and where each stage's tickets start
    and the last one's end. Any number of threads may call `work`, at any time: each takes the next
    ticket, and waits for the earlier stages before it does it. A thread returns when no ticket is
    left or, if it is to `stay`, when the whole job is done.
    """
    module = ir.Module()
    stages = [_stage(module, name, processor) for name in STAGES]
    with _function(module, "work", [ADDRESS, ADDRESS, ADDRESS, _NAP, LONG]) as function:
        job, counters, scratch, nap, stay = function.args
        taken = Pointer(counters, LONG)
        done, starts = taken + 1, taken + 2
        ticket = Variable(_count_up(taken))
        for index, stage in enumerate(stages):
            with as_long_as(lambda: ticket.value < starts[index + 1]):  # noqa: B023
                _wait(done, starts[index], nap, processor)
                BUILDER.get().call(stage, [job, scratch, (ticket.value - starts[index]).raw])
                _count_up(done)
                ticket.value = _count_up(taken)
        with when(Value(stay).differs(0)):
            _wait(done, starts[len(stages)], nap, processor)
    return str(module)


def _stage(module: Any, name: str, processor: Processor) -> Any:
    with _function(module, f"hmax_{name}", [ADDRESS, ADDRESS, LONG]) as function:
        function.attributes.add("noinline")
        job, scratch, ticket = function.args
        body = getattr(up, name, None) or getattr(down, name)
        body(JobView(Pointer(job, LONG), Pointer(scratch, BYTE), processor), Value(ticket))
    return function


@contextmanager
def _function(module: Any, name: str, arguments: list[Any]) -> Iterator[Any]:
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), arguments), name)
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    BUILDER.set(builder)
    yield function
    builder.ret_void()


def _count_up(counter: Pointer) -> Value:
    return Value(BUILDER.get().atomic_rmw("add", counter.raw, LONG(1), "acq_rel"))


def _wait(done: Pointer, wanted: Value, nap: Any, processor: Processor) -> None:
    """Spin for about as long as a ticket takes. After that, its thread needs our core."""
    builder, spins = BUILDER.get(), Variable(0)
    with as_long_as(lambda: Value(builder.load_atomic(done.raw, "acquire", 8, typ=LONG)) < wanted):
        spins.value += 1
        if processor.x86:
            call("llvm.x86.sse2.pause", ir.VoidType())
        with when(spins.value > (5_000 if processor.x86 else 250_000)):
            builder.call(nap, [INT(_NAP_MICROSECONDS)])
