"""One line of the table that sets our figures beside the published ones.

An experiment is a module with `rows(caltech, model, progress) -> list[Row]`, where `caltech` is
the 101_ObjectCategories folder and `model` the chair-against-dalmatian model.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    experiment: str
    """The heading that the row stands under, with the paper's section."""
    measure: str
    ours: str
    """In words, with its unit and sample size."""
    value: float
    """The same for scripts; a share is a fraction."""
    published: str = ""
    """Empty where the paper gives nothing."""
