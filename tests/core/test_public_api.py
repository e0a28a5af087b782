"""Programs written against a release keep working: no name or argument in the record may go.

To add to the record: python -m tests.core.test_public_api
"""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import core

RECORD = Path(__file__).parents[1] / "samples" / "public-api.json"


def describe(namespace, prefix=""):
    """{dotted name: its arguments}, with "=" after those that may be left out."""
    found = {}
    for name in namespace.__all__:
        thing = getattr(namespace, name)
        found[prefix + name] = arguments(thing)
        if inspect.ismodule(thing):
            found |= describe(thing, f"{name}.")
        elif inspect.isclass(thing):
            members = [*vars(thing), *getattr(thing, "__dataclass_fields__", ())]
            for member in (each for each in members if not each.startswith("_")):
                found[f"{prefix}{name}.{member}"] = arguments(getattr(thing, member, None))
    return found


def arguments(thing):
    function = thing.__init__ if inspect.isclass(thing) else thing
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return ""
    each = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return " ".join(p.name + "=" * (p.default is not p.empty) for p in each)


def test_every_recorded_name_and_argument_is_still_there():
    now = describe(core)
    for name, recorded in json.loads(RECORD.read_text(encoding="utf-8")).items():
        assert name in now
        before, after = recorded.split(), now[name].split()
        assert all(
            new in (old, f"{old}=") for old, new in zip(before, after[: len(before)], strict=True)
        ), name
        assert all(added.endswith("=") for added in after[len(before) :]), name


def test_every_public_name_is_in_the_record():
    assert describe(core).keys() == json.loads(RECORD.read_text(encoding="utf-8")).keys()


def test_the_whole_api_loads_without_qt():
    program = "from core import *; import sys; sys.exit('PyQt6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


if __name__ == "__main__":
    known = json.loads(RECORD.read_text(encoding="utf-8")) if RECORD.exists() else {}
    RECORD.write_text(json.dumps(describe(core) | known, indent=0, sort_keys=True) + "\n", "utf-8")
