"""DINOv2 (Oquab et al., 2023) in onnxruntime, built from a hub model's config and safetensors."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, Floats
from core.base.errors import FileError

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class VisionTransformer:
    """Raises `FileError` for weights that are damaged or do not fit `config`."""

    def __init__(self, weights: Path, config: Mapping[str, Any]) -> None:
        from safetensors.numpy import load_file

        try:
            tensors = {
                key: np.asarray(each, np.float32) for key, each in load_file(weights).items()
            }
            self._projection = tensors["embeddings.patch_embeddings.projection.weight"]
            self._bias = tensors["embeddings.patch_embeddings.projection.bias"]
            places = tensors["embeddings.position_embeddings"][0]
            self._class_token = tensors["embeddings.cls_token"][0] + places[:1]
            self._places = places[1:].reshape(math.isqrt(len(places) - 1), -1, places.shape[1])
            self._encode = _Encoder(tensors, config).program()
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # Neither library's errors share a base.
            raise _damaged(weights, error) from error

    def run(self, rgb: Bytes, grid: tuple[int, int]) -> tuple[Floats, Floats]:
        """For a picture stretched to (rows, columns) of patches: the tokens (patch, channel), and
        the last layer's attention from the class token (head, patch)."""
        tokens, attention = self._encode({"tokens": self._embedded(rgb, *grid)})
        return tokens[1:], attention[:, 1:]

    def _embedded(self, rgb: Bytes, rows: int, columns: int) -> Floats:
        width, _, side, _ = self._projection.shape
        image = Image.fromarray(rgb).resize((columns * side, rows * side), Image.Resampling.BICUBIC)
        values = (np.asarray(image, np.float32) / 255 - _MEAN) / _DEVIATION
        patches = values.reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3)
        tokens = patches.reshape(rows * columns, -1) @ self._projection.reshape(width, -1).T
        known = len(self._places)
        places = _bicubic(known, columns) @ np.tensordot(_bicubic(known, rows), self._places, 1)
        return np.concatenate([self._class_token, tokens + self._bias + places.reshape(-1, width)])


def check_weights(path: Path) -> None:
    """Raise `FileError` for a file that is cut off or of another kind. Only its header is read."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            file.get_slice("embeddings.cls_token")
    except (SafetensorError, OSError) as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, error: Exception) -> FileError:
    return FileError(path, f"is damaged, or is not DINOv2 ({error}); delete it, and fetch it again")


def _bicubic(before: int, after: int) -> Floats:
    """(after, before) weights as in training: Keys's kernel with a = −0.75, and no smoothing."""
    centres = (np.arange(after) + 0.5) * before / after - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    x = np.abs(taps - centres[:, None])
    weights = np.where(x <= 1, (1.25 * x - 2.25) * x * x + 1, -0.75 * (x - 1) * (x - 2) ** 2)
    matrix = np.zeros((after, before), np.float32)
    np.add.at(matrix, (np.arange(after)[:, None], taps.clip(0, before - 1)), weights)
    return matrix


class _Encoder:
    """The ONNX graph of the blocks, for any number of tokens."""

    def __init__(self, tensors: Mapping[str, Floats], config: Mapping[str, Any]) -> None:
        from core.base.onnx_graphs import GraphWriter  # onnx is slow to import.

        self._tensors, self._config, self._writer = tensors, config, GraphWriter()
        self._node = self._writer.add

    def program(self) -> Callable[[Mapping[str, Floats]], list[Floats]]:
        tokens = attention = self._writer.input("tokens", (None, self._config["hidden_size"]))
        for layer in range(self._config["num_hidden_layers"]):
            tokens, attention = self._block(tokens, f"encoder.layer.{layer}")
        from_first = self._node("Gather", attention, np.array(0, np.int64), axis=1)
        program = self._writer.program([self._normalised(tokens, "layernorm"), from_first])
        program.session()  # Now, so that loading refuses weights that do not fit.
        return program

    def _block(self, tokens: str, name: str) -> tuple[str, str]:
        node, linear = self._node, self._linear
        mixed, attention = self._attend(self._normalised(tokens, f"{name}.norm1"), name)
        gain = self._tensors[f"{name}.layer_scale1.lambda1"]
        tokens = node("Add", tokens, linear(mixed, f"{name}.attention.output.dense", gain))
        hidden = node("Gelu", linear(self._normalised(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        gain = self._tensors[f"{name}.layer_scale2.lambda1"]
        return node("Add", tokens, linear(hidden, f"{name}.mlp.fc2", gain)), attention

    def _attend(self, tokens: str, name: str) -> tuple[str, str]:
        node, width = self._node, self._config["hidden_size"]
        heads = self._config["num_attention_heads"]

        def by_head(part: str, order: list[int], gain: float = 1.0) -> str:
            whole = self._linear(tokens, f"{name}.attention.attention.{part}", gain)
            shape = [-1, heads, width // heads]
            return node("Transpose", node("Reshape", whole, shape), perm=order)

        queries = by_head("query", [1, 0, 2], (width // heads) ** -0.5)
        attention = node("Softmax", node("MatMul", queries, by_head("key", [1, 2, 0])))
        mixed = node("MatMul", attention, by_head("value", [1, 0, 2]))
        joined = node("Transpose", mixed, perm=[1, 0, 2])
        return node("Reshape", joined, [-1, width]), attention

    def _linear(self, values: str, name: str, gain: Floats | float = 1.0) -> str:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        return self._node("Gemm", values, weight.T * gain, bias * gain)

    def _normalised(self, values: str, name: str) -> str:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        epsilon = float(self._config["layer_norm_eps"])
        return self._node("LayerNormalization", values, weight, bias, epsilon=epsilon)
