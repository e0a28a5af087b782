"""What a network's configs and metadata state: how to prepare a picture, and the classes."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import onnx

from core.families.onnx.metadata import read_metadata
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError
from core.imaging.resizing import Resizing
from core.importing.class_names import stated_class_names
from core.importing.presets import PRESETS, three

Config = Mapping[str, Any]

_PIXEL_RANGES = {
    "nominalrange_0_255": PRESETS["bytes"],
    "normalized_0_1": PRESETS["unit"],
    "normalized_1_1": PRESETS["signed"],
    "nominalrange_16_235": Preprocessing(mean=(-16, -16, -16), scale=219.0),
}
_PILLOW_FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")
_PADS = "pad pictures"

# transformers' processors, by the models that use them and by what they do where a file is silent.
_USED_BY = {
    "ViT": ("vit", "swin", "swiftformer", "dinat", "ijepa"),
    "ConvNext": ("convnext", "regnet", "cvt"),
    "Bit": ("bit", "dinov2", "focalnet", "hiera", "clip"),
    "MobileNetV": ("mobilenet",),
    **{
        kind: (kind.lower(),)
        for kind in ("DeiT", "EfficientNet", "Levit", "MobileViT", "PoolFormer", "Segformer")
    },
}
_BY_SHORTER_SIDE = ("Bit", "CLIP", "Levit", "MobileNetV", "MobileViT", "PoolFormer")
_CROPPING = (*_BY_SHORTER_SIDE, "DeiT")
_BILINEAR = ("ViT", "MobileNetV", "Segformer")
_CROP_FRACTIONS = {"ConvNext": 0.875, "Levit": 0.875, "PoolFormer": 0.9}
_CONVNEXT_STRETCHES_FROM = 384


class Framing(NamedTuple):
    crop: float | None
    resizing: Resizing | None


@dataclass(frozen=True)
class Stated:
    """Each part is None where nothing is said of it."""

    scaling: Preprocessing | None = None
    """Only its values and the order of its colours count."""
    size: tuple[int, int] | None = None
    framing: Framing | str | None = None
    """A text says what is asked for that cannot be done here."""
    labels: tuple[str, ...] | None = None
    class_count: int | None = None
    multi_label: bool | None = None
    temperature: float | None = None
    """Only our own exports state one."""

    def __or__(self, other: "Stated") -> "Stated":
        """With `other` filling the gaps."""
        gaps = (each.name for each in fields(self) if getattr(self, each.name) is None)
        return replace(self, **{name: getattr(other, name) for name in gaps})


def from_configs(config: Config, processor: Config) -> Stated:
    """Of timm's or transformers' config.json, and the latter's preprocessor_config.json."""
    with _sensible():
        if config.get("problem_type") == "regression":
            raise GraphError("is no classifier: its config says that it predicts a quantity")
        timm = config.get("pretrained_cfg", config if "architecture" in config else {})
        classes = Stated(
            labels=stated_class_names(config) or stated_class_names(timm),
            class_count=config.get("num_classes") or len(config.get("id2label") or ()) or None,
            multi_label=config.get("problem_type") == "multi_label_classification" or None,
        )
        usual = Stated(size=_size(config["image_size"])) if "image_size" in config else Stated()
        processed = _from_processor(processor, str(config.get("model_type")))
        return classes | _from_timm(timm) | processed | usual


def from_metadata(proto: onnx.ModelProto, more: Config) -> Stated:
    """Ours, Ultralytics', Custom Vision's, or the standard's. `more` lay beside the file."""
    if own := read_metadata(proto):
        wanted = own.preprocessing
        framing = Framing(wanted.crop, wanted.resizing)
        return Stated(
            wanted, wanted.size, framing, own.classes, None, own.multi_label, own.temperature
        )
    pairs = [*more.items(), *((entry.key, entry.value) for entry in proto.metadata_props)]
    entries = {key.lower(): str(value) for key, value in pairs}
    with _sensible():
        named = Stated(labels=stated_class_names(entries))
        return named | _from_ultralytics(entries) | _from_image_metadata(entries)


def _from_timm(config: Config) -> Stated:
    if not {"mean", "std"} <= config.keys():
        return Stated()
    mode, crop = config.get("crop_mode"), float(config.get("crop_pct") or 0.875)
    resizing = Resizing(config.get("interpolation") or "bicubic", squash=mode == "squash")
    return Stated(
        Preprocessing(three(config["mean"]), three(config["std"])),
        _size(config["input_size"][-2:]) if config.get("input_size") else None,
        _PADS if mode == "border" else _framing(crop, resizing),
    )


def _from_processor(config: Config, model_type: str) -> Stated:
    if not config:
        return Stated()
    given = {key: value for key, value in config.items() if value is not None}
    usual = next((k for k, types in _USED_BY.items() if model_type.startswith(types)), "")
    kind = str(given.get("image_processor_type") or given.get("feature_extractor_type", usual))
    return Stated(_processor_scaling(given, kind)) | _processor_framing(given, kind)


def _processor_scaling(config: Config, kind: str) -> Preprocessing | None:
    mobile = kind.startswith("MobileViT")
    scale = 255 * (config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1)
    mean, std = (0.0,) * 3, (1.0,) * 3
    if config.get("do_normalize", True) and not mobile:
        if not {"image_mean", "image_std"} <= config.keys():
            return None
        mean, std = three(config["image_mean"]), three(config["image_std"])
    if config.get("include_top", kind.startswith("EfficientNet")):  # It divides a second time.
        std = tuple(a * b for a, b in zip(std, three(config["image_std"]), strict=True))
    return Preprocessing(
        three([each + bool(config.get("rescale_offset")) for each in mean]),
        three(std),
        1.0 if math.isclose(scale, 1) else scale,
        config.get("do_flip_channel_order", config.get("do_flip_channels", mobile)),
    )


def _processor_framing(config: Config, kind: str) -> Stated:
    if "size" not in config or not config.get("do_resize", True):
        return Stated()
    size, resample = config["size"], config.get("resample", 2 if kind.startswith(_BILINEAR) else 3)
    usual = next((part for name, part in _CROP_FRACTIONS.items() if kind.startswith(name)), None)
    fraction = config.get("crop_pct", usual)
    shorter = (
        "shortest_edge" in size if isinstance(size, Mapping) else kind.startswith(_BY_SHORTER_SIDE)
    )
    resized = seen = _size(size)
    cropped = "crop_size" in config and config.get("do_center_crop", kind.startswith(_CROPPING))
    if cropped:
        seen = _size(config["crop_size"])
    if fraction and (usual or not kind):
        shorter = cropped = cropped or seen[0] < _CONVNEXT_STRETCHES_FROM
        resized = _size([int(side / fraction) for side in resized]) if shorter else resized
    alike = seen[0] * resized[1] == seen[1] * resized[0]
    if kind.startswith("Perceiver") or (shorter and not cropped) or not alike:
        return Stated(size=seen, framing="fit pictures in a way of its own")
    resizing = Resizing(_PILLOW_FILTERS[int(resample)], squash=not shorter, floor=True)
    return Stated(size=seen, framing=_framing(seen[0] / resized[0], resizing))


def _from_ultralytics(entries: Mapping[str, str]) -> Stated:
    if not {"imgsz", "task"} <= entries.keys():
        return Stated()
    if entries["task"] != "classify":
        raise GraphError(f"is no classifier: its task is {entries['task']!r}")
    height, width = _size(json.loads(entries["imgsz"]))
    return Stated(PRESETS["unit"], (height, width), _framing(1, Resizing(squash=height != width)))


def _from_image_metadata(entries: Mapping[str, str]) -> Stated:
    scaling = _PIXEL_RANGES.get(entries.get("image.nominalpixelrange", "").lower())
    if colours := entries.get("image.bitmappixelformat"):
        scaling = replace(scaling or PRESETS["bytes"], bgr=colours.lower().startswith("bgr"))
    azure = {key.removeprefix("customvision.preprocess."): text for key, text in entries.items()}
    if not (scaling and "cropmethod" in azure):
        return Stated(scaling)
    mean, std = (json.loads(azure.get(f"normalize{each}", "null")) for each in ("mean", "std"))
    if mean and std and scaling.mean == (0, 0, 0):
        scaling = replace(scaling, mean=three(mean), std=three(std))
    size = _size([float(azure.get(f"target{side}", 0)) for side in ("height", "width")])
    whole = azure["cropmethod"] == "FullImageNoCrop" or azure.get("resizemethod") == "Stretch"
    pads = azure["cropmethod"] == "FullImageLongerSide"
    framing = _PADS if pads else _framing(1, Resizing("bicubic", squash=whole))
    return Stated(scaling, size if min(size) else None, framing)


def _framing(crop: float, resizing: Resizing) -> Framing | str:
    if crop > 1:
        return _PADS
    if crop == 1 and resizing.squash:
        return Framing(None, Resizing(resizing.filter))
    return Framing(Preprocessing(crop=crop).crop, resizing)


def _size(value: Any) -> tuple[int, int]:
    """(height, width), of any of the ways in which configs write a size."""
    if isinstance(value, Mapping):
        value = value.get("shortest_edge") or (value["height"], value["width"])
    height, width = value if isinstance(value, list | tuple) else (value, value)
    return int(height), int(width)


@contextmanager
def _sensible() -> Iterator[None]:
    try:
        yield
    except GraphError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise GraphError(f"has settings that make no sense ({error!r})") from error
