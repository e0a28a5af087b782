"""What our exported ONNX files say of themselves, so that importing one needs no settings."""

from dataclasses import dataclass, field

import msgspec
import onnx

from core.base.documents import NewerFormatError, read_document
from core.base.errors import UsageError
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError

KEY, VERSION = "hmax_explorer", 1


@dataclass(frozen=True)
class Metadata:
    """The JSON under `KEY`."""

    version: int = field(default=VERSION, kw_only=True)
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    """What the graph's input wants."""
    multi_label: bool = False
    temperature: float = 1.0
    """By which the output "logits" is divided to give the probabilities."""


def write_metadata(proto: onnx.ModelProto, own: Metadata) -> None:
    entries = {entry.key: entry.value for entry in proto.metadata_props}
    onnx.helper.set_model_props(proto, entries | {KEY: msgspec.json.encode(own).decode()})


def read_metadata(proto: onnx.ModelProto) -> Metadata | None:
    """None for another program's file. Raises `GraphError`."""
    text = next((entry.value for entry in proto.metadata_props if entry.key == KEY), None)
    try:
        return None if text is None else read_document(text, Metadata, VERSION)
    except NewerFormatError as error:
        raise GraphError(error.cause("metadata", VERSION)) from error
    except UsageError as error:
        raise GraphError(f"has damaged metadata ({error}); export it again") from error
