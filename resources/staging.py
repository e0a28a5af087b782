"""The real window, off screen and with an empty home, for the manual's pictures."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QWidget

from core.base.workers import stop_workers
from explorer.session.session import Session
from explorer.shell.main_window import MainWindow
from explorer.widgets.images import to_array

IMAGES = Path(__file__).parents[1] / "docs" / "images"


@contextmanager
def staged_window(width: int, height: int) -> Iterator[MainWindow]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["HMAX_EXPLORER_HOME"] = home  # No one's settings, pictures or scenes show.
        app = QApplication(["staging"])
        window = MainWindow(Session())
        window.resize(width, height)
        window.show()
        try:
            yield window
        finally:
            window.session.close()
            stop_workers()
            app.quit()


def settle(window: MainWindow, pause_ms: int = 2) -> None:
    """Wait until no work is left, three times in a row."""
    calm = 0
    while calm < 3:
        QTest.qWait(pause_ms)  # type: ignore[call-arg, arg-type]
        calm = calm + 1 if window.session.jobs.idle else 0


def photograph(widget: QWidget) -> Image.Image:
    return Image.fromarray(to_array(widget.grab().toImage())).convert("RGB")
