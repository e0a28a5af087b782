"""Functions of vectors. Each adds in a fixed order, so equal inputs give equal bits."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

from core.network.compiled.source.values import (
    BIT,
    BUILDER,
    FLOAT,
    INT,
    LONG,
    Operand,
    Value,
    alike,
    constant,
    intrinsic,
)

LOG2_E = math.log2(math.e)
ROUNDER = 1.5 * 2**23
"""Added to a small float32, it leaves the nearest whole number in the lowest bits."""

# 2^x on [−½, ½], within 3e-9: well under float32's own rounding.
_POWER_SERIES = Chebyshev.interpolate(lambda x: 2**x, 6, [-0.5, 0.5]).convert(kind=Polynomial).coef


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
    """Up to 64 truth values as the bits of one number."""
    return Value(BUILDER.get().bitcast(flags.raw, ir.IntType(flags.lanes))).to(LONG)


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
