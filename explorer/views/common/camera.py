"""Zoom and pan. Canvases that share a camera move together."""

from PyQt6.QtCore import QObject, QPointF, QRectF, QSizeF, pyqtSignal

MOST_ZOOM = 40.0


class Camera(QObject):
    """Points are in picture units: (0, 0) is the top left corner and (1, 1) the bottom right."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        self.centre = QPointF(0.5, 0.5)

    def place(self, room: QRectF, picture: QSizeF) -> QRectF:
        """Where the whole picture lies in a canvas, in its own proportions."""
        scale = self.zoom * min(room.width() / picture.width(), room.height() / picture.height())
        width, height = picture.width() * scale, picture.height() * scale
        left = room.left() + _offset(room.width(), width, self.centre.x())
        top = room.top() + _offset(room.height(), height, self.centre.y())
        return QRectF(left, top, width, height)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        self.zoom = min(max(zoom, 1.0), MOST_ZOOM)
        self.centre = QPointF(min(max(centre.x(), 0), 1), min(max(centre.y(), 0), 1))
        self.changed.emit()

    def zoom_by(self, factor: float) -> None:
        self.look_at(self.centre, self.zoom * factor)

    def reset(self) -> None:
        self.look_at(QPointF(0.5, 0.5), 1.0)


def _offset(room: float, length: float, centre: float) -> float:
    """Centred if the picture fits; else as asked, but without a gap at either end."""
    if length <= room:
        return (room - length) / 2
    return min(max(room / 2 - centre * length, room - length), 0)
