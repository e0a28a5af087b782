"""How models, explanations and results look in Jupyter: a picture, or a few lines and a table."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import singledispatch

from core.analysis.comparison import ModelComparison
from core.base.text import percent, printable, signed
from core.imaging.pictures import as_bytes, picture_from_array
from core.model.explanation import Explanation
from core.model.maps import fitting_scale, layer_maps
from core.model.matching import listed
from core.model.model import Model
from core.model.network import PIXELS
from core.model.task import verdict_sentence
from core.reports.map_figures import MapFigure, Panel, score_words
from core.reports.pages import render, templates
from core.shortcuts.audit import wording as audit_wording
from core.shortcuts.audit.cases import Audit, summarise
from core.shortcuts.audit.mending import Mending
from core.shortcuts.mending import MendedModel
from core.training import wording as training_wording
from core.training.pipeline import TrainingResult

_MOST_ROWS = 10
_WIDTH_PX = 760

_Table = tuple[Iterable[Sequence[str]], Sequence[str]]
"""Its rows, and its head."""


@singledispatch
def mime_bundle(value: object) -> dict[str, str]:
    """By MIME type. Jupyter adds the `repr` as plain text."""
    return {}


@mime_bundle.register
def _explanation(why: Explanation) -> dict[str, str]:
    """On the network's input, which is all that an explanation holds of its picture."""
    rgba = picture_from_array(as_bytes(255 * why.image), "input").rgba
    maps = [replace(m, spec=None) for m in layer_maps(why, PIXELS)] if why.network.layers else []
    panels = [Panel(rgba, None, "The network's input")]
    panels += [Panel(rgba, each, f"Evidence, by the {why.rule} rule") for each in maps]
    red, blue = map(why.task.short_name, why.classes)
    scale, title = fitting_scale(maps) if maps else None, verdict_sentence(why.verdict)
    figure = MapFigure(panels, scale, (red, blue), title, score_words(why))
    png = figure.png(_WIDTH_PX if maps else _WIDTH_PX * 2 // 3)
    return {"image/png": base64.b64encode(png).decode()}


@mime_bundle.register
def _model(model: Model) -> dict[str, str]:
    rows = (
        (
            task.name,
            listed([task.short_name(name) for name in task.classes], _MOST_ROWS),
            f"{sum(not entry.held_out for entry in task.split):,}" if task.split else "–",
            _share(task.held_out_accuracy),
        )
        for task in model.tasks
    )
    head = ("Task", "Classes", "Training pictures", "Held-out accuracy")
    return _page(model.network.describe(), "", (rows, head))


@mime_bundle.register
def _training(result: TrainingResult) -> dict[str, str]:
    title = (
        f"{result.task.name}: {_share(result.accuracy)} right on held-out pictures "
        f"(chance {_share(result.chance)}), {_share(result.training_accuracy)} on training ones"
    )
    words = (
        training_wording.remedies_sentence(result),
        training_wording.edits_sentence(result),
        training_wording.gap_sentence(result),
    )
    classes, parts = result.task.classes, list[_Table]()
    if result.outcomes and len(classes) <= _MOST_ROWS:
        rows = ([c, *map(str, row)] for c, row in zip(classes, result.confusion, strict=True))
        parts.append((rows, ("True class, taken for", *classes)))
    if doubtful := result.doubtful_labels[:_MOST_ROWS]:
        doubts = ((each.sample.name, each.sample.label, each.rival) for each in doubtful)
        parts.append((doubts, ("Likeliest wrong labels", "Labelled", "Looks like")))
    return _page(title, " ".join(words), *parts)


@mime_bundle.register
def _audit(audit: Audit) -> dict[str, str]:
    summary = summarise(audit, audit.leads_with_seen)
    rows = (
        (
            case.name,
            _thumbnail(case.thumbnail),
            audit_wording.title(case),
            *(_score(case.mean_margin(own_class)) for own_class in (True, False)),
        )
        for case in audit.ranked(summary.seen)[:_MOST_ROWS]
    )
    head = (
        f"Of {audit_wording.scope(summary)}",
        "",
        "Verdict",
        "Score on own backgrounds",
        "On the other class's",
    )
    says = (audit_wording.headline, audit_wording.gap_sentence)
    words = " ".join(say(summary) for say in says)
    return _page(audit_wording.finding(summary), words, (rows, head))


@mime_bundle.register
def _mending(mending: Mending | MendedModel) -> dict[str, str]:
    rows = (mending.judgement.rows(), ("", "Before", "After"))
    return _page("Mending", mending.judgement.sentence, rows)


@mime_bundle.register
def _comparison(found: ModelComparison) -> dict[str, str]:
    rows = [
        (each.sample.name, change, each.sample.label, *each.answers)
        for change, pictures in (("broken", found.broken), ("mended", found.mended))
        for each in pictures[:_MOST_ROWS]
    ]
    changes = [(rows, ("Picture", "", "True class", "Before", "After"))] if rows else []
    return _page(found.headline(), f"{found.chance_sentence()} {found.edits_sentence()}", *changes)


def _page(title: str, words: str, *tables: _Table) -> dict[str, str]:
    page = render("jupyter.html", title=title, words=words.strip(), tables=tables)
    return {"text/html": printable(page.replace("\n", " "))}


def _thumbnail(jpeg: bytes) -> str:
    image = vars(templates().get_template("parts.html").module)["image"]
    return image(jpeg, "", 72) if jpeg else ""


def _share(fraction: float | None) -> str:
    return "–" if fraction is None else percent(fraction)


def _score(margin: float | None) -> str:
    return "–" if margin is None else signed(margin)
