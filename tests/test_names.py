"""The source as a whole."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_share_a_name():
    files = [path for package in ("core", "explorer") for path in (ROOT / package).rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in files)
    names = Counter(re.findall(r"^class _?(\w+)", source, re.M))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
