"""Models with a known shortcut. The demo is made once for all tests."""

import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from core.base.files import content_hash
from core.model.task import SplitEntry
from core.shortcuts.audit.planting import CACHE_NAME, make_demo
from core.shortcuts.audit.running import run_audit
from core.shortcuts.mending import mend
from core.training.classifier import SvmProblem
from explorer.bundled import resource_path
from tests.tiny import tiny_model

_folder = tempfile.TemporaryDirectory(prefix="hmax-demo-")


@cache
def demo():
    return make_demo(resource_path("variety"), Path(_folder.name) / CACHE_NAME)


@cache
def demo_audit():
    return run_audit(demo().pictures, demo().model, masks=demo().masks)


@cache
def demo_mending():
    return mend(demo_audit())


def copy_some(folder, count=5, part="test"):
    """`count` of the demo's pictures a class, as (pictures, masks) folders that may be changed."""
    for kind, source in (("pictures", demo().pictures), ("masks", demo().masks)):
        for label in ("chair", "dalmatian"):
            (folder / kind / label).mkdir(parents=True, exist_ok=True)
            for path in sorted((source / part / label).iterdir())[::2][:count]:
                shutil.copy(path, folder / kind / label)
    return folder / "pictures", folder / "masks"


def colour_shortcut(folder, model, count=10):
    """The model, trained on light and dark squares that stand on red and on green."""
    rng, split = np.random.default_rng(0), []
    mask = np.zeros((60, 80), np.uint8)
    mask[18:42, 28:52] = 255
    for label, thing, ground in (("chair", 200, (220, 30, 30)), ("dalmatian", 60, (30, 220, 30))):
        for number in range(count):
            blotches = np.kron(rng.normal(0, 14, (6, 8, 1)), np.ones((10, 10, 1)))
            pixels = (np.where(mask[..., None], thing, ground) + blotches).clip(0, 255)
            name = f"{label}/{number}.png"
            for kind, content in (("masks", mask), ("pictures", pixels.astype(np.uint8))):
                (folder / kind / label).mkdir(parents=True, exist_ok=True)
                Image.fromarray(content).save(path := folder / kind / name)
            split.append(SplitEntry(name, label, content_hash(path), number % 2 == 1))
    trained = [entry for entry in split if not entry.held_out]
    features = np.array([model.features(folder / "pictures" / entry.name) for entry in trained])
    task = SvmProblem.of(
        model.task().classes, features, [e.label for e in trained], bias=True
    ).task("tiny")
    return model.with_task(replace(task, split=tuple(split)))


@cache
def tiny_mending():
    """As `demo_mending`, at a fraction of the cost. The even pictures are the training ones."""
    folder = Path(_folder.name) / "tiny"
    model = colour_shortcut(folder, tiny_model(), 12)
    return mend(run_audit(folder / "pictures", model, masks=folder / "masks"))
