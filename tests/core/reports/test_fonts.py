import io
import warnings

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from core.reports import fonts
from core.reports.figures import keep_text_literal, new_figure

LETTER = "\U000f1234"  # For private use, so no real font has it.


@pytest.fixture
def installed_since(tmp_path, monkeypatch):
    """A font that Matplotlib's own list lacks."""
    builder, names = FontBuilder(1000), [".notdef", "letter"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord(LETTER): "letter"})
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (500, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Unheard Of", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "font.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "font.ttf")])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    fonts._installed.cache_clear()
    yield
    fonts._installed.cache_clear()


def test_a_name_is_set_in_whichever_installed_font_has_its_letters(installed_since):
    figure = new_figure(1, 1)
    text = figure.text(0, 0, f"é {LETTER}")
    keep_text_literal(figure)
    assert text.get_fontfamily() == ["DejaVu Sans", "Unheard Of"]
    with warnings.catch_warnings(action="error"):
        figure.savefig(io.BytesIO())
