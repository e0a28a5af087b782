"""What the user might otherwise lose sight of: an interrupted talk, and work that a crash left."""

from functools import partial

from PyQt6.QtWidgets import QPushButton

from explorer.session.autosave import SCENES_FOLDER, TOURS_FOLDER, left_behind
from explorer.session.session import Session
from explorer.state.requests import Present
from explorer.views.common.widgets import button
from explorer.views.shell.tabs import Tabs
from explorer.views.shell.toasts import Toasts

_SCENE = "An unsaved scene from last time is waiting in Compose (Ctrl+2)."
_TOUR = "A tour was left unsaved. In the Tour tab, choose File > Recover an Unsaved Tour."


def back_to_tour_button(session: Session, tabs: Tabs) -> QPushButton:
    """Shown while a talk waits for the answer to a question, or for the audit's demo."""
    present = partial(session.go, Present())
    made = button("Back to the Tour (F5)", "Go on with the talk", present, "play", primary=True)
    made.hide()
    tabs.interrupted.connect(made.setVisible)
    return made


def mention_unsaved_work(session: Session, tabs: Tabs, toasts: Toasts) -> None:
    def mention_scene(left: object) -> None:
        if left and "Compose" not in tabs.built:  # Once built, it recovers the scene and says so.
            session.messages.warn(_SCENE)

    def mention_tour(left: object) -> None:
        if left:
            session.messages.warn(_TOUR)

    tabs.switched.connect(lambda name: toasts.withdraw(_SCENE) if name == "Compose" else None)
    session.jobs.errands.run(partial(left_behind, SCENES_FOLDER), mention_scene)
    session.jobs.errands.run(partial(left_behind, TOURS_FOLDER), mention_tour)
