"""Looks: differences of the whole picture, in colour, brightness, contrast or sharpness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np
from PIL import Image, ImageFilter

from core.base.arrays import Bytes, Floats
from core.base.geometry import Region
from core.imaging.pictures import as_bytes
from core.shortcuts.intervention import Candidate, Intervention, Photo, Twins

Trait = Literal["cast", "saturation", "brightness", "contrast", "sharpness"]
Measures = Mapping[Trait, Floats]

_NAMES: dict[Trait, tuple[str, str]] = {
    "saturation": ("Grey or faded colours", "Strong colours"),
    "brightness": ("A dark look", "A bright look"),
    "contrast": ("Low contrast", "High contrast"),
    "sharpness": ("A blurred look", "A sharp look"),
}
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")
_USUAL: dict[Trait, float] = {
    "saturation": -2.9,
    "brightness": -0.8,
    "contrast": -1.5,
    "sharpness": 9,
}
"""Of an ordinary photo, or for sharpness an ideal one."""
_CHROMA = np.array([[2, -1, -1], [0, 3**0.5, -(3**0.5)]], np.float32) / 6**0.5
"""Two axes at right angles to grey: toward red, and a quarter turn on, past yellow."""
_SIDE = 192
_LEAST_APART = 0.8
"""How often a picture of the class has more of the look than one of another."""
_LEAST_Z = 3.5
_LEAST_SHIFT = 0.03
_MOST_A_CLASS = 3


@lru_cache(maxsize=1)
def measures(photo: Photo) -> Measures:
    """Logarithms, but for the last two values of the cast."""
    small = np.asarray(Image.fromarray(photo.rgb).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    planes = np.moveaxis(small, 2, 0).astype(np.float32, order="C") / 255
    grey, means = planes.mean(axis=0), planes.mean(axis=(1, 2))
    fine, coarse = (_slopes(grey[None], step)[0] for step in (1, 4))
    return {
        # Edges show a gain on each colour, and means show what was added as well.
        "cast": np.concatenate([_CHROMA @ np.log(_slopes(planes, 2)), _CHROMA @ means]),
        "saturation": np.log([np.abs(planes - grey).mean() + 0.005]),
        "brightness": np.log([means.mean() + 0.01]),
        "contrast": np.log([grey.std() + 0.01]),
        "sharpness": np.log([fine / coarse]),
    }


def _slopes(planes: Floats, step: int) -> Floats:
    down, across = planes[:, step:] - planes[:, :-step], planes[..., step:] - planes[..., :-step]
    return np.asarray(np.abs(down).mean(axis=(1, 2)) + np.abs(across).mean(axis=(1, 2)) + 1e-4)


@dataclass(frozen=True, eq=False)
class LookShift(Intervention):
    """Its edit covers up nothing and leaves no seam, so the control is the photo itself."""

    kind = "look"

    trait: Trait
    shift: Floats
    """The class's usual measures, less the others'."""
    weights: Floats = field(repr=False)
    threshold: float = field(repr=False)
    """Of the weighted measures of a picture that has the look."""

    @property
    def name(self) -> str:
        if self.trait != "cast":
            return _NAMES[self.trait][int(self.shift[0] > 0)]
        turn = np.arctan2(self.shift[3], self.shift[2]) / (2 * np.pi)
        return f"A {_HUES[round(turn * len(_HUES)) % len(_HUES)]} colour cast"

    def place(self, photo: Photo) -> Region | None:
        return Region() if measures(photo)[self.trait] @ self.weights > self.threshold else None

    def twins(self, photo: Photo, rng: np.random.Generator) -> Twins | None:
        added = not self.shown_by(photo)
        twin = _shifted(photo, self.trait, self.shift if added else -self.shift)
        return None if twin is None else Twins(twin, photo.rgb, added)


def _shifted(photo: Photo, trait: Trait, shift: Floats) -> Bytes | None:
    """None where that would take what the photo has lost: colour, or detail."""
    rgb, gain = photo.rgb.astype(np.float32), np.exp(shift[0], dtype=np.float32)
    if trait == "cast":
        means = rgb.mean(axis=(0, 1))
        gained = (rgb - means) * np.exp(shift[:2] @ _CHROMA) + means
        return as_bytes(gained + 255 * shift[2:] @ _CHROMA)
    if trait == "sharpness":
        return _blurred(photo, shift[0]) if shift[0] < 0 else None
    if trait == "saturation":
        grey, now = rgb.mean(axis=2, keepdims=True), np.exp(measures(photo)[trait][0])
        lost = gain > 1 and now < 0.01
        return None if lost else as_bytes(grey + (rgb - grey) * max(now * gain - 0.005, 0) / now)
    centre = rgb.mean() if trait == "contrast" else 0
    return as_bytes(centre + (rgb - centre) * gain)


def _blurred(photo: Photo, fall: float) -> Bytes:
    wanted, image = measures(photo)["sharpness"][0] + fall, Image.fromarray(photo.rgb)
    low, high = 0.0, 4 * max(image.size) / _SIDE
    for _ in range(6):
        rgb = np.asarray(image.filter(ImageFilter.GaussianBlur(radius := (low + high) / 2)))
        sharper = measures(Photo(photo.sample, rgb))["sharpness"][0] > wanted
        low, high = (radius, high) if sharper else (low, radius)
    return rgb


def find_looks(
    label: str, own: Sequence[Measures], others: Sequence[Measures], only_two: bool
) -> list[Candidate]:
    """With `only_two` classes, each difference goes to the class that is the odder in it."""
    found = []
    for trait in own[0]:
        ours, theirs = (np.array([each[trait] for each in side]) for side in (own, others))
        if not only_two or _oddity(trait, ours) > _oddity(trait, theirs):
            found.append(_candidate(label, trait, ours, theirs))
    return sorted(filter(None, found), key=lambda each: -each.foreign)[:_MOST_A_CLASS]


def _oddity(trait: Trait, values: Floats) -> float:
    usual = np.median(values, axis=0)
    # Ordinary photos are a little warm, but their edges are grey.
    return float(np.linalg.norm(usual - _USUAL.get(trait, (0, 0, 0.04, 0.03))))


def _candidate(label: str, trait: Trait, own: Floats, others: Floats) -> Candidate | None:
    """Fisher's discriminant, judged by Mann and Whitney's test."""
    middles = np.median(own, axis=0), np.median(others, axis=0)
    shift, strays = middles[0] - middles[1], np.concatenate([own - middles[0], others - middles[1]])
    scatter = strays.T @ strays / len(strays)
    weights = np.linalg.solve(scatter + np.diag(0.2 * np.diag(scatter) + 1e-6), shift)
    ours, theirs = own @ weights, others @ weights
    apart = float((ours[:, None] > theirs).mean())
    z = (apart - 0.5) * (12 * len(ours) * len(theirs) / (len(strays) + 1)) ** 0.5
    if apart < _LEAST_APART or z < _LEAST_Z or np.linalg.norm(shift) < _LEAST_SHIFT:
        return None
    threshold = float(np.median(ours) + np.median(theirs)) / 2
    deviations = float(shift @ weights) ** 0.5  # Between the classes. It settles ties.
    foreign = 0.27 + 2 * (apart - _LEAST_APART) - 0.05 / deviations
    return Candidate(label, LookShift(trait, shift, weights, threshold), foreign)
