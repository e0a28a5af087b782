"""Our drawings and the paper's shapes, to click or to drag into the scene."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QPointF
from PyQt6.QtWidgets import QGridLayout, QWidget

from core.base.errors import UsageError
from core.scene import Scene
from core.scene.values import Point
from explorer.panels.scene.overlay import in_scene
from explorer.panels.scene.thumbnails import sprite_thumbnail
from explorer.panels.stage.canvas_grid import CanvasGrid
from explorer.session.composition import Composition
from explorer.state import shelf
from explorer.state.shelf import SHAPES, ShelfItem
from explorer.tabs.compose.tiles import ShelfTile, fill_grid, set_tab_order
from explorer.widgets.canvas import is_inside
from explorer.widgets.controls import button, column, label, row, tool_button

_COLUMNS = 5


class ShelfPanel(QWidget):
    """A thing is in the scene, and explained, as soon as it is carried over the canvas."""

    def __init__(
        self, composition: Composition, view: CanvasGrid, ask_picture: Callable[[], object]
    ) -> None:
        super().__init__()
        self._composition, self._view = composition, view
        self.tiles: dict[str, ShelfTile] = {}
        self._drawings, self._shapes = QGridLayout(), QGridLayout()
        self.add_picture = tool_button(
            "image-plus-outline",
            "Add a picture",
            "Add a picture of your own as an object. You can also drop or paste one.",
            ask_picture,
        )
        self.switch_model = button("Use the Shapes Model", "Switch the model")
        heading = row(label("Objects", "heading"), None, self.add_picture)
        shapes = (label(SHAPES, "hint"), self._shapes, self.switch_model)
        layout = column(heading, self._drawings, *shapes, None, spacing=4)
        layout.setStretchFactor(self._drawings, 50)
        layout.setStretchFactor(self._shapes, 20)
        self.setLayout(layout)
        composition.session.jobs.errands.run(_with_thumbnails, self._stock)

    def _stock(self, things: list[ShelfItem]) -> None:
        for grid, shapes, height in ((self._drawings, False, 50), (self._shapes, True, 32)):
            tiles = [
                self._tile(each, height) for each in things if (each.group == SHAPES) is shapes
            ]
            fill_grid(grid, tiles, _COLUMNS)
        set_tab_order(self.add_picture, *self.tiles.values())

    def _tile(self, thing: ShelfItem, height: int) -> ShelfTile:
        tip = f"{thing.name}: click, or drag it into the scene"
        tile = self.tiles[thing.name] = ShelfTile(
            thing.name, tip, sprite_thumbnail(thing.sprite), height
        )
        tile.clicked.connect(lambda: put_down(self._composition, thing))
        tile.carried.connect(partial(self._carry, thing))
        tile.dropped.connect(self._composition.end_drag)
        return tile

    def _carry(self, thing: ShelfItem, pointer: QPointF) -> None:
        composition, before = self._composition, self._composition.history.present
        for canvas in self._view.canvases:
            position = canvas.mapFromGlobal(pointer)
            point = canvas.to_picture(position)
            if canvas.room().contains(position) and is_inside(point):
                put_down(composition, thing, in_scene(before, point), composition.drag)
                return
        composition.cancel_drag()


def put_down(
    composition: Composition,
    thing: ShelfItem,
    centre: Point | None = None,
    show: Callable[[Scene], None] | None = None,
) -> None:
    """Add a thing to the scene as it was before any drag, and select it."""
    try:
        scene = thing.placed(composition.history.present, centre)
    except UsageError as error:
        composition.session.messages.warn(f"{thing.name} was not added: {error}.")
    else:
        (show or composition.edit)(scene)
        composition.select(scene.objects[-1].id)


def _with_thumbnails() -> list[ShelfItem]:
    things = shelf.things()
    for thing in things:
        sprite_thumbnail(thing.sprite)
    return things
