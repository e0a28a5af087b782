"""Where things are in Caltech101 (Li, Andreeto, Ranzato and Perona, doi:10.22002/D1.20086)."""

import re
from pathlib import Path

PICTURES = "101_ObjectCategories"
OUTLINES = "Annotations"

_OUTLINE_FOLDERS = {
    "Faces": "Faces_2",
    "Faces_easy": "Faces_3",
    "Motorbikes": "Motorbikes_16",
    "airplanes": "Airplanes_Side_2",
}


def outline_files(outlines: Path, category: str, stem: str) -> list[Path]:
    """Where in an Annotations folder the outline of the picture named `stem` may be."""
    match = re.fullmatch(r"image_(\d+)", stem)
    if match is None:
        return []
    folders = dict.fromkeys([_OUTLINE_FOLDERS.get(category, category), category])
    return [outlines / folder / f"annotation_{match[1]}.mat" for folder in folders]
