"""How often an imported network's top answer differs from that of its owner's own pipeline.

`python -m tests.benchmarks.owner_figures FOLDER [--keras PYTHON] [--ultralytics PYTHON] [NAME ...]`
needs the extra `torch`. The two options name environments with Keras, TensorFlow and tf2onnx, and
with Ultralytics and timm. The owners' answers are kept in FOLDER.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import core
from core.data import hub
from tests.benchmarks.harness import Row, caltech_folder, print_table

PHOTOS = 150
RESNET = "timm/resnet18.a1_in1k"
HUB_MODELS = (
    RESNET,
    "microsoft/resnet-50",
    "timm/mobilenetv3_small_100.lamb_in1k",
    "timm/efficientnet_b0.ra_in1k",
    "timm/convnext_tiny.fb_in1k",
    "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k",
    "microsoft/swin-tiny-patch4-window7-224",
    "google/vit-base-patch16-224",
)


def photos():
    """Half from Caltech101, and half from BAR, whose scenes leave ImageNet's classes in doubt."""
    for folder in (caltech_folder(), caltech_folder().parents[1] / "bar"):
        found = sorted(folder.rglob("*.jpg"))
        yield from (found[n * len(found) // (PHOTOS // 2)] for n in range(PHOTOS // 2))


def owners_answers(python, library, name, folder):
    if not (folder / "answers.json").exists():
        (folder / "photos").mkdir(parents=True, exist_ok=True)
        for number, path in enumerate(photos()):
            shutil.copy(path, folder / f"photos/{number:03}.jpg")
        if library == "keras":
            files = hub.model_folder(name, [hub.CONFIG, hub.WEIGHTS])
            np.savez(name := folder / "weights.npz", **load_file(files / hub.WEIGHTS))
        script = Path(__file__).with_name("owners.py")
        subprocess.run([python, "-P", script, library, name, folder], check=True)
    return np.array(json.loads((folder / "answers.json").read_text("utf-8")))


def row(title, python, library, name, folder):
    theirs = owners_answers(python, library, name, folder)
    model = core.import_network(folder / "net.onnx" if title != name else name)
    paths = sorted((folder / "photos").iterdir())
    ours = np.array([list(model.predict(path).probabilities.values()) for path in paths])
    differing = int((ours.argmax(axis=1) != theirs.argmax(axis=1)).sum())
    note = f"probabilities within {np.abs(ours - theirs).max():.1g}"
    return Row(title, differing, 1, 0, f"of {len(paths)}", note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=HUB_MODELS)
    parser.add_argument("--keras")
    parser.add_argument("--ultralytics")
    options = parser.parse_intermixed_args()
    work = [(each, getattr(options, each), each, RESNET) for each in ("keras", "ultralytics")]
    for name in options.names:
        work.append((name, sys.executable, "timm" if "timm/" in name else "transformers", name))
    return print_table(
        [row(*each, options.folder / each[0].replace("/", "--")) for each in work if each[1]]
    )


if __name__ == "__main__":
    sys.exit(main())
