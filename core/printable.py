"""Any name, made fit for a terminal or a figure."""

import re

_UNPRINTABLE = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u2028\\u2029\\ud800-\\udfff\\ufffe\\uffff]")


def printable(text: str) -> str:
    """On one line, with control characters and a name's undecodable bytes spelt as escapes."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
