"""Label edits as a table, which people may change in a spreadsheet."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from core.base.errors import PathLike
from core.base.tables import unguarded, write_csv
from core.data.class_matching import class_key
from core.data.label_edits import LabelEdit, LabelEdits
from core.data.tables import LabelsError, folded, read_text, readings, refuse_garbled

_NEEDED = ("label", "excluded", "content_hash")
_HEADER = ("name", "label", "was", "excluded", "content_hash", "version", "pixel_hash")
_VERSION = 2
_COPY = "this copy"
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")


def edit_rows(edits: LabelEdits) -> Iterator[tuple[str, str, LabelEdit]]:
    """The name, content hash and edit of each file concerned, by name."""
    for digest, edit in sorted(edits.items(), key=lambda each: each[1].name):
        if edit.label != "":
            yield edit.name, digest, replace(edit, copies=())
        for name in edit.copies:
            if edit.label is not None or name != edit.name:
                yield name, digest, replace(edit, label=None, copies=(name,))


def save_label_edits(edits: LabelEdits, path: PathLike) -> None:
    """A CSV file with a row for each picture. Raises `SaveError`."""
    rows = (
        (name, e.label, e.was, _COPY if e.copies else e.label is None, key, _VERSION, e.pixel_hash)
        for name, key, e in edit_rows(edits)
    )
    write_csv(path, _HEADER, rows)


def read_label_edits(path: PathLike) -> dict[str, LabelEdit]:
    """What `save_label_edits` wrote, however it was saved since. Raises `LabelsError`."""
    (text, guessed), edits = read_text(path), dict[str, LabelEdit]()
    for line, cells in _records(text, path):
        try:
            digest = cells["content_hash"].lower()
            edits[digest] = _with_row(edits.get(digest), cells)
        except ValueError as error:
            cause = f"is not an export of label edits: on line {line}, {error}"
            raise LabelsError(path, cause) from None
    if guessed:
        refuse_garbled(path, (name or "" for e in edits.values() for name in (e.label, e.was)))
    return edits


def _records(text: str, path: PathLike) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, but for remarks, with its line."""
    for rows in readings(text, path):
        for first, header in enumerate(rows[:100], 1):
            keys = list(map(class_key, header.cells))
            if set(map(class_key, _NEEDED)) <= set(keys):
                places = {name: keys.index(k) for name in _HEADER if (k := class_key(name)) in keys}
                for row in rows[first:]:
                    cells = {name: unguarded(row.cell(n)) for name, n in places.items()}
                    remark = row.is_remark and not cells["content_hash"]
                    if not remark and row.cells != header.cells:
                        yield row.line, dict.fromkeys(_HEADER, "") | cells
                return
    raise LabelsError(
        path, f"is not an export of label edits: it needs the columns {', '.join(_NEEDED)}"
    )


def _with_row(earlier: LabelEdit | None, cells: Mapping[str, str]) -> LabelEdit:
    """The edit of a picture that may have had other rows. Raises `ValueError`."""
    name, label, excluded = (
        cells["name"].replace("\\", "/"),
        cells["label"],
        folded(cells["excluded"]),
    )
    if not cells["content_hash"].isalnum():
        raise ValueError(f"{name!r} needs its content hash")
    if cells["version"].replace(",", ".").partition(".")[0] not in ("", "1", "2"):
        raise ValueError(f"the version is {cells['version']!r}; update the app to open it")
    if excluded not in (*_YES, *_NO, _COPY):
        raise ValueError(f"excluded is {cells['excluded']!r}; write yes or no")
    if excluded in _NO and not label:
        raise ValueError(f"{name!r} needs either a label or excluded = yes")
    new = "" if excluded == _COPY else None if excluded in _YES else label
    edit = LabelEdit(new, cells["was"], name, cells["pixel_hash"].lower(), (name,) * (new == ""))
    if earlier is None:
        return edit
    first, second = sorted((earlier, edit), key=lambda each: (not each.label, each.label == ""))
    if earlier == edit or (first.label and first.label == second.label):
        return earlier
    if second.label or (second.label is None and first.label and first.name == second.name):
        raise ValueError(f"{name!r} is given two edits; keep one")
    out = [e.name for e in (first, second) if e.label is None]
    return replace(first, copies=tuple(sorted({*first.copies, *second.copies, *out})))
