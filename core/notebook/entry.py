"""What the user has recorded about one picture, and how two such records combine."""

from dataclasses import dataclass

from core.masks.outline import Outline

_BREAK = "\n\n"


@dataclass(frozen=True)
class Entry:
    """A picture's star, note and drawn outline. False when it has none of them."""

    starred: bool = False
    note: str = ""
    outline: Outline | None = None

    def __bool__(self) -> bool:
        return self.starred or bool(self.note) or self.outline is not None


def merged(ours: Entry, theirs: Entry) -> Entry:
    """Either star and both notes. Of two outlines, ours."""
    return Entry(
        ours.starred or theirs.starred,
        joined_notes(ours.note, theirs.note),
        ours.outline or theirs.outline,
    )


def joined_notes(ours: str, theirs: str) -> str:
    """Our text, then each paragraph of theirs that ours lacks, so that repeating adds nothing."""
    if not ours:
        return theirs
    known = {paragraph.strip() for paragraph in ours.split(_BREAK)} | {""}
    return _BREAK.join([ours, *(new for new in theirs.split(_BREAK) if new.strip() not in known)])
