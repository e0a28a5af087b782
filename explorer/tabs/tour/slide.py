"""A step as the audience sees it, laid out for 1280 × 720 and drawn anew at any size."""

import html
from collections.abc import Mapping
from pathlib import Path

from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QFont,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextDocument,
    QTransform,
)
from PyQt6.QtWidgets import (
    QFrame,
    QGraphicsProxyWidget,
    QGraphicsScene,
    QGraphicsView,
    QSizePolicy,
    QWidget,
)

from core.tour.captions import Piece, caption_pieces, fill_caption
from explorer import bundled
from explorer.panels.account.verdict import VerdictView
from explorer.panels.scene.arrange_tool import ArrangeTool
from explorer.panels.scene.share_bars import ShareBars
from explorer.panels.stage.stage import Stage
from explorer.session.step_player import ShownStep, StepPlayer, lacking
from explorer.state.view import IMAGE, layer_titles
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    card,
    column,
    described,
    holder,
    keep_fresh,
    label,
    plain_caption,
    row,
)
from explorer.widgets.theme import theme

_SMALLEST = 12
_DOT_PITCH = 18

_SIDE_WIDTH = 468
_EDITED = "Edited: the numbers are live, but the words may no longer hold."
_OTHER_MODEL = "It weighs {red} against {blue}, with a score of {score}."
_TALKING = "← →  step     V  map     1–{}  layers     S  select     E  compose     B  blank"
_ARRANGING = "Shift+arrows  move     + −  size     H  hide     S  next object     0  reset"

_WIDTH, _HEIGHT = 1280, 720
_TALLEST = 800


class FittedText(QWidget):
    """Text with live values, in the largest type up to `largest` pixels that fits."""

    def __init__(self, name: str, largest: int, bold: bool = False) -> None:
        super().__init__()
        self.text = ""
        self.dimmed = False
        """Dims the typed words, and leaves the live values bright."""
        self._largest, self._bold = largest, bold
        self._document = QTextDocument(self)
        self._document.setDocumentMargin(0)
        self._markup, self._fitted = "", QSize()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_words(self, words: str, values: Mapping[str, float | str], dimmed: bool) -> None:
        self.text, self.dimmed = fill_caption(words, values), dimmed
        body = "".join(_marked_up(piece, values) for piece in caption_pieces(words, values))
        colour = theme.colours.muted if dimmed else theme.colours.text
        opening = f'<p style="color:{colour}; margin:0 0 14px 0; line-height:106%">'
        markup = opening + body.replace("\n", f"</p>{opening}") + "</p>"
        if markup != self._markup:
            self._markup, self._fitted = markup, QSize()
            self.setAccessibleDescription(self.text)
            self.update()

    def type_size(self) -> int:
        """In pixels."""
        if self._fitted != self.size():
            self._fit()
        return self._document.defaultFont().pixelSize()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        self.type_size()
        with QPainter(self) as painter:
            self._document.drawContents(painter, QRectF(self.rect()))

    def _fit(self) -> None:
        self._fitted, font = self.size(), QFont(self.font())
        font.setBold(self._bold)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._document.setHtml(self._markup)
        self._document.setTextWidth(self.width())
        for size in range(self._largest, _SMALLEST - 1, -1):
            font.setPixelSize(size)
            self._document.setDefaultFont(font)
            if self._document.size().height() <= self.height():
                break


def _marked_up(piece: Piece, values: Mapping[str, float | str]) -> str:
    text, colours = html.escape(piece.text), theme.colours
    if piece.placeholder is None:
        return text
    value = values.get(piece.placeholder)
    if value is None or isinstance(value, str):
        named = {values.get("red"): colours.red, values.get("blue"): colours.blue}
        colour = colours.muted if value is None else named.get(value, colours.text)
    elif piece.placeholder == "probability" or not round(value, 2):
        colour = colours.text
    else:
        colour = colours.of_sign(value)
    return f'<b style="color:{colour}">{text}</b>'


class ProgressDots(QWidget):
    chosen = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.index = self.count = 0
        described(self, "Progress", "One dot for each step. Click to go there")
        self.setFixedSize(18 * _DOT_PITCH, 24)

    def set_place(self, index: int, count: int) -> None:
        if (index, count) != (self.index, self.count):
            self.index, self.count = index, count
            self.setAccessibleDescription(f"Step {index + 1} of {count}")
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        pitch, colours = self._pitch(), theme.colours
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for index in range(self.count):
                painter.setBrush(QColor(colours.accent if index <= self.index else colours.border))
                radius = 6 if index == self.index else 3.5
                painter.drawEllipse(QPointF(6 + index * pitch, self.height() / 2), radius, radius)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self.chosen.emit(round((event.position().x() - 6) / self._pitch()))

    def _pitch(self) -> float:
        return min(_DOT_PITCH, (self.width() - 12) / max(self.count - 1, 1))


class Slide(QFrame):
    def __init__(self, player: StepPlayer, stage: Stage) -> None:
        super().__init__()
        self._player = player
        self.presenting, composition = False, player.composition
        self.title, self.caption = FittedText("Title", 38, bold=True), FittedText("Caption", 34)
        self.stage = stage
        self.view, self.legend = self.stage.view, self.stage.look_bar.legend
        self.view.set_tool(ArrangeTool(composition, self.view))
        self.layer_name = label(role="muted")
        self.verdict = VerdictView(player.inspection)
        self.bars = ShareBars(composition, large=True)
        self.account = card(self.verdict, self.bars, spacing=2, margin=12)
        self.warning = Note("warning")
        self.reset_button = button("Reset (0)", "Show the step as it was made", player.reset)
        self.action_button = button(
            "Run the Audit Demo (Enter)",
            "Find, prove and mend a planted shortcut in the Audit tab",
            primary=True,
        )
        tip = "Show this scene under another model (M)"
        self.model_button = button("Next Model", tip, player.switch_model)
        self.dots, self.hint = ProgressDots(), ElidedLabel(role="hint")
        self._lay_out()
        composition.began.connect(self._begin)
        keep_fresh(self.refresh, player.changed, composition.selected_changed, theme.changed)

    def _lay_out(self) -> None:
        self.setProperty("role", "slide")
        self.title.setFixedHeight(54)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.legend.setFixedHeight(42)
        for controls in (self.stage.layer_bar, self.stage.hint, self.stage.look_bar):
            controls.hide()
        warning = row(self.warning, self.reset_button, grow=self.warning)
        parts = (self.caption, warning, self.action_button, self.account)
        side = holder(column(*parts, spacing=8, grow=self.caption))
        side.setFixedWidth(_SIDE_WIDTH)
        picture = column(self.stage, self.legend, spacing=8, grow=self.stage)
        middle = row(picture, side, spacing=26, grow=picture)
        foot = row(self.dots, self.layer_name, self.hint, grow=self.hint)
        head = row(self.title, self.model_button, grow=self.title)
        layout = column(head, middle, foot, spacing=6, grow=middle)
        layout.setContentsMargins(30, 16, 30, 10)
        self.setLayout(layout)

    def _begin(self) -> None:
        self.stage.scale_keeper.forget()
        self.stage.camera.reset()

    def refresh(self) -> None:
        player, current = self._player, self._player.current
        title, caption = (current.step.title, current.step.caption) if current else ("", "")
        warning = _warning(current, player.edited) if current else ""
        if other := player.other_model:  # The step's words are about its own model.
            name = other.name[:40].replace("{", "(").replace("}", ")")
            title, warning = f"Same scene, under {name}", ""
            caption = _OTHER_MODEL
        self.title.set_words(title, player.values, bool(warning))
        self.caption.set_words(caption, player.values, bool(warning))
        self.warning.setText(warning)
        self.reset_button.setVisible(player.edited and not other)
        self.dots.set_place(*((current.index, current.count) if current else (0, 0)))
        self._show_parts(current)
        self._offer_keys()

    def _offer_keys(self) -> None:
        player = self._player
        digits = min(len(layer_titles(player.inspection.network)), 9)
        keys = _TALKING.format(digits) if player.composition.selected is None else _ARRANGING
        self.hint.setText(f"{keys}     Esc  leave" if self.presenting else "")
        model = player.next_model() if self.presenting else None
        self.model_button.setVisible(model is not None)
        if model:
            name = bundled.model_name(model) if isinstance(model, Path) else model.name
            name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, theme.px(200))
            self.model_button.setText(plain_caption(f"Switch to {name} (M)"))

    def _show_parts(self, current: ShownStep | None) -> None:
        inspection, other = self._player.inspection, self._player.other_model
        view, network = inspection.view, inspection.network
        if explained := inspection.explained:
            view, network = explained.request.view, explained.why.network
        mapped, acts = view.layer != IMAGE, bool(current and current.step.action and not other)
        with_bars = bool(current and mapped and current.step.scene.objects)
        title = f"Map: {layer_titles(network)[view.layer]}, {view.rule}"
        self.layer_name.setText(title if mapped else "")
        self.action_button.setVisible(acts)
        self.account.setVisible(current is not None and (mapped or not acts))
        self.bars.setVisible(with_bars)
        self.verdict.sentence.setVisible(not with_bars)


def _warning(current: ShownStep, edited: bool) -> str:
    """Why the step's words cannot be taken as they stand."""
    causes = []
    if current.missing is not None:
        causes.append(
            f"Made with “{current.missing[:40]}”, which is not open. These numbers are from "
            f"“{current.model.name[:40]}”, so the words may not hold."
        )
    if absent := lacking(current.step, current.model.model.network):
        causes.append(f"This model has no {' and no '.join(absent)}, so the map differs.")
    return " ".join(causes) or (_EDITED if edited else "")


class SlideScreen(QGraphicsView):
    def __init__(self, slide: Slide) -> None:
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
        theme.changed.connect(self._fit)

    def set_presenting(self, presenting: bool) -> None:
        self._slide.presenting = presenting
        self._slide.refresh()
        self._fit()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit()

    def viewportEvent(self, event: QEvent | None) -> bool:
        """An audience should not get tooltips."""
        is_tip = event is not None and event.type() == QEvent.Type.ToolTip
        return (is_tip and self._slide.presenting) or super().viewportEvent(event)

    def _fit(self) -> None:
        zoom = min(self.width() / _WIDTH, self.height() / _HEIGHT)
        height = min(int(self.height() / zoom), _TALLEST) if self._slide.presenting else _HEIGHT
        self._slide.setFixedSize(_WIDTH, max(height, _HEIGHT))
        self.setSceneRect(QRectF(self._slide.rect()))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        around = theme.colours.window if self._slide.presenting else theme.colours.canvas
        self.setBackgroundBrush(QColor(around))
