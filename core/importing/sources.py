"""Where a network comes from: an .onnx file, a hub model or its folder, or a PyTorch module."""

import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import onnx

from core.base.errors import FileError, PathLike, UsageError
from core.base.progress import OnProgress
from core.data import hub
from core.families.onnx.signature import GraphError
from core.importing import converting
from core.importing.class_names import read_class_names
from core.importing.configs import Config, Stated, from_configs
from core.importing.onnx_files import read_onnx
from core.importing.resnets import is_plain_resnet, resnet_graph
from core.importing.suffixes import USUAL_GRAPHS

_PROCESSOR, _CUSTOM_VISION = "preprocessor_config.json", "metadata_properties.json"
_LISTS = re.compile(
    r"(imagenet.?)?(labels?|class(es)?|synsets?)(.?(names|words))?\.(txt|json|names|ya?ml)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class NetworkSource:
    """A network that is at hand but not yet read, and what its other files say of it."""

    name: str
    content: Path | bytes = field(repr=False)
    """An ONNX file or its bytes; with a `config`, the weights."""
    stated: Stated = field(default=Stated(), repr=False)
    config: Config | None = field(default=None, repr=False)
    metadata: Config = field(default_factory=dict, repr=False)
    """What belongs in the ONNX file, but lies beside it."""
    own_file: bool = False
    """Whether the user named the ONNX file itself, so that an export must be just like it."""

    def names_beside(self, count: int) -> tuple[str, ...] | None:
        """From a list beside the file, such as labels.txt, if all that fit agree."""
        found = set()
        for path in self.content.parent.glob("*") if isinstance(self.content, Path) else ():
            if _LISTS.fullmatch(path.name) and path.is_file():
                with suppress(FileError):
                    found.add(read_class_names(path, count))
        return found.pop() if len(found) == 1 else None

    def graph(self, size: tuple[int, int] | None = None) -> onnx.ModelProto:
        if isinstance(self.content, bytes):
            return onnx.load_model_from_string(self.content)
        if self.config is None:
            return read_onnx(self.content)
        if is_plain_resnet(self.config):
            return resnet_graph(self.config, self.content)
        hub.refuse_lfs_pointer(self.content)
        data = converting.converted(self.content.parent, self.config, size or self.stated.size)
        return onnx.load_model_from_string(data)


def file_source(source: PathLike, progress: OnProgress) -> NetworkSource:
    """For a file, a folder or a hub name. Only the last downloads anything."""
    path = hub.model_folder(source, [hub.CONFIG, _PROCESSOR], _weights, progress).absolute()
    if not os.path.lexists(path):
        raise GraphError("could not be read: no such file or folder")
    if not path.is_dir():
        folder = next((each.name for each in path.parents if each.name != "onnx"), "")
        name = folder if path.stem == "model" and folder else path.stem
        return replace(_onnx_source(name, path), own_file=True)
    name = Path(hub.hub_name(source) or path.resolve()).name
    files = [*path.glob("*"), *path.glob("onnx/*")]
    weights = path / _weights(path, [each.relative_to(path).as_posix() for each in files])[0]
    if weights.name != hub.WEIGHTS:
        return _onnx_source(name, weights)
    if not weights.is_file():
        raise GraphError(
            f"is missing its weights, {hub.WEIGHTS}. A PyTorch checkpoint is never opened here, "
            "because it can run code; save the model again with safetensors"
        )
    config = hub.read_settings(path / hub.CONFIG)
    return NetworkSource(name, weights, from_configs(config, _settings(path, _PROCESSOR)), config)


def module_source(module: Any, size: tuple[int, int] | None) -> NetworkSource:
    torch = sys.modules.get("torch")  # Whoever has a module has imported it.
    if torch is None or not isinstance(module, torch.nn.Module):
        raise UsageError(
            "a network is an .onnx file, a hub name, a folder or a torch.nn.Module, "
            f"not {type(module).__name__}"
        )
    config: dict[str, Any] = getattr(getattr(module, "config", None), "to_dict", dict)()
    stated = from_configs(config | {"pretrained_cfg": getattr(module, "pretrained_cfg", {})}, {})
    data = converting.exported(module, size or stated.size)
    return NetworkSource(type(module).__name__, data, stated)


def _weights(folder: Path, files: Collection[str]) -> list[str]:
    """Of a model's files: its ONNX file and any second one of weights, or else its safetensors."""
    graphs = sorted(
        name for name in files if name.lower().endswith(".onnx") and "/." not in f"/{name}"
    )
    graphs = [name for name in USUAL_GRAPHS if name in graphs][:1] or graphs
    if len(graphs) == 1:
        return sorted(name for name in files if name.startswith(graphs[0]))
    if graphs and hub.WEIGHTS not in files:
        raise GraphError(f"holds {len(graphs)} .onnx files; choose one, such as {graphs[0]}")
    if not (folder / hub.CONFIG).exists():
        raise GraphError(f"holds no .onnx file, and no {hub.CONFIG}")
    if not is_plain_resnet(config := hub.read_settings(folder / hub.CONFIG)):
        converting.check_convertible(config)
    return [hub.WEIGHTS]


def _onnx_source(name: str, path: Path) -> NetworkSource:
    """With the configs beside it, or else those one folder up."""
    stated = Stated()
    for folder in path.parents[:2]:
        config, processor = _settings(folder, hub.CONFIG), _settings(folder, _PROCESSOR)
        if processor or config.keys() & {"architecture", "model_type", "id2label"}:
            stated = from_configs(config, processor)
            break
    if metadata := _settings(path.parent, _CUSTOM_VISION):  # Its list counts before any other.
        with suppress(FileError):
            stated = replace(stated, labels=read_class_names(path.parent / "labels.txt"))
    return NetworkSource(name, path, stated, None, metadata)


def _settings(folder: Path, name: str) -> Config:
    """A file that is unreadable, or some other program's, states nothing."""
    try:
        return hub.read_settings(folder / name)
    except FileError:
        return {}
