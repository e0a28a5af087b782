"""The gallery's table, and the user's notes, to and from files."""

from pathlib import Path

from PyQt6.QtGui import QAction

from core.phrases import counted
from core.tables import write_csv
from explorer.session.session import Session
from explorer.state.gallery_table import HEADER, table_rows
from explorer.views.common import dialogs
from explorer.views.common.widgets import action
from explorer.views.explore.gallery import Gallery

_NOTEBOOKS = "Notes (*.sqlite);;All files (*)"
_EXPORT, _DISCARD = "Export Notes…", "Quit Without Them"
_UNSAVED = "Some stars, notes or outlines could not be saved, and will be lost when you quit."


class GalleryFiles:
    def __init__(self, session: Session, gallery: Gallery) -> None:
        self._session, self._gallery = session, gallery
        self.table_entry = action(gallery, "Export CSV…", self._export_table, "Ctrl+Shift+E")

    def menu_entries(self) -> list[QAction | None]:
        return [
            self.table_entry,
            None,
            action(self._gallery, _EXPORT, self._export_notes),
            action(self._gallery, "Import Notes…", self._import_notes),
        ]

    def notes_are_safe(self) -> bool:
        """Before quitting. True also if the user gives them up."""
        notes = self._session.notes
        if notes.settle():
            return True
        answer = dialogs.ask(self._gallery, "Unsaved Notes", _UNSAVED, _EXPORT, _DISCARD)
        path = self._ask_notes_path() if answer == _EXPORT else None
        return notes.export_now(path) if path else answer == _DISCARD

    def _export_table(self) -> None:
        session, gallery, library = self._session, self._gallery, self._session.library
        name = f"{library.collection.title}.csv"
        path = dialogs.ask_save_path(gallery, session.settings, "Export CSV", name, "CSV (*.csv)")
        if path is None:
            return
        gallery.rearrange()
        ledger, numbers = library.ledger, gallery.rows.numbers.tolist()
        rows = table_rows(ledger, numbers, session.notes.entries, library.scorer.choice)
        words = f"Saved {counted(len(numbers), 'row')} as {path.name}."
        if waiting := sum(not ledger.judgements[n] and n not in ledger.failures for n in numbers):
            words += f" Not scored yet, and left blank: {waiting:,}."
        session.jobs.errands.run(
            lambda: write_csv(path, HEADER, rows), lambda _: session.messages.tell(words)
        )

    def _export_notes(self) -> None:
        if path := self._ask_notes_path():
            self._session.notes.export(path)

    def _import_notes(self) -> None:
        settings = self._session.settings
        if path := dialogs.ask_file(self._gallery, settings, "Import Notes", _NOTEBOOKS):
            self._session.notes.import_from(path)

    def _ask_notes_path(self) -> Path | None:
        return dialogs.ask_save_path(
            self._gallery, self._session.settings, "Export Notes", "notes.sqlite", _NOTEBOOKS
        )
