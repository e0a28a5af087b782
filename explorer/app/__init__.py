"""Starting the window."""

import sys
from pathlib import Path

from explorer.app.qt_libraries import start_up_problem


def run(
    paths: list[Path],
    model: Path | None = None,
    task: str | None = None,
    screenshot: Path | None = None,
) -> int:
    """Open the window, and return the exit status once it closes."""
    if problem := start_up_problem():
        print(problem, file=sys.stderr)  # noqa: T201
        return 1
    from explorer.app.launch import launch  # Imports Qt, which is only now known to load.

    return launch(paths, model, task, screenshot)
