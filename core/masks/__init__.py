"""Which pixels of a picture belong to its object: from mask files, Caltech101 or a drawing."""

from core.masks.finding import find_mask
from core.masks.loading import load_mask, save_mask
from core.masks.mask import Mask
from core.masks.outline import Outline

__all__ = ["Mask", "Outline", "find_mask", "load_mask", "save_mask"]
