"""The names of a network's classes, in the order of its outputs, from the lists that people keep.

A list is text with a name a line, numbered or not; a JSON, YAML or Python list; a
table from numbers to names or the reverse; or a hub model's config.json.
"""

import ast
import csv
import itertools
import json
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from core.base.errors import PathLike, UsageError
from core.base.progress import OnProgress, ignore_progress
from core.base.text import printable
from core.data import hub
from core.data.tables import LabelsError, read_text

IMAGENET_SOURCE = "microsoft/resnet-50"
"""A hub model whose config.json names ImageNet's 1,000 classes, which timm's files do not."""

_KEYS = ("id2label", "label_names", "labels", "names", "class_names", "classes", "categories")
_HEADINGS = {"label", "labels", "name", "names", "class", "classes", "classname", "category"}
_NUMBER_HEADINGS = {"", "id", "index", "idx", "number", "classid", "labelid", "classindex"}
_WORDNET_ID = re.compile(r"(n\d{8})[\s,:]+(.+)")
_NUMBER_FIRST = re.compile(r"\"?(?P<number>\d+)(?:\.0+)?\"?(?: *[,;:\t|=)] *|\. +)(?P<name>.*)")
_NUMBER_LAST = re.compile(r"(?P<name>.+?) *[,;:\t|=] *\"?(?P<number>\d+)\"?")
_NUMBER_AND_SPACE = re.compile(r"(?P<number>\d+) +(?P<name>.+)")
_SPACE_AND_NUMBER = re.compile(r"(?P<name>.+?) +(?P<number>\d+)")
_YAML = re.compile(rf"^({'|'.join(_KEYS)}):|\A(---\s+)?- ", re.MULTILINE)
_MOST_TITLE_LINES = 3


class UnclearOrderError(UsageError):
    """A list whose lines are sorted as text, as folders are, and not by their numbers."""

    def __init__(self, lines: list[str], cause: str) -> None:
        super().__init__(lines, cause)
        self.lines, self.cause = lines, cause

    def __str__(self) -> str:
        return f"{self.cause}; say which with --order lines or --order numbers"


def read_class_names(
    source: PathLike,
    count: int | None = None,
    order: str | None = None,
    progress: OnProgress = ignore_progress,
) -> tuple[str, ...]:
    """From a file, or from the config.json of a hub model or its folder. Raises `LabelsError`."""
    source = hub.model_folder(source, [hub.CONFIG], progress=progress)
    source = source / hub.CONFIG if source.is_dir() else source
    text, guessed = read_text(source)
    if guessed:
        raise LabelsError(source, "is in an encoding that can only be guessed; save it as UTF-8")
    try:
        names = parse_class_names(text, order)
        return names if count is None else fitted_names(names, count)
    except UsageError as error:
        raise LabelsError(source, str(error)) from error
    except (ValueError, RecursionError) as error:  # A number or a nesting past Python's limit.
        raise LabelsError(source, f"is no list of names: {error}") from error


def parse_class_names(text: str, order: str | None = None) -> tuple[str, ...]:
    """Raises `UsageError`, with a message that reads on from the file's name."""
    text = text.strip()
    if text.startswith(("{", "[")):
        return _from_value(_literal(text))
    if _YAML.search(text) and (value := _yaml(text)):
        return _from_value(value)
    lines = [line.strip().rstrip(",;").strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith(("# ", "```"))]
    if len(lines) == 1:
        return distinct_names(_cells(lines)[0])
    if (numbered := _from_table(lines) or _numbered(lines)) is None:
        return distinct_names(map(_unquoted, lines))
    lines, numbers = lines[-len(numbered) :], [number for number, _ in numbered]
    if order == "lines":
        as_folders = not any(re.match(r"\d+ *[,;:\t|=]|\D", line) for line in lines)
        return distinct_names(lines if as_folders else (name for _, name in numbered))
    as_text = lines[0][0].isdecimal() and sorted(lines) == lines
    late = next((n for n in range(1, len(lines)) if numbers[n] < numbers[n - 1]), None)
    if as_text and late and order != "numbers":
        pair = f"{lines[late - 1]!r} before {lines[late]!r}"
        raise UnclearOrderError(
            lines, f"has {pair}, so its lines or its numbers may give the order"
        )
    return _in_order(numbered)


def stated_class_names(entries: Mapping[str, object]) -> tuple[str, ...] | None:
    """The names in a file's metadata or a config.json, if there are any."""
    for key in _KEYS:
        with suppress(ValueError, RecursionError):
            if value := entries.get(key):
                names = parse_class_names(value) if isinstance(value, str) else _from_value(value)
                if names != tuple(f"LABEL_{number}" for number in range(len(names))):
                    return _described(names, entries.get("label_descriptions"))
    return None


def fitted_names(names: Sequence[str], count: int) -> tuple[str, ...]:
    """Exactly one for each class, or `UsageError`: a list that is off by one misnames them all."""
    if len(names) == count + 1 and _heading(names[0]) in _HEADINGS:
        return tuple(names[1:])
    if len(names) == count:
        return tuple(names)
    hint = ""
    if abs(len(names) - count) == 1 and count > 2:
        change = "remove" if len(names) > count else "add"
        hint = f"; if the difference is a first class for the background, {change} that line"
    elif count == 2:
        hint = "; for a lone output, name what a low value means and then what a high one does"
    raise UsageError(f"names {len(names):,} classes, and the network has {count:,}{hint}")


def distinct_names(names: Iterable[object]) -> tuple[str, ...]:
    """Namesakes get their numbers, as ImageNet's two cranes do; a WordNet id becomes a synonym."""
    tidy = [printable(" ".join(str(name).split())) or str(n) for n, name in enumerate(names)]
    if not tidy:
        raise UsageError("names no classes")
    matches = (_WORDNET_ID.fullmatch(name) for name in tidy)
    tidy = [f"{m[2]}, {m[1]}" if m else name for m, name in zip(matches, tidy, strict=True)]
    counts = Counter(tidy)
    return tuple(f"{name} ({n})" if counts[name] > 1 else name for n, name in enumerate(tidy))


def _literal(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text)  # What Python printed, as some exporters store it.
        raise UsageError(f"is not valid JSON: {error}") from error


def _yaml(text: str) -> object:
    """None for a list that merely has a title. All values stay text, so "no" is not False."""
    import yaml

    with suppress(yaml.YAMLError):
        value = yaml.load(text, yaml.BaseLoader)
        parts = value.values() if isinstance(value, dict) else [value]
        return value if any(isinstance(part, list | dict) for part in parts) else None
    return None


def _from_value(value: object) -> tuple[str, ...]:
    if isinstance(value, list | tuple):
        return distinct_names(map(_name, value))
    if isinstance(value, Mapping) and value:
        if all(str(key).isdecimal() for key in value) and not _is_reversed(value):
            return _in_order([(int(key), _name(name)) for key, name in value.items()])
        if stated := stated_class_names(value):
            return stated
        if all(str(number).isdecimal() for number in value.values()):
            return _in_order([(int(number), str(name)) for name, number in value.items()])
    raise UsageError("names no classes; write a list of names, or a table from numbers to names")


def _is_reversed(table: Mapping[object, object]) -> bool:
    """PyTorch's `class_to_idx`, for folders that are named by numbers: text to whole numbers."""
    return all(isinstance(key, str) and isinstance(value, int) for key, value in table.items())


def _name(entry: object) -> str:
    synonyms = entry if isinstance(entry, list | tuple) else [entry]
    if not all(isinstance(each, str | int | float) for each in synonyms):
        raise UsageError(f"holds {reprlib.repr(entry)[:40]} where a class's name should be")
    return ", ".join(map(str, synonyms))


def _described(names: tuple[str, ...], descriptions: object) -> tuple[str, ...]:
    if not isinstance(descriptions, Mapping):
        return names
    return distinct_names(f"{descriptions[n]}, {n}" if n in descriptions else n for n in names)


def _cells(lines: list[str]) -> list[list[str]]:
    separator = max(",;\t", key=lines[0].count)
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise UsageError(f"is no list of names: {error}") from error


def _heading(text: str) -> str:
    return re.sub(r"[\s_]", "", text).lower()


def _from_table(lines: list[str]) -> list[tuple[int, str]] | None:
    """(number, name) from a table of three or more columns whose headings say which is which."""
    rows = _cells(lines) if lines else [[]]
    numbers, names = [], []
    for heading, *cells in itertools.zip_longest(*rows, fillvalue=""):
        numeric = _NUMBER_HEADINGS if "name" in _heading(heading) else _NUMBER_HEADINGS | _HEADINGS
        if _heading(heading) in numeric and all(map(str.isdecimal, cells)):
            numbers.append([int(cell) for cell in cells])
        elif _heading(heading) in _HEADINGS:
            names.append(cells)
    if len(rows[0]) < 3 or not names:
        return None
    return list(zip(numbers[0] if numbers else itertools.count(), names[0], strict=False))


def _numbered(lines: list[str]) -> list[tuple[int, str]] | None:
    """(number, name) if all the lines are numbered in one way, bar a title and a heading."""
    found = []
    for pattern in (_NUMBER_FIRST, _NUMBER_LAST, _NUMBER_AND_SPACE, _SPACE_AND_NUMBER):
        matches = [pattern.fullmatch(line) for line in lines]
        start = next((index for index, match in enumerate(matches) if match), len(lines))
        entries = [(int(m["number"]), _unquoted(m["name"])) for m in matches[start:] if m]
        if start > _MOST_TITLE_LINES or len(entries) < max(len(lines) - start, 2):
            continue
        numbers, names = zip(*entries, strict=True)
        # In "0 stars", "1 star", "2 stars", and in "10 euro", the number is part of the name.
        counting = sorted(numbers) in ([*range(n, n + len(entries))] for n in (0, 1))
        distinct = len({name.rstrip("s") for name in names}) > 0.9 * len(names)
        if pattern in (_NUMBER_FIRST, _NUMBER_LAST) or (counting and distinct):
            found.append(entries)
    return max(found, key=len, default=None)


def _in_order(entries: list[tuple[int, str]]) -> tuple[str, ...]:
    entries = sorted(entries)
    for expected, (number, _) in enumerate(entries, start=min(entries[0][0], 1)):
        if number != expected:
            cause = f"two classes with the number {number}"
            raise UsageError(f"has {cause if number < expected else f'no class {expected}'}")
    return distinct_names(name for _, name in entries)


def _unquoted(name: str) -> str:
    quoted = len(name) > 1 and name[0] == name[-1] and name[0] in "\"'"
    return name[1:-1].replace(name[0] * 2, name[0]) if quoted else name
