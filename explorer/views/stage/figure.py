"""What a stage shows, as a figure that another process can draw."""

from collections.abc import Sequence
from dataclasses import replace

from core.colours import ColourScale
from core.figures import Panel, Region
from core.maps import LAYER_TITLES
from explorer.state.comparing import model_words, pair_warning, verdict_words
from explorer.state.map_figure import MapFigure
from explorer.state.shown import Shown
from explorer.state.view import ALL
from explorer.state.words import node_brief, node_title
from explorer.views.common.canvas import PictureCanvas
from explorer.views.stage.map_view import MapView, network_view
from explorer.views.stage.picking import marked_boxes
from explorer.views.stage.stage import Stage

_MOST_COLUMNS = 6


def stage_figure(stage: Stage) -> MapFigure | None:
    """None unless every side has its answer."""
    views = stage.views[::-1]  # A pinned picture lies to the left.
    answers = [view.inspection.shown for view in views if view.inspection.shown]
    if len(answers) < len(views) or any(view.inspection.busy for view in views):
        return None
    current = answers[-1]
    groups = [_panels(v, shown, stage.scales) for v, shown in zip(views, answers, strict=True)]
    shared = current.maps and current.question.view.step != ALL
    figure = MapFigure(
        tuple(groups[-1]),
        stage.scales[current.maps[0].layer] if shared else None,
        current.why.classes,
        current.picture.name,
        f"{verdict_words(current)}. {_subject(current)}Model: {_model(current)}.",
        stage.inspection.look.opacity,
        _visible(stage.view.canvases[0]),
    )
    return figure if len(views) == 1 else _compared(figure, answers, groups)


def _compared(figure: MapFigure, answers: Sequence[Shown], groups: list[list[Panel]]) -> MapFigure:
    pinned, current = answers
    count = len(groups[0])
    panels = [
        replace(panel, title=f"{side}: {panel.title if count > 1 else verdict_words(shown)}")
        for side, shown, group in zip("AB", answers, groups, strict=True)
        for panel in group
    ]
    if _model(pinned) == _model(current):
        said = f"A: {verdict_words(pinned)}. B: {verdict_words(current)}. Model: {_model(pinned)}."
    else:
        sides = zip("AB", answers, strict=True)
        said = " ".join(f"{side}: {verdict_words(s)} ({_model(s)})." for side, s in sides)
    classes = figure.classes
    if pair_warning(pinned, current):
        red, blue = (f"A: {a}, B: {b}" for a, b in zip(pinned.why.classes, classes, strict=True))
        classes = red, blue
    columns = max(n for n in range(1, _MOST_COLUMNS + 1) if count % n == 0)
    return replace(
        figure,
        panels=tuple(panels),
        classes=classes,
        title=f"{pinned.picture.name} (A) and {current.picture.name} (B)",
        subtitle=_subject(current) + said,
        columns=2 if count == 1 else columns if columns > 1 else _MOST_COLUMNS,
    )


def _panels(view: MapView, shown: Shown, scales: dict[str, ColourScale]) -> list[Panel]:
    pixels = network_view(shown) if view.inspection.look.network_view else shown.picture.rgba
    every_layer, panels = shown.question.view.step == ALL, []
    boxes = [Region.of(box, len(shown.why.image)) for box in marked_boxes(view.selection)]
    for canvas in view.canvases:
        layer_map = canvas.layer_map
        own_scale = scales[layer_map.layer] if layer_map and every_layer else None
        title = canvas.title if every_layer else f"{canvas.title}  {canvas.note}".strip()
        panels.append(Panel(pixels, layer_map, title, own_scale, boxes))
    return panels


def _model(shown: Shown) -> str:
    return model_words(shown.question.choice)


def _subject(shown: Shown) -> str:
    view, only = shown.question.view, shown.question.only
    if not view.layers:
        return ""
    layer = "Every layer" if view.step == ALL else LAYER_TITLES[view.step]
    layer += f" by {view.active_split}" if view.active_split else ""
    if view.responses:
        return f"{layer}: responses. "
    through = f" through one {node_title(only)} ({node_brief(only)})" if only else ""
    return f"{layer}: contributions{through}, {view.rule} rule. "


def _visible(canvas: PictureCanvas) -> Region:
    room = canvas.room().intersected(canvas.picture_rect())
    first, last = canvas.to_picture(room.topLeft()), canvas.to_picture(room.bottomRight())
    return Region(first.x(), first.y(), last.x(), last.y())
