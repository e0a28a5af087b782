"""Canvases of equal size, arranged so that the pictures are as large as they can be."""

from math import ceil

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from explorer.widgets.canvas import TITLE_HEIGHT, Camera, PictureCanvas

_GAP = 8


class CanvasGrid(QWidget):
    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self._camera = camera
        self._made: list[PictureCanvas] = []
        self._arrangement = (0, 1.0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)

    @property
    def canvases(self) -> list[PictureCanvas]:
        return self._made[: self._arrangement[0]]

    def arrange(self, count: int, aspect: float) -> None:
        """`aspect` is the pictures' width over their height."""
        if (count, aspect) == self._arrangement:
            return
        self._arrangement = (count, aspect)
        while len(self._made) < count:
            self._made.append(self._new_canvas())
        for canvas in self._made[count:]:
            canvas.set_picture(None)
            canvas.set_map(None)
            canvas.hide()
        self._place()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._place()

    def _new_canvas(self) -> PictureCanvas:
        canvas = PictureCanvas(self._camera)
        canvas.setParent(self)
        canvas.lower()
        return canvas

    def _place(self) -> None:
        count, aspect = self._arrangement
        if count <= 1:
            for canvas in self.canvases:
                canvas.setGeometry(self.rect())
                canvas.show()
            return
        columns = max(range(1, count + 1), key=self._picture_width)
        width = max(int(self._picture_width(columns)), 8)
        height = int(width / aspect) + TITLE_HEIGHT
        top = (self.height() - ceil(count / columns) * (height + _GAP) + _GAP) // 2
        for number, canvas in enumerate(self.canvases):
            line, position = divmod(number, columns)
            in_line = min(columns, count - line * columns)
            left = (self.width() - in_line * (width + _GAP) + _GAP) // 2
            canvas.setGeometry(
                left + position * (width + _GAP), top + line * (height + _GAP), width, height
            )
            canvas.show()

    def _picture_width(self, columns: int) -> float:
        count, aspect = self._arrangement
        tallest = (self.height() + _GAP) / ceil(count / columns) - _GAP - TITLE_HEIGHT
        return min((self.width() + _GAP) / columns - _GAP, tallest * aspect)
