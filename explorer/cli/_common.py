"""What the commands share: options, output and progress. Importing this must stay cheap.

A command's `run(options)` returns `OK` or `FAILED`. It may let any `HmaxError` through: `main`
prints it as one line, and exits with `WRONG_USAGE` for a `UsageError` and `FAILED` for the rest.
"""

import argparse
import json
import math
import os
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

import core
from core.base.errors import FileError, SaveError
from core.base.progress import OnProgress, Progress
from core.base.text import counted, printable

if TYPE_CHECKING:
    from core.data.datasets import Skipped

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

PROGRAM = "hmax-explorer"
OK, FAILED, WRONG_USAGE = 0, 1, 2
_MOST_LISTED = 10
_LOG_SECONDS = 10


def add_command(
    subparsers: Subparsers,
    name: str,
    run: Callable[[argparse.Namespace], int],
    summary: str,
    description: str = "",
    examples: Sequence[str] = (),
) -> argparse.ArgumentParser:
    """`summary` is one lower-case line; `examples` are what follows the command's name."""
    lines = "".join(f"\n  {PROGRAM} {name} {example}".rstrip() for example in examples)
    parser = subparsers.add_parser(
        name,
        help=summary,
        description=textwrap.fill(f"{summary[0].upper()}{summary[1:]}. {description}", 79),
        epilog=f"examples:{lines}" if lines else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # An abbreviation would break once another option began the same.
    )
    parser.set_defaults(run=run)
    return parser


def add_model_option(parser: argparse.ArgumentParser, *, task: bool = True) -> None:
    """--model, for `load_model(options.model)`, and --task."""
    parser.add_argument(
        "--model",
        metavar="M",
        help='a model file, or a bundled one: "default" (chair against dalmatian) or "shapes"',
    )
    if task:
        parser.add_argument("--task", metavar="T", help="one of the model's tasks (default: first)")


def add_folder_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=path, metavar="FOLDER", help="holds a folder for each class")


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    text = "the same seed gives the same result (default: 0)"
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="S", help=text)


def add_classes_option(parser: argparse.ArgumentParser) -> None:
    text = "the class folders to use, the red one first (default: all, in sorted order)"
    parser.add_argument("--classes", nargs="+", metavar="CLASS", help=text)


def add_features_options(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    text = "S2 kernels to imprint (default: 1000)"
    either.add_argument("--kernels", type=at_least(1), default=1000, metavar="N", help=text)
    text = "use this model's last features instead, such as those of an imported network"
    either.add_argument("--network", metavar="MODEL", help=text)


def given_network(options: argparse.Namespace) -> "core.Model | None":
    return None if options.network is None else load_model(options.network)


def add_fitting_options(parser: argparse.ArgumentParser) -> None:
    """For `training_options`."""
    text = "give the classifier a bias: a part of the score that belongs to no pixel"
    parser.add_argument("--bias", action="store_true", help=text)
    text = "choose the classifier's C by cross-validation on the training pictures (default: 1)"
    parser.add_argument("--regularise", action="store_true", help=text)
    text = "train on each picture's mirror image too, unless left and right matter"
    parser.add_argument("--mirror", action="store_true", help=text)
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
    parser.add_argument("--json", action="store_true", help=f"print {what}")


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


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A bar for each stage on a terminal; in a log, only for a stage that takes a while."""
    bar: Any = None

    def show(progress: Progress) -> None:
        nonlocal bar
        if bar is None or bar.desc != progress.stage or progress.done < bar.n:
            bars.close()
            bar = bars.enter_context(_new_bar(progress))
        bar.total = progress.total or None
        bar.update(progress.done - bar.n)

    with ExitStack() as bars:
        yield show


def _new_bar(progress: Progress) -> Any:
    from tqdm import tqdm

    live = sys.stderr.isatty()
    shape = "{l_bar}{bar}| {n_fmt}/{total_fmt}, {remaining} left"
    return tqdm(
        desc=progress.stage,
        total=progress.total or None,
        unit="",
        unit_scale=progress.total > 100_000,
        bar_format=shape if progress.total else None,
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
