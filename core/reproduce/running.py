"""All experiments in turn, and their table."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from itertools import groupby
from pathlib import Path

from core.base.errors import FileError, HmaxError, PathLike, UsageError
from core.base.files import make_folder, written_together
from core.base.outputs import Output, write_output
from core.base.progress import OnProgress, ignore_progress
from core.base.tables import write_csv
from core.data.caltech import PICTURES
from core.model.model import Model
from core.reproduce import erasure, seeds, shapes, sharing, shortcuts
from core.reproduce.experiment import CLASSES, Laboratory, Row
from core.reproduce.photos import accuracy_rows, background_rows, side_by_side_rows
from core.scanning.layouts import scan_dataset

_ON_PHOTOS = {
    "accuracy": accuracy_rows,
    "backgrounds": background_rows,
    "seeds": seeds.rows,
    "side-by-side": side_by_side_rows,
    "erasure": erasure.rows,
    "prediction": erasure.other_pair_rows,
    "shortcuts": shortcuts.rows,
}
DRAWN_EXPERIMENTS = ("shapes", "sharing")
"""These need no photos."""
EXPERIMENTS = ("shapes", *_ON_PHOTOS, "sharing")


def photo_folder(folder: PathLike) -> Path:
    """101_ObjectCategories, given itself or the folder above it. Raises `DatasetError`."""
    within = Path(folder) / PICTURES
    return scan_dataset(within if os.path.isdir(within) else folder, CLASSES).root  # noqa: PTH112


def run_experiments(
    caltech: Path | None,
    model: Model,
    objects: sharing.Objects,
    names: Sequence[str] = EXPERIMENTS,
    progress: OnProgress = ignore_progress,
) -> Iterator[tuple[str, list[Row] | HmaxError]]:
    """Each experiment's rows, or why it failed. Those on photos need `caltech`."""
    for name in names:
        try:
            if name == "shapes":
                yield name, list(shapes.rows(progress))
            elif name == "sharing":
                yield name, list(sharing.rows(objects, progress))
            elif caltech is not None:
                yield name, list(_ON_PHOTOS[name](Laboratory(caltech, model, progress)))
        except (FileError, UsageError) as error:
            yield name, error


def markdown(rows: Sequence[Row]) -> str:
    """A table for each experiment, aligned so that it also reads well in a terminal."""
    groups = groupby(rows, lambda row: row.experiment)
    return "".join(f"## {title}\n\n{_table(list(members))}\n\n" for title, members in groups)


def save_rows(rows: Sequence[Row], folder: PathLike) -> None:
    """Write reproduce.md and reproduce.csv, or raise `SaveError`."""
    header, kind = [field.name for field in fields(Row)], Output("table", (".md",))
    with written_together():
        with write_output(make_folder(folder) / "reproduce.md", kind) as file:
            file.write(f"<!-- {kind.mark} -->\n\n{markdown(rows)}".encode())
        write_csv(Path(folder) / "reproduce.csv", header, map(astuple, rows))


def _table(rows: list[Row]) -> str:
    cells = [
        ("Measure", "Ours", "Published"),
        *((r.measure, r.ours, r.published or "–") for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [" | ".join(map(str.ljust, line, widths)) for line in cells]
    lines.insert(1, " | ".join("-" * width for width in widths))
    return "\n".join(f"| {line} |" for line in lines)
