"""Where a folder's classes come from, as far as the user has said."""

from dataclasses import dataclass
from pathlib import Path

from core.data.datasets import Dataset
from core.data.scanning import scan_dataset


@dataclass(frozen=True)
class LabelSource:
    """Without a `path`, they are its class folders, or whatever labels it holds."""

    path: Path | None = None
    column: str | None = None
    encoding: str | None = None

    def scan(self, folder: Path, least_classes: int = 2) -> Dataset:
        return scan_dataset(
            folder,
            least_classes=least_classes,
            labels=self.path,
            column=self.column,
            encoding=self.encoding,
        )
