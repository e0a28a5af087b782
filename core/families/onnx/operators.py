"""The one table of operators: which nodes each reads, and which rules take them back.

A kind that is not in it still runs, and may feed whatever the rules hold fixed, such as a gate.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from core.families.onnx.graph import TYPES, Operation
from core.families.onnx.linear_maps import (
    LinearMap,
    Wire,
    broadcasting,
    picking,
    placing,
    reshaping,
    summing,
    transposing,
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


class Operator(NamedTuple):
    role: Role
    wiring: Callable[[Wire], LinearMap] = broadcasting
    """Which nodes of one input each node reads, with every weight 1."""
    gates: bool = False
    """Whether its result, as a factor, merely says how much of the other factor gets through."""
    rectifies: bool = False
    """Whether its result is never much below zero."""


_ACTIVATION = Operator(Role.ACTIVATION)
_RECTIFIER = Operator(Role.ACTIVATION, rectifies=True)
_SQUASHER = Operator(Role.ACTIVATION, gates=True)
_NO_RULE = Operator(Role.NONE, gates=True)

OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("Conv", "Linear"), Operator(Role.WEIGHTED)),
    **dict.fromkeys(("Add", "Sum", "Sub"), Operator(Role.SUM)),
    **dict.fromkeys(("ReduceMean", "ReduceSum"), Operator(Role.MEAN, summing)),
    "AveragePool": Operator(Role.MEAN, window_sums),
    **dict.fromkeys(("Max", "Min"), Operator(Role.MAXIMUM)),
    "ReduceMax": Operator(Role.MAXIMUM, summing),
    "MaxPool": Operator(Role.MAXIMUM),
    **dict.fromkeys(("Mul", "Div", "MatMul"), Operator(Role.PRODUCT)),
    **dict.fromkeys(("Relu", "ThresholdedRelu", "Gelu", "Mish", "HardSwish"), _RECTIFIER),
    **dict.fromkeys(("Softplus", "Abs"), _RECTIFIER),
    **dict.fromkeys(("LeakyRelu", "PRelu", "Elu", "Selu", "Celu"), _ACTIVATION),
    **dict.fromkeys(("Neg", "Log", "Pow"), _ACTIVATION),
    **dict.fromkeys(("Sigmoid", "HardSigmoid", "Exp", "Sqrt"), _RECTIFIER._replace(gates=True)),
    **dict.fromkeys(("Tanh", "Erf", "Softsign", "Clip", "Reciprocal"), _SQUASHER),
    **dict.fromkeys(("LayerNormalization", "InstanceNormalization"), Operator(Role.NORMALISATION)),
    **dict.fromkeys(("LRN", "LpNormalization"), Operator(Role.NORMALISATION)),
    "Reshape": Operator(Role.MOVE, reshaping),
    "Transpose": Operator(Role.MOVE, transposing),
    "Gather": Operator(Role.MOVE, picking),
    **dict.fromkeys(("Concat", "Pad"), Operator(Role.MOVE, placing)),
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
