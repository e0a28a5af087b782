"""Record the README's animation from the real window: `python -m resources.record_demo`.

Real mouse events drive the Compose tab. Each frame waits for its map, so the animation is the same
on any machine and says nothing about speed.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from PyQt6.QtCore import QEvent, QPointF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import QApplication, QWidget

from core.scene import Scene, flip_object, move_object, scene_picture
from explorer import bundled
from explorer.shell.main_window import MainWindow
from explorer.state import shelf
from explorer.state.requests import ComposeScene
from explorer.tabs.compose.tab import ComposeTab
from explorer.widgets.images import to_array
from resources.staging import IMAGES, settle, staged_window

_WINDOW, _WIDTH = (1260, 680), 900
_FRAME_MS = 60
_ARROW = ((0, 0), (0, 26), (6, 20), (11, 31), (16, 29), (11, 19), (19, 19))
_LEFT, _NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


class Recorder:
    """A pointer that works the window, and the frames that it leaves. Points are the window's."""

    def __init__(self, window: MainWindow, pointer: QPointF) -> None:
        self.frames: list[tuple[Image.Image, int]] = []
        self._window, self._pointer = window, pointer

    def carry(self, to: QPointF, frames: int, pause: int) -> None:
        """Drag what lies under the pointer, and let go."""
        start, widget = self._pointer, self._window.childAt(self._pointer.toPoint())
        assert widget is not None
        self._send(widget, QEvent.Type.MouseButtonPress, _LEFT, _LEFT)
        for part in _eased(frames):
            self._pointer = start + (to - start) * part
            self._send(widget, QEvent.Type.MouseMove, _NONE, _LEFT)
            self.hold(_FRAME_MS)
        self._send(widget, QEvent.Type.MouseButtonRelease, _LEFT, _NONE)
        self.hold(pause)

    def hold(self, milliseconds: int) -> None:
        settle(self._window)
        image = self._window.grab().toImage()
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor("white"), 2))
            painter.setBrush(QColor("black"))
            painter.drawPolygon(QPolygonF([self._pointer + QPointF(*each) for each in _ARROW]))
        size = (_WIDTH, round(_WIDTH * image.height() / image.width()))
        frame = Image.fromarray(to_array(image)).convert("RGB")
        self.frames.append((frame.resize(size, Image.Resampling.LANCZOS), milliseconds))

    def _send(
        self, widget: QWidget, kind: QEvent.Type, button: Qt.MouseButton, held: Qt.MouseButton
    ) -> None:
        on_screen, plain = self._window.mapToGlobal(self._pointer), Qt.KeyboardModifier.NoModifier
        event = QMouseEvent(kind, widget.mapFromGlobal(on_screen), on_screen, button, held, plain)
        QApplication.sendEvent(widget, event)


def record(window: MainWindow) -> list[tuple[Image.Image, int]]:
    """A dalmatian is dragged in beside a chair, then in front of it, and out again."""
    scene = Scene(backdrop=shelf.PALE, title="Chair and dog")
    chair = replace(shelf.drawing("chair"), extent=0.68)
    window.session.go(ComposeScene(flip_object(chair.placed(scene, (470, 268)), 1)))
    settle(window)
    tab = window.tabs.current
    assert isinstance(tab, ComposeTab)
    canvas, grid = tab.stage.view.canvases[0], tab.shelf.drawings
    names = [grid.tile(place).caption for place in range(grid.count)]
    grid.select(names.index(shelf.drawing("dalmatian").name))
    home = grid.mapTo(window, QPointF(grid.visualRect(grid.currentIndex()).center()))

    def at(x: float, y: float) -> QPointF:
        point = QPointF(x / scene.size[0], y / scene.size[1])
        return canvas.mapTo(window, canvas.to_widget(point))

    recorder = Recorder(window, home)
    recorder.hold(900)
    recorder.carry(at(175, 290), 18, pause=1400)
    recorder.carry(at(*_best_for_the_dog(tab.composition.scene)), 20, pause=1700)
    recorder.carry(home, 18, pause=_FRAME_MS)
    return recorder.frames


def _best_for_the_dog(scene: Scene) -> tuple[int, int]:
    """The place before the chair at which the verdict turns furthest."""
    model, dog = bundled.load_model(), scene.objects[-1].id
    places = product(range(420, 501, 20), range(200, 301, 20))
    return min(places, key=lambda at: model.score(scene_picture(move_object(scene, dog, at)).image))


def save_gif(frames: list[tuple[Image.Image, int]], path: Path) -> None:
    """With one palette and no dither, what stands still costs nothing from frame to frame."""
    samples = Image.fromarray(np.vstack([np.asarray(frame) for frame, _ in frames[::6]]))
    palette = samples.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (
        frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame, _ in frames
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    durations = [milliseconds for _, milliseconds in frames]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def _eased(frames: int) -> Iterator[float]:
    return (float(1 - np.cos(np.pi * (n + 1) / frames)) / 2 for n in range(frames))


def main() -> None:
    parser = argparse.ArgumentParser(description="Record the README's animation.")
    default = IMAGES / "drag.gif"
    parser.add_argument("out", nargs="?", type=Path, default=default)
    out = parser.parse_args().out
    with staged_window(*_WINDOW) as window:
        frames = record(window)
    save_gif(frames, out)
    print(f"{out}: {len(frames)} frames, {out.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
