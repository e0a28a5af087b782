"""Numbers, vectors and pointers whose operators write instructions instead of computing."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeAlias

from llvmlite import ir

FLOAT, DOUBLE = ir.FloatType(), ir.DoubleType()
BIT, BYTE, INT, LONG = (ir.IntType(bits) for bits in (1, 8, 32, 64))
ADDRESS = ir.PointerType()

BUILDER: ContextVar[Any] = ContextVar("builder")
"""Where the next instruction goes."""

Operand: TypeAlias = "Value | float"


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
