"""The background audit: find the answers that are right for the wrong reason, prove it, mend it."""

from core.audit.demo import Demo, make_demo
from core.audit.mending import (
    Mending,
    MissingTrainingPicturesError,
    mend,
    missing_training_pictures,
)
from core.audit.regions import RegionEvidence
from core.audit.running import reject_donors, run_audit, with_outline
from core.audit.summary import Summary, Tally, summarise
from core.audit.values import Audit, Case, Exchange

__all__ = [
    "Audit",
    "Case",
    "Demo",
    "Exchange",
    "Mending",
    "MissingTrainingPicturesError",
    "RegionEvidence",
    "Summary",
    "Tally",
    "make_demo",
    "mend",
    "missing_training_pictures",
    "reject_donors",
    "run_audit",
    "summarise",
    "with_outline",
]
