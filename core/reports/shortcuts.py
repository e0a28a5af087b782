"""The report of a search for shortcuts: the findings, their proof and what to do."""

from collections.abc import Mapping

from core.base.errors import PathLike
from core.reports.pages import render, save_page, without_paths
from core.shortcuts import wording
from core.shortcuts.calls import Call, read_calls
from core.shortcuts.findings import Shortcuts
from core.shortcuts.mending import MendedModel


def save_shortcuts_report(
    shortcuts: Shortcuts,
    path: PathLike,
    mended: MendedModel | None = None,
    calls: Mapping[str, Call] | None = None,
) -> None:
    """Write one HTML page. `calls` are by default the stored ones. Raises `SaveError`."""
    calls = read_calls(shortcuts) if calls is None else calls
    page = render(
        "shortcuts.html",
        wording=wording,
        result=shortcuts,
        calls=calls,
        mended=mended,
        headline=wording.headline(shortcuts),
        advice=advice(shortcuts, calls, mended),
        left_out=[(without_paths(str(x.path), shortcuts), x.reason) for x in shortcuts.failures],
    )
    save_page(page, path)


def advice(
    shortcuts: Shortcuts, calls: Mapping[str, Call], mended: MendedModel | None = None
) -> list[str]:
    """What to do, the most pressing first."""
    steps = [mended.judgement.sentence, *mended.collect] if mended else []
    unwanted, undecided, unsettled = list[str](), list[str](), list[str]()
    for each in shortcuts:
        call = calls[each.id]
        name = f"“{wording.title(each, call)}” ({each.label})"
        if call.decision == "part_of_object" or (mended and each.id in mended.against):
            continue
        if each.verdict == "relied_on":
            (unwanted if call.decision else undecided).append(name)
        elif each.verdict == "cannot_tell":
            unsettled.append(name)
    for names, words in (
        (unwanted, "Mend the model against {}. Until then, its accuracy here flatters it."),
        (undecided, "Decide whether {} should matter. If not, mend the model."),
        (unsettled, "Add pictures to the folder, to settle {}."),
    ):
        steps += [words.format(", ".join(names))] * bool(names)
    if not shortcuts.complete:
        steps.append("Run the search to its end: there may be more.")
    elif not shortcuts.searched:
        steps.append("Search a folder with more pictures, of two classes or more.")
    return steps or ["Nothing that was found calls for mending. Search again with each new model."]
