"""The one rule for a picture's true class: its edit, else its folder or table, else the model's."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from core.data.label_edits import EditedLabels, LabelEdits
from core.imaging.identity import Identified
from core.model.matching import Matches, match_folders
from core.model.task import Task


class TrueClasses:
    """A picture is `filed` under the name of its class folder, or under its label in a table.

    `names` are those of a whole data set, which are matched to the task's classes together.
    """

    def __init__(
        self,
        task: Task,
        corrections: Matches | None = None,
        edits: LabelEdits | None = None,
        names: Iterable[str] = (),
    ) -> None:
        self._task, self._corrections = task, corrections or {}
        self._matched = dict.fromkeys(names, tuple[str, ...]())
        self._matched |= match_folders(self._matched, task, corrections)
        self.edits = EditedLabels(edits, self.named)
        self._relabelled_from = {edit.was for edit in (edits or {}).values() if edit.label}

    def named(self, name: str) -> tuple[str, ...]:
        """The classes that a name stands for."""
        if name not in self._matched:
            self._matched[name] = match_folders([name], self._task, self._corrections).get(name, ())
        return self._matched[name]

    def may_hold(self, filed: str) -> bool:
        """Whether a picture under this name has a class, or an edit may give it one."""
        return bool(self.named(filed) or self._relabelled_from & {filed, ""})

    def given(self, picture: Identified | str, filed: str) -> tuple[str, ...]:
        """Before any edit.

        What the task recorded counts where the name tells nothing, and where a table overruled
        the very folder that the picture is still in.
        """
        classes, entry = self.named(filed), self._task.recorded(picture)
        if entry is None or filed in self._corrections:
            return classes
        overruled = not entry.edited and filed in entry.name.split("/")[:-1]
        return (entry.label,) if overruled or not classes else classes

    def of(self, picture: Identified | str, path: Path | None, filed: str) -> Sequence[str]:
        """All that count as right. None at all leaves the picture out."""
        return self.edits.classes(picture, path, filed, self.given(picture, filed))
