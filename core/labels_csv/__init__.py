"""Further labels for a folder's pictures, from a CSV as people really save it."""

from core.labels_csv.labelling import Labels, LabelTable, Problem, read_labels
from core.labels_csv.text import LabelsError

__all__ = ["LabelTable", "Labels", "LabelsError", "Problem", "read_labels"]
