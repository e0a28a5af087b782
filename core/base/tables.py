"""Tables as CSV files that a spreadsheet opens as they were meant."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

import numpy as np

from core.base.errors import PathLike
from core.base.files import atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write whole or not at all, or raise `SaveError`.

    Numbers stay numbers, truth values become yes and no, and None and NaN are left empty. Text
    that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in (header, *rows))
    with atomic_write(path) as file:
        # Without the byte order mark, Excel reads the file in a local code page.
        file.write(text.getvalue().encode("utf-8-sig", "backslashreplace"))


def unguarded(text: str) -> str:
    """A cell's text as it was given to `write_csv`."""
    return text[1:] if text.startswith("'") and _cell(text[1:]) == text else text


def _cell(value: object) -> str | int | float:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else float(str(value))  # str keeps a float32 short.
    text = "" if value is None else str(value)
    risky = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text
