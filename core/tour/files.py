"""Saving and opening tours. A picture that many steps use is stored once."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TypedDict

from core.base.documents import record_of
from core.base.errors import PathLike
from core.scene.archives import ArchiveFormat, Record
from core.scene.files import SceneRecord, scene_from_record, scene_record
from core.scene.values import ModelMark, Sprite
from core.tour.values import Tour, TourStep

_FORMAT = ArchiveFormat("tour", version=1)


class _StepRecord(TypedDict):
    title: str
    caption: str
    model: str | None
    rule: str
    layer: str
    task: str | None
    action: str | None
    classes: tuple[str, str] | None
    own_model: ModelMark | None
    scene: SceneRecord


class _TourRecord(TypedDict):
    title: str
    steps: list[_StepRecord]


def save_tour(tour: Tour, path: PathLike) -> None:
    """Write one self-contained file, whole or not at all. Raises `SaveError`."""

    def describe(sprites: dict[str, Sprite]) -> Record:
        return {"title": tour.title, "steps": [_step_record(step, sprites) for step in tour.steps]}

    _FORMAT.save(path, describe)


def load_tour(path: PathLike) -> Tour:
    """Raises `SceneError` for a file that is missing, damaged, foreign, oversized or newer."""

    def build(record: _TourRecord, sprites: Mapping[str, Sprite]) -> Tour:
        return Tour(record["title"], tuple(_step(step, sprites) for step in record["steps"]))

    return _FORMAT.load(path, _TourRecord, build)


def _step_record(step: TourStep, sprites: dict[str, Sprite]) -> Record:
    own_model = asdict(step.own_model) if step.own_model else None
    return record_of(
        step, _StepRecord, own_model=own_model, scene=scene_record(step.scene, sprites)
    )


def _step(record: _StepRecord, sprites: Mapping[str, Sprite]) -> TourStep:
    values: Record = {**record, "scene": scene_from_record(record["scene"], sprites)}
    return TourStep(**values)
