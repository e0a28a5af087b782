import math

import numpy as np
import pytest

from core.base.errors import FileError
from core.masks.automatic.transformer import VisionTransformer
from tests.core.masks.automatic.scenes import CONFIG, write_model


def keys_kernel(x, a=-0.75):
    x = abs(x)
    if x <= 1:
        return (a + 2) * x**3 - (a + 3) * x**2 + 1
    return a * (x**3 - 5 * x**2 + 8 * x - 4) if x < 2 else 0


def slow_tokens(w, rgb, rows, columns):
    values = (rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    places, name = w["embeddings.position_embeddings"][0], "embeddings.patch_embeddings.projection"
    tokens = [w["embeddings.cls_token"][0, 0] + places[0]]
    for row, column in np.ndindex(rows, columns):
        patch = values[2 * row : 2 * row + 2, 2 * column : 2 * column + 2]
        token = np.einsum("yxc,kcyx->k", patch, w[f"{name}.weight"]) + w[f"{name}.bias"]
        y, x = (row + 0.5) * 5 / rows - 0.5, (column + 0.5) * 5 / columns - 0.5
        for i, j in np.ndindex(9, 9):
            nearest = 1 + 5 * min(max(i - 2, 0), 4) + min(max(j - 2, 0), 4)
            token += keys_kernel(i - 2 - y) * keys_kernel(j - 2 - x) * places[nearest]
        tokens.append(token)
    return tokens


def slow_run(w, tokens):
    def linear(x, name):
        return w[f"{name}.weight"] @ x + w[f"{name}.bias"]

    def norm(x, name):
        return (x - x.mean()) / math.sqrt(x.var() + 1e-6) * w[f"{name}.weight"] + w[f"{name}.bias"]

    for layer in ("encoder.layer.0", "encoder.layer.1"):
        normed = [norm(token, f"{layer}.norm1") for token in tokens]
        queries, keys, values = (
            np.array([linear(x, f"{layer}.attention.attention.{part}") for x in normed])
            for part in ("query", "key", "value")
        )
        following, attention = [], []
        for token, query in zip(tokens, queries, strict=True):
            mixed = []
            for head in (slice(0, 4), slice(4, 8)):
                scores = np.exp(keys[:, head] @ query[head] / math.sqrt(4))
                attention.append(scores / scores.sum())
                mixed.extend(attention[-1] @ values[:, head])
            change = linear(np.array(mixed), f"{layer}.attention.output.dense")
            token = token + w[f"{layer}.layer_scale1.lambda1"] * change
            hidden = linear(norm(token, f"{layer}.norm2"), f"{layer}.mlp.fc1")
            hidden = np.array([x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in hidden])
            change = linear(hidden, f"{layer}.mlp.fc2")
            following.append(token + w[f"{layer}.layer_scale2.lambda1"] * change)
        tokens = following
    return [norm(token, "layernorm") for token in tokens[1:]], np.array(attention[:2])[:, 1:]


def test_the_graph_equals_a_slow_loop_on_any_grid(tmp_path):
    weights = write_model(tmp_path)
    transformer = VisionTransformer(tmp_path / "model.safetensors", CONFIG)
    for rows, columns in ((3, 7), (5, 2)):
        rgb = np.random.default_rng(1).integers(256, size=(2 * rows, 2 * columns, 3), dtype="u1")
        expected = slow_run(weights, slow_tokens(weights, rgb, rows, columns))
        for ours, slow in zip(transformer.run(rgb, (rows, columns)), expected, strict=True):
            np.testing.assert_allclose(ours, slow, atol=2e-4)


def test_weights_that_do_not_fit_are_named(tmp_path):
    write_model(tmp_path)
    path = tmp_path / "model.safetensors"
    with pytest.raises(FileError, match=r"model\.safetensors: is damaged"):
        VisionTransformer(path, CONFIG | {"num_hidden_layers": 3})
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(FileError, match=r"model\.safetensors: is damaged"):
        VisionTransformer(path, CONFIG)
