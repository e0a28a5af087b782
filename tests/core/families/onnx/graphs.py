"""Tiny ONNX graphs, which work out their own values and shares by slow loops as they are built.

The loops are written from the method's table, and share no code with the family.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from core.families.onnx.building import build_network, classifier_model
from core.families.onnx.preprocessing import Preprocessing

SIGNED = Preprocessing(mean=(0.5, 0.5, 0.5), std=(0.25, 0.25, 0.25))


@dataclass
class Tensor:
    name: str
    values: np.ndarray
    shares: np.ndarray | None
    """(node, pixel): where each node's contribution ends. None without the slow loops."""
    rectified: bool = False

    @property
    def shape(self):
        return self.values.shape


def sharp(value, inputs, weights=1.0, rectified=False):
    """A node without claimants shares by the weights, as if each input were tiny."""
    weights = np.sign(value) * weights / np.abs(weights).max()
    claims = np.maximum(inputs, 1e-8) * np.maximum(weights, 1e-12)
    if not rectified:
        claims = claims + np.maximum(-inputs, 1e-8) * np.maximum(-weights, 1e-12)
    return claims / claims.sum()


def winners(values):
    wins = np.isclose(values, np.max(values), rtol=1e-9, atol=0)
    return wins / wins.sum()


class Net:
    """Each method adds operators, and returns their output for `image`."""

    def __init__(self, image=None, seed=0, opset=17, slow=True):
        self.rng, self.opset, self.slow = np.random.default_rng(seed), opset, slow
        self.image = self.rng.random((7, 6, 3), np.float32) if image is None else image
        self.nodes, self.constants = [], []
        planes = np.atleast_3d((self.image.astype(float) - 0.5) / 0.25).transpose(2, 0, 1)
        shares = np.tile(np.eye(planes[0].size), (len(planes), 1)) if slow else None
        self.input = Tensor("picture", planes[None], shares)

    def random(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def node(self, kind, *inputs, **attributes):
        names = []
        for each in inputs:
            if not isinstance(each, Tensor | str):
                array = np.asarray(each)
                array = array.astype(np.float32 if array.dtype.kind == "f" else array.dtype)
                each = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(array, each))
            names.append(getattr(each, "name", each))
        self.nodes.append(helper.make_node(kind, names, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def straight(self, name, x, values, rectified=False):
        """An activation, normalisation or gate: all goes to the node beneath."""
        return Tensor(name, values, x.shares, rectified)

    def moved(self, name, move, *inputs):
        """`move` does to arrays what the operator does. Any zeros that it adds have no children."""
        ends = np.cumsum([1, *(x.values.size for x in inputs)])
        numbers = [np.arange(a, b).reshape(x.shape) for x, a, b in zip(inputs, ends, ends[1:])]  # noqa: B905
        shares = None
        if self.slow:
            shares = np.vstack([0 * inputs[0].shares[:1], *(x.shares for x in inputs)])
            shares = shares[move(*numbers).ravel()]
        return Tensor(name, move(*(x.values for x in inputs)), shares)

    def _nodes(self, name, shape, rule):
        """`rule(index)` gives a node's value, its children's rows of shares, and their shares."""
        if not self.slow:
            return Tensor(name, np.zeros(shape), None)
        found = [rule(index) for index in np.ndindex(shape)]
        values = np.reshape([value for value, _, _ in found], shape)
        return Tensor(name, values, np.array([parts @ rows for _, rows, parts in found]))

    def _windows(self, x, kernel, strides, pads, dilations, ceil=False):
        """The output's size, and for a place its real children as (row, column, tap, tap)."""
        spans = np.subtract(kernel, 1) * dilations + 1
        free = (np.array(x.shape[2:]) + pads[:2] + pads[2:] - spans) / strides
        size = tuple((np.ceil(free) if ceil else np.floor(free)).astype(int) + 1)

        def children(row, column):
            found = []
            for i, j in itertools.product(*map(range, kernel)):
                down = row * strides[0] - pads[0] + i * dilations[0]
                across = column * strides[1] - pads[1] + j * dilations[1]
                if 0 <= down < x.shape[2] and 0 <= across < x.shape[3]:
                    found.append((down, across, i, j))
            return found

        return size, children

    def conv(
        self, x, channels=4, kernel=(3, 3), strides=(1, 1), pads=None, dilations=(1, 1), group=1,
        norm=False, bias=0.0, lone_pad=False, excited=False,
    ):  # fmt: skip
        pads = [side // 2 for side in kernel] * 2 if pads is None else pads
        reads = x.shape[1] // group
        weights = self.random(channels, reads, *kernel) / np.float32(np.prod(kernel) * reads) ** 0.5
        biases = self.random(channels) / 4 + np.float32(bias)
        source = self.node("Pad", x, [0, 0, *pads[:2], 0, 0, *pads[2:]]) if lone_pad else x
        window = {"strides": strides, "pads": [0] * 4 if lone_pad else pads, "dilations": dilations}
        name = self.node("Conv", source, weights, biases, group=group, **window)
        if norm:
            scale, shift, mean = self.random(3, channels)
            variance = 0.5 + self.random(channels) ** 2
            name = self.node("BatchNormalization", name, scale, shift / 4, mean / 4, variance)
            factors = scale / np.sqrt(variance + 1e-5)
            weights = weights * factors[:, None, None, None]
            biases = (biases - mean / 4) * factors + shift / 4
        size, children = self._windows(x, kernel, strides, pads, dilations)

        def rule(index):
            _, k, row, column = index
            down, across, i, j = np.array(children(row, column)).T
            own = np.arange(reads)[:, None]
            read = (0, k // (channels // group) * reads + own, down, across)
            inputs, taps = x.values[read].ravel(), weights[k, own, i, j].ravel()
            value = inputs @ taps + biases[k]
            rows = x.shares[np.ravel_multi_index(read, x.shape).ravel()]
            if group == channels == x.shape[1]:
                return value, rows, sharp(1, inputs if x.rectified else np.abs(inputs), 1, True)
            return value, rows, sharp(1 if excited else value, inputs, taps, x.rectified)

        return self._nodes(name, (1, channels, *size), rule)

    def pool(
        self, kind, x, kernel=(2, 2), strides=(2, 2), pads=(0, 0, 0, 0), ceil=False, gaps=(1, 1)
    ):
        window = {"kernel_shape": kernel, "strides": strides, "pads": pads, "ceil_mode": int(ceil)}
        size, children = self._windows(x, kernel, strides, pads, gaps, ceil)
        window |= {"dilations": gaps} if kind == "MaxPool" else {}

        def rule(index):
            down, across, _, _ = np.array(children(*index[2:])).T
            read = (0, index[1], down, across)
            values, rows = x.values[read], x.shares[np.ravel_multi_index(read, x.shape)]
            if kind == "MaxPool":
                return values.max(), rows, winners(values)
            return values.mean(), rows, sharp(values.mean() or 1, values)

        return self._nodes(self.node(kind, x, **window), (*x.shape[:2], *size), rule)

    def over_places(self, x, how="mean"):
        """A mean by eq. 10 or by "sharp", or the "maximum"."""

        def rule(index):
            values = x.values[0, index[1]].ravel()
            rows = x.shares.reshape(x.shape[1], len(values), -1)[index[1]]
            if how == "maximum":
                return values.max(), rows, winners(values)
            shares = sharp(values.sum(), values) if how == "sharp" else values / (values.sum() or 1)
            return values.mean(), rows, shares

        kind = "GlobalMaxPool" if how == "maximum" else "GlobalAveragePool"
        return self._nodes(self.node(kind, x), (*x.shape[:2], 1, 1), rule)

    def join(self, kind, *inputs):
        """Add, Sum, Sub or Max of branches, which may broadcast."""
        shape = np.broadcast_shapes(*(x.shape for x in inputs))
        numbers = [
            np.broadcast_to(np.arange(x.values.size).reshape(x.shape), shape) for x in inputs
        ]

        def rule(index):
            read = [(x, each[index]) for x, each in zip(inputs, numbers, strict=True)]
            values = np.array([x.values.flat[number] for x, number in read])
            values *= [1, -1] if kind == "Sub" else 1
            rows = np.array([x.shares[number] for x, number in read])
            if kind == "Max":
                return values.max(), rows, winners(values)
            return values.sum(), rows, sharp(values.sum(), values)

        return self._nodes(self.node(kind, *inputs), shape, rule)

    def linear(self, x, count, lone_bias=False):
        """Over the last axis."""
        weights, biases = self.random(count, x.shape[-1]) / x.shape[-1] ** 0.5, self.random(count)
        if lone_bias:
            name = self.node("Add", biases, self.node("MatMul", x, weights.T))
        else:
            name = self.node("Gemm", x, weights, biases, transB=1)

        def rule(index):
            inputs, row = x.values[index[:-1]], weights[index[-1]]
            value, rows = inputs @ row + biases[index[-1]], x.shares.reshape(*x.shape, -1)
            return value, rows[index[:-1]], sharp(value, inputs, row, x.rectified)

        return self._nodes(name, (*x.shape[:-1], count), rule)

    def relu(self, x):
        return self.straight(self.node("Relu", x), x, np.maximum(x.values, 0), True)

    def sigmoid(self, x):
        return self.straight(self.node("Sigmoid", x), x, 1 / (1 + np.exp(-x.values)))

    def gated(self, x, gate):
        return self.straight(self.node("Mul", gate, x), x, x.values * gate.values, True)

    def reshape(self, x, *shape):
        return self.moved(self.node("Reshape", x, shape), lambda a: a.reshape(shape), x)

    def flatten(self, x):
        return self.moved(self.node("Flatten", x), lambda a: a.reshape(1, -1), x)

    def transpose(self, x, *order):
        return self.moved(self.node("Transpose", x, perm=order), lambda a: a.transpose(order), x)

    def concat(self, *inputs, axis=1):
        name = self.node("Concat", *inputs, axis=axis)
        return self.moved(name, lambda *arrays: np.concatenate(arrays, axis), *inputs)

    def proto(self, *outputs, shape=None):
        shape = self.input.shape if shape is None else shape
        graph = helper.make_graph(
            self.nodes,
            "tiny",
            [helper.make_tensor_value_info("picture", onnx.TensorProto.FLOAT, shape)],
            [onnx.ValueInfoProto(name=getattr(each, "name", each)) for each in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def model(self, *outputs, labels=None, preprocessing=SIGNED, shape=None):
        return build_model(self.proto(*outputs, shape=shape), labels, preprocessing, "tiny net")


def build_model(proto, labels, preprocessing, name):
    return classifier_model(build_network(proto, preprocessing, name), labels)


def residual_proto(seed=0, classes=3, size=(24, 20), channels=3):
    """A ResNet in miniature, with 8 features."""
    net = Net(np.zeros((*size, channels)), seed, slow=False)
    x = net.relu(net.conv(net.input, 4, strides=(2, 2), bias=0.3))
    x = net.pool("MaxPool", x, (3, 3), pads=(1, 1, 1, 1))
    x = net.relu(net.join("Add", net.conv(net.relu(net.conv(x, norm=True)), norm=True), x))
    branch = net.conv(net.relu(net.conv(x, 8, strides=(2, 2))), 8, bias=0.5)
    x = net.relu(net.join("Add", branch, net.conv(x, 8, (1, 1), strides=(2, 2))))
    return net.proto(net.linear(net.flatten(net.over_places(x)), classes))


def residual_model(seed=0, classes="abc", preprocessing=SIGNED):
    return build_model(residual_proto(seed, len(classes)), list(classes), preprocessing, "tiny net")


def score_only_proto(seed=0, classes=3):
    """One that we can't look inside, with 8 features."""
    net = Net(np.zeros((24, 20, 3)), seed, slow=False)
    x = net.conv(net.input, 8, (4, 4), (4, 4), [0] * 4)
    waves = Tensor(net.node("Sin", x), x.values, None)
    return net.proto(net.linear(net.flatten(net.over_places(waves)), classes))
