from pathlib import Path

import pytest

from explorer.state.settings import Settings

SAMPLE = Path(__file__).parents[2] / "samples" / "settings-v1.json"


def test_version_1_opens_whole():
    settings = Settings(SAMPLE)
    assert (settings.get("theme", ""), settings.get("palette", "")) == ("dark", "colour-blind")
    assert settings.recent("recent_files") == [Path("pictures/b.png"), Path("pictures/a.png")]
    assert settings.warning is None


def test_two_windows_keep_each_others_changes(tmp_path):
    first, second = Settings(tmp_path / "s.json"), Settings(tmp_path / "s.json")
    first.set("theme", "dark")
    second.set("palette", "colour-blind")
    first.save()
    second.save()
    again = Settings(tmp_path / "s.json")
    assert (again.get("theme", ""), again.get("palette", "")) == ("dark", "colour-blind")


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"[]", b'{"version": "1"}', b"[" * 9999])
def test_a_damaged_file_is_set_aside_and_named(tmp_path, content):
    (path := tmp_path / "settings.json").write_bytes(content)
    settings = Settings(path)
    assert str(path) in settings.warning
    assert settings.get("theme", "system") == "system"
    assert [aside.read_bytes() for aside in tmp_path.iterdir()] == [content]


def test_a_newer_file_is_left_as_it_is(tmp_path):
    (path := tmp_path / "settings.json").write_text(newer := '{"version": 2, "values": {}}')
    settings = Settings(path)
    settings.set("theme", "dark")
    settings.save()
    assert "newer version" in settings.warning
    assert path.read_text() == newer


def test_values_of_the_wrong_type_read_as_the_default(tmp_path):
    (path := tmp_path / "s.json").write_text('{"version": 1, "values": {"theme": 3, "list": [1]}}')
    assert Settings(path).get("theme", "system") == "system"
    assert Settings(path).recent("list") == Settings(path).recent("theme") == []
