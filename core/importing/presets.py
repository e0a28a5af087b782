"""The usual ways to scale a picture for a network, and reading which one its files ask for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from core.base.errors import UsageError
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.input_spec import InputSpec

MOST_SIDE = 2048
"""Of a network's input, in pixels."""

PRESETS = {
    "imagenet": Preprocessing(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)),
    "unit": Preprocessing(),
    "signed": Preprocessing(mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5)),
    "bytes": Preprocessing(scale=255.0),
    "caffe": Preprocessing(mean=(123.68, 116.779, 103.939), scale=255.0, bgr=True),
}
PRESET_HINTS = {
    "imagenet": "ImageNet's mean and deviation",
    "unit": "0 to 1",
    "signed": "−1 to 1",
    "bytes": "0 to 255",
    "caffe": "0 to 255, less ImageNet's mean",
}

_PIXEL_RANGES = {
    "nominalrange_0_255": PRESETS["bytes"],
    "normalized_0_1": PRESETS["unit"],
    "normalized_1_1": PRESETS["signed"],
    "nominalrange_16_235": Preprocessing(mean=(-16, -16, -16), scale=219.0),
}


def adjusted(
    base: Preprocessing,
    preset: str | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    bgr: bool | None = None,
) -> Preprocessing:
    """`base` with a user's choices in place of its own. Its size and crop stay.

    Without a preset, `mean` and `std` say all: they are on the scale of 0 to 255 if any is above 1.
    """
    if preset is not None:
        if preset not in PRESETS:
            raise UsageError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        bgr = base.bgr or PRESETS[preset].bgr if bgr is None else bgr
        base = replace(PRESETS[preset], size=base.size, crop=base.crop)
    given: dict[str, Any] = {
        name: _three(values)
        for name, values in (("mean", mean), ("std", std))
        if values is not None
    }
    if given and preset is None:
        scale = 255.0 if max(map(max, given.values())) > 1 else 1.0
        given = {"mean": (0, 0, 0), "std": (1, 1, 1), "scale": scale} | given
    result = replace(base, bgr=base.bgr if bgr is None else bgr, **given)
    if max(result.mean) > result.scale:
        raise UsageError(
            f"the preset {preset!r} has values from 0 to 1, so a mean of {max(result.mean):g} "
            "cannot be meant; leave the preset out"
        )
    return result


def check_settings(
    preset: str | None,
    mean: Sequence[float] | None,
    std: Sequence[float] | None,
    size: tuple[int, int] | None,
    crop: float | None,
) -> None:
    """Raise `UsageError` now, rather than after a download."""
    adjusted(Preprocessing(size=size, crop=crop), preset, mean, std)
    InputSpec(1, 1, crop=crop)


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


def from_metadata(entries: Mapping[str, str]) -> Preprocessing | None:
    """What an ONNX file says in the standard's image metadata."""
    lower = {key.lower(): value.lower() for key, value in entries.items()}
    stated = _PIXEL_RANGES.get(lower.get("image.nominalpixelrange", ""))
    if "image.bitmappixelformat" not in lower:
        return stated
    bgr = lower["image.bitmappixelformat"].startswith("bgr")
    return replace(stated or PRESETS["bytes"], bgr=bgr)


def from_timm(config: Mapping[str, Any]) -> Preprocessing | None:
    """What timm's `pretrained_cfg` says, at the training size and without its crop."""
    if not {"mean", "std"} <= config.keys():
        return None
    size = config.get("input_size")
    return Preprocessing(_three(config["mean"]), _three(config["std"]), size=size and size[-2:])


def from_processor(config: Mapping[str, Any]) -> Preprocessing | None:
    """What transformers' preprocessor_config.json says, without its crop."""
    size = config.get("crop_size") if config.get("do_center_crop") else config.get("size")
    if isinstance(size, Mapping):
        size = size.get("shortest_edge") or (size["height"], size["width"])
    scale = 255 * (config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1)
    plain = Preprocessing(
        scale=1.0 if math.isclose(scale, 1) else float(scale),
        bgr=bool(config.get("do_flip_channel_order")),
        size=(size, size) if isinstance(size, int) else size,
    )
    if config.get("rescale_offset") or config.get("include_top"):  # Further steps, of one family.
        return None
    if not config.get("do_normalize", "image_mean" in config):
        return plain
    return replace(plain, mean=_three(config["image_mean"]), std=_three(config["image_std"]))


def _three(values: Any) -> Any:
    """A grey network has one of each."""
    numbers = np.atleast_1d(values).tolist()
    return tuple(numbers * 3 if len(numbers) == 1 else numbers)


def _numbers(preprocessing: Preprocessing) -> list[float]:
    return [value / preprocessing.scale for value in (*preprocessing.mean, *preprocessing.std)]
