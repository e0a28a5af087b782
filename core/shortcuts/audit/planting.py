"""Data sets with a planted shortcut, where the truth about the backgrounds is known."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from core.base.arrays import Bools, Bytes, Floats
from core.base.errors import DatasetError, ModelFileError, PathLike
from core.base.files import atomic_write, content_hash, make_folder
from core.base.folders import cache_folder
from core.base.progress import OnProgress, ignore_progress, tracked
from core.imaging.erasing import blur
from core.imaging.input_spec import REFERENCE_SIDE
from core.imaging.pictures import as_bytes, open_picture
from core.masks.files import save_mask
from core.model.model import Model
from core.shortcuts.audit.backgrounds import paste
from core.training.options import TrainingOptions
from core.training.pipeline import train

Texture = Callable[[np.random.Generator], Floats]
"""Draws a background at network size, in [0, 1]."""

_DEVIATION = 0.15

CACHE_NAME = "audit-demo-1"
"""Renumber this whenever the demo is drawn differently."""
_POSES = {"train": 3, "test": 2}
_STAMPED_POSES = ((1, True), (0, True), (1, True), (0, False))
"""The first class's ground in each pose, and whether it is stamped: either alone gives it away."""
_STAMP_SIDE, _STAMP_MARGINS, _STAMP_INK = 96, (2, 14), "#a3142b"
_KERNELS = 300
_LONGEST_SIDE, _BESIDE_STAMP = (140, 175), (110, 140)
_MOST_TURN = 8
_GROUNDS = (  # Blur by (x, y), and the darkest and lightest colour: carpet, then grass.
    ((8.0, 1.0), (30, 42, 72), (215, 228, 255)),
    ((1.0, 8.0), (10, 48, 14), (205, 250, 150)),
)


def streaks(sigmas: tuple[float, float], rng: np.random.Generator) -> Floats:
    """White noise blurred by (x, y) pixels, on mid-grey."""
    noise = blur(rng.normal(size=(REFERENCE_SIDE, REFERENCE_SIDE)), sigmas)
    return _on_mid_grey(noise)


def slanted_streaks(rising: bool, rng: np.random.Generator) -> Floats:
    """As `streaks` by 8 and 1 pixels, along a diagonal."""
    down, across = np.meshgrid(*[np.fft.fftfreq(REFERENCE_SIDE)] * 2, indexing="ij")
    along, athwart = (across - down, across + down) if rising else (across + down, across - down)
    gain = np.exp(-(np.pi**2) * ((8 * along) ** 2 + athwart**2))
    return _on_mid_grey(np.fft.ifft2(np.fft.fft2(rng.normal(size=gain.shape)) * gain).real)


def ground(number: int, rng: np.random.Generator) -> Floats:
    """The demo's carpet (0) or grass (1), as RGB."""
    sigmas, dark, light = _GROUNDS[number]
    return np.asarray(dark + streaks(sigmas, rng)[..., None] * np.subtract(light, dark)) / 255


def stamp(side: int) -> Bytes:
    """The demo's seal, as RGBA."""
    middle = 2 * side  # Drawn large and then shrunk, for smooth edges.
    seal = Image.new("RGBA", (2 * middle, 2 * middle))
    pen = ImageDraw.Draw(seal)

    def star(points: int, *radii: float) -> None:
        turns = np.exp(1j * np.pi * (np.arange(2 * points) / points - 0.5))
        corners = middle * (1 + 1j + np.resize(radii, 2 * points) * turns)
        pen.polygon([(each.real, each.imag) for each in corners], _STAMP_INK)

    star(20, 1, 0.86)
    for radius, colour in ((0.76, "white"), (0.68, _STAMP_INK), (0.6, "white")):
        pen.circle((middle, middle), radius * middle, colour)
    star(5, 0.56, 0.22)
    return np.asarray(seal.resize((side, side), Image.Resampling.LANCZOS))


def plant(root: Path, name: str, image: Floats, mask: Bools, background: Floats) -> None:
    """Write the object on its background as `root`/pictures/`name`, and `root`/masks/`name`."""
    picture, mask_file = root / "pictures" / name, root / "masks" / name
    make_folder(picture.parent)
    make_folder(mask_file.parent)
    with atomic_write(picture) as file:
        pixels = as_bytes(255 * paste(image, mask, background))
        Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    save_mask(mask, mask_file)


def _on_mid_grey(noise: Floats) -> Floats:
    return np.asarray(0.5 + noise * _DEVIATION / noise.std()).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Demo:
    pictures: Path
    masks: Path
    model: Model
    model_path: Path


def make_demo(
    drawings: PathLike,
    folder: PathLike | None = None,
    progress: OnProgress = ignore_progress,
    stamped: bool = False,
) -> Demo:
    """Put the first class's cut-outs on carpet and the second's on grass, and train on half.

    `drawings` is a folder of files named `<class>-<number>.png`; none ends on both sides of the
    split. A demo that `folder` (by default in the cache) holds intact is used again. If it
    is `stamped`, most of the first class bear a stamp, and half of it stands on grass.
    """
    root = cache_folder() / (CACHE_NAME + "-stamped" * stamped) if folder is None else Path(folder)
    pictures, masks, model_file = root / "pictures", root / "masks", root / "demo.hmax"
    with suppress(ModelFileError, OSError):
        model = Model.load(model_file)
        if _is_intact(model, pictures, masks):
            return Demo(pictures, masks, model, model_file)
    by_class: dict[str, list[Path]] = {}
    for path in sorted(Path(drawings).glob("*-*.png")):
        by_class.setdefault(path.stem.rpartition("-")[0], []).append(path)
    if len(by_class) != len(_GROUNDS) or min(map(len, by_class.values())) < 4:
        raise DatasetError(drawings, "the demo needs four or more drawings each of two classes")
    _draw(by_class, root, stamped, progress)
    options = TrainingOptions(kernels=_KERNELS * (1 + stamped))
    result = train(pictures, list(by_class), options, progress)
    model = result.model.with_task(replace(result.task, source="drawings with a planted shortcut"))
    model.save(model_file)
    return Demo(pictures, masks, model, model_file)


def _is_intact(model: Model, pictures: Path, masks: Path) -> bool:
    return all(
        content_hash(pictures / entry.name) == entry.content_hash and (masks / entry.name).is_file()
        for entry in model.task().split
    )


def _draw(drawings: dict[str, list[Path]], root: Path, stamped: bool, progress: OnProgress) -> None:
    rng = np.random.default_rng(0)
    jobs = [
        (f"{part}/{label}/{path.stem}{'abcd'[pose]}.png", path, pose, number)
        for number, (label, paths) in enumerate(drawings.items())
        for part, half in (("train", paths[: len(paths) // 2]), ("test", paths[len(paths) // 2 :]))
        for path in half
        for pose in range(len(_STAMPED_POSES) if stamped else _POSES[part])
    ]
    for name, path, pose, number in tracked(jobs, "Drawing the demo", len(jobs), progress):
        place, marked = _STAMPED_POSES[pose] if stamped and number == 0 else (number, False)
        background = ground(place, rng)
        image, mask = _posed(path, pose % 2 == 1, _BESIDE_STAMP if stamped else _LONGEST_SIDE, rng)
        if marked:
            image = background = _with_stamp(paste(image, mask, background), mask, rng)
        plant(root, name, image, mask, background)


def _with_stamp(image: Floats, mask: Bools, rng: np.random.Generator) -> Floats:
    """In the corner where it hides the least of the object."""
    margin = rng.integers(*_STAMP_MARGINS)
    sides = slice(margin, margin + _STAMP_SIDE), slice(-margin - _STAMP_SIDE, -margin)
    corner = min(product(sides, sides), key=lambda each: mask[each].sum())
    seal = stamp(_STAMP_SIDE) / 255
    image[corner] += seal[..., 3:] * (seal[..., :3] - image[corner])
    return image


def _posed(
    path: Path, mirrored: bool, sides: tuple[int, int], rng: np.random.Generator
) -> tuple[Floats, Bools]:
    sprite = Image.fromarray(open_picture(path).rgba)
    longest = int(rng.integers(*sides))
    sprite = ImageOps.contain(ImageOps.mirror(sprite) if mirrored else sprite, (longest, longest))
    turn = rng.uniform(-_MOST_TURN, _MOST_TURN)
    sprite = sprite.rotate(turn, Image.Resampling.BICUBIC, expand=True)
    left, top = (int(rng.integers(12, REFERENCE_SIDE - side - 12)) for side in sprite.size)
    canvas = Image.new("RGBA", (REFERENCE_SIDE, REFERENCE_SIDE))
    canvas.paste(sprite, (left, top))
    pixels = np.asarray(canvas)
    return pixels[..., :3] / 255, pixels[..., 3] >= 128
