"""A slide at any size. It is drawn anew at that size, so type stays sharp up to 4K."""

from PyQt6.QtCore import QEvent, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QResizeEvent, QTransform
from PyQt6.QtWidgets import QFrame, QGraphicsProxyWidget, QGraphicsScene, QGraphicsView, QWidget

from explorer.views.common.theme import theme

_WIDTH, _HEIGHT = 1280, 720
_TALLEST = 800


class SlideScreen(QGraphicsView):
    def __init__(self, slide: QWidget) -> None:
        super().__init__()
        self._slide = slide
        self._proxy, scene = QGraphicsProxyWidget(), QGraphicsScene(self)
        self._proxy.setWidget(slide)
        scene.addItem(self._proxy)
        self.setScene(scene)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setAccessibleName("Slide")
        self.setMinimumSize(320, 180)
        self.presenting = False
        theme.changed.connect(self._fit)

    def set_presenting(self, presenting: bool) -> None:
        self.presenting = presenting
        self._fit()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit()

    def viewportEvent(self, event: QEvent | None) -> bool:
        """An audience should not get tooltips."""
        is_tip = event is not None and event.type() == QEvent.Type.ToolTip
        return (is_tip and self.presenting) or super().viewportEvent(event)

    def _fit(self) -> None:
        zoom = min(self.width() / _WIDTH, self.height() / _HEIGHT)
        height = min(int(self.height() / zoom), _TALLEST) if self.presenting else _HEIGHT
        self._slide.setFixedSize(_WIDTH, max(height, _HEIGHT))
        self.setSceneRect(QRectF(self._slide.rect()))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        colours = theme.colours
        self.setBackgroundBrush(QColor(colours.window if self.presenting else colours.canvas))
