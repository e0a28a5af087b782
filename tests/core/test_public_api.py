"""The public interface is what the user docs show; test_manual.py runs their examples."""

import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import core

DOCS = Path(__file__).parents[2] / "docs"
PYTHON = (DOCS / "reference" / "python.md").read_text("utf-8")


def exists(name):
    *path, last = name.split(".")
    holder = reduce(getattr, path, core)
    return hasattr(holder, last) or last in getattr(holder, "__dataclass_fields__", ())


def test_the_python_page_lists_every_exported_name_and_no_other():
    listed = set()
    for row in re.findall(r"^\|.*", PYTHON, re.M):
        first, *rest = re.findall(r"`([\w.]+)`", row) or [""]
        within = f"{first}." if first in ("scene", "tour") else ""
        listed |= {first, *(within + name for name in rest)}
    listed |= set(re.findall(r"`(?:core\.)?(HmaxError|Progress|Cancelled)`", PYTHON))
    exported = {*core.__all__}
    exported |= {
        f"{part}.{name}" for part in ("scene", "tour") for name in getattr(core, part).__all__
    }
    assert exported - listed == set()
    extra = listed - exported - {"", "ValueError", "path", "cause"}
    assert [name for name in extra if not (name[0].isupper() and "." in name)] == []


def test_every_member_that_a_page_shows_exists():
    pages = [*DOCS.glob("*.md"), *DOCS.glob("reference/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages if page.stem != "changelog")
    shown = set(re.findall(r"`([A-Z][a-z]\w*\.\w+)[`(]", text))
    shown = {name for name in shown if name.split(".")[0] in core.__all__}
    shown |= set(re.findall(r"\bcore\.([A-Za-z][\w.]*\w)", text))
    assert {"Model.load", "Case.outcome", "train"} <= shown
    assert [name for name in shown if not exists(name)] == []


def test_the_whole_api_loads_without_qt():
    program = "from core import *; import sys; sys.exit('PyQt6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
