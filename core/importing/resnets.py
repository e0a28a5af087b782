"""The ResNets of timm and of transformers, built as ONNX graphs from their weights.

Depths, widths and groups are read off the weights. Whatever would change the arithmetic without
showing in them is left to PyTorch, and any weight that the graph leaves unused is refused.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper
from safetensors import SafetensorError
from safetensors.numpy import load_file

from core.base.arrays import Floats
from core.base.errors import FileError, os_errors_as
from core.base.onnx_graphs import GraphWriter
from core.data.hub import refuse_lfs_pointer
from core.families.onnx.signature import GraphError

_OPSET, _IR_VERSION = 17, 8
_TIMM_NAME = re.compile(r"(wide_|se)?resne(t|xt)\d+[cdst]?(_\d+x\d+d|_2)?")
_HARMLESS_ARGUMENTS = {"in_chans", "num_classes", "drop_rate", "drop_path_rate", "drop_block_rate"}
_EXPORT = "export it to ONNX, and import that file"
# transformers' names for the weights, and timm's.
_RENAMINGS = (
    (r"resnet\.embedder\.embedder\.convolution", "conv1"),
    (r"resnet\.embedder\.embedder\.normalization", "bn1"),
    (r"resnet\.encoder\.stages\.(\d+)\.layers", lambda found: f"layer{int(found[1]) + 1}"),
    (r"layer\.(\d)\.convolution", lambda found: f"conv{int(found[1]) + 1}"),
    (r"layer\.(\d)\.normalization", lambda found: f"bn{int(found[1]) + 1}"),
    (r"shortcut\.convolution", "downsample.0"),
    (r"shortcut\.normalization", "downsample.1"),
    (r"classifier\.1", "fc"),
)


def is_plain_resnet(config: Mapping[str, Any]) -> bool:
    """Whether this config.json describes a network that can be built here."""
    if "architecture" not in config:
        return config.get("model_type") == "resnet" and config.get("hidden_act", "relu") == "relu"
    arguments = config.get("model_args") or {}
    if not (isinstance(arguments, dict) and _TIMM_NAME.fullmatch(str(config["architecture"]))):
        return False
    pooling = arguments.get("global_pool", config.get("global_pool", "avg"))
    return pooling == "avg" and arguments.keys() <= {"global_pool", *_HARMLESS_ARGUMENTS}


def resnet_graph(config: Mapping[str, Any], weights: Path) -> onnx.ModelProto:
    """The graph from pictures of any size to logits, with a .safetensors file's weights."""
    builder = _ResNetBuilder(_read_weights(weights))
    tensor = builder.stem()
    for stage in builder.numbered("layer{}.0.conv1", 1):
        for block in builder.numbered(f"layer{stage}.{{}}.conv1", 0):
            halves = block == 0 and (stage > 1 or bool(config.get("downsample_in_first_stage")))
            early = bool(config.get("downsample_in_bottleneck"))
            tensor = builder.block(f"layer{stage}.{block}", tensor, 2 if halves else 1, early)
    return builder.classifier(tensor)


def _read_weights(path: Path) -> dict[str, Floats]:
    try:
        with os_errors_as(FileError, path):
            refuse_lfs_pointer(path)
            weights = load_file(path)
    except (SafetensorError, TypeError) as error:
        raise FileError(path, f"is cut off or damaged ({error}); get it again") from error
    used = (name for name in weights if not name.endswith("num_batches_tracked"))
    return {_timm_name(name): weights[name].astype(np.float32, copy=False) for name in used}


def _timm_name(name: str) -> str:
    for pattern, replacement in _RENAMINGS:
        name = re.sub(pattern, replacement, name)
    return name


class _ResNetBuilder:
    """Each method adds the nodes of a module, by timm's name for it, and names their output."""

    def __init__(self, weights: dict[str, Floats]) -> None:
        self._unused = weights
        self._writer = GraphWriter("resnet")
        first = weights.get("conv1.0.weight", weights.get("conv1.weight"))
        self._node, self._channels = self._writer.add, 3 if first is None else first.shape[1]
        """Of what the next convolution reads."""
        self._writer.input("picture", [1, self._channels, "height", "width"])

    def numbered(self, pattern: str, first: int) -> Iterator[int]:
        return itertools.takewhile(lambda n: self._has(pattern.format(n)), itertools.count(first))

    def stem(self) -> str:
        deep = [("conv1.0", "conv1.1"), ("conv1.3", "conv1.4"), ("conv1.6", "bn1")]
        tensor, stride = "picture", 2
        for conv, norm in deep if self._has("conv1.0") else [("conv1", "bn1")]:
            tensor = self._norm(norm, self._conv(conv, tensor, stride))
            tensor, stride = self._node("Relu", tensor), 1
        window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
        return self._node("MaxPool", tensor, **window)

    def block(self, name: str, below: str, stride: int, strides_early: bool) -> str:
        depth = 3 if self._has(f"{name}.conv3") else 2
        strided = 1 if depth == 2 or strides_early else 2
        tensor, channels = below, self._channels
        for step in range(1, depth + 1):
            tensor = self._conv(f"{name}.conv{step}", tensor, stride if step == strided else 1)
            tensor = self._norm(f"{name}.bn{step}", tensor)
            if step < depth:
                tensor = self._node("Relu", tensor)
        if self._has(f"{name}.se.fc1"):
            tensor = self._gate(f"{name}.se", tensor)
        self._channels = channels
        shortcut = self._shortcut(f"{name}.downsample", below, stride)
        return self._node("Relu", self._node("Add", tensor, shortcut))

    def classifier(self, tensor: str) -> onnx.ModelProto:
        if not self._has("fc"):
            raise GraphError("is no classifier: its weights end at the features, with no classes")
        weights, biases = self._take("fc", "weight", "bias")
        tensor = self._node("Flatten", self._node("GlobalAveragePool", tensor))
        self._node("Gemm", tensor, weights, biases, transB=1)
        if self._unused:
            raise GraphError(f"has weights that no ResNet uses ({min(self._unused)}); {_EXPORT}")
        proto = self._writer.proto([])
        proto.graph.node[-1].output[0] = "logits"
        logits = helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, len(biases)])
        proto.graph.output.append(logits)
        proto.opset_import[0].version, proto.ir_version = _OPSET, _IR_VERSION
        return proto

    def _shortcut(self, name: str, tensor: str, stride: int) -> str:
        if self._has(f"{name}.0"):
            return self._norm(f"{name}.1", self._conv(f"{name}.0", tensor, stride))
        if not self._has(f"{name}.1"):
            return tensor
        if stride > 1:  # The "d" and "t" variants average, where the others skip.
            window = {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}
            tensor = self._node("AveragePool", tensor, **window)
        return self._norm(f"{name}.2", self._conv(f"{name}.1", tensor))

    def _gate(self, name: str, signal: str) -> str:
        tensor = self._node("GlobalAveragePool", signal)
        tensor = self._node("Relu", self._conv(f"{name}.fc1", tensor))
        tensor = self._node("Sigmoid", self._conv(f"{name}.fc2", tensor))
        return self._node("Mul", signal, tensor)

    def _conv(self, name: str, below: str, stride: int = 1) -> str:
        parts = ("weight", "bias") if f"{name}.bias" in self._unused else ("weight",)
        numbers = self._take(name, *parts)
        shape = numbers[0].shape
        if len(shape) != 4 or 0 in shape or self._channels % shape[1]:
            raise GraphError(f"has weights of a shape that fits no ResNet ({name}: {shape})")
        pads, groups = [side // 2 for side in shape[2:]] * 2, self._channels // shape[1]
        window = {"kernel_shape": shape[2:], "strides": [stride] * 2, "pads": pads}
        self._channels = shape[0]
        return self._node("Conv", below, *numbers, group=groups, **window)

    def _norm(self, name: str, below: str) -> str:
        numbers = self._take(name, "weight", "bias", "running_mean", "running_var")
        return self._node("BatchNormalization", below, *numbers)

    def _has(self, module: str) -> bool:
        return f"{module}.weight" in self._unused

    def _take(self, module: str, *parts: str) -> list[Floats]:
        try:
            return [self._unused.pop(f"{module}.{part}") for part in parts]
        except KeyError as error:
            raise GraphError(f"is missing weights: a ResNet needs {error.args[0]}") from error
