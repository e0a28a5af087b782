"""The one door to the files in `resources`. No Qt."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from core.base.errors import UsageError
from core.model.model import Model

__all__ = ["load_model"]

MODEL_TITLES = {
    "default": "Chair against dalmatian",
    "shapes": "L against inverted L",
    "stamp": "Fooled by a stamp",
}


@dataclass(frozen=True)
class Drawing:
    """One of our own pictures: a cut-out with transparency, or a place to put it in."""

    title: str
    group: str
    path: Path


def resource_path(name: str) -> Path:
    # Not by importing it: a user's script may have a `resources` of its own.
    return Path(__file__).parents[1] / "resources" / name


def model_path(key: str = "default") -> Path:
    if key not in MODEL_TITLES:
        raise UsageError(f"no bundled model is called {key!r}; use {' or '.join(MODEL_TITLES)}")
    return resource_path(f"models/{key}.hmax")


def model_key(path: Path | None) -> str:
    """Empty unless it is a bundled model's file."""
    return next((key for key in MODEL_TITLES if model_path(key) == path), "")


def model_name(path: Path) -> str:
    """A bundled model's title, or any other's file name."""
    return MODEL_TITLES.get(model_key(path), path.stem)


def load_model(key: str = "default") -> Model:
    """A bundled model: "default" (chair against dalmatian), "shapes" or "stamp"."""
    return _model_at(model_path(key))


def welcome_picture_path() -> Path:
    return resource_path("welcome.png")


def cutouts() -> dict[str, Drawing]:
    return _shelf("cutouts")


def places() -> dict[str, Drawing]:
    return _shelf("places")


@cache
def _model_at(path: Path) -> Model:
    return Model.load(path)


@cache
def _shelf(kind: str) -> dict[str, Drawing]:
    entries = json.loads(resource_path("shelf.json").read_text(encoding="utf-8"))[kind]
    return {
        e["key"]: Drawing(e["title"], e.get("group", ""), resource_path(e["file"])) for e in entries
    }
