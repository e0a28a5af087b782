"""One self-contained HTML page. It has no script, and loads nothing."""

from core.audit import wording
from core.audit.donors import DONORS_PER_SIDE
from core.audit.mending import Mending
from core.audit.regions import RIM_WIDTH
from core.audit.report.markup import Html, table, tag
from core.audit.report.pictures import case_card, evidence_plot
from core.audit.report.style import STYLE
from core.audit.summary import Summary, summarise
from core.audit.values import Audit, Case
from core.errors import PathLike
from core.files import atomic_write
from core.phrases import counted
from core.progress import OnProgress, ignore_progress, tracked

_WORST = 8
_METHOD = (
    "The map is contribution propagation (Landecker and others, CIDM 2013, eq. 1, 6, 8 and 10). It "
    f"is summed on the object, on a rim of {RIM_WIDTH} pixels and on the background, and a picture "
    "is flagged where the background outweighs the other two. A flag is only a lead.",
    f"The verdict comes from an experiment. Each object is pasted on {DONORS_PER_SIDE} backgrounds "
    f"of its own class and {DONORS_PER_SIDE} of the other class, taken from other pictures whose "
    "objects were filled in. A right answer is background-driven if its mean score stays right on "
    "the first and turns wrong on the second. Training and unseen pictures never lend to each "
    "other. The gap's interval counts pictures, and allows for donors that they share.",
    wording.LIMITS,
)


def save_report(
    audit: Audit,
    path: PathLike,
    mending: Mending | None = None,
    progress: OnProgress = ignore_progress,
) -> None:
    """Write the page, with before and after if there is a `mending`. Raises `SaveError`."""
    page = report_html(audit, mending, progress)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def report_html(
    audit: Audit, mending: Mending | None = None, progress: OnProgress = ignore_progress
) -> str:
    seen, folder = audit.leads_with_seen, audit.root.resolve().name
    stage = f" · the {_which(mending, audit)} model" if mending else ""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Background audit of {folder}"),
        tag("style", Html(STYLE)),
    )
    body = tag(
        "body",
        tag("p", f"Background audit of {folder} · {audit.task_name}{stage}", class_="soft"),
        *_finding(summarise(audit, seen)),
        *(_mended(mending, audit) if mending else ()),
        *_worst(audit, audit.ranked(seen), progress),
        *_plot(audit.ranked(seen)),
        *(() if seen else _training(summarise(audit, seen=True))),
        *_left_out(audit),
        tag("h2", "Model and method"),
        _facts(audit),
        *(tag("p", paragraph) for paragraph in _METHOD),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en-GB')}\n"


def _finding(summary: Summary) -> list[Html]:
    tiles = (
        (wording.share(summary.right), "right on the untouched pictures"),
        (wording.share(summary.own), "right on own-class backgrounds"),
        (wording.share(summary.other), "right on other-class backgrounds"),
        (wording.gap(summary), "background gap"),
    )
    warning = "The model was trained on all of these pictures; unseen ones may fare worse."
    return [
        tag("h1", wording.headline(summary)),
        tag("p", wording.gap_sentence(summary)),
        tag("p", wording.counts_sentence(summary), class_="soft"),
        *([tag("p", warning, class_="alarm")] if summary.seen else []),
        tag("div", *(tag("div", tag("b", big), small) for big, small in tiles), class_="tiles"),
    ]


def _which(mending: Mending, audit: Audit) -> str:
    return "mended" if audit.model is mending.model else "original"


def _mended(mending: Mending, audit: Audit) -> list[Html]:
    which = _which(mending, audit)
    note = f"{wording.mending_sentence(mending)} The rest of this page is of the {which} model."
    figures = table(wording.comparison(mending), ("Unseen pictures", "Before", "After"))
    return [tag("h2", "Before and after mending"), figures, tag("p", note, class_="soft")]


def _worst(audit: Audit, ranked: list[Case], progress: OnProgress) -> list[Html]:
    worst = [case for case in ranked if case.evidence][:_WORST]
    note = (
        "Under each exchange is the model's answer, with a score that is positive for the map's "
        "red class. The donor is shown in the corner."
    )
    cases = tracked(worst, "Writing the report", len(worst), progress)
    cards = [case_card(audit, case) for case in cases]
    head = [tag("h2", "The most surprising pictures"), tag("p", note, class_="soft")]
    return head + cards if cards else []


def _plot(cases: list[Case]) -> list[Html]:
    if not any(case.evidence for case in cases):
        return []
    key = tag(
        "p",
        "Above the dashed line a picture is flagged. The colour is the experiment's verdict: ",
        tag("b", "background-driven", class_="alarm"),
        ", ",
        tag("b", "passes", class_="calm"),
        ", or grey for the rest.",
    )
    return [tag("h2", "Where the evidence lies"), key, evidence_plot(cases)]


def _training(summary: Summary) -> list[Html]:
    lines = (f(summary) for f in (wording.headline, wording.gap_sentence, wording.counts_sentence))
    section = [tag("h2", "The training pictures, counted apart"), tag("p", " ".join(lines))]
    return section if summary.pictures else []


def _left_out(audit: Audit) -> list[Html]:
    """Paths are cut back to names: the page is for people on other computers."""
    names: dict[str, list[str]] = {}
    for case in audit.cases:
        if case.reason:
            reason = case.reason.replace(str(case.sample.path), case.name)
            if audit.masks.folder:
                reason = reason.replace(str(audit.masks.folder), "masks")
            names.setdefault(reason, []).append(case.name)
    rows = [(reason, ", ".join(each)) for reason, each in names.items()]
    return [tag("h2", "Pictures without a verdict"), table(rows)] if rows else []


def _facts(audit: Audit) -> Html:
    task, network = audit.task, audit.model.network
    bias = "with" if task.has_bias else "without"
    kernels = counted(network.kernel_count, "kernel")
    rejected = ": ".join(
        filter(None, [str(len(audit.rejected)), ", ".join(sorted(audit.rejected))])
    )
    return table(
        [
            ("Model", f"HMAX with {kernels} ({network.fingerprint[:12]}), linear SVM {bias} bias"),
            ("Task", f"{task.name} (classes: {', '.join(task.classes)})"),
            ("Trained on", f"{task.source or 'not recorded'}; seed {task.seed}"),
            ("Seed of the audit", str(audit.seed)),
            ("Donors rejected", rejected),
        ]
    )
