import io
import warnings

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from core.reports.figures import keep_text_literal, new_figure

LETTER = "\U000f1234"  # For private use, so no real font has it.


@pytest.fixture
def installed(tmp_path, monkeypatch):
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
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    font_manager.fontManager.addfont(tmp_path / "font.ttf")


def test_a_name_is_set_in_whichever_installed_font_has_its_letters(installed):
    figure = new_figure(1, 1)
    text = figure.text(0, 0, f"é {LETTER}")
    keep_text_literal(figure)
    assert "Unheard Of" in text.get_fontfamily()
    with warnings.catch_warnings(action="error"):
        figure.savefig(io.BytesIO())
