"""One click to the model that knows the paper's shapes, and one back."""

from functools import partial

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QPushButton

from explorer import bundled
from explorer.session.composition import Composition
from explorer.session.models import bundled_choice
from explorer.state import shelf
from explorer.state.choice import Choice
from explorer.views.common.widgets import described
from explorer.views.compose.documents import Documents

_THERE = ("Use the Shapes Model", "Switch to the model that tells an L from an inverted L")
_BACK = ("Leave the Shapes Model", "Go back to the model that was in use before")


class ModelSwitch(QObject):
    """A scene with nothing that the other model knows gives way to a ready one."""

    def __init__(self, button: QPushButton, composition: Composition, documents: Documents) -> None:
        super().__init__(button)
        self._button, self._composition, self._documents = button, composition, documents
        self._models = composition.session.models
        self._earlier: Choice | None = None
        button.clicked.connect(self._switch)
        self._models.changed.connect(self._refresh)
        self._refresh()

    @property
    def _on_shapes(self) -> bool:
        return self._models.choice.path == bundled.model_path("shapes")

    def _switch(self) -> None:
        to_shapes, earlier = not self._on_shapes, self._earlier
        if to_shapes:
            self._earlier, earlier = self._models.choice, None
        self._composition.session.jobs.errands.run(
            lambda: earlier or bundled_choice("shapes" if to_shapes else "default"),
            partial(self._arrive, to_shapes),
        )

    def _arrive(self, to_shapes: bool, choice: Choice) -> None:
        choose, scene = partial(self._models.choose, choice), self._composition.scene
        if any(shelf.is_shape(item.sprite) is to_shapes for item in scene.objects):
            choose()
        else:
            ready = shelf.two_shapes if to_shapes else shelf.chair_and_dalmatian
            self._documents.replace(ready, then=choose)

    def _refresh(self) -> None:
        text, tip = _BACK if self._on_shapes else _THERE
        described(self._button, text, tip).setText(text)
