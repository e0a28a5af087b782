"""The user's stars, notes and drawn outlines, keyed by each picture's content hash."""

from core.notebook.book import ImportSummary, Notebook
from core.notebook.entry import Entry
from core.notebook.storage import NotebookError

__all__ = ["Entry", "ImportSummary", "Notebook", "NotebookError"]
