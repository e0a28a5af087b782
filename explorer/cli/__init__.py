"""The command line.

Each module here whose name has no leading underscore is a command, with its docstring as its help,
`EXAMPLES`, `add_options(parser)` and `run(options)`. It imports whatever is slow inside its
functions, to keep `--help` quick.
"""

import argparse
import ctypes
import errno
import glob
import importlib
import io
import os
import pkgutil
import sys
import textwrap
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from difflib import get_close_matches

from core.base.errors import Cancelled, HmaxError, PathLike, UsageError
from core.base.outputs import protecting
from explorer.app.interruption import Interruption
from explorer.cli._common import FAILED, PROGRAM, WRONG_USAGE, end_progress, report_error

__all__ = ["main", "window"]

_FIRST = (
    "open",
    "explain",
    "import-network",
    "train",
    "add-task",
    "evaluate",
    "compare",
    "shortcuts",
    "mend",
    "export",
    "audit",
    "importance",
    "reproduce",
)
_OUTPUTS = ("output", "out", "mend", "screenshot")
_EXAMPLES = f"""examples:
  {PROGRAM}                             open the window
  {PROGRAM} photos/                     open it on a folder
  {PROGRAM} explain photo.jpg --out why/
  {PROGRAM} train pets/ -o pets.hmax

"{PROGRAM} COMMAND --help" says more. Results go to standard output,
progress and errors to standard error. The exit status is 0, or 1 if any input
failed (the rest are still done), or 2 for wrong usage."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=_encoding(stream), errors="backslashreplace")
    with Interruption(last=arguments is None) as interruption:
        try:
            return _run_and_report(_typed_arguments() if arguments is None else list(arguments))
        except BaseException as error:
            # A library that is interrupted while it loads may turn that into another error.
            if not (interruption.happened or isinstance(error, KeyboardInterrupt | Cancelled)):
                raise
            report_error("interrupted")
            return interruption.status


def window() -> int:
    """`hmax-explorer-window`: `open` without a console. Why it failed, if so, is shown in a box."""
    if sys.platform != "win32":
        return main(["open", *sys.argv[1:]])
    said = io.StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        status = main(["open", *_typed_arguments()])
    if status in (FAILED, WRONG_USAGE):
        ctypes.windll.user32.MessageBoxW(None, said.getvalue()[-2000:], "HMAX Explorer", 0x10)
    return status


def _encoding(stream: io.TextIOWrapper) -> str:
    """Windows would write a file or a pipe in a code page, which lacks most letters and "−"."""
    chosen = os.environ.get("PYTHONIOENCODING")
    return "utf-8" if sys.platform == "win32" and not chosen else stream.encoding


def _typed_arguments() -> list[str]:
    """Windows' shells leave wildcards to the program."""
    return expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """Only * and ? count, since names may hold brackets. What matches nothing stays as typed."""
    expanded = []
    for each in arguments:
        wild = not each.startswith("-") and ("*" in each or "?" in each)
        found = sorted(glob.glob(each.replace("[", "[[]"))) if wild else []  # noqa: PTH207
        expanded += found or [each]
    return expanded


def _run_and_report(arguments: list[str]) -> int:
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except Cancelled:
        raise
    except (HmaxError, OSError) as error:
        if _reader_left(error):  # Python would complain again as it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            report_error(error)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except MemoryError:
        report_error("ran out of memory; close other programs, or use fewer kernels or pictures")
        return FAILED
    return status


def _reader_left(error: Exception) -> bool:
    """As `head` does. Windows reports that as an invalid argument, with no file's name."""
    nameless = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (nameless and sys.platform == "win32")


def _run(arguments: list[str]) -> int:
    commands = _commands()
    arguments = _with_command(arguments, commands)
    parser = _parser(arguments[:1] if arguments[0] in commands else commands)
    try:
        options = parser.parse_args(arguments)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    try:
        with protecting(_inputs_of(options)):
            return int(options.run(options))
    finally:
        end_progress()


def _inputs_of(options: argparse.Namespace) -> list[PathLike]:
    """Every argument that may name a file, but the outputs and any that the command `updates`."""
    written = (*_OUTPUTS, getattr(options, "updates", None))
    given = [value for name, value in vars(options).items() if name not in written]
    values = [x for each in given for x in (each if isinstance(each, list) else [each])]
    return [each for each in values if isinstance(each, str | os.PathLike)]


def _commands() -> list[str]:
    names = (module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))
    found = [name for name in names if not name.startswith("-")]
    return list(dict.fromkeys([*(name for name in _FIRST if name in found), *found]))


def _parser(commands: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="See why an image classifier decided as it did.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in commands:
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
        about = " ".join((module.__doc__ or "").split())
        summary = about.partition(". ")[0].rstrip(".")
        examples = (f"\n  {PROGRAM} {name} {each}".rstrip() for each in module.EXAMPLES)
        command = subparsers.add_parser(
            name,
            help=summary[:1].lower() + summary[1:],
            description=textwrap.fill(about, 79),
            epilog="examples:" + "".join(examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # An abbreviation would break once another option began the same.
        )
        command.set_defaults(run=module.run)
        module.add_options(command)
    return parser


def _with_command(arguments: list[str], commands: list[str]) -> list[str]:
    """`open` is meant where no command is named, unless the first word is a misspelt one."""
    first = arguments[0] if arguments else ""
    if first in (*commands, "-h", "--help", "--version"):
        return arguments
    if first.replace("-", "").isalpha() and first[0] != "-" and not os.path.lexists(first):
        close = get_close_matches(first, commands, 1)
        cure = f"did you mean {close[0]!r}?" if close else f"see {PROGRAM} --help"
        raise UsageError(f"{first!r} is neither a command nor a file; {cure}")
    return ["open", *arguments]


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(PROGRAM, version(PROGRAM))
        parser.exit()
