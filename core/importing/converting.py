"""From PyTorch to ONNX: a user's own module, or a model that timm or transformers builds."""

import io
import os
import sys
import warnings
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from subprocess import list2cmdline
from typing import Any

from core.families.onnx.signature import DEFAULT_SIDE, GraphError

_OPSET = 17


def check_convertible(config: Mapping[str, Any]) -> None:
    """Raise `GraphError` before the weights are downloaded, if they would be of no use."""
    kind, made_for = config.get("architecture"), str(config.get("architectures", "ForImageClass"))
    if not kind and "ForImageClass" not in made_for:
        raise GraphError(f"is no picture classifier, but {made_for.strip('[]')}")
    if not (kind or "model_type" in config):
        raise GraphError("has no .onnx file, and a config.json of neither timm nor transformers")
    if not (find_spec("torch") and find_spec("timm" if kind else "transformers")):
        python = list2cmdline([sys.executable])
        raise GraphError(
            f"is a {kind or config['model_type']!r} network, which needs PyTorch to be converted. "
            f'Install that with: {python} -m pip install "hmax-explorer[torch]"'
        )


def converted(folder: Path, config: Mapping[str, Any], size: tuple[int, int] | None) -> bytes:
    """Only for a child process. It reads safetensors alone, and runs no code of the model's."""
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    os.environ.update(TRANSFORMERS_VERBOSITY="error")
    try:
        if "architecture" in config:  # Of a folder's files, timm takes model.safetensors first.
            timm = import_module("timm")
            module = timm.create_model(f"local-dir:{folder}", pretrained=True, exportable=True)
            return exported(module, size)
        classifiers = import_module("transformers").AutoModelForImageClassification
        module, loaded = classifiers.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="eager",
            output_loading_info=True,
        )
    except (GraphError, MemoryError):
        raise
    except Exception as error:
        raise GraphError(f"could not be built from its files: {_first_line(error)}") from error
    if missing := loaded["missing_keys"]:  # transformers makes those up at random.
        raise GraphError(f"is no trained classifier: it has no weights for {min(missing)}")
    return exported(module.float(), size)


def exported(module: Any, size: tuple[int, int] | None) -> bytes:
    """The ONNX file of a `torch.nn.Module`, which is left as it was."""
    torch, weights = import_module("torch"), list(module.parameters())
    height, width = size or (DEFAULT_SIDE, DEFAULT_SIDE)
    first = next((part for part in module.modules() if isinstance(part, torch.nn.Conv2d)), None)
    example = torch.zeros(1, first.in_channels if first else 3, height, width)
    modes = {part: part.training for part in module.modules()}
    file = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            # The tracing exporter needs no further package.
            inputs = (example.to(weights[0]) if weights else example,)
            torch.onnx.export(module.eval(), inputs, file, opset_version=_OPSET, dynamo=False)
    except Exception as error:
        raise GraphError(
            f"could not be exported for pictures of {width}×{height}: {_first_line(error)}. "
            "Give its size, or export it yourself"
        ) from error
    finally:
        for part, training in modes.items():
            part.training = training
    return file.getvalue()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
