"""Installed fonts that have the letters of users' names, for figures."""

import logging
from contextlib import suppress
from functools import cache
from pathlib import Path

_USUAL = "DejaVu Sans"  # It comes with Matplotlib.

# Or it prints a line for each font that has no bold.
logging.getLogger("matplotlib.font_manager").addHandler(logging.NullHandler())


def families_for(text: str) -> list[str]:
    """The usual font, then others for whatever letters it lacks."""
    return [_USUAL, *_families_with(frozenset(ord(each) for each in text if not each.isascii()))]


@cache
def _families_with(letters: frozenset[int]) -> tuple[str, ...]:
    """As few as will do, so that a word is set in one font."""
    from matplotlib.font_manager import FontProperties, findfont

    if not (letters := letters - _drawn_by(findfont(_USUAL), letters)):
        return ()
    having = {name: _drawn_by(path, letters) for name, path in _installed().items()}
    families = []
    while having[name := max(having, key=lambda each: len(having[each] & letters))] & letters:
        having[name] = frozenset()
        # The face that Matplotlib picks may be another file than the one that was looked at.
        if drawn := _drawn_by(findfont(FontProperties(family=[name])), letters):
            families.append(name)
            letters -= drawn
    return tuple(families)


@cache
def _installed() -> dict[str, str]:
    """A file of each family, those without serifs first."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    # Matplotlib lists the fonts once for all time, and so misses those installed since.
    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(Exception):  # Such as a font of bitmaps, which it cannot draw.
            fontManager.addfont(path)
    fonts = sorted(
        fontManager.ttflist, key=lambda f: ("Sans" not in f.name, f.name, f.weight == 400)
    )
    # "Last Resort" fonts have a box for every letter.
    usable = (f for f in fonts if "lastresort" not in Path(f.fname).name.lower())
    return {font.name: font.fname for font in usable}


def _drawn_by(path: str, letters: frozenset[int]) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        font = get_font(path)
    except (OSError, RuntimeError):  # It was removed or is damaged.
        return frozenset()
    return frozenset(letter for letter in letters if font.get_char_index(letter))
