"""Take the manual's pictures from the real window, with our own drawings only:
`python -m resources.take_screenshots resnet18.onnx imagenet-classes.txt`.

It follows the guides and clicks buttons by their labels, so it fails where a guide has gone stale.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QAbstractButton, QLabel, QLayout, QWidget

from core.model.matching import class_named
from core.shortcuts.calls import Call
from explorer import bundled
from explorer.session.preferences import suggested_matches
from explorer.shell.main_window import MainWindow
from explorer.state.drawn_samples import drawn_samples
from explorer.tabs.audit.tab import AuditTab
from explorer.tabs.compose.tab import ComposeTab
from explorer.tabs.explore.tab import ExploreTab
from explorer.tabs.tour.tab import TourTab
from explorer.tabs.training.importing.dialog import ImportDialog
from explorer.widgets import dialogs
from explorer.widgets.controls import column, holder, label, row
from resources.staging import IMAGES, photograph, settle, staged_window

_PAUSE_MS = 150
_MOST_BYTES = 250_000
_IMAGENET_PAIR = ("folding chair", "dalmatian")

Shots = Iterator[tuple[str, QWidget]]
"""Each picture's name, and the widget that shows it now."""


def _click(window: MainWindow, text: str) -> None:
    buttons = window.findChildren(QAbstractButton)
    found = [each for each in buttons if each.text() == text and each.isVisible()]
    if not found:
        raise SystemExit(f"No button on show is called {text}")
    found[0].click()
    settle(window, _PAUSE_MS)


def _first_steps(window: MainWindow) -> Shots:
    window.opener.open([])
    window.session.explored.show(bundled.welcome_picture_path())
    window.session.gallery.scores.start()
    yield "explore", window
    tab = window.tabs.current
    assert isinstance(tab, ExploreTab)
    spots = 140, 176  # The dog's chest, as a row and column of the input.
    tab.selection.look_at(*spots)
    yield "node", window
    tab.selection.select(None)
    _click(window, "Kernels")
    yield "kernels", window


def _tour(window: MainWindow) -> Shots:
    _click(window, "Tour")
    tab = window.tabs.current
    assert isinstance(tab, TourTab)
    titles = [step.title for step in tab.document.tour.steps]
    tab.document.go_to(titles.index("It works both ways"))
    yield "tour", tab.slide


def _import(window: MainWindow, network: Path, labels: Path) -> Shots:
    _click(window, "Explore")
    launcher = window.model_controls.launcher
    launcher.import_network(network)
    settle(window, _PAUSE_MS)
    with patch.object(dialogs, "ask_file", return_value=labels):
        _click(window, "From a File…")
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("chair", "dalmatian"):
            Path(folder, kind).mkdir()
            for name, cutout in bundled.cutouts().items():
                if kind in name:
                    shutil.copy(cutout.path, Path(folder, kind))
        with patch.object(dialogs, "ask_folder", return_value=Path(folder)):
            _click(window, "Check on Your Pictures…")
        yield "import", window.findChild(ImportDialog)
        _click(window, "Use This Model")


def _overview(window: MainWindow) -> Shots:
    gallery, task = window.session.gallery, window.session.models.current.task
    with tempfile.TemporaryDirectory() as folder:
        for sample in drawn_samples(bundled.load_model().task()):
            Path(folder, sample.label).mkdir(exist_ok=True)
            shutil.copy(sample.path, Path(folder, sample.label))
        gallery.corrections.amend(task, suggested_matches(["chair"], task, {}))
        window.opener.open([Path(folder)])
        settle(window, _PAUSE_MS)
        tab = window.tabs.current
        assert isinstance(tab, ExploreTab)
        tab.browser.summary.overview_button.click()
        yield "overview", window
        gallery.show_samples()


def _titled_map(window: MainWindow, title: str) -> QLayout:
    _click(window, "Compose")
    tab = window.tabs.current
    assert isinstance(tab, ComposeTab)
    picture = QLabel()
    picture.setPixmap(tab.stage.view.grab())
    heading = label(title, "hero")
    heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return column(heading, picture, spacing=0)


def _both_families(window: MainWindow, network: Path, labels: Path) -> Shots:
    hmax = _titled_map(window, "HMAX")
    yield from _import(window, network, labels)
    yield from _overview(window)
    models = window.session.models
    red, blue = (class_named(name, models.current.task) for name in _IMAGENET_PAIR)
    models.choose_classes((red, blue))
    yield "families", holder(row(hmax, _titled_map(window, "ResNet"), spacing=12, margin=12))
    yield "compose", window
    models.choose_classes(None)
    _click(window, "Tour")
    tab = window.tabs.current
    assert isinstance(tab, TourTab)
    tab.document.go_to(len(tab.document.tour.steps) - 1)
    settle(window, _PAUSE_MS)
    tab.player.switch_model()
    yield "tour-resnet", tab.slide


def _audit(window: MainWindow) -> Shots:
    _click(window, "Audit")
    _click(window, "Run the Demo")
    yield "audit", window
    tab = window.tabs.current
    assert isinstance(tab, AuditTab)
    tab.search.set_call(
        next(iter(tab.findings.cards.values())).finding, Call("should_not_matter", "The seal")
    )
    _click(window, "Mend the Model")
    assert tab.findings.advice.headline.text() == "Use the mended model"
    yield "mended", window


def _save(image: Image.Image, path: Path) -> None:
    """WebP, because a palette would falsify the maps' colours and PNG would be too large."""
    image.save(path, quality=92, method=6)
    if (size := path.stat().st_size) > _MOST_BYTES:
        raise SystemExit(f"{path} takes {size:,} bytes, more than {_MOST_BYTES:,}")
    print(f"{path}: {size / 1000:.0f} KB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Take the manual's screenshots.")
    parser.add_argument("network", type=Path, help="an ImageNet ResNet: a file or a folder")
    parser.add_argument("labels", type=Path, help="the names of its classes")
    parser.add_argument("--out", type=Path, default=IMAGES)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with staged_window(1280, 720) as window:
        families = _both_families(window, options.network, options.labels)
        for shots in (_first_steps(window), _tour(window), _audit(window), families):
            for name, widget in shots:
                settle(window, _PAUSE_MS)
                window.toasts.withdraw(*window.toasts.texts)
                _save(photograph(widget), options.out / f"{name}.webp")


if __name__ == "__main__":
    main()
