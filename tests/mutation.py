"""Seeded damage to valid files, for the properties that every reader must have."""

import copy
import io
import json
import re
import zipfile

NUMBERS = [0, 1, -1, 2, 3, 7, 255, 0.5, -0.5, 1e-320, 4000, 10**5, 2**31, 2**63 - 1, 10**30, 1e308]
NUMBERS += [float("nan"), float("inf")]
TEXTS = ["", " ", "0", "-1", "a", "..", "/", "a\0b", "\ud800", "é", "٣", "²", "<b>", "9" * 5000]
VALUES = [*NUMBERS, *TEXTS, None, True, False, [], {}, [[]], [None], [0, 0], {"a": 1}]
MARKS = [*"\"',;:|#\t\r\n\0[]{}<>/\\&*!-. ", "\ufeff", "\x85", "\u2028", "[" * 3000, " " * 3000]


def mutated_value(document, rng):
    """A copy of a JSON document with one part replaced, nudged, removed or repeated."""
    holder = [copy.deepcopy(document)]
    slots, waiting = [], [holder]
    for parent in waiting:
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))[:8]
        slots += [(parent, key) for key in keys]
        waiting += [parent[key] for key in keys if isinstance(parent[key], dict | list)]
    (parent, key), (other, other_key), how = rng.choice(slots), rng.choice(slots), rng.random()
    if how < 0.15 and parent is not holder:
        del parent[key]
    elif how < 0.25 and isinstance(parent, list):
        parent.insert(key, copy.deepcopy(parent[key]))
    elif how < 0.4:
        parent[key] = copy.deepcopy(other[other_key])
    elif how < 0.7 and type(parent[key]) in (int, float):
        parent[key] = rng.choice([*NUMBERS, parent[key] + 1, parent[key] - 1, -parent[key]])
    else:
        parent[key] = copy.deepcopy(rng.choice(VALUES))
    return holder[0]


def mutated_bytes(data, rng):
    """With one word, line or byte changed, or cut short."""
    words = list(re.finditer(rb"[\w.-]+", data))
    start, end = rng.choice(words).span() if words else (0, 0)
    at, lines = rng.randrange(len(data) + 1), data.splitlines(keepends=True) or [b""]
    match rng.randrange(8):
        case 0 | 1:
            return data[:start] + _encoded(rng.choice(NUMBERS + TEXTS)) + data[end:]
        case 2:
            return data[:start] + (rng.choice(words)[0] if words else b"") + data[end:]
        case 3:
            at = rng.choice([at, start, end])
            return data[:at] + _encoded(rng.choice(MARKS)) + data[at:]
        case 4:
            return data[:at] + rng.randbytes(1) + data[at + 1 :]
        case 5:
            return data[:at] + data[at + rng.choice([1, 4, len(data)]) :]
        case 6:
            lines.insert(rng.randrange(len(lines)), rng.choice(lines))
        case _:
            del lines[rng.randrange(len(lines))]
    return b"".join(lines)


def mutated(data, rng):
    """Mostly by its structure if it is JSON, since few changes of bytes get past the parser."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return mutated_bytes(data, rng)
    if rng.random() < 0.15:
        return mutated_bytes(data, rng)
    return json.dumps(mutated_value(document, rng)).encode()


def with_entry(archive, name, change):
    """A zip file with one entry changed, and its checksum right."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(result, "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return result.getvalue()


def _encoded(value):
    return str(value).encode(errors="surrogatepass")
