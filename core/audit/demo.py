"""A small data set of drawings with a planted shortcut, and a model that has fallen for it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from core.arrays import Bools, Floats
from core.audit.planting import plant, streaks
from core.erasing import NETWORK_SIDE
from core.errors import DatasetError, ModelFileError, PathLike
from core.files import content_hash
from core.images import open_picture
from core.locations import cache_folder
from core.model import Model
from core.progress import OnProgress, ignore_progress, tracked
from core.training.options import TrainingOptions
from core.training.pipeline import train

CACHE_NAME = "audit-demo-1"
"""Renumber this whenever the demo is drawn differently."""
_POSES = {"train": 3, "test": 2}
_KERNELS = 300
_LONGEST_SIDE = (140, 175)
_MOST_TURN = 8
_GROUNDS = (  # Blur by (x, y), and the darkest and lightest colour: carpet, then grass.
    ((8.0, 1.0), (30, 42, 72), (215, 228, 255)),
    ((1.0, 8.0), (10, 48, 14), (205, 250, 150)),
)


@dataclass(frozen=True, eq=False)
class Demo:
    pictures: Path
    masks: Path
    model: Model
    model_path: Path


def make_demo(
    drawings: PathLike,
    folder: PathLike | None = None,
    seed: int = 0,
    progress: OnProgress = ignore_progress,
) -> Demo:
    """Put the first class's cut-outs on carpet and the second's on grass, and train on half.

    `drawings` is a folder of files named `<class>-<number>.png`; none ends on both sides of the
    split. A demo that `folder` (by default in the cache) holds intact is used again.
    """
    root = cache_folder() / CACHE_NAME if folder is None else Path(folder)
    pictures, masks, model_file = root / "pictures", root / "masks", root / "demo.hmax"
    with suppress(ModelFileError, OSError):
        model = Model.load(model_file)
        if model.task().seed == seed and _is_intact(model, pictures, masks):
            return Demo(pictures, masks, model, model_file)
    by_class = _by_class(drawings)
    _draw(by_class, root, np.random.default_rng(seed), progress)
    options = TrainingOptions(kernels=_KERNELS, seed=seed)
    result = train(pictures, list(by_class), options, progress)
    model = result.model.with_task(replace(result.task, source="drawings with a planted shortcut"))
    model.save(model_file)
    return Demo(pictures, masks, model, model_file)


def _by_class(drawings: PathLike) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(Path(drawings).glob("*-*.png")):
        found.setdefault(path.stem.rpartition("-")[0], []).append(path)
    if len(found) != len(_GROUNDS) or min(map(len, found.values())) < 4:
        raise DatasetError(drawings, "the demo needs four or more drawings each of two classes")
    return found


def _is_intact(model: Model, pictures: Path, masks: Path) -> bool:
    return all(
        content_hash(pictures / entry.name) == entry.content_hash and (masks / entry.name).is_file()
        for entry in model.task().split
    )


def _draw(
    drawings: Mapping[str, Sequence[Path]],
    root: Path,
    rng: np.random.Generator,
    progress: OnProgress,
) -> None:
    jobs = [
        (f"{part}/{label}/{path.stem}{'abc'[pose]}.png", path, pose, ground)
        for (label, paths), ground in zip(drawings.items(), _GROUNDS, strict=True)
        for part, half in (("train", paths[: len(paths) // 2]), ("test", paths[len(paths) // 2 :]))
        for path in half
        for pose in range(_POSES[part])
    ]
    for name, path, pose, ground in tracked(jobs, "Drawing the demo", len(jobs), progress):
        sigmas, dark, light = ground
        background = (dark + streaks(sigmas, rng)[..., None] * np.subtract(light, dark)) / 255
        plant(root, name, *_posed(path, pose % 2 == 1, rng), background)


def _posed(path: Path, mirrored: bool, rng: np.random.Generator) -> tuple[Floats, Bools]:
    sprite = Image.fromarray(open_picture(path).rgba)
    longest = int(rng.integers(*_LONGEST_SIDE))
    sprite = ImageOps.contain(ImageOps.mirror(sprite) if mirrored else sprite, (longest, longest))
    turn = rng.uniform(-_MOST_TURN, _MOST_TURN)
    sprite = sprite.rotate(turn, Image.Resampling.BICUBIC, expand=True)
    left, top = (int(rng.integers(12, NETWORK_SIDE - side - 12)) for side in sprite.size)
    canvas = Image.new("RGBA", (NETWORK_SIDE, NETWORK_SIDE))
    canvas.paste(sprite, (left, top))
    pixels = np.asarray(canvas)
    return pixels[..., :3] / 255, pixels[..., 3] >= 128
