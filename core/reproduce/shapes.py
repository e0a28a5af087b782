"""Section V-A: an L against an inverted L, where the right explanation is known."""

from core.network.rules import RULES
from core.progress import OnProgress, tracked
from core.reproduce.row import Row
from core.shapes import shapes_found, train_shapes

_PICTURES = 20


def rows(progress: OnProgress) -> list[Row]:
    model = train_shapes()
    found = {
        rule: shapes_found(model, _PICTURES, rule=rule)
        for rule in tracked(RULES, "Explaining the shapes", len(RULES), progress)
    }
    return [
        Row(
            "Shapes (section V-A)",
            f"The L is reddest and the inverted L bluest, {rule} rule",
            f"{count} of {_PICTURES}",
            count / _PICTURES,
            "shown by example" if rule == "paper" else "",
        )
        for rule, count in found.items()
    ]
