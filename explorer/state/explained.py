"""A request to explain a picture, and its whole answer: picture, explanation and maps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.base.arrays import Bytes
from core.base.text import signed
from core.gallery.scoring import picture_of
from core.imaging.pictures import Picture, network_input
from core.model.explanation import Explanation, explain
from core.model.maps import LayerMap, layer_maps
from core.model.nodes import Node
from core.model.task import verdict_word
from explorer.state.model_selection import ModelSelection
from explorer.state.view import View


@dataclass(frozen=True, eq=False)
class Frame:
    """A rendered scene. `measure` runs beside the explanation, and gives its `extra`."""

    pixels: Bytes
    name: str
    subject: Any = None
    measure: Callable[["Frame", Explanation], Any] | None = None


Source = Picture | Path | Frame


@dataclass(frozen=True, eq=False)
class ExplainRequest:
    source: Source
    choice: ModelSelection
    view: View
    only: Node | None = None
    """Map this node's contribution alone."""

    def explains_as(self, other: "ExplainRequest") -> bool:
        """Whether both have the same explanation, however they map it."""
        same_model = self.choice == other.choice and self.view.rule == other.view.rule
        return self.source is other.source and same_model


@dataclass(frozen=True, eq=False)
class ExplainedPicture:
    question: ExplainRequest
    picture: Picture
    why: Explanation
    maps: tuple[LayerMap, ...]
    trained_on: bool
    extra: Any = None


def answer(question: ExplainRequest, earlier: ExplainedPicture | None) -> ExplainedPicture:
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
    return ExplainedPicture(question, picture, why, tuple(maps), trained_on, extra)


def _picture(source: Source, size: int) -> Picture:
    if isinstance(source, Frame):
        # A frame is no file: it needs neither a hash nor a copy, and both would slow a drag.
        height, width = source.pixels.shape[:2]
        image = network_input(source.pixels, size)
        return Picture(source.name, None, "", (width, height), source.pixels, image)
    return picture_of(source, size)


def _explanation(
    question: ExplainRequest,
    picture: Picture,
    same: ExplainedPicture | None,
    earlier: ExplainedPicture | None,
) -> Explanation:
    choice, rule = question.choice, question.view.rule
    if same and same.why.activations.network is choice.model.network:
        if question.explains_as(same.question):
            return same.why
        return explain(same.why.activations, choice.task, rule, choice.classes)
    previous = earlier.why if earlier and isinstance(question.source, Frame) else None
    return choice.model.explain(picture.image, rule, choice.task_name, choice.classes, previous)


def knows_pair(choice: ModelSelection, classes: tuple[str, str]) -> bool:
    return set(classes) <= set(choice.task.classes)


def model_words(choice: ModelSelection) -> str:
    words = choice.name
    if len(choice.whole_model.tasks) > 1:
        words += f", {choice.task.name}"
    off = len(choice.switched_off)
    return f"{words}, {off:,} of the kernels off" if off else words


def verdict_words(shown: ExplainedPicture) -> str:
    return f"{verdict_word(shown.why.verdict)} {signed(shown.why.score)}"


def pair_warning(pinned: ExplainedPicture, current: ExplainedPicture) -> str:
    """Empty where red and blue mean the same on both sides."""
    if knows_pair(pinned.question.choice, current.why.classes):
        return ""
    red, blue = pinned.why.classes
    return (
        f"The pinned model cannot weigh {' against '.join(current.why.classes)}. "
        f"On its side red means {red} and blue means {blue}, whatever the legend says."
    )
