"""The files that users bring to an import, apart from their formats, which are slow to load."""

import os
from pathlib import Path

PYTORCH_SUFFIXES = (".pt", ".pth", ".ckpt", ".pkl", ".bin")
TENSORFLOW_SUFFIXES = (".h5", ".hdf5", ".keras", ".tflite", ".pb")
NETWORK_SUFFIXES = (".onnx", ".safetensors", *PYTORCH_SUFFIXES, *TENSORFLOW_SUFFIXES)
"""The first is imported; the others are refused with a cure."""
LABEL_SUFFIXES = (".txt", ".json", ".csv", ".tsv", ".names")


def is_network(path: Path) -> bool:
    """Whether this is a file that users take for a network, or a pretrained model's folder."""
    files = (path / "config.json", path / "model.safetensors")
    return path.suffix.lower() in NETWORK_SUFFIXES or all(map(os.path.isfile, files))
