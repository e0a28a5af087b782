"""The tour's steps, each with a small picture of its scene."""

from functools import partial

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QDropEvent, QIcon, QImage, QPainter, QPixmap, QShowEvent
from PyQt6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem

from core.arrays import Bytes
from core.images import thumbnail
from core.scene import Scene, render_scene
from explorer.jobs.worker import Channel, Worker
from explorer.session.touring import Touring
from explorer.views.common.images import to_qimage
from explorer.views.common.widgets import described, plain_tip

_ICON = QSize(72, 54)
_SHARPNESS = 2


class StepList(QListWidget):
    def __init__(self, touring: Touring, worker: Worker) -> None:
        super().__init__()
        self._touring = touring
        self._icons: dict[Scene, QIcon] = {}
        self._waiting = _icon(QImage())
        self._channel = Channel(worker, self)
        described(self, "Steps", "The tour's steps. Drag one to move it")
        self.setIconSize(_ICON)
        self.setWordWrap(True)
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.currentRowChanged.connect(touring.go_to)
        touring.changed.connect(self._refresh)

    def _refresh(self) -> None:
        steps = self._touring.tour.steps
        self.blockSignals(True)
        while self.count() > len(steps):
            self.takeItem(self.count() - 1)
        for number, step in enumerate(steps):
            item = self.item(number) or QListWidgetItem(self)
            item.setText(f"{number + 1}. {step.title[:80]}")
            item.setToolTip(plain_tip(step.title))
            item.setSizeHint(QSize(_ICON.width(), _ICON.height() + 8))
            item.setIcon(self._icons.get(step.scene, self._waiting))
        self.setCurrentRow(self._touring.index)
        self.blockSignals(False)
        self._draw_next()

    def _draw_next(self) -> None:
        """One at a time, so that a caption's numbers never wait for them all."""
        scenes = dict.fromkeys(step.scene for step in self._touring.tour.steps)
        self._icons = {scene: icon for scene, icon in self._icons.items() if scene in scenes}
        scene = next((each for each in scenes if each not in self._icons), None)
        if scene is not None and self.isVisible():
            self._channel.request(partial(_small_picture, scene), partial(self._accept, scene))

    def _accept(self, scene: Scene, pixels: Bytes) -> None:
        self._icons[scene] = icon = _icon(to_qimage(pixels))
        for number, step in enumerate(self._touring.tour.steps):
            if step.scene == scene and (item := self.item(number)):
                item.setIcon(icon)
        self._draw_next()

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self._draw_next()

    def dropEvent(self, event: QDropEvent | None) -> None:
        """The tour moves the step, and the list follows; Qt must not move the row as well."""
        if event:
            at = event.position().toPoint()
            target = self.indexAt(at)
            below = at.y() > self.visualRect(target).center().y()
            gap = target.row() + below if target.isValid() else self.count()
            self._touring.move_to(gap - (gap > self._touring.index))
            event.setDropAction(Qt.DropAction.IgnoreAction)
            event.accept()
            self.setState(QAbstractItemView.State.NoState)


def _small_picture(scene: Scene) -> Bytes:
    return thumbnail(render_scene(scene), _SHARPNESS * _ICON.width())


def _icon(image: QImage) -> QIcon:
    """Of one size whatever the scene's shape, so that the titles line up."""
    tile = QPixmap(_ICON * _SHARPNESS)
    tile.fill(Qt.GlobalColor.transparent)
    if not image.isNull():
        keep, smooth = (
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        image = image.scaled(tile.size(), keep, smooth)
        with QPainter(tile) as painter:
            painter.drawImage(tile.rect().center() - image.rect().center(), image)
    icon = QIcon(tile)
    icon.addPixmap(tile, QIcon.Mode.Selected)
    return icon
