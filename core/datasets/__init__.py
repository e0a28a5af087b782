"""Folders of pictures: listing them, their classes, their duplicates and their splits."""

from core.datasets.dataset import Dataset, Sample, scan_dataset
from core.datasets.duplicates import find_duplicates, group_duplicates
from core.datasets.fingerprints import fingerprint
from core.datasets.listing import Listing, Skipped, list_pictures, natural_key
from core.datasets.splitting import split_samples

__all__ = [
    "Dataset",
    "Listing",
    "Sample",
    "Skipped",
    "find_duplicates",
    "fingerprint",
    "group_duplicates",
    "list_pictures",
    "natural_key",
    "scan_dataset",
    "split_samples",
]
