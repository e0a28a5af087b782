"""The user's stars, notes, outlines and label edits, read and written off the window's thread."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.errors import SaveError
from core.base.text import counted
from core.data.edit_files import save_label_edits
from core.data.label_edits import LabelEdit
from core.data.notebook import Entry, ImportSummary, Notebook, entry_keys, label_edits_in
from core.data.reviews import Review
from core.imaging.identity import Identified, Identity, found_in
from core.imaging.outline import Outline
from explorer.jobs.worker import Worker
from explorer.session.messages import Messages

_Change = Callable[[Notebook], object]


class Notes(QObject):
    """The notebook for the window: `entries` show a change at once, and later what was stored."""

    changed = pyqtSignal(str)
    """The content hash whose entry changed, or "" for all."""

    def __init__(self, files: Worker, messages: Messages) -> None:
        super().__init__()
        self.entries: dict[str, Entry] = {}
        self._keys: dict[str, str] = {}
        self._files, self._messages = files, messages
        self._notebook: Notebook | None = None
        self._opening = threading.Lock()
        self._writing: Counter[str] = Counter()

    def notebook(self) -> Notebook:
        """It may wait for another window's lock, so never call this on the window's thread."""
        with self._opening:
            self._notebook = self._notebook or Notebook(strict=False)
            return self._notebook

    def load(self) -> None:
        self._files.run(lambda: self.notebook().entries(), self._loaded, key=self)

    def catch_up(self) -> None:
        """With what other windows have stored since `load`."""
        if self._notebook:
            self.load()

    def key_of(self, picture: Identified | str) -> Identity:
        """With the content hash of its entry, which may be another file's of the same pixels."""
        digest, pixels = Identity.of(picture)
        return Identity(found_in(self._keys, picture) or digest, pixels)

    def entry(self, picture: Identified | str) -> Entry:
        """An empty one if the picture has none."""
        return self.entries.get(self.key_of(picture).content_hash, Entry())

    def label_edits(self) -> dict[str, LabelEdit]:
        return label_edits_in(self.entries)

    def set_star(self, picture: Identified | str, starred: bool) -> None:
        key = self.key_of(picture)
        self._write(lambda book: book.set_star(key, starred), {key: {"starred": starred}})

    def set_note(self, picture: Identified | str, text: str, replacing: str | None = None) -> None:
        """See `Notebook.set_note`."""
        key = self.key_of(picture)
        self._write(
            lambda book: book.set_note(key, text, replacing=replacing), {key: {"note": text}}
        )

    def set_outline(self, picture: Identified | str, outline: Outline | None) -> None:
        key = self.key_of(picture)
        self._write(lambda book: book.set_outline(key, outline), {key: {"outline": outline}})

    def set_review(self, picture: Identified | str, review: Review | None) -> None:
        key = self.key_of(picture)
        self._write(lambda book: book.set_review(key, review), {key: {"review": review}})

    def set_label_edits(self, edits: Mapping[Identity, LabelEdit | None]) -> None:
        stored = {self.key_of(picture): edit for picture, edit in edits.items()}
        fields = {key: {"label_edit": edit} for key, edit in stored.items()}
        self._write(lambda book: book.set_label_edits(stored), fields)

    def export_label_edits(self, path: Path) -> None:
        def save() -> str:
            save_label_edits(edits := self.notebook().label_edits(), path)
            return f"Saved {counted(len(edits), 'label edit')} as {path.name}."

        self._files.run(save, self._messages.tell)

    def import_from(self, path: Path) -> None:
        self._files.run(lambda: self.notebook().import_from(path), self._imported)
        self._files.withdraw(self)
        self.load()

    def settle(self) -> bool:
        """For quitting only, as it blocks: whether every change is on disk."""
        if self._notebook is None and not self._writing:
            return True
        return self._files.wait_for(lambda: self.notebook().save()) is None

    def export_now(self, path: Path) -> bool:
        """For quitting only, as it blocks. A failure is reported."""
        if error := self._files.wait_for(lambda: self.notebook().export(path)):
            self._messages.fail(error)
        return error is None

    def _write(self, change: _Change, fields: Mapping[Identity, Mapping[str, Any]]) -> None:
        """`fields` says what `change` will do."""
        shown = {}
        for (key, pixels), new in fields.items():
            old = self.entries.get(key, Entry())
            shown[key] = replace(old, **new, pixel_hash=pixels or old.pixel_hash)
        self._writing.update(list(shown))
        self._files.run(partial(self._store, list(shown), change), self._stored)
        self._show(shown)

    def _store(self, hashes: list[str], change: _Change) -> tuple[dict[str, Entry], str | None]:
        """A change that could not be saved stays in the notebook's memory."""
        book, complaint = self.notebook(), None
        try:
            change(book)
        except SaveError as error:
            complaint = str(error)
        return {key: book.entry(key) for key in hashes}, complaint

    def _stored(self, outcome: tuple[dict[str, Entry], str | None]) -> None:
        self._writing -= Counter(list(outcome[0]))
        self._take(*outcome)

    def _loaded(self, stored: dict[str, Entry]) -> None:
        self._take(dict.fromkeys(self.entries, Entry()) | stored)

    def _take(self, stored: Mapping[str, Entry], complaint: str | None = None) -> None:
        """An entry with a later change on its way stays as it is shown."""
        settled = {key: entry for key, entry in stored.items() if key not in self._writing}
        if news := {k: e for k, e in settled.items() if (e or None) != self.entries.get(k)}:
            self._show(news)
        for words in filter(None, (self._notebook.warning if self._notebook else None, complaint)):
            self._messages.warn_once(words)

    def _show(self, news: Mapping[str, Entry]) -> None:
        self.entries = {key: entry for key, entry in {**self.entries, **news}.items() if entry}
        self._keys = entry_keys(self.entries)
        self.changed.emit(next(iter(news)) if len(news) == 1 else "")

    def _imported(self, summary: ImportSummary) -> None:
        words = (
            f"Read notes on {counted(summary.pictures, 'picture')}; {summary.changed:,} changed."
        )
        if summary.outlines_kept:
            words += f" Your own outline was kept for {counted(summary.outlines_kept, 'picture')}."
        self._messages.tell(words)
