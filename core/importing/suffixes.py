"""The files that users bring to an import, apart from their formats, which are slow to load."""

import os
from pathlib import Path

PYTORCH_SUFFIXES = (".pt", ".pth", ".ckpt", ".pkl", ".bin")
TENSORFLOW_SUFFIXES = (".h5", ".hdf5", ".keras", ".tflite", ".pb")
NETWORK_SUFFIXES = (".onnx", ".safetensors", *PYTORCH_SUFFIXES, *TENSORFLOW_SUFFIXES)
"""The first is imported; the others are refused with a cure."""
USUAL_GRAPHS = ("model.onnx", "onnx/model.onnx")
"""In a pretrained model's folder, beside any quantised forms."""
LABEL_SUFFIXES = (".txt", ".json", ".csv", ".tsv", ".names", ".yaml", ".yml")


def is_network(path: Path) -> bool:
    """Whether this is a file that users take for a network, or a pretrained model's folder."""
    weights = (path / name for name in ("model.safetensors", *USUAL_GRAPHS))
    pretrained = os.path.isfile(path / "config.json") and any(map(os.path.isfile, weights))  # noqa: PTH113
    return path.suffix.lower() in NETWORK_SUFFIXES or pretrained
