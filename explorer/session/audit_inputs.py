"""What a search is to read, and a first look at that before the long work."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.errors import FileError, HmaxError, UsageError
from core.base.progress import OnProgress
from core.data.datasets import Dataset, Sample, list_pictures
from core.data.folder_names import is_layout_name
from core.data.tables import LabelsError
from core.masks.readings import MaskReading
from core.masks.search import MaskPlan
from core.model.matching import Matches, match_folders
from core.model.task import Task
from core.shortcuts.audit.mask_checks import MaskPreview, preview_masks
from core.shortcuts.reading import masks_for
from explorer.state.annotation_sources import LabelSource, masks_chosen_for
from explorer.state.audit import AuditInputs
from explorer.state.settings import Settings

_PREVIEWS = 12

_BLACK_OR_WHITE = (MaskReading((0,), objects=(255,)), MaskReading((255,), objects=(0,)))


@dataclass(frozen=True, eq=False)
class PreparedAudit:
    """Without a `dataset`, the classes are still to be settled."""

    inputs: AuditInputs
    dataset: Dataset | None = None
    plan: MaskPlan | None = None
    previews: tuple[MaskPreview, ...] = ()
    rivals: tuple[MaskReading, ...] = ()
    """The readings to choose from, if there is a choice."""
    error: HmaxError | None = None

    @property
    def can_start(self) -> bool:
        unsettled = self.plan is not None and len(self.plan.readings) > 1
        return self.dataset is not None and not self.error and not unsettled

    @property
    def needs_a_look(self) -> bool:
        """Whether anything was interpreted. Plain black and white masks were not."""
        odd = any(each.problem or (each.mask and each.mask.notes) for each in self.previews)
        odd = odd or bool(self.dataset and self.dataset.encoding)
        return not self.can_start or odd or (self.plan is not None and not self.plan.is_plain)

    @property
    def needs_labels(self) -> bool:
        return self.dataset is None or bool(self.dataset.labels)

    @property
    def finding(self) -> str:
        notes = self.dataset.notes if self.dataset else ()
        found = [self.plan.sentence] if self.plan and not self.plan.nothing_found else []
        return " ".join([*notes, *found])

    @property
    def problem(self) -> str:
        if self.error:
            return str(self.error)
        if self.dataset is None:
            return "It has no folder for each class. Choose a CSV of labels, or an annotation file."
        if self.plan and len(self.plan.readings) > 1:
            return "These masks can be read in more than one way. Which is right?"
        return self.plan.nothing_found if self.plan else ""


def prepare_audit(
    inputs: AuditInputs, task: Task, matches: Matches, progress: OnProgress
) -> PreparedAudit:
    """Raises `DatasetError` only for a folder that cannot be read."""
    try:
        dataset = inputs.labels.scan(inputs.folder, least_classes=0)
    except FileError as error:
        if not isinstance(error, LabelsError) and inputs.labels == LabelSource():
            raise
        if inputs.labels != LabelSource() or not _recorded(inputs.folder, task):
            return PreparedAudit(inputs, error=error)
        dataset = Dataset(inputs.folder, (), ())
    audited = dataset.with_classes(list(match_folders(dataset.classes, task, matches)))
    if not audited.samples:
        audited = replace(dataset, samples=_recorded(dataset.root, task))
    if not audited.samples:  # For other classes, or no pictures, the audit has its own message.
        flat = all(map(is_layout_name, dataset.classes)) and list_pictures(dataset.root).paths
        return PreparedAudit(inputs, None if flat else dataset)
    source = inputs.masks or (None if dataset.masks else _masks_beside(dataset.root))
    try:
        plan = masks_for(audited, source, inputs.background, progress)
    except (FileError, UsageError) as error:
        return PreparedAudit(inputs, dataset, error=error)
    if plan is None or (plan.nothing_found and not inputs.masks):
        return PreparedAudit(inputs, dataset)
    previews = tuple(preview_masks(plan, audited.samples, _PREVIEWS, progress))
    return PreparedAudit(inputs, dataset, plan, previews, _rivals(plan, previews))


def data_set_of(folder: Path, task: Task, matches: Matches) -> Path:
    """One class alone has nothing to be told from, so its neighbours are searched with it."""
    within = next(os.walk(folder), (folder, [], []))[1]
    own, inner = (match_folders(names, task, matches) for names in ([folder.name], within))
    return folder.parent if own and not inner else folder


def with_chosen_masks(inputs: AuditInputs, settings: Settings) -> AuditInputs:
    chosen = None if inputs.masks else masks_chosen_for(settings, inputs.folder)
    if chosen is None or not os.path.lexists(chosen.source):
        return inputs
    return replace(inputs, masks=chosen.source, background=chosen.background)


def _masks_beside(folder: Path) -> Path | None:
    """A folder called masks, within the data set's or next to it."""
    places = (folder / "masks", folder.parent / "masks")
    return next((place for place in places if os.path.isdir(place)), None)  # noqa: PTH112


def _recorded(folder: Path, task: Task) -> tuple[Sample, ...]:
    """The pictures that a task from a CSV may know by itself, going by their names."""
    from_csv = (entry for entry in task.split if entry.label not in entry.name.split("/"))
    labels = {entry.name.rpartition("/")[2]: entry.label for entry in from_csv}
    paths = [path for path in list_pictures(folder).paths if path.name in labels]
    return tuple(Sample(path, path.name, labels[path.name]) for path in paths)


def _rivals(plan: MaskPlan, previews: tuple[MaskPreview, ...]) -> tuple[MaskReading, ...]:
    if len(plan.plausible) > 1:
        return plan.plausible
    inverted = sum(each.inverted for each in previews)
    doubted = 2 * inverted > len(previews) or plan.readings[0].text == "255"
    return _BLACK_OR_WHITE if doubted and not plan.plausible[0].background else ()
