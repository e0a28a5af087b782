"""An audit for programs: a record for each picture, and a CSV file of them."""

from core.base.errors import PathLike
from core.base.tables import write_csv
from core.reports.pages import without_paths
from core.shortcuts.audit.cases import Audit, Case

Record = dict[str, str | float | bool | list[str] | None]


def case_record(case: Case) -> Record:
    """A picture's line of JSON, or its row of the CSV. docs/reference/audit.md lists the keys."""
    evidence = case.evidence
    record: Record = {
        "path": str(case.sample.path),
        "label": case.verdict.label if case.verdict else None,
        "correct": case.correct,
        "score": case.score,
        "object": evidence.object if evidence else None,
        "rim": evidence.rim if evidence else None,
        "background": evidence.background if evidence else None,
        "flagged": case.flagged,
        "background_driven": case.background_driven,
        "true_label": case.sample.label,
        "seen_in_training": case.seen if case.verdict else None,
        "other_class": case.rival if case.verdict else None,
        "own_backgrounds": case.mean_margin(True),
        "other_backgrounds": case.mean_margin(False),
        "donors": [each.donor for each in case.exchanges],
        "reason": case.reason or None,
        "verdict": case.outcome,
    }
    for side, tally in (("own", case.wrong_on(True)), ("other", case.wrong_on(False))):
        record |= {f"{side}_tried": tally.total, f"{side}_wrong": tally.count}
    record |= {
        "mask_source": case.mask_kind,
        "mask_detail": case.mask_source or None,
        "mask_notes": list(case.mask_notes),
        "outline_certainty": case.automatic.certainty if case.automatic else None,
    }
    return record | {"error": case.reason} if case.failed else record


def save_audit_csv(audit: Audit, path: PathLike) -> None:
    """A CSV file: unseen pictures first, and the most surprising first. Raises `SaveError`.

    It is for sending, so files go by their paths within the folder.
    """
    records = [
        case_record(case)
        | {
            "path": case.name,
            "reason": without_paths(case.reason, audit),
            "mask_detail": without_paths(case.mask_source, audit),
            "donors": "; ".join(each.donor for each in case.exchanges),
            "mask_notes": without_paths("; ".join(case.mask_notes), audit),
            "rejected_as_donor": case.name in audit.rejected,
        }
        for case in (*audit.ranked(), *audit.ranked(seen=True))
    ]
    columns = [key for key in (records or [{}])[0] if key not in ("error", "rejected_as_donor")]
    if columns:  # Where it has always stood, for programs that count columns.
        columns.insert(columns.index("reason") + 1, "rejected_as_donor")
    write_csv(path, columns, ([record[key] for key in columns] for record in records))
