"""What the commands share: options, output and progress. Importing this must stay cheap.

A command's `run(options)` returns `OK` or `FAILED`. It may let any `HmaxError` through: `main`
prints it as one line, and exits with `WRONG_USAGE` for a `UsageError` and `FAILED` for the rest.
"""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

import core
from core.base.errors import FileError, SaveError
from core.base.progress import Progress
from core.base.text import counted, printable

if TYPE_CHECKING:
    from core.data.datasets import Skipped

_Options: TypeAlias = "argparse._ActionsContainer"
"""A parser, or one of its groups."""

PROGRAM = "hmax-explorer"
OK, FAILED, WRONG_USAGE = 0, 1, 2
_MOST_LISTED = 10
_LOG_SECONDS = 10

_bar: Any = None


def add_flag(parser: _Options, name: str, text: str) -> None:
    parser.add_argument(name, action="store_true", help=text)


def add_path(parser: _Options, name: str, metavar: str, text: str, **more: Any) -> None:
    parser.add_argument(name, type=path, metavar=metavar, help=text, **more)


def add_count(
    parser: _Options, name: str, metavar: str, text: str, least: int = 1, default: int | None = None
) -> None:
    parser.add_argument(name, type=at_least(least), default=default, metavar=metavar, help=text)


def add_output(parser: _Options, metavar: str, text: str) -> None:
    parser.add_argument("-o", "--output", type=path, required=True, metavar=metavar, help=text)


def add_model_option(parser: argparse.ArgumentParser, *, task: bool = True) -> None:
    """--model, for `load_model(options.model)`, and --task."""
    text = 'a model file, or a bundled one: "default" (chair against dalmatian) or "shapes"'
    parser.add_argument("--model", metavar="M", help=text)
    if task:
        parser.add_argument("--task", metavar="T", help="one of the model's tasks (default: first)")


def add_folder_argument(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "folder", "FOLDER", "holds a folder for each class")


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    text = "the same seed gives the same result (default: 0)"
    add_count(parser, "--seed", "S", text, default=0, least=0)


def add_classes_option(parser: argparse.ArgumentParser) -> None:
    text = "the class folders to use, the red one first (default: all, in sorted order)"
    parser.add_argument("--classes", nargs="+", metavar="CLASS", help=text)


def add_features_options(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    add_count(either, "--kernels", "N", "S2 kernels to imprint (default: 1000)", default=1000)
    text = "use this model's last features instead, such as those of an imported network"
    either.add_argument("--network", metavar="MODEL", help=text)


def given_network(options: argparse.Namespace) -> "core.Model | None":
    return None if options.network is None else load_model(options.network)


def add_fitting_options(parser: argparse.ArgumentParser) -> None:
    """For `training_options`."""
    text = "give the classifier a bias: a part of the score that belongs to no pixel"
    add_flag(parser, "--bias", text)
    text = "choose the classifier's C by cross-validation on the training pictures (default: 1)"
    add_flag(parser, "--regularise", text)
    text = "train on each picture's mirror image too, unless left and right matter"
    add_flag(parser, "--mirror", text)
    add_seed_option(parser)


def training_options(options: argparse.Namespace) -> "core.TrainingOptions":
    names = ("kernels", "per_class", "held_out", "bias", "seed", "regularise")
    given = {name: getattr(options, name) for name in names if name in options}
    return core.TrainingOptions(**given, mirrored=options.mirror)


def add_match_option(parser: argparse.ArgumentParser) -> None:
    """--match, for `corrections(options.match, task)`."""
    text = (
        "count a folder as a class of another name; repeat it for several. FOLDER alone takes the "
        "classes whose names end in its own, and FOLDER= leaves it out"
    )
    parser.add_argument("--match", action="append", default=[], metavar="FOLDER=CLASS", help=text)


def corrections(matches: Sequence[str], task: "core.Task") -> dict[str, list[str]]:
    from core.data.class_matching import candidate_classes
    from core.model.matching import class_named

    found: dict[str, list[str]] = {}
    for folder, equals, name in (each.partition("=") for each in matches):
        classes = found.setdefault(folder, [])
        if name:
            classes.append(class_named(name, task))
        elif not equals:
            classes += candidate_classes(folder, task.classes) or [class_named(folder, task)]
    return found


def add_json_option(parser: argparse.ArgumentParser, what: str = "one JSON object") -> None:
    add_flag(parser, "--json", f"print {what}")


def path(text: str) -> Path:
    """An option's `type`. To `Path`, an unset shell variable would mean the working folder."""
    if not text:
        raise argparse.ArgumentTypeError("the name is empty; write . for the working folder")
    return Path(text)


def at_least(least: int) -> Callable[[str], int]:
    """An option's `type`."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return whole_number


def model_path(name: str | None) -> Path:
    """The file that --model means. A file called "shapes" is reached as ./shapes."""
    from explorer import bundled

    if name is None or name in bundled.MODEL_TITLES:
        return bundled.model_path(name or "default")
    return Path(name)


def load_model(name: str | None) -> "core.Model":
    return core.Model.load(model_path(name))


def save_or_rescue(model: "core.Model", path: Path) -> Path:
    """Where the model was saved: at `path`, or else wherever it could be kept."""
    from core.model.model import rescue_model

    try:
        model.save(path)
    except SaveError as error:
        report_error(error)
        path = rescue_model(model)
        note(f"The model was kept at {path} instead.")
    return path


def say(line: str = "") -> None:
    """One line of results."""
    _write(printable(line), sys.stdout)


def say_json(value: object) -> None:
    _write(json.dumps(_plain(value), allow_nan=False), sys.stdout)


def say_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """The first column is flush left, and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        aligned = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        say(indent + "  ".join([first.ljust(widths[0]), *aligned]).rstrip())


def note(line: str) -> None:
    """A remark or warning, on standard error."""
    _write(printable(line), sys.stderr)


def note_list(heading: str, lines: Sequence[str]) -> None:
    """Nothing for an empty list, and only the start of a long one."""
    if lines:
        note(heading)
    for line in lines[:_MOST_LISTED]:
        note(f"  {line}")
    if len(lines) > _MOST_LISTED:
        note(f"  and {len(lines) - _MOST_LISTED:,} more")


def note_skipped(skipped: "Iterable[Skipped]") -> None:
    note_list("Skipped:", [f"{each.path}: {each.reason}" for each in skipped])


def note_duplicates(groups: Sequence[Sequence[str]], consequence: str) -> None:
    heading = f"{counted(len(groups), 'group')} of duplicates, {consequence}:"
    note_list(heading, [", ".join(group) for group in groups])


def report_error(error: Exception | str) -> None:
    note(f"{PROGRAM}: {error}")


def report_failures(failures: Sequence[FileError]) -> int:
    """A line for each, and the exit status that they make."""
    for failure in failures:
        report_error(failure)
    return FAILED if failures else OK


def progress(step: Progress) -> None:
    """A bar for each stage on a terminal; in a log, only for a stage that takes a while."""
    global _bar
    if _bar is None or _bar.desc != step.stage or step.done < _bar.n:
        end_progress()
        _bar = _new_bar(step)
    _bar.total = step.total or None
    _bar.update(step.done - _bar.n)


def end_progress() -> None:
    global _bar
    if _bar is not None:
        _bar.close()
    _bar = None


def _new_bar(step: Progress) -> Any:
    from tqdm import tqdm

    live = sys.stderr.isatty()
    shape = "{l_bar}{bar}| {n_fmt}/{total_fmt}, {remaining} left"
    return tqdm(
        desc=step.stage,
        total=step.total or None,
        unit="",
        unit_scale=step.total > 100_000,
        bar_format=shape if step.total else None,
        dynamic_ncols=True,
        leave=not live,
        delay=0 if live else _LOG_SECONDS,
        mininterval=0.1 if live else _LOG_SECONDS,
        maxinterval=2 * _LOG_SECONDS,
    )


def _write(line: str, stream: TextIO) -> None:
    if "tqdm" in sys.modules and sys.stderr.isatty():  # There may be a bar to step round.
        sys.modules["tqdm"].tqdm.write(line, stream)
    else:
        print(line, file=stream)
    stream.flush()


def _plain(value: Any) -> Any:
    """Paths and NumPy's values as JSON has them. It has no NaN, so that becomes null."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
