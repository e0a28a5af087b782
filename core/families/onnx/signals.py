"""Which of an operation's inputs carry the signal, and which merely gate or rescale it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

from core.families.onnx.graph import UNKNOWN, Graph, Operation
from core.families.onnx.operators import MOVES, Role, operator_of

Children = Callable[[Operation], list[int]]
"""The places, among an operation's inputs, of those that get a share."""


def is_depthwise(graph: Graph, operation: Operation) -> bool:
    if operation.kind != "Conv" or "group" not in operation.attributes:
        return False
    channels = {graph.shape(name)[1] for name in (operation.inputs[0], operation.output)}
    return channels == {operation.attributes["group"]} != {1}


@dataclass(frozen=True)
class Signals:
    graph: Graph

    def signed(self, operation: Operation) -> list[int]:
        """The children under the signed rule. There are none where we have no rule."""
        graph, role = self.graph, operator_of(operation).role
        places = [k for k, name in enumerate(operation.inputs) if name not in graph.constants]
        if role in (Role.ACTIVATION, Role.NORMALISATION) or operation.kind == "Div":
            return [0] if 0 in places else []
        if role == Role.PRODUCT and len(places) > 1:
            ranks = [self._gate_rank(operation, place) for place in places]
            return [place for place in places if ranks[place] == min(ranks)]
        return [] if role == Role.NONE else places

    def conserving(self, operation: Operation) -> list[int]:
        """The children under `sharp`."""
        if operation.kind == "Sub":  # Translation leaves only the subtraction of one's own mean.
            return [0]
        if operation.kind == "MatMul" or (operation.kind == "Pad" and not self._summed(operation)):
            return []
        stream = self.streams.get(operation.output)
        return self.signed(operation) if stream is None else [stream]

    def path(self, children: Children, tops: Iterable[str], bottom: str = "") -> list[Operation]:
        """The operations that contributions pass through, in the graph's order."""
        reached, path = set(tops), []
        for operation in reversed(self.graph.operations):
            if operation.output in reached and operation.output != bottom:
                reached.update(operation.inputs[place] for place in children(operation))
                path.append(operation)
        return path[::-1]

    @property
    def obstacle(self) -> str:
        """A clause on any operator that keeps us from looking inside: the most frequent such."""
        operations = self.graph.operations
        names = [each.attributes["operator"] for each in operations if each.kind == UNKNOWN]
        path = self.path(self.signed, [self.graph.output])
        names = names or [e.attributes.get("operator", e.kind) for e in path if not self.signed(e)]
        return f"one of its steps, {mode(names)}, has no rule for tracing" if names else ""

    @cached_property
    def streams(self) -> dict[str, int]:
        """The sums that add a branch to a stream, each with the stream's place among its inputs.

        That is a branch with attention, a normalisation or a depthwise convolution. `sharp` would
        mix red with blue in it, so contributions stay on the stream.
        """
        graph, found = self.graph, {}
        for operation in graph.operations:
            if operation.kind != "Add" or len(graph.computed(operation)) != 2:
                continue
            for place, name in enumerate(operation.inputs):
                beneath = graph.ancestors(name)
                branch = graph.ancestors(operation.inputs[1 - place], beneath)
                forks = branch | {graph.source(each, MOVES) for each in branch & beneath}
                alike = graph.shapes[name] == graph.shapes[operation.output]
                if alike and graph.source(name, MOVES) in forks:
                    inside = (graph.makers[n] for n in branch - beneath if n in graph.makers)
                    if any(map(self._mixes, inside)):
                        found[operation.output] = place
        return found

    @cached_property
    def settles(self) -> bool:
        """Whether `sharp` alone would leave tiles or chequers."""
        windows = [each.attributes for each in self.graph.operations if "group" in each.attributes]
        skips = any(max(e.get("strides", [1])) > max(e.get("kernel_shape", [1])) for e in windows)
        depthwise = any(is_depthwise(self.graph, each) for each in self.graph.operations)
        return skips or depthwise or self.attends or bool(self.streams)

    @property
    def attends(self) -> bool:
        return any(each.kind == "MatMul" for each in self.graph.operations)

    @cached_property
    def rectified(self) -> set[str]:
        """The tensors that no picture can make much less than zero."""
        graph, found = self.graph, set()
        for operation in graph.operations:
            operator, kind = operator_of(operation), operation.kind
            keeps = operator.role in (Role.MOVE, Role.MEAN, Role.MAXIMUM)
            kept = (keeps or kind in ("Add", "Sum", "Mul", "LRN", "Clip")) and all(
                graph.constants[name].min() >= 0 if name in graph.constants else name in found
                for name in operation.inputs
            )
            if kept or self.rectifies(operation):
                found.add(operation.output)
        return found

    @cached_property
    def excited(self) -> set[str]:
        """The tensors whose nodes count only above zero: rectified ones, and those that will be."""
        found, barred = set(), {self.graph.output}
        for operation in reversed(self.path(self.signed, barred)):
            role = operator_of(operation).role
            if operation.output in self.rectified or operation.output not in barred:
                found.add(operation.output)
            branches = operation.kind in ("Add", "Sum") and len(self.signed(operation)) > 1
            passes = branches or role in (Role.MOVE, Role.MEAN, Role.MAXIMUM)
            if not (self.rectifies(operation) or (passes and operation.output in found)):
                barred.update(operation.inputs[place] for place in self.signed(operation))
        return found

    def rectifies(self, operation: Operation) -> bool:
        """A swish does too, however it is spelled."""
        graph = self.graph
        if operation.kind == "Clip":
            return bool(operation.attributes["min"] == 0)
        if operation.kind == "Mul" and len(graph.computed(operation)) > 1:
            kinds = ("Add", "Mul", "Sigmoid", "HardSigmoid", "Erf", "Clip")
            first, second = operation.inputs
            between = [graph.behind(second, kinds), graph.behind(first, kinds)]
            return any(
                step.inputs[0] == signal
                for signal, run in zip(operation.inputs, between, strict=True)
                for step in run
            )
        return operator_of(operation).rectifies

    def _gate_rank(self, operation: Operation, place: int) -> tuple[bool, bool, bool]:
        """Of two factors, the one with the higher rank is held. Equals take half each."""
        graph, name = self.graph, operation.inputs[place]
        source = graph.source(name, MOVES | {"Add", "Mul"})
        maker = graph.makers.get(source)
        gates = maker is not None and (operator_of(maker).gates or maker.kind == "Div")
        smaller = operation.kind == "Mul" and graph.size(name) < graph.size(operation.output)
        later = gates and operation.inputs[1 - place] in graph.ancestors(name)
        return smaller, gates, later

    def _mixes(self, operation: Operation) -> bool:
        spelled = operation.kind in ("MatMul", "Div") and len(self.graph.computed(operation)) > 1
        normalises = operator_of(operation).role == Role.NORMALISATION
        return spelled or normalises or is_depthwise(self.graph, operation)

    def _summed(self, pad: Operation) -> bool:
        """Zeros that pad a shortcut get no share of a sum, as they would of a maximum or a mean."""
        readers = self.graph.readers[pad.output]
        return all(each.kind in ("Add", "Sum") and self.signed(each)[1:] for each in readers)
