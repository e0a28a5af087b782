"""A question for the model, and its whole answer: picture, explanation and maps in one value."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.arrays import Bytes
from core.explanation import Explanation, explain
from core.gallery.reading import picture_of
from core.images import Picture, network_input
from core.maps import LayerMap, layer_maps
from core.nodes import Node
from explorer.state.choice import Choice
from explorer.state.view import View


@dataclass(frozen=True, eq=False)
class Frame:
    """A rendered scene. `measure` runs beside the explanation and gives `Shown.extra`."""

    pixels: Bytes
    name: str
    subject: Any = None
    measure: Callable[["Frame", Explanation], Any] | None = None


Source = Picture | Path | Frame


@dataclass(frozen=True, eq=False)
class Question:
    source: Source
    choice: Choice
    view: View
    only: Node | None = None
    """Map this node's contribution alone."""

    def explains_as(self, other: "Question") -> bool:
        """Whether both have the same explanation, however they map it."""
        same_model = self.choice == other.choice and self.view.rule == other.view.rule
        return self.source is other.source and same_model


@dataclass(frozen=True, eq=False)
class Shown:
    question: Question
    picture: Picture
    why: Explanation
    maps: tuple[LayerMap, ...]
    trained_on: bool
    extra: Any = None


def answer(question: Question, earlier: Shown | None) -> Shown:
    """Runs off the window's thread, and keeps whatever of `earlier` still holds."""
    source, choice, view = question.source, question.choice, question.view
    size = choice.model.config.image_size
    same = earlier if earlier and earlier.question.source is source else None
    if same and len(same.picture.image) != size:
        same = None
    picture = same.picture if same else _picture(source, size)
    why = _explanation(question, picture, same, earlier)
    mapped = why.only(question.only) if question.only and not view.responses else why
    maps = [
        m for n in view.layers for m in layer_maps(mapped, n, view.active_split, view.responses)
    ]
    if not isinstance(source, Frame):
        _ = why.totals  # Cached here, so that the window's thread need not sum a million nodes.
    trained_on = choice.model.trained_on(picture.content_hash, choice.task_name)
    extra = source.measure(source, why) if isinstance(source, Frame) and source.measure else None
    return Shown(question, picture, why, tuple(maps), trained_on, extra)


def _picture(source: Source, size: int) -> Picture:
    if isinstance(source, Frame):
        # A frame is no file: it needs neither a hash nor a copy, and both would slow a drag.
        height, width = source.pixels.shape[:2]
        image = network_input(source.pixels, size)
        return Picture(source.name, None, "", (width, height), source.pixels, image)
    return picture_of(source, size)


def _explanation(
    question: Question, picture: Picture, same: Shown | None, earlier: Shown | None
) -> Explanation:
    choice, rule = question.choice, question.view.rule
    if same and same.why.activations.network is choice.model.network:
        if question.explains_as(same.question):
            return same.why
        return explain(same.why.activations, choice.task, rule, choice.classes)
    previous = earlier.why if earlier and isinstance(question.source, Frame) else None
    return choice.model.explain(picture.image, rule, choice.task_name, choice.classes, previous)
