"""Take the pictures of docs/first-tour.md from the real window, with our own drawings only:
`python -m resources.take_screenshots`.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from core.scene import set_backdrop
from explorer import bundled
from explorer.shell.main_window import MainWindow
from explorer.state import shelf
from explorer.state.requests import AuditFolder
from explorer.tabs.compose.tab import ComposeTab
from explorer.tabs.tour.tab import TourTab
from resources.staging import IMAGES, photograph, settle, staged_window

_PAUSE_MS = 150
_MOST_BYTES = 250_000


def _explore(window: MainWindow) -> None:
    window.session.explored.show(bundled.welcome_picture_path())
    window.opener.open([])
    window.session.gallery.start()


def _compose(window: MainWindow) -> None:
    tab = window.tabs.current
    assert isinstance(tab, ComposeTab)
    composition = tab.composition
    composition.edit(set_backdrop(composition.scene, shelf.places()["Pebble beach"]))
    composition.select(composition.scene.objects[0].id)


def _audit(window: MainWindow) -> None:
    window.session.go(AuditFolder(None))


def _kernels(window: MainWindow) -> None:
    """As it opens."""


def _tour(window: MainWindow) -> None:
    tab = window.tabs.current
    assert isinstance(tab, TourTab)
    titles = [step.title for step in tab.document.tour.steps]
    tab.document.go_to(titles.index("It works both ways"))


_SHOTS: dict[str, Callable[[MainWindow], None]] = {
    "Explore": _explore,
    "Compose": _compose,
    "Kernels": _kernels,
    "Tour": _tour,
    "Audit": _audit,
}


def _save(image: Image.Image, path: Path) -> None:
    """WebP, because a palette would falsify the maps' colours and PNG would be too large."""
    image.save(path, quality=92, method=6)
    if (size := path.stat().st_size) > _MOST_BYTES:
        raise SystemExit(f"{path} takes {size:,} bytes, more than {_MOST_BYTES:,}")
    print(f"{path}: {size / 1000:.0f} KB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Take the manual's screenshots.")
    parser.add_argument("folder", nargs="?", type=Path, default=IMAGES)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with staged_window(1280, 720) as window:
        for name, prepare in _SHOTS.items():
            window.tabs.switch_to(name)
            settle(window, _PAUSE_MS)
            prepare(window)
            settle(window, _PAUSE_MS)
            window.toasts.dismiss_all()
            _save(photograph(window), folder / f"{name.lower()}.webp")


if __name__ == "__main__":
    main()
