"""Names and numbers in words, the same in the window, the figures and the command line."""

import re
from collections.abc import Sequence

_UNPRINTABLE = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u2028\\u2029\\ud800-\\udfff\\ufffe\\uffff]")


def printable(text: str) -> str:
    """On one line, with control characters and a name's undecodable bytes spelt as escapes."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def signed(value: float, digits: int = 2) -> str:
    """Such as +0.61 or −0.80, with a real minus sign; what rounds to zero has no sign."""
    text = f"{abs(value):.{digits}f}"
    return text if float(text) == 0 else ("+" if value > 0 else "−") + text


def signed_small(value: float) -> str:
    """Three significant digits, for contributions of any size."""
    return ("+" if value > 0 else "") + unsigned_small(value)


def unsigned_small(value: float) -> str:
    """As `signed_small`, for numbers that favour no class: no plus sign."""
    return f"{value:.3g}".replace("e-0", "e-").replace("-", "−") if value else "0"


def rounded_to_total(parts: Sequence[float], total: float) -> list[float]:
    """Two decimals each, that visibly add up to the rounded total.

    A hundredth that plain rounding would lose goes to the part that was nearest to having it.
    """
    rounded = [round(part, 2) for part in parts]
    missing = round(100 * (round(total, 2) - sum(rounded)))
    step = 0.01 if missing > 0 else -0.01
    movable = [index for index, part in enumerate(parts) if part]  # A zero stays a zero.
    movable.sort(key=lambda index: (rounded[index] - parts[index]) * step)
    for index in movable[: abs(missing)]:
        rounded[index] = round(rounded[index] + step, 2)
    return rounded


def percent(fraction: float) -> str:
    """Never claims 0% or 100% through rounding."""
    if 0 < fraction < 0.005 or 0.995 <= fraction < 1:
        return "under 1%" if fraction < 0.5 else "over 99%"
    return f"{fraction:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 picture" or "1,200 pictures"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
