"""The demo, made once for all tests that need a model with a known shortcut."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from core.analysis.audit.mending import mend
from core.analysis.audit.planting import CACHE_NAME, make_demo
from core.analysis.audit.running import run_audit
from explorer.bundled import resource_path

_folder = tempfile.TemporaryDirectory(prefix="hmax-demo-")


@cache
def demo():
    return make_demo(resource_path("variety"), Path(_folder.name) / CACHE_NAME)


@cache
def demo_audit():
    return run_audit(demo().pictures, demo().model, masks=demo().masks)


@cache
def demo_mending():
    return mend(demo_audit())


def copy_some(folder, count=5, part="test"):
    """`count` of the demo's pictures a class, as (pictures, masks) folders that may be changed."""
    for kind, source in (("pictures", demo().pictures), ("masks", demo().masks)):
        for label in ("chair", "dalmatian"):
            (folder / kind / label).mkdir(parents=True, exist_ok=True)
            for path in sorted((source / part / label).iterdir())[::2][:count]:
                shutil.copy(path, folder / kind / label)
    return folder / "pictures", folder / "masks"
