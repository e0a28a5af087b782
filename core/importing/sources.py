"""Where a network comes from: an .onnx file, a hub model or its folder, or a PyTorch module."""

import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx

from core.base.errors import PathLike, UsageError
from core.base.progress import OnProgress
from core.data import hub
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import DEFAULT_SIDE, GraphError
from core.importing import presets
from core.importing.class_names import stated_class_names
from core.importing.onnx_files import read_onnx
from core.importing.resnets import check_resnet, resnet_graph

_CONFIG, _PROCESSOR, _WEIGHTS = "config.json", "preprocessor_config.json", "model.safetensors"
_TORCH_OPSET = 17


@dataclass(frozen=True)
class NetworkSource:
    """A network that is at hand but not yet read, and what its other files say of it."""

    name: str
    content: Path | bytes = field(repr=False)
    """An ONNX file or its bytes; with `resnet`, that network's weights."""
    resnet: Mapping[str, Any] | None = field(default=None, repr=False)
    labels: tuple[str, ...] | None = field(default=None, repr=False)
    preprocessing: Preprocessing | None = None

    def graph(self) -> onnx.ModelProto:
        if isinstance(self.content, bytes):
            return onnx.load_model_from_string(self.content)
        if self.resnet is None:
            return read_onnx(self.content)
        return resnet_graph(self.resnet, self.content)


def file_source(source: PathLike, progress: OnProgress) -> NetworkSource:
    """For a file, a folder or a hub name. Only the last downloads anything."""

    def weights(folder: Path, _: object) -> list[str]:
        with _reading_settings():
            check_resnet(hub.read_settings(folder / _CONFIG))
        return [_WEIGHTS]

    path = hub.model_folder(source, [_CONFIG, _PROCESSOR], weights, progress)
    if not os.path.lexists(path):
        raise GraphError("could not be read: no such file or folder")
    if not path.is_dir():
        return NetworkSource(path.stem, path)
    name = Path(source).resolve().name
    graphs = sorted(path.glob("*.onnx"))
    if len(graphs) > 1 and not (path / _WEIGHTS).exists():
        raise GraphError(f"holds {len(graphs)} .onnx files; choose one, such as {graphs[0].name}")
    if len(graphs) == 1 and not (path / _CONFIG).exists():
        return NetworkSource(name, graphs[0])
    config = hub.read_settings(path / _CONFIG)
    with _reading_settings():
        labels = stated_class_names(config)
        if len(graphs) == 1:
            return NetworkSource(name, graphs[0], None, labels, _stated(path, config))
        check_resnet(config)  # Before the large download.
        stated = _stated(path, config)
    if not (path / _WEIGHTS).is_file():
        raise GraphError(
            f"is missing its weights, {_WEIGHTS}. A PyTorch checkpoint is never opened here, "
            "because it can run code; save the model again with safetensors"
        )
    return NetworkSource(name, path / _WEIGHTS, config, labels, stated)


def module_source(module: Any, size: tuple[int, int] | None) -> NetworkSource:
    """Export a `torch.nn.Module`, and leave it as it was."""
    torch = sys.modules.get("torch")  # Whoever has a module has imported it.
    if torch is None or not isinstance(module, torch.nn.Module):
        raise UsageError(
            "a network is an .onnx file, a hub name, a folder or a torch.nn.Module, "
            f"not {type(module).__name__}"
        )
    stated = presets.from_timm(getattr(module, "pretrained_cfg", None) or {})
    size = size or (stated and stated.size) or (DEFAULT_SIDE, DEFAULT_SIDE)
    weights = list(module.parameters())
    channels = next((each.shape[1] for each in weights if each.ndim == 4), 3)
    example = torch.zeros(1, channels, *size)
    modes = {part: part.training for part in module.modules()}
    file = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            # The tracing exporter needs no further package.
            inputs = (example.to(weights[0]) if weights else example,)
            torch.onnx.export(module.eval(), inputs, file, opset_version=_TORCH_OPSET, dynamo=False)
    except Exception as error:
        raise GraphError(
            f"could not be exported for pictures of {size[1]}×{size[0]}: "
            f"{str(error).strip().partition(chr(10))[0]}. Give its size, or export it yourself"
        ) from error
    finally:
        for part, training in modes.items():
            part.training = training
    labels = stated_class_names({"id2label": getattr(getattr(module, "config", 0), "id2label", 0)})
    return NetworkSource(type(module).__name__, file.getvalue(), None, labels, stated)


def _stated(folder: Path, config: Mapping[str, Any]) -> Preprocessing | None:
    if "architecture" in config:
        return presets.from_timm(config.get("pretrained_cfg", config))
    if (folder / _PROCESSOR).is_file():
        return presets.from_processor(hub.read_settings(folder / _PROCESSOR))
    return None


@contextmanager
def _reading_settings() -> Iterator[None]:
    try:
        yield
    except GraphError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise GraphError(f"has settings that make no sense ({error!r})") from error
