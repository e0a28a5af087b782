"""HTML from the templates beside this file, with no script. Users' text stays text."""

import base64
import os
import re
from functools import cache
from typing import TYPE_CHECKING

from core.base.errors import PathLike
from core.base.outputs import REPORT, write_output
from core.base.text import percent, signed
from core.importing.presets import input_words
from core.model.matching import listed
from core.shortcuts.study import Study

if TYPE_CHECKING:
    from jinja2 import Environment

_START = r"(?<![^\s(\[“\"'])"
_FOLDERS = re.compile(_START + r"(?:[A-Za-z]:|\.\.)?[\\/]+(?:[^\s\\/:][^\\/:;\n]*[\\/])+")


def render(template: str, **values: object) -> str:
    return templates().get_template(template).render(values)


def save_page(page: str, path: PathLike) -> None:
    with write_output(path, REPORT) as file:
        file.write(page.encode(errors="replace"))


def without_paths(text: str, result: Study) -> str:
    """For readers on other computers: a file by its path within the pictures or the masks, or
    else by its name alone."""
    masks = result.masks.plan.source if result.masks.plan else result.masks.folder
    for folder in filter(None, (result.root, masks)):
        name = folder.resolve().name
        within = "" if folder == result.root else f"{name}/"
        for spelling in (folder.resolve(), folder.absolute(), folder):
            start = _START + re.escape(str(spelling))
            text = re.sub(start + re.escape(os.sep), within.replace("\\", r"\\"), text)
            text = re.sub(start + "(?=:)", name.replace("\\", r"\\"), text)
    return _FOLDERS.sub("", text)


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    made = Environment(
        loader=PackageLoader("core.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    made.filters |= {each.__name__: each for each in (listed, percent, signed, without_paths)}
    made.filters |= {"input_words": input_words, "thousands": "{:,}".format}
    made.globals["generator"] = REPORT.mark
    made.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return made
