"""A line for each picture."""

from core.audit.values import Audit, Case
from core.errors import PathLike
from core.tables import write_csv

Record = dict[str, str | float | bool | list[str] | None]


def case_record(case: Case) -> Record:
    """`label` and `score` are the model's answer. The evidence is positive for that answer, and
    the two means of the exchanged scores are positive for `true_label`."""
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
    }
    return record | {"error": case.reason} if case.failed else record


def save_audit_csv(audit: Audit, path: PathLike) -> None:
    """A CSV file: unseen pictures first, and the most surprising first. Raises `SaveError`."""
    records = [
        case_record(case)
        | {
            "donors": "; ".join(each.donor for each in case.exchanges),
            "rejected_as_donor": case.name in audit.rejected,
        }
        for case in (*audit.ranked(), *audit.ranked(seen=True))
    ]
    columns = [key for key in records[0] if key != "error"] if records else []
    write_csv(path, columns, ([record[key] for key in columns] for record in records))
