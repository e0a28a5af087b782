"""The usual ways to scale a picture for a network, and a user's choice of settings."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from core.base.errors import UsageError
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.resizing import Resizing
from core.model.network import Network

MOST_SIDE = 2048
"""Of a network's input, in pixels."""

ORDERS = ("lines", "numbers", "answers")
"""Of the classes: as a numbered list has them, as it numbers them, or as the check finds them."""

PRESETS = {
    "imagenet": Preprocessing(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)),
    "signed": Preprocessing(mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5)),
    "unit": Preprocessing(),
    "bytes": Preprocessing(scale=255.0),
    "caffe": Preprocessing(mean=(123.68, 116.779, 103.939), scale=255.0, bgr=True),
}
"""In the order in which they win a tie: a network bears too little contrast, but not too much."""
PRESET_HINTS = {
    "imagenet": "ImageNet's mean and deviation",
    "unit": "0 to 1",
    "signed": "−1 to 1",
    "bytes": "0 to 255",
    "caffe": "0 to 255, less ImageNet's mean",
}


@dataclass(frozen=True)
class Choices:
    """What a user says of a network, over its own files. None leaves a setting to those.

    Raises `UsageError` at once, rather than after a download.
    """

    preset: str | None = None
    mean: Sequence[float] | None = None
    """Without a preset, `mean` and `std` say all: on the scale of 0 to 255 if any is above 1."""
    std: Sequence[float] | None = None
    bgr: bool | None = None
    size: tuple[int, int] | None = None
    crop: float | None = None
    stretch: bool = False
    filter: str | None = None
    output: str | None = None
    multi_label: bool = False
    order: str | None = None

    def __post_init__(self) -> None:
        for name, known in (("preset", PRESETS), ("order", ORDERS)):
            if (given := getattr(self, name)) not in (None, *known):
                raise UsageError(f"there is no {name} {given!r}; choose from {', '.join(known)}")
        if self.stretch and self.crop is not None:
            raise UsageError("a picture is either stretched or cropped, not both")
        self.applied(Preprocessing(size=self.size))

    @property
    def scales(self) -> bool:
        return any(each is not None for each in (self.preset, self.mean, self.std))

    @property
    def frames(self) -> bool:
        return self.stretch or self.crop is not None

    def applied(self, base: Preprocessing) -> Preprocessing:
        given: dict[str, Any] = {
            name: three(values)
            for name, values in (("mean", self.mean), ("std", self.std))
            if values is not None
        }
        if self.scales:
            large = any(max(values) > 1 for values in given.values())
            preset = PRESETS[self.preset or ("bytes" if large else "unit")]
            base = replace(with_scaling(base, preset), bgr=base.bgr or preset.bgr, **given)
            if max(base.mean) > base.scale:
                raise UsageError(
                    f"the preset {self.preset!r} has values from 0 to 1, so a mean of "
                    f"{max(base.mean):g} cannot be meant; leave the preset out"
                )
        if self.filter is not None:
            base = replace(base, resizing=replace(base.resizing or Resizing(), filter=self.filter))
        crop = self.crop if self.frames else base.crop
        return replace(base, bgr=base.bgr if self.bgr is None else self.bgr, crop=crop)


def with_scaling(base: Preprocessing, scaling: Preprocessing) -> Preprocessing:
    """The size, crop and filter of `base`, with another's values and order of the colours."""
    return replace(scaling, size=base.size, crop=base.crop, resizing=base.resizing)


def preset_name(preprocessing: Preprocessing) -> str | None:
    """The preset that scales alike, whatever the order of the colours."""
    for name, preset in PRESETS.items():
        if np.allclose(_numbers(preset), _numbers(preprocessing), rtol=1e-4):
            return name
    return None


def describe_scaling(preprocessing: Preprocessing, channels: int) -> str:
    """Such as "bytes, BGR"."""
    mean, std = (" ".join(f"{value:g}" for value in part) for part in astuple(preprocessing)[:2])
    name = preset_name(preprocessing) or f"0 to {preprocessing.scale:g}, mean {mean}, std {std}"
    return name if channels == 1 else f"{name}, {'BGR' if preprocessing.bgr else 'RGB'}"


def describe_framing(preprocessing: Preprocessing) -> str:
    """Such as "central 88%"."""
    crop = preprocessing.crop
    return "stretched" if crop is None else "centre" if crop == 1 else f"central {crop:.0%}"


def input_words(network: Network) -> str:
    """What it is shown: the size and, if it was imported, the framing and the scaling."""
    spec, used = network.input, getattr(network, "preprocessing", None)
    how = used and f", {describe_framing(used)}; {describe_scaling(used, spec.channels)}"
    return spec.describe() + (how or "")


def three(values: Any) -> Any:
    """A grey network has one of each."""
    numbers = np.atleast_1d(values).tolist()
    return tuple(numbers * 3 if len(numbers) == 1 else numbers)


def _numbers(preprocessing: Preprocessing) -> list[float]:
    return [value / preprocessing.scale for value in (*preprocessing.mean, *preprocessing.std)]
