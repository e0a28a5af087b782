"""Drawn photos whose objects are known, and a DINOv2 of tiny random weights."""

import json

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

from core.imaging.pictures import picture_from_array

CONFIG = {
    "model_type": "dinov2",
    "hidden_size": 8,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "layer_norm_eps": 1e-6,
}
RED, YELLOW = (200, 40, 30), (240, 220, 40)


def disc(x=0.5, y=0.5, radius=0.25, size=(160, 120)):
    rows, columns = np.indices(size[::-1]) + 0.5
    return np.hypot(columns - x * size[0], rows - y * size[1]) < radius * size[1]


def on_grass(*things, seed=0, size=(160, 120)):
    """RGB pixels. Each thing is (mask, colour)."""
    pixels = np.random.default_rng(seed).normal((60, 130, 70), 4, (*size[::-1], 3))
    for mask, colour in things:
        pixels[mask] = colour
    return pixels.astype(np.uint8)


def photo(*things):
    return picture_from_array(on_grass(*things), "photo")


def save(path, *things, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(on_grass(*things, seed=seed)).save(path)
    return path


def overlap(found, truth):
    """Of a mask, or an outline."""
    if not isinstance(found, np.ndarray):
        found = found.rasterise(*truth.shape[::-1])
    return (found & truth).sum() / (found | truth).sum()


def write_model(folder, seed=0):
    """Returns the tensors."""
    shapes = {
        "embeddings.cls_token": (1, 1, 8),
        "embeddings.position_embeddings": (1, 1 + 5 * 5, 8),
    }
    weighted = {"embeddings.patch_embeddings.projection": (8, 3, 2, 2), "layernorm": (8,)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            weighted[f"{layer}.attention.{part}"] = (8, 8)
        weighted |= {f"{layer}.mlp.fc1": (16, 8), f"{layer}.mlp.fc2": (8, 16)}
        for number in (1, 2):
            weighted[f"{layer}.norm{number}"] = (8,)
            shapes[f"{layer}.layer_scale{number}.lambda1"] = (8,)
    for name, shape in weighted.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(seed)
    tensors = {name: rng.normal(0, 0.6, shape).astype(np.float32) for name, shape in shapes.items()}
    folder.mkdir(exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG), "utf-8")
    return tensors
