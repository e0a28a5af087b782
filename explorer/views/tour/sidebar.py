"""The column beside the preview: Present, the tour's title, its steps, and what edits them."""

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QFrame, QLineEdit, QMenu, QPushButton, QToolButton

from explorer.session.session import Session
from explorer.session.touring import Touring
from explorer.views.common.widgets import (
    ElidedLabel,
    action,
    button,
    column,
    described,
    plain_caption,
    row,
    tool_button,
)
from explorer.views.tour.adding import StepAdder
from explorer.views.tour.filing import TourFiling
from explorer.views.tour.step_list import StepList


class Sidebar(QFrame):
    def __init__(self, session: Session, touring: Touring, filing: TourFiling, adder: StepAdder):
        super().__init__()
        self._touring = touring
        self.present_button = button(
            "Present (F5)",
            "Give the tour in full screen, from this step",
            icon="play",
            primary=True,
        )
        self.present_button.setMinimumHeight(44)
        self.title = described(QLineEdit(), "Tour's title", "The name of the tour")
        self.title.textEdited.connect(touring.rename)
        self.status = ElidedLabel(role="hint")
        self.steps = StepList(touring, session.jobs.details)
        self.file_entries = self._file_entries(filing)
        self._undo = action(self, "Undo", touring.undo, "Ctrl+Z")
        self._redo = action(self, "Redo", touring.redo, ("Ctrl+Shift+Z", "Ctrl+Y"))
        adding = [
            action(self, "Add the Picture from Explore", adder.add_current_picture),
            action(self, "Add Pictures or Scenes…", adder.ask_files),
        ]
        self._step_entries = self._entries_for_a_step(adder)
        self.edit_entries = [self._undo, self._redo, None, *adding, *self._step_entries.values()]
        self.tools = {icon: _tool(icon, entry) for icon, entry in self._step_entries.items()}
        files = self._menu_button("Tour", "Begin, open or save a tour", self.file_entries)
        add = self._menu_button("Add", "Add a step after this one", list(adding))
        heading = row(self.title, files, grow=self.title)
        foot = row(add, None, *self.tools.values(), spacing=2)
        parts = (self.present_button, heading, self.status, self.steps, foot)
        self.setLayout(column(*parts, margin=10, grow=self.steps))
        self.setProperty("role", "card")
        self.setFixedWidth(290)
        touring.changed.connect(self._refresh)

    def _file_entries(self, filing: TourFiling) -> list[QAction | None]:
        return [
            action(self, "New Tour", filing.new, "Ctrl+N"),
            action(self, "Open the Bundled Tour", filing.open_bundled),
            action(self, "Open a Tour…", filing.ask_to_open),
            action(self, "Recover an Unsaved Tour", filing.recover),
            None,
            action(self, "Save the Tour", filing.save, "Ctrl+S"),
            action(self, "Save the Tour As…", filing.save_as, "Ctrl+Shift+S"),
        ]

    def _entries_for_a_step(self, adder: StepAdder) -> dict[str, QAction]:
        """By their icons."""
        touring = self._touring
        return {
            "arrow-up": action(self, "Move the Step Up", lambda: touring.move_by(-1), "Ctrl+Up"),
            "arrow-down": action(
                self, "Move the Step Down", lambda: touring.move_by(1), "Ctrl+Down"
            ),
            "content-copy": action(self, "Duplicate the Step", adder.duplicate, "Ctrl+D"),
            "delete-outline": action(self, "Delete the Step", touring.delete, "Del"),
        }

    def _menu_button(self, text: str, tip: str, entries: list[QAction | None]) -> QPushButton:
        made, menu = button(text, tip), QMenu(plain_caption(text), self)
        for entry in entries:
            if entry:
                menu.addAction(entry)
            else:
                menu.addSeparator()
        made.setProperty("role", "menu")
        made.setMenu(menu)
        return made

    def _refresh(self) -> None:
        touring = self._touring
        if self.title.text() != touring.tour.title:
            self.title.setText(touring.tour.title)
            self.title.setCursorPosition(0)
        self.status.setText(_status(touring))
        self._undo.setEnabled(bool(touring.history.past))
        self._redo.setEnabled(bool(touring.history.future))
        for widget in (self.present_button, *self.tools.values()):
            widget.setEnabled(touring.step is not None)
        for entry in self._step_entries.values():
            entry.setEnabled(touring.step is not None)


def _tool(icon: str, entry: QAction) -> QToolButton:
    tip = f"{entry.text().capitalize()} ({entry.shortcut().toString()})"
    return tool_button(icon, entry.text(), tip, entry.trigger)


def _status(touring: Touring) -> str:
    if touring.unsaved:
        return "Not saved" + (f": {touring.path.name}" if touring.path else "")
    if touring.path:
        return touring.path.name
    return "Bundled. Edit it to make your own copy" if touring.tour.steps else "A new tour"
