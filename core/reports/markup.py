"""HTML in which users' text stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    """Markup that is safe as it is."""

    __slots__ = ()


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """An underscore in an attribute's name becomes a hyphen, or is dropped from its end."""
    opening = name + "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(each if isinstance(each, Html) else escape(each) for each in children)
    return Html(f"<{opening}>" if name in ("img", "meta") else f"<{opening}>{inner}</{name}>")


def image(jpeg: bytes, description: str) -> Html:
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return tag("img", src=source, alt=description)


def table(rows: Iterable[Sequence[str]], head: Sequence[str] = ()) -> Html:
    """The first cell of each row is its heading."""
    top = [tag("tr", *(tag("th", cell, scope="col") for cell in head))] if head else []
    body = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in rest))
        for first, *rest in rows
    )
    return tag("table", *top, *body)
