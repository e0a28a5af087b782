"""The user's stars, notes, outlines and label edits, read and written off the window's thread."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.errors import SaveError
from core.base.text import counted
from core.data.label_edits import LabelEdit, save_label_edits
from explorer.jobs.worker import Worker
from explorer.session.messages import Messages

if TYPE_CHECKING:
    from core.data.notebook import Entry, ImportSummary, Notebook
    from core.data.reviews import Review
    from core.imaging.outline import Outline

_Change = Callable[["Notebook"], object]


class Notes(QObject):
    """The notebook for the window: `entries` show a change at once, and later what was stored."""

    changed = pyqtSignal(str)
    """The content hash whose entry changed, or "" for all."""

    def __init__(self, files: Worker, messages: Messages) -> None:
        super().__init__()
        self.entries: dict[str, Entry] = {}
        self._files, self._messages = files, messages
        self._notebook: Notebook | None = None
        self._opening = threading.Lock()
        self._writing: Counter[str] = Counter()

    def notebook(self) -> "Notebook":
        """It may wait for another window's lock, so never call this on the window's thread."""
        from core.data.notebook import Notebook

        with self._opening:
            self._notebook = self._notebook or Notebook(strict=False)
            return self._notebook

    def load(self) -> None:
        self._files.run(lambda: self.notebook().entries(), self._loaded, key=self)

    def catch_up(self) -> None:
        """With what other windows have stored since `load`."""
        if self._notebook:
            self.load()

    def starred(self, content_hash: str) -> bool:
        return content_hash in self.entries and self.entries[content_hash].starred

    def note(self, content_hash: str) -> str:
        return self.entries[content_hash].note if content_hash in self.entries else ""

    def set_star(self, content_hash: str, starred: bool) -> None:
        self._write(
            content_hash, lambda book: book.set_star(content_hash, starred), starred=starred
        )

    def set_note(self, content_hash: str, text: str, replacing: str | None = None) -> None:
        """See `Notebook.set_note`."""
        self._write(
            content_hash,
            lambda book: book.set_note(content_hash, text, replacing=replacing),
            note=text,
        )

    def set_outline(self, content_hash: str, outline: "Outline | None") -> None:
        self._write(
            content_hash, lambda book: book.set_outline(content_hash, outline), outline=outline
        )

    def review(self, content_hash: str) -> "Review | None":
        return self.entries[content_hash].review if content_hash in self.entries else None

    def set_review(self, content_hash: str, review: "Review | None") -> None:
        self._write(content_hash, lambda book: book.set_review(content_hash, review), review=review)

    def label_edit(self, content_hash: str) -> LabelEdit | None:
        return self.entries[content_hash].label_edit if content_hash in self.entries else None

    def label_edits(self) -> dict[str, LabelEdit]:
        return {key: e.label_edit for key, e in self.entries.items() if e.label_edit}

    def set_label_edits(self, edits: Mapping[str, LabelEdit | None]) -> None:
        fields = {key: {"label_edit": edit} for key, edit in edits.items()}
        self._write_all(lambda book: book.set_label_edits(edits), fields)

    def export_label_edits(self, path: Path) -> None:
        def save() -> str:
            save_label_edits(edits := self.notebook().label_edits(), path)
            return f"Saved {counted(len(edits), 'label edit')} as {path.name}."

        self._files.run(save, self._messages.tell)

    def export(self, path: Path) -> None:
        self._files.run(
            lambda: self.notebook().export(path),
            lambda _: self._messages.tell(f"Stars, notes and outlines were saved as {path.name}."),
        )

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

    def _write(self, content_hash: str, change: _Change, **fields: Any) -> None:
        self._write_all(change, {content_hash: fields})

    def _write_all(self, change: _Change, fields: Mapping[str, Mapping[str, Any]]) -> None:
        """`fields` says, by content hash, what `change` will do."""
        from core.data.notebook import Entry

        self._writing.update(list(fields))
        self._files.run(partial(self._store, list(fields), change), self._stored)
        self._show({k: replace(self.entries.get(k, Entry()), **new) for k, new in fields.items()})

    def _store(self, hashes: list[str], change: _Change) -> "tuple[dict[str, Entry], str | None]":
        """A change that could not be saved stays in the notebook's memory."""
        book, complaint = self.notebook(), None
        try:
            change(book)
        except SaveError as error:
            complaint = str(error)
        return {key: book.entry(key) for key in hashes}, complaint

    def _stored(self, outcome: "tuple[dict[str, Entry], str | None]") -> None:
        entries, complaint = outcome
        self._writing -= Counter(list(entries))
        settled = {key: entry for key, entry in entries.items() if key not in self._writing}
        if news := {k: e for k, e in settled.items() if (e or None) != self.entries.get(k)}:
            self._show(news)
        self._warn_once(complaint)

    def _show(self, entries: "Mapping[str, Entry]") -> None:
        for key, entry in entries.items():
            if entry:
                self.entries[key] = entry
            else:
                self.entries.pop(key, None)
        self.changed.emit(next(iter(entries)) if len(entries) == 1 else "")

    def _loaded(self, stored: "dict[str, Entry]") -> None:
        newer = {key: self.entries[key] for key in self._writing if key in self.entries}
        entries = {key: e for key, e in stored.items() if key not in self._writing} | newer
        if entries != self.entries:
            self.entries = entries
            self.changed.emit("")
        self._warn_once(None)

    def _imported(self, summary: "ImportSummary") -> None:
        words = (
            f"Read notes on {counted(summary.pictures, 'picture')}; {summary.changed:,} changed."
        )
        if summary.outlines_kept:
            words += f" Your own outline was kept for {counted(summary.outlines_kept, 'picture')}."
        self._messages.tell(words)

    def _warn_once(self, complaint: str | None) -> None:
        for words in (self._notebook.warning if self._notebook else None, complaint):
            if words:
                self._messages.warn_once(words)
