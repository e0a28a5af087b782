"""Between NumPy's pixels and Qt's, and out of the clipboard or a drop."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QMimeData
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QImage

from core.base.arrays import Bytes
from core.imaging.pictures import Picture, picture_from_array

_FORMATS = {
    (): QImage.Format.Format_Grayscale8,
    (3,): QImage.Format.Format_RGB888,
    (4,): QImage.Format.Format_RGBA8888,
}


def to_qimage(pixels: Bytes) -> QImage:
    """A copy of uint8 grey, RGB or RGBA pixels, in the form that paints fastest."""
    pixels = np.ascontiguousarray(pixels)
    height, width = pixels.shape[:2]
    stride = pixels.size // height
    view: QImage = QImage(pixels.data, width, height, stride, _FORMATS[pixels.shape[2:]])  # type: ignore[call-overload]
    opaque = pixels.shape[2:] != (4,)
    return view.convertToFormat(
        QImage.Format.Format_RGB32 if opaque else QImage.Format.Format_ARGB32_Premultiplied
    )


def to_array(image: QImage) -> Bytes:
    """(row, column, 4) RGBA."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    data = image.constBits()
    assert data is not None
    rows = np.frombuffer(data.asstring(image.sizeInBytes()), np.uint8).reshape(image.height(), -1)
    return rows[:, : image.width() * 4].reshape(image.height(), image.width(), 4).copy()


class DropTarget:
    """For a widget that takes dropped files and pictures. It goes before the Qt base class."""

    def take(self, mime: QMimeData | None) -> None:
        raise NotImplementedError

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (mime := event.mimeData()) and (mime.hasUrls() or mime.hasImage()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self.take(event.mimeData())
            event.acceptProposedAction()


def pasted_picture(mime: QMimeData) -> Callable[[], Picture] | None:
    """What makes the pasted or dropped picture, if it came as pixels rather than as a file."""
    image = QImage(mime.imageData()) if mime.hasImage() else QImage()
    if image.isNull():
        return None
    return partial(picture_from_array, to_array(image), "Pasted picture")


def local_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]
