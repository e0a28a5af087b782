"""What can be done with the current picture: star it, note it, or take it to another tab."""

from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QToolButton, QWidget

from core.gallery.reading import hash_of
from core.images import Picture
from core.maps import MAP_LAYERS
from explorer.session.session import Session
from explorer.state.requests import AddToTour, AuditFolder, CheckMap, ComposePicture
from explorer.state.view import IMAGE
from explorer.views.common.icons import give_icon
from explorer.views.common.picture_commands import ADD_TO_TOUR, CHECK_MAP, COMPOSE, OUTLINE
from explorer.views.common.widgets import action, column, row, tool_button
from explorer.views.explore.note_editor import NoteEditor


class PicturePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._library, self._notes = session, session.library, session.notes
        check = partial(session.go, CheckMap())
        self.star = tool_button("star-outline", "Star", "Star this picture (S)", self.toggle_star)
        self.compose = COMPOSE.tool_button(self._compose)
        self.outline = OUTLINE.tool_button(self._outline)
        self.check = CHECK_MAP.tool_button(check)
        self._on_picture = [
            COMPOSE.entry(self, self._compose),
            OUTLINE.entry(self, self._outline),
            CHECK_MAP.entry(self, check),
            ADD_TO_TOUR.entry(self, self._add_to_tour),
        ]
        self.audit_entry = action(self, "Audit This Folder", self._audit)
        self.more_menu = QMenu(self)
        self.more_menu.addActions([*self._on_picture, self.audit_entry])
        more = tool_button("dots-horizontal", "More", "Add to Tour, audit, and more exports")
        more.setMenu(self.more_menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.note = NoteEditor(session.notes)
        self.buttons = row(self.star, self.compose, self.outline, self.check, None, more, spacing=0)
        self.setLayout(column(self.buttons, self.note, spacing=4))
        library = self._library
        for changed in (library.moved, library.scored, self._notes.changed):
            changed.connect(self._refresh)
        session.explored.changed.connect(self._refresh)
        self._refresh()

    def menu_entries(self) -> list[QAction | None]:
        return [
            action(self, "Star or Unstar", self.toggle_star, "S"),
            action(self, "Write a Note", self.note.setFocus, "T"),
            *self._on_picture,
            self.audit_entry,
        ]

    def toggle_star(self) -> None:
        """The star goes to the selected row, even before its picture has been read."""
        if known := self._hash():
            self._flip_star(known)
        else:
            source = self._library.ledger.items[self._library.current].source
            self._session.jobs.errands.run(partial(hash_of, source), self._flip_star)

    def _flip_star(self, content_hash: str) -> None:
        if content_hash:
            self._notes.set_star(content_hash, not self._notes.starred(content_hash))
        else:
            self._session.messages.warn("That file cannot be read, so it cannot be starred.")

    def _hash(self) -> str:
        return self._library.ledger.hashes[self._library.current]

    def _picture(self) -> Picture | None:
        shown = self._session.explored.shown
        return shown.picture if shown else None

    def _refresh(self) -> None:
        self.note.attach(self._hash())
        starred = self._notes.starred(self._hash())
        give_icon(self.star, *(("star", "accent") if starred else ("star-outline", "text")))
        for each in (self.compose, self.outline, self.check):
            each.setEnabled(self._picture() is not None)
        for entry in self._on_picture:
            entry.setEnabled(self._picture() is not None)
        self.audit_entry.setEnabled(self._library.folder is not None)

    def _compose(self) -> None:
        if picture := self._picture():
            self._session.go(ComposePicture(picture))

    def _outline(self) -> None:
        from explorer.views.common.outline_editor import OutlineEditor

        if picture := self._picture():
            editor = OutlineEditor(self._session, picture, self)
            editor.finished.connect(editor.deleteLater)
            editor.open()

    def _add_to_tour(self) -> None:
        from core.scene import scene_from_picture

        if shown := self._session.explored.shown:
            view = shown.question.view
            layer = view.step if view.step in (IMAGE, *MAP_LAYERS) else "pixels"
            self._session.jobs.errands.run(
                lambda: AddToTour(scene_from_picture(shown.picture), rule=view.rule, layer=layer),
                self._session.go,
            )

    def _audit(self) -> None:
        if folder := self._library.folder:
            self._session.go(AuditFolder(folder))
