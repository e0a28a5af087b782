"""Parameter contribution (Scholte, Losch et al., appendix A): what each task depends on."""

from core.importance.draws import Draws
from core.importance.evidence import Evidence, weighted_evidence
from core.importance.held_out import HeldOut, NoTestPicturesError, find_held_out, held_out_among
from core.importance.measuring import (
    measure_importance,
    picture_evidence,
    s1_pictures_to_do,
    s1_seconds,
)
from core.importance.result import Estimate, Importance
from core.importance.sharing import Sharing

__all__ = [
    "Draws",
    "Estimate",
    "Evidence",
    "HeldOut",
    "Importance",
    "NoTestPicturesError",
    "Sharing",
    "find_held_out",
    "held_out_among",
    "measure_importance",
    "picture_evidence",
    "s1_pictures_to_do",
    "s1_seconds",
    "weighted_evidence",
]
