"""The one table of operators: how each runs forward, and which rules take its nodes back.

A kind that is not in it still runs, and may feed whatever the rules hold fixed, such as a gate.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from core.base.onnx_graphs import GraphWriter, Operand
from core.families.onnx.graph import TYPES, Graph, Operation, Shape
from core.families.onnx.linear_maps import (
    LinearMap,
    Picking,
    Placing,
    Reshaping,
    Summing,
    Transposing,
    broadcasting,
    linear,
    window_sums,
)


class Role(Enum):
    """`rules.py` has a signed rule and a conserving one for each."""

    WEIGHTED = auto()
    SUM = auto()
    MEAN = auto()
    MAXIMUM = auto()
    PRODUCT = auto()
    ACTIVATION = auto()
    NORMALISATION = auto()
    MOVE = auto()
    NONE = auto()


Wiring = Callable[[Graph, Operation, int], LinearMap]


def _shapes(graph: Graph, operation: Operation, place: int) -> tuple[Shape, Shape]:
    return graph.shape(operation.inputs[place]), graph.shapes[operation.output]


def _each(graph: Graph, operation: Operation, place: int) -> LinearMap:
    return broadcasting(*_shapes(graph, operation, place))


def _reduced(graph: Graph, operation: Operation, place: int) -> LinearMap:
    return Summing(*_shapes(graph, operation, place))


def _pooled(graph: Graph, operation: Operation, place: int) -> LinearMap:
    return window_sums(*_shapes(graph, operation, place), operation.attributes)


def _reshaped(graph: Graph, operation: Operation, place: int) -> LinearMap:
    return Reshaping(*_shapes(graph, operation, place))


def _transposed(graph: Graph, operation: Operation, place: int) -> LinearMap:
    return Transposing(operation.attributes["perm"])


def _picked(graph: Graph, operation: Operation, place: int) -> LinearMap:
    axis, indices = operation.attributes["axis"], operation.attributes["indices"]
    return Picking(graph.shapes[operation.inputs[0]], axis, indices)


def _padded(graph: Graph, operation: Operation, place: int) -> LinearMap:
    before, after = _shapes(graph, operation, place)
    return Placing(before, after, operation.attributes["pads"][: len(before)])


def _joined(graph: Graph, operation: Operation, place: int) -> LinearMap:
    (before, after), axis = _shapes(graph, operation, place), operation.attributes["axis"]
    start = sum(graph.shape(name)[axis] for name in operation.inputs[:place])
    return Placing(before, after, [start * (each == axis) for each in range(len(before))])


class Operator(NamedTuple):
    role: Role
    wiring: Wiring = _each
    """Which nodes of one input each node reads, with every weight 1."""
    forward: Callable[[GraphWriter, Sequence[Operand], Shape], str] | None = None
    """By default it is ONNX's operator of that name."""
    gates: bool = False
    """Whether its result, as a factor, merely says how much of the other factor gets through."""
    rectifies: bool = False
    """Whether its result is never much below zero."""


_ACTIVATION = Operator(Role.ACTIVATION)
_RECTIFIER = Operator(Role.ACTIVATION, rectifies=True)
_SQUASHER = Operator(Role.ACTIVATION, gates=True)
_NO_RULE = Operator(Role.NONE, gates=True)

OPERATORS: dict[str, Operator] = {
    "Conv": Operator(Role.WEIGHTED),
    "Linear": Operator(Role.WEIGHTED, forward=linear),
    **dict.fromkeys(("Add", "Sum", "Sub"), Operator(Role.SUM)),
    **dict.fromkeys(("ReduceMean", "ReduceSum"), Operator(Role.MEAN, _reduced)),
    "AveragePool": Operator(Role.MEAN, _pooled),
    **dict.fromkeys(("Max", "Min"), Operator(Role.MAXIMUM)),
    "ReduceMax": Operator(Role.MAXIMUM, _reduced),
    "MaxPool": Operator(Role.MAXIMUM, _pooled),
    **dict.fromkeys(("Mul", "Div", "MatMul"), Operator(Role.PRODUCT)),
    **dict.fromkeys(("Relu", "ThresholdedRelu", "Gelu", "Mish", "HardSwish"), _RECTIFIER),
    **dict.fromkeys(("Softplus", "Abs"), _RECTIFIER),
    **dict.fromkeys(("LeakyRelu", "PRelu", "Elu", "Selu", "Celu"), _ACTIVATION),
    **dict.fromkeys(("Neg", "Log", "Pow"), _ACTIVATION),
    **dict.fromkeys(("Sigmoid", "HardSigmoid", "Exp", "Sqrt"), _RECTIFIER._replace(gates=True)),
    **dict.fromkeys(("Tanh", "Erf", "Softsign", "Clip", "Reciprocal"), _SQUASHER),
    **dict.fromkeys(("LayerNormalization", "InstanceNormalization"), Operator(Role.NORMALISATION)),
    **dict.fromkeys(("LRN", "LpNormalization"), Operator(Role.NORMALISATION)),
    "Reshape": Operator(Role.MOVE, _reshaped),
    "Transpose": Operator(Role.MOVE, _transposed),
    "Gather": Operator(Role.MOVE, _picked),
    "Concat": Operator(Role.MOVE, _joined),
    "Pad": Operator(Role.MOVE, _padded),
    "Expand": Operator(Role.MOVE),
}


def operator_of(operation: Operation) -> Operator:
    return _NO_RULE if TYPES in operation.attributes else OPERATORS.get(operation.kind, _NO_RULE)


def kinds_of(*roles: Role) -> frozenset[str]:
    return frozenset(kind for kind, each in OPERATORS.items() if each.role in roles)


WEIGHTED, ACTIVATIONS, MOVES = map(kinds_of, (Role.WEIGHTED, Role.ACTIVATION, Role.MOVE))
ELEMENTWISE = ACTIVATIONS | kinds_of(Role.SUM) | {"Mul", "Div", "Max", "Min"}
POOLS = frozenset({"MaxPool", "AveragePool"})
MEANS = frozenset({"ReduceMean", "ReduceSum"})
