"""The colours of the audit's verdicts. Red, blue and green are left to mean evidence."""

from core.reports.audit import COLOURS
from core.shortcuts.audit.verdicts import AuditVerdict
from explorer.widgets.theme import theme

AMBER = COLOURS["background_driven"][0]


def verdict_ink(outcome: AuditVerdict | None) -> str:
    """For a verdict's name, on a panel."""
    if outcome in ("background_driven", "misled"):
        return theme.colours.warning
    return theme.colours.accent if outcome == "passes" else theme.colours.muted
