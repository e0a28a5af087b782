"""Loops, branches and variables of the machine code.

A `for` over `loop(...)` runs its body once, and writes a loop. A `for` over Python's `range`
writes its body many times over, which keeps values in registers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from core.network.compiled.source.values import (
    BIT,
    BUILDER,
    LONG,
    Operand,
    Value,
    as_value,
    call,
)


class Variable:
    """A value that a loop or a branch may change."""

    def __init__(self, initial: Value | int) -> None:
        first = initial if isinstance(initial, Value) else as_value(initial, LONG)
        with BUILDER.get().goto_entry_block():
            self._slot = BUILDER.get().alloca(first.raw.type)
        self.value = first

    @property
    def value(self) -> Value:
        return Value(BUILDER.get().load(self._slot))

    @value.setter
    def value(self, new: Value) -> None:
        BUILDER.get().store(new.raw, self._slot)


@contextmanager
def when(condition: Value) -> Iterator[None]:
    with BUILDER.get().if_then(condition.raw):
        yield


@contextmanager
def as_long_as(condition: Callable[[], Value]) -> Iterator[None]:
    builder = BUILDER.get()
    test, body, after = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(condition().raw, body, after)
    builder.position_at_end(body)
    yield
    builder.branch(test)
    builder.position_at_end(after)


def loop(start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Value]:
    index = Variable(as_value(start, LONG))
    with as_long_as(lambda: index.value < stop):
        yield index.value
        index.value += step


def set_bits(bits: Value) -> Iterator[Value]:
    """Loop over the positions of the ones in a 64-bit number."""
    left = Variable(bits)
    with as_long_as(lambda: left.value.differs(0)):
        yield Value(call("llvm.cttz.i64", LONG, left.value.raw, BIT(1)))
        left.value &= left.value - 1


def either_way(condition: Value) -> Iterator[bool]:
    """Write the body twice, so that the choice is made once and not in its inner loops."""
    with BUILDER.get().if_else(condition.raw) as branches:
        for holds, branch in zip((True, False), branches, strict=True):
            with branch:
                yield holds
