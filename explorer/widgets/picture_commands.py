"""What can be done with a picture has the same name, icon and key in every tab."""

from dataclasses import dataclass

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QPushButton

from explorer.widgets.controls import Callback, action, button


@dataclass(frozen=True)
class PictureCommand:
    name: str
    purpose: str
    icon: str
    key: str = ""
    asks: bool = False
    """Whether it opens a dialog."""

    @property
    def tip(self) -> str:
        return self.purpose + f" ({self.key})" * bool(self.key)

    def entry(self, owner: QObject, run: Callback) -> QAction:
        return action(owner, self.name + "…" * self.asks, run, self.key)

    def button(self, run: Callback) -> QPushButton:
        return button(self.name, self.tip, run, self.icon)


EXPLORE = PictureCommand(
    "Show in Explore", "Follow this picture's score down to the pixels", "magnify", "Ctrl+Return"
)
COMPOSE = PictureCommand(
    "Edit in Composer", "Change this picture and watch the map follow", "image-edit-outline", "E"
)
ADD_TO_TOUR = PictureCommand("Add to Tour", "Make this picture a step of your tour", "presentation")
OUTLINE = PictureCommand("Draw Outline", "Mark the object, for the audit", "lasso", "M", asks=True)
CHECK_MAP = PictureCommand(
    "Check This Map", "Blur cell after cell, and compare with the map", "grid", "K", asks=True
)
