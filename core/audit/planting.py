"""Data sets with a planted shortcut, where the truth about the backgrounds is known."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from core.arrays import Bools, Floats
from core.audit.pasting import as_bytes, paste
from core.erasing import NETWORK_SIDE, blur
from core.files import atomic_write, make_folder
from core.masks import save_mask

Texture = Callable[[np.random.Generator], Floats]
"""Draws a background at network size, in [0, 1]."""

_DEVIATION = 0.15


def streaks(sigmas: tuple[float, float], rng: np.random.Generator) -> Floats:
    """White noise blurred by (x, y) pixels, on mid-grey."""
    noise = blur(rng.normal(size=(NETWORK_SIDE, NETWORK_SIDE)), sigmas)
    return _on_mid_grey(noise)


def slanted_streaks(rising: bool, rng: np.random.Generator) -> Floats:
    """As `streaks` by 8 and 1 pixels, along a diagonal."""
    down, across = np.meshgrid(*[np.fft.fftfreq(NETWORK_SIDE)] * 2, indexing="ij")
    along, athwart = (across - down, across + down) if rising else (across + down, across - down)
    gain = np.exp(-(np.pi**2) * ((8 * along) ** 2 + athwart**2))
    return _on_mid_grey(np.fft.ifft2(np.fft.fft2(rng.normal(size=gain.shape)) * gain).real)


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
