"""Which of a graph's tensors holds the class scores, and what they mean."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto

from core.base.arrays import Floats
from core.families.onnx.passes import LEAST_PROBABILITY
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError, picture_input
from core.families.onnx.wiring import MOVES, QUANTISERS, Wiring
from core.importing.class_names import distinct_names
from core.importing.configs import Stated

_SIGMOIDS = {"Sigmoid", "QLinearSigmoid"}
_SQUASHES = {"Softmax", "LogSoftmax", "QLinearSoftmax", *_SIGMOIDS}
_DECISIONS = {"ArgMax", "TopK", "Hardmax", "ReduceMax", "ZipMap", "Round", "Greater"}
_DECISIONS |= {"GreaterOrEqual"}
_LOOKUPS = {"Gather", "ArrayFeatureExtractor", "LabelEncoder", "CategoryMapper"}
_AFTER_SCORES = MOVES | QUANTISERS | _DECISIONS | {"Clip", "Log", "Exp", "Mul", "Dropout"}
_MIXING = _AFTER_SCORES | {"Add", "Sub", "Sum", "Mean", "Div", "Max", "Min", "Concat", "Gather"}
_MIXING |= {"Slice", "Split", "ReduceMean", "GlobalAveragePool", "GlobalMaxPool"}
_LINEAR = {"Gemm", "MatMul", "Conv", "QGemm", "QLinearMatMul", "QLinearConv", "QLinearAdd"}
_AFTER_LINEAR = MOVES | QUANTISERS | {"Add", "Mul", "Div"}
_NO_SCORES = re.compile("embed|feat|hidden|pool|latent|aux", re.IGNORECASE)
_RUNTIME_JARGON = re.compile(r"\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(cc|h):\d+ .*?\) ")


class UnclearOutputError(GraphError):
    """Several outputs could be the class scores."""

    def __init__(self, sizes: dict[str, int]) -> None:
        super().__init__(sizes)
        self.sizes = sizes

    def __str__(self) -> str:
        each = ", ".join(f"{name!r} with {size:,}" for name, size in self.sizes.items())
        return f"has several outputs that could be class scores ({each}); choose one with --output"


class Scores(NamedTuple):
    """The numbers for each class that lie at or beneath one output."""

    output: str
    tensor: str
    values: Floats
    squash: onnx.NodeProto | None
    """The softmax or sigmoid that reads them."""


def cut_at_logits(
    proto: onnx.ModelProto, preprocessing: Preprocessing, wanted: str | None, count: int | None
) -> Stated:
    """Make the logits the graph's only output, and say what it shows of the classes.

    `count` is their number, if that is known.
    """
    wiring, outputs = Wiring(proto), [each.name for each in proto.graph.output]
    if wanted is not None and wanted not in outputs:
        raise GraphError(f"has no output {wanted!r}; choose from {', '.join(outputs)}")
    chains, batch = [_chain(name, wiring) for name in outputs], picture_input(proto).batch
    values = _run(proto, preprocessing, sorted(set[str]().union(*chains)))
    found = [each for chain in chains if (each := _scores(chain, wiring, values, batch))]
    named = {each.tensor for each in found if wanted in (None, each.output)}
    # An output of logits is read as the file's own softmax or sigmoid of them is.
    found = sorted((each for each in found if each.tensor in named), key=lambda s: bool(s.squash))
    if not found:
        shapes = (np.shape(values[name]) for name in outputs if wanted in (None, name))
        gives = " and ".join(" × ".join(map(str, each)) or "one label" for each in shapes)
        raise GraphError(
            f"is no classifier: it gives {gives}, where a score for each class is needed"
        )
    chosen = _choose(list({each.tensor: each for each in found}.values()), wiring, count)
    logits, independent = _logits(chosen, wiring, values[chosen.tensor].dtype.kind == "f")
    proto.graph.ClearField("output")
    proto.graph.output.append(onnx.ValueInfoProto(name=logits))
    zipped = (wiring.makers.get(each.output) for each in found if each.tensor == chosen.tensor)
    lists = [node.attribute[0] for node in zipped if node and node.op_type == "ZipMap"]
    labels = lists and distinct_names([s.decode() for s in lists[0].strings] or lists[0].ints)
    count = len(chosen.values)
    return Stated(labels=labels or None, class_count=count, multi_label=count > 1 and independent)


def _chain(output: str, wiring: Wiring) -> list[str]:
    """The tensors from an output down to any softmax's or sigmoid's input, or to the last layer."""
    chain = [output]
    while (node := wiring.makers.get(chain[-1])) and len(chain) <= len(wiring.makers):
        if logits := _squashed(node, wiring):
            return [*chain, logits]
        inputs = wiring.computed(node)
        looks_up = node.op_type in _LOOKUPS and inputs == node.input[-1:]
        if len(inputs) != 1 or not (node.op_type in _AFTER_SCORES or looks_up):
            break
        chain += inputs
    return chain


def _squashed(node: onnx.NodeProto, wiring: Wiring) -> str | None:
    """The logits, if this is a softmax or a sigmoid, or the division that ends a softmax."""
    if node.op_type in _SQUASHES:
        return str(node.input[0])
    powers, total = (wiring.makers.get(name) for name in [*node.input, "", ""][:2])
    kinds = [each and each.op_type for each in (node, powers, total)]
    if powers and kinds == ["Div", "Exp", "ReduceSum"]:
        shift = wiring.makers.get(powers.input[0])
        peak = wiring.makers.get(shift.input[1]) if shift and shift.op_type == "Sub" else None
        return str((shift if shift and peak and peak.op_type == "ReduceMax" else powers).input[0])
    return None


def _run(proto: onnx.ModelProto, preprocessing: Preprocessing, names: list[str]) -> dict[str, Any]:
    picture = picture_input(proto)
    try:
        return picture.trace(proto, preprocessing, names)
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # onnxruntime's errors share no base of their own.
        cause = " ".join(_RUNTIME_JARGON.sub("", str(error)).split())[:300]
        height, width = picture.size(preprocessing.size)
        size = f"{width}×{height}"
        raise GraphError(f"does not run in onnxruntime on a {size} picture ({cause})") from error


def _scores(
    chain: list[str], wiring: Wiring, values: Mapping[str, Any], batch: int
) -> Scores | None:
    """None where the output is no list of numbers, and is made of none."""

    def is_list(value: Any) -> bool:
        numbers = isinstance(value, np.ndarray) and value.dtype.kind in "fiu"
        return numbers and 0 < value.size // batch in (1, *value.shape)

    nodes, listed = [wiring.makers[n] for n in chain[:-1]], [is_list(values[n]) for n in chain]
    squash = nodes[-1] if nodes and _squashed(nodes[-1], wiring) and listed[-1] else None
    # The operator that reads each tensor of the chain, where that is a list.
    readers = {n: node.op_type for n, node in enumerate(nodes, 1) if listed[n]}
    decided = (n for n, reader in readers.items() if reader in _DECISIONS)
    place = len(nodes) if squash else max(decided, default=0)
    while readers.get(place + 1) in MOVES | {"QuantizeLinear"}:
        place += 1
    name, found = chain[place], values[chain[place]]
    if not (listed[place] and (squash or found.dtype.kind == "f" or found.itemsize == 1)):
        return None
    return Scores(chain[0], name, found.reshape(batch, -1)[0].astype(np.float64), squash)


def _choose(found: list[Scores], wiring: Wiring, count: int | None) -> Scores:
    def is_head(scores: Scores) -> bool:
        node = wiring.makers.get(scores.tensor)
        while node and node.op_type in _AFTER_LINEAR and len(inputs := wiring.computed(node)) == 1:
            node = wiring.makers.get(inputs[0])
        return bool(scores.squash or (node and node.op_type in _LINEAR))

    def feeds_another(scores: Scores) -> bool:
        above = wiring.above(scores.tensor)
        return any(s.tensor in above and (is_head(s) or len(s.values) > 1) for s in found)

    signs: list[Callable[[Scores], bool]] = [
        lambda each: count in (len(each.values), max(len(each.values), 2)),
        lambda each: not feeds_another(each),
        is_head,
        lambda each: not _NO_SCORES.search(each.output),
    ]
    for sign in signs:
        found = list(filter(sign, found)) or found
    if len(found) > 1:
        raise UnclearOutputError({each.output: len(each.values) for each in found})
    return found[0]


def _logits(scores: Scores, wiring: Wiring, is_float: bool) -> tuple[str, bool | None]:
    """A float tensor of logits, made if need be, and whether each class stands by itself."""
    tensor, squash, values = scores.tensor, scores.squash, scores.values
    if squash or not is_float:
        tensor = tensor if is_float else _dequantised(scores, wiring)
        return tensor, squash.op_type in _SIGMOIDS if squash else None
    within = values.min() >= 0 and values.max() <= 1
    whole = within and len(values) > 1 and abs(values.sum() - 1) < 2e-3
    if not (whole or (within and _of_probabilities(tensor, wiring))):
        return tensor, None

    def logarithm(probabilities: str) -> str:
        return wiring.add("Log", wiring.add("Max", probabilities, LEAST_PROBABILITY))

    tensor = wiring.add("Cast", tensor, to=TensorProto.FLOAT)
    if whole:
        return logarithm(tensor), False
    return wiring.add("Sub", logarithm(tensor), logarithm(wiring.add("Sub", 1.0, tensor))), True


def _dequantised(scores: Scores, wiring: Wiring) -> str:
    maker = wiring.makers[scores.tensor]
    if maker.op_type == "QuantizeLinear":
        return str(maker.input[0])
    if not (scores.squash or maker.op_type in _LINEAR):
        raise GraphError(f"gives whole numbers in {scores.output!r}, and not their scale")
    first = 7 if maker.op_type == "QGemm" else 6
    scale_and_zero = scores.squash.input[1:3] if scores.squash else maker.input[first : first + 2]
    return wiring.add("DequantizeLinear", scores.tensor, *scale_and_zero)


def _of_probabilities(tensor: str, wiring: Wiring) -> bool:
    """Whether it merely mixes or picks probabilities, as the mean of an ensemble does."""
    waiting, seen = [tensor], set()
    while waiting:
        if not (node := wiring.makers.get(name := waiting.pop())):
            return False
        if not (name in seen or _gives_probabilities(node, wiring)):
            if node.op_type not in _MIXING:
                return False
            seen.add(name)
            waiting += wiring.computed(node)
    return True


def _gives_probabilities(node: onnx.NodeProto, wiring: Wiring) -> bool:
    if node.op_type != "Clip":
        return node.op_type == "HardSigmoid" or bool(_squashed(node, wiring))
    bounds = [each.f for each in node.attribute] or [wiring.constant(n) for n in node.input[1:]]
    return len(bounds) == 2 and all(each is not None and 0 <= each <= 1 for each in bounds)
