"""A small language whose operators write LLVM instructions: values, loops and vector functions.

A `for` over `loop(...)` runs its body once, and writes a loop. A `for` over Python's `range`
writes its body many times over, which keeps values in registers.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

FLOAT, DOUBLE = ir.FloatType(), ir.DoubleType()
BIT, BYTE, INT, LONG = (ir.IntType(bits) for bits in (1, 8, 32, 64))
ADDRESS = ir.PointerType()

BUILDER: ContextVar[Any] = ContextVar("builder")
"""Where the next instruction goes."""

Operand: TypeAlias = "Value | float"


LOG2_E = math.log2(math.e)
ROUNDER = 1.5 * 2**23
"""Added to a small float32, it leaves the nearest whole number in the lowest bits."""

# 2^x on [−½, ½], within 3e-9: well under float32's own rounding.
_POWER_SERIES = Chebyshev.interpolate(lambda x: 2**x, 6, [-0.5, 0.5]).convert(kind=Polynomial).coef


def _arithmetic(
    whole: str, real: str = "", swapped: bool = False
) -> Callable[["Value", Operand], "Value"]:
    def operator(self: "Value", other: Operand) -> "Value":
        left, right = alike(other, self) if swapped else alike(self, other)
        return Value(getattr(BUILDER.get(), real if left.is_real else whole)(left.raw, right.raw))

    return operator


def _comparison(sign: str) -> Callable[["Value", Operand], "Value"]:
    def operator(self: "Value", other: Operand) -> "Value":
        left, right = alike(self, other)
        compare = BUILDER.get().fcmp_ordered if left.is_real else BUILDER.get().icmp_signed
        return Value(compare(sign, left.raw, right.raw))

    return operator


class Value:
    """A number or a vector. As in NumPy, a number beside a vector is repeated to match it."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw
        self.lanes: int = getattr(raw.type, "count", 0)
        self.kind = raw.type.element if self.lanes else raw.type
        self.is_real = self.kind in (FLOAT, DOUBLE)

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", swapped=True)
    __truediv__, __rtruediv__ = _arithmetic("", "fdiv"), _arithmetic("", "fdiv", swapped=True)
    __floordiv__, __mod__ = _arithmetic("udiv"), _arithmetic("urem")  # Never of negative numbers.
    __and__, __or__, __xor__ = _arithmetic("and_"), _arithmetic("or_"), _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("lshr")
    __lt__, __le__, __gt__, __ge__ = (_comparison(sign) for sign in ("<", "<=", ">", ">="))
    equals, differs = _comparison("=="), _comparison("!=")

    def __neg__(self) -> "Value":
        return Value(BUILDER.get().fneg(self.raw)) if self.is_real else 0 - self

    def __invert__(self) -> "Value":
        return self ^ -1

    def __abs__(self) -> "Value":
        return intrinsic("fabs", self) if self.is_real else intrinsic("smax", self, -self)

    def __bool__(self) -> bool:
        raise TypeError("this is known only when the code runs; use `when` or `where`")

    def to(self, kind: Any) -> "Value":
        """Convert. Whole numbers widen without sign, and real ones are cut towards zero."""
        if kind == self.kind:
            return self
        if kind in (FLOAT, DOUBLE):
            how = ("fpext" if kind == DOUBLE else "fptrunc") if self.is_real else "sitofp"
        else:
            how = "fptosi" if self.is_real else "zext" if kind.width > self.kind.width else "trunc"
        return Value(getattr(BUILDER.get(), how)(self.raw, shaped(kind, self.lanes)))

    def view(self, kind: Any) -> "Value":
        """The same bits, as another kind of the same size."""
        return Value(BUILDER.get().bitcast(self.raw, shaped(kind, self.lanes)))

    def repeated(self, lanes: int) -> "Value":
        if self.lanes == lanes:
            return self
        single = ir.Constant(shaped(self.kind, 1), ir.Undefined)
        return Value(BUILDER.get().insert_element(single, self.raw, INT(0))).take([0] * lanes)

    def take(self, lanes: list[int] | range, second: "Value | None" = None) -> "Value":
        """The given lanes of this vector, counting on into a second one."""
        order = constant(list(lanes), INT).raw
        other = self if second is None else second
        return Value(BUILDER.get().shuffle_vector(self.raw, other.raw, order))


class Pointer:
    """A flat array. Storing a vector at an index fills that and the following elements."""

    def __init__(self, raw: Any, kind: Any) -> None:
        self.raw, self.kind = raw, kind

    def __add__(self, offset: Operand) -> "Pointer":
        steps = as_value(offset, LONG).raw
        return Pointer(BUILDER.get().gep(self.raw, [steps], source_etype=self.kind), self.kind)

    def __getitem__(self, index: Operand) -> Value:
        """One element; a whole number comes as 64 bits, ready to be an index."""
        element = self.vector(index, 0)
        return element if element.is_real else element.to(LONG)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        BUILDER.get().store(as_value(value, self.kind).raw, (self + index).raw, align=1)

    def vector(self, index: Operand, lanes: int) -> Value:
        return Value(BUILDER.get().load((self + index).raw, align=1, typ=shaped(self.kind, lanes)))

    def add(self, index: Operand, value: Value) -> None:
        self[index] = self.vector(index, value.lanes) + value

    def view(self, kind: Any) -> "Pointer":
        return Pointer(self.raw, kind)

    @property
    def given(self) -> Value:
        """False for an array that the job left out."""
        return Value(BUILDER.get().ptrtoint(self.raw, LONG)).differs(0)


def shaped(kind: Any, lanes: int) -> Any:
    return ir.VectorType(kind, lanes) if lanes else kind


def constant(numbers: list[Any], kind: Any) -> Value:
    return Value(ir.Constant(shaped(kind, len(numbers)), [kind(number) for number in numbers]))


def as_value(operand: Operand, kind: Any) -> Value:
    if isinstance(operand, Value):
        return operand.to(kind)
    return Value(kind(float(operand) if kind in (FLOAT, DOUBLE) else operand))


def alike(*operands: Operand) -> list[Value]:
    """The operands in one kind and width: those of the widest, or else the first, value."""
    model = max((each for each in operands if isinstance(each, Value)), key=lambda v: v.lanes)
    return [as_value(each, model.kind).repeated(model.lanes) for each in operands]


def call(name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions on raw values."""
    module = BUILDER.get().module
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = module.globals.get(name) or ir.Function(module, signature, name)
    return BUILDER.get().call(function, arguments)


def intrinsic(name: str, *operands: Operand) -> Value:
    """One of LLVM's functions that work lane by lane."""
    first, *_ = values = alike(*operands)
    suffix = (f"v{first.lanes}" if first.lanes else "") + first.kind.intrinsic_name
    return Value(call(f"llvm.{name}.{suffix}", first.raw.type, *(value.raw for value in values)))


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


def zeros(lanes: int) -> Value:
    return constant([0.0] * lanes, FLOAT)


def first_lanes(count: int, lanes: int) -> Value:
    return constant([int(lane < count) for lane in range(lanes)], BIT)


def where(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    yes, no = (each.repeated(condition.lanes or each.lanes) for each in alike(chosen, otherwise))
    return Value(BUILDER.get().select(condition.raw, yes.raw, no.raw))


def maximum(first: Value, second: Operand) -> Value:
    return where(first > second, first, second)


def minimum(first: Value, second: Operand) -> Value:
    return where(first < second, first, second)


def multiply_add(first: Operand, second: Operand, addend: Operand) -> Value:
    return intrinsic("fmuladd", first, second, addend)


def sqrt(value: Value) -> Value:
    return intrinsic("sqrt", value)


def exp2(power: Value) -> Value:
    """2 to a power between −125 and 125."""
    shifted = power + ROUNDER
    fraction = power - (shifted - ROUNDER)
    result = multiply_add(fraction, float(_POWER_SERIES[-1]), float(_POWER_SERIES[-2]))
    for coefficient in _POWER_SERIES[-3::-1]:
        result = multiply_add(result, fraction, float(coefficient))
    return (result.view(INT) + (shifted.view(INT) << 23)).view(FLOAT)


def added(values: Iterable[Value]) -> Value:
    return reduce(operator.add, values)


def across(vector: Value, combine: Callable[[Value, Value], Value] = operator.add) -> Value:
    """Combine the lanes by halves, under which the mean of equal numbers is exact."""
    while (half := vector.lanes // 2) >= 1:
        vector = combine(vector.take(range(half)), vector.take(range(half, 2 * half)))
    return Value(BUILDER.get().extract_element(vector.raw, INT(0)))


def sum_of_squares(vectors: Sequence[Value]) -> Value:
    """Lane by lane."""
    total = vectors[0] * vectors[0]
    for vector in vectors[1:]:
        total = multiply_add(vector, vector, total)
    return total


def bits_of(flags: Value) -> Value:
    """Truth values as the bits of one number, which has as many."""
    return Value(BUILDER.get().bitcast(flags.raw, ir.IntType(flags.lanes)))


def any_bit(vectors: Iterable[Value]) -> Value:
    return bits_of(reduce(operator.or_, (v.view(INT) for v in vectors)).differs(0)).differs(0)


def identical(first: Iterable[Value], second: Iterable[Value]) -> Value:
    return ~any_bit(a.view(INT) ^ b.view(INT) for a, b in zip(first, second, strict=True))


def joined(vectors: Sequence[Value]) -> Value:
    """Two, four or eight vectors end to end."""
    if len(vectors) == 1:
        return vectors[0]
    head, tail = joined(vectors[: len(vectors) // 2]), joined(vectors[len(vectors) // 2 :])
    return head.take(range(2 * head.lanes), tail)


def picked(vectors: Sequence[Value], picks: Sequence[tuple[int, int] | None]) -> Value:
    """A vector made of the given (vector, lane) pairs, with zero for None."""
    lanes = len(picks)
    result = zeros(lanes)
    for source in sorted({pick[0] for pick in picks if pick}):
        order = [lanes + p[1] if p and p[0] == source else at for at, p in enumerate(picks)]
        result = result.take(order, vectors[source])
    return result
