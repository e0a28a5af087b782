"""A picture in its own proportions, with a map lying exactly over it, to zoom and pan."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from PyQt6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, QSizeF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.arrays import Bytes
from core.base.geometry import Region, Size
from core.imaging.colours import ColourScale, greying
from core.imaging.decoding import MID_GREY, on_mid_grey
from core.imaging.input_spec import InputSpec
from core.model.maps import LayerMap
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import LEFT, RIGHT
from explorer.widgets.theme import theme

MOST_ZOOM = 40.0

TITLE_HEIGHT = 24
_UNSEEN = QColor(0, 0, 0, 120)
"""Over what a network crops away, which would otherwise pass for having no evidence."""
_PAN_BUTTONS = Qt.MouseButton.MiddleButton | Qt.MouseButton.RightButton


class Camera(QObject):
    """Zoom and pan, in picture units: (0, 0) is the top left corner and (1, 1) the bottom right."""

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


class Tool:
    """What the left button does on a canvas. Points are in picture units, 0 to 1 inside it."""

    def press(self, canvas: "PictureCanvas", point: QPointF, event: QMouseEvent) -> None: ...

    def drag(self, canvas: "PictureCanvas", point: QPointF, event: QMouseEvent) -> None: ...

    def release(self, canvas: "PictureCanvas", point: QPointF, event: QMouseEvent) -> None: ...

    def hover(self, canvas: "PictureCanvas", point: QPointF) -> None: ...

    def paint(self, canvas: "PictureCanvas", painter: QPainter) -> None: ...


class PictureCanvas(QWidget):
    """Shows a picture under a map. The wheel zooms, and the right or middle button pans."""

    hovered = pyqtSignal(object)
    """A point in picture units, or None."""

    def __init__(self, camera: Camera | None = None) -> None:
        super().__init__()
        self.camera = camera or Camera()
        self.tool = Tool()
        self.marks: list[Callable[[PictureCanvas, QPainter], None]] = []
        """Each paints over the picture, in widget coordinates; see `to_widget`."""
        self.title = self.note = ""
        """Shown in a strip above the picture, left and right."""
        self.layer_map: LayerMap | None = None
        self.opacity = 0.65
        self._pixels: Bytes | None = None
        self._picture, self._grey, self._map = QImage(), QImage(), QImage()
        """The first two are made when they are first painted: under a map, only the grey is."""
        self._scale: ColourScale | None = None
        self._grabbed: QPointF | None = None
        self.camera.changed.connect(self.update)
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Picture")

    def sizeHint(self) -> QSize:
        return QSize(240, 180)

    def set_picture(self, pixels: Bytes | None) -> None:
        """uint8 grey, RGB or RGBA. The array must not change afterwards."""
        if pixels is not self._pixels:
            self._pixels = pixels
            self._picture, self._grey = QImage(), QImage()
            self.update()

    def set_map(self, layer_map: LayerMap | None, scale: ColourScale | None = None) -> None:
        if layer_map is not self.layer_map or scale != self._scale:
            self.layer_map, self._scale = layer_map, scale
            self._map = to_qimage(layer_map.covering(scale)) if layer_map and scale else QImage()
            self.update()

    def room(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, TITLE_HEIGHT if self.title else 0, 0, 0)

    @property
    def picture_size(self) -> Size:
        height, width = (1, 1) if self._pixels is None else self._pixels.shape[:2]
        return width, height

    def picture_rect(self) -> QRectF:
        """Where the whole picture lies; when zoomed, beyond the widget."""
        return self.camera.place(self.room(), QSizeF(*self.picture_size))

    def to_input(self, point: QPointF, spec: InputSpec) -> tuple[float, float]:
        """The (y, x) of a network's input at a point of the picture."""
        return spec.point(self.picture_size, point.x(), point.y())

    def to_widget(self, point: QPointF) -> QPointF:
        area = self.picture_rect()
        return area.topLeft() + QPointF(point.x() * area.width(), point.y() * area.height())

    def to_widget_rect(self, rect: QRectF) -> QRectF:
        return QRectF(self.to_widget(rect.topLeft()), self.to_widget(rect.bottomRight()))

    def to_picture(self, position: QPointF) -> QPointF:
        area = self.picture_rect()
        offset = position - area.topLeft()
        return QPointF(offset.x() / (area.width() or 1), offset.y() / (area.height() or 1))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._pixels is None:
            return
        with QPainter(self) as painter:
            area = self.picture_rect()
            self._paint_title(painter, area.intersected(self.room()))
            painter.setClipRect(self.room())
            self._paint_layers(painter, area, self._pixels)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for paint in (*self.marks, self.tool.paint):
                painter.save()
                paint(self, painter)
                painter.restore()
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme.colours.accent), 2))
                painter.drawRect(area.intersected(self.room()).adjusted(1, 1, -1, -1))

    def _paint_layers(self, painter: QPainter, area: QRectF, pixels: Bytes) -> None:
        opacity = 0.0 if self._map.isNull() else self.opacity
        drained = greying(opacity)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.camera.zoom < 4)
        if drained < 1:
            if self._picture.isNull():
                self._picture = to_qimage(pixels)
            if self._picture.hasAlphaChannel():
                painter.fillRect(area, QColor(*[MID_GREY] * 3))
            painter.drawImage(area, self._picture)
        if drained > 0 and self.layer_map:
            if self._grey.isNull():  # The network's own grey, which is four times as quick as Qt's.
                self._grey = to_qimage(np.asarray(on_mid_grey(Image.fromarray(pixels), 1)))
            painter.setOpacity(drained)
            painter.drawImage(area, self._grey)
            painter.setOpacity(1)
            self._paint_map(painter, area, self.layer_map)

    def _paint_map(self, painter: QPainter, picture: QRectF, layer_map: LayerMap) -> None:
        area = picture
        if (region := layer_map.region(self.picture_size)) != Region():
            area = self.to_widget_rect(region_rect(region))
            unseen = QPainterPath()
            unseen.addRect(picture)
            unseen.addRect(area)
            painter.fillPath(unseen, _UNSEEN)
        # Smoothing smears a node into its neighbours' cells; but without, tiny cells drop out.
        rows, columns = layer_map.values.shape
        cell = min(area.width() / columns, area.height() / rows) * self.devicePixelRatioF()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, cell < 1)
        painter.drawImage(area, _faded(self._map, self.opacity))

    def _paint_title(self, painter: QPainter, visible: QRectF) -> None:
        if not self.title:
            return
        strip = QRectF(visible.left(), visible.top() - TITLE_HEIGHT, visible.width(), TITLE_HEIGHT)
        metrics = self.fontMetrics()
        # In a narrow strip, the note must not squeeze the title out.
        note = self.note if metrics.horizontalAdvance(self.note) + 44 < strip.width() else ""
        room = int(strip.width()) - metrics.horizontalAdvance(note) - 6
        painter.setPen(QColor(theme.colours.text))
        painter.drawText(
            strip, LEFT, metrics.elidedText(self.title, Qt.TextElideMode.ElideRight, room)
        )
        painter.setPen(QColor(theme.colours.muted))
        painter.drawText(strip, RIGHT, note)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self._pixels is not None:
            point = self.to_picture(event.position())
            if event.button() & _PAN_BUTTONS:
                self._grabbed = point
            elif event.button() == Qt.MouseButton.LeftButton:
                self.tool.press(self, point, event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not event or self._pixels is None:
            return
        point = self.to_picture(event.position())
        if self._grabbed is not None and event.buttons() & _PAN_BUTTONS:
            self._hold(self._grabbed, event.position(), self.camera.zoom)
        elif event.buttons() & Qt.MouseButton.LeftButton:
            self.tool.drag(self, point, event)
        else:
            self.tool.hover(self, point)
            self.hovered.emit(point if is_inside(point) else None)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self.tool.release(self, self.to_picture(event.position()), event)
        self._grabbed = None

    def leaveEvent(self, event: QEvent | None) -> None:
        self.hovered.emit(None)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event and self._pixels is not None:
            zoom = self.camera.zoom * 1.25 ** (event.angleDelta().y() / 120)
            self._hold(self.to_picture(event.position()), event.position(), zoom)

    def _hold(self, point: QPointF, position: QPointF, zoom: float) -> None:
        """Move the camera so that a point of the picture lies at a position of the widget."""
        zoom = min(max(zoom, 1.0), MOST_ZOOM)
        size = self.picture_rect().size() * (zoom / self.camera.zoom)
        away = self.room().center() - position
        if not size.isEmpty():
            shift = QPointF(away.x() / size.width(), away.y() / size.height())
            self.camera.look_at(point + shift, zoom)


def region_rect(region: Region) -> QRectF:
    """In picture units."""
    return QRectF(QPointF(region.left, region.top), QPointF(region.right, region.bottom))


def is_inside(point: QPointF) -> bool:
    return 0 <= point.x() <= 1 and 0 <= point.y() <= 1


def outline_rect(painter: QPainter, rect: QRectF, dashed: bool = False) -> None:
    """White on black, which shows on any picture and any map."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(0, 0, 0, 190), 3.5))
    painter.drawRect(rect)
    painter.setPen(
        QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    )
    painter.drawRect(rect)


def _faded(image: QImage, opacity: float) -> QImage:
    """Fading a map before it is stretched is quicker than fading it afterwards."""
    faded = QImage(image.size(), QImage.Format.Format_ARGB32_Premultiplied)
    faded.fill(0)
    with QPainter(faded) as painter:
        painter.setOpacity(opacity)
        painter.drawImage(0, 0, image)
    return faded
